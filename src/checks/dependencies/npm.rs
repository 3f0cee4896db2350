//! `package.json`, and the lockfiles of npm, pnpm and Yarn.

use nodejs_semver::{Range, Version};

use super::manifest::{Dependency, Ecosystem, Index, Lock, Lockfile, Locking, Manifest, Scope};
use crate::checks::config_tree::{Node, ParseError};
use crate::checks::yaml;
use crate::repo::change::{Text, file_name};

pub static NPM: Ecosystem = Ecosystem {
    owns: |path| file_name(path) == "package.json",
    parse,
    lockfiles: &[
        Lockfile { name: "pnpm-lock.yaml", parse: pnpm_lock, refresh: "pnpm install" },
        Lockfile { name: "yarn.lock", parse: yarn_lock, refresh: "yarn install" },
        Lockfile { name: "npm-shrinkwrap.json", parse: npm_lock, refresh: "npm install" },
        Lockfile { name: "package-lock.json", parse: npm_lock, refresh: "npm install" },
    ],
    admits,
};

/// The versions that a workspace's packages share, by asking for `catalog:`.
pub static PNPM_WORKSPACE: Ecosystem = Ecosystem {
    owns: |path| file_name(path) == "pnpm-workspace.yaml",
    parse: |text| {
        let root = yaml::last_document(text)?;
        let shared = root.get("catalog").iter().chain(root.get("catalogs").flattened());
        let shared = shared.map(|node| entry(node, Scope::Runtime, Locking::IfUsed));
        let forced = root.get("overrides").iter();
        let forced = forced.map(|node| entry(node, Scope::Override, Locking::Never));
        Ok(Manifest { dependencies: shared.chain(forced).collect(), ..Manifest::default() })
    },
    lockfiles: &[Lockfile {
        name: "pnpm-lock.yaml",
        parse: pnpm_catalogs,
        refresh: "pnpm install",
    }],
    admits,
};

pub static NPMRC: Ecosystem = Ecosystem::unlocked(
    |path| file_name(path) == ".npmrc",
    |text| {
        let indexes = text.lines_ending_at_cr().filter_map(|(line, setting)| {
            let (key, url) = setting.split_once('=')?;
            let is_registry =
                key.trim() == "registry" || (key.starts_with('@') && key.contains(":registry"));
            is_registry.then(|| Index { url: url.trim_matches([' ', '"']).to_owned(), line })
        });
        Ok(Manifest { indexes: indexes.collect(), ..Manifest::default() })
    },
);

const TABLES: [(&str, Scope, Locking); 6] = [
    ("dependencies", Scope::Runtime, Locking::Always),
    ("devDependencies", Scope::Development, Locking::Always),
    ("optionalDependencies", Scope::Runtime, Locking::IfUsed),
    ("peerDependencies", Scope::Runtime, Locking::Never),
    ("overrides", Scope::Override, Locking::Never),
    ("resolutions", Scope::Override, Locking::Never),
];

pub fn admits(range: &str, version: &str) -> Option<bool> {
    let version = Version::parse(version).ok()?;
    Some(Range::parse(range).ok()?.satisfies_with_prerelease(&version, true))
}

fn parse(text: &Text) -> Result<Manifest, ParseError> {
    let root = Node::json(text)?;
    let mut dependencies = Vec::new();
    for (table, scope, locking) in TABLES {
        let nodes = root.get(table).iter().chain(root.get("pnpm").get(table).iter());
        let nodes = nodes.filter(|node| node.children.is_empty());
        dependencies.extend(nodes.map(|node| entry(node, scope, locking)));
    }
    Ok(Manifest { name: root.get("name").text.clone(), dependencies, indexes: Vec::new() })
}

fn entry(node: &Node, scope: Scope, locking: Locking) -> Dependency {
    let new = |name: &str, range: &str, locking| Dependency {
        locking,
        ..Dependency::new(name, range, scope, node.line)
    };
    let (name, spec) = (node.key.as_str(), node.text.as_str());
    let remote = |url: &str| new(name, "", Locking::Never).fetched_from(url);
    match spec.split_once(':') {
        // Each lockfile has its own way of filing an alias.
        Some(("npm", alias)) => {
            let (name, range) = split_descriptor(alias);
            new(name, range, Locking::Never)
        }
        Some((host @ ("github" | "gitlab"), path)) => remote(&format!("{host}.com/{path}")),
        Some(("bitbucket", path)) => remote(&format!("bitbucket.org/{path}")),
        Some(("gist", path)) => remote(&format!("gist.github.com/{path}")),
        Some((scheme, _)) if scheme.starts_with("git") || scheme.starts_with("http") => {
            remote(spec)
        }
        _ if spec.starts_with(['.', '/', '$']) || spec.starts_with("~/") => {
            new(name, "", locking).local()
        }
        Some((scheme, _)) if !scheme.contains('/') => new(name, "", locking).local(),
        _ if spec.contains('/') => remote(&format!("github.com/{spec}")),
        _ => new(name, spec, locking),
    }
}

/// `@scope/name@range` into its name and range.
fn split_descriptor(descriptor: &str) -> (&str, &str) {
    let at = descriptor.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
    let (name, range) = descriptor.split_at(at.unwrap_or(descriptor.len()));
    (name, range.trim_start_matches('@'))
}

fn npm_lock(text: &Text) -> Result<Lock, ParseError> {
    let root = Node::json(text)?;
    let mut lock = Lock::default();
    for package in root.get("packages").iter() {
        match package.key.rsplit_once("node_modules/") {
            Some((_, name)) => lock.add(name, &package.get("version").text),
            None => drop(lock.members.insert(package.key.clone())),
        }
    }
    for package in root.get("dependencies").iter() {
        lock.add(&package.key, &package.get("version").text);
    }
    Ok(lock)
}

fn pnpm_lock(text: &Text) -> Result<Lock, ParseError> {
    let root = yaml::last_document(text)?;
    let mut lock = Lock::default();
    for importer in root.get("importers").iter().chain([&root]) {
        lock.members.insert(importer.key.clone());
        for package in TABLES.iter().flat_map(|(table, ..)| importer.get(table).iter()) {
            lock.add(&package.key, pnpm_version(package));
        }
    }
    for forced in root.get("overrides").iter() {
        lock.add(split_descriptor(&forced.key).0, "");
    }
    Ok(lock)
}

/// Not the versions that some package asks for by itself: those satisfy no catalog.
fn pnpm_catalogs(text: &Text) -> Result<Lock, ParseError> {
    let root = yaml::last_document(text)?;
    let mut lock = Lock::default();
    let imported = root.get("importers").flattened().flat_map(Node::iter);
    let imported = imported.filter(|it| it.get("specifier").text.starts_with("catalog:"));
    for package in root.get("catalogs").flattened().chain(imported) {
        if !lock.versions_of(&package.key).iter().any(|it| it == pnpm_version(package)) {
            lock.add(&package.key, pnpm_version(package));
        }
    }
    for forced in root.get("overrides").iter() {
        lock.add(split_descriptor(&forced.key).0, "");
    }
    Ok(lock)
}

/// Without the peers that follow it.
fn pnpm_version(package: &Node) -> &str {
    package.or_field("version").text.split(['(', '_']).next().unwrap_or_default()
}

/// Yarn 1 has a format of its own and later ones write YAML, but their lines are alike.
fn yarn_lock(text: &Text) -> Result<Lock, ParseError> {
    let mut lock = Lock { hides_members: true, ..Lock::default() };
    let mut name = "";
    for line in text.lines_ending_at_cr().map(|(_, line)| line.trim_end()) {
        if let Some(version) = line.strip_prefix("  version") {
            lock.add(name, version.trim_matches([':', ' ', '"']));
        } else if let Some(descriptors) = line.strip_suffix(':').filter(|_| !line.starts_with(' '))
        {
            name = split_descriptor(descriptors.trim_start_matches('"')).0;
            if descriptors.contains("@workspace:") {
                lock.hides_members = false;
                lock.members.insert(name.to_owned());
                lock.add(name, "");
            }
        }
    }
    Ok(lock)
}
