//! Replies, while other people act on the stand-in.

use testkit::github::{self as stand_in, Fault, On};

use super::*;
use crate::forge::testing::ForgeFixture;
use crate::report::WriteStatus::{AlreadyPosted, Failed, NotAttempted, Posted, Skipped};
use crate::report::marker::ThreadMarker;
use crate::support::state::FileStore;

fn three_threads(scene: &ForgeFixture) -> [stand_in::Thread; 3] {
    ["A?", "B?", "C?"].map(|text| scene.pull.thread("other", "a.txt", 1, text))
}

/// A reply in each thread.
fn plan(pull: PullRequest) -> Plan {
    let reply = |thread: &Thread| {
        let at = ThreadWrite::new(thread, "", "");
        let marker = ThreadMarker { write: thread.id.clone(), ..ThreadMarker::default() };
        Write::Reply { at, body: Marker::Thread(marker).sign("Yes.") }
    };
    let writes = pull.threads.iter().map(reply).collect();
    Plan { pull: pull.id, account: "reviewer".into(), head: pull.head.to_string(), writes }
}

/// Each write's fate, the cause of the failure, and how many reached the forge.
fn post(scene: &ForgeFixture, plan: &Plan) -> (Vec<WriteStatus>, Option<Cause>, usize) {
    let store = FileStore::new(&scene.repo.scratch("state"), "");
    let ledger = publish(Approved(plan), &*scene.reviewer(), &store).unwrap();
    let fates = ledger.iter().map(|posting| posting.status).collect();
    (fates, ledger.iter().find_map(|posting| posting.cause), scene.github.take_writes().len())
}

#[test]
fn a_thread_that_is_resolved_or_answered_while_the_run_posts_is_skipped() {
    let scene = ForgeFixture::new();
    let [first, second, third] = three_threads(&scene);
    first.reply("reviewer", "Said before the plan.");
    let plan = plan(scene.reviewer().pull(1).unwrap());
    first.reply("other", "Not ours.");
    scene.github.after(On::post("/replies"), move || {
        second.resolve("other");
        third.reply("reviewer", "By hand.");
    });
    assert_eq!(post(&scene, &plan), (vec![Posted, Skipped, Skipped], None, 1));
}

#[test]
fn a_failure_has_its_cause_and_a_rerun_sends_only_what_is_not_live() {
    let (second_reply, second_look) = (On::post("/replies").skip(1), On::graphql("query Thread("));
    for (on, fault, cause, sent) in [
        (second_reply.clone(), Fault::Forbidden, Cause::Auth, 1),
        (second_reply, Fault::Unprocessable("No."), Cause::Other, 1),
        (second_look.clone().skip(2), Fault::Status(401), Cause::Auth, 1),
        (second_look.skip(3), Fault::Status(400), Cause::ReadBack, 2),
    ] {
        let scene = ForgeFixture::new();
        three_threads(&scene);
        let plan = plan(scene.reviewer().pull(1).unwrap());
        scene.github.fail(on, fault);
        assert_eq!(post(&scene, &plan), (vec![Posted, Failed, NotAttempted], Some(cause), sent));
        let second = if sent == 2 { AlreadyPosted } else { Posted };
        assert_eq!(post(&scene, &plan), (vec![AlreadyPosted, second, Posted], None, 3 - sent));
    }
}

#[test]
fn a_plan_from_a_limited_reading_is_posted_once_the_threads_can_be_read() {
    let scene = ForgeFixture::new();
    three_threads(&scene)[1].resolve("other");
    scene.github.fail(On::graphql("query Pull").times(2), Fault::Forbidden);
    let plan = plan(scene.reviewer().pull_best_effort(1).unwrap());
    assert_eq!(post(&scene, &plan), (vec![Posted, Skipped, Posted], None, 2));
}
