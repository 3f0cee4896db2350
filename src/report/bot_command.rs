//! What other bots would obey in a post of ours. They match its raw lines, so neither a code fence
//! nor a hidden comment keeps a command from them, and our account may be one that they trust.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::support::pattern::pattern;

/// A space without width. It stops a command, a mention or a reference, where a backslash does not.
pub const BREAK: char = '\u{200B}';

/// Prow's, GitLab's and our own. A comment, a path and a file's name are none.
static SLASH: LazyLock<Regex> =
    pattern!(r"\A([\s\u{FEFF}]*)(/\p{L}[\w-]*(?:\z|[^\w/.-]|\.(?:\z|\W)))");
/// Those that start a line: bors's, Atlantis's, Zuul's and their like.
static LEADING: LazyLock<Regex> = pattern!(
    r"(?ix) \A([\s\u{FEFF}]*)(
        (?:bors|homu|atlantis|digger|terrateam|jenkins|mergify|buildkite|pre-commit\.ci)[:,]?\s+\w
      | run\s+(?:plan|apply)\b
      | (?:recheck|reverify|lgtm|r[+-])[\s.!]*\z
      | [.!](?:deploy|noop|lock|unlock|merge|approve|build|test|retest|rebase|release)(?:\s*\z|\s+\w) )"
);
/// Those that count wherever they stand. In prose, every mention is broken anyway.
static ANYWHERE: LazyLock<Regex> = pattern!(
    r"(?ix) \B@(?:[\w-]*bot|[\w-]+-ci|bors|homu|mergify(?:io)?|renovate|jenkins|elasticmachine|claude|codex
            |copilot|coderabbitai|gemini-[\w-]+|sourcery-ai|greptile\w*|all-contributors|meeseeksdev)
            (?:\[bot\])?(?:[:,]?\s+[\w/]|\s*\z)
      | \B@[\w-]+:?\s+(?:r[+=-]|(?:merge|rebase|squash|approve|retest|backport|deploy)\b)
      | \br\?\s+[@\w]
      | \b(?:ok\W+to\W+test|(?:re)?test\W+this\W+please|add\W+to\W+whitelist)"
);

/// `text`, with each command broken. It looks the same.
pub fn disarmed(text: &str) -> String {
    let line = |line| SLASH.replace(line, format!("${{1}}{BREAK}${{2}}")).into_owned();
    text.split('\n').map(line).map(|line| disarmed_span(&line)).join("\n")
}

/// The same for code within a line, where a slash starts nothing. Atlantis strips backticks.
pub fn disarmed_span(span: &str) -> String {
    let broken = |command: &str| {
        let mut characters = command.chars();
        characters.next().into_iter().chain([BREAK]).chain(characters).collect::<String>()
    };
    let mut span = LEADING.replace(span, |it: &Captures| it[1].to_owned() + &broken(&it[2]));
    // One command's last letter can be the next one's first, which a second pass finds.
    for _ in 0..2 {
        span = ANYWHERE.replace_all(&span, |it: &Captures| broken(&it[0])).into_owned().into();
    }
    span.into_owned()
}

/// JSON with the same value, whose `@` are escaped already, and in which nothing is a command.
pub fn escaped_in_json(json: &str) -> String {
    static CUE: LazyLock<Regex> =
        pattern!(r"(?i)(r)(\?)|(\bto\W+|\bthis\W+)(test|whitelist|please)");
    let escape = |found: &Captures| {
        let (_, [kept, cue]) = found.extract();
        let mut characters = cue.chars();
        let last = characters.next_back().map_or(0, u32::from);
        format!("{kept}{}\\u{last:04x}", characters.as_str())
    };
    CUE.replace_all(json, escape).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_code_is_left_as_it_is() {
        let code = "// approve\n/* lgtm */\n/** a\n * /b\n */\n/usr/bin/env sh\n/^a+/.test(b)\n/index.html\n\
            / 2\n- /data\n@Override\n@param merged the result\n@bot.command()\n@media screen {\n\
            .lock {\n!ready &&\nlet a = r?;\nterraform {\nbors = 1\nme@robot now";
        assert_eq!(disarmed(code), code);
    }

    #[test]
    fn json_keeps_its_value() {
        let text = "ok to test, r? me, to\test, retest this please, add to whitelist";
        let json = escaped_in_json(&serde_json::to_string(text).unwrap());
        assert!(!ANYWHERE.is_match(&json), "{json}");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
