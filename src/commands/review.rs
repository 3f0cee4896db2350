//! `review`: the findings that a careful reviewer would stand behind, posted once they approve.

mod agreement;
mod approval;
mod draft;
mod edit;
mod planning;
mod recognise;
mod replies;
mod result;
mod verdict;

use approval::Editable;
pub use approval::{Person, Saved, approve};
use draft::Draft;
pub use edit::{Edit, EditError};
use itertools::Itertools;
use planning::Planner;
use replies::{AnsweredThread, ThreadDecisions};
pub use result::{Ending, Error, Reviewed};
use verdict::with_verdict;

use super::Subject;
use super::examination::{Examination, unexamined, with_usage};
use crate::engine::verify::withdraw_unfit_fixes;
use crate::feedback::history::History;
use crate::feedback::{Panel, Trust};
use crate::forge::Reader;
use crate::model::{Models, Unanswered};
use crate::publish::{self, Poster};
use crate::repo::change::{Capability, ForgeHunks, PullRequest};
use crate::repo::code::Code;
use crate::repo::prompt::PromptGate;
use crate::report::{Command, LensStatus, Report, ReviewerCorrection, Verdict};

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

impl Review<'_> {
    pub fn run(&self) -> Result<Reviewed, Error> {
        let examine = || examine(self.subject, self.models, self.person);
        let Some(pull) = &self.subject.change.pull else { return Ok(examine()) };
        let history = History::of(pull);
        if self.poster.is_some() {
            // Find out before a model is paid what would stop the posting.
            publish::ensure_postable(pull)?;
            if history.has_newer {
                return Err(Error::NewerReview);
            }
        }

        let inputs = self.subject.inputs(self.models);
        let answered = replies::answered(pull, &history);
        let last = history.last.as_ref();
        let is_unchanged = last.is_some_and(|last| {
            last.head == pull.head.as_str() && last.inputs.as_ref() == Some(&inputs)
        });
        match self.mode {
            Mode::SinceLastReview(thread) if last.is_some() => {
                return self.assess_replies(answered, thread, pull, &history);
            }
            Mode::Usual if is_unchanged && !answered.is_empty() => {
                return self.assess_replies(answered, None, pull, &history);
            }
            Mode::Usual if is_unchanged && self.edits.is_empty() => {
                let notice = format!(
                    "No changes since last review at {}. --force reviews again.",
                    pull.head.short()
                );
                let report = self.recap(&history, notice);
                let verdict =
                    last.map(|last| verdict::when_unchanged(last.verdict, &report, self.subject));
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
        let forge = self.poster.map(|poster| poster.forge as &dyn Reader);
        // Not knowing of the panel at worst says a thing twice.
        let panel =
            Panel::read(pull, &Trust::new(forge, &self.subject.settings)).unwrap_or_default();
        agreement::with_panel(&mut draft.items, &panel, &self.subject.change);
        agreement::existing_threads(gate, &mut draft.items, pull, self.models);
        let report = with_usage(report, self.models);
        let Some(poster) = self.poster.filter(|_| !report.is_waiting()) else {
            return Ok(with_verdict(draft.shown_in(&report), self.subject).into());
        };
        let paths = draft.items.iter().filter_map(|item| item.finding.path()).unique();
        let hunks = ForgeHunks::of(&self.subject.change, paths);
        let planner = Planner { subject: self.subject, pull, history: &history, hunks, inputs };
        approval::ask_and_post(
            &mut FindingsProposal { draft, planner, report },
            self.edits,
            poster,
            self.person,
        )
    }

    fn assess_replies(
        &self,
        mut threads: Vec<AnsweredThread>,
        only: Option<&str>,
        pull: &PullRequest,
        history: &History,
    ) -> Result<Reviewed, Error> {
        threads.retain(|answered| only.is_none_or(|name| answered.is_named(name)));
        if threads.is_empty() {
            let notice = "No new author responses since last review.";
            return match only {
                Some(name) => Err(Error::UnknownThread(name.to_owned())),
                None => Ok(self.recap(history, notice.into()).into()),
            };
        }
        let Some(models) = self.models else {
            let listed = threads.iter().map(|it| format!("- {}", it.label())).join("\n");
            let notice = format!(
                "The author has replied, but nothing was weighed: no model was named.\n\n{listed}"
            );
            return Ok(self.recap(history, notice).into());
        };
        let decisions = ThreadDecisions::assess(&threads, pull, self.subject, models);
        let mut report =
            self.recap(history, format!("Threads with author replies: {}.", threads.len()));
        for lens in report.lenses.iter_mut().filter(|lens| lens.properties.reads_threads) {
            lens.model = match &decisions.unanswered {
                None => LensStatus::Ran,
                Some(Unanswered::Waiting) => LensStatus::Waiting,
                Some(failure) => LensStatus::Failed(failure.to_string().into()),
            };
        }
        let poster = self.poster.filter(|_| !report.is_waiting());
        let mut proposal =
            RepliesProposal { decisions, report, history, pull: poster.map(|_| pull) };
        match poster {
            Some(poster) => approval::ask_and_post(&mut proposal, self.edits, poster, self.person),
            None => Ok(proposal.shown().0.into()),
        }
    }

    /// The report of a run that read no code.
    fn recap(&self, history: &History, notice: String) -> Report {
        let report =
            unexamined(self.subject, Command::Review, "not reviewed again since the last review");
        with_usage(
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
            let so_far = with_usage(examination.stopped_report(models), Some(models));
            if !person.continues_over_limit(&so_far) {
                return Reviewed { ending: Ending::Declined, ..so_far.into() };
            }
        }
        examination.read(models);
    }
    let mut report = examination.report(models);
    withdraw_unfit_fixes(&mut report.findings, &subject.change);
    with_verdict(with_usage(report, models), subject).into()
}

struct FindingsProposal<'a> {
    draft: Draft<'a>,
    planner: Planner<'a>,
    report: Report,
}

impl Editable for FindingsProposal<'_> {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.draft.apply(edit, &self.planner.subject.change, self.planner.pull)
    }

    fn shown(&self) -> (Report, Vec<ReviewerCorrection>) {
        let mut report = with_verdict(self.draft.shown_in(&self.report), self.planner.subject);
        if self.draft.as_comment {
            report.verdict = Some(Verdict::Comment);
        }
        let plan = Some(self.planner.plan(&self.draft, &report));
        report.obstacles.extend(self.planner.unsupported_writes(&self.draft));
        (Report { plan, ..report }, self.draft.signals.clone())
    }
}

struct RepliesProposal<'a> {
    decisions: ThreadDecisions<'a>,
    report: Report,
    history: &'a History<'a>,
    /// `None` unless the rulings are to be posted.
    pull: Option<&'a PullRequest>,
}

impl Editable for RepliesProposal<'_> {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.decisions.apply(edit)
    }

    fn shown(&self) -> (Report, Vec<ReviewerCorrection>) {
        let lines = self.decisions.lines().join("\n");
        let recap = self.report.recap.as_ref().map(|it| format!("{it}\n\n{lines}").into());
        let plan = self.pull.map(|pull| self.decisions.plan(pull, self.history));
        let mut report = Report { recap, plan, ..self.report.clone() };
        if let Some(pull) = self.pull.filter(|pull| !pull.can(Capability::Reply)) {
            let lack = pull.id.kind.lacks(Capability::Reply);
            let note =
                format!("{lack}, so any answers go into one review, which links to the threads.");
            report.obstacles.push(note.into());
        }
        (report, Vec::new())
    }
}
