//! How the panel's report opens: what the change does, and a guide to the parts of a larger one.

use itertools::Itertools;

use super::pieces::folded;
use crate::repo::change::Role;
use crate::report::render::inert::{self, code_span};
use crate::report::render::phrases;
use crate::report::{FILES_FOR_A_GUIDE, FileOutcome, Part, Report};

const MAX_PARTS: usize = 10;
const MAX_NAMED: usize = 8;
const MAX_SUMMARY_BYTES: usize = 400;

pub fn opening(report: &Report) -> String {
    report.overview.overview.as_deref().map(inert::line).unwrap_or_default()
}

/// Every changed file is in exactly one part. Those that the model left out go by their role.
pub fn guide(report: &Report) -> String {
    if report.files.len() < FILES_FOR_A_GUIDE {
        return String::new();
    }
    let parts = report.overview.parts.iter().filter(|it| it.summary.len() <= MAX_SUMMARY_BYTES);
    let parts = parts.take(MAX_PARTS).collect_vec();
    let group = |file: &&FileOutcome| match part_of(&file.path, &parts) {
        Some(index) => (Err(index), inert::line(&parts[index].summary)),
        None => (Ok(file.role), heading(file.role, !parts.is_empty())),
    };
    let groups = report.files.iter().into_group_map_by(group).into_iter();
    let in_order = groups.sorted_by_key(|((place, _), _)| (place.is_ok(), *place));
    let mut items = (1..).zip(in_order).map(|(number, ((_, summary), files))| {
        let sum = |lines: fn(&&FileOutcome) -> usize| files.iter().map(lines).sum::<usize>();
        let extent = format!("+{} -{}", sum(|it| it.added), sum(|it| it.removed));
        let paths = listed(files.iter().map(|it| &*it.path).sorted().collect());
        inert::item(&format!("{number}. "), &format!("{summary} ({extent})\\\n{paths}"))
    });
    folded(
        &format!("A guide to the change, in reading order: {}", phrases::extent(report)),
        items.join("\n"),
    )
}

/// The files, or their folders if there are too many to name.
fn listed(paths: Vec<&str>) -> String {
    if paths.len() <= MAX_NAMED {
        return phrases::paths(paths, MAX_NAMED, code_span);
    }
    let by_folder = paths.into_iter().into_group_map_by(|it| it.rfind('/').map(|end| &it[..=end]));
    let entries = by_folder.into_iter().sorted().map(|(folder, files)| match (folder, &*files) {
        (_, [only]) => code_span(only),
        (Some(folder), _) => format!("{} files in {}", files.len(), code_span(folder)),
        (None, _) => format!("{} files at the top", files.len()),
    });
    phrases::some_of(entries, MAX_NAMED)
}

/// The part that names the file, or else the deepest folder that it is in.
fn part_of(file: &str, parts: &[&Part]) -> Option<usize> {
    let depth = |named: &String| {
        let named = named.trim_start_matches("./").trim_end_matches(['/', '*']);
        let rest = file.strip_prefix(named)?;
        (rest.is_empty() || rest.starts_with('/')).then_some(named.len())
    };
    let depths = parts.iter().map(|part| part.paths.iter().filter_map(depth).max()).enumerate();
    depths.rev().filter(|(_, depth)| depth.is_some()).max_by_key(|(_, depth)| *depth).map(|it| it.0)
}

fn heading(role: Role, follows_parts: bool) -> String {
    let files = match role {
        Role::Manifest => "Manifests",
        Role::Source if follows_parts => "Other source files",
        Role::Source => "Source files",
        Role::Test => "Tests",
        Role::Ci => "CI",
        Role::Config => "Configuration",
        Role::Docs => "Documentation",
        Role::Changelog => "The changelog",
        Role::Lockfile => "Lockfiles",
        Role::Generated => "Generated files",
        Role::Data => "Data",
    };
    files.to_owned()
}

#[cfg(test)]
mod tests {
    use super::listed;

    #[test]
    fn many_files_are_counted_by_folder() {
        let paths = "a b cli/a cli/b cli/c cli/d cli/e core/a core/b docs/a";
        assert_eq!(
            listed(paths.split(' ').collect()),
            "2 files at the top, 5 files in `cli/`, 2 files in `core/`, `docs/a`"
        );
    }
}
