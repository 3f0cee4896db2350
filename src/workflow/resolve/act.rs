//! Carries out each step. Any of them can be cut short and done again.

use std::collections::HashSet;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::observe::Seen;
use super::requests::Request;
use super::state::{Asker, Done, Item, Stage};
use super::step::{MAX_CYCLES, REFACTOR_CYCLE, Step};
use super::triage::Triage;
use super::{Resolve, Run, failed, inbox, release, requests};
use crate::ask::excerpts;
use crate::assess::Assessor;
use crate::change::{Account, Capability, Change, PullRequest, Thread};
use crate::code::Code;
use crate::fix::{self, Fixed, Fixer, Halt, Task, Workspace};
use crate::forge;
use crate::git::{Git, Oid};
use crate::marker::{Marker, ThreadMarker, fingerprint};
use crate::outcome::{Fate, Plan, ThreadWrite, Write};
use crate::publish::{self, Approved, Destination, Pushed};
use crate::render::inert;
use crate::workflow::unsent::Unsent;

/// How soon a waiting run notices work from a second terminal.
const WAKE_INTERVAL: Duration = Duration::from_millis(250);
const MAX_DIFF_TOKENS: usize = 6_000;
const STYLE: &str = "natural and direct; the reply is final, so it asks the reviewer nothing";

impl Run<'_> {
    pub(super) fn carry_out(&mut self, step: Step, seen: &Seen) -> Result<(), Halt> {
        let (Resolve { forge, store, .. }, now) = (self.of, &seen.snapshot);
        match step {
            Step::NotePush => self.state.note_push(),
            Step::Adopt => self.adopt(seen)?,
            Step::NoteRemoval(index) => self.state.items[index].stage = Stage::Removed,
            Step::Triage(keys) => self.triage(&keys, seen)?,
            Step::Fix(index) => self.fix(index, seen)?,
            Step::Defer(index) => self.defer(index, seen)?,
            Step::Answer(index) => self.answer(index, seen)?,
            Step::Rebase => {
                let tip = self.with_fixer(|it| {
                    it.workspace.rebase(&self.state.tip, &now.base, &|conflict| {
                        it.resolve_conflict(conflict)
                    })
                })?;
                self.retriage_if_dropped(&now.commits, &tip, &now.base)?;
                self.state.note_rebase(tip);
            }
            Step::Gate => {
                let runs = self.with_fixer(|fixer| fixer.run_gates(&self.state.tip, &now.base))?;
                self.state.release = release::check(&self.change_at(&self.state.tip, seen)?);
                self.state.gated = Some((self.state.tip.clone(), runs));
            }
            Step::Push => self.push(seen)?,
            Step::RecordEvidence => {
                let Some((key, text)) = self.evidence(&now.base) else { return Ok(()) };
                publish::keep_section(*forge, *store, seen.pull.id.number, &key, &text)
                    .map_err(halt)?;
                // Should something keep taking the section out again, this ends the loop.
                self.state.upsets += 1;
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

    pub(super) fn triage(&mut self, keys: &[String], seen: &Seen) -> Result<(), Halt> {
        let Resolve { forge, models, options, person, .. } = self.of;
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
            style: STYLE,
        });
        let triage = Triage {
            pull: &seen.pull,
            state: &self.state,
            forge: *forge,
            at_head: &Code::new(&at_head),
            assessor,
            has_agent: options.agent.is_some(),
            can_write: &|account| self.has_write_access(account, &seen.pull),
            progress: *person,
        };
        let (items, advisories) = triage.items(&new)?;
        let bodies = new.iter().filter_map(|(_, request)| match request {
            Request::Body(review) => Some(review.url.clone()),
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

    fn fix(&mut self, index: usize, seen: &Seen) -> Result<(), Halt> {
        let item = &self.state.items[index];
        let Stage::Queued(task) = &item.stage else { return Ok(()) };
        let change = self.tip_for_a_model(seen)?;
        let files =
            change.files.iter().sorted_by_key(|file| task.path.as_ref() != Some(&file.path));
        let task = Task {
            consider_refactor: self.state.cycles() + 1 >= REFACTOR_CYCLE,
            diff: Some(excerpts(files, MAX_DIFF_TOKENS).into()),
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
            Err(Halt::Blocked(why)) => Stage::Blocked(why),
            Err(halt) => return Err(halt),
        };
        self.state.items[index].stage = stage;
        Ok(())
    }

    fn answer(&mut self, index: usize, seen: &Seen) -> Result<(), Halt> {
        let item = &self.state.items[index];
        let (text, done) = match item.stage.clone() {
            Stage::Explaining(reply) => (inert::blocks(&reply), Done::Explained(reply)),
            Stage::Handled(reply) => (inert::blocks(&reply), Done::Handled(reply)),
            Stage::Committed { summary, evidence } => {
                let commit = seen.snapshot.commits.iter().find(|(id, _)| *id == item.id);
                let commit = commit.map(|(_, commit)| commit.as_str()).unwrap_or_default();
                (
                    format!("fixed - {} ({commit})", inert::line(&summary)),
                    Done::Fixed { summary, evidence },
                )
            }
            _ => return Ok(()),
        };
        self.settle(index, &text, done, seen)
    }

    /// Replies, then resolves, or leaves both to the user where the forge allows neither. A thread
    /// that has moved on since is left to its newer item.
    pub(super) fn settle(
        &mut self,
        index: usize,
        text: &str,
        done: Done,
        seen: &Seen,
    ) -> Result<(), Halt> {
        let (Resolve { forge, store, .. }, item) = (self.of, &mut self.state.items[index]);
        let thread =
            item.thread.as_ref().filter(|_| seen.snapshot.requests.contains(&item.request));
        let thread = thread.and_then(|id| seen.pull.thread(id));
        if !seen.pull.can(Capability::Reply) {
            Unsent::keep(&seen.pull, *store, thread.map(|it| (it, text.into()))).map_err(failed)?;
        } else if let Some(thread) = thread {
            let at = ThreadWrite::new(thread, &item.id, &item.title);
            // By the item alone, so that the reply is known again whatever has changed around it.
            let marker =
                ThreadMarker { write: fingerprint(&[&item.id]), ..ThreadMarker::default() };
            let reply = Write::Reply { at: at.clone(), body: Marker::Thread(marker).sign(text) };
            let plan = Plan::new(
                &seen.pull,
                [reply].into_iter().chain(thread.can_resolve.then_some(Write::Resolve(at))),
            );
            let Some(approved) = Approved::by_standing_consent(&plan) else { return Ok(()) };
            let ledger = match publish::publish(approved, *forge, *store) {
                // The next look sees why, and this item is still to be answered.
                Err(publish::Error::HeadMoved | publish::Error::NotOpen(_)) => return Ok(()),
                ledger => ledger.map_err(halt)?,
            };
            if let Some(failure) = ledger.iter().find(|posting| posting.fate == Fate::Failed) {
                return Err(Halt::Failed(failure.note.clone().unwrap_or_default()));
            }
            item.is_resolved = ledger.get(1).is_some_and(|posting| posting.fate != Fate::Refused);
            if !item.is_resolved {
                self.notes.push(
                    format!(
                        "{} is answered, but this account may not resolve it.",
                        thread.root.url
                    )
                    .into(),
                );
            }
        }
        item.stage = Stage::Done(done);
        Ok(())
    }

    fn push(&mut self, seen: &Seen) -> Result<(), Halt> {
        let to = Destination::of(&seen.pull).map_err(Halt::Blocked)?;
        self.state.pushing = Some(self.state.tip.clone());
        self.save()?;
        match publish::push(self.of.remote, &to, &self.state.tip, &self.state.start)? {
            Pushed::Done => self.state.note_push(),
            Pushed::LeaseLost => self.state.upsets += 1,
        }
        Ok(())
    }

    fn adopt(&mut self, seen: &Seen) -> Result<(), Halt> {
        let now = &seen.snapshot;
        let in_start = fix::items_in(self.git(), &now.base, &self.state.start).unwrap_or_default();
        let ours = self.state.unpushed(&now.commits, &in_start).into_iter().cloned().collect_vec();
        let replay = |it: &Fixer| {
            it.workspace.replay(&ours, &now.branch, &|conflict| it.resolve_conflict(conflict))
        };
        let tip = match (!ours.is_empty()).then(|| self.with_fixer(replay)) {
            // Our fixes can be made again on their code, and the old commits stay under our refs.
            None | Some(Err(Halt::Blocked(_))) => now.branch.clone(),
            Some(replayed) => replayed?,
        };
        let replayed =
            now.commits.iter().filter(|(_, commit)| ours.contains(commit)).cloned().collect_vec();
        self.retriage_if_dropped(&replayed, &tip, &now.base)?;
        self.state.note_adoption(now.branch.clone(), tip, MAX_CYCLES);
        Ok(())
    }

    /// A commit that we could not carry over was removed by nobody, so its request is weighed afresh.
    fn retriage_if_dropped(
        &mut self,
        carried: &[(String, Oid)],
        tip: &Oid,
        base: &Oid,
    ) -> Result<(), Halt> {
        let kept = fix::items_in(self.git(), base, tip)?;
        let has =
            |commits: &[(String, Oid)], item: &Item| commits.iter().any(|(id, _)| *id == item.id);
        self.state.forget(|item| {
            matches!(item.stage, Stage::Committed { .. }) && has(carried, item) && !has(&kept, item)
        });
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
        work: impl FnOnce(&Fixer) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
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

    pub(super) fn workspace(&self) -> Result<&Workspace, Halt> {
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

    fn change_at(&self, commit: &Oid, seen: &Seen) -> Result<Change, Halt> {
        let Change { policy, purpose, .. } = &self.of.subject.change;
        // The API may name a head that has been replaced, and that we never fetched.
        let commit = self.git().resolve(commit.as_str()).unwrap_or(self.state.start.clone());
        let change = Change::branch(self.git(), &seen.snapshot.base, &commit, None, policy.clone())
            .map_err(failed)?;
        Ok(Change { purpose: purpose.clone(), ..change })
    }

    fn tip_for_a_model(&self, seen: &Seen) -> Result<Change, Halt> {
        let change = self.change_at(&self.state.tip, seen)?;
        Ok(change.ignoring(|path| self.of.subject.settings.ignores_path(path)))
    }

    fn has_write_access(&self, account: &Account, pull: &PullRequest) -> Result<bool, Halt> {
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

fn halt(error: publish::Error) -> Halt {
    use publish::Error::{Forge, NoCopilot, NoRoom};
    match error {
        NoCopilot { .. } | NoRoom | Forge(forge::Error::PendingReview) => {
            Halt::Blocked(error.to_string().into())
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
