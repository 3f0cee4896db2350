//! Tells data from code, and sums it up. Pure.
//!
//! A wrong guess either sends someone's records to a model or hides code from it. Nobody has chosen
//! to share an untracked file, so there the doubt goes to data, and for a committed one to code.

mod shape;

use std::sync::LazyLock;

use self::shape::{MIN_RECORDS, is_plain, is_records, keys};
use itertools::Itertools;
use regex::Regex;

use super::code_view::is_mostly_rows;

use super::{Diff, Role, Text};
use crate::repo::path::{file_name, original_name};
use crate::support::pattern::pattern;

/// A committed file in a format that settings use too is data only from this size.
const MIN_BYTES: usize = 16 << 10;
const MIN_UNTRACKED_RECORDS: usize = 3;
/// Nobody writes a file of settings this long by hand.
const MAX_SETTINGS_BYTES: usize = 64 << 10;
const MAX_FIELDS: usize = 30;

/// Whether the edits of a changed file are edits of data.
pub(super) fn is_changed_data(path: &str, diff: &Diff) -> bool {
    let edited = diff.added().chain(diff.removed()).map(|(_, line)| line.len() + 1);
    // A small edit costs little to read, and one entry of a long list of permissions may matter.
    let is_bulk = || { edited }.sum::<usize>() >= MIN_BYTES;
    let is_data = |text: &Text| text.line_count() == 0 || is_committed_data(path, text);
    is_data(&diff.old)
        && is_data(&diff.new)
        && (Role::of(path) == Role::Data || is_snapshot(path) || is_bulk())
}

/// Data stays data under a new name that says nothing.
pub(super) fn is_moved_data(from: &str, path: &str, diff: &Diff) -> bool {
    from != path
        && may_hold_data(Role::of(path), path)
        && !is_known_kind(path)
        && !is_plain(diff.new.raw())
        && is_changed_data(from, diff)
}

pub fn is_committed_data(path: &str, text: &Text) -> bool {
    let (raw, kind) = (text.raw(), extension(path));
    let has_commands =
        || ["json", "yml", "yaml"].contains(&kind.as_str()) && shape::has_commands(raw);
    match Role::of(path) {
        _ if raw.starts_with("#!") => false,
        Role::Data => !is_permission_table(path) || raw.len() > MAX_SETTINGS_BYTES,
        _ if is_snapshot(path) => !has_commands(),
        role if may_hold_data(role, path) => {
            raw.len() >= MIN_BYTES && !has_commands() && is_records(&kind, raw, MIN_RECORDS)
        }
        _ => false,
    }
}

pub(super) fn is_untracked_data(path: &str, text: &Text) -> bool {
    let (raw, role, kind) = (text.raw(), Role::of(path), extension(path));
    let is_long = raw.len() > MAX_SETTINGS_BYTES;
    let is_records = || is_records(&kind, raw, MIN_UNTRACKED_RECORDS);
    match kind.as_str() {
        _ if raw.starts_with("#!") => false,
        _ if is_committed_data(path, text) => true,
        "sql" => is_mostly_rows(text),
        "html" | "htm" | "md" | "markdown" => shape::is_page_of_rows(raw, MIN_RECORDS),
        "ipynb" => false,
        _ if !may_hold_data(role, path) => false,
        "yml" | "yaml" => !shape::has_commands(raw) && (is_long || is_records()),
        "txt" if role == Role::Docs => is_records() || !is_plain(raw),
        "json" | "xml" | "txt" => !is_named_as_settings(path) || is_long || is_records(),
        _ if is_known_kind(path) => is_long,
        _ => is_long || is_records() || !is_plain(raw),
    }
}

/// A table that says who may do what, as Casbin's `policy.csv` does. A small one is settings.
pub(super) fn is_permission_table(path: &str) -> bool {
    static NAME: LazyLock<Regex> = pattern!(
        r"(?i-u)(^|[._-])(polic(y|ies)|permissions?|privileges?|roles?|acls?|[ra]bac|casbin|(allow|deny|block)_?list|model\.access)([._-][\w.-]*)?\.[ctp]sv$"
    );
    NAME.is_match(file_name(path))
}

/// Outside the tests, `snapshots` may be a feature's folder, with settings and pages of its own.
fn is_snapshot(path: &str) -> bool {
    let is_in = |name| path.rsplit('/').skip(1).any(|folder| folder == name);
    (is_in("__snapshots__") || is_in("snapshots"))
        && !Role::is_source_name(path)
        && match Role::of(path) {
            Role::Test => true,
            Role::Config => {
                is_in("__snapshots__") || !is_known_kind(path) && !is_named_as_settings(path)
            }
            Role::Docs => is_in("__snapshots__"),
            _ => false,
        }
}

/// A folder such as `config` is not enough, since exports are put there too.
fn is_named_as_settings(path: &str) -> bool {
    static SETTINGS: LazyLock<Regex> = pattern!(
        r"(?ix-u) (^|/)(\.[\w.-]+|locales?|i18n|res|schemas?)/
            | (config|settings|schema|manifest|policy|CMakeLists)[\w.-]*$ | rc\.json$
            | (^|/)(vercel|renovate|biome|deno|turbo|angular|nx|firebase|app|openapi|swagger)\.json$
            | (^|/)configs?/(default|dev|development|prod|production|staging|test|local)\.\w+$"
    );
    SETTINGS.is_match(path)
}

/// Whether its name is that of settings, or of code in a language that has no role of its own.
fn is_known_kind(path: &str) -> bool {
    static KIND: LazyLock<Regex> = pattern!(
        r"(?x-u) ^\.[\w-]*(rc|ignore|attributes|config|modules|version|versions)$ | ^\.env
            | ^(\w*(docker|container|make|just|proc|rake|vagrant|caddy|brew|pod|earth|tilt|task)file|crontab|codeowners|build|workspace)(\.|$)
            | \.(ya?ml|toml|ini|cfg|conf|cnf|properties|env|json[c5]|hcl|tfvars|nix|cmake|mk|gradle|bazel|bzl|service|timer|socket
                |dockerfile|j2|jinja2?|tm?pl|erb|hbs|ejs|twig|liquid|prisma|rego|cue|nim|jl|fsx?|vb|elm|cr|sol|asm|s|v|sv|vhd|cu|pm|tcl|awk
                |bat|cmd|psm1|vim|el|lisp|scm|rkt|clj[sc]|f90|pas|gd|glsl|wgsl|rake|gemspec|sass|tex)$"
    );
    KIND.is_match(&original_name(path))
}

/// What the data is, with none of its values.
pub fn summary(path: &str, text: &Text) -> String {
    let raw = text.raw();
    let fields = match extension(path).as_str() {
        "csv" | "tsv" | "psv" => columns(raw),
        "json" | "jsonl" | "ndjson" | "geojson" | "yml" | "yaml" | "xml" => {
            let counts = keys(raw).counts();
            let most = counts.values().copied().max().unwrap_or_default();
            // A key that few records have may be a value, such as a customer's name.
            keys(raw).unique().filter(|key| most > 1 && counts[key] * 2 > most).collect()
        }
        _ => Vec::new(),
    };
    let fields = match fields.iter().take(MAX_FIELDS).join(", ") {
        none if none.is_empty() => none,
        fields => format!(" Its fields: {fields}."),
    };
    format!("Data, which is not shown: {} lines, {} bytes.{fields}", text.line_count(), raw.len())
}

fn may_hold_data(role: Role, path: &str) -> bool {
    match role {
        Role::Config => true,
        Role::Test => !Role::is_source_name(path),
        Role::Docs => extension(path) == "txt",
        _ => false,
    }
}

fn extension(path: &str) -> String {
    original_name(path).rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

/// The first row, if it is plainly a heading: all names, unlike the row below it.
fn columns(raw: &str) -> Vec<&str> {
    fn cells(row: &str) -> Vec<&str> {
        row.split([',', '\t', ';', '|']).map(|cell| cell.trim_matches([' ', '"'])).collect()
    }
    let is_name = |cell: &&str| {
        cell.starts_with(char::is_alphabetic)
            && cell.chars().all(|c| c.is_alphabetic() || " _-".contains(c))
    };
    match raw.lines().map(cells).next_tuple() {
        Some((first, second)) if first.iter().all(is_name) && !second.iter().all(is_name) => first,
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated(times: usize, record: impl Fn(usize) -> String) -> String {
        (0..times).map(record).collect()
    }

    #[test]
    fn an_untracked_file_is_data_unless_it_is_plainly_code_prose_or_settings() {
        let rows = repeated(5, |n| format!("{n},Ann,Oslo\n"));
        let people = repeated(5, |n| format!("- name: Ann {n}\n  city: Oslo\n"));
        let dump = repeated(5, |n| format!("INSERT INTO people VALUES ({n}, 'Ann');\n"));
        let log = repeated(5, |n| format!("Jan 1 10:00:0{n} Ann signed in\n"));
        for (path, content, is_data) in [
            ("Customers.CSV", "Ann\n", true),
            ("response.json", r#"{"name": "Ann"}"#, true),
            ("mails.txt", "ann@shop.example\n", true),
            ("export", &rows, true),
            ("people.yml", &people, true),
            ("backup.sql", &dump, true),
            ("nohup", &log, true),
            ("config/customers.json", r#"{"name": "Ann"}"#, true),
            ("docs/customers.txt", &rows, true),
            ("emails", "ann@shop.example\n", true),
            ("names", "Ann Berg\nBo Lund\n", true),
            ("people.tab", "Ann\t1\n", true),
            ("customers.csv.old", "Ann\n", true),
            ("app.log.1", "Ann signed in\n", true),
            ("export.html", &"<tr><td>Ann</td></tr>".repeat(60), true),
            ("rows.md", &"| Ann | Oslo |\n".repeat(60), true),
            ("a.sql", "REPLACE INTO t VALUES (1, 'Ann');\n", true),
            ("a.sql", "INSERT [dbo].[c] ([a]) VALUES (N'Ann')\nGO\n", true),
            ("config/default.json", r#"{"port": 80}"#, false),
            ("docs/use.txt", "Run the program, and read what it says.\n", false),
            ("notes.md", "# Flags\n\n| a | b |\n", false),
            ("crontab", &"1,2,3 * * * * a\n".repeat(3), false),
            ("site.yml", &"- name: a\n  shell: ls\n".repeat(5), false),
            ("main.odin", "main :: proc() {\n    run()\n}\n", false),
            ("schema.sql", "CREATE TABLE people (id int);\n", false),
            ("tsconfig.json", r#"{"strict": true}"#, false),
            ("package.json", r#"{"name": "shop"}"#, false),
            ("compose.yml", "services:\n  web:\n    image: a\n  db:\n    image: b\n", false),
            ("main.nim", "echo 1\n", false),
            ("run.out", "#!/bin/sh\n", false),
            ("table.py", &rows, false),
            ("tests/test_table.py", &rows, false),
        ] {
            assert_eq!(is_untracked_data(path, &Text::new(content)), is_data, "{path}");
        }
    }

    #[test]
    fn a_committed_list_is_data_only_in_bulk() {
        let list = |admin| {
            repeated(600, |n| format!("{{\"user\": \"u{n}\", \"admin\": {}}},\n", n == admin))
        };
        let is_data = |old: &str, new: &str| {
            let [old, new] = [old, new].map(Text::new);
            is_changed_data("a.json", &Diff::between(old, new))
        };
        assert!(is_data("", &list(0)));
        assert!(!is_data(&list(0), &list(1)));
        assert!(!is_data(
            "",
            &repeated(600, |n| format!("\"message_{n}\": \"Some words to show\",\n"))
        ));
    }

    #[test]
    fn committed_records_are_data_and_commands_and_rights_are_not() {
        let list = |item: &str| format!("[{}{item}]", format!("{item},\n").repeat(2_000));
        for (path, content, is_data) in [
            ("tests/snapshots/out.txt", "Ann\n".to_owned(), true),
            ("src/__snapshots__/a.json", "{}".to_owned(), true),
            ("data/users.txt", "ann@shop.example\n".repeat(3_000), true),
            ("a.json", list(r#"["Ann", "Oslo", 3]"#), true),
            ("a.json", list(r#"{"n": 1, "c": 1, "items": [{"a": 1}, {"a": 1}, {"a": 1}]}"#), true),
            ("a.yml", "- n: 1\n  items:\n  - a: 1\n  - a: 2\n".repeat(600), true),
            ("policyholders.csv", "Ann\n".to_owned(), true),
            ("src/snapshots/Dockerfile", "FROM a\n".to_owned(), false),
            ("tests/snapshots/a.py", "a = 1\n".to_owned(), false),
            ("site.yml", "- name: a\n  ansible.builtin.shell: ls\n".repeat(600), false),
            ("a.json", list(r#"{"name": "a", "command": "ls"}"#), false),
            ("rbac_policy.csv", "p, admin, /x, GET\n".to_owned(), false),
        ] {
            let diff = Diff::between(Text::default(), Text::new(&content));
            assert_eq!(is_changed_data(path, &diff), is_data, "{path} {content:.40}");
        }
    }

    #[test]
    fn a_summary_names_fields_and_no_value() {
        let said = |path, content| summary(path, &Text::new(content));
        assert!(
            said("a.csv", "name,age\nAnn,31\n")
                .ends_with("2 lines, 16 bytes. Its fields: name, age.")
        );
        assert!(said("a.csv", "Ann,Oslo\nBo,Rome\n").ends_with("bytes."));
        let keyed = r#"{"Ann": {"age": 31}, "Bo": {"age": 40}}"#;
        assert!(said("a.json", keyed).ends_with("Its fields: age."));
    }
}
