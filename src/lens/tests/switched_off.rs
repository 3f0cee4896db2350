//! Tests that a change skips whatever the circumstances, or runs alone.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::change::{Diff, FileChange, Role, Side, Text};
use crate::code::find_word;
use crate::finding::{Class, Finding, Rule};
use crate::lens::Context;
use crate::pattern::pattern;

pub static SKIPPED: Rule =
    Rule::check("skipped-test", Class::Optional, "A test is switched off unconditionally.");
pub static FOCUSED: Rule =
    Rule::check("focused-test", Class::Must, "A focused test keeps the others from running.");

/// A line with none of these cannot match, which spares most changes the pattern.
const HINTS: &str =
    "kip|SKIP|gnore|isabled|DISABLED|.only|xit|xtest|xdescribe|xcontext|fit|fdescribe";

/// A `call` takes effect only if it is reached.
static MARKER: LazyLock<Regex> = pattern!(
    r#"(?x-u) ^\s* (?:
        (?<focus> (?:it|test|describe|context|suite) (?:\.\w+)? \.only [.(]
          | f(?:it|describe) [(\x20] ['"`] )
      | (?<call> \w+(?:\.T\(\))?\.Skip(?:f|Now)?\( | pytest\.skip\( | self\.skipTest\(
          | (?:this|test)\.skip\(\) | \$this->markTestSkipped\( | GTEST_SKIP\( | skip(?:$|\x20['"]) )
      | (?:it|test|describe|context|suite) (?:\.\w+)? \.skip (?:\(['"`] | \.each)
      | x(?:it|test|describe|context) [(\x20] ['"`]
      | (?:@|pytestmark\x20=\x20) (?:pytest\.mark\.|unittest\.)? skip\b
      | \#\[ignore\b | @(?:org\.junit\.[a-z.]*)?(?:Disabled|Ignore)\b | \[Ignore\b | \[(?:Fact|Theory)\(Skip\b
      | TEST(?:_[FP])?\(\w+,\x20?DISABLED_ )"#
);

pub fn check(context: &Context) -> Vec<Finding> {
    let holds_tests = |(file, _): &(&FileChange, _)| {
        let is_data = file.path.split('/').any(|it| it == "testdata" || it.contains("fixtures"));
        !is_data && (file.role == Role::Test || (file.role.is_code() && file.extension() == "rs"))
    };
    let files = context.change.diffs().filter(holds_tests);
    files.flat_map(|(file, diff)| check_file(context, &file.path, diff)).collect()
}

fn check_file(context: &Context, path: &str, diff: &Diff) -> Vec<Finding> {
    let is_hinted = |(_, line): &(usize, &str)| HINTS.split('|').any(|hint| line.contains(hint));
    let mut removed = diff.removed().filter(is_hinted).map(|(_, line)| line.trim()).counts();
    let finding = |(number, line): (usize, &str)| {
        let marker = MARKER.captures(line)?;
        if let Some(moved @ 1..) = removed.get_mut(line.trim()) {
            *moved -= 1;
            return None;
        }
        let outline = context.code.outline(path, Side::New);
        if outline.is_some_and(|outline| outline.continues_text(number))
            || is_opt_in(diff, number, line)
            || (marker.name("call").is_some() && !is_always_reached(&diff.new, number))
        {
            return None;
        }
        let finding = match marker.name("focus") {
            Some(_) => FOCUSED
                .finding("A focused test is left in", "The runner skips the tests around it.")
                .because("The suite stays green while those tests no longer run.")
                .fixed_by("Remove the focus."),
            None => SKIPPED
                .finding(
                    "A test is switched off",
                    "No condition guards this, so the test is always skipped.",
                )
                .fixed_by("Mend the test, or skip it only where it cannot run."),
        };
        Some(finding.at(path, number))
    };
    diff.added().filter(is_hinted).filter_map(finding).collect()
}

/// A new test whose attribute says why it is skipped is one to run on request: nothing is lost.
fn is_opt_in(diff: &Diff, number: usize, line: &str) -> bool {
    let is_attribute = line.trim_start().starts_with(['#', '@', '[']);
    is_attribute && line.contains('"') && diff.is_added(number + 1)
}

/// Whether the line stands directly in a test's body, with no way out before it.
fn is_always_reached(text: &Text, number: usize) -> bool {
    const HEADERS: &str = "func Test|t.Run(|def test|async def test|public function test|it(|it \
                           |test(|test |TEST";
    let indent = |line: &str| line.len() - line.trim_start().len();
    let depth = text.line(number).map_or(0, indent);
    let above = (1..number).rev().map_while(|number| text.line(number));
    let mut above = above.filter(|line| !matches!(line.trim(), "" | "{"));
    let stop =
        above.find(|line| indent(line) < depth || find_word(line, "return").next().is_some());
    stop.is_some_and(|line| {
        let line = line.trim_start();
        HEADERS.split('|').any(|it| line.starts_with(it))
            || (line.starts_with("func (") && line.contains(") Test"))
    })
}
