//! A minimum toolchain that rises, and the builds that are left on an older one.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::version::{floor, is_lower, numbers};
use crate::checks::config_tree::Node;
use crate::checks::text::FEW;
use crate::checks::{Checked, Context, NotRun, short_code_list};
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Role, Text, file_name, folder_of};
use crate::support::pattern::pattern;

pub static OUTDATED: Rule = Rule::check(
    "outdated-toolchain",
    Class::Optional,
    "The minimum toolchain rises, and a build still uses an older one.",
);

struct Toolchain {
    name: &'static str,
    manifest: &'static str,
    /// The requirement that a manifest states, and its line.
    minimum: fn(&Text) -> Option<(String, usize)>,
    /// What images, CI settings and version managers call it.
    aliases: &'static [&'static str],
    /// The files that hold nothing but its version.
    version_files: &'static [&'static str],
}

static TOOLCHAINS: [Toolchain; 5] = [
    Toolchain {
        name: "Go",
        manifest: "go.mod",
        minimum: |text| {
            text.lines().find_map(|(line, it)| Some((it.strip_prefix("go ")?.trim().into(), line)))
        },
        aliases: &["go", "golang"],
        version_files: &[".go-version"],
    },
    Toolchain {
        name: "Rust",
        manifest: "Cargo.toml",
        minimum: |text| {
            let root = Node::toml(text).ok()?;
            stated(&root, &["package", "rust-version"])
                .or_else(|| stated(&root, &["workspace", "package", "rust-version"]))
        },
        aliases: &["rust", "toolchain", "msrv"],
        version_files: &["rust-toolchain", "rust-toolchain.toml"],
    },
    Toolchain {
        name: "Python",
        manifest: "pyproject.toml",
        minimum: |text| {
            let root = Node::toml(text).ok()?;
            stated(&root, &["project", "requires-python"])
                .or_else(|| stated(&root, &["tool", "poetry", "dependencies", "python"]))
        },
        aliases: &["python"],
        version_files: &[".python-version"],
    },
    Toolchain {
        name: "Node.js",
        manifest: "package.json",
        minimum: |text| stated(&Node::json(text).ok()?, &["engines", "node"]),
        aliases: &["node", "nodejs"],
        version_files: &[".nvmrc", ".node-version"],
    },
    Toolchain {
        name: "PHP",
        manifest: "composer.json",
        minimum: |text| stated(&Node::json(text).ok()?, &["require", "php"]),
        aliases: &["php"],
        version_files: &[".php-version"],
    },
];

/// A manifest whose minimum the change raises.
struct RaisedMinimum<'a> {
    toolchain: &'static Toolchain,
    path: &'a str,
    line: usize,
    old: Vec<u64>,
    new: Vec<u64>,
}

/// A version that a build asks for.
struct RequestedVersion<'a> {
    path: &'a str,
    line: usize,
    version: Vec<u64>,
}

pub fn check(context: &Context) -> Result<Checked, NotRun> {
    let manifests = context.change.diffs_of(Role::Manifest);
    let rises = manifests.filter_map(|(file, diff)| {
        let toolchain = TOOLCHAINS.iter().find(|it| it.manifest == file.name())?;
        let ((old, _), (new, line)) =
            (toolchain.minimum)(&diff.old).zip((toolchain.minimum)(&diff.new))?;
        let (old, new) = floor(&old).zip(floor(&new))?;
        is_lower(&old, &new).then_some(RaisedMinimum {
            toolchain,
            path: &file.path,
            line,
            old,
            new,
        })
    });
    let mut checked = Checked::default();
    for rise in rises {
        let RaisedMinimum { toolchain, old, new, .. } = &rise;
        let fact = format!("{} {} → {}", toolchain.name, dotted(old), dotted(new));
        checked.facts.push(("Minimum toolchain", fact.into()));
        checked.findings.extend(rise.finding(rise.uses(context)?));
    }
    checked.facts = checked.facts.into_iter().unique().collect();
    Ok(checked)
}

impl RaisedMinimum<'_> {
    /// Those of the builds that this manifest is the nearest one above.
    fn uses<'c>(&self, context: &'c Context) -> Result<Vec<RequestedVersion<'c>>, NotRun> {
        let paths = context.code.paths()?.iter().map(String::as_str);
        let manifests = paths.clone().filter(|path| file_name(path) == self.toolchain.manifest);
        let folders =
            manifests.filter_map(|it| it.strip_suffix(self.toolchain.manifest)).collect_vec();
        let is_governed = |path: &str| {
            let nearest =
                folders.iter().filter(|it| path.starts_with(**it)).max_by_key(|it| it.len());
            nearest.is_some_and(|it| it.trim_end_matches('/') == folder_of(self.path))
        };
        let builds =
            paths.filter(|it| self.toolchain.is_set_in(it) && is_governed(it)).collect_vec();
        let texts = builds.iter().zip(context.code.read_all(&builds)?);
        let texts = texts.filter_map(|(path, text)| Some((*path, text?)));
        Ok(texts.flat_map(|(path, text)| self.toolchain.uses_in(path, &text)).collect())
    }

    fn finding(&self, mut uses: Vec<RequestedVersion>) -> Option<Finding> {
        uses.retain(|it| is_lower(&it.version, &self.new));
        // One that was too old already is none of this change's doing.
        uses.iter().find(|it| !is_lower(&it.version, &self.old))?;
        let (name, minimum) = (self.toolchain.name, dotted(&self.new));
        let versions = uses.iter().map(|it| &it.version).sorted().dedup().map(|it| dotted(it));
        let places = uses.iter().map(|it| (it.path, it.line)).unique().collect_vec();
        let listed =
            short_code_list(places.iter().map(|(path, line)| format!("{path}:{line}")), FEW);
        let finding = OUTDATED
            .finding(
                format!("The minimum rises to {name} {minimum}, but builds still use an older one"),
                format!("They ask for {name} {} at {listed}.", versions.format(", ")),
            )
            .because("Such a build fails, or fetches a newer toolchain and tests nothing old.")
            .fixed_by(format!("Raise each to {minimum} or later, or take it out."))
            .at(self.path, self.line);
        Some(places.into_iter().fold(finding, |it, (path, line)| it.also_at(path, line)))
    }
}

impl Toolchain {
    fn is_set_in(&self, path: &str) -> bool {
        let name = file_name(path);
        let is_image =
            ["Dockerfile", "Containerfile", "compose."].iter().any(|it| name.contains(it));
        let is_manager = name == ".tool-versions" || self.version_files.contains(&name);
        Role::of(path) == Role::Ci || (Role::of(path) == Role::Config && (is_image || is_manager))
    }

    fn uses_in<'a>(&self, path: &'a str, text: &Text) -> Vec<RequestedVersion<'a>> {
        /// `go-version: [1.24, 1.25]`, `golang:1.24-alpine`, `GO_VERSION=1.24`, `nodejs 20`.
        static SETTING: LazyLock<Regex> = pattern!(
            r#"(?xi-u) \b(?<name>[a-z]+) (?:[-_]versions?)? (?:[:=@]|\x20\b)
               (?<value> (?: [\x20'"\[,]* v?\d[\w.-]* )* )"#
        );
        static VERSION: LazyLock<Regex> = pattern!(r#"(?-u)(?:^|[ '"\[,])v?(\d+(?:\.\d+)*)"#);
        let is_version_file = self.version_files.contains(&file_name(path));
        let (mut uses, mut is_in_list) = (Vec::new(), false);
        for (line, content) in text.lines() {
            let content = content.split('#').next().unwrap_or_default().trim();
            let is_own = |name: &str| self.aliases.iter().any(|it| it.eq_ignore_ascii_case(name));
            // Only a version manager's file sets one with a space; elsewhere that is prose.
            let is_setting = |found: &str, value: &str| {
                !found[..found.len() - value.len()].ends_with(' ') || path.ends_with("-versions")
            };
            let settings = SETTING.captures_iter(content);
            let settings =
                settings.filter(|it| is_own(&it["name"]) && is_setting(&it[0], &it["value"]));
            let mut values =
                settings.filter_map(|it| Some(it.name("value")?.as_str())).collect_vec();
            let item = content.strip_prefix("- ").filter(|it| is_in_list && !it.contains(':'));
            is_in_list = item.is_some() || (content.ends_with(':') && !values.is_empty());
            values.extend(item.or(is_version_file.then_some(content)));
            let versions = values.into_iter().flat_map(|it| VERSION.captures_iter(it));
            uses.extend(versions.map(|it| RequestedVersion {
                path,
                line,
                version: numbers(&it[1]),
            }));
        }
        uses
    }
}

fn stated(root: &Node, keys: &[&str]) -> Option<(String, usize)> {
    let node = keys.iter().fold(root, |node, key| node.get(key));
    (!node.text.is_empty()).then(|| (node.text.clone(), node.line))
}

fn dotted(version: &[u64]) -> String {
    version.iter().join(".")
}
