//! `Cargo.toml` and `Cargo.lock`.

use super::manifest::{Dependency, Ecosystem, Index, Lock, Lockfile, Locking, Manifest, Scope};
use super::version::Pin;
use crate::checks::config_tree::{Node, ParseError};
use crate::repo::change::{Text, file_name};

pub static CARGO: Ecosystem = Ecosystem {
    owns: |path| file_name(path) == "Cargo.toml",
    parse,
    lockfiles: &[Lockfile { name: "Cargo.lock", parse: lock, refresh: "cargo update --workspace" }],
    admits: |requirement, version| {
        Some(semver::VersionReq::parse(requirement).ok()?.matches(&version.parse().ok()?))
    },
};

/// Where alternative registries and source replacements get their addresses.
pub static CONFIG: Ecosystem = Ecosystem::unlocked(
    |path| path.trim_end_matches(".toml").ends_with(".cargo/config"),
    |text| {
        let root = Node::toml(text)?;
        let sources = root.get("registries").iter().chain(root.get("source").iter());
        let indexes =
            sources.filter_map(|it| Index::from_node(it.any(&["index", "registry", "git"])?));
        Ok(Manifest { indexes: indexes.collect(), ..Manifest::default() })
    },
);

fn parse(text: &Text) -> Result<Manifest, ParseError> {
    let root = Node::toml(text)?;
    let mut dependencies = Vec::new();
    let mut add = |table: &Node, scope, locking| {
        dependencies.extend(table.iter().map(|it| Dependency { locking, ..entry(it, scope) }));
    };
    for table in root.iter().chain(root.get("target").flattened()) {
        match table.key.replace('_', "-").as_str() {
            "dependencies" | "build-dependencies" => add(table, Scope::Runtime, Locking::Always),
            "dev-dependencies" => add(table, Scope::Development, Locking::Always),
            _ => {}
        }
    }
    add(root.get("workspace").get("dependencies"), Scope::Runtime, Locking::IfUsed);
    for table in root.get("patch").iter().chain([root.get("replace")]) {
        add(table, Scope::Override, Locking::Never);
    }
    let name = root.get("package").get("name").text.clone();
    Ok(Manifest { name, dependencies, indexes: Vec::new() })
}

fn entry(node: &Node, scope: Scope) -> Dependency {
    let name = node.any(&["package"]).map_or(&node.key, |package| &package.text);
    let version = node.or_field("version");
    let mut dependency = Dependency::new(name, &version.text, scope, node.line);
    dependency.lines.splice(0..0, node.any(&["git", "version"]).map(|field| field.line));
    // A bare version means "or any later one that is compatible".
    if !version.text.starts_with('=') {
        dependency.pin = dependency.pin.max(Pin::Range);
    }
    match node.any(&["git", "path", "workspace"]) {
        Some(git) if git.key == "git" => dependency.fetched_from(&git.text),
        Some(_) => dependency.local(),
        None => dependency,
    }
}

fn lock(text: &Text) -> Result<Lock, ParseError> {
    let mut lock = Lock::default();
    for package in Node::toml(text)?.get("package").iter() {
        let name = &package.get("name").text;
        lock.add(name, &package.get("version").text);
        if !package.has("source") {
            lock.members.insert(name.clone());
        }
    }
    Ok(lock)
}
