//! `composer.json` and `composer.lock`.

use itertools::Itertools;

use super::manifest::{Dependency, Ecosystem, Index, Lock, Lockfile, Manifest, Scope};
use super::{npm, version};
use crate::checks::config_tree::{Node, ParseError};
use crate::repo::change::{Text, file_name};

pub static COMPOSER: Ecosystem = Ecosystem {
    owns: |path| file_name(path) == "composer.json",
    parse,
    lockfiles: &[Lockfile { name: "composer.lock", parse: lock, refresh: "composer update" }],
    admits,
};

/// Composer's constraints are npm's, but for the separators and a tilde before two numbers.
fn admits(constraint: &str, locked: &str) -> Option<bool> {
    if constraint.contains(|c: char| c == '!' || (c.is_ascii_alphabetic() && c != 'v')) {
        return None;
    }
    let term = |term: &str| match term.strip_prefix('~').map(version::numbers).as_deref() {
        Some([major, minor]) => format!(">={major}.{minor} <{}", major.saturating_add(1)),
        _ => term.to_owned(),
    };
    let alternatives = constraint.split('|').filter(|alternative| !alternative.is_empty());
    let range = alternatives.map(|it| it.trim().split([',', ' ']).map(term).join(" ")).join(" || ");
    npm::admits(&range, &version::padded(locked)?)
}

fn parse(text: &Text) -> Result<Manifest, ParseError> {
    let root = Node::json(text)?;
    let tables = [("require", Scope::Runtime), ("require-dev", Scope::Development)];
    let dependencies = tables.into_iter().flat_map(|(table, scope)| {
        // A name without a vendor is PHP itself, or an extension.
        let packages = root.get(table).iter().filter(|node| node.key.contains('/'));
        packages.map(move |node| {
            let dependency =
                Dependency::new(&node.key.to_lowercase(), &node.text, scope, node.line);
            if node.text == "self.version" { dependency.local() } else { dependency }
        })
    });
    let remote = |repository: &&Node| !matches!(&*repository.get("type").text, "path" | "artifact");
    let urls = root.get("repositories").iter().filter(remote).flat_map(|repository| {
        let package = repository.get("package");
        [repository, package.get("dist"), package.get("source")].map(|node| node.get("url"))
    });
    Ok(Manifest {
        name: root.get("name").text.clone(),
        dependencies: dependencies.collect(),
        indexes: urls.filter_map(Index::from_node).collect(),
    })
}

fn lock(text: &Text) -> Result<Lock, ParseError> {
    let root = Node::json(text)?;
    let mut lock = Lock::default();
    for package in root.get("packages").iter().chain(root.get("packages-dev").iter()) {
        lock.add(&package.get("name").text.to_lowercase(), &package.get("version").text);
        for stood_for in package.get("replace").iter().chain(package.get("provide").iter()) {
            lock.add(&stood_for.key, "");
        }
    }
    Ok(lock)
}
