//! Nobody's work is lost, and nothing is done twice.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;

use testkit::github::On;

use super::*;

const APPLIED: &str = "Apply the suggestion for sum.py";

fn with_a_suggestion() -> Shop {
    let shop = Shop::new();
    shop.suggest("maintainer", 20, "total = price + tax");
    shop
}

#[test]
fn a_moved_base_is_rebased_on_within_the_one_push() {
    let shop = with_a_suggestion();
    move_base(&shop, &[("other.py", "a = 1\n")]);
    let result = shop.ends("--yes", 0, "ready");
    assert_eq!(shop.effects().0, 1);
    assert_eq!(result["base"], shop.colleague().git(&["rev-parse", "HEAD~2"]));
}

#[test]
fn a_conflict_is_a_blocker_and_nothing_is_pushed() {
    let shop = Shop::new();
    move_base(&shop, &[("sum.py", &source("total = gross(price)"))]);
    assert!(shop.ends("--yes", 4, "blocked")["reason"].as_str().unwrap().contains("sum.py"));
    assert_eq!(shop.effects(), (0, vec![]));
}

#[test]
fn a_conflict_that_a_model_resolved_is_reported_with_a_way_to_read_it() {
    let shop = Shop::new();
    move_base(&shop, &[("sum.py", &source("total = gross(price)"))]);
    let result = shop.ends("--yes --with-model", 0, "ready");
    assert!(notes(&result, "resolved conflicts in `sum.py`"), "{result:#}");
    let body = shop.pr.body();
    let command = body.split('`').find_map(|code| code.strip_prefix("git range-diff ")).unwrap();
    let args: Vec<_> =
        ["range-diff", "--creation-factor=999"].into_iter().chain(command.split(' ')).collect();
    assert!(shop.repo.git(&args).contains("gross(price) - tax"));
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn a_lost_lease_keeps_the_colleagues_commit() {
    let shop = with_a_suggestion();
    let colleague = shop.colleague();
    colleague.commit("A colleague's work", &[("other.py", "a = 1\n")]);
    shop.github.before(On::push(), shop.pr.push_later(&colleague));
    shop.ends("--yes", 0, "ready");
    assert_eq!(
        (shop.effects().0, &shop.commits()[1..]),
        (1, &["A colleague's work".to_owned(), APPLIED.to_owned()][..])
    );
}

#[test]
fn a_commit_of_ours_that_was_taken_out_is_not_put_back() {
    let shop = with_a_suggestion();
    shop.github.after(On::push(), shop.pr.push_later(&shop.colleague()));
    assert_eq!(outcomes(&shop.ends("--yes", 4, "blocked")), ["blocked"]);
    shop.ends("--yes", 4, "blocked");
    assert_eq!((shop.effects(), shop.commits().len()), ((1, vec![]), 1));
}

#[test]
fn a_checkout_with_work_in_it_is_left_as_it_is() {
    let dirty = |repo: &Repo| repo.write("sum.py", "my own edit\n");
    let ahead = |repo: &Repo| drop(repo.commit("Not yet pushed", &[("mine.py", "a = 1\n")]));
    for prepare in [dirty, ahead] {
        let shop = with_a_suggestion();
        prepare(&shop.repo);
        let look = || {
            [&["rev-parse", "HEAD"][..], &["status", "--porcelain"], &["diff"]]
                .map(|args| shop.repo.git(args))
        };
        let before = look();
        assert_eq!(items(&shop.ends("--yes", 0, "ready"), "notes").count(), 1);
        assert_eq!((shop.effects().0, look()), (1, before));
    }
}

#[test]
fn a_forks_branch_is_pushed_to_the_fork_unless_it_is_a_trunk() {
    let shop = Shop::opened_by(GitHub::open_pull_from_fork);
    shop.suggest("maintainer", 20, "total = price + tax");
    shop.ends("--yes", 0, "ready");
    assert_eq!(shop.github.take_pushes()[0].owner, "author");
    assert_eq!(shop.effects().1.len(), 2);

    let shop = Shop::opened_by(|github, repo, author, title, body| {
        repo.git(&["branch", "--move", "develop"]);
        github.open_pull_from_fork(repo, author, title, body)
    });
    shop.suggest("maintainer", 20, "total = price + tax");
    assert!(shop.ends("--yes", 4, "blocked")["reason"].as_str().unwrap().contains("develop"));
}

#[test]
fn a_failing_gate_keeps_everything_from_being_pushed() {
    let shop = with_a_suggestion();
    let result = shop.ends("--yes --gate false", 4, "blocked");
    assert_eq!((&result["gates"][0]["passed"], shop.effects()), (&json!(false), (0, vec![])));
}

fn assert_done_once(shop: &Shop) {
    shop.ends("--yes --reviewer copilot", 0, "ready");
    let writes = [&format!("fixed - {APPLIED}"), "resolve", "request"].map(String::from);
    assert_eq!(
        (shop.effects(), &shop.commits()[1..]),
        ((1, writes.into()), &[APPLIED.to_owned()][..])
    );
    assert_eq!(shop.repo.git(&["log", "--all", "--oneline", "--", "made"]), "");
}

fn with_every_step() -> Shop {
    let shop = with_a_suggestion();
    let settings = "resolve.setup = ['touch made']\nresolve.gates = ['test -f made']";
    move_base(&shop, &[(".peerage.toml", settings)]);
    shop.github.ci(|_, _| Ok(()));
    shop.github.copilot(|_, _| (NO_COMMENTS.into(), vec![]));
    shop
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_kill_at_each_step_doubles_nothing() {
    let shop = with_every_step();
    for step in [
        "trying the gates",
        "Setting up",
        "weighing",
        "fixing",
        "rebasing",
        "running the gates",
        "pushing",
        "recording",
        "waiting",
        "answering",
        "asking",
    ] {
        kill_at(step, shop.command("--yes --reviewer copilot"));
    }
    assert_done_once(&shop);
}

#[test]
fn a_kill_between_a_write_and_its_answer_doubles_nothing() {
    let shop = with_every_step();
    for write in [On::push(), On::write(), On::write(), On::write(), On::write()] {
        let ((applied, when_applied), (killed, when_killed)) =
            (mpsc::channel(), mpsc::channel::<()>());
        shop.github.after(write, move || {
            applied.send(()).unwrap();
            when_killed.recv().unwrap_err();
        });
        let mut child =
            shop.command("--yes --reviewer copilot").stderr(Stdio::null()).spawn().unwrap();
        when_applied.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        drop(killed);
    }
    assert_done_once(&shop);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_kill_while_a_finding_of_the_panels_is_dealt_with_doubles_nothing() {
    let shop = Shop::new();
    shop.panel(&shop.github.actions(), &together::finding_in(SUM, together::SIGN));
    for step in ["weighing", "fixing", "pushing", "recording", "answering", "waiting for the panel"]
    {
        kill_at(step, shop.command("--yes --with-model"));
    }
    let result = shop.ends("--yes --with-model", 0, "ready");
    assert!(outcomes(&result) == ["fixed"] && notes(&result, "has not reviewed this head"));
    assert_eq!((shop.effects(), shop.commits().len()), ((1, vec![]), 2));
}

/// Kills the command once it says that it has begun `step`.
fn kill_at(step: &str, mut command: Command) {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    said.find(|line| line.as_ref().unwrap().starts_with(step));
    child.kill().unwrap();
    child.wait().unwrap();
}
