//! Reads open requests into points: what was said, by whom, and the stage of those that need no model.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Point, Triage};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::{Suggestion, Task};
use crate::commands::resolve::gate::GateRun;
use crate::commands::resolve::inbox::Order;
use crate::commands::resolve::requests::{OpenRequest, thread_key};
use crate::commands::resolve::result::Advisory;
use crate::commands::resolve::state::{Item, Stage};
use crate::feedback::{Authority, Feedback, PanelFinding, Post, Speaker, topic};
use crate::model::Tier;
use crate::repo::change::{Capability, Comment, ReviewState, Thread};
use crate::repo::prompt::{Prompt, text};
use crate::report::marker::Marker;
use crate::support::redact::{Redacted, without_personal_data};
use crate::support::state::digest;

/// Mending one gate can break another, and no push would count those rounds.
const MAX_GATE_FIXES: usize = 5;
const MAX_FINDINGS_A_BODY: usize = 20;

#[derive(Deserialize, JsonSchema)]
struct Sorted {
    findings: Vec<Redacted>,
    advisories: Vec<Redacted>,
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
                let log = without_personal_data(&self.forge.failure_log(check));
                vec![self.failure(key, title, &log, check.url.clone(), None)]
            }
            OpenRequest::Added(text) => {
                vec![Point {
                    is_added: true,
                    ..self.point(key, 0, Authority::Trusted, text.to_string())
                }]
            }
            OpenRequest::Feedback(Feedback::Thread(thread)) => {
                vec![self.in_thread(key, thread, advisories)?]
            }
            OpenRequest::Feedback(Feedback::Finding(finding)) => vec![self.finding(key, finding)],
            OpenRequest::Feedback(post) => self.in_post(key, post, advisories)?,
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
            is_advice: authority == Authority::Advisor,
            is_resolved: false,
            stage: Stage::Removed,
        };
        Point {
            item,
            authority,
            source: None,
            finding: None,
            said: vec![(Speaker::Reviewer, text)],
            is_added: false,
            order: order.map(|order| order.text),
            trusted_reply: None,
            answer: None,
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
        let earlier = || self.state.items.iter().filter(|item| item.is_gate());
        let fixes = earlier().filter(|item| matches!(item.stage, Stage::Committed { .. }));
        // Its tries have been spent on an earlier commit of this run.
        let given_up = earlier().find(|item| item.is_blocked() && item.title == point.item.title);
        // The result shows a gate's output beside the gate.
        let blocked =
            |why: &str| Stage::Blocked(gate.map_or(format!("{why}\n{log}"), |_| why.into()).into());
        point.stage = Some(match gate {
            _ if !self.can_edit() => blocked("no model or agent was named to mend it"),
            Some(_) if let Some(item) = given_up.filter(|_| point.order.is_none()) => {
                item.stage.clone()
            }
            Some(_) if fixes.count() >= MAX_GATE_FIXES => blocked(&format!(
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

    fn finding(&self, key: &str, finding: &'a PanelFinding) -> Point<'a> {
        let (PanelFinding { record, comment, .. }, source) = (finding, Feedback::Finding(finding));
        let mut point = self.point(key, 0, Authority::Advisor, words(source.opening()));
        (point.source, point.finding) = (Some(source), Some(record));
        point.item.title = without_personal_data(&record.title).into();
        (point.item.url, point.item.path) = (Some(comment.url.clone()), record.path.clone());
        point.block_if_secret();
        point
    }

    fn in_thread(
        &self,
        key: &str,
        thread: &'a Thread,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Point<'a>, StepError> {
        let discussion = self.discussion;
        let theirs = || discussion.without_our_replies(thread);
        let authors = theirs().map(|comment| Ok((comment, self.authority(comment.into())?)));
        let authors: Vec<(&Comment, Authority)> = authors.try_collect::<_, _, StepError>()?;
        let first = authors.first().map_or(Authority::Stranger, |(_, authority)| *authority);
        // A stranger cannot steer a trusted thread by joining it.
        let counts = |comment: &&Comment| {
            first == Authority::Stranger
                || !authors
                    .iter()
                    .any(|(it, authority)| it.id == comment.id && *authority == Authority::Stranger)
        };
        let said =
            thread.comments().filter(counts).map(|comment| match comment.id == thread.root.id {
                true => (Speaker::Reviewer, words(comment.into())),
                false => (discussion.speaker(comment.into()), words(comment.into())),
            });

        // The id comes from the comments that count, so that the others make no new item.
        let counted_key = thread_key(thread, theirs().filter(counts));
        let mut point = self.point(&counted_key, 0, first, words((&thread.root).into()));
        point.item.request = key.to_owned();
        (point.source, point.said) = (Some(Feedback::Thread(thread)), said.collect());
        point.answer = discussion
            .answer(thread)
            .filter(|it| it.is_ours && !it.since.iter().any(|it| counts(&it)));
        point.item.url = Some(thread.root.url.clone());
        (point.item.thread, point.item.path) = (Some(thread.id.clone()), thread.path.clone());
        let trusted_reply = authors.iter().rfind(|(_, authority)| *authority == Authority::Trusted);
        point.trusted_reply = trusted_reply
            .filter(|_| first != Authority::Trusted)
            .map(|(it, _)| words((*it).into()));

        // After a suggestion, any further word from someone who counts may have overruled it.
        let last = authors.iter().rfind(|(_, authority)| *authority != Authority::Stranger);
        if thread.gap.is_some() {
            let why = "its first comment is gone, so it cannot be replied to; deal with it, and resolve it by hand";
            point.stage = Some(Stage::Blocked(why.into()));
        } else if let Some((comment, Authority::Trusted)) = last
            // The author has turned it down, unless they have promised it.
            && point.answer.as_ref().is_none_or(|answer| answer.promises)
        {
            let suggestion = self.suggestion(thread, comment, advisories)?;
            point.stage =
                suggestion.map(|it| Stage::Queued(Task { suggestion: Some(it), ..point.task() }));
        }
        point.finding = discussion.panel.finding_of(thread);
        point.block_if_secret();
        Ok(point)
    }

    /// The one in `comment`, if it is to be applied as it stands.
    fn suggestion(
        &self,
        thread: &Thread,
        comment: &Comment,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Option<Suggestion>, StepError> {
        let Some(path) = &thread.path else { return Ok(None) };
        let text = self.code_at_head.read(path)?;
        let suggestion = text.and_then(|text| Suggestion::of(thread, comment, &text));
        // Where a comment is always on one line, a longer block does not say which it replaces.
        let suggestion = suggestion
            .filter(|it| self.discussion.pull.can(Capability::Range) || !it.has_several_lines());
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

    /// A review's body, or a comment in the conversation. Either may make any number of points.
    fn in_post(
        &self,
        key: &str,
        post: Feedback<'a>,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Vec<Point<'a>>, StepError> {
        let (url, body, authority) =
            (post.url(), words(post.opening()), self.authority(post.opening())?);
        // Whether it is taken to ask for something when no model can read it.
        let is_a_request = match post {
            Feedback::Review(review) => review.state != ReviewState::Approved,
            _ if authority == Authority::Stranger => return Ok(Vec::new()),
            _ => authority == Authority::Advisor,
        };
        let findings = match &self.assessor {
            None if is_a_request => vec![body.into()],
            None => {
                advisories.push(unread(url, "this", &body));
                Vec::new()
            }
            Some(assessor) => {
                let body = assessor.gate().prose(body).clipped(30_000).quoted();
                let prompt = Prompt::new("", text![include_str!("body.md"), "\n", body]);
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

    fn authority(&self, Post { author, body }: Post) -> Result<Authority, StepError> {
        self.trust.authority(self.discussion.pull, author, body).map_err(StepError::failed)
    }
}

/// What goes on to a model, an agent, and perhaps a commit.
fn words(post: Post) -> String {
    without_personal_data(&Marker::strip(post.body))
}

fn unread(url: &str, what: &str, words: &str) -> Advisory {
    let text = format!("No model has read {what}: {}", topic(words)).into();
    Advisory { url: url.to_owned(), text }
}
