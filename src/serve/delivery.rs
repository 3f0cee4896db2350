//! Reads a webhook's delivery. No I/O.

use std::borrow::Cow;

use aws_lc_rs::hmac;
use pulldown_cmark::{Event, Parser, Tag};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::job::{Pull, Trigger};
use crate::repo::change::ForgeKind;
use crate::repo::git::Oid;
use crate::report::marker::Marker;

const COMMAND: [&str; 2] = ["/peerage", "review"];
/// An edit changes what the description's lens reads, and on Gitea it ends a draft.
const CHANGES: [&str; 6] =
    ["opened", "reopened", "synchronize", "synchronized", "ready_for_review", "edited"];

pub struct Secret(hmac::Key);

/// A body whose signature has been checked.
pub struct Signed<'a>(&'a [u8]);

impl Secret {
    pub fn new(secret: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
    }

    /// Compares in constant time. GitHub puts `sha256=` before the digits, and Gitea nothing.
    pub fn check<'a>(&self, body: &'a [u8], signature: &str) -> Option<Signed<'a>> {
        let tag = hex::decode(signature.strip_prefix("sha256=").unwrap_or(signature)).ok()?;
        hmac::verify(&self.0, body, &tag).ok().map(|()| Signed(body))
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
}

#[derive(Deserialize)]
struct User {
    login: String,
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
                let asks = action == "created"
                    && issue.pull_request.is_some()
                    && is_command(&comment.body);
                let trigger = Trigger::Command { login: comment.user.login, comment: comment.id };
                asks.then(|| (pull(repository, issue.number), trigger))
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

/// Whether the command stands on a line of its own, outside quotes, lists, code and our own posts.
fn is_command(body: &str) -> bool {
    let (mut depth, mut prose) = (0, String::new());
    let mut is_in_paragraph = false;
    for event in Parser::new(body) {
        match event {
            Event::Start(tag) => {
                is_in_paragraph |= depth == 0 && tag == Tag::Paragraph;
                depth += 1;
            }
            Event::End(_) if depth == 1 => {
                (depth, is_in_paragraph) = (0, false);
                prose.push('\n');
            }
            Event::End(_) => depth -= 1,
            Event::Text(text) if is_in_paragraph && depth == 1 => prose += &text,
            Event::SoftBreak | Event::HardBreak => prose.push('\n'),
            // Anything else on the line spoils it.
            _ => prose.push('_'),
        }
    }
    Marker::read(body).is_none() && prose.lines().any(|line| line.split_whitespace().eq(COMMAND))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::report::marker::PanelMarker;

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

    #[test]
    fn a_command_is_a_line_of_plain_prose() {
        for body in [
            "/peerage review",
            "  /peerage   review \r\n",
            "Rebased.\n/peerage review\nThanks!",
            "> Is it ready?\n\n/peerage review",
            "```\ncode\n```\n/peerage review",
        ] {
            assert!(is_command(body), "{body:?}");
        }
        for body in [
            "> /peerage review",
            "> They wrote:\n/peerage review",
            "`/peerage review`",
            "`a\n/peerage review\nb`",
            "```\n/peerage review\n```",
            "~~~\n/peerage review",
            "    /peerage review",
            "- /peerage review",
            "# /peerage review",
            "[/peerage review](https://example.com)",
            "<!--\n/peerage review\n-->",
            "<code>/peerage review</code>",
            "Type /peerage review",
            "/peerage reviewer",
            "/peerage review `not`",
            &Marker::Panel(PanelMarker::default()).sign("/peerage review"),
        ] {
            assert!(!is_command(body), "{body:?}");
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
