//! What an assessment starts from: a reviewer's comment, and the change that it is about.

use itertools::Itertools;

use super::web::Web;
use crate::model::Models;
use crate::repo::change::{self, Change};
use crate::repo::code::Code;
use crate::repo::prompt::PromptGate;
use crate::support::settings::Settings;

/// A comment to assess, with the conversation that followed it.
pub struct Remark<'a> {
    pub id: &'a str,
    /// `None` for one about the whole change.
    pub thread: Option<&'a change::Thread>,
    pub said: Vec<(Speaker, String)>,
    /// What someone with a say in the pull request has decided about it.
    pub decision: Option<&'a str>,
    pub mode: AssessmentMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssessmentMode {
    /// It awaits a reply.
    Open,
    /// The same, but nobody will look the plan over, so only a valid point may lead to a change.
    Advice,
    /// It has been answered, and takes another reply only with a warrant.
    Answered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Reviewer,
    Author,
}

pub struct Assessor<'a> {
    pub change: &'a Change,
    pub code: &'a Code<'a>,
    pub models: &'a Models,
    pub web: &'a Web,
    /// CI at the head. `None` if it could not be read.
    pub checks: Option<&'a [change::Check]>,
    pub issues: &'a [change::Issue],
    pub settings: &'a Settings,
    pub style: &'a str,
}

impl Assessor<'_> {
    pub fn gate(&self) -> PromptGate<'_> {
        PromptGate::new(self.code, self.settings)
    }
}

impl Speaker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewer => "A reviewer",
            Self::Author => "The author",
        }
    }
}

impl Remark<'_> {
    /// All that reviewers said in it.
    pub fn text(&self) -> String {
        let theirs = self.said.iter().filter(|(speaker, _)| *speaker == Speaker::Reviewer);
        theirs.map(|(_, text)| text).join("\n\n")
    }

    pub(super) fn is_near(&self, other: &Self) -> bool {
        self.thread.zip(other.thread).is_some_and(|(one, other)| {
            one.path == other.path
                && one.line.zip(other.line).is_some_and(|(a, b)| a.abs_diff(b) <= 3)
        })
    }
}
