use insta::assert_snapshot;

use super::*;
use crate::checks::rules::CHECK;
use crate::checks::testing::Case;

const RULE: &str = ".peerage/rules/print.yml";
const NO_PRINT: &str = "id: no_print\nlanguage: Python\nseverity: error\nmessage: Log $TEXT instead.\n\
    rule: { pattern: print($TEXT) }\nfix: log.info($TEXT)\nfiles: [src/**]\nignores: ['**/cli.py']\n";

#[test]
fn a_rule_applies_to_the_added_lines_of_its_files() {
    let code = "print(old)\nif a: print(b) # why\nprint(c) # ast-grep-ignore\n'print(d)'\n";
    let before = [(RULE, NO_PRINT), ("src/a.py", "print(old)\n")];
    let case = Case::new(&before, &[("src/a.py", code), ("src/cli.py", code), ("b.py", code)]);
    assert_snapshot!(case.checked(&CHECK), @"Must no_print src/a.py:2: Log b instead");
    let findings = case.with_context(check).unwrap().findings;
    assert_eq!(findings[0].replacement.as_deref(), Some("if a: log.info(b) # why"));
    assert_eq!(findings[0].citation.as_deref(), Some(RULE));
}

#[test]
fn a_change_can_neither_add_nor_weaken_the_rules_of_its_own_review() {
    let weakened = NO_PRINT.replace("error", "off");
    let case = Case::new(&[(RULE, NO_PRINT)], &[(RULE, &weakened), ("src/a.py", "print(a)\n")]);
    assert_snapshot!(case.checked(&CHECK), @"
    Must no_print src/a.py:1: Log a instead
    Rules: The change edits `.peerage/rules/print.yml`. This review used the base's rules, without these edits.
    ");
    let case = Case::new(&[], &[(RULE, NO_PRINT), ("src/a.py", "print(a)\n")]);
    assert!(!case.checked(&CHECK).contains("no_print"));
}

#[test]
fn an_ast_grep_project_is_read_as_it_is() {
    let rules = "\u{feff}language: go\r\nrule: { matches: is-panic }\r\n---\r\n\
        id: muted\r\nlanguage: go\r\nseverity: off\r\nrule: { kind: identifier }\r\n---\r\n\
        id: other\r\nlanguage: kotlin\r\nrule: { pattern: TODO() }\r\n";
    let before = [
        ("sgconfig.yml", "ruleDirs: [./lint/]\nutilDirs: [shared]\ntestConfigs: []\n"),
        ("lint/go/no-panic.yaml", rules),
        (
            "shared/a.yml",
            "id: is-panic\nlanguage: go\nrule: { kind: call_expression, regex: ^panic }\n",
        ),
    ];
    let after = [("a.go", "package a\nfunc f() { panic(1) }\n"), ("a.kt", "TODO()\n")];
    assert_snapshot!(Case::new(&before, &after).checked(&CHECK), @"
    Optional no-panic a.go:2: This breaks the rule `no-panic`
    obstacle: The project's ast-grep rules for kotlin were not run: there is no grammar for them.
    ");
}

#[test]
fn patterns_work_in_every_language() {
    let languages =
        "rs:rust py:py go:go js:js ts:ts tsx:tsx java:java php:php c:c h:c cc:cpp cs:cs rb:ruby";
    let languages = languages.split(' ').filter_map(|it| it.split_once(':')).collect_vec();
    let rule = |name| format!("id: {name}\nlanguage: {name}\nrule: {{ pattern: $A + 41 }}\n");
    let rules = languages.iter().map(|(_, name)| rule(name)).unique().join("---\n");
    let file = |(extension, _): &(&str, &str)| {
        let opening = if *extension == "php" { "<?php $" } else { "" };
        (format!("a.{extension}"), format!("{opening}x = one + 41;\n"))
    };
    let files = languages.iter().map(file).collect_vec();
    let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect_vec();
    let checked = Case::new(&[(RULE, &rules)], &files).checked(&CHECK);
    // A header answers to the rules of both C and C++.
    assert_eq!(checked.lines().count(), files.len() + 1, "{checked}");
}

#[test]
fn a_change_that_breaks_a_rule_is_told_the_cause() {
    let cause = |yaml: &str| {
        let findings = Case::new(&[], &[(RULE, yaml)]).with_context(check).unwrap().findings;
        findings.iter().map(|it| &it.body).join("")
    };
    let faulty = [
        "id: [a\n",
        "- a\n",
        "language: pyhton\nrule: { pattern: a }\n",
        "language: go\nrule: { kind: no_such }\n",
        "language: go\nrule: { kind: identifier }\nfiles: ['a[']\n",
    ];
    assert_snapshot!(faulty.map(cause).join("\n"), @"
    It cannot be read: error: line 1 column 5: unclosed bracket '['.
    It cannot be read: a rule must be a mapping.
    It cannot be read: rule `print`: the language `pyhton` is not among rust, python, go, javascript, typescript, tsx, java, php, c, cpp, csharp, ruby.
    It cannot be read: rule `print`: Fail to parse yaml as Rule: `rule` is not configured correctly: Rule contains invalid kind matcher: Invalid Kind: Kind `no_such` is invalid.
    It cannot be read: error parsing glob 'a[': unclosed character class; missing ']'.
    ");
}
