//! Turns open requests into items: `points` reads what was asked, and `decide` says what to do about it.

mod decide;
mod points;

use itertools::Itertools;

use super::fix::Task;
use super::state::{Item, Stage, State};
use crate::feedback::{
    Answer, AssessmentMode, Assessor, Authority, Discussion, Feedback, Remark, Speaker, Trust,
};
use crate::finding::{Class, FindingRecord};
use crate::forge::Reader;
use crate::repo::change::Change;
use crate::repo::code::Code;
use crate::support::redact::Redacted;

pub struct Triage<'a> {
    pub discussion: Discussion<'a>,
    pub trust: &'a Trust<'a>,
    pub state: &'a State,
    /// From `--add`.
    pub added: &'a [Redacted],
    pub forge: &'a dyn Reader,
    /// The change at the pull request's head, whose lines the threads count.
    pub at_head: &'a Change,
    pub code_at_head: &'a Code<'a>,
    /// It sees our tip. `None` when no model is named.
    pub assessor: Option<Assessor<'a>>,
    pub has_agent: bool,
}

/// Something that was said, on its way to being an item.
struct Point<'a> {
    item: Item,
    authority: Authority,
    /// The thread or the finding that it is. `None` for one of a post's many points.
    source: Option<Feedback<'a>>,
    /// The finding of ours that it is about.
    finding: Option<&'a FindingRecord>,
    said: Vec<(Speaker, String)>,
    /// Whether the user added it, so that it is a demand whatever its wording.
    is_added: bool,
    /// The change that the user ordered for it, once it had been blocked.
    order: Option<&'a str>,
    /// The last trusted comment in a thread that someone else opened. It may agree or refuse.
    trusted_reply: Option<String>,
    /// The author's reply that `respond` drafted, if nobody has written since.
    answer: Option<Answer<'a>>,
    /// `None` until it is decided, which may take a model.
    stage: Option<Stage>,
}

impl Triage<'_> {
    fn can_edit(&self) -> bool {
        self.assessor.is_some() || self.has_agent
    }
}

impl Point<'_> {
    /// Whether it is a finding of ours that must be dealt with.
    fn is_must(&self) -> bool {
        self.finding.is_some_and(|it| it.class == Class::Must)
    }

    /// A model sees only a mask, and no commit can take a secret back.
    fn block_if_secret(&mut self) {
        if self.finding.is_some_and(|it| it.leak) && self.order.is_none() {
            let why = format!(
                "a secret has been pushed; revoke it, take it out of the branch, and then use --waive {}",
                self.item.id
            );
            self.stage = Some(Stage::Blocked(why.into()));
        }
    }

    fn remark(&self) -> Remark<'_> {
        let answer = self.answer.as_ref().map(|answer| answer.text.as_str());
        let decision = self.order.or(answer).or(self.trusted_reply.as_deref());
        let is_advice = self.authority != Authority::Trusted && decision.is_none();
        Remark {
            id: &self.item.id,
            place: self.source.and_then(Feedback::place),
            said: self.said.clone(),
            decision,
            mode: if is_advice { AssessmentMode::Advice } else { AssessmentMode::Open },
        }
    }

    fn task(&self) -> Task {
        let said = self.said.iter().enumerate().map(|(nth, (speaker, text))| match nth {
            0 => text.clone(),
            _ => format!("{} replied:\n{text}", speaker.name()),
        });
        let order = self.order.map(|order| format!("The author has settled it so:\n{order}"));
        Task {
            item: self.item.id.clone(),
            source: self.item.url.clone(),
            request: said.chain(order).join("\n\n").into(),
            path: self.item.path.clone(),
            line: self.source.and_then(|source| source.place()?.line),
            ..Task::default()
        }
    }
}
