//! `--abort`, the order of several pull requests, and a run's last words.

use std::process::Stdio;
use std::sync::mpsc;

use testkit::github::{Event, On};

use super::*;

#[test]
fn an_abort_keeps_unpushed_work_on_a_branch_and_the_next_run_starts_afresh() {
    let shop = Shop::new();
    assert!(notes(&shop.ends("--abort", 0, "aborted"), "No commit was waiting"));
    shop.suggest("maintainer", 20, "total = price + tax");
    shop.ends("--yes --gate false --setup true", 4, "blocked");
    let result = shop.ends("--abort", 0, "aborted");
    let branch = shop.repo.git(&["branch", "--list", "peerage/*", "--format=%(refname:short)"]);
    assert!(
        notes(&result, &branch)
            && shop.repo.git(&["show", &format!("{branch}:sum.py")]).contains("+ tax")
    );
    assert_eq!(
        (shop.repo.git(&["worktree", "list"]).lines().count(), shop.effects()),
        (1, (0, vec![]))
    );

    shop.pr.threads()[0].resolve("maintainer");
    shop.ends("--yes", 0, "ready");
    assert_eq!(shop.effects().0, 0);
}

#[test]
fn an_abort_outside_a_clone_says_how_to_get_the_work() {
    let shop = Shop::new();
    shop.suggest("maintainer", 20, "total = price + tax");
    shop.repo.git(&["remote", "remove", "origin"]);
    testkit::write(
        &shop.repo.home().join(".gitconfig"),
        "[user]\nname = A\nemail = a@example.invalid\n",
    );
    shop.ends("--yes --gate false", 4, "blocked");
    let note = shop.ends("--abort", 0, "aborted")["notes"][0].as_str().unwrap().to_owned();
    shop.repo.run("cache clear").exits(0);
    let fetch: Vec<_> = note.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    let clone = shop.colleague();
    clone.git(&fetch);
    assert!(clone.git(&["log", "--branches", "--format=%s"]).contains("Apply the suggestion"));
}

#[test]
fn an_abort_stops_a_run_that_is_waiting() {
    let shop = Shop::new();
    shop.github.set_check(&shop.pr.head(), "build", "in_progress");
    let (polled, when_polled) = mpsc::channel();
    shop.github.after(On::graphql("statusCheckRollup").skip(5), move || polled.send(()).unwrap());
    let running =
        shop.command("--yes").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    when_polled.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    shop.ends("--abort", 0, "aborted");
    let output = running.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(4)
            && String::from_utf8_lossy(&output.stdout).contains("--abort has ended")
    );
    assert_eq!(shop.effects(), (0, vec![]));
}

#[test]
fn the_order_of_several_pull_requests_outlasts_the_command_that_gave_it() {
    let shop = Shop::new();
    let [second, third] = ["second", "third"].map(|name| {
        shop.repo.git(&["checkout", "--quiet", "-b", name, "main"]);
        shop.repo.commit("Another", &[(name, "a = 1\n")]);
        shop.github.open_pull(&shop.repo, "author", name, "Also needed.")
    });
    shop.ends(&format!("--yes {} 2", third.url()), 0, "ready");
    let next = |name: &str| {
        let result = Ran::of(&mut shop.command_for(name, "--yes --format json")).exits(0).json();
        (result["url"].as_str().unwrap().to_owned(), items(&result, "queued").count())
    };
    assert_eq!([next(""), next("3")], [(shop.pr.url(), 2), (third.url(), 1)]);
    let aborted = Ran::of(&mut shop.command_for("3", "--abort --format json")).exits(0).json();
    assert_eq!(aborted["url"], third.url());
    shop.ends(&format!("--yes {} 2", third.url()), 0, "ready");
    shop.pr.merge();
    assert_eq!(next(""), (third.url(), 1));
    third.merge();
    assert_eq!([next(""), next("")], [(second.url(), 0), (second.url(), 0)]);

    Ran::of(&mut shop.command_for("", "--abort")).exits(0);
    Ran::of(&mut shop.command_for("", "--yes")).fails(2, "no pull request");
    assert_eq!(shop.effects(), (2, vec![]));
}

#[test]
fn the_last_line_says_what_is_still_awaited() {
    let shop = Shop::new();
    shop.pr.review("maintainer", Event::RequestChanges, "Not yet.", &[]);
    let printed = Ran::of(&mut shop.command("--yes --with-model")).exits(0).stdout;
    assert!(
        printed
            .trim_end()
            .ends_with("Changes are still requested by maintainer; ask for another review.")
    );
    assert!(!printed.contains("Ready for you"), "{printed}");
    assert_eq!(shop.effects(), (0, vec![]));
}
