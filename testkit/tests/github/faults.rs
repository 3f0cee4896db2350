use serde_json::json;
use testkit::github::{Fault, On};

use crate::support::{Client, scene};

const COMMENTS: &str = "issues/1/comments";

#[test]
fn a_failed_write_may_have_been_applied() {
    let (github, _, pr) = scene();
    let client = Client::new(&github, &github.user("author"));
    for (fault, status, applied) in [
        (Fault::Status(500), 500, 0),
        (Fault::Forbidden, 403, 0),
        (Fault::Unprocessable("No."), 422, 0),
        (Fault::Dropped, 0, 0),
        (Fault::AppliedThen502, 502, 1),
        (Fault::AppliedThenDropped, 0, 1),
    ] {
        github.fail(On::write(), fault);
        assert_eq!(client.pull("number")["number"], 1);
        assert_eq!(client.say(COMMENTS, "Hello.").status, status);
        assert_eq!(github.take_writes().len(), applied);
    }
    assert_eq!((pr.comments().len(), github.requests().len()), (2, 12));
}

#[test]
fn faults_take_turns() {
    let (github, ..) = scene();
    github.fail(On::get("/pulls").skip(1).times(2), Fault::Status(500));
    github.fail(On::get("/pulls").skip(1), Fault::Status(503));
    let statuses = [(); 5].map(|()| Client::anonymous(&github).get("pulls/1").status);
    assert_eq!(statuses, [200, 500, 500, 503, 200]);
}

#[test]
fn limits_redirects_and_partial_answers_have_githubs_shapes() {
    let (github, ..) = scene();
    let client = Client::new(&github, &github.user("author"));
    github.fail(On::any().times(2), Fault::PrimaryLimit(0));
    let limited = client.get("pulls/1");
    assert_eq!((limited.status, limited.header("x-ratelimit-remaining")), (403, Some("0")));
    client.graphql("{ viewer { login } }", json!({})).is(200, "RATE_LIMIT");
    github.fail(On::any(), Fault::SecondaryLimit(7));
    assert_eq!(client.get("pulls/1").header("retry-after"), Some("7"));

    github.fail(On::any(), Fault::Redirect);
    let moved = client.get("pulls/1");
    let path = moved.header("location").unwrap().strip_prefix(&github.url()).unwrap();
    client.get(path).is(200, "Change two lines");

    github.fail(On::graphql("files"), Fault::Partial("files"));
    let answer = client.ask("number files(first: 1) { totalCount }");
    assert_eq!(answer["data"]["repository"]["pullRequest"], json!({ "number": 1, "files": null }));
    assert_eq!(answer["errors"][0]["path"], json!(["repository", "pullRequest", "files"]));
}

#[test]
fn hooks_run_on_either_side_of_a_request() {
    let (github, repo, pr) = scene();
    let head = repo.commit("Go on", &[("b.txt", "b\n")]);
    github.before(On::get("/pulls/1"), pr.push_later(&repo));
    github.after(On::get("/pulls/1"), move || pr.close());
    let client = Client::anonymous(&github);
    let pull = client.get("pulls/1").body;
    assert_eq!((&pull["head"]["sha"], &pull["state"]), (&json!(head), &json!("open")));
    assert_eq!(client.get("pulls/1").body["state"], "closed");
}

#[test]
#[should_panic(expected = "a write was not taken")]
fn an_untaken_write_fails_the_test() {
    let (github, ..) = scene();
    Client::new(&github, &github.user("author")).say(COMMENTS, "Hello.");
}

#[test]
#[should_panic(expected = "no request met the fault")]
fn an_unmet_fault_fails_the_test() {
    let (github, ..) = scene();
    github.fail(On::post("/reviews"), Fault::Status(500));
}
