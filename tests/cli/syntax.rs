//! Rules that match syntax, ours and a team's, and the languages that have none.

use testkit::Repo;

use crate::support::*;

const RULE: &str = ".peerage/rules/print.yml";
const NO_PRINT: &str = "id: no_print\nlanguage: python\nseverity: error\nmessage: Log it\n\
    rule: { pattern: print($TEXT) }\nfix: log.info($TEXT)\n";

#[test]
fn only_a_value_from_the_request_blocks() {
    let run = |value| {
        let repo = Repo::with_change(&[], &[("a.py", &format!("os.system('ls ' + {value})\n"))]);
        repo.run("review main...topic --only security --fail-on must")
    };
    assert!(run("folder").exits(0).stdout.contains("CWE-78"));
    run("request.args['folder']").exits(1);
}

#[test]
fn a_team_s_rule_is_reported_ignored_and_silenced_like_ours() {
    let settings = "[[paths]]\nmatch = ['cli.py']\nignore_rules = ['no_print']";
    let code = "print(a)\nprint(b)  # peerage:ignore no_print\n";
    let before = [(RULE, NO_PRINT), (".peerage.toml", settings)];
    let repo = Repo::with_change(&before, &[("a.py", code), ("cli.py", "print(c)\n")]);
    let report = repo.report("review main...topic --only rules");
    assert_eq!(findings(&report), ["no_print a.py:1"]);
    assert_eq!((items(&report, "dropped").count(), report["silenced"].as_u64()), (2, Some(1)));
    assert!(repo.run("review main...topic --format markdown").stdout.contains("log.info(a)"));
}

#[test]
fn a_faulty_rule_stops_the_run_unless_its_lens_is_skipped() {
    let repo = Repo::with_change(&[(RULE, &NO_PRINT.replace("fix", "fox"))], &[("a.py", "a\n")]);
    let cause = format!("{RULE}: rule `no_print`: unknown field `fox`");
    repo.run("review main...topic").fails(2, &cause);
    repo.run("review main...topic --skip rules").exits(0);
}

#[test]
fn every_format_says_what_was_read_as_text() {
    let repo = Repo::with_change(&[], &[("a.kt", "fun a() {}\n")]);
    for format in ["text", "markdown", "json", "sarif"] {
        let said = repo.run(&format!("review main...topic --format {format}")).stdout;
        assert!(said.contains("Read as text, not as syntax: .kt files."), "{said}");
    }
}
