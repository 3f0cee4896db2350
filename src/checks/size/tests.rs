use super::*;
use crate::checks::testing::Case;

pub fn code(name: &str, lines: usize) -> String {
    (0..lines).map(|n| format!("let v{n} = {name}({n});\n")).collect()
}

pub fn size(case: &Case) -> Size {
    case.with_context(measure)
}

#[test]
fn lines_are_told_by_kind_unless_all_are_source() {
    let facts = |after| Case::new(&[], after).checked(&CHECK);
    assert_eq!(facts(&[("a.rs", "1\n2\n3\n"), ("README.md", "1\n")]), "Lines: 3 source, 1 docs");
    assert_eq!(facts(&[("a.rs", "1")]), "");
}

#[test]
fn a_large_change_gets_numbered_steps() {
    let files =
        [("api/a.rs", 150), ("api/b.rs", 150), ("cli/a.rs", 50), ("db/a.rs", 450), ("db/b.rs", 9)];
    let texts = files.map(|(path, lines)| (path, code(path, lines)));
    let case = Case::new(&[], &texts.iter().map(|(path, text)| (*path, &**text)).collect_vec());
    let fix = case.with_context(check).unwrap().findings.remove(0).fix.unwrap();
    insta::assert_snapshot!(fix, @r"
    One way to split it, by folder. Give each part its tests, and land first what the others use.

    1. `api/`, `cli/a.rs` (350 lines)
    2. The parts of `db/a.rs`, `db/b.rs` that stand alone, such as types and helpers
    3. The rest of `db/a.rs`, `db/b.rs` (459 lines in all)
    ");
}

#[test]
fn the_exception_needs_a_mechanical_change_that_says_so() {
    let (old, renamed) = (code("fetch", 300), code("load", 300));
    let rewritten = old.replace("let", "if ready { let");
    let is_excused = |after: &[(&str, &str)], description| {
        let case =
            Case::new(&[("a.rs", &old), ("b.rs", "b\n")], after).described("Tidy", description);
        assert_eq!(size(&case).band, Band::MustSplit);
        size(&case).passes()
    };
    assert!(is_excused(&[("a.rs", &renamed)], "Renames fetch to load."));
    assert!(is_excused(&[("a.rs", "a\n"), ("b.rs", &old)], "Only moves code."));
    assert!(!is_excused(&[("a.rs", &renamed)], "Improves loading."));
    assert!(!is_excused(&[("a.rs", &rewritten)], "A mechanical rename."));
}

#[test]
fn tests_inside_a_source_file_count_as_tests() {
    let text =
        format!("fn f() {{}}\n#[cfg(test)]\nmod tests {{\nfn t() {{\n{}}}\n}}\n", code("f", 500));
    assert_eq!(Case::new(&[], &[("a.rs", &text)]).checked(&CHECK), "Lines: 2 source, 504 test");
}

#[test]
fn only_the_code_of_a_notebook_or_a_dump_is_counted() {
    let notebook = r#"{"cells": [{"cell_type": "code", "source": "a=1\nb=2\nc=3\n"}]}"#;
    let dump = "INSERT INTO people VALUES (1, 'Ann');\n".repeat(500);
    let case = Case::new(&[], &[("a.ipynb", notebook), ("a.sql", &dump), ("README.md", "1\n")]);
    assert_eq!(case.checked(&CHECK), "Lines: 5 source, 1 docs");
}
