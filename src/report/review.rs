//! The result of `review` and `panel`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Basis, Discipline, Plan, Posting, Reread, Usage, Verdict};
use super::{LensProperties, LensSection, Overview, SetAside};
use crate::finding::{Class, Dropped, Finding, FindingRecord, Reason};
use crate::repo::change::{Label, Role, Status};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Command {
    #[default]
    Review,
    /// Advisory: it keeps dissent, and never words anything as approval.
    Panel,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub command: Command,
    pub compared: Label,
    pub title: Redacted,
    pub base: Option<Oid>,
    pub head: Option<Oid>,
    /// `None` when no model was named, and only the checks ran.
    pub model: Option<String>,
    /// In the order in which they are best read.
    pub files: Vec<FileOutcome>,
    pub lenses: Vec<LensOutcome>,
    /// How the rule ids start of each linter whose results were all brought in.
    pub tools: Vec<String>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// `panel` folds those of low confidence away instead of hiding them.
    pub dropped: Vec<Dropped>,
    pub facts: Vec<Fact>,
    pub discipline: Discipline,
    pub praise: Vec<Redacted>,
    pub obstacles: Vec<Redacted>,
    /// Whether the model was shown less than all of the new code. `obstacles` says where.
    pub has_unseen_code: bool,
    pub overview: Overview,
    /// The editor's summary. Only `panel` has one.
    pub synthesis: Option<Redacted>,
    /// The task files that the host has yet to answer, each with the fault of its invalid answer.
    pub due: Vec<(PathBuf, Option<Redacted>)>,
    pub usage: Usage,
    /// What was done instead, when the code was not read again. Markdown.
    pub recap: Option<Redacted>,
    /// The earlier findings that are still open, though not among `findings`.
    pub still_open: Vec<FindingRecord>,
    /// What the conversation has settled. Only `panel` has these.
    pub set_aside: Vec<SetAside>,
    /// What has been said of the findings on the pull request.
    pub threads: Vec<ThreadMatch>,
    /// As the findings have it. `None` for `panel`, and until a review has come to its end.
    pub verdict: Option<Verdict>,
    /// `None` unless this built on an earlier review.
    pub reread: Option<Reread>,
    /// What the next review can build on.
    pub basis: Option<Basis>,
    /// Whether the account that we act as wrote the pull request.
    pub is_self_review: bool,
    /// What `review --post` would write, or wrote.
    pub plan: Option<Plan>,
    /// What became of each write.
    pub ledger: Vec<Posting>,
}

/// A finding that is not new to the pull request.
#[derive(Clone, Debug)]
pub struct ThreadMatch {
    pub finding: String,
    pub title: Redacted,
    pub relation: Relation,
    /// `None` if it was said in a review's body.
    pub url: Option<String>,
    /// What the finding has that someone else's thread lacks.
    pub addition: Option<Redacted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// We have said it, and it is still open.
    AlreadyRaised,
    /// A thread of ours makes the point about other code.
    RaisedElsewhere,
    /// Someone else's thread makes the point.
    RaisedByOthers,
    /// We have said it, and it has been dealt with.
    Fixed,
}

#[derive(Clone, Debug)]
pub struct FileOutcome {
    pub path: String,
    pub status: Status,
    pub role: Role,
    pub added: usize,
    pub removed: usize,
    pub read: Read,
}

/// Who read a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Read {
    /// A model read all of its changed lines.
    ByModel,
    /// Only checks did, for this reason.
    ByChecks(Redacted),
    /// It has no changed lines, for this reason, so nothing was missed.
    NothingToRead(Redacted),
    /// It was passed over, for this reason.
    Skipped(Redacted),
    /// It should have been read and could not be, which makes the review incomplete.
    Failed(Redacted),
}

#[derive(Clone, Debug)]
pub struct LensOutcome {
    pub id: &'static str,
    pub title: &'static str,
    pub checks: LensStatus,
    pub model: LensStatus,
    pub properties: LensProperties,
}

pub const NO_MODEL: &str = "no model was named";

/// How one half of a lens, its checks or its model's reading, ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LensStatus {
    Ran,
    /// The lens has no such half.
    None,
    /// The change has nothing for it to look at, so nothing was missed.
    NotApplicable(Redacted),
    /// It might have found something, but could not run.
    Skipped(Redacted),
    /// Skipped for want of a model.
    NoModel,
    /// Flags or settings left the lens out.
    Unselected,
    /// The host has not answered yet. This is no failure.
    Waiting,
    Failed(Redacted),
}

/// Something true of the change that is worth knowing and asks for nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fact {
    pub lens: &'static str,
    /// A label that several facts may share, such as `Dependencies` or `Public interface`.
    pub topic: &'static str,
    pub text: Redacted,
}

impl Report {
    /// Each lens and file that failed, with the reason.
    pub fn failures(&self) -> impl Iterator<Item = Redacted> {
        let parts =
            self.lenses.iter().flat_map(|lens| [(lens.id, &lens.checks), (lens.id, &lens.model)]);
        let lenses = parts.filter_map(|(id, part)| match part {
            LensStatus::Failed(reason) => Some(format!("{id} lens: {reason}")),
            _ => None,
        });
        let files = self.files.iter().filter_map(|file| match &file.read {
            Read::Failed(reason) => Some(format!("{}: {reason}", file.path)),
            _ => None,
        });
        lenses.chain(files).map(Redacted::from)
    }

    pub fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }

    /// A failure that another attempt may mend.
    pub fn model_failure(&self) -> Option<&Redacted> {
        self.lenses.iter().find_map(|lens| match &lens.model {
            LensStatus::Failed(reason) => Some(reason),
            _ => None,
        })
    }

    pub fn has_failed_to_post(&self) -> bool {
        self.ledger.iter().any(Posting::has_failed)
    }

    pub fn is_waiting(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        !self.has_failed() && !self.is_waiting()
    }

    /// Whether another run on the same change could look at more.
    pub fn is_narrow(&self) -> bool {
        let has_left_out = self.lenses.iter().any(|lens| lens.model == LensStatus::Unselected);
        self.model.is_none() || has_left_out || !self.is_complete()
    }

    /// Whether a model has looked for bugs in every file that it should.
    pub fn has_read_the_logic(&self) -> bool {
        self.lenses.iter().any(|lens| lens.properties.finds_bugs && lens.model == LensStatus::Ran)
    }

    /// The class of every finding that is open, earlier ones too.
    pub fn classes(&self) -> impl Iterator<Item = Class> {
        let unconfirmed = self.set_aside.iter().filter(|it| it.counts()).map(|it| &it.record);
        let others = self.still_open.iter().chain(unconfirmed).map(|record| record.class);
        self.findings.iter().map(|finding| finding.class).chain(others)
    }

    pub fn of_class(&self, class: Class) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.class == class)
    }

    pub fn lens_of(&self, section: LensSection) -> Option<&LensOutcome> {
        self.lenses.iter().find(|lens| lens.properties.section == Some(section))
    }

    /// Those that the section's lens raised.
    pub fn findings_in(&self, section: LensSection) -> impl Iterator<Item = &Finding> {
        let lens = self.lens_of(section);
        self.findings.iter().filter(move |it| lens.is_some_and(|lens| it.lenses.contains(lens.id)))
    }

    pub fn folded(&self) -> impl Iterator<Item = &Finding> {
        self.dropped.iter().filter(|it| it.reason == Reason::Folded).map(|it| &it.finding)
    }

    /// How many findings a comment in the code silenced.
    pub fn silenced(&self) -> usize {
        self.dropped.iter().filter(|dropped| dropped.reason == Reason::Silenced).count()
    }
}
