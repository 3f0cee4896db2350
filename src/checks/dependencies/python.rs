//! Requirements files and `pyproject.toml`, with the lockfiles of uv and Poetry.

use itertools::Itertools;
use pep440_rs::{Version, VersionSpecifiers};

use super::manifest::{Dependency, Ecosystem, Index, Lock, Lockfile, Locking, Manifest, Scope};
use super::{npm, version};
use crate::checks::config_tree::{Node, ParseError};
use crate::repo::change::{Role, Text, file_name};

pub static REQUIREMENTS: Ecosystem =
    Ecosystem::unlocked(is_requirements, |text| Ok(requirements(text, Scope::Runtime)));

/// Only its path tells that a requirements file is for development.
pub static TOOL_REQUIREMENTS: Ecosystem = Ecosystem::unlocked(
    |path| {
        is_requirements(path) && path.split(['/', '-', '_', '.']).any(|it| TOOLING.contains(&it))
    },
    |text| Ok(requirements(text, Scope::Development)),
);

pub static PYPROJECT: Ecosystem = Ecosystem {
    owns: |path| file_name(path) == "pyproject.toml",
    parse: pyproject,
    lockfiles: &[
        Lockfile { name: "uv.lock", parse: lock, refresh: "uv lock" },
        Lockfile { name: "poetry.lock", parse: lock, refresh: "poetry lock" },
    ],
    admits,
};

const INDEX_OPTIONS: [&str; 5] = ["-i", "--index-url", "--extra-index-url", "-f", "--find-links"];

const TOOLING: [&str; 9] = ["build", "ci", "dev", "doc", "docs", "lint", "test", "tests", "typing"];

fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt") && Role::of(path) == Role::Manifest
}

fn admits(requirement: &str, version: &str) -> Option<bool> {
    // Poetry borrows `^` and `~` from npm, and reads a bare version as an exact one.
    if requirement.starts_with(['^', '~']) && !requirement.starts_with("~=") {
        return npm::admits(&requirement.replace(',', " "), &version::padded(version)?);
    }
    let operator = if requirement.starts_with(|c: char| c.is_ascii_digit()) { "==" } else { "" };
    let specifiers: VersionSpecifiers = format!("{operator}{requirement}").parse().ok()?;
    Some(specifiers.contains(&version.parse::<Version>().ok()?))
}

/// The spelling under which PEP 503 compares names.
fn normalized(name: &str) -> String {
    name.to_lowercase().split(['-', '_', '.']).filter(|part| !part.is_empty()).join("-")
}

fn requirements(text: &Text, scope: Scope) -> Manifest {
    let mut manifest = Manifest::default();
    for (number, line) in text.lines_ending_at_cr() {
        let line = line.split(" #").next().unwrap_or_default().trim_end_matches('\\').trim();
        let (option, value) = line.split_once(['=', ' ']).unwrap_or_default();
        if INDEX_OPTIONS.contains(&option) {
            if is_remote(value) {
                manifest.indexes.push(Index { url: value.trim().to_owned(), line: number });
            }
            continue;
        }
        let line = if matches!(option, "-e" | "--editable") { value } else { line };
        let scope = if is_transitive(text, number) { Scope::Indirect } else { scope };
        let line = line.split(" --").next().unwrap_or_default();
        manifest.dependencies.extend(requirement(line, scope, number));
    }
    manifest
}

/// A compiled file says under each entry what asked for it: an input file, or only packages.
fn is_transitive(text: &Text, number: usize) -> bool {
    let below = (number + 1..).map_while(|next| text.line(next).filter(|it| it.starts_with(' ')));
    let notes = below.take(500).filter(|line| line.trim_start().starts_with('#')).join(" ");
    let is_input = |word: &str| word.ends_with(".in") || word.starts_with('(');
    notes.contains("# via") && !notes.split(' ').any(is_input)
}

/// One requirement of PEP 508, or a bare URL as pip allows.
fn requirement(text: &str, scope: Scope, line: usize) -> Option<Dependency> {
    let (text, marker) = text.split_once(';').unwrap_or((text, ""));
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || rest.starts_with('/') {
        return None;
    }
    let rest = rest.trim_start();
    let rest = rest.strip_prefix('[').and_then(|it| it.split_once(']')).map_or(rest, |it| it.1);
    let locking = if marker.is_empty() { Locking::Always } else { Locking::IfUsed };
    let new = |name: &str, specifiers: &str| Dependency {
        locking,
        ..Dependency::new(&normalized(name), specifiers, scope, line)
    };
    Some(match rest.trim().strip_prefix('@').map(str::trim) {
        Some(url) if is_remote(url) => new(name, "").fetched_from(url),
        Some(_) => new(name, "").local(),
        None if is_remote(text) => {
            let name = text.split_once("egg=").map_or(file_name(text), |(_, egg)| egg);
            let name = name.split(['@', '#', '?', '&', '[']).next().unwrap_or_default();
            new(name.trim_end_matches(".git"), "").fetched_from(text)
        }
        None if rest.contains(':') => return None,
        None => new(name, &rest.replace(['(', ')', ' '], "")),
    })
}

fn is_remote(url: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, _)| !scheme.ends_with("file"))
}

fn pyproject(text: &Text) -> Result<Manifest, ParseError> {
    let root = Node::toml(text)?;
    let (project, tool) = (root.get("project"), root.get("tool"));
    let (uv, poetry) = (tool.get("uv"), tool.get("poetry"));
    let name = normalized(&project.any(&["name"]).unwrap_or(poetry.get("name")).text);

    let runtime = project.get("optional-dependencies").iter().chain([project.get("dependencies")]);
    let development = root.get("dependency-groups").iter().chain([uv.get("dev-dependencies")]);
    let lists = (runtime.map(|list| (list, Scope::Runtime)))
        .chain(development.map(|list| (list, Scope::Development)))
        .chain([(uv.get("override-dependencies"), Scope::Override)]);
    let listed = lists.flat_map(|(list, scope)| {
        list.iter().filter_map(move |item| requirement(&item.text, scope, item.line))
    });
    let listed = listed.map(|dependency| {
        let source = uv.get("sources").iter().find(|it| normalized(&it.key) == dependency.name);
        source.into_iter().fold(dependency, sourced)
    });

    let groups = poetry.get("group").iter().map(|group| group.get("dependencies"));
    let tables = groups.chain([poetry.get("dev-dependencies")]).map(|it| (it, Scope::Development));
    let tables = tables.chain([(poetry.get("dependencies"), Scope::Runtime)]);
    let tabled = tables.flat_map(|(table, scope)| {
        table.iter().filter(|node| node.key != "python").map(move |node| {
            let version = &node.or_field("version").text;
            sourced(Dependency::new(&normalized(&node.key), version, scope, node.line), node)
        })
    });

    let indexes = uv.get("index").iter().chain(poetry.get("source").iter()).map(|it| it.get("url"));
    let indexes = indexes.chain(uv.get("extra-index-url").iter()).chain([uv.get("index-url")]);
    Ok(Manifest {
        dependencies: listed.chain(tabled).filter(|dependency| dependency.name != name).collect(),
        indexes: indexes.filter_map(Index::from_node).collect(),
        name,
    })
}

/// Applies a table such as `{ git = "…" }`, or a list of them.
fn sourced(mut dependency: Dependency, node: &Node) -> Dependency {
    let find = |keys: &[&str]| [node].into_iter().chain(node.iter()).find_map(|it| it.any(keys));
    if let Some(url) = find(&["git", "url"]) {
        dependency.lines.insert(0, url.line);
        dependency.fetched_from(&url.text)
    } else if find(&["path", "workspace"]).is_some() {
        dependency.local()
    } else {
        dependency
    }
}

fn lock(text: &Text) -> Result<Lock, ParseError> {
    let root = Node::toml(text)?;
    let mut lock = Lock::default();
    for package in root.get("package").iter() {
        lock.add(&normalized(&package.get("name").text), &package.get("version").text);
    }
    lock.members.extend(root.get("manifest").get("members").iter().map(|it| it.text.clone()));
    for forced in root.get("manifest").get("overrides").iter() {
        lock.add(&forced.get("name").text, "");
    }
    Ok(lock)
}
