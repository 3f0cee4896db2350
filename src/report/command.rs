//! The commands that people give us in a comment. Pure.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use super::marker::Marker;
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;

const PREFIX: &str = "/peerage";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommentCommand {
    /// With what to look at, which may be empty.
    Review(Redacted),
    Ask(Redacted),
    Ignore {
        id: String,
        why: Redacted,
    },
    /// Also whatever we do not understand.
    Help,
}

impl CommentCommand {
    /// Those that start a line, outside quotes, lists, code and our own posts. A question takes
    /// up the rest of the comment.
    pub fn all_in(body: &str) -> Vec<Self> {
        let mut commands = Vec::new();
        for start in starts_of_plain_lines(body).filter(|_| Marker::read(body).is_none()) {
            let rest = body.get(start..).and_then(|rest| rest.strip_prefix(PREFIX));
            let Some(rest) = rest.filter(|it| it.is_empty() || it.starts_with(char::is_whitespace))
            else {
                continue;
            };
            let (verb, words) = first_word(rest.lines().next().unwrap_or_default());
            let question = first_word(rest).1;
            commands.push(match verb.to_lowercase().as_str() {
                "ask" if !question.is_empty() => {
                    commands.push(Self::Ask(question.into()));
                    break;
                }
                "review" => Self::Review(words.into()),
                "ignore" => {
                    let (id, why) = first_word(words);
                    let id = id.trim_matches(['`', ':', ',', '.']).to_lowercase();
                    Self::Ignore { id, why: why.into() }
                }
                _ => Self::Help,
            });
        }
        commands
    }

    /// Whether a comment is addressed to us from its first word, and so is no feedback to the author.
    pub fn opens(body: &str) -> bool {
        body.trim_start().starts_with(PREFIX) && !Self::all_in(body).is_empty()
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim())
}

fn starts_of_plain_lines(body: &str) -> impl Iterator<Item = usize> {
    static QUOTING_TAG: LazyLock<Regex> = pattern!(r"<(/?)(?:blockquote|code|pre)[\s>]");
    let (mut depth, mut html_depth, mut is_at_start) = (0_usize, 0_usize, false);
    let mut html_depth_before = 0;
    Parser::new(body).into_offset_iter().filter_map(move |(event, range)| {
        let was_at_start = std::mem::take(&mut is_at_start);
        match event {
            Event::Start(tag) => {
                is_at_start = depth == 0 && tag == Tag::Paragraph;
                if tag == Tag::Paragraph {
                    html_depth_before = html_depth;
                }
                depth += 1;
            }
            // What a paragraph opens, such as the `<code>` of `Vec<code>`, ends with it.
            Event::End(TagEnd::Paragraph) => {
                (depth, html_depth) = (depth.saturating_sub(1), html_depth.min(html_depth_before))
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::SoftBreak | Event::HardBreak => is_at_start = depth == 1,
            Event::Html(html) | Event::InlineHtml(html) => {
                for tag in QUOTING_TAG.captures_iter(&html) {
                    html_depth =
                        html_depth.saturating_add_signed(if tag[1].is_empty() { 1 } else { -1 });
                }
            }
            Event::Text(_) if was_at_start && html_depth == 0 => return Some(range.start),
            _ => {}
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::CommentCommand::{self, Ask, Help, Ignore, Review};
    use crate::report::marker::{Marker, PanelMarker};

    #[test]
    fn a_command_starts_a_line_of_plain_prose() {
        for body in [
            "/peerage review",
            "  /peerage   Review \r\n",
            "Rebased.\n/peerage review\nThanks!",
            "Why an Option<Predicate>?\n/peerage review",
            "Why a Vec<code>?\n\n/peerage review",
            "> Is it ready?\n\n/peerage review",
            "```\ncode\n```\n/peerage review",
        ] {
            assert_eq!(CommentCommand::all_in(body), [Review("".into())], "{body:?}");
        }
        for body in [
            "> /peerage review",
            "> They wrote:\n/peerage review",
            "<blockquote>\n\n/peerage review\n\n</blockquote>",
            "`/peerage review`",
            "`a\n/peerage review\nb`",
            "```\n/peerage review\n```",
            "~~~\n/peerage review",
            "    /peerage review",
            "- /peerage review",
            "# /peerage review",
            "[/peerage review](https://example.com)",
            "<!--\n/peerage review\n-->",
            "See <code>\n/peerage review\n</code>",
            "Type /peerage review",
            "/peerages review",
            &Marker::Panel(PanelMarker::default()).sign("/peerage review"),
        ] {
            assert_eq!(CommentCommand::all_in(body), [], "{body:?}");
        }
    }

    #[test]
    fn a_command_takes_its_line_and_a_question_the_rest() {
        let body = "/peerage ignore `AB1`: it is *meant*\n/peerage ignore\n/peerage reviewer\n\
            /peerage review the `lock`\n/peerage ask\nWhy?\n/peerage help";
        let ignore = |id: &str, why: &str| Ignore { id: id.into(), why: why.into() };
        assert_eq!(
            CommentCommand::all_in(body),
            [
                ignore("ab1", "it is *meant*"),
                ignore("", ""),
                Help,
                Review("the `lock`".into()),
                Ask("Why?\n/peerage help".into())
            ]
        );
        assert_eq!(CommentCommand::all_in("/peerage ask "), [Help]);
    }
}
