//! Commits, branches and how they relate.

use itertools::Itertools;

use super::{Error, Git, Oid};
use crate::support::redact::Redacted;

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    pub author: Redacted,
    pub subject: Redacted,
    pub body: Redacted,
}

impl Commit {
    /// Its title and the rest. A forge's merge commit has the pull request's title in its body.
    pub fn message(&self) -> (Redacted, Redacted) {
        let is_by_forge = self.subject.starts_with("Merge pull request #")
            || (self.parents.len() > 1 && self.body.contains("See merge request "));
        if !is_by_forge || self.body.is_empty() {
            return (self.subject.clone(), self.body.clone());
        }
        let (title, rest) = self.body.split_once('\n').unwrap_or((&self.body, ""));
        (title.trim().into(), rest.trim().into())
    }
}

/// Whether `branch` has a name under which teams keep what everyone builds on.
pub fn is_trunk(branch: &str) -> bool {
    ["main", "master", "develop", "production"]
        .iter()
        .any(|trunk| branch.eq_ignore_ascii_case(trunk))
}

impl Git {
    /// The commit that `revision` names, if this clone has it.
    pub fn resolve(&self, revision: &str) -> Option<Oid> {
        // What a name means can change, so only an id is put to the reader that is kept running.
        if let Some(id) = Oid::parse(revision).filter(|_| revision.len() == self.empty_tree.len()) {
            return self.peeled(&id, "commit").ok()?;
        }
        let name = format!("{revision}^{{commit}}");
        let call = self.call(["rev-parse", "--verify", "--quiet", "--end-of-options", &name]);
        Oid::parse(&call.probe()?)
    }

    pub fn merge_base(&self, one: &Oid, other: &Oid) -> Option<Oid> {
        Oid::parse(&self.call(["merge-base", one.as_str(), other.as_str()]).probe()?)
    }

    /// Whether `ancestor` is `tip` or in its history. `false` where this clone cannot tell.
    pub fn contains(&self, tip: &Oid, ancestor: &Oid) -> bool {
        self.call(["merge-base", "--is-ancestor", ancestor.as_str(), tip.as_str()]).run().is_ok()
    }

    /// Whether merging `other` into `tip` would change nothing, as after a squash of it.
    pub fn has_changes_of(&self, tip: &Oid, other: &Oid) -> bool {
        let merge = self.call(["merge-tree", "--write-tree", tip.as_str(), other.as_str()]);
        merge.fetching().id().is_ok_and(|merged| self.tree_of(tip).is_ok_and(|tree| tree == merged))
    }

    /// The tip of a local branch.
    pub fn branch_tip(&self, branch: &str) -> Option<Oid> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// Unlike `update-ref`, this fails where the branch is checked out, or being rebased or bisected.
    pub fn move_branch(&self, branch: &str, to: &Oid) -> Result<(), Error> {
        self.call(["branch", "--force", "--no-track", "--", branch, to.as_str()]).run()
    }

    pub fn tree_of(&self, commit: &Oid) -> Result<Oid, Error> {
        let tree = self.peeled(commit, "tree")?;
        tree.ok_or_else(|| Error::failed("cat-file", format!("cannot read the tree of {commit}")))
    }

    /// The branch that `revision` names, without its remote. `None` for a tag or an id.
    pub fn branch_named(&self, revision: &str) -> Option<String> {
        let args = ["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision];
        let name = match revision {
            // Unlike `rev-parse`, this knows the branch before its first commit.
            "HEAD" => self.call(["symbolic-ref", "--quiet", "HEAD"]).probe()?,
            _ => self.call(args).probe()?,
        };
        let remote = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        name.strip_prefix("refs/heads/").or_else(remote).map(str::to_owned)
    }

    /// The default branch's full ref: a remote's if there is one, else `main`, else `master`.
    pub fn default_branch(&self) -> Option<String> {
        let format = "--format=%(refname) %(symref)";
        let rank = |remote: &&str| (*remote != "upstream", *remote != "origin");
        let of_remotes = self.remote_names().sorted_by_key(rank).flat_map(|remote| {
            ["HEAD", "main", "master"].map(|name| format!("refs/remotes/{remote}/{name}"))
        });
        let local = ["refs/heads/main", "refs/heads/master"].map(String::from);
        let wanted: Vec<String> = of_remotes.chain(local).collect();
        let args = ["for-each-ref", format].into_iter().chain(wanted.iter().map(String::as_str));
        let found = self.call(args).text().ok()?;
        let found: Vec<_> = found.lines().filter_map(|line| line.split_once(' ')).collect();
        let (name, target) = wanted.iter().find_map(|want| found.iter().find(|f| f.0 == want))?;
        Some((*if target.is_empty() { name } else { target }).to_owned())
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// The first parent that `commit` records, even where a shallow clone hides it.
    pub fn recorded_parent(&self, commit: &Oid) -> Result<Option<Oid>, Error> {
        Ok(self.commit_header(commit, "parent")?.and_then(|id| Oid::parse(&id)))
    }

    /// In seconds since 1970.
    pub fn time_of(&self, commit: &Oid) -> Result<Option<i64>, Error> {
        let committer = self.commit_header(commit, "committer")?;
        Ok(committer.and_then(|value| value.rsplit(' ').nth(1)?.parse().ok()))
    }

    /// The commits that `git rev-list SELECTION` lists, newest first.
    pub fn log(&self, selection: &[&str]) -> Result<Vec<Commit>, Error> {
        let format = "--format=%H%x00%P%x00%an%x00%s%x00%b%x00";
        let args = ["rev-list", "--no-commit-header", format].into_iter();
        let listing = self.call(args.chain(selection.iter().copied())).text()?;
        let commits = listing.split('\0').tuples().filter_map(|fields| {
            let (id, parents, author, subject, body): (&str, &str, _, _, &str) = fields;
            Some(Commit {
                id: Oid::parse(id.trim())?,
                parents: parents.split(' ').filter_map(Oid::parse).collect(),
                author: author.into(),
                subject: subject.into(),
                body: body.trim().into(),
            })
        });
        Ok(commits.collect())
    }
}
