//! Paths that a change deletes or renames, and that other files still name.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::checks::text::{FEW, short_code_list};
use crate::checks::{Checked, Context, NotRun};
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{FileChange, Role, Status, file_name, folder_of, joined};
use crate::repo::code::Match;

pub static DANGLING: Rule = Rule::check(
    "dangling-path",
    Class::Optional,
    "A deleted or renamed file is still named elsewhere.",
);

/// Each name makes the search slower.
const MAX_NAMES: usize = 100;

pub fn check(context: &Context) -> Result<Checked, NotRun> {
    let files = context.change.files.iter();
    let gone = files.filter(|file| matches!(file.status, Status::Deleted | Status::Renamed { .. }));
    let mut gone: BTreeMap<_, _> = gone.filter_map(|file| Some((file.old_path()?, file))).collect();
    if gone.is_empty() {
        return Ok(Checked::default());
    }
    let present = context.code.paths()?;
    let exists = |path: &str| present.binary_search_by(|it| it.as_str().cmp(path)).is_ok();
    gone.retain(|path, _| !exists(path));
    let mut names = gone.keys().map(|path| file_name(path)).unique().collect_vec();
    let unsearched = names.split_off(names.len().min(MAX_NAMES)).len();

    let mut naming = BTreeMap::<&str, Vec<&Match>>::new();
    let matches = context.code.search(&names)?;
    for found in matches.iter().filter(|found| should_be_current(context, found)) {
        // A name means the nearest file that it fits.
        let meant = |name| readings(found, name).find(|it| exists(it) || gone.contains_key(&**it));
        for path in path_words(&found.text).filter_map(meant).unique() {
            if let Some((path, _)) = gone.get_key_value(path.as_str()) {
                naming.entry(path).or_default().push(found);
            }
        }
    }
    let findings =
        naming.iter().filter_map(|(path, places)| finding(path, gone.get(path)?, places));
    let obstacle = format!("{unsearched} removed file names were too many to look for elsewhere.");
    let obstacles = Vec::from_iter((unsearched > 0).then(|| obstacle.into()));
    Ok(Checked { findings: findings.collect(), obstacles, ..Checked::default() })
}

/// Not so a record of the past, an ignore list, or prose that the change itself writes.
fn should_be_current(context: &Context, found: &Match) -> bool {
    let file = context.change.file(&found.path);
    let is_new = file.and_then(FileChange::diff).is_some_and(|diff| diff.is_added(found.line));
    match file.map_or_else(|| Role::of(&found.path), |file| file.role) {
        Role::Changelog | Role::Lockfile | Role::Generated | Role::Data => false,
        _ if crate::repo::change::seems_third_party(&found.path) => false,
        Role::Docs => !is_new || found.text.contains("]("),
        _ => !found.path.ends_with("ignore"),
    }
}

fn path_words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|it: char| !it.is_alphanumeric() && !"/._-@+~*".contains(it));
    let words = words.map(|word| word.trim_matches('*').trim_end_matches('.'));
    words.filter(|word| word.contains(['/', '.']) && !word.starts_with("//"))
}

/// What `name` may stand for: a path from the naming file's folder, then one from the root.
fn readings(found: &Match, name: &str) -> impl Iterator<Item = String> + use<> {
    let folder = folder_of(&found.path);
    // A bare name in a distant file is seldom the root's file, unless commands run from there.
    let may_be_from_root = match name.contains('/') {
        true => !name.starts_with("./") || found.path.starts_with('.'),
        false => found.path.starts_with('.'),
    };
    let from_folder = joined(folder, name).filter(|_| !name.starts_with('/'));
    from_folder.into_iter().chain(joined("", name).filter(|_| may_be_from_root))
}

fn finding(path: &str, file: &FileChange, places: &[&Match]) -> Option<Finding> {
    let listed = short_code_list(places.iter().map(|it| format!("{}:{}", it.path, it.line)), FEW);
    let (fate, fix) = match file.status {
        Status::Deleted => ("deleted".to_owned(), "Update or remove the reference.".to_owned()),
        _ => (format!("renamed to `{}`", file.path), format!("Refer to `{}` instead.", file.path)),
    };
    let body = format!("It is {fate} in this change, and still named at {listed}.");
    let (first, others) = places.split_first()?;
    let finding = DANGLING.finding(format!("`{path}` is gone but still referred to"), body);
    let finding = match file.status == Status::Deleted && file.diff().is_some() {
        true => finding.at_removed(path, 1).also_at(&first.path, first.line),
        false => finding.at(&first.path, first.line),
    };
    Some(others.iter().fold(finding.fixed_by(fix), |it, place| it.also_at(&place.path, place.line)))
}
