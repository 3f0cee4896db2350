//! Reads the change that the user named, or chooses one. Uncommitted work is put together here.

use itertools::Itertools;

use super::read::{fork_point, own_commits};
use super::uncommitted::{self, BranchStart, IsOurs};
use super::{
    Change, Content, Error, FileChange, Label, Purpose, Role, Unread, incoming, removed_secrets,
};
use crate::repo::git::{Commit, Git, Oid, Tree, is_trunk};
use crate::support::redact::Redacted;

const MAX_NAMED_COMMITS: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Uncommitted changes if there are any, else the branch, else the last commit.
    Detect {
        /// The exit code must cover all of the work, so commits are read along with uncommitted changes.
        is_gate: bool,
    },
    Local,
    Range {
        base: String,
        head: String,
    },
    Commit(String),
}

/// The commits that HEAD has and the default branch lacks.
struct Unmerged {
    /// The default branch's full ref.
    default: String,
    tip: Oid,
    head: Oid,
    commits: Vec<Commit>,
}

impl Unmerged {
    fn of(git: &Git) -> Result<Option<Self>, Error> {
        let default = git.default_branch();
        let tip = default.as_ref().and_then(|default| git.resolve(default));
        let (Some(default), Some(tip), Some(head)) = (default, tip, git.resolve("HEAD")) else {
            return Ok(None);
        };
        let commits = own_commits(git, &tip, &head)?;
        Ok((!commits.is_empty()).then_some(Self { default, tip, head, commits }))
    }

    fn is_on_default(&self, git: &Git) -> bool {
        git.branch_named(&self.default) == git.branch_named("HEAD")
    }

    fn range(&self, git: &Git) -> String {
        let base = self.default.splitn(3, '/').last().unwrap_or_default();
        format!("{base}...{}", git.branch_named("HEAD").as_deref().unwrap_or("HEAD"))
    }

    fn left_out(&self, git: &Git) -> Redacted {
        let newest = self.commits.iter().rev().take(MAX_NAMED_COMMITS);
        let named = newest.map(|it| format!("{} \"{}\"", it.id.short(), it.subject)).join(", ");
        let more = match self.commits.len().saturating_sub(MAX_NAMED_COMMITS) {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let range = self.range(git);
        format!(
            "Only uncommitted changes were reviewed. These commits were left out: {named}{more}. \
             `peerage review {range}` reads them."
        )
        .into()
    }
}

impl Change {
    pub fn read(git: &Git, target: &Target, is_ours: IsOurs) -> Result<Self, Error> {
        match target {
            Target::Detect { is_gate } => Self::detect(git, is_ours, *is_gate),
            Target::Local => Self::uncommitted(git, is_ours),
            Target::Range { base, head } => Self::range(git, base, head),
            Target::Commit(revision) => Self::commit(git, revision),
        }
    }

    /// Whether the work tree holds more than stray files.
    pub fn has_uncommitted(git: &Git, is_ours: IsOurs) -> Result<bool, Error> {
        let change = Self::if_uncommitted(git, is_ours, None)?;
        Ok(change.is_some_and(|change| !change.files.iter().all(is_stray)))
    }

    fn if_uncommitted(
        git: &Git,
        is_ours: IsOurs,
        unmerged: Option<&Unmerged>,
    ) -> Result<Option<Self>, Error> {
        let change = git.work_tree().map(|_| Self::work_tree_since_head(git, is_ours, unmerged));
        // `peerage review > report.md` makes an empty file first, which is not what is meant.
        Ok(change.transpose()?.filter(|it| !it.files.iter().all(FileChange::is_new_and_empty)))
    }

    /// Edits to tracked files are reviewed alone, unless the result `is_gate` for all of the work.
    /// Untracked files never take the place of commits.
    fn detect(git: &Git, is_ours: IsOurs, is_gate: bool) -> Result<Self, Error> {
        let unmerged = Unmerged::of(git)?;
        let Some(uncommitted) = Self::if_uncommitted(git, is_ours, unmerged.as_ref())? else {
            return Self::committed(git, unmerged);
        };
        let is_untracked = uncommitted.files.iter().all(|file| file.is_untracked || is_stray(file));
        let is_stray = uncommitted.files.iter().all(is_stray);
        match (unmerged, &uncommitted.base) {
            (Some(it), _) if is_gate || is_untracked => {
                let name = git.branch_named("HEAD").filter(|_| !it.is_on_default(git));
                let label = Label::words(it.range(git));
                Self::branch_and_work_tree(git, is_ours, (&it.tip, &it.head), name, label)
            }
            (None, Some(head)) if is_stray || is_gate && is_untracked => {
                match git.resolve(&format!("{head}^")) {
                    Some(parent) => {
                        let label = Label::commit(head);
                        Self::branch_and_work_tree(git, is_ours, (&parent, head), None, label)
                    }
                    None if git.is_shallow() => Self::commit(git, "HEAD"),
                    None => Self::root_and_work_tree(git, is_ours, head),
                }
            }
            _ => Ok(uncommitted),
        }
    }

    /// The branch, else the last commit.
    fn committed(git: &Git, unmerged: Option<Unmerged>) -> Result<Self, Error> {
        git.resolve("HEAD").ok_or(Error::NothingYet)?;
        match unmerged.filter(|unmerged| !unmerged.is_on_default(git)) {
            Some(unmerged) => {
                // Full names, since a tag would win over a branch of the same name.
                let change = Self::range(git, &unmerged.default, "HEAD")?;
                Ok(Self { label: Label::words(unmerged.range(git)), ..change })
            }
            None => Self::commit(git, "HEAD"),
        }
    }

    fn uncommitted(git: &Git, is_ours: IsOurs) -> Result<Self, Error> {
        Self::work_tree_since_head(git, is_ours, Unmerged::of(git)?.as_ref())
    }

    fn work_tree_since_head(
        git: &Git,
        is_ours: IsOurs,
        unmerged: Option<&Unmerged>,
    ) -> Result<Self, Error> {
        let label = Label::words("uncommitted changes");
        let mut change = Self::of_work_tree(git, is_ours, None, label, Vec::new())?;
        // A topic branch has one purpose. On any other, earlier commits say nothing of these edits.
        let is_topic = |branch: &String| {
            let default = git.default_branch().and_then(|default| git.branch_named(&default));
            !is_trunk(branch) && default.as_ref() != Some(branch)
        };
        if let Some(branch) = git.branch_named("HEAD").filter(is_topic) {
            let earlier = unmerged.map_or(&[][..], |unmerged| &unmerged.commits);
            change.purpose = Purpose::inferred(Some(&branch), earlier);
        }
        change.obstacles.extend(unmerged.map(|unmerged| unmerged.left_out(git)));
        Ok(change)
    }

    /// All that `head` and the work tree add to `tip`, whose settings apply.
    fn branch_and_work_tree(
        git: &Git,
        is_ours: IsOurs,
        (tip, head): (&Oid, &Oid),
        branch: Option<String>,
        committed: Label,
    ) -> Result<Self, Error> {
        let base = fork_point(git, tip, head)?;
        let since = BranchStart { base: Some(&base), tip };
        let commits = own_commits(git, tip, head)?;
        let label = committed.and_uncommitted();
        let versions = removed_secrets::past_versions(git, &commits)?;
        let change = Self::of_work_tree(git, is_ours, Some(since), label, versions)?;
        Ok(Self { purpose: Purpose::inferred(branch.as_deref(), &commits), commits, ..change })
    }

    /// All that the only commit and the work tree hold.
    fn root_and_work_tree(git: &Git, is_ours: IsOurs, root: &Oid) -> Result<Self, Error> {
        let commits = git.log(&[root.as_str(), "--"])?;
        let label = Label::commit(root).and_uncommitted();
        let (since, versions) =
            (BranchStart { base: None, tip: root }, removed_secrets::past_versions(git, &commits)?);
        let change = Self::of_work_tree(git, is_ours, Some(since), label, versions)?;
        Ok(Self { purpose: Purpose::inferred(None, &commits), commits, ..change })
    }

    fn of_work_tree(
        git: &Git,
        is_ours: IsOurs,
        since: Option<BranchStart>,
        label: Label,
        mut versions: Vec<removed_secrets::PastVersion>,
    ) -> Result<Self, Error> {
        let root = git.work_tree().ok_or(Error::NoWorkTree)?;
        let uncommitted::Uncommitted { mut files, mut staged } =
            uncommitted::read(git, root, is_ours, since)?;
        let obstacles = incoming::leave_out(git, &mut files, &mut staged)?.into_iter().collect();
        versions.extend(staged);
        let (base, policy) = match since {
            Some(BranchStart { base, tip }) => (base.cloned(), Tree::at(git, base.and(Some(tip)))),
            None => (git.resolve("HEAD"), Tree::WorkTree(git.clone())),
        };
        let change = Self::of_files(label, Some(git), policy, files);
        Self { base, obstacles, ..change }.with_removed_secrets(git, &versions)
    }
}

/// A file that some program left behind, such as `.DS_Store` or `nohup.out`: nobody means to have that reviewed.
fn is_stray(file: &FileChange) -> bool {
    match file.content {
        Content::Unread(Unread::Binary) => !file.is_unreadable_code(),
        Content::Unread(Unread::Empty) => file.is_untracked,
        _ => file.is_untracked && file.role == Role::Data,
    }
}
