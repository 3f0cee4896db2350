use serde_json::json;
use testkit::github::{COPILOT, Write};

use crate::support::{Client, scene};

#[test]
fn only_one_login_requests_copilot_and_only_a_union_keeps_the_others() {
    let (github, _, pr) = scene();
    let client = Client::new(&github, &github.user("author"));
    let ask =
        |login: &str| client.post("pulls/1/requested_reviewers", json!({ "reviewers": [login] }));
    assert_eq!(ask(COPILOT).status, 422);
    github.copilot(|_, _| ("Fine.".into(), Vec::new()));
    pr.request_review("maintainer");
    assert_eq!([ask("Copilot").status, ask("copilot-pull-request-reviewer").status], [201, 422]);
    assert_eq!(pr.requested_reviewers(), ["maintainer"]);

    let mutation = "mutation($input: RequestReviewsByLoginInput!) {
        requestReviewsByLogin(input: $input) { clientMutationId } }";
    let input = json!({ "pullRequestId": client.pull("id")["id"], "botLogins": [COPILOT] });
    client.graphql(mutation, json!({ "input": input }));
    assert_eq!(pr.requested_reviewers(), [COPILOT]);
    assert_eq!(
        github.take_writes(),
        [Write::ReviewRequested { pull: 1, reviewer: COPILOT.into() }]
    );

    let poll = || client.pull("headRefOid reviews { totalCount }")["reviews"]["totalCount"].take();
    assert_eq!([poll(), poll(), poll(), poll()], [0, 0, 1, 1]);
    assert!(pr.requested_reviewers().is_empty());
}
