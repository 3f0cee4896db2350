//! Bugs that code can prove: the markers of a merge conflict that was left unresolved.

use super::{Check, Checked, Context, NotRun};
use crate::finding::Class::Must;
use crate::finding::{Finding, Rule};
use crate::repo::change::{Diff, FileChange};

pub static CHECK: Check = Check { rules: &[&CONFLICT_MARKER], run: check };

static CONFLICT_MARKER: Rule =
    Rule::check("conflict-marker", Must, "The markers of an unresolved merge conflict were added.");

fn check(context: &Context) -> Result<Checked, NotRun> {
    let found = context.change.diffs().filter_map(|(file, diff)| conflict_marker(file, diff));
    Ok(found.collect::<Vec<_>>().into())
}

fn conflict_marker(file: &FileChange, diff: &Diff) -> Option<Finding> {
    // `=======` alone is also a heading's underline.
    let is_marker =
        |line: &str| ["<<<<<<< ", ">>>>>>> "].iter().any(|start| line.starts_with(start));
    let is_prose = !file.role.is_code() && ["md", "mdx"].contains(&file.extension());
    // A page about git may show a conflict in a code block.
    let is_shown = |number: usize| {
        let fences = diff.new.lines().take_while(|(n, _)| *n < number);
        is_prose && fences.filter(|(_, line)| line.trim_start().starts_with("```")).count() % 2 == 1
    };
    let is_fixture = ["diff", "patch", "snap"].contains(&file.extension());
    let mut markers = diff.added().filter(|(_, line)| !is_fixture && is_marker(line));
    let (line, _) = markers.find(|(number, _)| !is_shown(*number))?;
    let finding = CONFLICT_MARKER
        .finding("Unresolved merge conflict", "This line is a conflict marker that git wrote.")
        .because(
            "The markers are not valid content, and both sides of the conflict may still be there.",
        )
        .fixed_by("Keep the side that you mean, and delete the marker lines.");
    Some(finding.at(&file.path, line))
}

#[cfg(test)]
mod tests {
    use super::CHECK;
    use crate::checks::testing::Case;

    fn conflict() -> String {
        format!("{} HEAD\na\n{}\nb\n{} topic\n", "<".repeat(7), "=".repeat(7), ">".repeat(7))
    }

    #[test]
    fn a_conflict_is_reported_once_a_file() {
        let case = Case::new(&[], &[("a.py", &format!("x = 1\n{}", conflict()))]);
        assert_eq!(case.checked(&CHECK), "Must conflict-marker a.py:2: Unresolved merge conflict");
    }

    #[test]
    fn an_underline_or_an_example_is_no_conflict() {
        let example = format!("It looks like:\n```\n{}```\n", conflict());
        let case = Case::new(&[], &[("a.rst", "Heading\n=======\n"), ("git.md", &example)]);
        assert_eq!(case.checked(&CHECK), "");
    }
}
