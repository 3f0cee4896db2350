use serde_json::{Value, json};
use testkit::github::{Event, GHOST, Inline, Write};

use crate::support::{Client, scene, text};

#[test]
fn a_query_is_projected_with_variables_aliases_fragments_and_directives() {
    let (github, _, pr) = scene();
    let id = pr.comment("helper[bot]", "Hello.");
    pr.comment(GHOST, "Gone.");
    pr.link_issue("Two lines are wrong", "See a.txt.");
    let query = r#"
        query($number: Int!, $owner: String = "acme", $long: Boolean!) {
            me: viewer { login }
            repository(owner: $owner, name: "widgets") { pullRequest(number: $number) {
                title @include(if: $long)
                ... @skip(if: $long) { number }
                comments(first: 5) { ... on IssueCommentConnection { totalCount } }
                comments(first: 5) { nodes { ...Said } }
                closingIssuesReferences(first: 1) { edges { node { number } } }
                files(first: 9) { nodes { path } }
            } }
        }
        fragment Said on Comment { viewerDidAuthor author { __typename login ... on User { name } } }
    "#;
    let client = Client::new(&github, &github.app("helper"));
    let pull = json!({
        "number": 1,
        "comments": { "totalCount": 2, "nodes": [
            { "viewerDidAuthor": true, "author": { "__typename": "Bot", "login": "helper" } },
            { "viewerDidAuthor": false, "author": null },
        ] },
        "closingIssuesReferences": { "edges": [{ "node": { "number": 2 } }] },
        "files": { "nodes": [{ "path": "a.txt" }] },
    });
    let data = json!({ "me": { "login": "helper[bot]" }, "repository": { "pullRequest": pull } });
    let answer = client.graphql(query, json!({ "number": 1, "long": false })).body;
    assert_eq!(answer, json!({ "data": data }));
    let ids = client.pull("comments(first: 1) { nodes { fullDatabaseId } }");
    assert_eq!(ids["comments"]["nodes"][0]["fullDatabaseId"], id.to_string());

    let missing = client.graphql(query, json!({ "number": 9, "long": false })).body;
    assert_eq!(missing["data"]["repository"], json!({ "pullRequest": null }));
    assert_eq!(missing["errors"][0]["type"], "NOT_FOUND");
    assert_eq!(missing["errors"][0]["path"], json!(["repository", "pullRequest"]));
}

#[test]
fn nested_connections_are_paged_to_their_ends() {
    let (github, _, pr) = scene();
    let threads: Vec<_> = (0..250).map(|_| pr.thread("maintainer", "a.txt", 10, "0")).collect();
    for n in 1..120 {
        threads[249].reply("author", &n.to_string());
    }
    let client = Client::new(&github, &github.user("author"));
    let (mut after, mut seen) = (Value::Null, Vec::new());
    loop {
        let page = "nodes { id comments(first: 100) { pageInfo { endCursor } } }";
        let info = "pageInfo { hasNextPage endCursor }";
        let pull =
            client.pull(&format!("reviewThreads(first: 100, after: {after}) {{ {page} {info} }}"));
        seen.extend(pull["reviewThreads"]["nodes"].as_array().unwrap().clone());
        after = pull["reviewThreads"]["pageInfo"]["endCursor"].clone();
        if pull["reviewThreads"]["pageInfo"]["hasNextPage"] == false {
            break;
        }
    }
    assert_eq!(seen.len(), 250);
    assert!(seen.iter().zip(&threads).all(|(node, thread)| node["id"] == thread.node_id()));

    let query = "query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread {
        rest: comments(first: 100, after: $after) { nodes { body } }
        tail: comments(last: 1) { nodes { body } } } } }";
    let (id, after) = (&seen[249]["id"], &seen[249]["comments"]["pageInfo"]["endCursor"]);
    let node = &client.graphql(query, json!({ "id": id, "after": after })).body["data"]["node"];
    let rest: Value = (100..120).map(|n| json!({ "body": n.to_string() })).collect();
    assert_eq!(node["rest"]["nodes"], rest);
    assert_eq!(node["tail"]["nodes"], json!([{ "body": "119" }]));
}

#[test]
fn pages_need_a_size_within_the_limits() {
    let (github, ..) = scene();
    let client = Client::new(&github, &github.user("author"));
    let deep = "reviewThreads(first: 100) { nodes { comments(first: 100) { nodes {
        reactionGroups { reactors(first: 50) { totalCount } } } } } }";
    for (fields, kind) in [
        ("comments { nodes { body } }", "MISSING_PAGINATION_BOUNDARIES"),
        ("comments(first: 101) { nodes { body } }", "EXCESSIVE_PAGINATION"),
        ("comments(last: 0) { nodes { body } }", "EXCESSIVE_PAGINATION"),
        (r#"comments(first: 1, after: "x") { nodes { body } }"#, "INVALID_CURSOR_ARGUMENTS"),
        (deep, "MAX_NODE_LIMIT_EXCEEDED"),
    ] {
        assert_eq!(client.ask(fields)["errors"][0]["type"], kind);
    }
    assert_eq!(client.pull("comments { totalCount }")["comments"]["totalCount"], 0);
}

#[test]
fn threads_follow_their_lines_or_go_outdated() {
    let (github, repo, pr) = scene();
    let range = Inline { start_line: Some(9), ..Inline::new("a.txt", 11, "Kept.") };
    pr.review("maintainer", Event::Comment, "", &[range, Inline::new("a.txt", 30, "Fixed.")]);
    pr.file_thread("maintainer", "a.txt", "All of it.");
    let client = Client::new(&github, &github.user("author"));
    let pushes = "timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) { nodes {
        ... on HeadRefForcePushedEvent { afterCommit { oid } } } }";
    repo.commit("Add a heading", &[("a.txt", &format!("A\nB\n{}", text(&[10])))]);
    pr.push(&repo);
    assert_eq!(client.pull(pushes)["timelineItems"]["nodes"], json!([]));
    let pull =
        client.pull("reviewThreads(first: 9) { nodes { startLine line originalLine isOutdated } }");
    let expected = json!([
        { "startLine": 11, "line": 13, "originalLine": 11, "isOutdated": false },
        { "startLine": null, "line": null, "originalLine": 30, "isOutdated": true },
        { "startLine": null, "line": null, "originalLine": null, "isOutdated": false },
    ]);
    assert_eq!(pull["reviewThreads"]["nodes"], expected);

    repo.git(&["commit", "--amend", "--message", "Reword"]);
    pr.push(&repo);
    assert_eq!(client.pull(pushes)["timelineItems"]["nodes"][0]["afterCommit"]["oid"], pr.head());
    assert_eq!(pr.threads()[0].line(), Some(13));
}

#[test]
fn resolving_needs_access_and_a_token_that_may_write_contents() {
    let (github, _, pr) = scene();
    let thread = pr.thread("stranger", "a.txt", 10, "Why?");
    let resolve = |token: String| {
        let client = Client::new(&github, &token);
        let pull = client.pull("reviewThreads(first: 1) { nodes { viewerCanResolve } }");
        let mutation = "mutation($id: ID!) {
            resolveReviewThread(input: { threadId: $id }) { thread { resolvedBy { login } } } }";
        let answer = client.graphql(mutation, json!({ "id": thread.node_id() })).body;
        assert_eq!(pull["reviewThreads"]["nodes"][0]["viewerCanResolve"], thread.is_resolved());
        answer
    };
    for token in [github.outsider("stranger"), github.actions()] {
        assert_eq!(resolve(token)["errors"][0]["type"], "FORBIDDEN");
    }
    let done = resolve(github.user("author"));
    assert_eq!(done["data"]["resolveReviewThread"]["thread"]["resolvedBy"]["login"], "author");
    assert_eq!(github.take_writes(), [Write::Resolved { thread: thread.id }]);
}

#[test]
fn a_fork_names_its_parent_whose_pulls_can_be_searched() {
    let (github, repo, first) = scene();
    github.open_pull_from_fork(&repo, "stranger", "Again", "");
    github.open_pull(&repo, "author", "And again", "").close();
    first.dismiss(first.review("maintainer", Event::Approve, "", &[]));
    let query = r#"{ repository(owner: "stranger", name: "widgets") { viewerPermission parent {
        viewerPermission
        pullRequests(headRefName: "topic", states: OPEN, first: 5,
                     orderBy: { field: CREATED_AT, direction: DESC }) {
            nodes { headRepositoryOwner { login } authorAssociation reviews(first: 1) { nodes { state } } }
        } } } }"#;
    let answer = Client::new(&github, &github.outsider("stranger")).graphql(query, json!({})).body;
    let pull = |owner: &str, association: &str, reviews: Value| {
        json!({
            "headRepositoryOwner": { "login": owner },
            "authorAssociation": association,
            "reviews": { "nodes": reviews },
        })
    };
    let nodes = [
        pull("stranger", "NONE", json!([])),
        pull("acme", "COLLABORATOR", json!([{ "state": "DISMISSED" }])),
    ];
    let parent = json!({ "viewerPermission": "READ", "pullRequests": { "nodes": nodes } });
    assert_eq!(
        answer["data"]["repository"],
        json!({ "viewerPermission": "ADMIN", "parent": parent })
    );
}

#[test]
#[should_panic(expected = "colour")]
fn an_unknown_field_fails_the_test() {
    let (github, ..) = scene();
    Client::new(&github, &github.user("author")).ask("colour");
}

#[test]
fn a_thread_comment_shows_its_review_and_reactions() {
    let (github, _, pr) = scene();
    let thread = pr.thread("maintainer", "a.txt", 10, "Why?");
    pr.react("author", thread.id, "+1");
    pr.review("maintainer", Event::Pending, "Draft.", &[Inline::new("a.txt", 30, "Unsent.")]);
    let fields =
        "reviewThreads(first: 5) { nodes { diffSide subjectType comments(first: 1) { nodes {
        url state pullRequestReview { state submittedAt commit { oid } }
        reactionGroups { content viewerHasReacted } } } } }";
    let threads = |login| {
        let pull = Client::new(&github, &github.user(login)).pull(fields);
        pull["reviewThreads"]["nodes"].as_array().unwrap().clone()
    };
    let [shown] = &threads("author")[..] else { panic!("the draft is not the author's to see") };
    let comment = &shown["comments"]["nodes"][0];
    assert_eq!([&comment["url"], &comment["state"]], [&thread.url(), "SUBMITTED"]);
    let reaction = json!({ "content": "THUMBS_UP", "viewerHasReacted": true });
    assert_eq!(comment["reactionGroups"][0], reaction);
    let review = json!({ "state": "PENDING", "submittedAt": null, "commit": { "oid": pr.head() } });
    assert_eq!(threads("maintainer")[1]["comments"]["nodes"][0]["pullRequestReview"], review);
}
