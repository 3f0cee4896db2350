//! The forges that we speak to, and what each lets us do.

use std::ops::RangeInclusive;

use globset::Glob;
use serde::{Deserialize, Serialize};

use crate::repo::git::Oid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    GitHub,
    /// Forgejo too, which has kept its API.
    Gitea,
    GitLab,
}

/// What not every server offers. A command asks before it plans, and reports what it left undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    Reply,
    Resolve,
    /// A comment on several lines.
    Range,
    /// A `suggestion` block that the author can commit with a click.
    Suggest,
    /// A review that arrives whole or not at all.
    AtomicReview,
}

impl ForgeKind {
    pub const ALL: [Self; 3] = [Self::GitHub, Self::Gitea, Self::GitLab];

    /// As the start of a sentence, for a server that lacks it.
    pub fn lacks(self, capability: Capability) -> String {
        let what = match capability {
            Capability::Reply => "API to reply in a thread",
            Capability::Resolve => "API to resolve a thread",
            Capability::Range => "comments on several lines",
            Capability::Suggest => "suggestions to commit",
            Capability::AtomicReview => "way to post a review in one piece",
        };
        format!("{} has no {what}", self.name())
    }

    /// Whether a check of this name is the one that a branch requires.
    pub fn is_required_check(self, required: &str, name: &str) -> bool {
        let matches = || Glob::new(required).is_ok_and(|it| it.compile_matcher().is_match(name));
        required == name || self == Self::Gitea && matches()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::GitHub => "GitHub",
            Self::Gitea => "Gitea",
            Self::GitLab => "GitLab",
        }
    }

    /// The address of a file's `lines` at a commit, from its repository's page on. `as_source` keeps
    /// a document from being rendered.
    pub fn file_page(
        self,
        commit: &Oid,
        path: &str,
        lines: RangeInclusive<usize>,
        as_source: bool,
    ) -> String {
        let (page, source, to) = match self {
            Self::GitHub => ("blob", "?plain=1", "-L"),
            Self::Gitea => ("src/commit", "?display=source", "-L"),
            Self::GitLab => ("-/blob", "?plain=1", "-"),
        };
        let (first, last) = lines.into_inner();
        let end = if last > first { format!("{to}{last}") } else { String::new() };
        format!("{page}/{commit}/{path}{}#L{first}{end}", if as_source { source } else { "" })
    }

    /// What stands between a repository's name and the number of its pull request.
    pub fn number_sign(self) -> char {
        if self == Self::GitLab { '!' } else { '#' }
    }
}
