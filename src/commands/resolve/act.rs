//! Carries out each step. Any of them can be cut short and done again.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::fix::{Fixed, Fixer, StepError, Task, Workspace};
use super::observe::Seen;
use super::requests::{self, OpenRequest};
use super::state::{Asker, Stage};
use super::step::{REFACTOR_CYCLE, Step};
use super::text::is_evidence;
use super::triage::Triage;
use super::{Resolve, Run, failed, inbox, release};
use crate::engine::conversation::excerpts;
use crate::feedback::Assessor;
use crate::repo::change::{Account, Change, PullRequest, Thread};
use crate::repo::code::Code;
use crate::repo::git::{Git, Oid};
use crate::repo::prompt::PromptGate;
use crate::{forge, publish};

/// How soon a waiting run notices work from a second terminal.
const WAKE_INTERVAL: Duration = Duration::from_millis(250);
const MAX_DIFF_TOKENS: usize = 6_000;
const STYLE: &str = "natural and direct; the reply is final, so it asks the reviewer nothing";

impl Run<'_> {
    pub(super) fn carry_out(&mut self, step: Step, seen: &Seen) -> Result<(), StepError> {
        let (Resolve { forge, store, .. }, now) = (self.of, &seen.snapshot);
        match step {
            Step::NotePush => self.state.note_push(),
            Step::Adopt => self.adopt(seen)?,
            Step::NoteRemoval(index) => self.state.items[index].stage = Stage::Removed,
            Step::Triage(keys) => self.triage(&keys, seen)?,
            Step::Fix(index) => self.fix(index, seen)?,
            Step::Defer(index) => self.defer(index, seen)?,
            Step::Answer(index) => self.answer(index, seen)?,
            Step::Rebase => self.rebase(seen)?,
            Step::Gate => {
                let runs = self.with_fixer(|fixer| fixer.run_gates(&self.state.tip, &now.base))?;
                self.state.release = release::check(&self.change_at(&self.state.tip, seen)?);
                self.state.gated = Some((self.state.tip.clone(), runs));
                self.state.gated_base = Some(now.base.clone());
            }
            Step::Push => self.push(seen)?,
            Step::RecordEvidence => {
                let Some((key, text)) = self.evidence(&now.base) else { return Ok(()) };
                let number = seen.pull.id.number;
                publish::upsert_section(*forge, *store, number, &key, &text, is_evidence)
                    .map_err(halt)?;
                // Should something keep taking the section out again, this ends the loop.
                self.state.branch_moves += 1;
            }
            Step::RequestReview => {
                self.state.note_request(now, Asker::Unsure);
                self.save()?;
                publish::request_copilot(*forge, *store, &seen.pull).map_err(halt)?;
                self.state.note_request(now, Asker::Us);
            }
            Step::NotePendingReview => self.state.note_request(now, Asker::Unsure),
            Step::Wait(wait) => {
                self.state.note_wait(wait, now);
                self.save()?;
                self.sleep(seen);
            }
            Step::Fetch | Step::End(_) => {}
        }
        Ok(())
    }

    pub(super) fn triage(&mut self, keys: &[String], seen: &Seen) -> Result<(), StepError> {
        let Resolve { forge, models, options, .. } = self.of;
        let mut new = requests::open(&seen.pull, &seen.checks, &self.state, &seen.added);
        new.retain(|(key, _)| keys.contains(key));
        let (at_head, at_tip) =
            (self.change_at(&seen.pull.head, seen)?, self.tip_for_a_model(seen)?);
        let code = Code::new(&at_tip);
        let assessor = models.map(|(models, web)| Assessor {
            change: &at_tip,
            code: &code,
            models,
            web,
            // They change from poll to poll, which would put the same question anew each time.
            checks: None,
            issues: &self.of.pull.linked_issues,
            settings: &self.of.subject.settings,
            style: STYLE,
        });
        let triage = Triage {
            pull: &seen.pull,
            state: &self.state,
            forge: *forge,
            added: &seen.added,
            at_head: &at_head,
            code_at_head: &Code::new(&at_head),
            assessor,
            has_agent: options.agent.is_some(),
            can_write: &|account| self.has_write_access(account, &seen.pull),
        };
        let (items, advisories) = triage.items(&new)?;
        let bodies = new.iter().filter_map(|(_, request)| match request {
            OpenRequest::Body(review) => Some(review.url.clone()),
            OpenRequest::Conversation(comment) => Some(comment.url.clone()),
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

    fn fix(&mut self, index: usize, seen: &Seen) -> Result<(), StepError> {
        let item = &self.state.items[index];
        let Stage::Queued(task) = &item.stage else { return Ok(()) };
        let change = self.tip_for_a_model(seen)?;
        let files =
            change.files.iter().sorted_by_key(|file| task.path.as_ref() != Some(&file.path));
        let code = Code::new(&change);
        let gate = PromptGate::new(&code, &self.of.subject.settings);
        let task = Task {
            consider_refactor: self.state.cycles() + 1 >= REFACTOR_CYCLE,
            diff: Some(excerpts(gate, files, MAX_DIFF_TOKENS)),
            ..task.clone()
        };
        let stage = match self.with_fixer(|fixer| fixer.fix(&task, &self.state.tip)) {
            Ok(Fixed::Commit { commit, .. }) if item.is_advice && undoes(self.git(), &commit, &seen.snapshot.commits) => {
                Stage::Blocked("this advice goes in circles: following it would undo an earlier fix; settle it by hand".into())
            }
            Ok(Fixed::Commit { commit, summary, evidence }) => {
                self.state.tip = commit;
                Stage::Committed { summary, evidence }
            }
            Ok(Fixed::NothingToDo(why)) => Stage::Handled(why),
            Err(StepError::Blocked(why)) => Stage::Blocked(why),
            Err(halt) => return Err(halt),
        };
        self.state.items[index].stage = stage;
        Ok(())
    }

    fn sleep(&self, seen: &Seen) {
        let Resolve { options, store, .. } = self.of;
        let (started, pause) = (Instant::now(), options.poll.min(options.timeout));
        let has_new_work =
            || inbox::read(*store, seen.pull.id.number).is_ok_and(|added| added != seen.added);
        while let Some(left) = pause.checked_sub(started.elapsed()).filter(|_| !has_new_work()) {
            thread::sleep(left.min(WAKE_INTERVAL));
        }
    }

    pub(super) fn with_fixer<T>(
        &self,
        work: impl FnOnce(&Fixer) -> Result<T, StepError>,
    ) -> Result<T, StepError> {
        let Resolve { subject, store, models, env, options, person, .. } = self.of;
        work(&Fixer {
            workspace: self.workspace()?,
            gates: &self.gates,
            settings: &subject.settings,
            models: models.map(|(models, _)| models),
            agent: options.agent.as_deref(),
            env,
            gate_timeout: options.gate_timeout,
            store: *store,
            epoch: self.state.epoch,
            may_run: &|command| person.allows(command),
            status: &|doing| person.status(doing),
        })
    }

    pub(super) fn workspace(&self) -> Result<&Workspace, StepError> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace);
        }
        let name = format!("pull-{}", self.of.pull.id.number);
        let opened = Workspace::open(self.git(), self.of.folder, &name)?;
        Ok(self.workspace.get_or_init(|| opened))
    }

    pub(super) fn git(&self) -> &Git {
        self.of.remote.git()
    }

    fn change_at(&self, commit: &Oid, seen: &Seen) -> Result<Change, StepError> {
        let Change { policy, purpose, .. } = &self.of.subject.change;
        // The API may name a head that has been replaced, and that we never fetched.
        let commit = self.git().resolve(commit.as_str()).unwrap_or(self.state.start.clone());
        let change = Change::branch(self.git(), &seen.snapshot.base, &commit, None, policy.clone())
            .map_err(failed)?;
        Ok(Change { purpose: purpose.clone(), ..change })
    }

    fn tip_for_a_model(&self, seen: &Seen) -> Result<Change, StepError> {
        let change = self.change_at(&self.state.tip, seen)?;
        Ok(change.ignoring(|path| self.of.subject.settings.ignores_path(path)))
    }

    fn has_write_access(&self, account: &Account, pull: &PullRequest) -> Result<bool, StepError> {
        if let Some(&known) = self.can_write.borrow().get(&account.login) {
            return Ok(known);
        }
        let can = match self.of.forge.can_write(&account.login) {
            // Only a writer may ask. For a fork's author, the forge's label on the comments must do.
            Err(forge::Error::Forbidden(_)) => {
                let comments = pull
                    .threads
                    .iter()
                    .flat_map(Thread::comments)
                    .chain(&pull.comments)
                    .map(|it| (&it.author, it.is_by_maintainer));
                let mut labels =
                    comments.chain(pull.reviews.iter().map(|it| (&it.author, it.is_by_maintainer)));
                labels.any(|(author, is_maintainer)| {
                    is_maintainer && author.as_ref() == Some(account)
                })
            }
            can => can.map_err(failed)?,
        };
        self.can_write.borrow_mut().insert(account.login.clone(), can);
        Ok(can)
    }
}

pub(super) fn halt(error: publish::Error) -> StepError {
    use publish::Error::{Forge, NoCopilot, NoRoom};
    match error {
        NoCopilot { .. } | NoRoom | Forge(forge::Error::PendingReview) => {
            StepError::Blocked(error.to_string().into())
        }
        _ => failed(error),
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
