//! `review`: the findings that a careful reviewer would stand behind, posted once they approve.

mod agreement;
mod approval;
mod draft;
mod history;
mod planning;
mod recognise;
mod replies;
mod verdict;

use approval::Proposal;
pub use approval::{Decision, Poster, Saved, approve};
use draft::Draft;
pub use draft::{Edit, EditError};
use history::History;
use itertools::Itertools;
use planning::Planner;
use replies::{Answered, Rulings};

use super::Subject;
use super::examination::{Examination, unexamined, with_account};
use crate::engine::verify::withdraw_unfit_fixes;
use crate::model::{Models, Unanswered};
use crate::publish;
use crate::repo::change::{Capability, ForgeHunks, PullRequest};
use crate::repo::code::Code;
use crate::repo::prompt::PromptGate;
use crate::report::{Command, LensStatus, Plan, Report, Signal, Verdict};

pub struct Review<'a> {
    pub subject: &'a Subject,
    pub models: Option<&'a Models>,
    /// `None` when there is no terminal.
    pub person: Option<&'a dyn Person>,
    /// `None` unless the review is to be posted.
    pub poster: Option<Poster<'a>>,
    pub mode: Mode<'a>,
    pub edits: &'a [Edit],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode<'a> {
    Usual,
    /// Review even if nothing has changed.
    Force,
    /// Weigh the author's replies, in every thread or in the one named.
    SinceLastReview(Option<&'a str>),
}

/// The reviewer at a terminal.
pub trait Person {
    /// Whether to pay for a model's reading of a change that is over the size limit.
    fn goes_on(&self, so_far: &Report) -> bool;
    fn decide(&self, report: &Report, plan: &Plan) -> Decision;
    fn tell(&self, refused: &EditError);
}

pub struct Reviewed {
    pub report: Report,
    /// The corrections behind what was posted.
    pub signals: Vec<Signal>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Done,
    AwaitsApproval,
    /// The person said no, at the gate or to the plan.
    Declined,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Publish(#[from] publish::Error),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(
        "no plan for this pull request has the digest `{0}`; run with --post alone to make one"
    )]
    UnknownPlan(String),
    #[error("an edit gives a new plan; run without --approve to see it and its digest")]
    EditedSince,
    #[error(
        "`{0}` names no thread of ours that awaits an answer; give a comment's address, or leave out --thread"
    )]
    UnknownThread(String),
    #[error(
        "a newer peerage has reviewed this pull request, and this one could repeat what it said; upgrade"
    )]
    NewerReview,
}

impl Review<'_> {
    pub fn run(&self) -> Result<Reviewed, Error> {
        let examine = || examine(self.subject, self.models, self.person);
        let Some(pull) = &self.subject.change.pull else { return Ok(examine()) };
        let history = History::of(pull);
        if self.poster.is_some() {
            ensure_postable(pull, &history)?;
        }

        let inputs = self.subject.inputs(self.models);
        let answered = replies::answered(pull, &history);
        let last = history.last.as_ref();
        let is_unchanged = last.is_some_and(|last| {
            last.head == pull.head.as_str() && last.inputs.as_ref() == Some(&inputs)
        });
        match self.mode {
            Mode::SinceLastReview(thread) if last.is_some() => {
                return self.weigh_replies(answered, thread, pull, &history);
            }
            Mode::Usual if is_unchanged && !answered.is_empty() => {
                return self.weigh_replies(answered, None, pull, &history);
            }
            Mode::Usual if is_unchanged && self.edits.is_empty() => {
                let notice = format!(
                    "No changes since last review at {}. --force reviews again.",
                    pull.head.short()
                );
                let report = self.recap(&history, notice);
                let verdict = last.map(|last| verdict::upheld(last.verdict, &report, self.subject));
                return Ok(Report { verdict, ..report }.into());
            }
            _ => {}
        }

        let Reviewed { report, ending, .. } = examine();
        let mut draft = recognise::recognise(&report, &self.subject.change, pull, &history);
        if ending != Ending::Done || report.is_waiting() {
            return Ok(Reviewed { ending, ..draft.shown_in(&report).into() });
        }
        let code = Code::new(&self.subject.change);
        let gate = PromptGate::new(&code, &self.subject.settings);
        agreement::existing_threads(gate, &mut draft.items, pull, self.models);
        let report = with_account(report, self.models);
        let Some(poster) = self.poster.filter(|_| !report.is_waiting()) else {
            return Ok(verdict::given(draft.shown_in(&report), self.subject).into());
        };
        let paths = draft.items.iter().filter_map(|item| item.finding.path()).unique();
        let hunks = ForgeHunks::of(&self.subject.change, paths);
        let planner = Planner { subject: self.subject, pull, history: &history, hunks, inputs };
        approval::seek(&mut Findings { draft, planner, report }, self.edits, poster, self.person)
    }

    fn weigh_replies(
        &self,
        mut threads: Vec<Answered>,
        only: Option<&str>,
        pull: &PullRequest,
        history: &History,
    ) -> Result<Reviewed, Error> {
        threads.retain(|answered| only.is_none_or(|name| answered.is_named(name)));
        let models = match (threads.is_empty(), only, self.models) {
            (true, Some(name), _) => return Err(Error::UnknownThread(name.to_owned())),
            (true, None, _) => {
                return Ok(self
                    .recap(history, "No new author responses since last review.".into())
                    .into());
            }
            (false, _, None) => {
                let listed =
                    threads.iter().map(|answered| format!("- {}", answered.label())).join("\n");
                let notice = format!(
                    "The author has replied, but nothing was weighed: no model was named.\n\n{listed}"
                );
                return Ok(self.recap(history, notice).into());
            }
            (false, _, Some(models)) => models,
        };
        let rulings = Rulings::weigh(&threads, pull, self.subject, models);
        let mut report =
            self.recap(history, format!("Threads with author replies: {}.", threads.len()));
        for lens in report.lenses.iter_mut().filter(|lens| lens.properties.reads_threads) {
            lens.model = match &rulings.trouble {
                None => LensStatus::Ran,
                Some(Unanswered::Waiting) => LensStatus::Waiting,
                Some(failure) => LensStatus::Failed(failure.to_string().into()),
            };
        }
        let poster = self.poster.filter(|_| !report.is_waiting());
        let mut proposal = Replies { rulings, report, history, pull: poster.map(|_| pull) };
        match poster {
            Some(poster) => approval::seek(&mut proposal, self.edits, poster, self.person),
            None => Ok(proposal.shown().0.into()),
        }
    }

    /// The report of a run that read no code.
    fn recap(&self, history: &History, notice: String) -> Report {
        let report =
            unexamined(self.subject, Command::Review, "not reviewed again since the last review");
        with_account(
            Report { recap: Some(notice.into()), still_open: history.standing(), ..report },
            self.models,
        )
    }
}

/// The findings, as they are before any earlier review is taken into account.
pub fn examine(
    subject: &Subject,
    models: Option<&Models>,
    person: Option<&dyn Person>,
) -> Reviewed {
    let (code, has_model) = (Code::new(&subject.change), models.is_some());
    let mut examination = Examination::check(subject, &code, Command::Review, has_model);
    if let Some(models) = models {
        let gate = person.filter(|_| subject.settings.review.discipline_gate);
        if let Some(person) = gate.filter(|_| !examination.discipline().passes()) {
            let so_far = with_account(examination.stopped_report(models), Some(models));
            if !person.goes_on(&so_far) {
                return Reviewed { ending: Ending::Declined, ..so_far.into() };
            }
        }
        examination.read(models);
    }
    let mut report = examination.report(models);
    withdraw_unfit_fixes(&mut report.findings, &subject.change);
    verdict::given(with_account(report, models), subject).into()
}

/// Finds out before a model is paid what would stop the posting.
fn ensure_postable(pull: &PullRequest, history: &History) -> Result<(), Error> {
    publish::ensure_postable(pull)?;
    if history.has_newer { Err(Error::NewerReview) } else { Ok(()) }
}

struct Findings<'a> {
    draft: Draft<'a>,
    planner: Planner<'a>,
    report: Report,
}

impl Proposal for Findings<'_> {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.draft.apply(edit)
    }

    fn shown(&self) -> (Report, Vec<Signal>) {
        let mut report = verdict::given(self.draft.shown_in(&self.report), self.planner.subject);
        if self.draft.as_comment {
            report.verdict = Some(Verdict::Comment);
        }
        let plan = Some(self.planner.plan(&self.draft, &report));
        report.obstacles.extend(self.planner.left_undone(&self.draft));
        (Report { plan, ..report }, self.draft.signals.clone())
    }
}

struct Replies<'a> {
    rulings: Rulings<'a>,
    report: Report,
    history: &'a History<'a>,
    /// `None` unless the rulings are to be posted.
    pull: Option<&'a PullRequest>,
}

impl Proposal for Replies<'_> {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.rulings.apply(edit)
    }

    fn shown(&self) -> (Report, Vec<Signal>) {
        let recap = self
            .report
            .recap
            .as_ref()
            .map(|notice| format!("{notice}\n\n{}", self.rulings.lines().join("\n")).into());
        let plan = self.pull.map(|pull| self.rulings.plan(pull, self.history));
        let mut report = Report { recap, plan, ..self.report.clone() };
        report.obstacles.extend(self.pull.filter(|pull| !pull.can(Capability::Reply)).map(
            |pull| {
                let lack = pull.id.kind.lacks(Capability::Reply);
                format!("{lack}, so any answers go into one review, which links to the threads.")
                    .into()
            },
        ));
        (report, Vec::new())
    }
}

impl From<Report> for Reviewed {
    fn from(report: Report) -> Self {
        Self { report, signals: Vec::new(), ending: Ending::Done }
    }
}
