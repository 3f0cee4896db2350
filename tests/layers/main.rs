//! Holds the code to the table of folders in ARCHITECTURE.md, and to its other rules of layout.
#![allow(clippy::unwrap_used)]

mod source;

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use source::{Module, modules, uses};

/// Every folder, in the order of the table.
fn folders() -> Vec<&'static str> {
    let architecture = include_str!("../../ARCHITECTURE.md");
    let map = architecture.split("\n## ").find(|part| part.starts_with("Code map")).unwrap();
    map.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect()
}

#[test]
fn a_folder_uses_only_those_below_it() {
    let folders = folders();
    let rank = |module: &Module| {
        let rank = folders.iter().position(|folder| *folder == module[0]);
        rank.unwrap_or_else(|| panic!("`{}` is not in ARCHITECTURE.md's table", module[0]))
    };
    for (module, used) in uses(&modules()) {
        for used in used {
            assert!(rank(&used) >= rank(&module), "{module:?} may not use {used:?}");
        }
    }
}

/// The modules that are on a circle, or on a path from one circle to another.
fn in_circles(mut uses: BTreeMap<Module, BTreeSet<Module>>) -> Vec<String> {
    loop {
        let is_used = |module: &Module| uses.values().any(|used| used.contains(module));
        let ends = uses.iter().filter(|(module, used)| {
            !is_used(module) || used.iter().all(|used| !uses.contains_key(used))
        });
        let ends = Vec::from_iter(ends.map(|(module, _)| module.clone()));
        if ends.is_empty() {
            return uses.keys().map(|module| module.join("::")).collect();
        }
        uses.retain(|module, _| !ends.contains(module));
    }
}

#[test]
fn no_files_use_each_other_in_a_circle() {
    assert_eq!(in_circles(uses(&modules())), [""; 0]);
}

#[test]
fn a_circle_is_seen_through_a_re_export() {
    let files = [
        ("a", "pub use b::B;\npub use c::{C, D as E};"),
        ("a::b", "use super::{E, c::{self}};\npub struct B(E);"),
        ("a::c", "pub struct C(crate::a::B);"),
        ("z", "use crate::a::C;"),
    ];
    let files = files.map(|(path, code)| (path.split("::").map(Into::into).collect(), code.into()));
    assert_eq!(in_circles(uses(&files.into())), ["a::b", "a::c"]);
}

#[track_caller]
fn assert_only_in(home: &[&str], pattern: &str) {
    let pattern = Regex::new(pattern).unwrap();
    for (module, code) in modules() {
        if !module.iter().take(home.len()).eq(home) {
            assert_eq!(pattern.find(&code).map(|found| found.as_str()), None, "{module:?}");
        }
    }
}

#[test]
fn only_the_command_line_reads_the_environment_or_prints() {
    let outside = r"\benv::(var|args|current_dir|home_dir)|\be?print(ln)?!|\bstd(in|out|err)\(\)";
    assert_only_in(&["cli"], outside);
}

#[test]
fn only_one_module_knows_the_platform() {
    let specific = r"cfg!?\((\w+\()*(unix|windows|target_)|\bos::(unix|windows)\b";
    assert_only_in(&["support", "platform"], specific);
}

#[test]
fn every_stored_record_is_held_to_a_sample() {
    for (module, code) in modules().iter().filter(|(_, code)| code.contains(" Record for ")) {
        assert!(code.contains("open_sample"), "{module:?} needs one in tests/stored");
    }
}
