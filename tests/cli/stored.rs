//! What a release has written, every later one must open. The samples in `tests/stored` are added
//! to, and never edited. Those of the store's records are opened beside their types.

use std::fs;

use peerage::report::marker::{Marker, Section, basis_in};
use serde_json::{Value, json};
use testkit::Repo;
use testkit::stored::{assert_keeps, sample};

use crate::support::*;

const CODE: (&str, &str) = ("shop/sum.py", "a = 1\nb = 2\nc = 3\n");

fn from_a_later_release(name: &str) -> String {
    let version =
        regex::Regex::new(r#"(version"?:? (= )?|peerage:(basis |begin |end )?v)1\b"#).unwrap();
    version.replace_all(&sample(name), "${1}2").into_owned()
}

#[test]
fn settings_and_memory() {
    let files = [
        (".peerage.toml", "settings.toml"),
        (".peerage/memory/MEMORY.md", "memory/MEMORY.md"),
        (".peerage/memory/feedback_utc.md", "memory/feedback_utc.md"),
        (".peerage/memory/feedback_size.md", "memory/feedback_size.md"),
    ];
    let (repo, model) = (Repo::new(), model_finding(vec![]));
    files.iter().for_each(|(path, name)| repo.write(path, sample(name)));
    repo.commit("Start", &[]);
    repo.write(CODE.0, CODE.1);
    let report = repo.report(&format!("review --local {}", model_flags(&model)));
    assert_eq!(report["dropped"][0]["reason"], "the memory rule `size` says not to report it");
    let prompt = model.calls().into_iter().find(|call| is_for(call, "rules")).unwrap().prompt;
    assert!(["in German", "whole cents", "three zones"].iter().all(|it| prompt.contains(it)));

    let [(settings, settings_sample), _, (rule, rule_sample), _] = files;
    repo.write(rule, from_a_later_release(rule_sample));
    assert!(repo.report("review --local")["obstacles"].to_string().contains("a newer peerage"));
    repo.run("memory add UTC --team --on-collision replace").fails(2, "a newer peerage");
    assert_eq!(
        fs::read_to_string(repo.path().join(rule)).unwrap(),
        from_a_later_release(rule_sample)
    );
    repo.write(settings, from_a_later_release(settings_sample) + "[unheard_of]\n");
    repo.run("review --local").fails(2, "needs a newer peerage");
}

#[test]
fn the_users_config() {
    let repo = Repo::with_change(&[], &[CODE]);
    let file = repo.home().join(".config/peerage/config.toml");
    testkit::write(&file, sample("config.toml"));
    assert_eq!(repo.report("review --estimate")["model"], "command (fast: ollama/small)");
    assert_eq!(repo.report("cache")["store"]["cap"], 10_000_000);
    testkit::write(&file, from_a_later_release("config.toml") + "unheard_of = 1\n");
    repo.run("cache").fails(2, "needs a newer peerage");
}

#[test]
fn markers_in_posts() {
    let panels = ["panel", "panel-narrow", "panel-settled", "panel-review", "panel-answer"];
    for name in panels.into_iter().chain(["panel-closed", "review", "thread"]) {
        let name = &format!("posts/{name}.md");
        let post = sample(name);
        let hidden = &post[post.find('{').unwrap()..=post.rfind('}').unwrap()];
        assert_keeps(&json!(Marker::read(&post).unwrap()), &serde_json::from_str(hidden).unwrap());
        assert_eq!(Marker::read(&from_a_later_release(name)), Some(Marker::Newer));
    }
    let (theirs, key) = Section::take(&sample("posts/description.md"));
    assert_eq!((theirs.trim(), key.as_deref()), ("Totals left the tax out.", Some("bde8990fac2e")));
    assert_eq!(Section::find(&from_a_later_release("posts/description.md")).unwrap().key, None);
}

#[test]
fn what_a_post_carries_for_the_next_review() {
    let post = sample("posts/basis.md");
    let line = post.lines().find(|line| line.contains("peerage:basis")).unwrap();
    let hidden = &line[line.find('{').unwrap()..=line.rfind('}').unwrap()];
    assert_keeps(&json!(basis_in(&post).unwrap()), &serde_json::from_str(hidden).unwrap());
    assert_eq!(basis_in(&from_a_later_release("posts/basis.md")), None);
}

/// These have no version: a task's name covers its schema, so no answer meets another release's.
#[test]
fn the_hosts_tasks_and_answers() {
    let repo = Repo::with_change(&[], &[CODE]);
    let args = "review --only bugs --effort low --model host --exchange ../tasks --format json";
    let waiting = repo.run(args).exits(4).json();
    let path = waiting["tasks"][0]["path"].as_str().unwrap();
    let [mut today, earlier] = [fs::read_to_string(path).unwrap(), sample("exchange/ID.task.json")]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert!(today["prompt"].is_string());
    today["prompt"] = earlier["prompt"].clone();
    assert_keeps(&today, &earlier);

    let answer = path.replace(".task.json", ".answer.json");
    fs::write(answer, sample("exchange/ID.answer.json")).unwrap();
    assert_eq!(repo.run(args).exits(0).json()["praise"], json!(["The rounding is tested."]));
}

#[test]
fn a_saved_evaluation() {
    let repo = Repo::new();
    repo.write("earlier", sample("evaluation.json"));
    repo.write("later", from_a_later_release("evaluation.json"));
    let earlier: Value = serde_json::from_str(&sample("evaluation.json")).unwrap();
    assert_keeps(&repo.report("eval --compare earlier earlier")["before"], &earlier["totals"]);
    repo.run("eval --compare earlier later").fails(2, "from a newer peerage");
}
