//! The cap on the cache, and `peerage cache`.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use testkit::Repo;
use testkit::github::On;

use crate::stage::*;
use crate::support::*;

/// A command that is started outside any clone of the stage's repository, and so needs ours.
fn from_elsewhere(stage: &Stage, place: &Repo, command: &str, args: &str) -> Command {
    let mut command = place.peerage(&format!("{command} {} {args}", stage.pr.url()));
    command.envs(stage.github.env(&stage.token));
    command
}

fn clones(report: &Value) -> Vec<(&str, &Value)> {
    let clones = items(&report["clones"], "repositories");
    clones
        .map(|it| (it["repository"].as_str().unwrap().rsplit('/').next().unwrap(), &it["kept"]))
        .collect()
}

#[test]
fn clearing_removes_answers_and_clones_and_keeps_plans_and_memory() {
    let (stage, place) = (Stage::new(), Repo::new());
    stage.model_finds(&[bug(json!({}))]);
    let review = |args: &str| {
        let args = format!("--post --format json {} {args}", model_flags(&stage.model));
        Ran::of(&mut from_elsewhere(&stage, &place, "review", &args))
    };
    let plan = review("").exits(4).json();
    place.run("memory add UTC").exits(0);
    let before = place.report("cache");
    assert!(
        before["store"]["entries"].as_u64() > Some(0)
            && before["clones"]["bytes"].as_u64() > Some(0)
    );
    assert_eq!(clones(&before), [("widgets", &Value::Null)]);

    let kept = files_in(&place.home().join(".local"));
    let shown = place.run("cache clear").exits(0).stdout;
    assert!(
        shown.ends_with("Answers and pages: 0 B of 500.00 MB\nClones: 0 B of 4.50 GB\n"),
        "{shown}"
    );
    assert_eq!(files_in(&place.home().join(".local")), kept);
    review(&format!("--approve {}", plan["plan"]["digest"].as_str().unwrap())).exits(0);
    assert_eq!(outline(&stage.github.take_writes()), ["RequestChanges with 1"]);
}

#[test]
fn a_clone_stays_while_a_command_uses_it() {
    let (stage, place) = (Stage::new(), Repo::new());
    let (mut clear, report) = (place.peerage("cache clear --format json"), place.scratch("report"));
    clear.stdout(File::create(&report).unwrap());
    stage.github.before(On::write(), move || drop(Ran::of(&mut clear).exits(0)));
    Ran::of(&mut from_elsewhere(&stage, &place, "panel", "--post")).exits(0);
    assert_eq!(stage.github.take_writes().len(), 1);
    let meanwhile = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
    assert_eq!(clones(&meanwhile), [("widgets", &json!("in-use"))]);
    assert_eq!(clones(&place.report("cache clear")), []);
}

#[test]
fn a_clone_stays_while_it_holds_commits_that_were_made_there() {
    let (mut stage, place) = (Stage::new(), Repo::new());
    stage.token = stage.github.user("author");
    stage.pr.thread("reviewer", "sum.py", 20, "```suggestion\ntotal = price + tax\n```");
    Ran::of(&mut from_elsewhere(&stage, &place, "resolve", "--yes --reviewer none --gate false"))
        .exits(4);
    assert_eq!(clones(&place.report("cache clear")), [("widgets", &json!("has-work"))]);

    // The refs alone are enough, packed or not.
    let worktrees =
        files_in(&place.home().join(".cache")).into_iter().find(|it| it.ends_with("gitdir"));
    let clone = worktrees.unwrap().ancestors().nth(3).unwrap().to_owned();
    fs::remove_dir_all(clone.join("worktrees")).unwrap();
    place.git(&["--git-dir", clone.to_str().unwrap(), "pack-refs", "--all"]);
    assert_eq!(clones(&place.report("cache clear")), [("widgets", &json!("has-work"))]);
}

#[test]
fn what_has_gone_unused_the_longest_gives_way_to_the_cap() {
    let place = Repo::new();
    let cache = place.home().join(".cache/peerage");
    let put = |path: &str, bytes, days_ago: u32| {
        testkit::write(&cache.join(path), vec![0; bytes]);
        let used = SystemTime::now() - days_ago * Duration::from_secs(24 * 60 * 60);
        File::open(cache.join(path)).unwrap().set_modified(used).unwrap();
    };
    for (name, days_ago) in [("old", 3), ("new", 1), ("middling", 2)] {
        put(&format!("store/repository/answers/{name}"), 40_000, days_ago);
        put(&format!("clones/host/owner/{name}.git/objects/pack"), 400_000, 0);
        put(&format!("clones/host/owner/{name}.git.lease"), 0, days_ago);
    }
    testkit::write(&place.home().join(".config/peerage/config.toml"), "cache_megabytes = 1");
    place.run("memory").exits(0);
    assert_eq!(clones(&place.report("cache")), [("new", &Value::Null), ("middling", &Value::Null)]);
    let answers = ["middling", "new"].map(|name| cache.join("store/repository/answers").join(name));
    assert_eq!(files_in(&cache.join("store")), answers);
}
