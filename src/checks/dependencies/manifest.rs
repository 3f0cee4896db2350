//! What all ecosystems have in common.

use std::collections::{HashMap, HashSet};

use super::version::Pin;
use crate::checks::config_tree::{Node, ParseError};
use crate::repo::change::Text;

pub struct Ecosystem {
    /// Whether the file at this path is one of its manifests.
    pub owns: fn(&str) -> bool,
    pub parse: fn(&Text) -> Result<Manifest, ParseError>,
    /// By preference.
    pub lockfiles: &'static [Lockfile],
    /// Whether a requirement admits a version. `None` if either cannot be parsed.
    pub admits: fn(&str, &str) -> Option<bool>,
}

impl Ecosystem {
    pub const fn unlocked(
        owns: fn(&str) -> bool,
        parse: fn(&Text) -> Result<Manifest, ParseError>,
    ) -> Self {
        Self { owns, parse, lockfiles: &[], admits: |_, _| None }
    }
}

pub struct Lockfile {
    pub name: &'static str,
    pub parse: fn(&Text) -> Result<Lock, ParseError>,
    /// The command that brings it up to date.
    pub refresh: &'static str,
}

#[derive(Debug, Default)]
pub struct Manifest {
    /// The package that it describes. May be empty.
    pub name: String,
    pub dependencies: Vec<Dependency>,
    pub indexes: Vec<Index>,
}

/// A registry or repository in which packages are looked for.
#[derive(Debug)]
pub struct Index {
    pub url: String,
    pub line: usize,
}

impl Index {
    /// `None` unless the node is a string that is not empty.
    pub fn from_node(node: &Node) -> Option<Self> {
        (!node.text.is_empty()).then(|| Self { url: node.text.clone(), line: node.line })
    }
}

#[derive(Clone, Debug)]
pub struct Dependency {
    /// As its registry knows it, whatever the manifest renames it to.
    pub name: String,
    /// As written. May be empty.
    pub requirement: String,
    pub pin: Pin,
    pub source: Source,
    pub scope: Scope,
    pub locking: Locking,
    /// The lines that declare it, the most telling first.
    pub lines: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Registry,
    /// A folder, a member of the workspace, or an entry that is declared in full elsewhere.
    Local,
    /// A git repository or an archive.
    Url(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Runtime,
    Development,
    /// Listed by a tool, because another dependency needs it.
    Indirect,
    /// A patch, replacement or forced version.
    Override,
}

/// When an entry is to be found in the lockfile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locking {
    Always,
    /// Always, and with a checksum of its code: not only of its own manifest.
    WithCode,
    /// Only if some member or platform needs it.
    IfUsed,
    Never,
}

impl Dependency {
    pub fn new(name: &str, requirement: &str, scope: Scope, line: usize) -> Self {
        Self {
            name: name.to_owned(),
            requirement: requirement.trim().to_owned(),
            pin: Pin::of(requirement),
            source: Source::Registry,
            scope,
            locking: Locking::Always,
            lines: vec![line],
        }
    }

    pub fn fetched_from(self, url: &str) -> Self {
        Self { source: Source::Url(url.to_owned()), ..self }
    }

    pub fn local(self) -> Self {
        Self { source: Source::Local, ..self }
    }

    pub fn url(&self) -> Option<&str> {
        match &self.source {
            Source::Url(url) => Some(url),
            Source::Registry | Source::Local => None,
        }
    }

    /// What stays the same from one version to the next. Go puts the major version in the name.
    pub fn identity(&self) -> (&str, bool) {
        let stem = self.name.rsplit_once("/v").filter(|(_, major)| major.parse::<u32>().is_ok());
        (stem.map_or(&self.name, |(stem, _)| stem), self.scope == Scope::Override)
    }

    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        self.name == other.name
            && self.requirement == other.requirement
            && self.source == other.source
    }
}

#[derive(Debug, Default)]
pub struct Lock {
    /// An empty version stands for any: the package is linked, or provided by another.
    pub versions: HashMap<String, Vec<String>>,
    /// The names and versions of which it vouches only for the manifest.
    pub without_code: HashSet<(String, String)>,
    /// The packages below its folder that it also locks, by name or by relative folder.
    pub members: HashSet<String>,
    /// Whether it may lock such packages without naming them.
    pub hides_members: bool,
}

impl Lock {
    pub fn add(&mut self, name: &str, version: &str) {
        self.versions.entry(name.to_owned()).or_default().push(version.to_owned());
    }

    pub fn versions_of(&self, name: &str) -> &[String] {
        self.versions.get(name).map_or(&[], Vec::as_slice)
    }

    /// A requirement or version that we cannot read gets the benefit of the doubt.
    pub fn satisfies(&self, dependency: &Dependency, ecosystem: &Ecosystem) -> bool {
        let admits = |version: &String| (ecosystem.admits)(&dependency.requirement, version);
        self.versions_of(&dependency.name).iter().any(|version| admits(version) != Some(false))
            && !self.lacks_code_of(dependency)
    }

    pub fn lacks_code_of(
        &self,
        Dependency { name, requirement, locking, .. }: &Dependency,
    ) -> bool {
        *locking == Locking::WithCode
            && self.without_code.contains(&(name.clone(), requirement.clone()))
    }
}
