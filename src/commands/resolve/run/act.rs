//! Performs each step. Any of them can be cut short and done again.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::{Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::{Fixed, Task};
use crate::commands::resolve::inbox;
use crate::commands::resolve::inputs::Resolve;
use crate::commands::resolve::requests::{self, OpenRequest};
use crate::commands::resolve::state::{Asker, Stage};
use crate::commands::resolve::step::{REFACTOR_CYCLE, Step};
use crate::commands::resolve::triage::Triage;
use crate::engine::conversation::excerpts;
use crate::feedback::{Assessor, Feedback};
use crate::publish;
use crate::repo::change::Change;
use crate::repo::code::Code;
use crate::repo::git::{Git, Oid};
use crate::repo::prompt::PromptGate;

/// How soon a waiting run notices work from a second terminal.
const WAKE_INTERVAL: Duration = Duration::from_millis(250);
const MAX_DIFF_TOKENS: usize = 6_000;
const STYLE: &str = "natural and direct; the reply is final, so it asks the reviewer nothing";

impl Run<'_> {
    pub fn perform(&mut self, step: Step, observed: &Observation) -> Result<(), StepError> {
        let (Resolve { forge, store, .. }, snapshot) = (self.inputs, &observed.snapshot);
        match step {
            Step::NotePush => self.state.note_push(),
            Step::Adopt => self.adopt(observed)?,
            Step::NoteRemoval(index) => self.state.items[index].stage = Stage::Removed,
            Step::Triage(keys) => self.triage(&keys, observed)?,
            Step::Fix(index) => self.fix(index, observed)?,
            Step::Defer(index) => self.defer(index, observed)?,
            Step::Answer(index) => self.answer(index, observed)?,
            Step::Rebase => self.rebase(observed)?,
            Step::TryGates => self.try_gates()?,
            Step::Gate => self.run_gates(observed)?,
            Step::Push => self.push(observed)?,
            Step::RecordEvidence => {
                let Some((key, text)) = self.evidence(&snapshot.base) else { return Ok(()) };
                let number = observed.facts.pull.id.number;
                publish::upsert_section(*forge, *store, number, &key, &text)?;
                // Should something keep taking the section out again, this ends the loop.
                self.state.branch_moves += 1;
            }
            Step::RequestReview => {
                self.state.note_request(snapshot, Asker::Unsure);
                self.save()?;
                publish::request_review(*forge, *store, &observed.facts.pull)?;
                self.state.note_request(snapshot, Asker::Us);
            }
            Step::NotePendingReview => self.state.note_request(snapshot, Asker::Unsure),
            Step::Wait(wait) => {
                self.state.note_wait(wait, snapshot);
                self.save()?;
                self.sleep(observed);
            }
            Step::Fetch | Step::End(_) => {}
        }
        Ok(())
    }

    pub fn triage(&mut self, keys: &[String], observed: &Observation) -> Result<(), StepError> {
        let Resolve { forge, models, options, .. } = self.inputs;
        let mut new = requests::open(observed.facts.sources(), &self.state, &self.trust);
        new.retain(|(key, _)| keys.contains(key));
        let (at_head, at_tip) =
            (self.change_at(&observed.facts.pull.head, observed)?, self.tip_for_a_model(observed)?);
        let code = Code::new(&at_tip);
        let assessor = models.map(|(models, web)| Assessor {
            change: &at_tip,
            code: &code,
            models,
            web,
            // They change from poll to poll, which would put the same question anew each time.
            checks: None,
            issues: &self.inputs.pull.linked_issues,
            settings: &self.inputs.subject.settings,
            style: STYLE,
        });
        let triage = Triage {
            discussion: observed.facts.discussion(),
            trust: &self.trust,
            state: &self.state,
            forge: *forge,
            added: &observed.facts.added,
            at_head: &at_head,
            code_at_head: &Code::new(&at_head),
            assessor,
            has_agent: options.agent.is_some(),
        };
        let (items, advisories) = triage.items(&new)?;
        let bodies = new.iter().filter_map(|(_, request)| match request {
            OpenRequest::Feedback(it @ (Feedback::Review(_) | Feedback::Comment(_))) => {
                Some(it.url().to_owned())
            }
            _ => None,
        });
        let read_again = bodies.collect_vec();
        self.state.advisories.retain(|old| !read_again.contains(&old.url));
        self.state.advisories.extend(advisories);
        let mut items = items.into_iter().into_group_map_by(|item| item.request.clone());
        for key in keys {
            self.state.note_triage(key, items.remove(key).unwrap_or_default());
        }
        Ok(())
    }

    fn fix(&mut self, index: usize, observed: &Observation) -> Result<(), StepError> {
        let item = &self.state.items[index];
        let Stage::Queued(task) = &item.stage else { return Ok(()) };
        let change = self.tip_for_a_model(observed)?;
        let files =
            change.files.iter().sorted_by_key(|file| task.path.as_ref() != Some(&file.path));
        let code = Code::new(&change);
        let gate = PromptGate::new(&code, &self.inputs.subject.settings);
        let task = Task {
            consider_refactor: self.state.cycles() + 1 >= REFACTOR_CYCLE,
            diff: Some(excerpts(gate, files, MAX_DIFF_TOKENS)),
            ..task.clone()
        };
        let stage = match self.with_fixer(|fixer| fixer.fix(&task, &self.state.tip)) {
            Ok(Fixed::Commit { commit, .. }) if item.is_advice && undoes(self.git(), &commit, &observed.snapshot.commits) => {
                Stage::Blocked("this advice goes in circles: following it would undo an earlier fix; settle it by hand".into())
            }
            Ok(Fixed::Commit { commit, summary, evidence }) => {
                self.state.note_tip(commit);
                Stage::Committed { summary, evidence }
            }
            Ok(Fixed::NothingToDo(why)) => Stage::Handled(why),
            Err(StepError::Blocked(why)) => Stage::Blocked(why),
            Err(error) => return Err(error),
        };
        self.state.items[index].stage = stage;
        Ok(())
    }

    fn sleep(&self, observed: &Observation) {
        let Resolve { options, store, .. } = self.inputs;
        let (started, pause) = (Instant::now(), options.poll.min(options.timeout));
        let has_new_work = || {
            inbox::is_abort_wanted(*store, &observed.facts.pull.id)
                || inbox::read(*store, observed.facts.pull.id.number)
                    .is_ok_and(|added| added != observed.facts.added)
        };
        while let Some(left) = pause.checked_sub(started.elapsed()).filter(|_| !has_new_work()) {
            thread::sleep(left.min(WAKE_INTERVAL));
        }
    }

    fn tip_for_a_model(&self, observed: &Observation) -> Result<Change, StepError> {
        let change = self.change_at(&self.state.tip, observed)?;
        Ok(change.ignoring(|path| self.inputs.subject.settings.ignores_path(path)))
    }
}

/// Whether `commit` takes a file back to what it was before one of our `earlier` commits.
fn undoes(git: &Git, commit: &Oid, earlier: &[(String, Oid)]) -> bool {
    let versions = |commit: &Oid, field: usize| {
        let listing = git
            .call(["diff-tree", "-r", "--no-commit-id", commit.as_str()])
            .probe()
            .unwrap_or_default();
        let version = |line: &str| {
            Some((line.split_once('\t')?.1.to_owned(), line.split(' ').nth(field)?.to_owned()))
        };
        listing.lines().filter_map(version).collect_vec()
    };
    let before: HashSet<_> = earlier.iter().flat_map(|(_, commit)| versions(commit, 2)).collect();
    versions(commit, 3).iter().any(|version| before.contains(version))
}
