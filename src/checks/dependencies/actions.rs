//! The `uses:` of workflows and composite actions. Their forge is their registry.

use super::manifest::{Dependency, Ecosystem, Manifest, Scope};
use super::version::{Pin, is_commit, numbers};
use crate::checks::config_tree::{Node, ParseError};
use crate::checks::yaml;
use crate::repo::change::{Role, Text};

/// Stands in the workflow that `init` writes until our action's address is known. It is no dependency.
pub const ACTION_PLACEHOLDER: &str = "OWNER/peerage@COMMIT";

pub static ACTIONS: Ecosystem = Ecosystem::unlocked(owns, parse);

fn owns(path: &str) -> bool {
    let stem = path.strip_suffix(".yml").or(path.strip_suffix(".yaml"));
    stem.is_some_and(|stem| stem.contains("/workflows/") || stem.ends_with("action"))
        && Role::of(path) == Role::Ci
}

fn parse(text: &Text) -> Result<Manifest, ParseError> {
    let root = yaml::last_document(text)?;
    let jobs = root.get("jobs").iter().chain([root.get("runs")]);
    let users = jobs.flat_map(|job| job.get("steps").iter().chain([job]));
    let dependencies = users.filter_map(|user| action(user.get("uses"), text));
    Ok(Manifest { dependencies: dependencies.collect(), ..Manifest::default() })
}

fn action(uses: &Node, text: &Text) -> Option<Dependency> {
    let (name, reference) =
        uses.text.rsplit_once('@').filter(|_| uses.text != ACTION_PLACEHOLDER)?;
    let (pin, version) = if is_commit(reference.trim_start_matches("sha256:")) {
        // By custom, a comment tells which version the commit is.
        let comment = text.line(uses.line)?.split_once('#').map(|(_, comment)| comment.trim());
        (Pin::Exact, comment.filter(|it| !numbers(it).is_empty()).unwrap_or(reference))
    } else {
        (Pin::of(reference).max(Pin::Range), reference)
    };
    let action =
        Dependency { pin, ..Dependency::new(name, version, Scope::Development, uses.line) };
    Some(if name.starts_with("https://") { action.fetched_from(name) } else { action })
}
