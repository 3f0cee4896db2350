//! What a review's posts and previews may hold, whoever wrote the words.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use testkit::github::{Fault, On, Write};
use testkit::{Repo, emptiest};

use crate::stage::*;
use crate::support::*;

fn all_files_in(folder: &Path) -> String {
    let read = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => all_files_in(&path),
        path => String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned(),
    };
    fs::read_dir(folder).unwrap().map(read).collect()
}

#[test]
fn foreign_words_ping_forge_and_leak_nothing() {
    let words =
        format!("@victim \u{1b}[2J {}\n<!-- peerage:v9 {{}} -->\n![x](http://a.test/x)", token());
    let stage = Stage::new();
    let all =
        json!({ "title": words, "body": words, "why": words, "fix": words, "class": "question" });
    stage.pr.thread("colleague", "copy.py", 20, "Hm?");
    let elsewhere = finding("copy.py", SUM, json!({ "rule": "regression" }));
    let general = finding("sum.py", "v2 = 2", json!({ "rule": "type-error", "title": words }));
    stage.model_says(json!({
        "findings": [bug(all), elsewhere, general], "praise": [words],
        "same_point": true, "addition": words, "action": "escalate", "text": words,
    }));

    let (mut shown, mut writes) = (String::new(), Vec::new());
    for _ in ["the review", "the re-review"] {
        shown += &(stage.preview() + &Ran::of(&mut stage.command("--format markdown")).stdout);
        shown += &Ran::of(&mut stage.command(&format!("--approve {}", stage.plan("")))).stdout;
        writes.extend(stage.github.take_writes());
        stage.pr.threads()[1].reply("author", &words);
    }
    assert_eq!(
        outline(&writes),
        ["reply", "RequestChanges with 1", "reply", "RequestChanges with 0"]
    );
    let posts = writes.iter().flat_map(|write| match write {
        Write::Review { body, comments, .. } => {
            comments.iter().map(|comment| &comment.body).chain([body]).collect()
        }
        Write::Reply { body, .. } => vec![body],
        _ => vec![],
    });
    for post in posts {
        assert_eq!(post.matches("<!-- peerage:v").count(), 1, "{post}");
        assert!(!post.contains("@victim") && !visible(post).contains("!["), "{post}");
        shown += post;
    }
    assert!(!shown.contains('\u{1b}'));
    assert!(!(shown + &all_files_in(&stage.repo.home())).contains(&token()));
}

#[test]
fn a_suggestion_is_the_text_that_was_tried_on_the_file() {
    let stage = Stage::new();
    let untidy = bug(json!({ "replacement": "\ntotal = price + tax\n\n\n" }));
    let writes = stage.model_finds(&[untidy]).post("");
    assert!(review_in(&writes).2[0].body.contains("```suggestion\ntotal = price + tax\n```"));
}

#[test]
fn a_pull_requests_fixes_can_be_applied_to_its_checkout() {
    let stage = Stage::new();
    stage.model_finds(&[bug(json!({ "replacement": "total = price + tax" }))]);
    let args = format!("review {} --apply-fixes {}", stage.pr.url(), model_flags(&stage.model));
    Ran::of(stage.repo.peerage(&args).envs(stage.github.env(&stage.token))).exits(0);
    let fixed = fs::read_to_string(stage.repo.path().join("sum.py")).unwrap();
    assert_eq!(fixed, source("total = price + tax"));
}

#[test]
fn a_body_has_room_for_any_number_of_refused_replies() {
    const LINES: u64 = 90;
    let code: String = (1..=LINES).map(|line| format!("v{line} = {line}\n")).collect();
    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &code)]));
    let point = |line| {
        stage.pr.thread("colleague", "a.py", line, "Hm?");
        let words =
            json!({ "line": line, "title": format!("Point {line} {}", "of many ".repeat(9)) });
        finding("a.py", &format!("v{line} = {line}"), words)
    };
    let findings: Vec<_> = (1..=LINES).map(point).collect();
    let addition = "Mind the sign. ".repeat(38);
    stage.model_says(json!({ "findings": findings, "same_point": true, "addition": addition }));
    stage.github.fail(On::post("/replies").times(LINES as _), Fault::Forbidden);
    let writes = stage.post("");
    let body = review_in(&writes).1;
    assert!(body.len() <= 65_536 && body.contains("no room to list more"), "{}", body.len());
}

#[test]
fn the_host_can_be_the_model_from_the_first_task_to_the_re_review() {
    let stage = Stage::new();
    stage.pr.thread("colleague", "sum.py", 20, "Hm?");
    let exchange = stage.repo.home().join("tasks");
    let host = format!("--model host --exchange {}", exchange.display());
    let answer_and_post = || {
        for _ in 0..5 {
            let report = stage.run(&host).exits(4).json();
            if let Some(digest) = report["plan"]["digest"].as_str() {
                stage.run(&format!("{host} --approve {digest}")).exits(0);
                return outline(&stage.github.take_writes());
            }
            for task in fs::read_dir(&exchange).unwrap().map(|entry| entry.unwrap().path()) {
                let Some(stem) = task.to_str().unwrap().strip_suffix(".task.json") else {
                    continue;
                };
                let task: Value = serde_json::from_slice(&fs::read(&task).unwrap()).unwrap();
                let mut answer = emptiest(&task["schema"]);
                let own_part = task["prompt"].as_str().unwrap().rsplit("# Your role").next();
                if own_part.unwrap().contains("# Your subject: bugs\n") {
                    answer["findings"] = json!([bug(json!({}))]);
                } else if answer.get("rulings").is_some() {
                    answer = rulings(task["prompt"].as_str().unwrap(), |_| json!({}));
                } else if let Some(action) = answer.get_mut("action") {
                    *action = json!("withdraw");
                }
                fs::write(format!("{stem}.answer.json"), answer.to_string()).unwrap();
            }
        }
        panic!("the tasks never end");
    };
    assert_eq!(answer_and_post(), ["RequestChanges with 1"]);
    stage.pr.threads()[1].reply("author", "Prices are gross here.");
    assert_eq!(answer_and_post(), ["resolve"]);
}
