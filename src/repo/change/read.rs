//! Builds a change from commits, a pull request or a patch.

use super::classify::classify;
use super::filtered::{self, Filters};
use super::limits::MAX_COMMITS;
use super::removed_secrets::{self, PastVersion};
use super::{
    Change, Error, FileChange, Label, PullRequest, PullState, Purpose, SecretLocation, Stack,
    Status, commits, patch,
};
use crate::repo::git::{self, Attributes, Git, Oid, Tree, is_trunk};
use crate::support::pool::both;
use crate::support::redact::Redacted;

impl Change {
    /// Reads a unified diff, and fills in the rest of each file where the repository has it.
    pub fn from_patch(git: Option<&Git>, name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let bytes = patch::decoded(bytes);
        let text = String::from_utf8_lossy(&bytes);
        let parsed = patch::parse(&text)
            .map_err(|fault| Error::BrokenPatch { name: name.to_owned(), fault })?;
        Error::check_file_count(parsed.files.len())?;
        let base = git.and_then(|git| git.resolve("HEAD"));
        let at_head = git.map_or(Tree::Empty, |git| Tree::at(git, base.as_ref()));
        let policy = git.map_or(Tree::Empty, |git| Tree::on_disk_or(git, base.as_ref()));
        let (mut files, removed_secrets) =
            patch::complete(parsed.files, git, &[&at_head, &policy], text.as_bytes() == bytes)?;
        if let Some(git) = git {
            // `git diff` shows an encrypted file as plain text, if its diff driver can.
            let (before, now) = ([at_head.attributes()], [policy.attributes()]);
            Filters::of(git, &filtered::names_of(&files), &before, &now)?.keep_back(&mut files);
        }
        let obstacles = patch::partial_files_note(&files).into_iter().collect();
        let label = Label::words(format!("the patch from {name}"));
        let change = Self::of_files(label, git, policy, files);
        let (title, description) = (parsed.subject.into(), parsed.message.into());
        let purpose = Purpose { title, description, ..Purpose::default() };
        let patch_messages = parsed.prose.into();
        let change = Self { base, purpose, patch_messages, removed_secrets, obstacles, ..change };
        Ok(change.hiding_filtered_lines())
    }

    /// What a pull request adds to its base. `git` must have its commits.
    pub fn of_pull(git: &Git, pull: PullRequest) -> Result<Self, Error> {
        let PullRequest { id, base_tip, default_tip, .. } = &pull;
        let policy = Tree::at(git, Some(default_tip));
        let mut change = Self::branch(git, base_tip, &pull.head, None, policy)?
            .described(Some(&pull.title), Some(&pull.body));
        if pull.state != PullState::Open {
            let state = if pull.state == PullState::Merged { "merged" } else { "closed" };
            let note = format!("{id} is {state}, so nothing can be posted to it.");
            change.obstacles.push(note.into());
        }
        let (base, default) = (pull.base_branch.clone(), pull.default_branch.clone());
        let stack = Stack::between(git, (default, default_tip), (base, base_tip));
        Ok(Self { label: Label::words(id.to_string()), stack, pull: Some(pull), ..change })
    }

    pub(super) fn range(git: &Git, base_name: &str, head_name: &str) -> Result<Self, Error> {
        let named = |name| both(|| resolve(git, name), || git.branch_named(name));
        let ((tip, base_branch), (head, name)) = both(|| named(base_name), || named(head_name));
        let (tip, head) = (tip?, head?);
        let change = Self::branch(git, &tip, &head, name.as_deref(), Tree::at(git, Some(&tip)))?;
        let stack = base_branch.and_then(|branch| Stack::under(git, branch, &tip));
        Ok(Self { label: Label::range((base_name, &tip), (head_name, &head)), stack, ..change })
    }

    /// What `head` adds to the branch whose tip is `tip`.
    pub fn branch(
        git: &Git,
        tip: &Oid,
        head: &Oid,
        name: Option<&str>,
        policy: Tree,
    ) -> Result<Self, Error> {
        let read_files = || -> Result<_, Error> {
            let base = fork_point(git, tip, head)?;
            Ok((commits::files(git, Some(&base), head)?, base))
        };
        let read_commits = || -> Result<_, Error> {
            // The listing is kept, and the settings will want it next.
            policy.paths().ok();
            let commits = own_commits(git, tip, head)?;
            let versions = if commits.len() > 1 {
                removed_secrets::past_versions(git, &commits)?
            } else {
                Vec::new()
            };
            Ok((versions, commits))
        };
        // Two fetches of one partial clone would get in each other's way.
        let (commits, files) = match git.is_partial() {
            true => (read_commits(), read_files()),
            false => both(read_commits, read_files),
        };
        let ((mut files, base), (versions, commits)) = (files?, commits?);
        let before = [Attributes::At(Some(&base)), Attributes::At(Some(tip))];
        filtered::keep_back_in_commits(git, &mut files, &before, Attributes::At(Some(head)))?;
        let label = Label::range((tip.short(), tip), (head.short(), head));
        let change = Self::of_files(label, Some(git), policy, files);
        let purpose = Purpose::inferred(name, &commits);
        Self { base: Some(base), head: Some(head.clone()), purpose, commits, ..change }
            .with_removed_secrets(git, &versions)
    }

    pub(super) fn commit(git: &Git, revision: &str) -> Result<Self, Error> {
        let head = resolve(git, revision)?;
        let label = Label::commit(&head);
        let change = match git.recorded_parent(&head)? {
            Some(parent) if git.merge_base(&parent, &head).is_none() => {
                return Err(Error::Shallow(format!("the parent of {}", label.short())));
            }
            Some(parent) => Self::branch(git, &parent, &head, None, Tree::at(git, Some(&parent)))?,
            None => {
                let commits = git.log(&[head.as_str(), "--"])?;
                let files = commits::files(git, None, &head)?;
                let change = Self::of_files(Label::default(), Some(git), Tree::Empty, files);
                let purpose = Purpose::inferred(None, &commits);
                Self { head: Some(head), purpose, commits, ..change }
            }
        };
        Ok(Self { label, ..change })
    }

    /// An empty change, for callers that need only its `policy`.
    pub fn none(git: &Git, policy: Tree) -> Self {
        Self::of_files(Label::default(), Some(git), policy, Vec::new())
    }

    pub(super) fn of_files(
        label: Label,
        git: Option<&Git>,
        policy: Tree,
        mut files: Vec<FileChange>,
    ) -> Self {
        classify(&mut files, &policy);
        let masked_paths = files.iter_mut().filter_map(mask_paths).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self { label, git: git.cloned(), policy, files, masked_paths, ..Self::default() }
    }

    pub(super) fn with_removed_secrets(
        mut self,
        git: &Git,
        versions: &[PastVersion],
    ) -> Result<Self, Error> {
        let unread;
        (self.removed_secrets, unread) = removed_secrets::find(git, versions, &self.files)?;
        if unread > 0 {
            let limit = removed_secrets::MAX_PAST_VERSIONS;
            let note = format!(
                "{unread} earlier versions of files were not searched for secrets: they are \
                     missing from this clone, or past the limit of {limit}."
            );
            self.obstacles.push(note.into());
        }
        if self.commits.len() >= MAX_COMMITS {
            let note = format!(
                "Only the last {MAX_COMMITS} commits were searched for secrets that a later one took out again."
            );
            self.obstacles.push(note.into());
        }
        Ok(self.hiding_filtered_lines())
    }

    /// What git stores of a filtered file is still searched for secrets, but never quoted.
    fn hiding_filtered_lines(mut self) -> Self {
        let mut secrets = std::mem::take(&mut self.removed_secrets);
        for secret in &mut secrets {
            if self.file(&secret.path).is_some_and(FileChange::is_kept_back) {
                (secret.location, secret.line) = (SecretLocation::Filtered, Redacted::default());
            }
        }
        Self { removed_secrets: secrets, ..self }
    }
}

impl Stack {
    /// The stack under a change whose base is `base_branch`, unless that is a trunk.
    fn under(git: &Git, base_branch: String, tip: &Oid) -> Option<Self> {
        if is_trunk(&base_branch) {
            return None;
        }
        let default = git.default_branch()?;
        let (name, default_tip) = (git.branch_named(&default)?, git.resolve(&default)?);
        Self::between(git, (name, &default_tip), (base_branch, tip))
    }

    fn between(
        git: &Git,
        (default_branch, default_tip): (String, &Oid),
        (base_branch, tip): (String, &Oid),
    ) -> Option<Self> {
        if is_trunk(&base_branch) || base_branch == default_branch {
            return None;
        }
        let mut commits = own_commits(git, default_tip, tip).ok()?;
        commits.reverse();
        (!commits.is_empty()).then_some(Self { base_branch, default_branch, commits })
    }
}

/// Returns the path if the change brings in a secret with it.
fn mask_paths(file: &mut FileChange) -> Option<Redacted> {
    if let Status::Renamed { from } | Status::Copied { from } = &mut file.status {
        *from = Redacted::from(from.as_str()).into();
    }
    let masked = Redacted::from(file.path.as_str());
    let is_new = !matches!(file.status, Status::Modified | Status::Deleted);
    let path = std::mem::replace(&mut file.path, masked.to_string());
    (is_new && path != file.path).then_some(masked)
}

pub(super) fn resolve(git: &Git, revision: &str) -> Result<Oid, Error> {
    git.resolve(revision).ok_or_else(|| match git.is_shallow() {
        true => Error::Shallow(format!("`{revision}`, if it exists")),
        false => Error::UnknownRevision(revision.to_owned()),
    })
}

pub(super) fn fork_point(git: &Git, tip: &Oid, head: &Oid) -> Result<Oid, Error> {
    let both = format!("{} and {}", tip.short(), head.short());
    git.merge_base(tip, head).ok_or_else(|| match git.is_shallow() {
        true => Error::Shallow(format!("the commit where {both} part")),
        false => Error::Unrelated(both),
    })
}

/// The commits that `head` has and `base` lacks, oldest first.
pub(super) fn own_commits(
    git: &Git,
    base: &Oid,
    head: &Oid,
) -> Result<Vec<git::Commit>, git::Error> {
    let limit = format!("--max-count={MAX_COMMITS}");
    git.log(&[&limit, "--topo-order", "--reverse", &format!("{base}..{head}"), "--"])
}
