//! What strangers write stays text: in what the binary prints and stores, and in git's arguments.

use std::fs;

use serde_json::json;
use testkit::Repo;
use testkit::foreign::{self, assert_loggable, assert_postable, assert_printable};
use testkit::github::Write;

use crate::stage::*;
use crate::support::*;

#[test]
fn comments_reach_no_output_or_file_as_they_are() {
    let mut stage = Stage::new();
    stage.token = stage.github.user("author");
    for seed in 0..40 {
        stage.pr.thread("reviewer", "sum.py", 20, &format!("Why {}", foreign::text(seed)));
    }
    stage.pr.edit(&foreign::text(40), &foreign::text(41));
    for command in ["respond", "resolve --yes --reviewer none --gate true"] {
        for format in ["text", "markdown", "json"] {
            let mut run =
                stage.repo.peerage(&format!("{command} {} --format {format}", stage.pr.url()));
            let ran =
                Ran::of(run.envs(stage.github.env(&stage.token)).env("GITHUB_ACTIONS", "true"));
            // The few that read like instructions are named, and not quoted.
            let is_quoting = (command, format) != ("respond", "json");
            assert!(!is_quoting || ran.stdout.matches("Why").count() >= 30, "{ran:#?}");
            for output in [&ran.stdout, &ran.stderr] {
                assert_printable(output);
                assert_loggable(output);
            }
        }
    }
    assert_printable(&fs::read_to_string(stage.repo.path().join("pr-1-review.md")).unwrap());
    for file in files_in(&stage.repo.home()) {
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(&token()), "{file:?}");
    }
    let _ = stage.github.take_writes();
}

#[test]
fn a_models_words_are_inert_in_a_posted_review() {
    let stage = Stage::new();
    let about = |line: u64| {
        let text = |part: u64| foreign::text(line * 10 + part);
        let changes = json!({ "title": text(0), "body": text(1), "why": text(2), "fix": text(3) });
        finding("sum.py", &format!("v{line} = {line}"), changes)
    };
    let writes =
        stage.model_finds(&Vec::from_iter((1..40).step_by(2).map(about))).post("--only bugs");
    let (_, body, comments) = review_in(&writes);
    for post in comments.iter().map(|comment| comment.body.as_str()).chain([body]) {
        assert_postable(&visible(post));
        assert_printable(post);
        assert!(post.lines().filter(|line| line.starts_with("<!-- peerage:v")).count() == 1);
    }
}

#[test]
fn names_that_look_like_options_are_names() {
    let option = "--output=obeyed";
    let repo = Repo::with_change(&[(option, "a = 1\n"), (":(top)*", "")], &[(option, "a = 2\n")]);
    repo.git(&["update-ref", &format!("refs/heads/-/{option}"), "HEAD"]);
    repo.git(&["symbolic-ref", "HEAD", &format!("refs/heads/-/{option}")]);
    assert_eq!(paths(&repo.report("review")), [option]);
    for target in
        [format!("--commit={option}"), format!("main...{option}"), format!("-- {option}...")]
    {
        repo.run(&format!("review {target}")).fails(2, "names no commit");
    }

    repo.git(&["checkout", "--quiet", "topic"]);
    let mut stage = Stage::of(repo);
    stage.token = stage.github.user("author");
    stage.pr.thread("author", option, 1, "```suggestion\na = 3\n```");
    let mut resolve = stage.repo.peerage(&format!(
        "resolve {} --yes --reviewer none --gate true --poll 1ms",
        stage.pr.url()
    ));
    Ran::of(resolve.envs(stage.github.env(&stage.token))).exits(0);
    assert_eq!(stage.github.take_pushes().len(), 1);
    assert!(stage.github.take_writes().iter().any(|write| matches!(write, Write::Resolved { .. })));
    assert!(files_in(&stage.repo.scratch("")).iter().all(|file| !file.ends_with("obeyed")));
}
