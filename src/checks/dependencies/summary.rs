//! Describes what changed, for the summary, the findings and the model.

use std::collections::HashSet;

use itertools::Itertools;

use super::changes::{ChangedDependency, ManifestChanges};
use super::manifest::{Dependency, Scope, Source};
use super::trust::Address;
use super::version::is_commit;
use crate::checks::text::{FEW, short_list};

pub fn facts(changes: &ManifestChanges) -> Vec<String> {
    let (indirect, direct): (Vec<_>, Vec<_>) =
        changes.changed_dependencies().partition(|it| it.now.scope == Scope::Indirect);
    let added = direct.iter().filter(|it| it.before.is_none()).map(describe);
    let changed = direct.iter().filter(|it| it.before.is_some()).map(describe);

    let remaining = changes.files.iter().flat_map(|file| &file.new.dependencies);
    let remaining: HashSet<_> = remaining.map(Dependency::identity).collect();
    let gone = changes.files.iter().flat_map(|file| &file.old.dependencies);
    let gone = gone.filter(|it| it.source != Source::Local && !remaining.contains(&it.identity()));
    let (gone_indirect, removed): (Vec<_>, Vec<_>) =
        gone.partition(|it| it.scope == Scope::Indirect);
    let removed = removed.iter().map(|it| format!("`{}`", it.name));

    let indirect = indirect.iter().map(|it| it.now).chain(gone_indirect).unique_by(|it| &it.name);
    let indirect = Some(indirect.count()).filter(|&count| count > 0);
    let lists = [
        ("added", short_list(added, FEW)),
        ("removed", short_list(removed, FEW)),
        ("changed", short_list(changed, FEW)),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    let lists = lists.map(|(verb, list)| format!("{verb} {list}"));
    lists.chain(indirect.map(|count| format!("{count} indirect changed"))).collect()
}

/// `name old → new`, or only what there is now.
pub fn describe(it: &ChangedDependency) -> String {
    let shown = |it| Some(wanted(it)).filter(|it| !it.is_empty()).unwrap_or("unversioned".into());
    match it.before {
        Some(before) => format!("`{} {} → {}`", it.now.name, shown(before), shown(it.now)),
        None => entry(it.now),
    }
}

pub fn entry(dependency: &Dependency) -> String {
    format!("`{}`", format!("{} {}", dependency.name, wanted(dependency)).trim_end())
}

/// An address is shown without its credentials.
fn wanted(Dependency { source, requirement, .. }: &Dependency) -> String {
    match source {
        Source::Url(url) => Address::of(url).map(|place| format!("({place})")).unwrap_or_default(),
        Source::Local => "(local)".into(),
        Source::Registry if is_commit(requirement) => requirement.chars().take(7).collect(),
        Source::Registry => requirement.clone(),
    }
}
