//! The worktree, its set-up, and the gates that are tried before a model is paid.

use std::fs;

use super::*;

const SIGN: &str = "Turn `- tax` into `+ tax`";

#[test]
fn a_gate_or_a_set_up_that_cannot_run_stops_the_run_before_a_model_is_paid() {
    for (flags, list, output, advice) in [
        (["--gate", "no-such-program"], "gates", "no-such-program", "cannot run here"),
        (["--setup", "echo No registry; false"], "setup", "No registry", "the set-up"),
    ] {
        let shop = Shop::new();
        shop.pr.thread("maintainer", "sum.py", 20, SIGN);
        let run = |format| Ran::of(shop.command(format).args(flags)).exits(4);
        let result = run("--yes --with-model --format json").json();
        assert!(result["reason"].as_str().unwrap().contains(advice), "{result:#}");
        assert!(result[list][0]["output"].as_str().unwrap().contains(output), "{result:#}");
        assert!(run("--yes --with-model").stdout.contains("FAILED\n  ```text\n  "));
        assert!(shop.model.calls().is_empty() && shop.effects() == (0, vec![]));
    }
}

#[test]
fn a_discovered_set_up_that_fails_does_not_stop_named_gates_that_pass() {
    let shop = Shop::with_files(&[("go.mod", "not a module")]);
    let result = shop.ends("--yes", 0, "ready");
    assert_eq!(
        (&result["setup"][0]["passed"], &result["gates"][0]["passed"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(shop.effects(), (0, vec![]));
}

#[test]
fn a_failing_gate_is_mended_before_any_other_fix_is_made() {
    let gate = "grep -q 'v3 = 0' sum.py || { echo 'Turn `v3 = 3` into `v3 = 0`'; exit 1; }";
    let shop = Shop::with_files(&[("tests/old.sh", gate)]);
    shop.suggest("maintainer", 21, "v21 = 0");
    shop.ends("--yes --with-model", 0, "ready");
    assert_eq!(shop.commits()[1..], ["Use v3 = 0", "Apply the suggestion for sum.py"]);
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn each_worktree_is_set_up_though_another_was_at_the_same_commit() {
    let settings = "resolve.setup = ['touch made']\nresolve.gates = ['touch built', 'test -f made -a -f built', 'pwd >> ~/ran']";
    let shop = Shop::with_files(&[(".peerage.toml", settings), (".gitignore", "built\n")]);
    assert!(
        Ran::of(&mut shop.command("--yes"))
            .exits(0)
            .stderr
            .contains("touch made (set-up, from .peerage.toml)")
    );
    shop.repo.git(&["checkout", "--quiet", "-b", "second"]);
    let second = shop.github.open_pull(&shop.repo, "author", "The same", "Once more.");
    second.thread("maintainer", "sum.py", 21, "```suggestion\nv21 = 0\n```");
    Ran::of(&mut shop.command_for(&second.url(), "--yes")).exits(0);

    let ran = fs::read_to_string(shop.repo.home().join("ran")).unwrap();
    let home = shop.repo.home().canonicalize().unwrap();
    for folder in ran.lines().map(std::path::Path::new) {
        let inside = folder.strip_prefix(&home).unwrap();
        assert!(
            inside.starts_with("peerage-worktrees") && !inside.to_str().unwrap().contains("/.")
        );
        let mode =
            std::os::unix::fs::MetadataExt::mode(&folder.parent().unwrap().metadata().unwrap());
        assert_eq!(mode & 0o077, 0);
    }
    assert_eq!(ran.lines().count(), 3);
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn a_run_whose_worktree_is_in_the_state_folder_goes_on_in_the_new_place() {
    let shop = Shop::new();
    shop.suggest("maintainer", 20, "total = price + tax");
    shop.ends("--yes --gate false", 4, "blocked");
    let listed = || shop.repo.git(&["worktree", "list", "--porcelain"]);
    let new =
        listed().lines().filter_map(|it| it.strip_prefix("worktree ")).nth(1).unwrap().to_owned();
    // The store's folder is named by the same digest as the first release's worktrees.
    let state = shop.repo.home().join(".local/state/peerage");
    let digest = fs::read_dir(&state).unwrap().next().unwrap().unwrap().file_name();
    let old = state.join(format!("worktrees/{:.12}-1", digest.to_str().unwrap()));
    fs::create_dir_all(&old).unwrap();
    shop.repo.git(&["worktree", "move", &new, old.join("pull-1").to_str().unwrap()]);

    assert_eq!(outcomes(&shop.ends("--yes", 0, "ready")), ["fixed"]);
    assert!(listed().contains(&new) && !old.exists());
    assert_eq!((shop.effects().0, shop.commits().len()), (1, 2));
}

#[test]
fn personal_data_reaches_no_model_commit_or_post() {
    let address = ["ada.lovelace", "widgets.co.uk"].join("@");
    let shop = Shop::with_files(&[(
        ".peerage.toml",
        "resolve.gates = ['sh check.sh']\nresolve.checklist_folder = 'fixes'",
    )]);
    shop.pr.thread("maintainer", "sum.py", 20, &format!("{address} was overcharged. {SIGN}"));
    shop.pr.thread(
        "maintainer",
        "sum.py",
        22,
        &format!("For {address}, Turn `v22 = 22` into `v22 = 0` (old)"),
    );
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["fixed", "deferred"]);
    let prompts: String = shop.model.calls().into_iter().map(|call| call.prompt).collect();
    let written = [
        shop.repo.git(&["log", "--all", "--patch", "--decorate"]),
        format!("{:?}", shop.github.take_writes()),
        prompts,
    ];
    assert!(
        written.iter().all(|text| !text.contains("lovelace"))
            && written[0].contains("[REDACTED email]")
    );
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn a_token_that_cannot_read_checks_is_told_what_would() {
    let shop = Shop::new();
    shop.github.fail(
        testkit::github::On::graphql("statusCheckRollup").always(),
        testkit::github::Fault::Forbidden,
    );
    let reason = shop.ends("--yes", 3, "failed")["reason"].to_string();
    assert!(reason.contains("classic token") && !reason.contains("write access"), "{reason}");
}
