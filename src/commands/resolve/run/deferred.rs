//! Findings that are nothing to do with this change. Each gets a local branch, which is never pushed.

use itertools::Itertools;

use super::{Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::Fixed;
use crate::commands::resolve::state::{Done, Item, Stage};
use crate::feedback::topic;
use crate::finding::Wording;
use crate::report::render::inert;
use crate::support::redact::Redacted;

const SLUG_WORDS: usize = 5;

impl Run<'_> {
    pub(super) fn defer(&mut self, index: usize, observed: &Observation) -> Result<(), StepError> {
        let item = self.state.items[index].clone();
        let Stage::Deferring(task) = item.stage.clone() else { return Ok(()) };
        let own = branch_for(&item.title, &item.id);

        let (note, branch, entry, task) = match self.existing_work(&item, &own) {
            Some(other) => ("other work covers it", other, None, None),
            None => {
                let source = item.url.as_deref().unwrap_or("the user");
                let text = format!("{}\n\nSource: {source}", task.request);
                let folder = self.inputs.subject.settings.resolve.checklist_folder.as_ref();
                let file = folder.map(|folder| format!("{folder}/{}.md", item.id));
                let (workspace, base) = (self.workspace()?, &observed.snapshot.base);
                let entry = workspace.defer(&own, base, &item.id, &text, file.as_deref())?;
                ("not yet worked on", own, Some(entry), Some(Box::new(task)))
            }
        };
        let reply = format!(
            "This is not caused by this pull request, and is not fixed here. It is tracked in {}.",
            inert::code_span(&branch)
        );
        let done = Done::Deferred { note: note.into(), branch, entry, task };
        self.reply_and_resolve(index, &reply, done, observed)
    }

    /// A deferred item, a branch or an open pull request that seems to be about the same.
    fn existing_work(&mut self, item: &Item, own: &str) -> Option<String> {
        let wording = Wording::of(&item.title);
        let is_alike = |title: &str| wording.is_like(&Wording::of(title));
        let queued = self.state.items.iter().find_map(|other| match &other.stage {
            Stage::Done(Done::Deferred { branch, .. }) if is_alike(&other.title) => {
                Some(branch.clone())
            }
            _ => None,
        });
        let branches = self
            .git()
            .call(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/peerage/"])
            .probe();
        let records_it = |name: &&str| {
            let log =
                ["log", "-z", "--max-count=5", "--format=%b", &format!("refs/heads/{name}"), "--"];
            let entries = self.git().call(log).probe().unwrap_or_default();
            entries.split('\0').any(|entry| is_alike(&topic(entry)))
        };
        let branch = branches
            .iter()
            .flat_map(|list| list.lines())
            .filter(|name| *name != own)
            .find(records_it);
        queued.or(branch.map(str::to_owned)).or_else(|| match self.inputs.forge.open_pulls() {
            Ok(pulls) => {
                let mut others =
                    pulls.into_iter().filter(|(number, _)| *number != self.inputs.pull.id.number);
                others
                    .find(|(_, title)| is_alike(title))
                    .map(|(number, _)| format!("pull request {number}"))
            }
            Err(error) => {
                self.notes.push(
                    format!("Open pull requests were not searched for existing work: {error}.")
                        .into(),
                );
                None
            }
        })
    }

    /// One at a time, and only once the pull request is ready or merged.
    pub fn work_through_deferred(&mut self) -> Result<(), StepError> {
        for index in 0..self.state.items.len() {
            let Stage::Done(Done::Deferred {
                branch, entry: Some(entry), task: Some(task), ..
            }) = self.state.items[index].stage.clone()
            else {
                continue;
            };
            self.inputs.person.status(&format!("working on {branch}"));
            let mut is_absent = false;
            let fixed = self.with_fixer(|fixer| match fixer.fix(&task, &entry)? {
                Fixed::Commit { commit, summary, .. } => {
                    fixer
                        .workspace
                        .advance(&branch, &entry, &commit)
                        .map_err(|error| StepError::blocked(error.to_string()))?;
                    Ok(format!("fixed there, for you to review and push: {summary}").into())
                }
                Fixed::NothingToDo(why) => {
                    is_absent = true;
                    Ok(why)
                }
            });
            let warning =
                "This was deferred, but the base is free of it, so the change may be to blame";
            let warning = self.state.items[index].advisory(warning).filter(|_| is_absent);
            self.state.advisories.extend(warning);
            let (note, task) = match fixed {
                Ok(note) => (note, None),
                Err(StepError::Blocked(why)) => (format!("still open: {why}").into(), Some(task)),
                Err(error) => return Err(error),
            };
            self.state.items[index].stage =
                Stage::Done(Done::Deferred { note, branch, entry: Some(entry), task });
            self.save()?;
        }
        Ok(())
    }
}

fn branch_for(title: &Redacted, id: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    // A branch is a file, whose name has a limit.
    format!("peerage/{:.80}", words.take(SLUG_WORDS).chain([""]).join("-")).to_lowercase()
        + &id.to_lowercase()
}

#[cfg(test)]
mod tests {
    use testkit::{Repo, foreign};

    use super::*;

    #[test]
    fn git_takes_the_branch_for_any_title() {
        let repo = Repo::new();
        repo.commit("Start", &[]);
        for title in (0..40).map(foreign::text).chain([String::new(), "long".repeat(100)]) {
            let branch = branch_for(&title.into(), "a1");
            foreign::assert_postable(&branch);
            repo.git(&["branch", "--force", &branch]);
        }
    }
}
