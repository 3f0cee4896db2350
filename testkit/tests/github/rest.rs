use serde_json::{Value, json};
use testkit::github::{ACTIONS, Event, GHOST, Inline, Scope, Side, Write};

use crate::support::{Client, scene, text};

const REVIEWS: &str = "pulls/1/reviews";
const COMMENTS: &str = "issues/1/comments";

fn review(event: &str, comments: Value) -> Value {
    json!({ "event": event, "body": "Summary.", "comments": comments })
}

fn on(line: u64) -> Value {
    json!({ "path": "a.txt", "line": line, "body": "Here." })
}

fn range(start: u64, line: u64) -> Value {
    json!({ "path": "a.txt", "start_line": start, "start_side": "RIGHT", "line": line, "body": "Here." })
}

#[test]
fn headers_and_tokens_are_checked() {
    let (github, ..) = scene();
    let user = Client::new(&github, &github.user("maintainer"));
    user.get("/api/v3/user").is(200, r#""login":"maintainer""#);
    user.with("user-agent", "").get("pulls/1").is(403, "User-Agent");
    user.with("x-github-api-version", "2020-01-01").get("pulls/1").is(400, "Version");
    user.get("pulls/2").is(404, "Not Found");
    user.get("/repos/acme/widgets/pulls/1").is(404, "");
    Client::new(&github, "wrong").get("pulls/1").is(401, "Bad credentials");
    Client::anonymous(&github).say(COMMENTS, "Hello.").is(401, "Requires authentication");
    for token in [github.app("helper"), github.actions()] {
        Client::new(&github, &token).get("/api/v3/user").is(403, "by integration");
    }
    let refused = Client::new(&github, &github.token(ACTIONS, Scope::Read)).say(COMMENTS, "Hello.");
    refused.is(403, "not accessible by integration");
    assert_eq!(refused.header("x-accepted-github-permissions"), Some("pull_requests=write"));

    let outsider = Client::new(&github, &github.outsider("stranger"));
    outsider.get("pulls/1").is(200, "Change two lines");
    github.make_private();
    outsider.get("pulls/1").is(404, "Not Found");
    user.get("/api/v3/repos/acme/widgets").is(200, r#""private":true"#);
}

#[test]
fn pulls_are_listed_by_state_and_head() {
    let (github, repo, first) = scene();
    github.open_pull_from_fork(&repo, "stranger", "The same", "");
    first.merge();
    let client = Client::anonymous(&github);
    let numbers = |query: &str| -> Value {
        let pulls = client.get(&format!("pulls?{query}")).body;
        pulls.as_array().unwrap().iter().map(|pull| pull["number"].clone()).collect()
    };
    assert_eq!(numbers(""), json!([2]));
    assert_eq!(numbers("state=all"), json!([2, 1]));
    assert_eq!(numbers("state=all&head=acme%3Atopic"), json!([1]));
    client.get("pulls/1").is(200, r#""merged":true"#);
    client.get("pulls/2").is(200, r#""body":null"#);
    let fork = client.get("/api/v3/repos/stranger/widgets").body;
    assert_eq!(fork["parent"]["full_name"], "acme/widgets");
}

#[test]
fn lists_are_paged_and_tagged() {
    let (github, _, pr) = scene();
    for n in 0..130 {
        pr.comment(GHOST, &n.to_string());
    }
    let client = Client::anonymous(&github);
    assert_eq!(client.get(COMMENTS).body.as_array().unwrap().len(), 30);
    let first = client.get("issues/1/comments?per_page=500");
    assert_eq!((&first.body[0]["user"], &first.body[99]["body"]), (&Value::Null, &json!("99")));
    let (next, _) = first.header("link").unwrap().split_once(r#">; rel="next""#).unwrap();
    let next = next.strip_prefix(&format!("<{}", github.url())).unwrap();
    assert!(next.starts_with("/api/v3/repositories/"));
    let second = client.get(next);
    assert_eq!(second.body[29]["body"], "129");
    assert!(!second.header("link").unwrap().contains("next"));
    assert_eq!(client.get(REVIEWS).header("link"), None);

    let conditional = client.with("if-none-match", second.header("etag").unwrap());
    assert_eq!(conditional.get(next).status, 304);
    pr.comment("author", "One more.");
    conditional.get(next).is(200, "One more.");
}

#[test]
fn a_comment_is_created_edited_and_deleted() {
    let (github, _, pr) = scene();
    let client = Client::new(&github, &github.actions());
    client.say(COMMENTS, " ").is(422, "blank");
    client.say(COMMENTS, &"é".repeat(32_769)).is(422, "Body is too long");
    client.post(COMMENTS, json!({})).is(422, "Invalid request.");
    let created = client.say(COMMENTS, "One.");
    created.is(201, "github-actions[bot]");
    let id = created.body["id"].as_u64().unwrap();
    assert!(id > 1 << 31);
    let (path, edit) = (format!("issues/comments/{id}"), json!({ "body": "Two." }));
    let outsider = Client::new(&github, &github.outsider("stranger"));
    assert_eq!(outsider.send("PATCH", &path, edit.clone()).status, 403);
    client.send("PATCH", &path, edit).is(200, "Two.");
    client.get(&path).is(200, "Two.");
    assert_eq!(client.send("DELETE", &path, Value::Null).status, 204);
    assert!(pr.comments().is_empty());
    let expected = [
        Write::CommentCreated { pull: 1, id, body: "One.".into() },
        Write::CommentEdited { id, body: "Two.".into() },
        Write::CommentDeleted { id },
    ];
    assert_eq!(github.take_writes(), expected);
}

#[test]
fn one_bad_anchor_fails_the_whole_review() {
    let (github, _, pr) = scene();
    let client = Client::new(&github, &github.user("maintainer"));
    let with = |field: &str, value: Value| {
        let mut comment = on(10);
        comment[field] = value;
        comment
    };
    for (bad, words) in [
        (on(6), "Line could not be resolved"),
        (on(14), "Line could not be resolved"),
        (range(12, 28), "same hunk"),
        (range(10, 10), "must precede"),
        (with("path", json!("b.txt")), "Path could not be resolved"),
        (with("start_line", json!(9)), "start_side"),
        (with("start_line", Value::Null), "Invalid request."),
        (with("subject_type", json!("file")), "not defined"),
        (with("body", json!("x".repeat(65_537))), "too long"),
    ] {
        client.post(REVIEWS, review("COMMENT", json!([on(10), bad]))).is(422, words);
    }
    assert!(pr.reviews().is_empty() && pr.threads().is_empty());

    let good = json!([range(7, 13), with("side", json!("LEFT"))]);
    client.post(REVIEWS, review("REQUEST_CHANGES", good)).is(200, "CHANGES_REQUESTED");
    let comments = vec![
        Inline { start_line: Some(7), ..Inline::new("a.txt", 13, "Here.") },
        Inline { side: Side::Left, ..Inline::new("a.txt", 10, "Here.") },
    ];
    let (commit, event, body) = (pr.head(), Event::RequestChanges, "Summary.".into());
    assert_eq!(github.take_writes(), [Write::Review { pull: 1, commit, event, body, comments }]);
    client.get("pulls/1/comments").is(200, r#""start_line":7"#);
}

#[test]
fn not_everyone_may_give_a_verdict() {
    let (github, ..) = scene();
    let author = Client::new(&github, &github.user("author"));
    author.post(REVIEWS, review("APPROVE", json!([]))).is(422, "approve your own");
    author.post(REVIEWS, review("REQUEST_CHANGES", json!([]))).is(422, "changes on your own");
    author.post(REVIEWS, json!({ "event": "COMMENT" })).is(422, "Body");
    author.post(REVIEWS, review("COMMENT", json!([]))).is(200, "COMMENTED");
    let actions = Client::new(&github, &github.actions());
    actions.post(REVIEWS, json!({ "event": "APPROVE" })).is(422, "not permitted to approve");
    github.let_actions_approve();
    actions.post(REVIEWS, json!({ "event": "APPROVE" })).is(200, "APPROVED");
    assert_eq!(github.take_writes().len(), 2);
}

#[test]
fn a_pending_review_is_private_and_blocks_its_author() {
    let (github, _, pr) = scene();
    let thread = pr.thread("author", "a.txt", 10, "Note.");
    pr.review("maintainer", Event::Pending, "Draft.", &[Inline::new("a.txt", 30, "Unsent.")]);
    let maintainer = Client::new(&github, &github.user("maintainer"));
    maintainer.get(REVIEWS).is(200, "PENDING");
    maintainer.post(REVIEWS, review("COMMENT", json!([]))).is(422, "one pending review");
    maintainer.say(&format!("pulls/1/comments/{}/replies", thread.id), "Yes.").is(422, "user_id");
    for list in [REVIEWS, "pulls/1/comments"] {
        assert_eq!(Client::anonymous(&github).get(list).body.as_array().unwrap().len(), 1);
    }
}

#[test]
fn an_older_commit_is_accepted_until_it_is_forced_away() {
    let (github, repo, pr) = scene();
    let mut stale = review("COMMENT", json!([on(10)]));
    stale["commit_id"] = json!(pr.head());
    repo.commit("Undo one", &[("a.txt", &text(&[30]))]);
    pr.push(&repo);
    let client = Client::new(&github, &github.user("maintainer"));
    client.post(REVIEWS, stale.clone()).is(200, stale["commit_id"].as_str().unwrap());
    client.get("pulls/1/comments").is(200, r#""line":null"#);
    repo.git(&["reset", "--soft", "main"]);
    repo.commit("Squash", &[]);
    pr.push(&repo);
    client.post(REVIEWS, stale).is(422, "not part of the pull request");
    assert_eq!(github.take_writes().len(), 1);
}

#[test]
fn replies_go_to_roots_and_reactions_count_once() {
    let (github, _, pr) = scene();
    let thread = pr.thread("maintainer", "a.txt", 10, "Why?");
    let second = thread.reply("maintainer", "Well?");
    let client = Client::new(&github, &github.user("author"));
    client.say(&format!("pulls/1/comments/{second}/replies"), "So.").is(404, "");
    client.say(&format!("pulls/comments/{}/replies", thread.id), "So.").is(404, "");
    let reply = client.say(&format!("pulls/1/comments/{}/replies", thread.id), "So.");
    assert_eq!((reply.status, &reply.body["in_reply_to_id"]), (201, &json!(thread.id)));
    let left = pr.reviews().pop().unwrap();
    assert_eq!((&*left.author, &*left.body, left.commit), ("author", "", pr.head()));

    let path = format!("pulls/comments/{second}/reactions");
    let statuses =
        ["+1", "+1", "shrug"].map(|it| client.post(&path, json!({ "content": it })).status);
    assert_eq!(statuses, [201, 200, 422]);
    client.get(&path).is(200, "+1");
    let expected = [
        Write::Reply { thread: thread.id, body: "So.".into() },
        Write::Reaction { comment: second, content: "+1".into() },
    ];
    assert_eq!(github.take_writes(), expected);
}
