//! GitHub's deliveries, and Gitea's, which follow them.

use std::borrow::Cow;

use aws_lc_rs::hmac;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::event::{CommentAction, Event, Occurrence};
use crate::forge::account;
use crate::repo::change::ForgeKind;
use crate::repo::git::Oid;

/// An edit changes what the description's lens reads, and on Gitea it ends a draft.
const CHANGES: [&str; 6] =
    ["opened", "reopened", "synchronize", "synchronized", "ready_for_review", "edited"];

/// Compares in constant time. GitHub puts `sha256=` before the digits, and Gitea nothing.
pub fn is_authentic(secret: &str, signature: &str, body: &[u8]) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let tag = hex::decode(signature.strip_prefix("sha256=").unwrap_or(signature));
    tag.is_ok_and(|tag| hmac::verify(&key, body, &tag).is_ok())
}

#[derive(Deserialize)]
struct PullEvent {
    action: String,
    repository: Repository,
    pull_request: PullRequest,
}

#[derive(Deserialize)]
struct CommentEvent {
    action: CommentAction,
    repository: Repository,
    issue: Issue,
    comment: Comment,
}

#[derive(Deserialize)]
struct ThreadEvent {
    action: CommentAction,
    repository: Repository,
    pull_request: PullRequest,
    comment: Comment,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u32,
    state: Option<String>,
    draft: Option<bool>,
    head: Option<Head>,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

#[derive(Deserialize)]
struct Issue {
    number: u32,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: String,
    user: User,
    in_reply_to_id: Option<u64>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

pub fn event(forge: ForgeKind, name: &str, body: &[u8]) -> serde_json::Result<Option<Event>> {
    let event = |it: Repository, number, what| Event { repository: it.full_name, number, what };
    let commented = |action, Comment { id, body, user, in_reply_to_id }| Occurrence::Comment {
        action,
        id,
        author: account(forge, &user.login),
        body,
        // Gitea tells of a reply in a thread as it does of any other comment.
        may_be_reply: in_reply_to_id.is_some() || forge == ForgeKind::Gitea,
    };
    Ok(match name {
        "pull_request" => {
            let PullEvent { action, repository, pull_request: it } =
                serde_json::from_slice(&json(body))?;
            let is_ready = it.draft != Some(true) && it.state.as_deref() != Some("closed");
            let head = it.head.and_then(|head| Oid::parse(&head.sha));
            (is_ready && CHANGES.contains(&&*action))
                .then(|| event(repository, it.number, Occurrence::Change { head }))
        }
        "issue_comment" => {
            let CommentEvent { action, repository, issue, comment } =
                serde_json::from_slice(&json(body))?;
            issue.pull_request.map(|_| event(repository, issue.number, commented(action, comment)))
        }
        "pull_request_review_comment" if forge == ForgeKind::GitHub => {
            let ThreadEvent { action, repository, pull_request, comment } =
                serde_json::from_slice(&json(body))?;
            Some(event(repository, pull_request.number, commented(action, comment)))
        }
        _ => None,
    })
}

/// A hook that is made by hand on GitHub sends a form, unless it is told otherwise.
fn json(body: &[u8]) -> Cow<'_, [u8]> {
    match body.starts_with(b"payload=").then(|| url::form_urlencoded::parse(body).next()) {
        Some(Some((_, json))) => json.into_owned().into_bytes().into(),
        _ => body.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_signature_in_githubs_documentation_fits_only_its_own_body() {
        let fits = |body: &str, signature: &str| {
            is_authentic("It's a Secret to Everybody", signature, body.as_bytes())
        };
        let digits = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(fits("Hello, World!", &format!("sha256={digits}")));
        assert!(fits("Hello, World!", digits));
        assert!(!fits("Hello, World! ", digits));
        for signature in ["", "sha256=", "sha256=zz", &digits[..62], &format!("sha1={digits}")] {
            assert!(!fits("Hello, World!", signature), "{signature}");
        }
    }

    fn read(name: &str, body: impl ToString) -> Option<Event> {
        event(ForgeKind::GitHub, name, body.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn only_a_change_to_a_ready_pull_request_or_a_comment_on_one_is_an_event() {
        let repository = json!({ "full_name": "Acme/Widgets" });
        let of_pull = |action, state, draft| {
            let pull = json!({ "number": 7, "state": state, "draft": draft });
            json!({ "action": action, "repository": repository, "pull_request": pull })
        };
        assert!(read("pull_request", of_pull("synchronized", "open", false)).is_some());
        assert_eq!(read("pull_request", of_pull("labeled", "open", false)), None);
        assert_eq!(read("pull_request", of_pull("opened", "open", true)), None);
        assert_eq!(read("pull_request", of_pull("edited", "closed", false)), None);
        assert_eq!(read("ping", "[]"), None);

        let of_comment = |action, pull| {
            let event = json!({
                "action": action, "repository": repository,
                "issue": { "number": 7, "pull_request": pull },
                "comment": { "id": 9, "body": "Why?", "user": { "login": "ann" } },
            });
            read("issue_comment", event).map(|it| it.what)
        };
        let comment = |action| {
            let (author, body) = (account(ForgeKind::GitHub, "ann"), "Why?".into());
            Some(Occurrence::Comment { action, id: 9, author, body, may_be_reply: false })
        };
        assert_eq!(of_comment("created", json!({})), comment(CommentAction::Created));
        assert_eq!(of_comment("edited", json!({})), comment(CommentAction::Edited));
        assert_eq!(of_comment("created", Value::Null), None);

        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let form = form.append_pair("payload", &of_pull("opened", "open", false).to_string());
        let Event { repository, number, .. } = read("pull_request", form.finish()).unwrap();
        assert_eq!((&*repository, number), ("Acme/Widgets", 7));
    }
}
