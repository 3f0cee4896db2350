//! Tests that a change skips whatever the circumstances, or runs alone.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::checks::Context;
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Change, Diff, FileChange, Role, Side, Text};
use crate::repo::code::find_word;
use crate::support::pattern::pattern;

pub static SKIPPED: Rule =
    Rule::check("skipped-test", Class::Optional, "A test is switched off unconditionally.");
pub static FOCUSED: Rule =
    Rule::check("focused-test", Class::Must, "A focused test keeps the others from running.");

/// A line with none of these cannot match, which spares most changes the pattern.
const HINTS: &str =
    "kip|SKIP|gnore|isabled|DISABLED|.only|xit|xtest|xdescribe|xcontext|fit|fdescribe";

/// How much of a test is read for what it needs.
const NEARBY_LINES: usize = 15;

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
    files.flat_map(|(file, diff)| check_file(context, file, diff)).collect()
}

fn check_file(context: &Context, file: &FileChange, diff: &Diff) -> Vec<Finding> {
    let path = file.path.as_str();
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
            || is_conditional(&diff.new, number)
            || (marker.name("focus").is_none() && is_opt_in(context.change, file, diff, number))
            || (marker.name("call").is_some() && header_above(&diff.new, number).is_none())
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

/// A new test that is meant to be run on request takes nothing away. Rust's `#[ignore]` is the
/// way to write one; elsewhere it gives a reason, or shows that it needs something outside.
fn is_opt_in(change: &Change, file: &FileChange, diff: &Diff, number: usize) -> bool {
    static OUTSIDE: LazyLock<Regex> = pattern!(
        r"(?ix-u) (\b|_) (needs?|requires?|manual(ly)?|live|integration|e2e|bench(mark)?|slow|db
            | database|postgres\w*|mysql|redis|mongo\w*|kafka|docker|network|credentials?|gpu) (\b|_)"
    );
    let text = &diff.new;
    let line = |number| text.line(number).unwrap_or_default().trim_start();
    let is_preamble = |number: &usize| line(*number).starts_with(['#', '@', '[', '/', '*']);
    let is_attribute = is_preamble(&number);
    let header = match MARKER.captures(line(number)).and_then(|it| it.name("call")) {
        Some(_) => header_above(text, number),
        None => (number..=number + NEARBY_LINES).find(|it| !is_preamble(it)),
    };
    let is_new = |header: &usize| {
        let name = test_name(line(*header));
        let has_it = |(_, diff): (_, &Diff)| {
            diff.removed().any(|(_, line)| find_word(line, name).next().is_some())
        };
        let mut code = change.diffs().filter(|(file, _)| file.role.is_code());
        // A mark on a whole module reaches the tests that were there.
        let is_for_all = line(number).starts_with("pytestmark") && diff.old.line_count() > 0;
        diff.is_added(*header) && !is_for_all && !code.any(has_it)
    };
    let Some(header) = header.filter(is_new) else { return false };
    let above = (1..header).rev().take(NEARBY_LINES).take_while(is_preamble);
    let below = (header + 1..).take(NEARBY_LINES).take_while(|&it| {
        text.line(it).is_some_and(|it| it.is_empty() || indent(it) > depth_of(text, header))
    });
    let mut its_own = above.chain([header]).chain(below).map(line).chain([file.path.as_str()]);
    file.extension() == "rs"
        || (is_attribute && line(number).contains(['"', '\'']))
        || its_own.any(|it| OUTSIDE.is_match(it))
}

/// The title in quotes, or else the name before the parameters.
fn test_name(header: &str) -> &str {
    let title = header.split(['"', '\'', '`']).nth(1).filter(|title| !title.is_empty());
    let declared = header.strip_prefix("func (").and_then(|it| it.split_once(')'));
    let declared = declared.map_or(header, |(_, rest)| rest).split(['(', '{', ':']).next();
    title.or_else(|| declared?.split_whitespace().last()).unwrap_or(header)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn depth_of(text: &Text, number: usize) -> usize {
    text.line(number).map_or(0, indent)
}

/// Whether any of the blocks around the line, going by indentation, is a branch.
fn is_conditional(text: &Text, number: usize) -> bool {
    const BRANCHES: [&str; 9] =
        ["if", "else", "elif", "elsif", "unless", "case", "when", "catch", "except"];
    let mut depth = depth_of(text, number);
    let above = (1..number).rev().map_while(|number| text.line(number));
    above.filter(|line| !line.trim().is_empty()).any(|line| {
        if indent(line) >= depth {
            return false;
        }
        let code = line.trim_start();
        // These end a heading that starts further up.
        depth = indent(line) + usize::from(code.starts_with([')', '{']));
        let word = code.trim_start_matches(['}', ' ']).split([' ', '(', ':', '{']).next();
        word.is_some_and(|word| BRANCHES.contains(&word))
    })
}

/// The test in whose body the line stands directly, with no way out before it.
fn header_above(text: &Text, number: usize) -> Option<usize> {
    const HEADERS: &str = "func Test|t.Run(|def test|async def test|public function test|it(|it \
                           |test(|test |TEST";
    let above = (1..number).rev().map_while(|number| Some((number, text.line(number)?)));
    let mut above = above.filter(|(_, line)| !matches!(line.trim(), "" | "{"));
    let (stop, line) = above.find(|(_, line)| {
        indent(line) < depth_of(text, number) || find_word(line, "return").next().is_some()
    })?;
    let line = line.trim_start();
    let is_header = HEADERS.split('|').any(|it| line.starts_with(it))
        || (line.starts_with("func (") && line.contains(") Test"));
    is_header.then_some(stop)
}
