//! Each write is made exactly once, whatever goes wrong at any of them.

use std::process::Stdio;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use testkit::gitlab::Fault;

use super::*;

/// A command that has yet to make its writes.
struct Pending {
    lab: Lab,
    command: Command,
    _model: Option<ScriptedModel>,
}

type Inject = fn(&mut Pending, usize);

const FAULTS: [(&str, Inject); 5] = [
    ("a 502 once applied", |it, nth| it.fail(nth, Fault::AppliedThen502)),
    ("a kill once applied", Pending::kill),
    ("a 500", |it, nth| it.fail(nth, Fault::Status(500))),
    ("a lost reply", |it, nth| it.fail(nth, Fault::AppliedThenDropped)),
    ("a rate limit", |it, nth| it.fail(nth, Fault::Status(429))),
];

impl Pending {
    fn new(lab: Lab, login: &str, args: &str, model: Option<ScriptedModel>) -> Self {
        let command = lab.command(login, args, model.as_ref().unwrap_or(&lab.model));
        Self { lab, command, _model: model }
    }

    fn review(lab: Lab, class: &str) -> Self {
        let found = |path, title| {
            finding(path, SUM, json!({ "class": class, "title": title, "body": title }))
        };
        lab.model_finds(&[found("sum.py", "The sign is odd"), found("copy.py", "A copy drifts")]);
        let args = lab.approving("reviewer", "review 1 --post", &lab.model);
        Self::new(lab, "reviewer", &args, None)
    }

    fn fail(&mut self, nth: usize, fault: Fault) {
        self.lab.gitlab.fail_write(nth, fault);
        let ran = Ran::of(&mut self.command);
        assert!(matches!(ran.code, Some(0 | 3)) && !self.lab.gitlab.is_fault_due(), "{ran:#?}");
    }

    fn kill(&mut self, nth: usize) {
        let ((arrived, when_arrived), (_killed, when_killed)) =
            (mpsc::channel(), mpsc::channel::<()>());
        let wait = move || {
            arrived.send(()).unwrap();
            when_killed.recv().unwrap_err();
        };
        self.lab.gitlab.fail_write(nth, Fault::AppliedThen(Box::new(wait)));
        let mut child = self.command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while when_arrived.recv_timeout(Duration::from_millis(100)).is_err() {
            assert_eq!(child.try_wait().unwrap(), None, "it ended by itself");
        }
        child.kill().unwrap();
        child.wait().unwrap();
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
    }

    /// What the merge request holds once the command has been run to its end.
    fn finish(&mut self) -> Vec<String> {
        Ran::of(&mut self.command).exits(0);
        let mr = &self.lab.mr;
        let note = |Note { author, path, is_resolved, emoji, .. }| {
            format!("{author} on {path:?} {is_resolved} {emoji:?}")
        };
        let lines = mr.description().lines().count();
        let rest = format!("{:?} {:?} {lines}", mr.approvers(), mr.objections());
        mr.notes().into_iter().map(note).sorted().chain([rest]).collect()
    }
}

/// `writes` has the method and the last word of the path of each write, in order.
fn sweep(prepare: fn() -> Pending, writes: &[&str]) {
    let mut clean = prepare();
    clean.lab.gitlab.take_requests();
    let expected = &clean.finish();
    let outline = |request: &String| {
        let (method, path) = request.split_once(' ')?;
        let word = path.rsplit('/').find(|it| !it.contains(char::is_numeric))?;
        (method != "GET").then(|| format!("{method} {word}"))
    };
    assert_eq!(clean.lab.gitlab.take_requests().iter().filter_map(outline).collect_vec(), writes);
    let due = if testkit::is_exhaustive() { FAULTS.len() } else { 1 };
    let cases = (0..writes.len())
        .flat_map(|nth| FAULTS.into_iter().cycle().skip(nth).take(due).map(move |it| (nth, it)));
    // Side by side, so that the product's pauses before a retry overlap.
    for some in &cases.chunks(FAULTS.len()) {
        thread::scope(|scope| {
            for (nth, (name, inject)) in some {
                let run = move || {
                    let mut pending = prepare();
                    inject(&mut pending, nth);
                    assert_eq!(&pending.finish(), expected);
                };
                let case = thread::Builder::new().name(format!("{name} at write {nth}"));
                case.spawn_scoped(scope, run).unwrap();
            }
        });
    }
}

#[test]
fn a_review_that_approves() {
    let writes = ["POST discussions", "POST discussions", "POST approve", "POST notes"];
    sweep(|| Pending::review(Lab::new(), "optional"), &writes);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_review_that_takes_an_approval_back_and_requests_changes() {
    let prepare = || {
        let lab = Lab::new();
        lab.mr.approve("reviewer");
        Pending::review(lab, "must")
    };
    let threads = ["POST discussions"; 2];
    sweep(prepare, &[&threads[..], &["POST unapprove", "POST graphql", "POST notes"]].concat());
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_panel_with_a_command_and_a_fix() {
    let prepare = || {
        let lab = Lab::new();
        lab.model_finds(&[bug(json!({}))]);
        lab.json("bot", "panel 1 --post --inline --only bugs", &lab.model, 0);
        lab.push(&[("sum.py", &source("total = price + tax"))]);
        lab.model_finds(&[]);
        lab.mr.comment("reviewer", "/peerage help\n/peerage review");
        Pending::new(lab, "bot", "panel 1 --post --inline --answer --only bugs", None)
    };
    sweep(prepare, &["POST award_emoji", "POST notes", "PUT discussions", "PUT notes"]);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_panel_deletes_its_double() {
    let prepare = || {
        let lab = Lab::new();
        lab.json("bot", "panel 1 --post --only size", &lab.model, 0);
        lab.mr.comment("bot", &lab.mr.notes()[0].body);
        Pending::new(lab, "bot", "panel 1 --post --only size", None)
    };
    sweep(prepare, &["DELETE notes"]);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn resolve_answers_in_a_thread_and_in_the_description() {
    let prepare = || {
        let lab = Lab::new();
        lab.mr.comment_on("reviewer", "sum.py", 20, SIGN);
        lab.mr.comment("reviewer", "Perhaps negate it all? (wrong)");
        Pending::new(
            lab,
            "author",
            "resolve 1 --yes --gate true --poll 50ms",
            Some(ScriptedModel::start(script)),
        )
    };
    sweep(prepare, &["PUT merge_requests", "POST notes", "PUT discussions"]);
}
