//! Makes trees and commits, and touches no index, file or branch on the way.

use std::fs;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::{Call, Error, Git, Oid};

/// Long enough to type a passphrase.
const MAX_SIGNING: Duration = Duration::from_secs(5 * 60);
/// Else git makes an identity up from the machine's name.
const CONFIGURED_IDENTITY: [&str; 2] = ["user.useConfigOnly=true", "i18n.commitEncoding=UTF-8"];

pub struct NewFile<'a> {
    pub path: &'a str,
    pub mode: &'a str,
    pub content: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Author<'a> {
    User,
    /// Whoever wrote this commit, at its time.
    Of(&'a Oid),
}

impl Git {
    /// The tree of `start`, which is a tree or a commit, with `files` written into it.
    pub fn tree_with(&self, start: &Oid, files: Vec<NewFile>) -> Result<Oid, Error> {
        let folder =
            tempfile::tempdir().map_err(|error| Error::failed("write-tree", error.to_string()))?;
        let index = folder.path().join("index");
        let settings = ["core.splitIndex=false", "core.sparseCheckout=false"];
        let call = |args: &[&str]| self.call_with(&settings, args).env("GIT_INDEX_FILE", &index);
        call(&["read-tree", start.as_str()]).run()?;
        for NewFile { path, mode, content } in files {
            let blob = self.call(["hash-object", "-w", "--stdin"]).input(content).id()?;
            call(&["update-index", "--add", "--cacheinfo", mode, blob.as_str(), path]).run()?;
        }
        // A partial clone lacks blobs.
        call(&["write-tree", "--missing-ok"]).id()
    }

    /// The tree of `index`, or else of the usual one.
    pub fn staged_tree(&self, index: Option<&Path>) -> Result<Oid, Error> {
        let call = self.call(["write-tree", "--missing-ok"]);
        index.into_iter().fold(call, |call, index| call.env("GIT_INDEX_FILE", index)).id()
    }

    /// A commit by the user, signed if theirs are.
    pub fn commit_tree(
        &self,
        parent: &Oid,
        tree: &Oid,
        author: Author,
        message: &str,
    ) -> Result<Oid, Error> {
        let identity = self.call_with(&CONFIGURED_IDENTITY, ["var", "GIT_COMMITTER_IDENT"]);
        if identity.probe().is_none() {
            return Err(Error::failed(
                "commit",
                "git does not know who you are; set user.name and user.email with `git config --global`",
            ));
        }
        let signs = self.call(["config", "--type=bool", "--get", "commit.gpgSign"]).probe();
        let is_signed = signs.as_deref() == Some("true");
        let mut call = self.commit_call(Some(parent), tree, is_signed).input(message);
        if let Author::Of(commit) = author {
            let format = "--format=%an%x00%ae%x00@%ad";
            let args =
                ["rev-list", "-1", "--no-commit-header", "--date=raw", format, commit.as_str()];
            for (part, value) in
                ["NAME", "EMAIL", "DATE"].iter().zip(self.call(args).text()?.split('\0'))
            {
                call = call.env(&format!("GIT_AUTHOR_{part}"), value);
            }
        }
        if !is_signed {
            return call.id();
        }
        call.limit = Some(MAX_SIGNING);
        call.id().map_err(|error| {
            error.advising("your commits are signed, so unlock your key or mend the signer until `git commit -S` works")
})
    }

    /// A commit that only holds `tree` for us, and is never pushed. The same arguments give the same one.
    pub fn scratch_commit(&self, parent: &Oid, tree: &Oid) -> Result<Oid, Error> {
        self.anonymous_commit(Some(parent), tree, "Uncommitted edits")
    }

    /// A commit with no person and no time in it.
    pub fn anonymous_commit(
        &self,
        parent: Option<&Oid>,
        tree: &Oid,
        subject: &str,
    ) -> Result<Oid, Error> {
        let identity = [("NAME", "peerage"), ("EMAIL", "peerage@localhost"), ("DATE", "@0 +0000")];
        let call = self.commit_call(parent, tree, false).input(format!("{subject}\n"));
        let parts = ["AUTHOR", "COMMITTER"].into_iter().cartesian_product(identity);
        parts
            .fold(call, |call, (role, (part, value))| {
                call.env(&format!("GIT_{role}_{part}"), value)
            })
            .id()
    }

    fn commit_call(&self, parent: Option<&Oid>, tree: &Oid, is_signed: bool) -> Call {
        let signing = if is_signed { "--gpg-sign" } else { "--no-gpg-sign" };
        let parent = parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]);
        let args = ["commit-tree", signing].into_iter().chain(parent).chain([tree.as_str()]);
        self.call_with(&CONFIGURED_IDENTITY, args)
    }

    /// A new repository in the empty `folder` that can read our objects, and keeps its own apart.
    pub fn borrowed_by(&self, folder: &Path) -> Result<Self, Error> {
        let hash = self.call(["rev-parse", "--show-object-format"]).text()?;
        let init = ["init", "--quiet", "--bare", "--template=", &format!("--object-format={hash}")];
        Self::unopened(folder).call(init).run()?;
        let objects = self.common_dir.join("objects");
        fs::write(folder.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())
            .map_err(|error| Error::failed("init", error.to_string()))?;
        Self::open(folder)
    }

    /// Such as `100644`. `None` if `commit` has no such path.
    pub fn mode_of(&self, commit: &Oid, path: &str) -> Option<String> {
        let entry = self.call(["ls-tree", "--full-tree", commit.as_str(), "--", path]).probe()?;
        Some(entry.split_once(' ')?.0.to_owned())
    }
}
