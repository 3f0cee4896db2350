//! The languages that we parse: a row here and a query each.
//!
//! A query captures definitions as `@function`, `@type`, `@extension` (adds to a type), `@value`
//! (a constant, or a function if it holds one) or `@assignment` (counts only if it holds a
//! function), with `@name` where the node has no field of that name. It also captures `@comment`,
//! `@string`, `@aside` (no part of a signature, such as an annotation), `@section` (`private` and
//! the like, for the members after it), and `@exported` or `@hidden` for a name that is made so
//! apart from its definition.

use std::sync::OnceLock;

use itertools::Itertools;
use tree_sitter::Query;

use super::visibility::{self, Declaration};
use crate::repo::change::{Change, Role, Status};

pub(super) struct Language {
    /// What ast-grep calls it, the usual name first.
    names: &'static str,
    extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    sources: &'static [&'static str],
    query: OnceLock<Option<Query>>,
    /// Asked only where all that is around the definition is public.
    pub is_public: fn(&Declaration) -> bool,
}

const JAVASCRIPT: &str = include_str!("language/javascript.scm");
const TYPESCRIPT: &[&str] = &[JAVASCRIPT, include_str!("language/typescript.scm")];
const C: &str = include_str!("language/c.scm");

#[rustfmt::skip]
static ALL: [Language; 12] = [
    row("rust rs", &["rs"], || tree_sitter_rust::LANGUAGE.into(), &[include_str!("language/rust.scm")], visibility::has_pub),
    row("python py", &["py", "pyi"], || tree_sitter_python::LANGUAGE.into(), &[include_str!("language/python.scm")], visibility::lacks_underscore),
    row("go golang", &["go"], || tree_sitter_go::LANGUAGE.into(), &[include_str!("language/go.scm")], visibility::is_capitalised),
    row("javascript js jsx", &["js", "jsx", "mjs", "cjs"], || tree_sitter_javascript::LANGUAGE.into(), &[JAVASCRIPT], visibility::is_exported),
    row("typescript ts", &["ts", "mts", "cts"], || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), TYPESCRIPT, visibility::is_exported),
    row("tsx", &["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into(), TYPESCRIPT, visibility::is_exported),
    row("java", &["java"], || tree_sitter_java::LANGUAGE.into(), &[include_str!("language/java.scm")], visibility::says_public),
    row("php", &["php"], || tree_sitter_php::LANGUAGE_PHP.into(), &[include_str!("language/php.scm")], visibility::lacks_private),
    row("c", &["c"], || tree_sitter_c::LANGUAGE.into(), &[C], visibility::is_linkable),
    // A `.h` file may hold either language, and this grammar reads nearly all of C.
    row("cpp c++ cc cxx", &["cpp", "cc", "cxx", "h", "hpp", "hh", "hxx"], || tree_sitter_cpp::LANGUAGE.into(), &[C, include_str!("language/cpp.scm")], visibility::is_linkable),
    row("csharp cs", &["cs"], || tree_sitter_c_sharp::LANGUAGE.into(), &[include_str!("language/csharp.scm")], visibility::says_public),
    row("ruby rb", &["rb", "rake"], || tree_sitter_ruby::LANGUAGE.into(), &[include_str!("language/ruby.scm")], visibility::is_in_public_section),
];

const fn row(
    names: &'static str,
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
    sources: &'static [&'static str],
    is_public: fn(&Declaration) -> bool,
) -> Language {
    Language { names, extensions, grammar, sources, query: OnceLock::new(), is_public }
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        ALL.iter().find(|language| language.extensions.contains(&extension))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter()
            .find(|language| language.names.split(' ').any(|it| it.eq_ignore_ascii_case(name)))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        ALL.iter().map(Self::name)
    }

    pub fn name(&self) -> &'static str {
        self.names.split(' ').next().unwrap_or_default()
    }

    /// Compiled on first use, since that takes longer than parsing most files.
    pub fn query(&self) -> Option<&Query> {
        let compile = || Query::new(&(self.grammar)(), &self.sources.concat()).ok();
        self.query.get_or_init(compile).as_ref()
    }
}

/// A line for the report, if the change has source files in languages that we do not parse.
pub fn read_as_text(change: &Change) -> Option<String> {
    let files = change.diffs_of(Role::Source).map(|(file, _)| file);
    let files =
        files.filter(|file| file.status != Status::Deleted && Language::of(&file.path).is_none());
    let kinds = files.map(|file| format!(".{}", file.extension())).sorted().dedup().join(", ");
    (!kinds.is_empty()).then(|| format!("Read as text, not as syntax: {kinds} files."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_compiles() {
        let fault = |it: &Language| Query::new(&(it.grammar)(), &it.sources.concat()).err();
        let faults = ALL.iter().filter_map(|it| Some((it.extensions, fault(it)?))).collect_vec();
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
