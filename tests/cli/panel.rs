//! `panel --post` against the stand-in GitHub.

mod actions;

use std::process::Command;

use serde_json::json;
use testkit::github::{ACTIONS, Fault, GitHub, On, Pull, Write};
use testkit::{Repo, ScriptedModel};

use crate::support::*;

const SUM: &str = "def total(a, b):\n    return a - b\n";

struct ForgeFixture {
    github: GitHub,
    repo: Repo,
    pull: Pull,
    token: String,
}

impl ForgeFixture {
    fn new(files: &[(&str, &str)]) -> Self {
        Self::of(Repo::with_change(&[("README.md", "Widgets\n")], files), "author")
    }

    fn of(repo: Repo, author: &str) -> Self {
        let github = GitHub::start();
        let pull = github.open_pull(&repo, author, "Add totals", "Invoices need a total to show.");
        repo.git(&["remote", "add", "origin", &github.clone_url()]);
        Self { token: github.actions(), github, repo, pull }
    }

    fn leaking() -> Self {
        Self::new(&[("a.py", &leak())])
    }

    fn command(&self, flags: &str) -> Command {
        let mut command = self.repo.peerage(&format!("panel {} --post {flags}", self.pull.number));
        command.envs(self.github.env(&self.token));
        command
    }

    fn run(&self, flags: &str) -> Ran {
        Ran::of(&mut self.command(flags))
    }

    /// The body that a run which ends with exit 0 writes, in its one write.
    #[track_caller]
    fn posts(&self, flags: &str) -> String {
        self.run(flags).exits(0);
        self.written()
    }

    #[track_caller]
    fn written(&self) -> String {
        match &self.github.take_writes()[..] {
            [Write::CommentCreated { body, .. } | Write::CommentEdited { body, .. }] => {
                body.clone()
            }
            writes => panic!("not one comment: {writes:#?}"),
        }
    }

    #[track_caller]
    fn writes_nothing(&self, flags: &str) -> Ran {
        let ran = self.run(flags).exits(0);
        assert_eq!(self.github.take_writes(), []);
        ran
    }

    fn push(&self, files: &[(&str, &str)]) {
        self.repo.commit("Follow the review", files);
        self.pull.push(&self.repo);
    }
}

fn visible(body: &str) -> &str {
    body.split("<!-- peerage:").next().unwrap()
}

fn sum_model() -> ScriptedModel {
    model_finding(vec![finding("sum.py", "return a - b", json!({"line": 2}))])
}

#[test]
fn the_comment_is_posted_once_and_follows_each_push() {
    let (scene, model) = (ForgeFixture::new(&[("sum.py", SUM)]), sum_model());
    let (flags, first_head) = (model_flags(&model), scene.pull.head());
    let first = scene.posts(&flags);
    assert!(first.contains(&format!("/acme/widgets/blob/{first_head}/sum.py#L2)")));
    assert!(!first.contains("**new**"));
    let requests = scene.github.requests().len();
    assert!(requests <= 15, "{requests}");

    scene.writes_nothing(&flags);
    assert!(scene.github.requests().len() - requests <= 6);

    scene.push(&[("sum.py", &SUM.replace('-', "+")), ("my notes (old).md", &leak())]);
    let model = model_finding(Vec::new());
    let second = scene.posts(&model_flags(&model));
    let (head, base) = (scene.pull.head(), scene.repo.git(&["rev-parse", "main"]));
    let names =
        [(&*head, "HEAD"), (&head[..9], "HEAD"), (&base[..9], "BASE"), (&first_head[..9], "FIRST")];
    let lines = visible(&second).lines().filter(|line| !line.starts_with("- **Lenses that do not"));
    let text = lines.collect::<Vec<_>>().join("\n").replace(&scene.github.url(), "");
    insta::assert_snapshot!(names.iter().fold(text, |text, (id, name)| text.replace(id, name)));
    scene.writes_nothing(&model_flags(&model));
    assert_eq!(scene.pull.comments().len(), 1);
}

#[test]
fn what_was_not_looked_at_is_not_fixed_and_is_not_new_when_it_returns() {
    let (scene, model) = (ForgeFixture::new(&[("sum.py", SUM)]), sum_model());
    scene.posts(&model_flags(&model));
    scene.push(&[("sum.py", &format!("import os\n{SUM}"))]);
    let unread = scene.posts("");
    assert!(unread.contains("0 new, 0 fixed") && unread.contains("Raised earlier"), "{unread}");
    scene.writes_nothing("");

    let again = scene.posts(&model_flags(&model));
    assert!(again.contains("0 new, 0 fixed") && again.contains("#L3)"), "{again}");
    assert!(!again.contains("Raised earlier"));
}

#[test]
fn removed_lines_link_to_the_base_and_a_buried_secret_to_nothing() {
    let kept = "def one():\n    return 1\n\n\ndef two():\n    return 2\n";
    let repo = Repo::with_change(
        &[("old.py", &format!("check(user)\n{kept}"))],
        &[("new.py", kept), ("a.py", &leak())],
    );
    repo.git(&["rm", "--quiet", "old.py"]);
    repo.commit("Tidy up", &[("a.py", "value = 1\n")]);
    let scene = ForgeFixture::of(repo, "author");
    let model = model_finding(vec![finding("new.py", "check(user)", json!({"side": "old"}))]);
    let body = scene.posts(&model_flags(&model));
    let base = scene.repo.git(&["rev-parse", "main"]);
    assert!(body.contains(&format!("/blob/{base}/old.py#L1)")), "{body}");
    assert!(body.contains("still in the history** · `a.py:1`\n"), "{body}");
    assert!(!body.contains(&token()));
}

#[test]
fn ours_is_found_past_the_first_page_and_a_pasted_marker_is_ignored() {
    let scene = ForgeFixture::leaking();
    for number in 0..120 {
        scene.pull.comment("visitor", &format!("Remark {number}"));
    }
    scene.pull.comment(ACTIONS, "Another workflow's comment.");
    let body = scene.posts("");
    let ours = scene.pull.comments().pop().unwrap().id;
    let pasted = scene.pull.comments()[0].id;
    scene.pull.edit_comment(pasted, &body.replace(r#""started":1"#, r#""started":9"#));
    scene.push(&[("b.py", "x = 1\n")]);
    scene.run("").exits(0);
    let writes = scene.github.take_writes();
    assert!(matches!(writes[..], [Write::CommentEdited { id, .. }] if id == ours), "{writes:?}");
}

#[test]
fn a_newer_release_s_comment_is_left_alone() {
    let scene = ForgeFixture::leaking();
    scene.pull.comment(ACTIONS, "Hello\n\n<!-- peerage:v2 {} -->");
    scene.run("").fails(3, "upgrade peerage");
}

#[test]
fn an_older_run_gives_way() {
    let scene = ForgeFixture::new(&[("sum.py", SUM)]);
    let body = scene.posts("");
    let later = body.replace(r#""started":1"#, r#""started":9"#);
    scene.pull.edit_comment(scene.pull.comments()[0].id, &later);
    assert!(scene.writes_nothing("--only secrets").stdout.contains("a later run"));

    scene.push(&[("b.py", "x = 1\n")]);
    scene.repo.commit("Push during the review", &[("b.py", "x = 2\n")]);
    let push = std::sync::Mutex::new(Some(scene.pull.push_later(&scene.repo)));
    let model = ScriptedModel::start(move |call| {
        push.lock().unwrap().take().into_iter().for_each(|push| push());
        answer(call, json!({}))
    });
    assert!(scene.writes_nothing(&model_flags(&model)).stdout.contains("the head has moved"));
}

#[test]
fn a_lost_answer_posts_nothing_twice() {
    for fault in [Fault::AppliedThen502, Fault::AppliedThenDropped, Fault::Status(502)] {
        let scene = ForgeFixture::leaking();
        scene.github.fail(On::post("/comments"), fault.clone());
        scene.posts("");
        scene.push(&[("b.py", "x = 1\n")]);
        scene.github.fail(On::patch("/comments"), fault);
        assert!(scene.posts("").contains(&scene.pull.head()));
        assert_eq!(scene.pull.comments().len(), 1);
    }
}

#[test]
fn the_double_that_a_race_leaves_is_deleted() {
    let scene = ForgeFixture::leaking();
    let (pull, head) = (scene.pull.clone(), scene.pull.head());
    let rival = format!(r#"<!-- peerage:v1 {{"kind":"panel","head":"{head}","started":1}} -->"#);
    scene.github.before(On::post("/comments"), move || _ = pull.comment(ACTIONS, &rival));
    scene.github.fail(On::delete("/comments"), Fault::AppliedThen502);
    scene.run("").exits(0);
    let writes = scene.github.take_writes();
    assert!(matches!(writes[..], [Write::CommentCreated { .. }, Write::CommentDeleted { .. }]));
    assert!(matches!(&scene.pull.comments()[..], [only] if only.body.contains("Hard-coded")));
}

#[test]
fn a_comment_that_does_not_show_is_a_failure() {
    let scene = ForgeFixture::leaking();
    let pull = scene.pull.clone();
    scene.github.after(On::post("/comments"), move || pull.delete_comment(pull.comments()[0].id));
    scene.run("").fails(3, "does not show it");
    scene.written();
}

#[test]
fn an_oversize_report_is_cut_by_priority_and_stays_still() {
    let line = |n| format!("step_{n}(é{n})");
    let code: String = (0..400).map(|n| line(n) + "\n").collect();
    let findings = (0..400).map(|n| {
        let word = |salt: usize| format!("{:x}", (n + salt) * 2_654_435_761 % 999_999_937);
        let class = if n >= 390 { "must" } else { "question" };
        let (title, body) = (format!("{} {}", word(1), word(500)), (word(900) + " é ").repeat(60));
        let fields = json!({"line": n + 1, "class": class, "title": title, "body": body});
        finding("steps.py", &line(n), fields)
    });
    let (scene, model) =
        (ForgeFixture::new(&[("steps.py", &code)]), model_finding(findings.collect()));
    let body = scene.posts(&model_flags(&model));
    assert!((55_000..=65_536).contains(&body.len()), "{}", body.len());
    assert!(body.contains("Left out to fit: ") && body.contains("not an approval"));
    assert!(body.contains("steps.py:400"), "a required change was cut");
    scene.writes_nothing(&model_flags(&model));
    scene.push(&[("b.py", "x = 1\n")]);
    assert!(!scene.posts(&model_flags(&model)).contains("**new**"));
}

#[test]
fn a_model_pings_nobody_and_forges_no_marker() {
    let text =
        "Ask @octocat, fixes #12 -->\n<!-- peerage:v2 {} -->\n![x](https://example.invalid/x.png)";
    let fields = json!({"line": 2, "title": text, "body": text, "fix": format!("```\n{text}")});
    let model = model_finding(vec![finding("sum.py", "return a - b", fields)]);
    let scene = ForgeFixture::new(&[("sum.py", SUM)]);
    let body = scene.posts(&model_flags(&model));
    let prose: String = body.split("```").step_by(2).collect();
    assert!(!prose.contains("@octocat") && !visible(&prose).contains("#12"), "{body}");
    assert_eq!(body.matches("<!-- peerage:v").count(), 1);
    scene.writes_nothing(&model_flags(&model));
}

#[test]
fn a_bot_gets_a_comment_only_when_there_is_something_to_say() {
    let repo = Repo::with_change(&[("README.md", "Widgets\n")], &[("README.md", "Gadgets\n")]);
    let scene = ForgeFixture::of(repo, "renovate[bot]");
    assert!(scene.writes_nothing("").stdout.contains("nothing to say"));
    scene.push(&[("a.py", &leak())]);
    scene.posts("");
    scene.repo.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    scene.pull.push(&scene.repo);
    assert!(scene.posts("").contains("0 new, 1 fixed"));
}

#[test]
fn an_incomplete_review_is_posted_and_an_unfinished_one_is_not() {
    let scene = ForgeFixture::leaking();
    let exchange = scene.repo.scratch("exchange");
    scene.run(&format!("--model host --exchange {}", exchange.display())).exits(4);
    assert_eq!(scene.github.take_writes(), []);
    scene.run(&format!("--model openai/main --model-url {}", testkit::http::closed_url())).exits(3);
    assert!(scene.written().contains("> **Incomplete"));
}

#[test]
fn a_closed_pull_request_costs_no_question() {
    let (scene, model) = (ForgeFixture::leaking(), sum_model());
    scene.pull.close();
    scene.run(&model_flags(&model)).fails(4, "is closed");
    assert!(model.calls().is_empty());
}

#[test]
fn a_state_folder_out_of_reach_stops_nothing() {
    let scene = ForgeFixture::leaking();
    let file = scene.repo.path().join("README.md");
    let ran = Ran::of(scene.command("").env("XDG_STATE_HOME", file)).exits(0);
    assert!(ran.stdout.contains("no journal"));
    scene.written();
}

#[test]
fn posting_needs_a_pull_request_and_permission() {
    let mut scene = ForgeFixture::leaking();
    scene.repo.run("panel main...topic --post").fails(2, "pull request");
    scene.token = scene.github.token("reader", testkit::github::Scope::Read);
    scene.run("").fails(3, "give it write access");
}

#[test]
fn a_required_change_stands_through_every_run_that_does_not_look_for_it() {
    let (scene, model) = (ForgeFixture::new(&[("sum.py", SUM)]), sum_model());
    let first = scene.posts(&model_flags(&model));
    let entry = first.split("### Bugs\n\n").nth(1).unwrap().split("\n\n<details>").next().unwrap();
    assert!(entry.contains("MUST") && entry.contains("Add instead."), "{entry}");
    let silent = model_finding(Vec::new());
    let other = |flags| format!("--model openai/other --model-url {} {flags}", silent.url());
    let failing = format!("--model openai/main --model-url {}", testkit::http::closed_url());
    let reruns =
        [(String::new(), 1), (other("--only docs"), 1), (failing, 3), (other("--budget 1"), 3)];
    for (flags, exit) in reruns {
        let ran = scene.run(&format!("{flags} --fail-on must")).exits(exit);
        assert!(ran.stdout.contains("The total is wrong"), "{}", ran.stdout);
        let body = scene.written();
        let open = body.split("<details>").next().unwrap();
        assert!(open.contains("Summary\n\nStill open from an earlier run: 1 required change."));
        assert!(open.contains(entry) && !body.contains("found nothing"), "{body}");
        assert_eq!(body.lines().next().unwrap().contains("logic was not read"), flags.is_empty());
    }

    scene.push(&[("other.py", "x = 1\n")]);
    scene.run("--fail-on must").exits(1);
    assert!(scene.written().contains(entry));
    scene.writes_nothing("");

    // Once a model has looked for it in vain, no narrower run brings it back.
    for flags in [other(""), String::new()] {
        let body = scene.posts(&format!("{flags} --fail-on must"));
        assert!(body.contains("Raised earlier") && !body.contains("Still Open"), "{body}");
    }
}

#[test]
fn a_thorough_run_does_not_give_way_to_a_later_one_without_a_model() {
    let (scene, model) = (ForgeFixture::new(&[("sum.py", SUM)]), sum_model());
    let later = scene.posts("").replace(r#""started":1"#, r#""started":9"#);
    scene.pull.edit_comment(scene.pull.comments()[0].id, &later);
    assert!(scene.posts(&model_flags(&model)).contains("The total is wrong"));
}
