//! The path patterns in settings. Pure.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::pattern::pattern;

/// Patterns as in `.gitignore`: one with no slash matches at any depth, and a folder holds its files.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(#[schemars(with = "Vec<String>")] GlobSet);

impl Globs {
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = Box<dyn std::error::Error>;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            if pattern.starts_with('!') {
                return Err(format!(
                    "`{pattern}`: `!` is not supported; list the paths that are meant"
                )
                .into());
            }
            let pattern = pattern.trim_end_matches('/');
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            for glob in [format!("{anywhere}{pattern}"), format!("{anywhere}{pattern}/**")] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
        }
        Ok(Self(set.build()?))
    }
}

/// The `ignore.paths` of a settings file that may be broken. An error elsewhere in the file, or in
/// one pattern, does not lose the other patterns.
pub(super) fn ignored_paths(bytes: &[u8]) -> Vec<Globs> {
    static LIST: LazyLock<Regex> = pattern!(
        r#"(?m-u)(?:^|[{,])\s*(?:ignore\.)?paths\s*=((?u:\s*\[(?:"[^"\n]*"|'[^'\n]*'|[^\]=])*|.*))"#
    );
    static STRING: LazyLock<Regex> = pattern!(r#""([^"\n]*)"|'([^'\n]*)'"#);
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let parsed = text.parse::<toml::Table>().ok().and_then(|table| {
        let list = table.get("ignore")?.get("paths")?.as_array()?;
        Some(list.iter().filter_map(|it| Some(it.as_str()?.to_owned())).collect())
    });
    let patterns: Vec<String> = parsed.unwrap_or_else(|| {
        let lists = LIST.captures_iter(&text).filter_map(|found| found.get(1));
        let strings = lists.flat_map(|list| STRING.captures_iter(list.as_str()));
        strings.map(|found| found.extract::<1>().1[0].to_owned()).collect()
    });
    let globs = |patterns: &[String]| Globs::try_from(patterns.to_vec()).ok();
    match globs(&patterns) {
        _ if patterns.is_empty() => Vec::new(),
        Some(all) => vec![all],
        None => patterns.chunks(1).filter_map(globs).collect(),
    }
}

#[test]
fn patterns_are_found_in_broken_settings() {
    for text in [
        "version = 99\nignore.paths = ['!a', 'private/']",
        "[ignore]\npaths = [\n  \"private/\",\n",
        "[ignore]\npaths = 'private/'",
        "<<<<<<< ours\nignore = { paths = ['private/'] }",
    ] {
        let globs = ignored_paths(text.as_bytes());
        let ignores = |path| globs.iter().any(|it| it.matches(path));
        assert!(ignores("private/a.py") && !ignores("a.py"), "{text}");
    }
}
