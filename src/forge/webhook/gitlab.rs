//! GitLab's deliveries, which have their own proof and their own words.

use aws_lc_rs::{constant_time, hmac};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::event::{CommentAction, Event, Occurrence};
use crate::forge::account;
use crate::repo::change::ForgeKind;
use crate::repo::git::Oid;

/// Besides the code, what a review depends on. Labels and assignees are not.
const CHANGES: [&str; 4] = ["draft", "title", "description", "target_branch"];

/// Whether it has the secret as its token, or is signed with it as Standard Webhooks prescribes.
pub fn is_authentic<'a>(secret: &str, header: impl Fn(&str) -> &'a str, body: &[u8]) -> bool {
    let is_signed = || {
        let key = BASE64_STANDARD
            .decode(secret.strip_prefix("whsec_")?)
            .ok()
            .filter(|it| !it.is_empty())?;
        let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
        let message =
            [header("webhook-id").as_bytes(), header("webhook-timestamp").as_bytes(), body]
                .join(&b'.');
        let signatures =
            header("webhook-signature").split(' ').filter_map(|it| it.strip_prefix("v1,"));
        let mut tags = signatures.filter_map(|it| BASE64_STANDARD.decode(it).ok());
        tags.find(|tag| hmac::verify(&key, &message, tag).is_ok())
    };
    constant_time::verify_slices_are_equal(header("x-gitlab-token").as_bytes(), secret.as_bytes())
        .is_ok()
        || is_signed().is_some()
}

#[derive(Deserialize)]
struct Hook<T> {
    project: Project,
    user: Person,
    object_attributes: T,
    merge_request: Option<Numbered>,
    #[serde(default)]
    changes: Map<String, Value>,
}

#[derive(Deserialize)]
struct Project {
    path_with_namespace: String,
}

#[derive(Deserialize)]
struct Person {
    username: String,
}

#[derive(Deserialize)]
struct Numbered {
    iid: u32,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u32,
    action: Option<String>,
    state: String,
    draft: Option<bool>,
    oldrev: Option<String>,
    last_commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    id: String,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    note: String,
    action: Option<CommentAction>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

pub fn event(name: &str, body: &[u8]) -> serde_json::Result<Option<Event>> {
    let event =
        |it: Project, number, what| Event { repository: it.path_with_namespace, number, what };
    Ok(match name {
        "Merge Request Hook" => {
            let Hook::<MergeRequest> { project, object_attributes: it, changes, .. } =
                serde_json::from_slice(body)?;
            let has_changed = match it.action.as_deref() {
                Some("open" | "reopen") => true,
                Some("update") => {
                    it.oldrev.is_some() || CHANGES.iter().any(|it| changes.contains_key(*it))
                }
                _ => false,
            };
            let head = it.last_commit.and_then(|it| Oid::parse(&it.id));
            (has_changed && it.state == "opened" && it.draft != Some(true))
                .then(|| event(project, it.iid, Occurrence::Change { head }))
        }
        "Note Hook" => {
            let Hook::<Note> { project, user, object_attributes: it, merge_request, .. } =
                serde_json::from_slice(body)?;
            let what = Occurrence::Comment {
                action: it.action.unwrap_or(CommentAction::Created),
                id: it.id,
                author: account(ForgeKind::GitLab, &user.username),
                body: it.note,
                may_be_reply: it.kind.as_deref() == Some("DiffNote"),
            };
            merge_request.map(|it| event(project, it.iid, what))
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_covers_the_id_the_time_and_the_body() {
        let key = [7; 32];
        let secret = format!("whsec_{}", BASE64_STANDARD.encode(key));
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), b"id.17.{}");
        let signatures = format!("v1,AAAA v1,{}", BASE64_STANDARD.encode(tag));
        let fits = |id, time, body: &str| {
            let header = |name: &str| match name {
                "webhook-id" => id,
                "webhook-timestamp" => time,
                "webhook-signature" => &*signatures,
                _ => "",
            };
            is_authentic(&secret, header, body.as_bytes())
        };
        assert!(fits("id", "17", "{}"));
        assert!(!fits("other", "17", "{}") && !fits("id", "18", "{}") && !fits("id", "17", "[]"));
    }
}
