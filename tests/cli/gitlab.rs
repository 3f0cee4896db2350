//! The four commands on the stand-in GitLab, with a project in a nested group.

#[cfg(unix)]
mod ci;
mod faults;
#[cfg(unix)]
mod serving;
mod tokens;

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testkit::gitlab::{GitLab, MergeRequest, Note, PROJECT};
use testkit::{Repo, ScriptedModel};

use crate::resolving::together::SIGN;
use crate::resolving::{outcomes, script};
use crate::stage::{SUM, bug, puppet, source, two_sums, visible};
use crate::support::*;

/// `author` changes line 20 of sum.py and of copy.py, in a project of which `repo` is a clone.
struct Lab {
    gitlab: GitLab,
    repo: Repo,
    mr: MergeRequest,
    model: ScriptedModel,
    script: Arc<Mutex<Value>>,
}

impl Lab {
    fn new() -> Self {
        let repo = two_sums();
        let gitlab = GitLab::start();
        let mr = gitlab.open(&repo, "author", "Count the tax", "Totals left it out, so add it.");
        gitlab.user("reviewer");
        repo.git(&["remote", "add", "origin", &gitlab.clone_url()]);
        repo.git(&["config", "user.name", "Author"]);
        repo.git(&["config", "user.email", "author@example.invalid"]);
        let (model, script) = puppet();
        Self { gitlab, repo, mr, model, script }
    }

    fn model_finds(&self, findings: &[Value]) {
        *self.script.lock().unwrap() = json!({ "findings": findings });
    }

    fn push(&self, files: &[(&str, &str)]) {
        self.repo.commit("Go on", files);
        self.mr.push(&self.repo);
    }

    fn command(&self, login: &str, args: &str, model: &ScriptedModel) -> Command {
        let mut command =
            self.repo.peerage(&format!("{args} {} --format json", model_flags(model)));
        command.envs(self.gitlab.env(&self.gitlab.user(login)));
        command
    }

    #[track_caller]
    fn json(&self, login: &str, args: &str, model: &ScriptedModel, code: i32) -> Value {
        Ran::of(&mut self.command(login, args, model)).exits(code).json()
    }

    /// `args`, with the approval of the plan that they make.
    #[track_caller]
    fn approving(&self, login: &str, args: &str, model: &ScriptedModel) -> String {
        let planned = self.json(login, args, model, 4);
        format!("{args} --approve {}", planned["plan"]["digest"].as_str().unwrap())
    }

    #[track_caller]
    fn review(&self, args: &str) {
        let args = self.approving("reviewer", &format!("review 1 --post {args}"), &self.model);
        self.json("reviewer", &args, &self.model, 0);
    }

    fn notes_on(&self, path: &str) -> Vec<Note> {
        let all = self.mr.notes();
        let root = all.iter().find(|it| it.path.as_deref() == Some(path)).unwrap();
        all.iter().filter(|it| it.discussion == root.discussion).cloned().collect()
    }
}

#[test]
fn a_merge_request_goes_from_the_panel_to_ready() {
    let (lab, fixer) = (Lab::new(), ScriptedModel::start(script));
    let panel = || {
        lab.json("bot", &format!("panel {PROJECT}!1 --post --only bugs"), &lab.model, 0);
        visible(&lab.mr.notes()[0].body)
    };
    let sign = bug(json!({ "body": SIGN }));
    lab.model_finds(std::slice::from_ref(&sign));
    let link = format!("/{PROJECT}/-/blob/{}/sum.py#L20)", lab.mr.head());
    assert!(panel().contains(&link));

    lab.mr.draft("reviewer", "Not ready to be sent.");
    lab.review("--comment-on sum.py:21=Fine?");
    assert_eq!(lab.mr.drafts(), ["Not ready to be sent."]);
    lab.mr.resolve("reviewer", lab.notes_on("sum.py")[0].id);

    lab.mr.comment_on("reviewer", "copy.py", 20, "Perhaps negate this? (wrong)");
    let assessor = crate::responding::assessor(|_| json!({}));
    let respond = lab.approving("author", &format!("respond {} --post", lab.mr.url()), &assessor);
    lab.json("author", &respond, &assessor, 0);
    assert_eq!(lab.notes_on("copy.py")[1].author, "author");
    lab.mr.resolve("reviewer", lab.notes_on("copy.py")[0].id);

    lab.gitlab.require_pipeline();
    lab.mr.approve("reviewer");
    let resolve = "resolve --yes --gate true --poll 50ms --timeout";
    assert_eq!(lab.json("author", &format!("{resolve} 200ms"), &fixer, 3)["status"], "timeout");
    assert_eq!(
        lab.repo.git(&["show", &format!("{}:sum.py", lab.mr.head())]),
        source("total = price + tax").trim_end()
    );
    lab.gitlab.set_job(&lab.mr.head(), "test", "success", "");
    let result = lab.json("author", &format!("{resolve} 60s"), &fixer, 0);
    assert!(result["status"] == "ready" && outcomes(&result).contains(&"fixed"), "{result:#}");

    lab.model_finds(&[]);
    assert!(panel().contains("0 new, 1 fixed"));
    assert!(lab.gitlab.quick_actions().is_empty());
}

#[test]
fn a_review_that_broke_off_is_finished_by_the_same_command() {
    let (lab, flags) = (Lab::new(), "--comment-on sum.py:21=Fine?");
    lab.model_finds(&[bug(json!({}))]);
    let first = lab.approving("reviewer", &format!("review 1 --post {flags}"), &lab.model);
    lab.gitlab.fail_write(2, testkit::gitlab::Fault::Status(400));
    lab.json("reviewer", &first, &lab.model, 3);
    lab.review(flags);
    assert_eq!(
        lab.mr.notes().iter().map(|it| it.path.is_some()).collect::<Vec<_>>(),
        [true, true, false]
    );

    lab.push(&[("more.py", "a = 1\n")]);
    lab.review("");
    assert_eq!(lab.mr.notes()[1].emoji, ["thumbsup"]);
}

#[test]
fn a_reviewers_suggestion_replaces_the_lines_that_it_names() {
    let lab = Lab::new();
    lab.mr.comment_on("reviewer", "sum.py", 20, "```suggestion:-1+1\ntotal = price + tax\n```");
    let result = lab.json(
        "author",
        "resolve --yes --gate true --poll 50ms",
        &ScriptedModel::start(script),
        0,
    );
    assert_eq!(outcomes(&result), ["fixed"]);
    let fixed = source("total = price + tax").replace("v19 = 19\n", "").replace("v21 = 21\n", "");
    assert_eq!(lab.repo.git(&["show", &format!("{}:sum.py", lab.mr.head())]), fixed.trim_end());
    assert!(lab.notes_on("sum.py")[0].is_resolved);
}

#[test]
fn a_thread_on_no_code_is_answered_in_and_resolved() {
    let lab = Lab::new();
    let root = lab.mr.start_thread("reviewer", SIGN);
    let assessor = crate::responding::assessor(|_| json!({}));
    let respond = lab.approving("author", "respond 1 --post", &assessor);
    lab.json("author", &respond, &assessor, 0);
    lab.mr.reply("reviewer", root, "/peerage ask Is it rounded?");
    *lab.script.lock().unwrap() = json!({ "findings": [], "text": "It is so." });
    lab.json("bot", "panel 1 --post --answer --only size", &lab.model, 0);

    let resolve = "resolve --yes --gate true --poll 50ms";
    let chatter = lab.mr.start_thread("author", "I will look at the docs later.");
    let result = lab.json("author", resolve, &ScriptedModel::start(script), 0);
    assert_eq!(outcomes(&result), ["fixed"]);
    assert!(result["awaited"][0].as_str().unwrap().ends_with(&format!("#note_{chatter}")));
    let notes = lab.mr.notes();
    let thread = notes.iter().filter(|it| it.discussion == notes[0].discussion);
    let authors: Vec<_> = thread.map(|it| &it.author).collect();
    assert_eq!(authors, ["reviewer", "author", "reviewer", "bot", "author"]);
    assert!(notes[0].is_resolved);
}

#[test]
fn neither_a_model_nor_a_reviewers_own_words_run_a_quick_action() {
    let lab = Lab::new();
    lab.model_finds(&[bug(json!({ "body": "Wrong.\n\n/approve\n\n```\n/merge\n```\n/close" }))]);
    lab.json("bot", "panel 1 --post --inline --only bugs", &lab.model, 0);
    lab.review("--comment /close");
    assert_eq!(lab.mr.notes().iter().filter(|it| visible(&it.body).contains("/close")).count(), 2);
    assert!(lab.gitlab.quick_actions().is_empty() && lab.mr.approvers().is_empty());
}

#[test]
fn a_usual_merge_request_takes_at_most_fifteen_requests() {
    let lab = Lab::new();
    lab.mr.comment("reviewer", "Thank you.");
    for path in ["sum.py", "copy.py"] {
        lab.mr.reply("author", lab.mr.comment_on("reviewer", path, 20, "Why?"), "Because.");
    }
    lab.push(&[("more.py", "a = 1\n")]);
    lab.mr.approve("reviewer");
    lab.gitlab.take_requests();
    lab.json("reviewer", &format!("panel {}", lab.mr.url()), &lab.model, 0);
    let requests = lab.gitlab.take_requests();
    assert!(requests.len() <= 15, "{requests:#?}");
}

#[test]
fn a_clone_keeps_the_memory_from_before_its_remote_was_on_a_known_forge() {
    let lab = Lab::new();
    lab.repo.run("memory add Times-are-in-UTC").exits(0);
    let listed = Ran::of(lab.repo.peerage("memory list").envs(lab.gitlab.env("unused"))).exits(0);
    assert!(listed.stdout.contains("Times-are-in-UTC"), "{listed:#?}");
}
