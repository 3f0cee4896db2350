//! Text for the log of a GitHub Actions run, where a line can be a command to the runner.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{phrases, printable};
use crate::finding::{Class, Finding};
use crate::report::Report;
use crate::support::pattern::pattern;

/// The runner shows no more than this many of each level for one step.
const MAX_PER_LEVEL: usize = 10;

/// One command a line, each of which marks a finding on the pull request's diff.
pub fn annotations(report: &Report) -> String {
    let of_class = |class| report.of_class(class).take(MAX_PER_LEVEL);
    phrases::CLASSES.into_iter().flat_map(of_class).map(annotation).join("\n")
}

/// `text`, with nothing left in it that the runner would obey.
pub fn defused(text: &str) -> Cow<'_, str> {
    static COMMAND: LazyLock<Regex> = pattern!(r"(?m)^(\s*:)(:)|(##)(\[)");
    COMMAND.replace_all(text, "${1}${3}\u{200B}${2}${4}")
}

fn annotation(finding: &Finding) -> String {
    let level = match finding.class {
        Class::Must => "error",
        Class::Optional => "warning",
        Class::Question => "notice",
    };
    let title = property(&finding.title);
    let (place, message) = match finding.anchor_at_head() {
        Some(at) => (
            format!("file={},line={},endLine={},", property(&at.path), at.line, at.end_line),
            finding.body.to_string(),
        ),
        None => (
            String::new(),
            format!("At {}: {}", phrases::place(finding, str::to_owned), finding.body),
        ),
    };
    let fix = finding.fix.as_ref().map(|fix| format!("\nSuggested fix: {fix}")).unwrap_or_default();
    format!("::{level} {place}title={title}::{}", data(&(message + &fix)))
}

fn data(text: &str) -> String {
    defused(&printable(text)).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
