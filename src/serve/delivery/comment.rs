//! Whether a comment that was delivered calls for a job.

use serde::Deserialize;

use crate::report::CommentCommand;
use crate::report::marker::Marker;
use crate::serve::job::Trigger;

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    pub body: String,
    pub user: User,
    pub in_reply_to_id: Option<u64>,
}

#[derive(Deserialize)]
pub struct User {
    pub login: String,
}

impl Comment {
    pub fn trigger(self, action: &str, may_be_reply: bool) -> Option<Trigger> {
        let is_command = !CommentCommand::all_in(&self.body).is_empty();
        let is_reply = may_be_reply && !Marker::read(&self.body).is_some_and(|it| it.is_panels());
        // To delete an `ignore` undoes it.
        let asks = action == "created" && is_reply
            || is_command && ["created", "deleted"].contains(&action);
        (asks && !self.user.login.ends_with("[bot]"))
            .then_some(Trigger::Command { login: self.user.login, comment: self.id })
    }
}
