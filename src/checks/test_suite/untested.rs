//! New public functions and fixes that no test covers.

use std::collections::HashMap;

use itertools::{Either, Itertools};

use super::locations::TestLocations;
use crate::checks::Context;
use crate::checks::logic_changes::added_logic;
use crate::checks::title_intent::Intent;
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Diff, FileChange, Role, Side};
use crate::repo::code::{Definition, Difference, Symbol, is_product};
use crate::repo::git;

pub static FUNCTION: Rule =
    Rule::check("untested-function", Class::Optional, "A new public function has no test.");
pub static FIX: Rule =
    Rule::check("untested-fix", Class::Optional, "A bug fix comes without a test.");

/// Less code than this is not worth asking a test for.
const MIN_LINES: usize = 5;

struct Gap<'a> {
    finding: Finding,
    file: &'a FileChange,
    /// The test that it asks for.
    wanted: &'static str,
    /// Whether a coverage report shows it.
    is_measured: bool,
}

#[derive(Default)]
pub struct Gaps {
    /// Those that are measured, or that break the project's habit.
    pub reported: Vec<Finding>,
    /// Whether these matter is for a model to judge.
    pub guessed: Vec<Finding>,
}

pub fn check(context: &Context) -> Result<Gaps, git::Error> {
    let adds_tests = context.change.diffs().any(|(file, diff)| adds_to_tests(context, file, diff));
    let mut gaps = functions(context, adds_tests);
    if gaps.is_empty() {
        gaps.extend(fix(context, adds_tests));
    }
    if gaps.is_empty() {
        return Ok(Gaps::default());
    }
    let locations = TestLocations::learn(context)?;
    // Once for each file: this goes through all of the history, and a file can have many gaps.
    let mut learnt = HashMap::new();
    let (reported, guessed) = gaps.into_iter().partition_map(|gap| {
        let Gap { finding, file, wanted, is_measured } = gap;
        let learn = || (locations.expects_a_test(file), locations.of(context, file));
        let (is_expected, test_file) = *learnt.entry(&file.path).or_insert_with(learn);
        let finding = finding.fixed_by(match test_file {
            Some(test_file) => format!("Add {wanted}. This file's tests go in `{test_file}`."),
            None => format!("Add {wanted}."),
        });
        if is_measured || is_expected { Either::Left(finding) } else { Either::Right(finding) }
    });
    Ok(Gaps { reported, guessed })
}

/// Tests may also stand in a source file: in a test module, or as examples in its documentation.
fn adds_to_tests(context: &Context, file: &FileChange, diff: &Diff) -> bool {
    let is_doctest = |line: &str| line.starts_with(">>> ") || line.starts_with("/// assert");
    match file.role {
        Role::Test => diff.added().next().is_some(),
        Role::Source => {
            let outline = context.code.outline(&file.path, Side::New);
            let tests = outline.iter().flat_map(|it| &it.definitions).filter(|it| it.is_test);
            tests.flat_map(|test| test.lines.clone()).any(|line| diff.is_added(line))
                || (diff.added().map(|(_, line)| line.trim_start()))
                    .any(|line| is_doctest(line) || line.starts_with("#[test]"))
        }
        _ => file.extension() == "snap",
    }
}

fn functions<'a>(context: &Context<'a>, adds_tests: bool) -> Vec<Gap<'a>> {
    if adds_tests && context.coverage.is_empty() {
        return Vec::new();
    }
    let gap = |Symbol { file, definition }| {
        // In some languages the first line runs when the file is loaded.
        let ran = context.coverage.ran_any(&file.path, definition.lines.clone().skip(1));
        let body = match ran {
            Some(false) => {
                "This change adds it, and the coverage report shows that no test ran it."
            }
            None if !adds_tests => "This change adds it, and adds or extends no test.",
            _ => return None,
        };
        let title = format!("New public function `{}` has no test", definition.full_name());
        let finding = FUNCTION.finding(title, body).at(&file.path, *definition.lines.start());
        let wanted = "a test that calls it and checks the result";
        Some(Gap { finding, file, wanted, is_measured: ran.is_some() })
    };
    new_functions(context).into_iter().filter_map(gap).collect()
}

/// Not those that were only renamed, moved or made public, nor one-liners under a long docstring.
fn new_functions<'a>(context: &Context<'a>) -> Vec<Symbol<'a>> {
    let added = context.code.interface().into_iter().filter_map(|difference| match difference {
        Difference::Added(symbol) if symbol.definition.is_function => Some(symbol),
        _ => None,
    });
    let sources = context.change.diffs().filter(|(file, _)| is_product(&file.path, file.role));
    let before = sources.filter_map(|(file, _)| context.code.outline(&file.path, Side::Old));
    let before = before.collect_vec();
    let was_there = |new: &Definition| {
        let old = before.iter().flat_map(|outline| &outline.definitions);
        old.filter(|old| old.name == new.name)
            .any(|old| old.owner == new.owner || old.signature == new.signature)
    };
    let mut functions = Vec::new();
    for (path, symbols) in &added.chunk_by(|symbol| symbol.file.path.as_str()) {
        let code = context.code.added_code(path);
        functions.extend(symbols.filter(|Symbol { definition, .. }| {
            let written = code.iter().filter(|line| definition.lines.contains(line)).count();
            let is_long = definition.lines.clone().count() >= MIN_LINES && written > MIN_LINES / 2;
            // A constructor is run by whatever tests its class.
            is_long && definition.name != "__init__" && !was_there(definition)
        }));
    }
    functions
}

fn fix<'a>(context: &Context<'a>, adds_tests: bool) -> Option<Gap<'a>> {
    if Intent::of(&context.change.purpose.title) != Intent::Fix {
        return None;
    }
    let is_logic = |file: &&FileChange| {
        is_product(&file.path, file.role)
            && !matches!(file.extension(), "css" | "scss" | "less" | "html" | "htm" | "pyi")
    };
    let files = context.change.files.iter().filter(is_logic);
    let added = files.map(|file| (file, added_logic(context, &file.path))).collect_vec();
    if added.iter().map(|(_, lines)| lines.len()).sum::<usize>() < MIN_LINES {
        return None;
    }
    let ran = |(file, lines): &(&FileChange, Vec<usize>)| {
        context.coverage.ran_any(&file.path, lines.iter().copied())
    };
    // Tests that run the fix and did not change also passed with the bug.
    let ran = added.iter().filter_map(ran).max();
    let body = match ran {
        Some(false) => {
            "The title calls this a fix, and the coverage report shows that no test ran it."
        }
        _ if adds_tests => return None,
        _ => {
            "The title calls this a fix, and it adds to no test, so the bug could return unnoticed."
        }
    };
    let (file, lines) = added.iter().max_by_key(|(_, lines)| lines.len())?;
    let finding = FIX.finding("The fix has no regression test", body);
    Some(Gap {
        finding: finding.at(&file.path, *lines.first()?),
        file,
        wanted: "a test that fails without the fix",
        is_measured: ran == Some(false),
    })
}
