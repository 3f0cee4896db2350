//! Whether the change is tested, and whether its tests would notice a fault.

mod switched_off;

use itertools::Itertools;

use super::intent::Intent;
use super::{Assignment, Checked, Context, Halt, Lead, Lens};
use crate::change::{Diff, FileChange, Role, Side};
use crate::code::{Difference, Symbol, is_product};
use crate::finding::{Class, Finding, Rule};
use crate::model::Tier;

pub static LENS: Lens = Lens {
    id: "tests",
    title: "Tests",
    rules: &[
        &UNTESTED_FUNCTION,
        &UNTESTED_FIX,
        &switched_off::SKIPPED,
        &switched_off::FOCUSED,
        &Rule::accompaniment(
            "missing-test",
            Class::Optional,
            "New or changed behaviour that no test exercises.",
        ),
        &Rule::accompaniment(
            "ineffective-test",
            Class::Must,
            "A test that passes whether or not the code works.",
        ),
        &Rule::accompaniment(
            "weakened-test",
            Class::Must,
            "A test was removed or loosened while its behaviour stays.",
        ),
        &Rule::accompaniment(
            "flaky-test",
            Class::Optional,
            "A test that depends on timing, order or the outside world.",
        ),
    ],
    checks: Some(checks),
    assign,
    brief: include_str!("tests.md"),
    tier: Tier::Main,
};

static UNTESTED_FUNCTION: Rule = Rule::check(
    "untested-function",
    Class::Optional,
    "A new public function comes in a change that adds no test.",
);
static UNTESTED_FIX: Rule =
    Rule::check("untested-fix", Class::Optional, "A bug fix comes without a test.");

/// Less code than this is not worth asking a test for.
const MIN_LINES: usize = 5;
const MAX_LISTED_TEST_FILES: usize = 40;
const NO_CODE: &str = "no code changed";

fn checks(context: &Context) -> Result<Checked, Halt> {
    if !context.change.diffs().any(|(file, _)| file.role.is_code()) {
        return Err(Halt::Skip(NO_CODE));
    }
    Ok([untested(context), switched_off::check(context)].concat().into())
}

fn untested(context: &Context) -> Vec<Finding> {
    if context.change.diffs().any(|(file, diff)| adds_to_tests(context, file, diff)) {
        return Vec::new();
    }
    let finding = |Symbol { file, definition }| {
        let title = format!("New public function `{}` has no test", definition.full_name());
        (UNTESTED_FUNCTION.finding(title, "This change adds it, and adds or extends no test."))
            .fixed_by("Add a test that calls it and checks the result.")
            .at(&file.path, *definition.lines.start())
    };
    let findings = new_functions(context).into_iter().map(finding).collect_vec();
    if findings.is_empty() { untested_fix(context).into_iter().collect() } else { findings }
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

/// Not those that were only renamed or made public, nor one-liners under a long docstring.
fn new_functions<'a>(context: &Context<'a>) -> Vec<Symbol<'a>> {
    let added = context.code.interface().into_iter().filter_map(|difference| match difference {
        Difference::Added(symbol) if symbol.definition.is_function => Some(symbol),
        _ => None,
    });
    let mut functions = Vec::new();
    for (path, symbols) in &added.chunk_by(|symbol| symbol.file.path.as_str()) {
        let code = context.code.added_code(path);
        functions.extend(symbols.filter(|Symbol { definition, .. }| {
            let written = code.iter().filter(|line| definition.lines.contains(line)).count();
            definition.lines.clone().count() >= MIN_LINES && written > MIN_LINES / 2
        }));
    }
    functions
}

fn untested_fix(context: &Context) -> Option<Finding> {
    if Intent::of(&context.change.purpose.title) != Intent::Fix {
        return None;
    }
    let is_logic = |file: &&FileChange| {
        is_product(&file.path, file.role)
            && !matches!(file.extension(), "css" | "scss" | "less" | "html" | "htm" | "pyi")
    };
    let files = context.change.files.iter().filter(is_logic);
    let added = files.map(|file| (&file.path, context.code.added_code(&file.path))).collect_vec();
    if added.iter().map(|(_, lines)| lines.len()).sum::<usize>() < MIN_LINES {
        return None;
    }
    let (path, lines) = added.iter().max_by_key(|(_, lines)| lines.len())?;
    let body =
        "The title calls this a fix, and no test changes, so the bug could return unnoticed.";
    let finding = UNTESTED_FIX.finding("The fix has no regression test", body);
    Some(finding.fixed_by("Add a test that fails without the fix.").at(path, *lines.first()?))
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, Halt> {
    let tests = context.change.diffs_of(Role::Test).map(|(file, _)| &file.path);
    let mut leads = vec![Lead::general(match tests.take(MAX_LISTED_TEST_FILES).join(", ") {
        paths if paths.is_empty() => "The change touches no separate test file.".to_owned(),
        paths => format!("Test files that the change touches: {paths}"),
    })];
    leads.extend(untested(context).iter().filter_map(|finding| {
        let path = finding.path()?;
        Some(Lead::about(path, format!("Already reported in {path}: {}.", finding.title)))
    }));
    leads.extend(context.change.diffs().filter_map(|(file, diff)| lost_tests(file, diff)));
    let wanted = |file: &FileChange| file.role == Role::Test || is_product(&file.path, file.role);
    context.assign_files(wanted, leads, NO_CODE)
}

fn lost_tests(file: &FileChange, diff: &Diff) -> Option<Lead> {
    const STARTS: &str = "#[test]|#[tokio::test|def test|async def test|func Test|it(|test(|it \
                          |@Test|[Fact]|[Test]|public function test|TEST(|TEST_F(";
    let starts_test =
        |(_, line): &(usize, &str)| STARTS.split('|').any(|it| line.trim_start().starts_with(it));
    let removed = diff.removed().filter(starts_test).count();
    let added = diff.added().filter(starts_test).count();
    (file.role.is_code() && removed > added).then(|| {
        let counts = format!("tests removed: {removed}, added: {added}");
        Lead::about(
            &file.path,
            format!("{}: {counts}. Did they move, or their code go?", file.path),
        )
    })
}

#[cfg(test)]
mod cases;
