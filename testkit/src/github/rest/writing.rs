//! POST, PATCH and DELETE. Each one that is applied is recorded.

use serde_json::Value;

use super::{Answer, Call, id};
use crate::github::refusal::Refusal;
use crate::github::rules::NewReview;
use crate::github::write::{Event, Inline, Side, Write};
use crate::http::Response;

impl Call<'_> {
    pub(super) fn write(&mut self, method: &str, route: &[&str]) -> Answer {
        let login = &self.viewer.login;
        let (write, response) = match (method, route) {
            ("POST", ["issues", number, "comments"]) => {
                let pull = self.pull(number)?.number;
                let comment = self.world.comment(pull, login, text(&self.body, "body")?)?;
                let response = Response::json(201, &self.world.rest_comment(pull, &comment));
                (Write::CommentCreated { pull, id: comment.id, body: comment.body }, response)
            }
            ("PATCH", ["issues", "comments", comment]) => {
                let (pull, id) = self.changeable(comment)?;
                let comment = self.world.edit_comment(id, text(&self.body, "body")?)?;
                let response = Response::json(200, &self.world.rest_comment(pull, &comment));
                (Write::CommentEdited { id, body: comment.body }, response)
            }
            ("DELETE", ["issues", "comments", comment]) => {
                let (pull, id) = self.changeable(comment)?;
                self.world.delete_comment(pull, id);
                (Write::CommentDeleted { id }, Response::empty(204))
            }
            ("PATCH", ["pulls", number]) => {
                let (pull, body) = (self.editable(number)?, text(&self.body, "body")?.to_owned());
                self.world.edit_body(pull, &body)?;
                let shape = self.world.rest_pull(self.pull(number)?);
                (Write::BodyEdited { pull, body }, Response::json(200, &shape))
            }
            ("POST", ["pulls", number, "requested_reviewers"]) => {
                return self.request_reviews(number);
            }
            ("POST", ["pulls", number, "reviews"]) => self.review(number)?,
            ("POST", ["pulls", number, "comments", root, "replies"]) => {
                let (pull, thread) = (self.pull(number)?.number, id(root)?);
                let reply = self.world.reply(pull, thread, login, text(&self.body, "body")?)?;
                let shape = self.world.rest_review_comment(self.pull(number)?, &reply);
                (Write::Reply { thread, body: reply.body }, Response::json(201, &shape))
            }
            ("POST", ["pulls", "comments", comment, "reactions"]) => {
                return self.react(self.review_comment(comment)?.1.id);
            }
            ("POST", ["issues", "comments", comment, "reactions"]) => {
                return self.react(self.issue_comment(comment)?.1.id);
            }
            _ => return Err(Refusal::not_found()),
        };
        self.world.writes.push(write);
        Ok(response)
    }

    /// Write access allows changing anyone's comment.
    fn changeable(&self, id: &str) -> Result<(u64, u64), Refusal> {
        let (pull, comment) = self.issue_comment(id)?;
        if comment.author != self.viewer.login && !self.world.has_access(&self.viewer.login) {
            return Err(Refusal::new(403, "Must have admin rights to Repository."));
        }
        Ok((pull, comment.id))
    }

    fn editable(&self, number: &str) -> Result<u64, Refusal> {
        let number = self.pull(number)?.number;
        let refusal = || Refusal::forbidden(self.viewer.not_accessible(), "pull_requests=write");
        self.world.may_edit(self.viewer, number).then_some(number).ok_or_else(refusal)
    }

    fn request_reviews(&mut self, number: &str) -> Answer {
        let (pull, logins) =
            (self.editable(number)?, required(&self.body, "reviewers", Value::as_array)?);
        let logins: Vec<_> = logins.iter().filter_map(Value::as_str).collect();
        let refusal = |_| Refusal::new(422, "Reviews may only be requested from collaborators.");
        self.world.request_reviews(pull, &logins, true).map_err(refusal)?;
        Ok(Response::json(201, &self.world.rest_pull(self.pull(number)?)))
    }

    fn review(&mut self, number: &str) -> Result<(Write, Response), Refusal> {
        let pull = self.pull(number)?;
        let commit = optional(&self.body, "commit_id", Value::as_str)?.unwrap_or(&pull.head);
        let (pull, commit) = (pull.number, commit.to_owned());
        let event = match optional(&self.body, "event", Value::as_str)? {
            Some("APPROVE") => Event::Approve,
            Some("REQUEST_CHANGES") => Event::RequestChanges,
            Some("COMMENT") => Event::Comment,
            Some(other) => return Err(Refusal::malformed(&format!("{other} is not an event."))),
            None => Event::Pending,
        };
        let body = optional(&self.body, "body", Value::as_str)?.unwrap_or_default();
        if body.trim().is_empty() && matches!(event, Event::RequestChanges | Event::Comment) {
            return Err(Refusal::unprocessable("Body is required for this event"));
        }
        let comments = optional(&self.body, "comments", Value::as_array)?;
        let comments = comments.into_iter().flatten().map(inline).collect::<Result<Vec<_>, _>>()?;
        let author = &self.viewer.login;
        let new = NewReview { author, event, commit: &commit, body, comments: &comments };
        let review = self.world.review(pull, &new)?;
        let response = Response::json(200, &self.world.rest_review(pull, &review));
        Ok((Write::Review { pull, commit, event, body: review.body, comments }, response))
    }

    fn react(&mut self, comment: u64) -> Answer {
        let content = text(&self.body, "content")?;
        let (reaction, is_new) = self.world.react(comment, &self.viewer.login, content)?;
        if is_new {
            self.world.writes.push(Write::Reaction { comment, content: content.to_owned() });
        }
        Ok(Response::json(if is_new { 201 } else { 200 }, &self.world.rest_reaction(&reaction)))
    }
}

/// Stricter than GitHub in two ways: it takes no `position`, and no range from one side to the other.
fn inline(comment: &Value) -> Result<Inline, Refusal> {
    const FIELDS: [&str; 6] = ["path", "body", "line", "side", "start_line", "start_side"];
    let mut keys = comment.as_object().into_iter().flat_map(|fields| fields.keys());
    if let Some(key) = keys.find(|key| !FIELDS.contains(&key.as_str())) {
        let text = format!("Field {key} is not defined on DraftPullRequestReviewThread");
        return Err(Refusal::unprocessable(&text));
    }
    let read_side =
        |value: &Value| [Side::Left, Side::Right].into_iter().find(|it| value == it.name());
    let side = optional(comment, "side", read_side)?.unwrap_or(Side::Right);
    let start_line = optional(comment, "start_line", Value::as_u64)?;
    if start_line.is_some() && optional(comment, "start_side", read_side)? != Some(side) {
        return Err(Refusal::malformed("A range needs a \"start_side\" equal to its \"side\"."));
    }
    let line = required(comment, "line", Value::as_u64)?;
    let (path, body) = (text(comment, "path")?.to_owned(), text(comment, "body")?.to_owned());
    Ok(Inline { path, side, start_line, line, body })
}

/// A field may be left out, but may not be null.
fn optional<'a, T>(
    object: &'a Value,
    name: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, Refusal> {
    let wrong =
        |value| Refusal::malformed(&format!("For 'properties/{name}', {value} is not valid."));
    object.get(name).map(|value| read(value).ok_or_else(|| wrong(value))).transpose()
}

fn required<'a, T>(
    object: &'a Value,
    name: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<T, Refusal> {
    let missing = || Refusal::malformed(&format!("\"{name}\" wasn't supplied."));
    optional(object, name, read)?.ok_or_else(missing)
}

fn text<'a>(object: &'a Value, name: &str) -> Result<&'a str, Refusal> {
    required(object, name, Value::as_str)
}
