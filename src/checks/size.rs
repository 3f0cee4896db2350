//! Whether a change is small enough to be read with care.

mod mechanical;
#[cfg(test)]
pub mod tests;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Check, Checked, Context, NotRun, short_code_list};
use crate::finding::{Class, Kind, Rule};
use crate::repo::change::{Change, FileChange, Role, Side, folder_of};
use crate::report::{Band, Size};

pub static CHECK: Check = Check { rules: &[&TOO_LARGE], run: check };

static TOO_LARGE: Rule = Rule::check(
    "change-too-large",
    Class::Optional,
    "More source lines changed than the limit allows.",
)
.of_kind(Kind::Measure);

const MAX_STEPS: usize = 8;

/// Each source file's path, with its changed lines apart from those of tests that it holds.
fn source_files<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a str, usize)> {
    let files = context.change.diffs_of(Role::Source);
    files.filter(|(file, _)| !file.claims_to_be_generated).map(|(file, diff)| {
        let in_tests = |side, lines: &mut dyn Iterator<Item = (usize, &str)>| {
            // Only Rust keeps tests beside the code, so other files need not be parsed.
            let has_tests = diff.text(side).raw().contains("#[cfg(test)]");
            let outline = has_tests.then(|| context.code.outline(&file.path, side)).flatten();
            let tests = outline.iter().flat_map(|it| &it.definitions).filter(|it| it.is_test);
            lines.filter(|(line, _)| tests.clone().any(|test| test.lines.contains(line))).count()
        };
        let tests =
            in_tests(Side::New, &mut diff.added()) + in_tests(Side::Old, &mut diff.removed());
        (file.path.as_str(), code_lines(file).saturating_sub(tests))
    })
}

/// Rows and outputs that a file holds beside its code are not counted.
fn code_lines(file: &FileChange) -> usize {
    file.code_diff().map_or(0, |code| code.size())
}

pub fn measure(context: &Context) -> Size {
    let Context { change, settings, .. } = context;
    let limit = settings.thresholds.size_limit;
    let target = settings.thresholds.size_target.min(limit);
    let total = change.files.iter().map(code_lines).sum();
    let source = source_files(context).map(|(_, lines)| lines).sum();
    let (band, threshold) = match source {
        _ if source > limit => (Band::MustSplit, limit),
        _ if source > target => (Band::Acceptable, limit),
        _ => (Band::Target, target),
    };
    let mechanical = band == Band::MustSplit
        && mechanical::is_claimed(&change.purpose)
        && mechanical::lines_to_read(change) <= target.min(source / 10);
    Size { total, source, band, threshold, mechanical }
}

fn check(context: &Context) -> Result<Checked, NotRun> {
    let size = measure(context);
    let Size { source, threshold, .. } = size;
    let finding = (!size.passes()).then(|| {
        let title = format!("{source} changed source lines are over the limit of {threshold}");
        let body = "Defects slip through a review of this size; tests, lockfiles and generated files are not counted. If the change is only moved, renamed or generated code, say so in its description.";
        TOO_LARGE.finding(title, body).fixed_by(steps(context, threshold))
    });
    Ok(Checked {
        findings: finding.into_iter().collect(),
        facts: Vec::from_iter(
            lines_by_role(context.change, &size).map(|lines| ("Lines", lines.into())),
        ),
        size: Some(size),
        ..Checked::default()
    })
}

/// The changed lines by kind of file, unless they are all source, which the size says already.
fn lines_by_role(change: &Change, size: &Size) -> Option<String> {
    let mut by_role = BTreeMap::<Role, usize>::new();
    for file in &change.files {
        let role = if file.claims_to_be_generated { Role::Generated } else { file.role };
        *by_role.entry(role).or_default() += code_lines(file);
    }
    let in_source_files = by_role.insert(Role::Source, size.source).unwrap_or_default();
    *by_role.entry(Role::Test).or_default() += in_source_files.saturating_sub(size.source);
    by_role.retain(|_, lines| *lines > 0);
    let parts = by_role.iter().map(|(role, lines)| format!("{lines} {}", role.name())).join(", ");
    (size.total > size.source).then_some(parts)
}

/// The source files in order of their paths, as whole folders where those fit the limit.
fn pieces(context: &Context, limit: usize) -> Vec<(String, usize)> {
    let files = source_files(context).filter(|(_, lines)| *lines > 0);
    let files = files.map(|(path, lines)| (path.to_owned(), lines));
    let folders = files.into_group_map_by(|(path, _)| folder_of(path).to_owned());
    let pieces = folders.into_iter().sorted().flat_map(|(folder, files)| {
        let lines = files.iter().map(|(_, lines)| lines).sum();
        let is_one_piece = lines <= limit && files.len() > 1 && !folder.is_empty();
        if is_one_piece { vec![(format!("{folder}/"), lines)] } else { files }
    });
    pieces.collect()
}

/// A numbered way to split the change, with neighbouring pieces together while they fit.
fn steps(context: &Context, limit: usize) -> String {
    let pieces = pieces(context, limit).into_iter().map(|(name, lines)| (vec![name], lines));
    let groups = pieces.coalesce(|one, next| {
        let lines = one.1 + next.1;
        // Beside a file that must be divided anyway, a few lines are not worth their own step.
        let is_tiny = one.1.max(next.1) > limit && one.1.min(next.1) <= limit / 10;
        if lines <= limit || is_tiny {
            Ok(([one.0, next.0].concat(), lines))
        } else {
            Err((one, next))
        }
    });
    let mut steps = Vec::new();
    for (names, lines) in groups {
        let names = short_code_list(names, 4);
        if lines > limit {
            steps.push(format!("The parts of {names} that stand alone, such as types and helpers"));
            steps.push(format!("The rest of {names} ({lines} lines in all)"));
        } else {
            steps.push(format!("{names} ({lines} {})", if lines == 1 { "line" } else { "lines" }));
        }
    }
    if steps.len() > MAX_STEPS {
        steps.truncate(MAX_STEPS - 1);
        steps.push("What remains, in the same way".to_owned());
    }
    let list = (1..).zip(steps).map(|(number, step)| format!("{number}. {step}")).join("\n");
    format!(
        "One way to split it, by folder. Give each part its tests, and land first what the others use.\n\n{list}"
    )
}
