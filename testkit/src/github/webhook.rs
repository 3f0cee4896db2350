//! What GitHub would deliver about a pull request. Nothing is sent unless a test sends it.

use std::time::SystemTime;

use serde_json::json;

use super::{OWNER, Pull};
use crate::Delivery;

impl Pull {
    /// Of the pull request as it is now.
    pub fn event(&self, action: &str) -> Delivery {
        let world = self.shared.world();
        let pull = &world.pulls[&self.number];
        let body = json!({
            "action": action,
            "number": self.number,
            "pull_request": world.rest_pull(pull),
            "repository": world.rest_repository(OWNER),
            "sender": world.rest_user(&pull.author),
        });
        Delivery { event: "pull_request", body }
    }

    /// Of a new comment in the conversation.
    pub fn comment_event(&self, id: u64) -> Delivery {
        let comment = self.comments().into_iter().find(|it| it.id == id).unwrap();
        let world = self.shared.world();
        let url = world.api(&format!("pulls/{}", self.number));
        let body = json!({
            "action": "created",
            "issue": { "number": self.number, "pull_request": { "url": url } },
            "comment": world.rest_comment(self.number, &comment),
            "repository": world.rest_repository(OWNER),
            "sender": world.rest_user(&comment.author),
        });
        Delivery { event: "issue_comment", body }
    }

    /// Of a new comment in a thread.
    pub fn reply_event(&self, id: u64) -> Delivery {
        let mut comments = self.threads().into_iter().flat_map(|it| it.comments());
        let comment = comments.find(|it| it.id == id).unwrap();
        let world = self.shared.world();
        let pull = &world.pulls[&self.number];
        let body = json!({
            "action": "created",
            "pull_request": world.rest_pull(pull),
            "comment": world.rest_review_comment(pull, &comment),
            "repository": world.rest_repository(OWNER),
            "sender": world.rest_user(&comment.author),
        });
        Delivery { event: "pull_request_review_comment", body }
    }

    /// Makes it updated by the real clock, which the stand-in's own lags far behind.
    pub fn touch(&self) {
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        self.shared.world().pull_mut(self.number).touched = Some(now);
    }
}
