use insta::assert_snapshot;
use itertools::Itertools;

use super::*;
use crate::checks::security::CHECK;
use crate::checks::testing::Case;
use crate::finding::Class;

/// A line that ends in `! sql` draws that finding as optional, and one in `!! sql` as a must.
/// All others are near misses.
const CASES: [(&str, &str); 11] = [
    ("app.rs", include_str!("cases/rust.txt")),
    ("app.py", include_str!("cases/python.txt")),
    ("app.go", include_str!("cases/go.txt")),
    ("app.js", include_str!("cases/javascript.txt")),
    ("app.ts", include_str!("cases/typescript.txt")),
    ("App.java", include_str!("cases/java.txt")),
    ("app.php", include_str!("cases/php.txt")),
    ("app.c", include_str!("cases/c.txt")),
    ("app.cc", include_str!("cases/cpp.txt")),
    ("App.cs", include_str!("cases/csharp.txt")),
    ("app.rb", include_str!("cases/ruby.txt")),
];

#[test]
fn every_rule_set_compiles() {
    for rule_set in &RULE_SETS {
        assert_eq!(rule_set.compile().err(), None, "{}", rule_set.language);
    }
}

#[test]
fn marked_lines_fire_and_near_misses_do_not() {
    let findings = Case::new(&[], &CASES).with_context(check);
    assert!(
        findings.iter().all(|it| it.citation.as_ref().is_some_and(|it| it.starts_with("CWE-")))
    );
    let mut wrong = Vec::new();
    for (path, source) in CASES {
        for (number, line) in (1..).zip(source.lines()) {
            let is_here = |it: &&Finding| {
                it.anchor.as_ref().is_some_and(|at| (&*at.path, at.line) == (path, number))
            };
            let found =
                findings.iter().filter(is_here).map(|it| (it.class, &*it.rule.id)).collect_vec();
            let is_right = match (line.rsplit_once("! "), found.as_slice()) {
                (Some((before, rest)), [(class, id)]) => {
                    id.contains(rest.trim_end_matches(" ?>"))
                        && before.ends_with('!') == (*class == Class::Must)
                }
                (mark, found) => mark.is_none() && found.is_empty(),
            };
            wrong.extend((!is_right).then(|| format!("{path}:{number}: {found:?}: {line}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const FIND: &str =
    "def find(db, name):\n    db.execute(f\"SELECT a FROM t WHERE name = '{name}'\")\n";

#[test]
fn tests_examples_and_generated_code_are_left_alone() {
    let generated = format!("# @generated\n{FIND}{}", "a = 1\n".repeat(1_000));
    let files = [("test_a.py", FIND), ("examples/a.py", FIND), ("a.py", &generated)];
    assert_eq!(Case::new(&[], &files).checked(&CHECK), "");
    assert!(
        Case::new(&[], &[("vendor/a.py", FIND)]).checked(&CHECK).contains("sql-from-variables")
    );
}

#[test]
fn what_the_base_had_is_not_reported_when_it_is_moved_or_edited() {
    let edited = FIND
        .replace("SELECT a", "SELECT a, b")
        .replace("{name}", "{user}")
        .replace(", name", ", user");
    assert_eq!(Case::new(&[("a.py", FIND)], &[("a.py", &edited)]).checked(&CHECK), "");
    assert_eq!(
        Case::new(&[("a.py", FIND)], &[("a.py", ""), ("b.py", &edited)]).checked(&CHECK),
        ""
    );
    let copied = Case::new(&[("a.py", FIND)], &[("a.py", &FIND.repeat(2))]);
    assert_snapshot!(copied.checked(&CHECK), @"Optional sql-from-variables a.py:4: SQL is built from `name` and run");
}

#[test]
fn an_edit_to_the_text_is_reported_though_the_call_stays() {
    let source = |text| {
        format!("def find(db, name):\n    query = {text}\n    log()\n    db.execute(query)\n")
    };
    let (before, after) =
        (source("'SELECT a FROM t'"), source("'SELECT a FROM t WHERE b = ' + name"));
    let case = Case::new(&[("a.py", &before)], &[("a.py", &after)]);
    assert_snapshot!(case.checked(&CHECK), @"Optional sql-from-variables a.py:2: SQL is built from `name` and run");
}

#[test]
fn deep_and_self_doubling_strings_are_survived() {
    let deep = format!("os.system({}a{})\n", "(".repeat(20_000), ")".repeat(20_000));
    let doubling = format!("a = 'ls'\n{}os.system(a)\n", "a = a + a\n".repeat(500));
    assert_eq!(Case::new(&[], &[("a.py", &deep), ("b.py", &doubling)]).checked(&CHECK), "");
}
