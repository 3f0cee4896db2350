//! Regular expressions that are written in the source.

/// The value of a `static LazyLock<Regex>`: compiled once, when it is first used.
macro_rules! pattern {
    ($source:expr) => {
        std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"))
    };
}

pub(crate) use pattern;
