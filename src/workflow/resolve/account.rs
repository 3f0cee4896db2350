//! Says what a run is doing and what it did, and leaves the user's checkout in order.

use itertools::Itertools;

use super::observe::Seen;
use super::state::{Done, Item, Stage};
use super::step::{Blocker, End, MAX_CYCLES, Step, Wait};
use super::{Run, requests};
use crate::change::{Capability, CheckState};
use crate::fix::{self, Halt};
use crate::git::Oid;
use crate::marker::fingerprint;
use crate::outcome::{Readiness, Resolution, Settled, Settlement};
use crate::redact::Redacted;
use crate::render;

impl Run<'_> {
    pub(super) fn describe(&self, step: &Step, seen: &Seen) -> String {
        let title = |index: &usize| &self.state.items[*index].title;
        let (tip, now) = (self.state.tip.short(), &seen.snapshot);
        match step {
            Step::NotePush | Step::NoteRemoval(_) | Step::NotePendingReview | Step::Fetch => {
                "looking again".to_owned()
            }
            Step::Adopt => {
                format!("starting from {}, which someone has pushed", now.branch.short())
            }
            Step::Triage(keys) => format!("weighing what is new ({})", keys.len()),
            Step::Fix(index) => format!("fixing: {}", title(index)),
            Step::Defer(index) => format!("deferring: {}", title(index)),
            Step::Answer(index) => format!("answering: {}", title(index)),
            Step::Rebase => format!("rebasing on {}", now.base.short()),
            Step::Gate => format!("running the gates on {tip}"),
            Step::Push => format!("pushing {tip}"),
            Step::RecordEvidence => "recording the evidence in the pull request's body".to_owned(),
            Step::RequestReview => format!("asking Copilot to review {tip}"),
            Step::Wait(wait) => format!("waiting for {}", self.awaited(*wait)),
            Step::End(end) => self.ending(*end).1.unwrap_or("reporting it ready".to_owned()),
        }
    }

    pub(super) fn account(&self, ended: Result<End, Halt>) -> Resolution {
        let (status, reason) = match ended {
            Ok(end) => self.ending(end),
            Err(Halt::Waiting) => (Readiness::Waiting, None),
            Err(Halt::Blocked(why)) => (Readiness::Blocked, Some(why.to_string())),
            Err(Halt::Failed(why)) => (Readiness::Failed, Some(why.to_string())),
        };
        self.resolution(status, reason)
    }

    fn ending(&self, end: End) -> (Readiness, Option<String>) {
        let blocked = |why: &str| (Readiness::Blocked, why.to_owned());
        let (status, reason) = match end {
            End::Ready => return (Readiness::Ready, None),
            End::Merged => return (Readiness::Merged, None),
            End::Closed => (
                Readiness::Closed,
                "it was closed without merging; reopen it, or go on without it".to_owned(),
            ),
            End::CycleCap => (
                Readiness::CycleCap,
                format!(
                    "{MAX_CYCLES} pushes have not settled it; review it by hand, and a push of yours starts the count afresh"
                ),
            ),
            End::Timeout(wait) => (
                Readiness::Timeout,
                format!(
                    "the time ran out waiting for {}; run the same command to wait again",
                    self.awaited(wait)
                ),
            ),
            End::Blocked(Blocker::Items) => blocked(
                "some requests need you; deal with them, or --waive ID, and run the same command again",
            ),
            End::Blocked(Blocker::Gates) => {
                blocked("a gate fails, so nothing is pushed; mend it, or correct --gate")
            }
            End::Blocked(Blocker::ChecksFail) => blocked(
                "a check fails, and was not mended; push a fix, or run it again if it passes by now",
            ),
            End::Blocked(Blocker::ChecksAwaitApproval) => blocked(
                "its checks await a maintainer's approval; run the same command once they have it",
            ),
            End::Blocked(Blocker::CopilotRefused) => blocked(
                "Copilot says that it could not review; try again later, or use --reviewer none",
            ),
            End::Blocked(Blocker::NeverStill) => blocked(
                "the branch, its base or its body keeps changing under this run; run it again when things are quiet",
            ),
        };
        (status, Some(reason))
    }

    fn awaited(&self, wait: Wait) -> String {
        let commit = self.state.start.short();
        let checks = self.seen.iter().flat_map(|seen| &seen.checks);
        let pending = checks
            .filter(|check| check.state == CheckState::Pending)
            .map(|check| &check.name)
            .take(3)
            .join(", ");
        match wait {
            Wait::Head => format!("the forge to show {commit}"),
            Wait::Checks if pending.is_empty() => format!("checks to register on {commit}"),
            Wait::Checks => format!("checks on {commit} ({pending})"),
            Wait::Review => format!("Copilot's review of {commit}"),
        }
    }

    pub(super) fn resolution(&self, status: Readiness, reason: Option<String>) -> Resolution {
        let (pull, state, models) =
            (self.of.pull, &self.state, self.of.models.map(|(models, _)| models));
        let now = self.seen.as_ref().map(|seen| &seen.snapshot);
        let runs = state
            .gated
            .iter()
            .filter(|(commit, _)| *commit == state.tip)
            .flat_map(|(_, runs)| runs);
        let passed =
            |command: &str| runs.clone().find(|run| run.command == command).map(|run| run.passed);
        let of_head = self.seen.iter().flat_map(|seen| {
            requests::copilot_reviews(&seen.pull)
                .chain(seen.pull.reviews.iter().filter(|it| !requests::is_copilot(&it.author)))
        });
        let current = of_head.map(|review| &review.url).collect_vec();
        let unpushed = (state.tip != state.start && status != Readiness::Merged)
            .then(|| format!("Work that is not yet pushed is kept at {}.", state.tip).into());
        let observed =
            self.seen.as_ref().map_or_else(std::time::SystemTime::now, |seen| seen.fetched);
        Resolution {
            pull: pull.id.to_string(),
            url: pull.url.clone(),
            status,
            reason: reason.map(Redacted::from),
            head: now.map_or(&pull.head, |now| &now.branch).to_string(),
            base: now.map_or(&pull.base_tip, |now| &now.base).to_string(),
            observed: humantime::format_rfc3339_seconds(observed).to_string(),
            cycles: state.pushed.len(),
            items: state.items.iter().filter_map(|item| self.settled(item)).collect(),
            gates: self
                .gates
                .iter()
                .map(|gate| (gate.command.as_str().into(), passed(&gate.command)))
                .collect(),
            advisories: state
                .advisories
                .iter()
                .filter(|it| current.contains(&&it.url))
                .unique_by(|it| &it.text)
                .cloned()
                .collect(),
            notes: self
                .notes
                .iter()
                .chain(self.seen.iter().flat_map(|seen| &seen.by_hand))
                .chain(&state.release)
                .cloned()
                .chain(unpushed)
                .unique()
                .collect(),
            queued: Vec::new(),
            due: models.map(|models| models.due()).unwrap_or_default(),
            usage: models.map(|models| models.usage()).unwrap_or_default(),
        }
    }

    /// `None` for one that was overtaken before anything was done about it.
    fn settled(&self, item: &Item) -> Option<Settled> {
        let now = self.seen.as_ref().map(|seen| &seen.snapshot);
        let is_open = now.is_some_and(|now| now.requests.contains(&item.request));
        let (outcome, detail) = match &item.stage {
            Stage::Done(_) if item.is_resolved && is_open => (
                Settlement::Blocked,
                "it was reopened; say in the thread what is still wanted".into(),
            ),
            Stage::Done(Done::Fixed { summary, .. }) => (Settlement::Fixed, summary.clone()),
            Stage::Done(Done::Explained(reply)) => (Settlement::Explained, reply.clone()),
            Stage::Done(Done::Handled(reply)) => (Settlement::AlreadyHandled, reply.clone()),
            Stage::Done(Done::Deferred { note, branch, .. }) => {
                (Settlement::Deferred, format!("`{branch}`, {note}").into())
            }
            Stage::Done(Done::Waived) => (Settlement::Waived, Redacted::default()),
            Stage::Committed { summary, .. } => (Settlement::Committed, summary.clone()),
            _ if !is_open => return None,
            Stage::Queued(task) => (Settlement::ToFix, task.plan.clone().unwrap_or_default()),
            Stage::Deferring(_) => (Settlement::ToDefer, Redacted::default()),
            Stage::Explaining(reply) | Stage::Handled(reply) => {
                (Settlement::ToAnswer, reply.clone())
            }
            Stage::Blocked(why) => (Settlement::Blocked, why.clone()),
            Stage::Removed => (
                Settlement::Blocked,
                "someone took our commit for it out of the branch, so it is not put back".into(),
            ),
        };
        let commit = now.and_then(|now| now.commits.iter().find(|(id, _)| *id == item.id));
        let Item { id, title, url, .. } = item.clone();
        Some(Settled {
            id,
            title,
            url,
            outcome,
            detail,
            commit: commit.map(|(_, commit)| commit.to_string()),
        })
    }

    /// Our section of the body and its key, if there is anything to say about our tip.
    pub(super) fn evidence(&self, base: &Oid) -> Option<(String, Redacted)> {
        let (tip, runs) =
            self.state.gated.as_ref().filter(|(commit, _)| *commit == self.state.tip)?;
        let can_reply = self.of.pull.can(Capability::Reply);
        let line = |item: &Item| {
            let (outcome, detail) = match &item.stage {
                Stage::Committed { summary, evidence }
                | Stage::Done(Done::Fixed { summary, evidence }) => {
                    ("Changed", [Some(summary), evidence.as_ref()].into_iter().flatten().join(". "))
                }
                // A finding in a review's body has no thread to be answered in.
                _ if item.thread.is_some() && can_reply || item.url.is_none() => return None,
                Stage::Handled(reply)
                | Stage::Done(Done::Explained(reply) | Done::Handled(reply)) => {
                    ("Not changed", reply.to_string())
                }
                Stage::Done(Done::Deferred { branch, .. }) => {
                    ("Deferred", format!("tracked in `{branch}`"))
                }
                _ => return None,
            };
            Some(render::resolution::EvidenceLine { outcome, detail, url: item.url.clone() })
        };
        let lines = self.state.items.iter().filter_map(line).collect_vec();
        let text = render::resolution::evidence(
            tip,
            base,
            runs.iter().map(|run| (&*run.command, &*run.result)),
            &lines,
            &self.state.release,
        )?;
        Some((fingerprint(&[&text]), text))
    }

    pub(super) fn move_checkout(&mut self) {
        if self.of.remote.is_users_clone() && !self.state.pushed.is_empty() {
            let moved = fix::follow(
                self.git(),
                &self.of.pull.head_branch,
                &self.state.known,
                &self.state.start,
            );
            self.notes.extend(moved.err());
        }
    }

    pub(super) fn clean_up(&mut self) {
        let (remote, state) = (self.of.remote, &self.state);
        let pull = self.seen.as_ref().map_or(self.of.pull, |seen| &seen.pull);
        let notes = match remote.fetch() {
            Err(error) => vec![
                format!("The clean-up is pending, since the base could not be fetched ({error}).")
                    .into(),
            ],
            Ok(tips) => {
                let checkout = remote.is_users_clone().then(|| remote.git());
                let workspace =
                    self.of.folder.exists().then(|| self.workspace().ok()).flatten().map(drop);
                let workspace = workspace.and_then(|()| self.workspace.take());
                let unpushed = (state.tip != state.start).then_some(&state.tip);
                fix::clean_up(
                    checkout,
                    workspace,
                    &pull.head_branch,
                    &pull.head,
                    &tips.base,
                    &pull.base_branch,
                    unpushed,
                )
            }
        };
        self.notes.extend(notes);
    }
}
