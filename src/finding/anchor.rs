//! Finds the lines that a finding is about.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::repo::change::Text;
use crate::support::pattern::pattern;

const SILENCER: &str = "peerage:ignore";

#[derive(Debug, PartialEq, Eq)]
pub struct Spot {
    pub line: usize,
    pub end_line: usize,
    /// Whether the quote is exactly these lines, so that a replacement for it can take their place.
    pub is_exact: bool,
}

/// Where `quote` stands in `text`, as near as can be to line `near`. White space does not count,
/// nor do the backticks or a diff's signs around it. With no quote, it is that line if there is one.
pub fn locate(text: &Text, near: usize, quote: &str) -> Option<Spot> {
    if quote.lines().all(|line| bare(line).is_empty()) {
        return text.line(near).map(|_| Spot { line: near, end_line: near, is_exact: false });
    }
    let lines = (1..=text.line_count()).filter_map(|n| Some((n, squeezed(text.redacted_line(n)?))));
    let lines = lines.filter(|(_, line)| !line.is_empty()).collect_vec();
    let nearest = |quoted: &[String], may_be_exact: bool| {
        let pairs = |window: &[(usize, String)], test: fn(&str, &str) -> bool| {
            window.iter().zip(quoted).all(|((_, line), quoted)| test(line, quoted))
        };
        let windows = lines.windows(quoted.len()).filter(|w| pairs(w, |line, q| line.contains(q)));
        let spots = windows.filter_map(|window| {
            let is_exact = may_be_exact && pairs(window, |line, quoted| line == quoted);
            Some(Spot { line: window.first()?.0, end_line: window.last()?.0, is_exact })
        });
        spots.min_by_key(|spot| {
            spot.line.saturating_sub(near).max(near.saturating_sub(spot.end_line))
        })
    };
    // As it stands first, since code has backticks and signs of its own.
    let readings = [bare, unwrapped].map(|read| {
        quote.lines().map(read).map(squeezed).filter(|line| !line.is_empty()).collect_vec()
    });
    let whole =
        readings.iter().filter(|it| !it.is_empty()).find_map(|quoted| nearest(quoted, true));
    // A quote may skip lines or mix the two sides. One telling line of it is enough.
    let telling = readings.iter().flat_map(|it| it.iter().filter(|line| line.len() >= 11).take(10));
    whole.or_else(|| { telling }.find_map(|line| nearest(std::slice::from_ref(line), false)))
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

/// A quoted line without the Markdown, the sign, the number or the dots that a model put around it.
fn unwrapped(line: &str) -> &str {
    static WRAPPING: LazyLock<Regex> = pattern!(
        r"^(?:```\w*$|`*(?:[+-]? ?[0-9]+[|:]|[+>-])?\s*(?:\.\.\.|…)?(.*?)(?:\.\.\.|…| \[cut\])?`*$)"
    );
    WRAPPING.captures(line.trim()).and_then(|parts| parts.get(1)).map_or("", |code| code.as_str())
}

/// Like [`locate`], for a quote that is to prove something. One line that is found would let the
/// rest be invented, so here every line must be.
pub fn locate_whole(text: &Text, near: usize, quote: &str) -> Option<Spot> {
    let has = |line: &str| line.trim() == "..." || locate(text, 1, line).is_some();
    locate(text, near, quote).filter(|_| quote.lines().all(has))
}

/// A quoted line without the `+12|` that the prompt put before it.
fn bare(line: &str) -> &str {
    let is_number = |text: &str| text.trim_start_matches([' ', '+', '-']).parse::<usize>().is_ok();
    line.split_once('|')
        .filter(|(number, _)| is_number(number))
        .map_or(line, |(_, code)| code)
        .trim()
}

/// Whether `peerage:ignore RULE` ends this line, or stands alone in a comment above it.
pub fn silences(text: &Text, line: usize, rule: &str) -> bool {
    let before_silencer = |number: usize| {
        let (before, after) = text.line(number)?.split_once(SILENCER)?;
        let rest = after.trim_start().strip_prefix(rule)?.trim_start_matches(['-', '_', '.', '/']);
        (!rest.starts_with(char::is_alphanumeric)).then_some(before)
    };
    let is_alone = |before: &str| !before.contains(char::is_alphanumeric);
    before_silencer(line).is_some() || before_silencer(line.saturating_sub(1)).is_some_and(is_alone)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_corrects_the_line() {
        let text =
            Text::new("fn a() {\n    run();\n}\n\nfn b() {\n\n    run(); // with a remark\n}\n");
        let at = |near, quote| locate(&text, near, quote).map(|s| (s.line, s.end_line, s.is_exact));
        assert_eq!(at(1, "run();"), Some((2, 2, true)));
        assert_eq!(at(6, "run();"), Some((7, 7, false)));
        assert_eq!(at(1, "+5|fn b() {\n+7|    run(); // with a remark"), Some((5, 7, true)));
        assert_eq!(at(1, "gone();\nrun(); // with a remark"), Some((7, 7, false)));
        for dressed in
            ["fn  a(){", "`fn a() {`", "```rust\nfn a() {\n```", "+ fn a() {", "1: fn a() {"]
        {
            assert_eq!(at(7, dressed), Some((1, 1, true)), "{dressed}");
        }
        assert_eq!(at(1, "fn b( ..."), Some((5, 5, false)));
        assert_eq!(at(3, ""), Some((3, 3, false)));
        assert_eq!((at(2, "walk();"), at(99, "")), (None, None));
    }

    #[test]
    fn a_comment_silences_one_rule_on_one_line() {
        let text = Text::new(
            "a() // peerage:ignore x-y: reviewed\nb()\n<!-- peerage:ignore x-y-->\nc\nd\n",
        );
        let silenced = |rule| (1..=5).filter(|&line| silences(&text, line, rule)).collect_vec();
        assert_eq!(silenced("x-y"), [1, 3, 4]);
        assert!(silenced("x").is_empty());
        let text = Text::new("a() # peerage:ignore ruff/no_eval.\n");
        assert!(silences(&text, 1, "ruff/no_eval") && !silences(&text, 1, "ruff/no"));
    }
}
