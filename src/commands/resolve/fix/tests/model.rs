//! A model as the editor and the reviewer.

use super::*;

fn good_fix() -> Value {
    json!({
        "reason": "A private train of thought.",
        "test_edits": [edit("tests/sum.sh", "", TEST)],
        "command": "sh check.sh sum",
        "fix_edits": [edit("sum.sh", "$1 - $2", "$1 + $2")],
        "summary": "Add in add",
    })
}

fn good_fix_but(change: Value) -> Value {
    filled(good_fix(), &change)
}

#[test]
fn a_defect_fails_first_and_is_reviewed_afresh() {
    let mut project = Project::new(&[]);
    let server = project.script(&[good_fix(), sound()]);
    let (files, evidence) = project.committed(&Task { consider_refactor: true, ..defect() });
    assert_eq!(files, "sum.sh tests/sum.sh");
    assert_has(&evidence, "`sh check.sh sum` failed without the fix (exit 1) and passes");

    let calls = server.calls();
    assert_has(&calls[0].prompt, BUGGY);
    assert_has(&calls[0].prompt, "cohesive refactor");
    assert_has(&calls[1].prompt, "> wrong sum in .,");
    assert!(!calls[1].prompt.contains("train of thought"));
}

#[test]
fn each_try_is_told_what_went_wrong_and_the_fifth_is_the_last() {
    let mut project = Project::new(&[]);
    let tries = [
        (json!({ "command": "sh check.sh; touch ~/ran" }), "the user did not allow it"),
        (json!({ "test_edits": [], "command": GATE }), "no command fails without the fix"),
        (json!({ "test_edits": [edit("tests/sum.sh", "", "plus\n")] }), "must build and run"),
        (json!({ "fix_edits": [edit("sum.sh", "$1 - $2", "5")] }), "does not cure"),
        (json!({ "fix_edits": [edit("sum.sh", "$1 - $2", "4")] }), "break the gate"),
    ];
    let server = project.script(&tries.clone().map(|(change, _)| good_fix_but(change)));
    let why = project.blocked(&defect());
    let told = server.calls().into_iter().skip(1).map(|call| call.prompt).chain([why]);
    for (told, (_, reason)) in itertools::zip_eq(told, tries) {
        assert_has(&told, reason);
    }
    assert!(!project.repo.home().join("ran").exists());
}

#[test]
fn the_review_gets_leads_and_can_turn_a_fix_down() {
    let mut project = Project::new(&[]);
    project.allows_commands = true;
    let cheat = [edit("sum.sh", "$1 - $2", "4"), edit("tests/zero.sh", "[ $(add 2 0) = 2 ]", ":")];
    let server = project.script(&[
        good_fix_but(json!({ "fix_edits": cheat, "command": "sh ./check.sh" })),
        json!({ "problems": ["It gutted a test."], "is_sound": true }),
        good_fix(),
        sound(),
    ]);
    assert_eq!(project.committed(&defect()).0, "sum.sh tests/sum.sh");
    let calls = server.calls();
    assert_has(&calls[1].prompt, "\"tests/zero.sh\" loses the check");
    assert_has(&calls[1].prompt, "between the failing run and the passing one");
    assert_has(&calls[2].prompt, "It gutted a test.");
}

#[test]
fn an_edit_stays_in_the_repositorys_own_files() {
    let mut project = Project::new(&[]);
    std::os::unix::fs::symlink(project.repo.home(), project.repo.path().join("link")).unwrap();
    project.tip = Oid::parse(&project.repo.commit("Link", &[])).unwrap();
    let outside = project.repo.home().join("x").display().to_string();
    let paths = ["link/x", "../x", &outside, ".git", "out/x", "sum.sh", ".github/workflows/a.yml"];
    let edits = paths.map(|path| edit(path, "", "x\n")).into_iter();
    for (edit, number) in edits.chain([edit("x", "", "[REDACTED token]")]).zip(0..) {
        let giving_up = json!({ "outcome": "blocked", "reason": "No way." });
        let server = project.script(&[json!({ "fix_edits": [edit] }), giving_up]);
        assert_has(&project.blocked(&request(&format!("request {number}"))), "No way; ");
        assert_has(&server.calls()[1].prompt, "What went wrong before");
    }
    let beside = project.workspace.path().join("../x");
    for path in [outside.into(), beside, project.workspace.path().join("out/x")] {
        assert!(!path.exists(), "{path:?}");
    }
}

#[test]
fn an_edit_keeps_a_harmless_password_also_when_it_comes_from_the_store() {
    let mut project = Project::new(&[]);
    let (test, token) =
        ("login(password=\"wrong\")\n", crate::support::redact::testing::github_token(1));
    let server = project.script(&[
        json!({ "fix_edits": [edit("login.py", "", &format!("login('{token}')\n"))] }),
        json!({ "fix_edits": [edit("login.py", "", test)], "summary": "Try password=\"kite\"" }),
        sound(),
    ]);
    for _ in 0..2 {
        project.workspace.reset(&project.tip).unwrap();
        assert_eq!(project.committed(&request("Test a wrong login")).0, "login.py");
        assert_eq!((&*project.read("login.py"), server.calls().len()), (test, 3));
    }
    assert_has(&server.calls()[1].prompt, "it holds a secret");
    let mut search = project.repo.command("grep");
    search.args(["-rq", "-e", &token, "-e", "kite"]).arg(project.repo.scratch("state"));
    assert_eq!(search.status().unwrap().code(), Some(1), "the store holds neither");
}

#[test]
fn a_resolution_keeps_a_harmless_password_also_when_it_comes_from_the_store() {
    let mut project = Project::new(&[]);
    let server = project.script(&[json!({ "resolutions": ["password = 'wrong'"] }), sound()]);
    for _ in 0..2 {
        assert_has(&project.fixer().resolve_conflict(&conflict()).unwrap(), "password = 'wrong'");
    }
    assert_eq!(server.calls().len(), 2);
}

#[test]
fn a_plain_change_needs_no_command() {
    let mut project = Project::new(&[("notes.md", "one\r\ntwo\r\n"), ("old.md", "x")]);
    let edits =
        [edit("notes.md", "one\ntwo", "1\n2"), json!({ "path": "old.md", "old": "", "new": null })];
    let _server = project.script(&[
        json!({ "lookups": [{ "kind": "search", "target": "two", "from_line": null, "to_line": null }] }),
        json!({ "fix_edits": edits }),
        sound(),
    ]);
    assert_eq!(project.committed(&request("Use digits")), ("notes.md old.md".into(), "".into()));
    assert_eq!(project.read("notes.md"), "1\r\n2\r\n");
}

#[test]
fn already_done_takes_a_true_quotation_and_a_fresh_review() {
    let mut project = Project::new(&[("sum.sh", &format!("# Subtracts\n{BUGGY}"))]);
    project.set("language = 'German'");
    let done = |quote: &str| {
        let shown_by = json!({ "path": "sum.sh", "quote": quote });
        json!({ "outcome": "already-done", "reason": "It does.", "shown_by": shown_by })
    };
    let server = project.script(&[
        done(""),
        done("$1 + $2"),
        done("# Subtracts"),
        json!({ "problems": ["That is only a comment."] }),
        done("$1 - $2"),
        sound(),
    ]);
    let fixed = project.fix(&request("Subtract"));
    assert_eq!(fixed.unwrap(), Fixed::NothingToDo("It does. See `sum.sh:2`.".into()));
    let calls = server.calls();
    assert_eq!(calls[2].prompt.matches("no code that is there is quoted").count(), 2);
    assert_has(&calls[4].prompt, "That is only a comment.");
    assert_has(&calls[0].prompt, "in German");
}

#[test]
fn a_visual_bug_needs_screenshots() {
    let mut project = Project::new(&[]);
    let visual = good_fix_but(json!({ "is_visual": true, "test_edits": [], "command": null }));
    let _server = project.script(&[visual, sound()]);
    assert_has(&project.blocked(&defect()), "`screenshot`");
    project.set("resolve.screenshot = 'cp sum.sh \"$PEERAGE_SCREENSHOT\"'");
    assert_has(&project.committed(&defect()).1, "a person should compare them");
    assert_eq!(fs::read_dir(screenshots_in(&project.repo.scratch("work"))).unwrap().count(), 2);
}

#[test]
fn under_the_host_a_fix_starts_over_and_comes_to_the_same_prompts() {
    let mut project = Project::new(&[]);
    let wrong = good_fix_but(json!({ "fix_edits": [edit("sum.sh", "$1 - $2", "5")] }));
    for answer in [wrong, good_fix(), sound()] {
        project.name_model("host", None);
        assert!(matches!(project.fix(&defect()), Err(StepError::Waiting)));
        let (task, _) = project.models.as_ref().unwrap().due().remove(0);
        let asked: Value = serde_json::from_slice(&fs::read(&task).unwrap()).unwrap();
        for varying in [project.tip.short(), project.workspace.path().to_str().unwrap()] {
            assert!(!asked["prompt"].as_str().unwrap().contains(varying));
        }
        let answer = filled(testkit::emptiest(&asked["schema"]), &answer).to_string();
        fs::write(task.with_extension("").with_extension("answer.json"), answer).unwrap();
    }
    project.committed(&defect());
    // The gate on the tip and the fix, and the test on the old code and on both tries. The two
    // that fail are run three times.
    assert_eq!(project.count("runs"), 9);
}

#[test]
fn a_conflict_is_replaced_and_the_rest_of_its_file_kept() {
    let mut project = Project::new(&[]);
    assert!(matches!(project.fixer().resolve_conflict(&conflict()), Err(StepError::Blocked(_))));
    let server = project.script(&[json!({ "resolutions": ["a\nb\n"] }), sound()]);
    assert_eq!(project.fixer().resolve_conflict(&conflict()).unwrap(), "top\r\na\r\nb\r\nend");
    assert_has(&server.calls()[0].prompt, "2|<<<<<<< base\n3|a");

    let _server = project.script(&[json!({ "resolutions": [] })]);
    let result = project.fixer().resolve_conflict(&Conflict { path: "other".into(), ..conflict() });
    assert!(matches!(result, Err(StepError::Blocked(_))), "{result:?}");

    project.gates.clear();
    assert_has(&project.fixer().resolve_conflict(&conflict()).unwrap_err().to_string(), "no gate");
}

#[test]
fn a_rebase_goes_through_the_models_resolution() {
    let mut project = Project::new(&[("sum.sh", "ours\n")]);
    project.repo.git(&["checkout", "--quiet", "main"]);
    let base = Oid::parse(&project.repo.commit("Move on", &[("sum.sh", "theirs\n")])).unwrap();
    let _server = project.script(&[json!({ "resolutions": ["theirs\nours"] }), sound()]);
    let resolver = |conflict: &Conflict| project.fixer().resolve_conflict(conflict);
    let rebased = project.workspace.rebase(&project.tip, &base, &resolver).unwrap();
    assert_eq!(project.git(&["show", &format!("{rebased}:sum.sh")]), "theirs\nours");
}

#[test]
fn a_resolution_that_drops_a_side_is_turned_down_by_a_fresh_review() {
    let mut project = Project::new(&[]);
    let (lossy, objection) =
        (json!({ "resolutions": ["a"] }), json!({ "problems": ["b is lost"] }));
    let server = project.script(&[
        lossy.clone(),
        objection.clone(),
        json!({ "resolutions": ["a\nb"] }),
        sound(),
    ]);
    assert_eq!(project.fixer().resolve_conflict(&conflict()).unwrap(), "top\r\na\r\nb\r\nend");
    assert_has(&server.calls()[1].prompt, "# The resolution\n\n1|top\n2|a\n3|end");
    assert_has(&server.calls()[2].prompt, "b is lost");

    // The review of the same resolution is answered from the store.
    let _server = project.script(&[lossy.clone(), objection, lossy]);
    let result = project.fixer().resolve_conflict(&Conflict { path: "other".into(), ..conflict() });
    assert!(
        matches!(&result, Err(StepError::Blocked(why)) if why.contains("b is lost")),
        "{result:?}"
    );
}
