//! Finds `ignore.paths` in settings that do not govern the review, and may be broken. Pure.

use std::sync::LazyLock;

use regex::Regex;

use super::Globs;
use crate::support::pattern::pattern;

/// A fault elsewhere in the file, or in one pattern, takes nothing from the other patterns.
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
