//! A review builds on the last complete one, also on a machine that has only what was posted.

use std::fs;

use serde_json::{Value, json};
use testkit::{Repo, made_up};

use crate::stage::*;
use crate::support::*;

const FIXED: &str = "total = price + tax";
const EVERYTHING: [&str; 3] = ["copy.py", "other.py", "sum.py"];

/// What one run reported, and what its investigator was asked.
struct Run {
    report: Value,
    prompt: String,
}

impl Run {
    fn shown(&self) -> Vec<&str> {
        let files = self.prompt.split("<file path=\"").skip(1);
        let mut paths: Vec<_> = files.filter_map(|it| it.split('"').next()).collect();
        paths.sort();
        paths
    }
}

impl Stage {
    fn forget(&self) {
        for folder in [".cache", ".local"] {
            let _ = fs::remove_dir_all(self.repo.home().join(folder));
        }
    }

    /// Runs a command on the pull request, with no store.
    #[track_caller]
    fn afresh(&self, args: &str, code: i32) -> Run {
        self.forget();
        let args = format!("{args} {} {} --format json", self.pr.url(), model_flags(&self.model));
        let mut command = self.repo.peerage(&args);
        command.envs(self.github.env(&self.token));
        let run = self.asking(|| Ran::of(&mut command).exits(code).json());
        assert!(self.github.take_writes().len() <= 1);
        run
    }

    #[track_caller]
    fn panel(&self) -> Run {
        self.afresh("panel --post", 0)
    }

    fn asking(&self, run: impl FnOnce() -> Value) -> Run {
        let before = self.model.calls().len();
        let report = run();
        let mut calls = self.model.calls().into_iter().skip(before);
        let prompt = calls.find(|call| is_for(call, "bugs")).map(|call| call.prompt);
        Run { report, prompt: prompt.unwrap_or_default() }
    }

    fn comment(&self) -> String {
        self.pr.comments().remove(0).body
    }

    fn last_post(&self) -> String {
        self.pr.reviews().pop().unwrap().body
    }
}

/// The panel has found the bug in sum.py, and other.py has been pushed since.
fn pushed_after_the_panel() -> Stage {
    let stage = Stage::new();
    assert!(stage.model_finds(&[bug(json!({}))]).panel().report["reread"].is_null());
    stage.model_finds(&[]).push(&[("other.py", "a = 1\n")]);
    stage
}

#[test]
fn the_panel_reads_only_the_push_and_keeps_a_finding_until_it_is_fixed() {
    let stage = pushed_after_the_panel();
    let run = stage.panel();
    assert_eq!(run.shown(), ["other.py"]);
    assert!(run.prompt.contains("sum.py: The total is wrong") && run.prompt.contains("copy.py"));
    assert_eq!(findings(&run.report), ["logic-error sum.py:20"]);
    assert_eq!(run.report["findings"][0]["why"], "Two and two give zero.");
    assert_eq!(run.report["reread"], json!({ "files": 1, "of": 3 }));
    assert!(items(&run.report, "files").all(|file| file["reason"].is_null()));
    let said = "builds on an earlier one. The model read only what has changed since, in 1 of 3";
    assert!(stage.comment().contains(said), "{}", stage.comment());

    stage.repo.git(&["commit", "--quiet", "--amend", "--message", "Say it better"]);
    stage.pr.push(&stage.repo);
    let run = stage.panel();
    assert!(run.shown().is_empty());
    assert!(findings(&run.report).contains(&"logic-error sum.py:20".to_owned()));

    stage.push(&[("sum.py", &source(FIXED))]);
    let run = stage.panel();
    assert_eq!((run.shown(), findings(&run.report)), (vec!["sum.py"], vec![]));
    assert!(stage.comment().contains("0 new, 1 fixed"));

    stage.repo.git(&["revert", "--no-edit", "HEAD"]);
    stage.pr.push(&stage.repo);
    let run = stage.model_finds(&[bug(json!({}))]).panel();
    assert_eq!(run.shown(), ["sum.py"]);
    assert_eq!(findings(&run.report), ["logic-error sum.py:20"]);
}

#[test]
fn a_finding_that_an_edit_elsewhere_mends_is_fixed() {
    let stage = pushed_after_the_panel();
    let refuted = json!([{ "candidate": 1, "verdict": "refuted", "evidence": "Tax is negative." }]);
    let run = stage.model_says(json!({ "rulings": refuted })).panel();
    assert!(findings(&run.report).is_empty() && stage.comment().contains("0 new, 1 fixed"));
}

#[test]
fn what_was_missing_from_the_changelog_is_fixed_once_it_is_there() {
    let guide = ("CONTRIBUTING.md", "Add an entry to the changelog.\n");
    let (before, after) = (source("total = price"), source(SUM));
    let start = [guide, ("CHANGELOG.md", "# Unreleased\n"), ("sum.py", &before)];
    let unlogged = bug(
        json!({ "rule": "unlogged-change", "class": "optional", "title": "Missing from the changelog" }),
    );
    for effort in ["normal", "low"] {
        let stage = Stage::of(Repo::with_change(&start, &[("sum.py", &after)]));
        let panel = || {
            findings(
                &stage
                    .afresh(&format!("panel --post --only bugs,changelog --effort {effort}"), 0)
                    .report,
            )
        };
        stage.model_finds(std::slice::from_ref(&unlogged));
        assert_eq!(panel(), ["unlogged-change sum.py:20"]);
        stage
            .model_finds(&[])
            .push(&[("CHANGELOG.md", "# Unreleased\n\n- Totals count the tax.\n")]);
        assert!(
            panel().is_empty() && stage.comment().contains("0 new, 1 fixed"),
            "{}",
            stage.comment()
        );
    }
}

#[test]
fn nothing_but_its_own_refutation_takes_an_earlier_must_away() {
    let ruling = |number, verdict| json!({ "candidate": number, "verdict": verdict, "evidence": "No.", "same_as": 1 });
    let other_claim = bug(json!({ "title": "It overflows", "confidence": 100 }));
    for said in [
        json!({ "rulings": [ruling(1, "unproven")] }),
        json!({ "rulings": [ruling(1, "trivial")] }),
        json!({ "rulings": [ruling(1, "pre_existing")] }),
        json!({ "findings": [other_claim], "rulings": [ruling(1, "refuted")] }),
        json!({ "findings": [other_claim], "rulings": [ruling(1, "refuted"), ruling(2, "duplicate")] }),
    ] {
        let stage = pushed_after_the_panel();
        let report = stage.model_says(said.clone()).panel().report;
        let left = items(&report, "findings").map(|it| json!([it["title"], it["class"]]));
        assert_eq!(left.collect::<Value>(), json!([["The total is wrong", "must"]]), "{said}");
        assert!(!stage.comment().contains("1 fixed"), "{said}");
    }
}

#[test]
fn a_push_that_only_renames_a_file_has_everything_read() {
    let stage =
        Stage::of(Repo::with_change(&[("util.py", "a = 1\n")], &[("big.py", "import util\n")]));
    local(&stage, "import util\nb = 2\n");
    stage.repo.git(&["mv", "util.py", "helpers.py"]);
    let run = local(&stage, "import util\nb = 2\n");
    assert!(run.prompt.contains("renamed from util.py") && run.report["reread"].is_null());
}

#[test]
fn a_finding_outside_the_diff_follows_its_line_when_the_file_is_edited() {
    let before = made_up::source(0, 0..20);
    let after = |start: &str| format!("{start}\n{before}");
    let files = [("big.py", &*after("a = 1")), ("other.py", "b = 2\n")];
    let stage = Stage::of(Repo::with_change(&[("big.py", &before)], &files));
    let far = finding("big.py", "audit.record(\"total 15\", result)", json!({}));
    let line = |run: Run| run.report["findings"][0]["line"].as_u64().unwrap();
    let first = line(local(stage.model_finds(&[far]), &after("a = 2")));
    assert_eq!(line(local(stage.model_finds(&[]), &after("a = 3\nc = 4"))), first + 1);
}

#[test]
fn with_no_editor_a_reader_judges_the_earlier_findings() {
    let stage = Stage::new();
    stage.model_finds(&[bug(json!({}))]).afresh("panel --post --effort low", 0);
    stage.model_finds(&[]).push(&[("other.py", "a = 1\n")]);
    let run = stage.afresh("panel --post --effort low", 0);
    assert_eq!((run.shown(), findings(&run.report)), (vec!["other.py", "sum.py"], vec![]));
}

#[test]
fn other_inputs_have_everything_read() {
    let stage = pushed_after_the_panel();
    for args in ["panel --skip craft", "panel --effort low", "panel --description Other"] {
        assert_eq!(stage.afresh(args, 0).shown(), EVERYTHING, "{args}");
    }
    let other_model = model_flags(&stage.model).replace("/main", "/other");
    let mut command = stage.repo.peerage(&format!("panel {} {other_model}", stage.pr.url()));
    let command = command.args(["--format", "json"]).envs(stage.github.env(&stage.token));
    assert_eq!(stage.asking(|| Ran::of(command).exits(0).json()).shown(), EVERYTHING);

    let land = |path, text| {
        stage.repo.git(&["checkout", "--quiet", "main"]);
        stage.repo.commit("Move on", &[(path, text)]);
        stage.github.push_branch(&stage.repo, "main");
        stage.repo.git(&["checkout", "--quiet", "topic"]);
    };
    land("unrelated.py", "b = 1\n");
    assert_eq!(stage.afresh("panel", 0).shown(), ["other.py"], "the base is as it was");
    for (path, text) in [("AGENTS.md", "Count in cents.\n"), (".peerage.toml", "version = 1\n")] {
        land(path, text);
        assert_eq!(stage.panel().shown(), EVERYTHING, "{path}");
    }
    stage.repo.git(&["rebase", "--quiet", "main"]);
    stage.pr.push(&stage.repo);
    assert_eq!(stage.panel().shown(), EVERYTHING);
}

#[test]
fn a_file_that_leaves_the_change_has_everything_read() {
    let stage = pushed_after_the_panel();
    stage.push(&[("sum.py", &source("total = price"))]);
    let run = stage.panel();
    assert_eq!((run.shown(), findings(&run.report)), (vec!["copy.py", "other.py"], vec![]));
}

#[test]
fn what_an_incomplete_run_left_unread_is_read_by_the_next() {
    let stage = pushed_after_the_panel();
    stage.afresh("panel --post --budget 1", 3);
    stage.push(&[("more.py", "b = 1\n")]);
    let run = stage.panel();
    assert_eq!(run.shown(), ["more.py", "other.py"]);
    assert_eq!(findings(&run.report), ["logic-error sum.py:20"]);

    let stage = Stage::new();
    stage.afresh("panel --post --budget 1", 3);
    stage.push(&[("other.py", "a = 1\n")]);
    assert_eq!(stage.panel().shown(), EVERYTHING);
}

#[test]
fn only_our_own_whole_line_of_a_known_version_is_built_on() {
    let stage = pushed_after_the_panel();
    let ours = stage.pr.comments().remove(0);
    for (old, new) in [("basis v1", "basis v2"), ("\"blocks\"", "\"")] {
        stage.pr.edit_comment(ours.id, &ours.body.replace(old, new));
        assert_eq!(stage.afresh("panel", 0).shown(), EVERYTHING, "{new}");
    }
    stage.pr.delete_comment(ours.id);
    stage.pr.comment("author", &ours.body);
    assert_eq!(stage.afresh("panel", 0).shown(), EVERYTHING);
}

#[test]
fn findings_that_do_not_fit_have_everything_read() {
    let stage = Stage::new();
    let long = |line| {
        let changes = json!({ "line": line, "body": "It is wrong. ".repeat(300) });
        finding("sum.py", &format!("v{line} = {line}"), changes)
    };
    stage.model_finds(&Vec::from_iter((1..=12).map(long))).panel();
    assert!(stage.comment().len() <= 65_536);
    stage.push(&[("other.py", "a = 1\n")]);
    assert_eq!(stage.panel().shown(), EVERYTHING);
}

#[test]
fn a_secret_is_not_in_what_is_carried() {
    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &leak())]));
    let telling = json!({ "body": format!("It logs {} in full.", token()) });
    stage.model_finds(&[finding("a.py", "value =", telling)]).panel();
    assert!(!stage.comment().contains(&token()));
    stage.push(&[("other.py", "a = 1\n")]);
    assert_eq!(stage.model_finds(&[]).panel().shown(), ["other.py"]);
}

#[test]
fn review_builds_on_its_post_which_holds_only_what_the_reviewer_let_stand() {
    let stage = Stage::new();
    let other = json!({ "title": "A needless copy", "body": "Nobody imports this module." });
    stage.model_finds(&[bug(json!({})), finding("copy.py", "v19 = 19", other)]);
    let [kept, struck] = ["The total is wrong", "A needless copy"].map(|it| stage.id_of(it));
    stage.post(&format!("--drop {struck} --reword {kept}=Mind-the-sign"));
    let body = stage.last_post();
    assert!(["needless", "Nobody imports", "It subtracts"].iter().all(|it| !body.contains(it)));

    stage.model_finds(&[]).push(&[("other.py", "a = 1\n")]);
    let run = stage.afresh("review", 0);
    assert_eq!(run.shown(), ["other.py"]);
    assert_eq!(findings(&run.report), ["logic-error sum.py:20"]);
    assert_eq!(run.report["findings"][0]["body"], "Mind-the-sign");
    assert!(!stage.preview().contains("<!-- peerage"));
    assert_eq!(outline(&stage.post("")), ["+1", "RequestChanges with 0"]);
    assert!(stage.last_post().contains("builds on an earlier one"));

    stage.push(&[("other.py", "a = 2\n")]);
    assert_eq!(stage.afresh("review --force", 0).shown(), EVERYTHING);
}

#[test]
fn a_push_elsewhere_wins_no_approval_that_the_last_review_withheld() {
    let silenced = |stage: &Stage| {
        stage.push(&[("sum.py", &source(&format!("# peerage:ignore logic-error\n{SUM}")))]);
        stage.model_finds(&[bug(json!({}))]);
    };
    let mixed = |stage: &Stage| _ = stage.model_says(json!({ "category": "mixed" }));
    for withhold in [silenced, mixed] {
        let stage = Stage::new();
        withhold(&stage);
        assert_eq!(outline(&stage.post("")), ["Comment with 0"]);
        stage.model_says(json!({ "category": "bugfix" })).push(&[("other.py", "a = 1\n")]);
        let run = stage.afresh("review", 0);
        assert_eq!((run.shown(), &run.report["verdict"]), (vec!["other.py"], &json!("COMMENT")));
    }
}

/// Reviews `text` as the new content of big.py.
fn local(stage: &Stage, text: &str) -> Run {
    stage.repo.commit("Go on", &[("big.py", text)]);
    let args = format!("review main...topic --skip size,tests {}", model_flags(&stage.model));
    stage.asking(|| stage.repo.report(&args))
}

#[test]
fn of_a_large_file_only_the_surroundings_of_a_new_edit_are_read_again() {
    let whole = made_up::source(0, 0..80);
    let every_third = whole.replace("0\", result)", "0\", 0)").replace("3\", result)", "3\", 0)");
    for before in [&[][..], &[("big.py", every_third.as_str())]] {
        let stage = Stage::of(Repo::with_change(before, &[("big.py", &whole)]));
        let quote = "audit.record(\"total 70\", result)";
        let first = local(stage.model_finds(&[finding("big.py", quote, json!({}))]), &whole);
        assert_eq!(findings(&first.report), ["logic-error big.py:710"]);

        let anchor = "    audit.record(\"total 20\"";
        let edited = whole.replace(anchor, &format!("    result += fee\n{anchor}"));
        let run = local(stage.model_finds(&[]), &edited);
        assert!(
            run.prompt.contains("def total_0_20(") && run.prompt.contains("|    result += fee")
        );
        assert!(run.prompt.matches("|def total_").count() <= 12, "{}", run.prompt);
        assert_eq!(findings(&run.report), ["logic-error big.py:711"]);
        let editors = stage.model.calls().pop().unwrap().prompt;
        assert!(editors.contains("line 711 of") && editors.contains("result += fee"), "{editors}");

        let run = local(&stage, &edited.replace(quote, "audit.record(\"total 70\", -result)"));
        assert!(run.prompt.contains("Report again") && !run.prompt.contains("result += fee"));
        assert!(findings(&run.report).is_empty());
    }
}

#[test]
fn an_edit_that_is_taken_back_has_everything_read() {
    let base = made_up::source(0, 0..80);
    let changed = base.replace("0\", result)", "0\", 0)");
    let stage = Stage::of(Repo::with_change(&[("big.py", &base)], &[("small.py", "a = 1\n")]));
    local(&stage, &changed);
    let run = local(&stage, &changed.replace("total 30\", 0)", "total 30\", result)"));
    assert_eq!((run.shown(), &run.report["reread"]), (vec!["big.py", "small.py"], &Value::Null));
}

#[test]
fn the_users_of_a_name_that_a_push_took_away_are_read_again() {
    let files = [("cart.py", "print(total_0_1([], 1))\n"), ("other.py", "a = 1\n")];
    let stage = Stage::of(Repo::with_change(&[], &files));
    local(&stage, &made_up::source(0, 0..2));
    let run = local(&stage, &made_up::source(0, 0..1));
    assert_eq!(run.shown(), ["big.py", "cart.py"]);
    assert!(run.prompt.contains("No longer defined, and still used:\n- total_0_1\n"));
}
