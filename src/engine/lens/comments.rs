//! Whether comments tell the truth, and whether code was left behind in them.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Assignment, Lead, Lens};
use crate::checks::comments::CHECK;
use crate::checks::text::{FEW, short_list};
use crate::checks::{Context, NotRun};
use crate::finding::{Class, Kind, Rule};
use crate::model::Tier;
use crate::repo::change::{Diff, FileChange, Side};
use crate::report::LensProperties;
use crate::support::pattern::pattern;

pub static LENS: Lens = Lens {
    id: "comments",
    title: "Comments",
    rules: &[
        &Rule::model(
            "unclear-comment",
            Class::Optional,
            "A comment is unclear, or missing where the code cannot explain itself.",
        )
        .of_kind(Kind::Design),
        &Rule::model(
            "misleading-comment",
            Class::Must,
            "A comment says something that the code does not do.",
        ),
        &Rule::model(
            "typo",
            Class::Optional,
            "A new comment, message or name has a misspelt, missing or doubled word.",
        ),
        &Rule::model("dead-code", Class::Must, "Code is left commented out or unreachable.")
            .of_kind(Kind::Design),
        &Rule::model(
            "redundant-docblock",
            Class::Optional,
            "A docblock only repeats names and declared types.",
        )
        .of_kind(Kind::Convention),
        &Rule::model(
            "vague-todo",
            Class::Question,
            "A TODO does not say what is left to do, or why.",
        )
        .of_kind(Kind::Design),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("comments.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties::NONE,
};

/// How many lines from an edit a comment may stand and still be about it.
const NEAR: usize = 3;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let code = context.change.diffs().filter(|(file, _)| file.role.is_code());
    let mut leads = context.memory_leads();
    leads.extend(code.filter_map(|(file, diff)| commented_out(context, file, diff)));
    let wanted = |file: &FileChange| {
        file.role.is_code()
            && (has_comment_near_edits(context, file) || context.code.loses_comment(&file.path))
    };
    context.assign_files(wanted, leads, "no comment was added, removed or stands near an edit")
}

/// A function's own documentation is near every edit in the function.
fn has_comment_near_edits(context: &Context, file: &FileChange) -> bool {
    let comments = context.code.comments(&file.path);
    let outline = context.code.outline(&file.path, Side::New);
    let is_near = |start: usize, end: usize| {
        comments.range(start.saturating_sub(NEAR)..end + NEAR).next().is_some()
    };
    file.diff().iter().flat_map(|diff| &diff.edits).any(|edit| {
        let around = outline.as_ref().and_then(|outline| outline.enclosing(edit.new.start));
        let header = around.filter(|it| it.is_function).map(|it| *it.lines.start());
        is_near(edit.new.start, edit.new.end) || header.is_some_and(|line| is_near(line, line))
    })
}

fn commented_out(context: &Context, file: &FileChange, diff: &Diff) -> Option<Lead> {
    static CODE: LazyLock<Regex> = pattern!(
        r"(?-u)^(//|#|--)\s*([\w.]+ [:+]?= [!-~]|[\w.:!$>-]+\([ -~]*\)$|\w[ -~]*(\);|\{)$|import [\w.]+$)"
    );
    let comments = context.code.comments(&file.path);
    let lines =
        diff.added().filter(|(at, line)| comments.contains_key(at) && CODE.is_match(line.trim()));
    let lines = lines.map(|(number, _)| number.to_string()).collect_vec();
    let text =
        format!("{} may have commented-out code on lines: {}", file.path, short_list(&lines, FEW));
    (!lines.is_empty()).then(|| Lead::about(&file.path, text))
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::checks::testing::Case;

    #[test]
    fn a_removed_comment_is_read_unless_its_code_went_too() {
        let before = [("a.py", "a()\n# The server needs a pause.\nsleep(1)\n")];
        let assigned = |after| Case::new(&before, &[("a.py", after)]).assigned(&LENS);
        assert_eq!(assigned("a()\nsleep(1)\n"), "files: a.py");
        assert!(assigned("a()\n").starts_with("skipped"));
    }

    #[test]
    fn the_model_reads_files_with_comments_near_edits() {
        let filler = "    step()\n".repeat(9);
        let documented = |n| format!("def a():\n    '''Gives 1.'''\n{filler}    return {n}\n");
        let distant = |n| format!("# Licence\n{}a = {n}\n", "\n".repeat(9));
        let dead = "// Run it (twice)\n// run(2);\nrun(1);\n";
        let case = Case::new(
            &[("a.py", &documented(1)), ("b.py", &distant(1))],
            &[("a.py", &documented(2)), ("b.py", &distant(2)), ("c.js", dead)],
        );
        assert_snapshot!(case.assigned(&LENS), @"
    files: a.py, c.js
    c.js may have commented-out code on lines: 2
    ");
    }
}
