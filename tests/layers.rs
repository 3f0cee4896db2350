//! Holds the code to the table of layers in ARCHITECTURE.md.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Every module, in the order of the table: each may use only those after it.
fn order() -> Vec<String> {
    let rows = include_str!("../ARCHITECTURE.md").lines().filter(|line| line.starts_with('|'));
    let cells = rows.filter_map(|row| row.split('|').nth(2));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

/// Each file of the library with its module and its code, without unit tests.
fn sources() -> Vec<(PathBuf, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut open, mut sources) = (vec![root.clone()], Vec::new());
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let top = path.strip_prefix(&root).unwrap().iter().next().unwrap();
            let module = top.to_str().unwrap().trim_end_matches(".rs").to_owned();
            let text = fs::read_to_string(&path).unwrap();
            let text = text.replace("pub(super) mod tests {", "mod tests {");
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
            let inside = path.strip_prefix(&root).unwrap().with_extension("");
            let is_test = inside.iter().any(|part| part == "tests");
            if !is_test && !["lib", "main"].contains(&module.as_str()) {
                sources.push((path, module, code));
            }
        }
    }
    sources
}

#[test]
fn a_module_uses_only_those_after_it() {
    let order = order();
    let rank = |module: &str| {
        let rank = order.iter().position(|listed| listed == module);
        rank.unwrap_or_else(|| panic!("`{module}` is not in ARCHITECTURE.md's table"))
    };
    let mention = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let in_braces = Regex::new(r"[{,]\s*(\w+)").unwrap();
    for (path, module, code) in sources() {
        let depth = path.iter().rev().position(|part| part == "src").unwrap();
        assert!(
            !code.contains(&"super::".repeat(depth)),
            "{} climbs out; use crate::",
            path.display()
        );
        for mention in mention.captures_iter(&code) {
            let listed = in_braces.captures_iter(&mention[1]).map(|name| name[1].to_owned());
            for used in listed.chain((!mention[1].starts_with('{')).then(|| mention[1].to_owned()))
            {
                assert!(rank(&used) >= rank(&module), "{} may not use `{used}`", path.display());
            }
        }
    }
}

#[test]
fn only_the_front_door_reads_the_environment_or_prints() {
    let outside = r"\benv::(var|args|current_dir|home_dir)|\be?print(ln)?!|\bstd(in|out|err)\(\)";
    let outside = Regex::new(outside).unwrap();
    for (path, _, code) in sources().into_iter().filter(|(_, module, _)| module != "cli") {
        assert_eq!(outside.find(&code).map(|found| found.as_str()), None, "{}", path.display());
    }
}

#[test]
fn only_one_module_knows_the_platform() {
    let specific = r"cfg!?\((\w+\()*(unix|windows|target_)|\bos::(unix|windows)\b";
    let specific = Regex::new(specific).unwrap();
    for (path, _, code) in sources().into_iter().filter(|(_, module, _)| module != "platform") {
        let code = code.replace("#[cfg(test)]\n#[cfg(unix)]\nmod tests", "");
        let is_test_support = path.ends_with("testing.rs");
        assert!(is_test_support || !specific.is_match(&code), "{}", path.display());
    }
}

#[test]
fn every_stored_record_is_held_to_a_sample() {
    for (path, _, code) in sources().into_iter().filter(|(.., code)| code.contains(" Record for "))
    {
        assert!(code.contains("open_sample"), "{} needs one in tests/stored", path.display());
    }
}
