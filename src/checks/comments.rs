//! New TODOs that name no ticket.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::text::{FEW, short_list};
use super::{Check, Checked, Context, NotRun};
use crate::repo::change::{Diff, FileChange, Role};
use crate::repo::code::find_word;
use crate::support::pattern::pattern;

pub static CHECK: Check = Check { rules: &[], run: check };

const MARKERS: [&str; 3] = ["TODO", "FIXME", "HACK"];

fn check(context: &Context) -> Result<Checked, NotRun> {
    let can_comment =
        |role: Role| role.is_handwritten() && !matches!(role, Role::Docs | Role::Changelog);
    let files = context.change.diffs().filter(|(file, _)| can_comment(file.role)).collect_vec();
    if files.is_empty() {
        return Err(NotRun::Skip("no code changed"));
    }
    let removed = files.iter().flat_map(|(_, diff)| diff.removed().filter(|it| has_marker(it.1)));
    let moved: HashSet<_> = removed.map(|(_, line)| line.trim()).collect();
    let places = files.iter().flat_map(|(file, diff)| {
        let lines = loose_todos(context, file, diff, &moved);
        lines.into_iter().map(|line| format!("`{}:{line}`", file.path))
    });
    let places = places.collect_vec();
    let fact = format!("New TODO, FIXME or HACK with no ticket: {}", short_list(&places, FEW));
    let facts = (!places.is_empty()).then(|| ("Left to do", fact.into()));
    Ok(Checked { facts: facts.into_iter().collect(), ..Checked::default() })
}

fn has_marker(text: &str) -> bool {
    let stands_alone = |at: usize| !text[..at].ends_with(['.', '`']);
    MARKERS.iter().any(|marker| find_word(text, marker).any(stands_alone))
}

/// The added lines with a marker in a comment, and no ticket there or in the comment's next line.
fn loose_todos(
    context: &Context,
    file: &FileChange,
    diff: &Diff,
    moved: &HashSet<&str>,
) -> Vec<usize> {
    static TICKET: LazyLock<Regex> =
        pattern!(r"(?-u)#\d|\b([A-Z][A-Z0-9]+|gh)-\d|https?://|\b(issue|bug) \d");
    let marked = diff.added().filter(|(_, line)| has_marker(line) && !moved.contains(line.trim()));
    let mut lines = marked.map(|(number, _)| number).collect_vec();
    if !lines.is_empty() {
        let comments = context.code.comments(&file.path);
        let comment = |number| diff.new.line(number)?.get(comments.get(&number)?.clone());
        lines.retain(|&number| {
            let sequel = comment(number + 1).filter(|next| !has_marker(next));
            comment(number).is_some_and(|it| has_marker(it) && !TICKET.is_match(it))
                && !sequel.is_some_and(|it| TICKET.is_match(it))
        });
    }
    lines
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::CHECK;
    use crate::checks::testing::Case;

    #[test]
    fn todos_without_a_ticket_are_one_fact() {
        let go = "package a\nvar c = context.TODO()\nvar s = \"TODO\" // TODO(#12) later\n// FIXME: slow\n\
                  // TODO: retry,\n// see PAY-7\nvar t = \"// HACK\"\n";
        let ruby = "puts 'a # TODO'\nrun # HACK: twice\n";
        let case = Case::new(&[], &[("a.go", go), ("b.rb", ruby), ("c.md", "# TODO\n")]);
        assert_snapshot!(case.checked(&CHECK), @"Left to do: New TODO, FIXME or HACK with no ticket: `a.go:4`, `b.rb:2`");
    }

    #[test]
    fn a_moved_todo_is_not_new() {
        let case = Case::new(
            &[("a.py", "# TODO\na = 1\n")],
            &[("a.py", "a = 1\nif a:\n  # TODO\n  b()\n")],
        );
        assert_eq!(case.checked(&CHECK), "");
    }
}
