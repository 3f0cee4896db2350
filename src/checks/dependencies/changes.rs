//! Reads both sides of every manifest that a change bears on. All of the lens's I/O is here.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::go::GO;
use super::manifest::{Dependency, Ecosystem, Lock, Lockfile, Locking, Manifest, Scope, Source};
use super::trust::{Address, Trust};
use super::{actions, cargo, composer, gradle, maven, npm, python, version};
use crate::checks::config_tree::ParseError;
use crate::checks::{Context, NotRun};
use crate::repo::change::{Diff, FileChange, Role, Status, Text, file_name};
use crate::support::redact::Redacted;

/// A file belongs to the first that owns it.
pub static ECOSYSTEMS: [&Ecosystem; 14] = [
    &cargo::CARGO,
    &cargo::CONFIG,
    &npm::NPM,
    &npm::PNPM_WORKSPACE,
    &npm::NPMRC,
    &python::TOOL_REQUIREMENTS,
    &python::REQUIREMENTS,
    &python::PYPROJECT,
    &GO,
    &maven::MAVEN,
    &gradle::SCRIPT,
    &gradle::CATALOG,
    &composer::COMPOSER,
    &actions::ACTIONS,
];

const MAX_SIBLINGS: usize = 30;
/// Each entry of a manifest is compared with every other.
const MAX_ENTRIES: usize = 5_000;

#[derive(Default)]
pub struct ManifestChanges<'a> {
    pub files: Vec<ChangedManifest<'a>>,
    /// The manifests that parsed at the base and no longer do.
    pub broken: Vec<(&'a str, ParseError)>,
    /// The manifests of a kind that only a model can read.
    pub unsupported: Vec<&'a FileChange>,
    pub obstacles: Vec<Redacted>,
}

/// A manifest, before and after.
pub struct ChangedManifest<'a> {
    pub path: String,
    pub ecosystem: &'static Ecosystem,
    /// `None` if only its lockfile changed.
    pub diff: Option<&'a Diff>,
    pub old: Manifest,
    pub new: Manifest,
    pub lock: Option<Rc<LockfileVersions<'a>>>,
    /// For one with no entries of its own yet, those of the project's other files of its kind.
    pub siblings: Vec<Dependency>,
}

/// A lockfile, before and after.
pub struct LockfileVersions<'a> {
    pub path: String,
    pub kind: &'static Lockfile,
    pub diff: Option<&'a Diff>,
    /// Parsed only when there is a mismatch to blame on someone.
    old: OnceCell<Lock>,
    pub new: Lock,
}

/// An entry that the change added or altered.
pub struct ChangedDependency<'s> {
    pub file: &'s ChangedManifest<'s>,
    pub before: Option<&'s Dependency>,
    pub now: &'s Dependency,
    /// Whether no manifest in the change had it before.
    pub is_new: bool,
    /// Whether it names a package that this change edits too, as a release does with its modules.
    pub is_own: bool,
}

impl<'a> ManifestChanges<'a> {
    pub fn of(context: &Context<'a>) -> Result<Self, NotRun> {
        let mut changes = Self::default();
        let mut is_touched = false;
        for (file, diff) in context.change.diffs() {
            if let Some(ecosystem) = ecosystem_of(&file.path) {
                changes.add(&file.path, ecosystem, diff, &file.status);
                is_touched = true;
            } else if let Some((path, ecosystem)) = manifest_beside(&file.path)
                && context.change.file(&path).is_none()
                && let Some(text) = context.code.read(&path)?
                && let (Ok(old), Ok(new)) = ((ecosystem.parse)(&text), (ecosystem.parse)(&text))
            {
                changes.files.push(ChangedManifest::new(path, ecosystem, None, old, new));
                is_touched = true;
            } else if file.role == Role::Manifest {
                let note = format!("The checks cannot read the dependencies in {}.", file.path);
                changes.obstacles.push(note.into());
                changes.unsupported.push(file);
                is_touched = true;
            }
        }
        if is_touched { Ok(changes) } else { Err(NotRun::Skip("no manifest changed")) }
    }

    fn add(
        &mut self,
        path: &'a str,
        ecosystem: &'static Ecosystem,
        diff: &'a Diff,
        status: &Status,
    ) {
        let parse = |text: &Text, is_absent: bool| {
            if is_absent { Ok(Manifest::default()) } else { (ecosystem.parse)(text) }
        };
        let is_added = *status == Status::Added;
        let is_whole = diff.new.is_whole();
        if !is_whole {
            let note = format!("{path} is known only from the patch, so entries may be missed");
            self.obstacles.push(note.into());
        }
        match (parse(&diff.old, is_added), parse(&diff.new, *status == Status::Deleted)) {
            (Ok(old), Ok(new))
                if old.dependencies.len().max(new.dependencies.len()) > MAX_ENTRIES =>
            {
                let note = format!("{path} has over {MAX_ENTRIES} entries, so it was not compared");
                self.obstacles.push(note.into());
            }
            (Ok(old), Ok(new)) => {
                self.files.push(ChangedManifest::new(
                    path.to_owned(),
                    ecosystem,
                    Some(diff),
                    old,
                    new,
                ));
            }
            _ if !is_whole => {}
            (Ok(_), Err(mut error)) if !is_added => {
                error.line = error.line.min(diff.new.line_count()).max(1);
                self.broken.push((path, error));
            }
            (Err(error), Ok(_)) => self.unreadable(&format!("{path} at the base"), &error),
            (_, Err(error)) => self.unreadable(path, &error),
        }
    }

    fn unreadable(&mut self, what: &str, ParseError { line, message }: &ParseError) {
        let note =
            format!("{what} does not parse (line {line}: {message}), so it was not compared");
        self.obstacles.push(note.into());
    }

    /// Gives each manifest the nearest lockfile at or above its folder, if that one locks it.
    pub fn read_lockfiles(&mut self, context: &Context<'a>) -> Result<(), NotRun> {
        let candidates = self.files.iter().map(ChangedManifest::lockfile_candidates).collect_vec();
        let paths = candidates.iter().flatten().map(|(path, _)| path.as_str()).unique();
        context.code.read_all(&paths.collect_vec())?;
        let mut parsed = HashMap::new();
        for (index, candidates) in candidates.into_iter().enumerate() {
            for (path, kind) in candidates {
                let Some(text) = context.code.read(&path)? else { continue };
                let locks =
                    parsed.entry((path.clone(), std::ptr::from_ref(kind))).or_insert_with(|| {
                        let diff = context.change.file(&path).and_then(|file| file.diff());
                        let new = text.is_whole().then(|| (kind.parse)(&text))?;
                        let new = new.map_err(|error| self.unreadable(&path, &error)).ok()?;
                        Some(Rc::new(LockfileVersions {
                            path,
                            kind,
                            diff,
                            old: OnceCell::new(),
                            new,
                        }))
                    });
                let file = &mut self.files[index];
                file.lock = locks.clone().filter(|locks| file.is_locked_by(locks));
                break;
            }
        }
        self.require_inherited_entries();
        self.exempt_workspace_modules(context)
    }

    /// Finds how the project has pinned so far, for the manifests that cannot show it themselves.
    pub fn read_siblings(&mut self, context: &Context) -> Result<(), NotRun> {
        let is_first = |file: &&mut ChangedManifest| {
            file.old.dependencies.is_empty() && !file.new.dependencies.is_empty()
        };
        for file in self.files.iter_mut().filter(is_first) {
            let is_sibling = |path: &&str| {
                ecosystem_of(path).is_some_and(|it| std::ptr::eq(it, file.ecosystem))
                    && context.change.file(path).is_none()
            };
            let paths = context.code.paths()?.iter().map(String::as_str).filter(is_sibling);
            let texts = context.code.read_all(&paths.take(MAX_SIBLINGS).collect_vec())?;
            let manifests = texts.iter().flatten().filter_map(|it| (file.ecosystem.parse)(it).ok());
            file.siblings = manifests.flat_map(|manifest| manifest.dependencies).collect();
        }
        Ok(())
    }

    /// A workspace's shared entry has to be locked once a member takes it up.
    fn require_inherited_entries(&mut self) {
        let inherited: HashSet<_> = self
            .files
            .iter()
            .flat_map(|file| {
                let local = file.new.dependencies.iter().filter(|it| it.source == Source::Local);
                let local = local.filter(|it| it.locking != Locking::Never);
                local.filter_map(|it| Some((file.lock.as_ref()?.path.clone(), it.name.clone())))
            })
            .collect();
        for ChangedManifest { lock, new, .. } in &mut self.files {
            let Some(lock) = lock else { continue };
            // Of one name in several catalogs, a member may take up any.
            let times = new.dependencies.iter().counts_by(|it| it.name.clone());
            for shared in new.dependencies.iter_mut().filter(|it| it.locking == Locking::IfUsed) {
                if times.get(&shared.name) == Some(&1)
                    && inherited.contains(&(lock.path.clone(), shared.name.clone()))
                {
                    shared.locking = Locking::Always;
                }
            }
        }
    }

    /// Under a `go.work`, modules of the repository need no sums for one another, and share
    /// those of others' code.
    fn exempt_workspace_modules(&mut self, context: &Context) -> Result<(), NotRun> {
        let is_go = |path: &str| file_name(path) == "go.mod";
        let is_stale =
            |file: &ChangedManifest| file.new.dependencies.iter().any(|it| file.is_mismatched(it));
        if !self.files.iter().any(|file| is_go(&file.path) && is_stale(file)) {
            return Ok(());
        }
        let paths = context.code.paths()?.iter().map(String::as_str);
        let workspaces = paths.clone().filter(|path| file_name(path) == "go.work").collect_vec();
        if workspaces.is_empty() {
            return Ok(());
        }
        let is_member = |file: &&mut ChangedManifest| {
            workspaces.iter().any(|it| file.path.starts_with(folder(it)))
        };
        for ChangedManifest { old, new, .. } in self.files.iter_mut().filter(is_member) {
            let required = old.dependencies.iter_mut().chain(&mut new.dependencies);
            for dependency in required.filter(|it| it.locking == Locking::WithCode) {
                dependency.locking = Locking::Always;
            }
        }
        let texts = context.code.read_all(&paths.filter(|path| is_go(path)).collect_vec())?;
        let manifests = texts.iter().flatten().filter_map(|text| (GO.parse)(text).ok());
        let own: HashSet<_> = manifests.map(|manifest| manifest.name).collect();
        let required = self.files.iter_mut().flat_map(|file| &mut file.new.dependencies);
        for dependency in required.filter(|dependency| own.contains(&dependency.name)) {
            dependency.locking = Locking::Never;
        }
        Ok(())
    }

    /// The base's other manifests are read only when some address is in doubt.
    pub fn trust(&self, context: &Context) -> Result<Trust, NotRun> {
        let mut trust = Trust::new(&context.settings.dependencies.trusted_sources);
        self.files.iter().flat_map(|file| addresses(&file.old)).for_each(|it| trust.admit(it));
        let mut places =
            self.files.iter().flat_map(|it| addresses(&it.new)).filter_map(Address::of);
        if places.all(|place| trust.covers(&place)) {
            return Ok(trust);
        }
        let base = context.change.base_tree();
        let manifests = base.paths()?.into_iter().filter_map(|it| Some((ecosystem_of(&it)?, it)));
        let (ecosystems, paths): (Vec<_>, Vec<_>) = manifests.unzip();
        for (ecosystem, bytes) in ecosystems.into_iter().zip(base.read_all(&paths)?) {
            let text = bytes.and_then(|bytes| Text::decode(&bytes));
            let manifest = text.and_then(|text| (ecosystem.parse)(&text).ok()).unwrap_or_default();
            // A Go module's name is an address too.
            let names = manifest.dependencies.iter().map(|it| &*it.name).chain([&*manifest.name]);
            let modules = names.filter(|_| std::ptr::eq(ecosystem, &GO));
            addresses(&manifest).chain(modules).for_each(|address| trust.admit(address));
        }
        Ok(trust)
    }

    /// Every added or altered entry but those that point inside the repository.
    pub fn changed_dependencies(&self) -> impl Iterator<Item = ChangedDependency<'_>> {
        let had = self.files.iter().flat_map(|file| &file.old.dependencies);
        let had: HashSet<_> = had.map(Dependency::identity).collect();
        // A Go module has no version of its own to release, and may require an old one of itself.
        let edited =
            self.files.iter().filter(|it| it.diff.is_some() && !std::ptr::eq(it.ecosystem, &GO));
        let own: HashSet<_> = edited.map(|file| file.new.name.as_str()).collect();
        let entries = self.files.iter().flat_map(|file| file.altered().map(move |now| (file, now)));
        entries.map(move |(file, now)| ChangedDependency {
            file,
            before: file.before(now),
            now,
            is_new: !had.contains(&now.identity()),
            is_own: own.contains(now.name.as_str()),
        })
    }
}

impl<'a> ChangedManifest<'a> {
    fn new(
        path: String,
        ecosystem: &'static Ecosystem,
        diff: Option<&'a Diff>,
        old: Manifest,
        new: Manifest,
    ) -> Self {
        Self { path, ecosystem, diff, old, new, lock: None, siblings: Vec::new() }
    }

    /// The most telling of the entry's lines that the change wrote, if it wrote any.
    pub fn line_of(&self, dependency: &Dependency) -> usize {
        let lines = &dependency.lines;
        let added = lines.iter().find(|&&line| self.diff.is_some_and(|diff| diff.is_added(line)));
        added.or(lines.first()).copied().unwrap_or(1)
    }

    /// Whether the change is to blame for a lockfile that does not satisfy this entry.
    pub fn is_mismatched(&self, now: &Dependency) -> bool {
        let Some(locks) = &self.lock else { return false };
        let is_overridden = |manifest: &Manifest| {
            manifest
                .dependencies
                .iter()
                .any(|it| it.scope == Scope::Override && it.name == now.name)
        };
        // The refreshed lockfile drops a shared entry that its last user has given up.
        let is_given_up = now.locking == Locking::IfUsed
            && self.diff.is_some()
            && locks.diff.is_some()
            && locks.new.versions_of(&now.name).is_empty();
        if now.locking == Locking::Never
            || is_given_up
            || now.source == Source::Local
            || locks.new.satisfies(now, self.ecosystem)
            || is_overridden(&self.new)
        {
            return false;
        }
        match self.before(now) {
            Some(before) => locks.old().satisfies(before, self.ecosystem),
            None => now.locking != Locking::IfUsed,
        }
    }

    /// The entry that this one is, or took the place of.
    fn before(&self, now: &Dependency) -> Option<&Dependency> {
        let stays =
            |old: &Dependency| self.new.dependencies.iter().any(|it| it.asks_the_same_as(old));
        let namesakes = self.old.dependencies.iter().filter(|it| it.identity() == now.identity());
        let likely = namesakes.filter(|old| old.asks_the_same_as(now) || !stays(old));
        likely.min_by_key(|old| (!old.asks_the_same_as(now), old.scope != now.scope))
    }

    fn altered(&self) -> impl Iterator<Item = &Dependency> {
        let is_kept = |now| self.old.dependencies.iter().any(|old| old.asks_the_same_as(now));
        self.new.dependencies.iter().filter(move |now| now.source != Source::Local && !is_kept(now))
    }

    fn lockfile_candidates(&self) -> Vec<(String, &'static Lockfile)> {
        let folders = self.path.rmatch_indices('/').map(|(at, _)| &self.path[..=at]).chain([""]);
        let pairs = folders.cartesian_product(self.ecosystem.lockfiles);
        pairs.map(|(folder, kind)| (format!("{folder}{}", kind.name), kind)).collect()
    }

    fn is_locked_by(&self, locks: &LockfileVersions) -> bool {
        let below = folder(&self.path).strip_prefix(folder(&locks.path)).unwrap_or_default();
        let is_member = |lock: &Lock| {
            lock.members.contains(below.trim_end_matches('/'))
                || (!self.new.name.is_empty() && lock.members.contains(&self.new.name))
        };
        // Where members go unnamed, a lockfile that had all of its entries is taken to be its own.
        let seems_member = || {
            let mut had =
                self.old.dependencies.iter().filter(|it| it.source == Source::Registry).peekable();
            had.peek().is_some() && had.all(|it| locks.old().satisfies(it, self.ecosystem))
        };
        below.is_empty() || is_member(&locks.new) || (locks.new.hides_members && seems_member())
    }
}

impl LockfileVersions<'_> {
    fn old(&self) -> &Lock {
        let Some(diff) = self.diff else { return &self.new };
        self.old.get_or_init(|| (self.kind.parse)(&diff.old).unwrap_or_default())
    }
}

impl ChangedDependency<'_> {
    pub fn is_major_jump(&self) -> bool {
        self.requirements().is_some_and(|(old, new)| version::is_major_jump(old, new))
    }

    pub fn is_downgrade(&self) -> bool {
        self.requirements().is_some_and(|(old, new)| version::is_downgrade(old, new))
    }

    /// Before and after. `None` for a new entry, and for one of the project's own packages.
    fn requirements(&self) -> Option<(&str, &str)> {
        Some((&self.before.filter(|_| !self.is_own)?.requirement, &self.now.requirement))
    }
}

/// Manifests in fixtures and vendored code are not the project's.
fn ecosystem_of(path: &str) -> Option<&'static Ecosystem> {
    let ecosystem = ECOSYSTEMS.into_iter().find(|ecosystem| (ecosystem.owns)(path))?;
    (Role::of(path) != Role::Test && !crate::repo::change::seems_third_party(path))
        .then_some(ecosystem)
}

/// The manifest in a lockfile's own folder.
fn manifest_beside(lockfile: &str) -> Option<(String, &'static Ecosystem)> {
    let names = ["Cargo.toml", "package.json", "pyproject.toml", "go.mod", "composer.json"];
    names.into_iter().find_map(|name| {
        let path = format!("{}{name}", folder(lockfile));
        let locks = |it: &Ecosystem| it.lockfiles.iter().any(|it| it.name == file_name(lockfile));
        ecosystem_of(&path).filter(|ecosystem| locks(ecosystem)).map(|ecosystem| (path, ecosystem))
    })
}

/// With its last slash, or empty.
fn folder(path: &str) -> &str {
    path.strip_suffix(file_name(path)).unwrap_or_default()
}

fn addresses(manifest: &Manifest) -> impl Iterator<Item = &str> {
    let indexes = manifest.indexes.iter().map(|index| index.url.as_str());
    manifest.dependencies.iter().filter_map(Dependency::url).chain(indexes)
}
