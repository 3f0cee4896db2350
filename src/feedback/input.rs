//! What an assessment starts from: a reviewer's comment, and the change that it is about.

use itertools::Itertools;

use super::web::Web;
use crate::model::Models;
use crate::repo::change::{self, Change, Side, Thread};
use crate::repo::code::Code;
use crate::repo::prompt::PromptGate;
use crate::support::settings::Settings;

/// A comment to assess, with the conversation that followed it.
pub struct Remark<'a> {
    pub id: &'a str,
    /// `None` for one about the whole change.
    pub place: Option<Place<'a>>,
    pub said: Vec<(Speaker, String)>,
    /// What someone with a say in the pull request has decided about it.
    pub decision: Option<&'a str>,
    pub mode: AssessmentMode,
}

/// The code that a comment is on.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub path: &'a str,
    /// `None` for the whole file.
    pub line: Option<usize>,
    /// The first line of a range that ends at `line`.
    pub start_line: Option<usize>,
    pub side: Side,
    /// Whether the lines have changed since, so that `line` is where they were.
    pub is_outdated: bool,
    /// The diff as the reviewer saw it, down to the line. May be empty.
    pub hunk: &'a str,
}

impl<'a> Place<'a> {
    pub fn at(path: &'a str, line: Option<usize>) -> Self {
        Self { path, line, start_line: None, side: Side::New, is_outdated: false, hunk: "" }
    }

    pub fn of(thread: &'a Thread) -> Option<Self> {
        let Thread { start_line, side, hunk, .. } = thread;
        let (path, line) = (thread.path.as_deref()?, thread.line.or(thread.original_line));
        let is_outdated = thread.is_outdated || line != thread.line;
        Some(Self { path, line, start_line: *start_line, side: *side, is_outdated, hunk })
    }

    pub fn lines(self) -> impl Iterator<Item = usize> {
        self.line.into_iter().flat_map(move |last| self.start_line.unwrap_or(last)..=last)
    }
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
        self.place.zip(other.place).is_some_and(|(one, other)| {
            one.path == other.path
                && one.line.zip(other.line).is_some_and(|(a, b)| a.abs_diff(b) <= 3)
        })
    }
}
