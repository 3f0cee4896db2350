//! Settles what each changed file is, where its path alone does not tell.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Diff, FileChange, MAX_LINE_BYTES, Role, Status, Text, data};
use crate::repo::git::Tree;
use crate::support::pattern::pattern;

/// The lists that package managers keep of what they copied into a folder, from that folder.
const INVENTORIES: [&str; 4] =
    ["/modules.txt", "/composer/installed.json", "/.cargo-checksum.json", "/.package-lock.json"];
/// The changed lines of code that claims to be generated, in all, up to which it is read.
const MAX_READ_LINES: usize = 1_000;

pub(super) fn classify(files: &mut [FileChange], policy: &Tree) {
    let declared = generated_by_attribute(policy, files);
    let vendored = vendored_folders(files);
    for file in files.iter_mut().filter(|file| file.role != Role::Lockfile) {
        let is_vendored = vendored.iter().any(|folder| file.path.starts_with(folder));
        (file.role, file.claims_to_be_generated) = match declared.contains(&file.path) {
            true => (Role::Generated, false),
            false => role_of(file, is_vendored),
        };
    }
    review_small_generated_code(files);
}

/// The file's role, and whether it is code that only the change itself says is generated.
fn role_of(file: &FileChange, is_vendored: bool) -> (Role, bool) {
    let FileChange { path, role, .. } = file;
    let is_code = Role::is_source_name(path) && file.status != Status::Deleted;
    let Some(diff) = file.diff() else {
        return (if is_vendored { Role::Generated } else { *role }, false);
    };
    let is_data = match file.is_untracked {
        true => data::is_untracked_data(path, &diff.new),
        false => {
            data::is_changed_data(path, diff)
                || file.old_path().is_some_and(|from| data::is_moved_data(from, path, diff))
        }
    };
    let may_be_marked = !matches!(role, Role::Manifest | Role::Ci);
    let [was_marked, is_marked] = [&diff.old, &diff.new].map(|it| may_be_marked && has_header(it));
    let (is_new, is_gone) = (diff.old.line_count() == 0, diff.new.line_count() == 0);
    match role {
        _ if is_data => (Role::Data, false),
        Role::Data if data::is_permission_table(path) => (Role::Config, false),
        // A script, whatever it is called.
        Role::Data => (Role::Source, false),
        _ if was_marked && (is_marked || is_gone) => (Role::Generated, false),
        // A header that is added to a file written by hand does not count.
        _ if is_new && is_marked => (Role::Generated, *role != Role::Docs),
        _ if is_vendored => (Role::Generated, is_code),
        Role::Generated => (Role::Generated, is_code),
        role => (*role, false),
    }
}

/// Only what tools write counts. People write "generated" and "do not modify" in comments too.
fn has_header(text: &Text) -> bool {
    static HEADER: LazyLock<Regex> = pattern!(
        r#"(?x-u) ^\s*(//|/?\*|\#|--|;|%|<!--|\(\*|\{-|'|""")[\x20-/:-?]*(
            @generated\b
          | (Code\ generated|Generated\ (by|from|with))\ [\x20-~]*DO\ NOT\ (EDIT|MODIFY)
          | (?i: ( (this\ )?(file|code)\ ((is|was|has\ been)\ )?(auto-?|automatically\ |machine[\x20-])?generated
                 | (auto-?|automatically\ |machine[\x20-])generated(\ (by|from|with|file|code)\b|\ ?[.,:;!-])
                 | generated\ (file|code)\b )
              [\x20-~]*do\ not\ (edit|modify)(\ (it|this\ file|by\ hand|manually|directly))*[\x20-/:-@]*$ ))"#
    );
    text.lines().take(6).any(|(_, line)| HEADER.is_match(line))
}

/// Where only the change says that code is generated, and there is little of it, it is reviewed.
fn review_small_generated_code(files: &mut [FileChange]) {
    let is_readable = |file: &&mut FileChange| {
        let is_minified = |diff: &Diff| diff.added().any(|(_, line)| line.len() > MAX_LINE_BYTES);
        !file.name().contains(".min.") && !file.diff().is_some_and(is_minified)
    };
    let claimed = files
        .iter_mut()
        .filter(|file| file.claims_to_be_generated)
        .filter(is_readable)
        .collect_vec();
    if claimed.iter().filter_map(|file| file.diff()).map(Diff::size).sum::<usize>()
        <= MAX_READ_LINES
    {
        for file in claimed {
            file.role =
                Some(Role::of(&file.path)).filter(|it| it.is_handwritten()).unwrap_or(Role::Source);
        }
    }
}

/// The folders that a package manager already kept, and whose inventory the change brings up to date.
fn vendored_folders(files: &[FileChange]) -> Vec<String> {
    let updated = files.iter().filter(|file| file.status == Status::Modified);
    let folders =
        updated.filter_map(|file| INVENTORIES.iter().find_map(|it| file.path.strip_suffix(it)));
    folders.map(|folder| format!("{folder}/")).filter(|it| super::seems_third_party(it)).collect()
}

/// The paths that `.gitattributes` marks as generated or vendored, as forges read it.
fn generated_by_attribute(policy: &Tree, files: &[FileChange]) -> HashSet<String> {
    let (git, commit) = match policy {
        Tree::Empty => return HashSet::new(),
        Tree::Commit(git, commit) => (git, Some(commit)),
        Tree::WorkTree(git) => (git, None),
    };
    let paths: String = files.iter().map(|file| format!("{}\0", file.path)).collect();
    let call = git.call(["check-attr", "-z", "--stdin", "linguist-generated", "linguist-vendored"]);
    let listing = call.attributes_from(commit).fetching().input(paths).probe().unwrap_or_default();
    let marked =
        listing.split('\0').tuples().filter(|(_, _, value)| ["set", "true"].contains(value));
    marked.map(|(path, _, _)| path.to_owned()).collect()
}

#[test]
fn only_what_tools_write_is_a_header() {
    for (line, expected) in [
        ("// Code generated by mockgen. DO NOT EDIT.", true),
        ("# Generated by the protocol buffer compiler.  DO NOT EDIT!", true),
        ("/* This file is auto-generated by orval. Do not edit it manually. */", true),
        ("// AUTO-GENERATED FILE. DO NOT MODIFY.", true),
        (" * @generated SignedSource<<1>>", true),
        ("# IDs are generated by the database, so do not modify them here.", false),
        ("# Generated by the database, so do not modify.", false),
        ("# Auto-generated IDs: do not modify.", false),
        (" * Checks generated tokens. Do not modify without a security review.", false),
        ("    @Generated", false),
    ] {
        assert_eq!(has_header(&Text::new(line)), expected, "{line}");
    }
}
