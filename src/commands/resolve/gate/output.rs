//! What is kept of a command's output: an excerpt to show, and its failures to compare. Pure.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::engine::conversation::clipped;
use crate::report::marker::fingerprint;
use crate::support::pattern::pattern;
use crate::support::redact::{Redacted, without_personal_data};

const MAX_EXCERPT_LINES: usize = 80;
const MAX_EXCERPT_BYTES: usize = 8 << 10;
const MAX_FAILURES: usize = 500;

static FAILURE: LazyLock<Regex> = pattern!(
    r"^error\b|\bFAIL|\bERROR\b|Error\b|panic(ked|:)|Traceback|^\s*not ok|^\s*[✗✕✖×●]|^\s+\d+\) |^\S+:\d+:\d+: |^\s+\d+:\d+\s+error"
);
static PASS: LazyLock<Regex> = pattern!(r"^\s*([✓✔√]|ok\b|(--- )?PASS)|\.\.\. ok$|\bPASSED\b");
/// Their words change when one failure of several is cured.
static TOTALS: LazyLock<Regex> = pattern!(
    r"^FAILED \(\w+=|^test result:|^(Tests|Test Suites):|^\W*\d+ (failed|errors?|problems?)\b|^Found \d+ error|due to \d+ previous error"
);

/// A digest of each line that tells of a failure, sorted. Numbers are left out, since counts, times
/// and line numbers differ while the failure is the same.
pub fn failures(printed: &str) -> Vec<String> {
    static NUMBER: LazyLock<Regex> = pattern!(r"\b\d[\w.]*");
    let is_telling = |line: &&str| !PASS.is_match(line) && !TOTALS.is_match(line);
    let lines = printed.lines().filter(|line| !line.trim().is_empty()).filter(is_telling);
    let is_known_runner = lines.clone().any(|line| FAILURE.is_match(line));
    let lines = lines.filter(|line| !is_known_runner || FAILURE.is_match(line));
    let digest =
        |line: &str| format!("{:.8}", fingerprint(&[&NUMBER.replace_all(line.trim(), "0")]));
    lines.tail(MAX_FAILURES).map(digest).sorted().collect()
}

/// The end, and the first sign of a failure if that came earlier. It is masked before it is cut,
/// since half a secret is not found.
pub fn excerpt(printed: &str) -> Redacted {
    let masked = without_personal_data(&Redacted::from(printed));
    let last_drawn = masked.trim_end().lines().filter_map(|line| line.rsplit('\r').next());
    let lines = last_drawn.map(|line| clipped(line, 400)).collect_vec();
    let fitting = |lines: &mut dyn Iterator<Item = usize>, share: usize| {
        let totals = lines.scan(0, |total, length| {
            *total += length + 1;
            Some(*total)
        });
        let within = totals.take_while(|&total| total <= (MAX_EXCERPT_BYTES - 64) / share);
        within.take((MAX_EXCERPT_LINES - 1) / share).count()
    };
    let lengths = || lines.iter().map(|line| line.len());
    let end = |share| lines.len() - fitting(&mut lengths().rev(), share);
    let shown = match lines.iter().take(end(1)).position(|line| FAILURE.is_match(line)) {
        None => lines.iter().skip(end(1)).join("\n"),
        Some(first) => {
            let failure = lines.iter().skip(first).take(fitting(&mut lengths().skip(first), 2));
            failure.chain([&"...".into()]).chain(lines.iter().skip(end(2))).join("\n")
        }
    };
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_of_the_totals_is_no_new_failure() {
        let before = failures("ERROR: test_a\nFAIL: test_b\nFAILED (failures=1, errors=1)");
        let after = failures("FAIL: test_b\nFAILED (failures=1)");
        assert!(matches!(&after[..], [only] if before.contains(only)));
    }

    #[test]
    fn an_excerpt_is_bounded_and_holds_the_first_failure_and_the_end() {
        for filler in ["ok\n".to_owned(), "é ".repeat(900) + "\n"] {
            let filler = filler.repeat(200);
            let shown = excerpt(&format!("{filler}--- FAIL: adds\n{filler}1%\rdone\r\n"));
            assert!(shown.starts_with("--- FAIL: adds\n") && shown.ends_with("\ndone"));
            assert!(shown.lines().count() <= 80 && shown.len() <= 8 << 10);
        }
    }
}
