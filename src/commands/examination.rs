//! What `review` and `panel` share: run the checks, have a model read, and account for everything.

mod outcomes;

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use outcomes::{ReadingRecord, blank_report};
pub use outcomes::{unexamined, with_usage};

use super::Subject;
use crate::checks::import::Imported;
use crate::checks::{Checked, Context, NotRun};
use crate::engine::lens::{self, Assignment, Lens};
use crate::engine::verify::{self, Verifier};
use crate::engine::{self, Assessment, Engine, IncrementalInputs};
use crate::finding::{self, Candidate, Disagreement, Dropped, Finding, Policy, Reason};
use crate::model::Models;
use crate::repo::code::{Code, read_as_text};
use crate::report::marker::posted_basis;
use crate::report::{Command, Discipline, Fact, LensOutcome, LensStatus, Report, Split};
use crate::support::pool;

const MAX_PRAISE: usize = 3;
/// Of one lens's checks. Each finding is compared with every other in its file.
const MAX_CHECKED: usize = 2_000;

pub struct Examination<'a> {
    subject: &'a Subject,
    code: &'a Code<'a>,
    /// For each lens, what it gives a model, if that was worth working out.
    assignments: Vec<Option<Result<Assignment<'a>, NotRun>>>,
    candidates: Vec<Candidate>,
    read_by_model: HashSet<String>,
    /// The files that some reader was to read, and did not.
    left_unread: HashSet<String>,
    /// All but the findings and the files, which are worked out at the end.
    draft: Report,
}

/// Of one lens. A part is `None` if the lens lacks it, or it was not wanted.
#[derive(Default)]
struct Prepared<'a> {
    checked: Option<Result<Checked, LensStatus>>,
    assignment: Option<Result<Assignment<'a>, NotRun>>,
}

impl<'a> Examination<'a> {
    /// Runs the checks of every selected lens. `code` is that of the subject's change.
    pub fn check(
        subject: &'a Subject,
        code: &'a Code<'a>,
        command: Command,
        has_model: bool,
    ) -> Self {
        let change = &subject.change;
        let mut obstacles = [&change.obstacles[..], &subject.memory.obstacles].concat();
        obstacles.extend(change.encoding_obstacle());
        obstacles.extend(read_as_text(change).map(Into::into));
        let draft = Report { obstacles, ..blank_report(change, command) };
        let mut this = Self {
            subject,
            code,
            assignments: Vec::new(),
            candidates: Vec::new(),
            read_by_model: HashSet::new(),
            left_unread: HashSet::new(),
            draft,
        };
        for (lens, Prepared { checked, assignment }) in
            lens::ALL.iter().zip(this.prepare(has_model))
        {
            // Why a lens in which no check ran has nothing from a model either, so far.
            let unread = match &assignment {
                Some(Err(not_run @ (NotRun::Skip(_) | NotRun::Unavailable(_)))) => not_run.into(),
                _ => LensStatus::NoModel,
            };
            this.assignments.push(assignment);
            let (checks, model) = match checked {
                _ if !subject.selects(lens) => (LensStatus::Unselected, LensStatus::Unselected),
                None => (LensStatus::None, unread),
                Some(Err(part)) => (part, unread),
                Some(Ok(checked)) => {
                    this.take_checked(lens, checked);
                    (LensStatus::Ran, LensStatus::NoModel)
                }
            };
            let Lens { id, title, properties, .. } = **lens;
            this.draft.lenses.push(LensOutcome { id, title, checks, model, properties });
        }
        this.take_imported(&subject.imported);
        this
    }

    /// Has the model review the change through the selected lenses.
    pub fn read(&mut self, models: &Models) {
        let assigned = lens::ALL.iter().zip(&self.assignments);
        let subjects = assigned.filter_map(|(lens, it)| {
            Some(engine::AssignedLens { lens, assignment: it.as_ref()?.as_ref().ok()? })
        });
        let subjects = subjects.collect_vec();
        let has_failed =
            self.assignments.iter().flatten().any(|it| matches!(it, Err(NotRun::Git(_))));
        let mut outcome = match subjects.is_empty() {
            true => engine::Outcome::default(),
            false => Engine {
                context: &self.context(),
                lenses: &subjects,
                has_every_lens: !has_failed,
                effort: self.subject.selection.effort,
                focus: self.subject.selection.focus.as_ref(),
                models,
                incremental: self.continuity(),
            }
            .run(),
        };
        for (lens, assignment) in self.draft.lenses.iter_mut().zip(&self.assignments) {
            let troubles = outcome.failures.remove(lens.id).into_iter().flatten();
            match assignment {
                Some(Ok(_)) => {
                    lens.model = troubles.fold(LensStatus::Ran, |part, it| it.after(part))
                }
                Some(Err(not_run)) => lens.model = not_run.into(),
                None => {}
            }
        }
        if self.draft.command == Command::Panel {
            // The panel presents what its readers said, in their words.
            for finding in outcome.candidates.iter_mut().flatten() {
                finding.body = finding.original_body.take().unwrap_or(finding.body.clone());
            }
            self.draft.synthesis = outcome.summary;
        }
        self.candidates.extend(outcome.candidates);
        (self.read_by_model, self.left_unread) = (outcome.read, outcome.unread);
        (self.draft.reread, self.draft.basis) = (outcome.reread, outcome.basis);
        self.draft.praise.extend(outcome.praise);
        self.draft.obstacles.extend(outcome.obstacles);
        self.take_assessment(outcome.assessment);
    }

    pub fn discipline(&self) -> &Discipline {
        &self.draft.discipline
    }

    /// The report if the run stops here, before the model has read anything.
    pub fn stopped_report(&self, models: &Models) -> Report {
        let mut report = self.report(Some(models));
        for lens in report.lenses.iter_mut().filter(|lens| lens.model == LensStatus::NoModel) {
            lens.model = LensStatus::Skipped(
                "the model has not been asked, since the change is over the size limit".into(),
            );
        }
        report
    }

    /// The report on all that has been done so far.
    pub fn report(&self, models: Option<&Models>) -> Report {
        let Subject { change, settings, .. } = self.subject;
        let is_review = self.draft.command == Command::Review;
        let policy = Policy {
            cut: settings.thresholds.confidence,
            max_suggestions: settings.thresholds.suggestions,
            on_disagreement: if is_review {
                Disagreement::Weaken
            } else {
                Disagreement::KeepDissent
            },
        };
        let probe = |finding: &Finding| {
            is_review.then(|| verify::prevalence(finding, change, self.code))?
        };
        let consolidated = finding::consolidate(self.candidates.clone(), policy, probe);

        let is_said = |text: &&_| !["", "none", "n/a"].contains(&normalised(text).as_str());
        let said = |texts: &[_]| texts.iter().filter(is_said).unique().cloned().collect_vec();
        let files = change.files.iter().sorted_by_key(|file| {
            let size = file.diff().map_or(0, |diff| diff.size());
            (file.diff().is_none(), file.role, std::cmp::Reverse(size))
        });
        let accounting = ReadingRecord {
            subject: self.subject,
            lenses: &self.draft.lenses,
            read_by_model: &self.read_by_model,
            left_unread: &self.left_unread,
        };
        let mut report = Report {
            findings: consolidated.findings,
            dropped: consolidated.dropped,
            files: files.map(|file| accounting.file_outcome(file, models)).collect(),
            praise: said(&self.draft.praise).into_iter().take(MAX_PRAISE).collect(),
            obstacles: said(&self.draft.obstacles),
            ..self.draft.clone()
        };
        if models.is_some() {
            let unseen = accounting.unseen_code();
            report.has_unseen_code = !unseen.is_empty();
            report.obstacles.extend(unseen);
            accounting.fail_for_withheld_rules(&mut report);
        }
        report
    }

    fn continuity(&self) -> IncrementalInputs {
        let Subject { change, selection, .. } = self.subject;
        IncrementalInputs {
            inputs: self.subject.lasting_inputs(),
            posted: change.pull.as_ref().and_then(|pull| posted_basis(pull, self.draft.command)),
            is_from_scratch: selection.is_from_scratch,
        }
    }

    fn context(&self) -> Context<'a> {
        let Subject { change, settings, memory, team_rules, imported, .. } = self.subject;
        Context {
            change,
            code: self.code,
            settings,
            memory,
            team_rules,
            coverage: &imported.coverage,
        }
    }

    fn verifier(&self) -> Verifier<'_> {
        Verifier {
            change: &self.subject.change,
            code: self.code,
            settings: &self.subject.settings,
            memory: &self.subject.memory,
        }
    }

    /// The work of every lens that needs no model, side by side: much of it is waiting for git.
    fn prepare(&self, has_model: bool) -> Vec<Prepared<'a>> {
        let context = &self.context();
        let prepare = |lens: &Lens| {
            let checked =
                lens.check.map(|check| (check.run)(context).map_err(|it| LensStatus::from(&it)));
            let is_needed = has_model || !matches!(checked, Some(Ok(_)));
            Prepared { checked, assignment: is_needed.then(|| lens.assignment(context)) }
        };
        let crashed = |_| Prepared {
            checked: Some(Err(LensStatus::Failed(
                "it crashed; please report this as a bug".into(),
            ))),
            assignment: None,
        };
        // Each thread costs memory. The slow ones start first.
        let lenses = lens::ALL.iter().filter(|lens| self.subject.selects(lens));
        let lenses = lenses.sorted_by_key(|lens| !lens.properties.is_slow_to_prepare).collect_vec();
        let prepared = pool::each(pool::cores(8) + 2, &lenses, |lens| {
            (lens.id, catch_unwind(AssertUnwindSafe(|| prepare(lens))).unwrap_or_else(crashed))
        });
        let mut prepared: HashMap<_, _> = prepared.into_iter().collect();
        lens::ALL.iter().map(|lens| prepared.remove(lens.id).unwrap_or_default()).collect()
    }

    fn take_checked(&mut self, lens: &Lens, checked: Checked) {
        let admitted = checked.findings.into_iter().map(|mut finding| {
            finding.lenses.insert(lens.id);
            self.verifier().admit(finding)
        });
        let worst_first = admitted.sorted_by_key(|it| it.as_ref().map(|it| it.class).map_err(drop));
        if worst_first.len() > MAX_CHECKED {
            let (total, id) = (worst_first.len(), lens.id);
            let note = format!("Only {MAX_CHECKED} of the {total} findings of `{id}` are listed.");
            self.draft.obstacles.push(note.into());
        }
        self.candidates.extend(worst_first.take(MAX_CHECKED));
        let fact = |(topic, text)| Fact { lens: lens.id, topic, text };
        self.draft.facts.extend(checked.facts.into_iter().map(fact));
        self.draft.obstacles.extend(checked.obstacles);
        self.draft.discipline.size = checked.size.or(self.draft.discipline.size.take());
    }

    fn take_imported(&mut self, imported: &Imported) {
        for finding in &imported.findings {
            self.candidates.push(self.verifier().admit(finding.clone()));
        }
        let fact = |text| Fact { lens: finding::IMPORTED, topic: "Linters", text };
        self.draft.facts.extend(imported.facts.iter().unique().cloned().map(fact));
        self.draft.obstacles.extend_from_slice(&imported.obstacles);
        self.draft.tools.clone_from(&imported.tools);
    }

    fn take_assessment(&mut self, assessment: Assessment) {
        let ran = self.draft.lenses.iter().filter(|lens| lens.model == LensStatus::Ran);
        let has_scope = ran.clone().any(|lens| lens.properties.judges_scope);
        let has_size = ran.clone().any(|lens| lens.properties.judges_size);
        self.draft.overview = assessment.overview;
        let discipline = &mut self.draft.discipline;
        discipline.scope = assessment.category.filter(|_| has_scope);
        if let Some(size) = discipline.size.as_mut().filter(|_| has_size && assessment.mechanical) {
            size.mechanical = true;
            self.candidates =
                std::mem::take(&mut self.candidates).into_iter().map(excuse_size).collect();
        }
        if !discipline.passes() && discipline.splits.is_empty() {
            let is_changed = |path: &String| self.subject.change.file(path).is_some();
            let splits = assessment.splits.into_iter().map(|split| Split {
                goal: split.goal,
                paths: split.paths.into_iter().filter(is_changed).collect(),
            });
            discipline.splits = splits.collect();
        }
    }
}

fn excuse_size(candidate: Candidate) -> Candidate {
    candidate.and_then(|finding| match finding.rule.kind == finding::Kind::Measure {
        true => Err(Box::new(Dropped { finding, reason: Reason::Mechanical })),
        false => Ok(finding),
    })
}

fn normalised(text: &crate::support::redact::Redacted) -> String {
    text.trim().trim_end_matches('.').to_lowercase()
}
