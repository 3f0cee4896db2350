//! Reads open requests into points: what was said, by whom, and the stage of those that need no model.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Authority, Point, Triage};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::{Suggestion, Task};
use crate::commands::resolve::gate::GateRun;
use crate::commands::resolve::inbox::Order;
use crate::commands::resolve::requests::{
    GATE, OpenRequest, is_copilot, their_comments, thread_key,
};
use crate::commands::resolve::result::Advisory;
use crate::commands::resolve::state::{Item, Stage};
use crate::commands::topic::topic;
use crate::feedback::Speaker;
use crate::model::Tier;
use crate::repo::change::{Account, Capability, Comment, ReviewState, Thread};
use crate::repo::prompt::{Prompt, text};
use crate::report::marker::Marker;
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// Mending one gate can break another, and no push would count those rounds.
const MAX_GATE_FIXES: usize = 5;
const MAX_FINDINGS_A_BODY: usize = 20;

#[derive(Deserialize, JsonSchema)]
struct Sorted {
    findings: Vec<Redacted>,
    advisories: Vec<Redacted>,
}

/// A review's body, or a comment in the conversation. Either may make any number of points.
struct Post<'a> {
    url: &'a str,
    body: String,
    authority: Authority,
    /// Whether it is taken to ask for something when no model can read it.
    is_a_request: bool,
}

impl<'a> Triage<'a> {
    pub(super) fn points(
        &self,
        key: &str,
        request: OpenRequest<'a>,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Vec<Point<'a>>, StepError> {
        Ok(match request {
            OpenRequest::Gate(run) => {
                let title = format!("The gate `{}` fails", run.command);
                vec![self.failure(key, title, &run.output, None, Some(run))]
            }
            OpenRequest::Check(check) => {
                let title = format!("The check `{}` fails", check.name);
                let log = self.forge.failure_log(check);
                vec![self.failure(key, title, &log, check.url.clone(), None)]
            }
            OpenRequest::Added(text) => {
                vec![Point {
                    is_added: true,
                    ..self.point(key, 0, Authority::Trusted, text.to_string())
                }]
            }
            OpenRequest::Thread(thread) => vec![self.in_thread(key, thread, advisories)?],
            OpenRequest::Body(review) => {
                let (body, authority) =
                    (Marker::strip(&review.body), self.authority(&review.author)?);
                let is_a_request = review.state != ReviewState::Approved;
                self.in_post(
                    key,
                    Post { url: &review.url, body, authority, is_a_request },
                    advisories,
                )?
            }
            OpenRequest::Conversation(Comment { url, body, author, .. }) => {
                match self.authority(author)? {
                    authority @ Authority::Trusted => {
                        let post =
                            Post { url, body: body.to_string(), authority, is_a_request: false };
                        self.in_post(key, post, advisories)?
                    }
                    Authority::Copilot | Authority::Stranger => Vec::new(),
                }
            }
        })
    }

    /// An order makes anybody's point the user's own.
    fn point(&self, request: &str, nth: usize, authority: Authority, text: String) -> Point<'a> {
        let id = format!("{:.1$}", digest(&[request, &nth.to_string()]), Item::ID_DIGITS);
        let order = self.added.iter().filter_map(|it| Order::read(it)).rfind(|it| it.item == id);
        let authority = if order.is_some() { Authority::Trusted } else { authority };
        let item = Item {
            id,
            request: request.to_owned(),
            title: topic(&text),
            url: None,
            thread: None,
            path: None,
            is_advice: authority == Authority::Copilot,
            is_resolved: false,
            stage: Stage::Removed,
        };
        Point {
            item,
            authority,
            thread: None,
            said: vec![(Speaker::Reviewer, text)],
            is_added: false,
            order: order.map(|order| order.text),
            trusted_reply: None,
            stage: None,
        }
    }

    fn failure(
        &self,
        key: &str,
        title: String,
        log: &str,
        url: Option<String>,
        gate: Option<&GateRun>,
    ) -> Point<'a> {
        let mut point = self.point(key, 0, Authority::Trusted, format!("{title}:\n\n{log}"));
        (point.item.title, point.item.url) = (title.into(), url);
        let is_gate_fix = |item: &&Item| {
            item.request.starts_with(GATE) && matches!(item.stage, Stage::Committed { .. })
        };
        let is_repeating = self.state.items.iter().filter(is_gate_fix).count() >= MAX_GATE_FIXES;
        let blocked = |why: &str| Stage::Blocked(format!("{why}\n{log}").into());
        point.stage = Some(match gate {
            _ if !self.can_edit() => blocked("no model or agent was named to mend it"),
            Some(_) if is_repeating => blocked(&format!(
                "{MAX_GATE_FIXES} fixes have not brought all gates to pass; mend it by hand"
            )),
            Some(run) => {
                let plan = point.order.map(Redacted::from);
                Stage::Queued(Task { plan, ..Task::for_gate(point.item.id.clone(), run) })
            }
            None => Stage::Queued(Task { is_defect: true, is_log: true, ..point.task() }),
        });
        point
    }

    fn in_thread(
        &self,
        key: &str,
        thread: &'a Thread,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Point<'a>, StepError> {
        let authors = their_comments(self.pull, thread)
            .map(|comment| Ok((comment, self.authority(&comment.author)?)));
        let authors: Vec<(&Comment, Authority)> = authors.try_collect::<_, _, StepError>()?;
        let first = authors.first().map_or(Authority::Stranger, |(_, authority)| *authority);
        // A stranger cannot steer a trusted thread by joining it.
        let counts = |comment: &&Comment| {
            first == Authority::Stranger
                || !authors
                    .iter()
                    .any(|(it, authority)| it.id == comment.id && *authority == Authority::Stranger)
        };
        let said = thread.comments().filter(counts).map(|comment| {
            let is_ours = Marker::ours(self.pull, &comment.author, &comment.body).is_some();
            let is_answer =
                comment.id != thread.root.id && (is_ours || self.pull.is_author(&comment.author));
            (
                if is_answer { Speaker::Author } else { Speaker::Reviewer },
                Marker::strip(&comment.body),
            )
        });

        // The id comes from the comments that count, so that the others make no new item.
        let counted_key = thread_key(thread, their_comments(self.pull, thread).filter(counts));
        let mut point = self.point(&counted_key, 0, first, Marker::strip(&thread.root.body));
        point.item.request = key.to_owned();
        (point.thread, point.said) = (Some(thread), said.collect());
        point.item.url = Some(thread.root.url.clone());
        (point.item.thread, point.item.path) = (Some(thread.id.clone()), Some(thread.path.clone()));
        let trusted_reply = authors.iter().rfind(|(_, authority)| *authority == Authority::Trusted);
        point.trusted_reply = trusted_reply
            .filter(|_| first != Authority::Trusted)
            .map(|(it, _)| Marker::strip(&it.body));

        // After a suggestion, any further word from someone who counts may have overruled it.
        let last = authors.iter().rfind(|(_, authority)| *authority != Authority::Stranger);
        if thread.gap.is_some() {
            let why = "its first comment is gone, so it cannot be replied to; deal with it, and resolve it by hand";
            point.stage = Some(Stage::Blocked(why.into()));
        } else if let Some((comment, Authority::Trusted)) = last {
            let suggestion = self.suggestion(thread, comment, advisories)?;
            point.stage =
                suggestion.map(|it| Stage::Queued(Task { suggestion: Some(it), ..point.task() }));
        }
        Ok(point)
    }

    /// The one in `comment`, if it is to be applied as it stands.
    fn suggestion(
        &self,
        thread: &Thread,
        comment: &Comment,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Option<Suggestion>, StepError> {
        let text = self.code_at_head.read(&thread.path)?;
        let suggestion = text.and_then(|text| Suggestion::of(thread, comment, &text));
        // Where a comment is always on one line, a longer block does not say which it replaces.
        let suggestion =
            suggestion.filter(|it| self.pull.can(Capability::Range) || !it.has_several_lines());
        match Suggestion::words_around(&comment.body).filter(|_| suggestion.is_some()) {
            // They may ask for more than the block does.
            Some(_) if self.can_edit() => return Ok(None),
            Some(words) => {
                advisories.push(unread(&comment.url, "the words around a suggestion", &words))
            }
            None => {}
        }
        Ok(suggestion)
    }

    fn in_post(
        &self,
        key: &str,
        Post { url, body, authority, is_a_request }: Post,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Vec<Point<'a>>, StepError> {
        let findings = match &self.assessor {
            None if is_a_request => vec![body.into()],
            None => {
                advisories.push(unread(url, "this", &body));
                Vec::new()
            }
            Some(assessor) => {
                let words = assessor.gate().prose(body).clipped(30_000).quoted();
                let prompt = Prompt::new("", text![include_str!("body.md"), "\n", words]);
                let sorted: Sorted = assessor.models.ask(Tier::Fast, &prompt)?;
                let advisory = |text| Advisory { url: url.to_owned(), text };
                advisories.extend(sorted.advisories.into_iter().map(advisory));
                sorted.findings
            }
        };
        let point = |(nth, text): (usize, Redacted)| {
            let mut point = self.point(key, nth, authority, text.to_string());
            point.item.url = Some(url.to_owned());
            if nth >= MAX_FINDINGS_A_BODY && point.order.is_none() {
                let why = format!(
                    "over {MAX_FINDINGS_A_BODY} findings came in one post; deal with this one by hand"
                );
                point.stage = Some(Stage::Blocked(why.into()));
            }
            point
        };
        Ok(findings.into_iter().enumerate().map(point).collect())
    }

    fn authority(&self, author: &Option<Account>) -> Result<Authority, StepError> {
        Ok(match author {
            _ if is_copilot(author) => Authority::Copilot,
            _ if self.pull.is_author(author) || self.pull.is_viewer(author) => Authority::Trusted,
            Some(account) if !account.is_bot() && (self.can_write)(account)? => Authority::Trusted,
            _ => Authority::Stranger,
        })
    }
}

fn unread(url: &str, what: &str, words: &str) -> Advisory {
    let text = format!("No model has read {what}: {}", topic(words)).into();
    Advisory { url: url.to_owned(), text }
}
