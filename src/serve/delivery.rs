//! Reads a webhook's delivery. No I/O.

mod comment;
mod gitlab;

use std::borrow::Cow;

use aws_lc_rs::hmac;
use comment::Comment;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::job::{Pull, Trigger};
use crate::repo::change::ForgeKind;
use crate::repo::git::Oid;

/// An edit changes what the description's lens reads, and on Gitea it ends a draft.
const CHANGES: [&str; 6] =
    ["opened", "reopened", "synchronize", "synchronized", "ready_for_review", "edited"];

pub struct Secret(String);

/// A body whose signature has been checked.
pub struct Signed<'a>(&'a [u8]);

impl Secret {
    pub fn new(secret: &str) -> Self {
        Self(secret.to_owned())
    }

    /// `header` gives the value of a header, or nothing.
    pub fn verify<'a, 'h>(
        &self,
        forge: ForgeKind,
        header: impl Fn(&str) -> &'h str,
        body: &'a [u8],
    ) -> Option<Signed<'a>> {
        match forge {
            ForgeKind::GitHub => self.check(body, header("x-hub-signature-256")),
            ForgeKind::Gitea => self.check(body, header("x-gitea-signature")),
            ForgeKind::GitLab => {
                gitlab::is_authentic(&self.0, header, body).then_some(Signed(body))
            }
        }
    }

    /// Compares in constant time. GitHub puts `sha256=` before the digits, and Gitea nothing.
    fn check<'a>(&self, body: &'a [u8], signature: &str) -> Option<Signed<'a>> {
        let tag = hex::decode(signature.strip_prefix("sha256=").unwrap_or(signature)).ok()?;
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.0.as_bytes());
        hmac::verify(&key, body, &tag).ok().map(|()| Signed(body))
    }
}

#[derive(Deserialize)]
struct PullEvent {
    action: String,
    repository: Repository,
    pull_request: PullRequest,
}

#[derive(Deserialize)]
struct CommentEvent {
    action: String,
    repository: Repository,
    issue: Issue,
    comment: Comment,
}

#[derive(Deserialize)]
struct ThreadEvent {
    action: String,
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

impl Signed<'_> {
    /// `None` for an event that calls for no review.
    pub fn trigger(
        &self,
        forge: ForgeKind,
        event: &str,
    ) -> serde_json::Result<Option<(Pull, Trigger)>> {
        let pull = |it: Repository, number| Pull::new(forge, &it.full_name, number);
        Ok(match event {
            _ if forge == ForgeKind::GitLab => gitlab::trigger(event, self.0)?,
            "pull_request" => {
                let PullEvent { action, repository, pull_request: it } =
                    serde_json::from_slice(&self.json())?;
                let is_ready = it.draft != Some(true) && it.state.as_deref() != Some("closed");
                let head = it.head.and_then(|head| Oid::parse(&head.sha));
                let trigger = Trigger::Change { head: head.map(|head| head.to_string()) };
                (is_ready && CHANGES.contains(&&*action))
                    .then(|| (pull(repository, it.number), trigger))
            }
            "issue_comment" => {
                let CommentEvent { action, repository, issue, comment } =
                    serde_json::from_slice(&self.json())?;
                // Gitea tells of a reply in a thread as it does of any other comment.
                let trigger = comment.trigger(&action, forge == ForgeKind::Gitea);
                issue.pull_request.and(trigger).map(|it| (pull(repository, issue.number), it))
            }
            "pull_request_review_comment" if forge == ForgeKind::GitHub => {
                let ThreadEvent { action, repository, pull_request, comment } =
                    serde_json::from_slice(&self.json())?;
                let is_reply = comment.in_reply_to_id.is_some();
                comment
                    .trigger(&action, is_reply)
                    .map(|it| (pull(repository, pull_request.number), it))
            }
            _ => None,
        })
    }

    /// A hook that is made by hand on GitHub sends a form, unless it is told otherwise.
    fn json(&self) -> Cow<'_, [u8]> {
        match self.0.starts_with(b"payload=").then(|| url::form_urlencoded::parse(self.0).next()) {
            Some(Some((_, json))) => json.into_owned().into_bytes().into(),
            _ => self.0.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_signature_in_githubs_documentation_fits_only_its_own_body() {
        let secret = Secret::new("It's a Secret to Everybody");
        let digits = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(secret.check(b"Hello, World!", &format!("sha256={digits}")).is_some());
        assert!(secret.check(b"Hello, World!", digits).is_some());
        assert!(secret.check(b"Hello, World! ", digits).is_none());
        for signature in ["", "sha256=", "sha256=zz", &digits[..62], &format!("sha1={digits}")] {
            assert!(secret.check(b"Hello, World!", signature).is_none(), "{signature}");
        }
    }

    fn trigger(event: &str, body: &Value) -> Option<Trigger> {
        let trigger =
            Signed(body.to_string().as_bytes()).trigger(ForgeKind::GitHub, event).unwrap();
        trigger.map(|(_, trigger)| trigger)
    }

    #[test]
    fn only_a_change_to_a_ready_pull_request_or_a_new_command_on_one_is_a_trigger() {
        let repository = json!({ "full_name": "Acme/Widgets" });
        let of_pull = |action, state, draft| {
            let pull = json!({ "number": 7, "state": state, "draft": draft });
            json!({ "action": action, "repository": repository, "pull_request": pull })
        };
        assert!(trigger("pull_request", &of_pull("synchronized", "open", false)).is_some());
        assert_eq!(trigger("pull_request", &of_pull("labeled", "open", false)), None);
        assert_eq!(trigger("pull_request", &of_pull("opened", "open", true)), None);
        assert_eq!(trigger("pull_request", &of_pull("edited", "closed", false)), None);
        assert_eq!(trigger("ping", &json!([])), None);

        let of_comment = |action, pull| {
            json!({
                "action": action, "repository": repository,
                "issue": { "number": 7, "pull_request": pull },
                "comment": { "id": 9, "body": "/peerage review", "user": { "login": "ann" } },
            })
        };
        let command = Trigger::Command { login: "ann".into(), comment: 9 };
        assert_eq!(trigger("issue_comment", &of_comment("created", json!({}))), Some(command));
        assert_eq!(trigger("issue_comment", &of_comment("edited", json!({}))), None);
        assert_eq!(trigger("issue_comment", &of_comment("created", Value::Null)), None);

        let mut form = url::form_urlencoded::Serializer::new(String::new());
        let form = form.append_pair("payload", &of_pull("opened", "open", false).to_string());
        let read = Signed(form.finish().as_bytes()).trigger(ForgeKind::GitHub, "pull_request");
        assert_eq!(read.unwrap().unwrap().0.to_string(), "acme/widgets#7");
    }
}
