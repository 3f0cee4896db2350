use proptest::prelude::*;
use pulldown_cmark::Options;
use testkit::foreign::{COMMANDS, assert_commands_nobody};

use super::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n\n", "\r", " ", " ", "    ", "\t", "a", "é", "1", "\\", "`", "`", "``", "```", "~~~",
    "*", "**", "_", "- ", "1. ", "> ", "# ", "|", "-|-", ":-", "---", "===", "[", "]", "](", ")", "![",
    "[a]: b", "[^1]", "[x] ", "$", "&", "&#32;", "&#10;", "&#96;", "&#27;", "\x1b", "\u{202e}", "\u{a0}",
    "@", "@bob", "&#64;", "&commat;", "#", "&#35;", "fixes #1", "GH-", "www.", "https://x.test/o/r/pull/1",
    "<", ">", "<!--", "-->", "<!-- peerage", "&lt;!-- peerage", "</details>", "<pre>", "<img src=x>",
];

fn foreign() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..24).prop_map(|pieces| pieces.concat())
}

/// Commands amid all else, some of them spelt so that only parsing brings them out.
fn commanding() -> impl Strategy<Value = String> {
    let command =
        (prop::sample::select(COMMANDS), prop::sample::select(&["/", "/", "\\/", "&#47;"][..]));
    let command = command.prop_map(|(command, slash)| command.replace('/', slash));
    let start = prop::sample::select(
        &["\n", "\n> ", "\n- ", "\n1. ", "\n```\n", "\n\n    ", "\n\u{feff}", "`", " "][..],
    );
    let piece = (foreign(), start, command).prop_map(|(a, b, c)| format!("{a}{b}{c}\n"));
    prop::collection::vec(piece, 1..4).prop_map(|pieces| pieces.concat())
}

fn as_a_forge(markdown: &str) -> Parser<'_> {
    let extensions = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_MATH;
    Parser::new_ext(markdown, extensions | Options::ENABLE_TASKLISTS | Options::ENABLE_GFM)
}

/// The prose and the pieces of code that a reader sees.
fn seen<'a>(events: impl Iterator<Item = Event<'a>>) -> (String, Vec<String>) {
    let (mut prose, mut code, mut text) = (String::new(), Vec::new(), String::new());
    for event in events {
        match event {
            Event::Text(more) => text += &more,
            Event::End(TagEnd::CodeBlock) => code.push(take(&mut text).trim_end().to_owned()),
            Event::Code(span) => {
                prose += &(take(&mut text) + " ");
                code.push(span.into_string());
            }
            _ => prose += &(take(&mut text) + " "),
        }
    }
    (prose, code)
}

fn assert_inert(markdown: &str) {
    static ACTIVE: LazyLock<Regex> = pattern!(r"(?i)@\w|#\d|gh-\d|://|www\.");
    static MARKER: LazyLock<Regex> = pattern!(r"<!--\s*peerage");
    assert!(!MARKER.is_match(markdown), "{markdown:?}");
    assert_eq!(printable(markdown), markdown);
    assert!(!ACTIVE.is_match(&seen(as_a_forge(markdown)).0), "{markdown:?}");
    for event in as_a_forge(markdown) {
        let is_harmless = match &event {
            Event::Start(tag) => matches!(
                tag,
                Tag::Paragraph
                    | Tag::Emphasis
                    | Tag::Strong
                    | Tag::List(_)
                    | Tag::Item
                    | Tag::BlockQuote(None)
                    | Tag::CodeBlock(CodeBlockKind::Fenced(_))
            ),
            other => {
                matches!(other, Event::End(_) | Event::Text(_) | Event::Code(_) | Event::SoftBreak)
            }
        };
        assert!(is_harmless, "{event:?} in {markdown:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_becomes_inert_and_stays_inside_its_item(text in foreign()) {
        assert_inert(&blocks(&text));
        let list = format!("{}\n\nend", item("- ", &format!("start\n\n{}", blocks(&text))));
        assert_inert(&list);
        let events = as_a_forge(&list).collect_vec();
        let stays_inside = matches!(&events[..], [.., Event::End(TagEnd::List(false)), _, end, _] if *end == Event::Text("end".into()));
        prop_assert!(stays_inside, "{list:?}");
    }

    #[test]
    fn no_text_commands_a_bot(text in commanding(), command in prop::sample::select(COMMANDS)) {
        let posts = [blocks(&text), line(&text), line(command), fenced("", &text), code_span(&text)];
        for post in posts {
            assert_commands_nobody(&post);
            assert_commands_nobody(&item("- ", &format!("start\n\n{post}")));
            // A bot may look past the signs of quotes and lists.
            let bare = post.lines().map(|line| line.trim_start_matches(['>', '-', ' ']));
            assert_commands_nobody(&{ bare }.filter(|_| !post.contains("```")).join("\n"));
        }
        assert_inert(&blocks(&text));
        prop_assert_eq!(line(command).replace(BREAK, ""), command.replace('~', "\\~"));
        prop_assert_eq!(fenced_exactly("suggestion", &format!("a\n  {command}")), None);
    }

    #[test]
    fn code_survives(text in foreign()) {
        let written = blocks(&text).replace("<!\u{200B}--", "<!--");
        let mut kept = seen(as_a_forge(&written)).1.into_iter();
        for code in seen(Parser::new(&printable(&text))).1 {
            prop_assert!(kept.any(|it| it == code), "{code:?} is not in {written:?}");
        }
    }

    #[test]
    fn a_line_stays_inert_beside_other_text(first in foreign(), path in foreign(), last in foreign()) {
        let text = format!("{} · {} · {}", line(&first), code_span(&path), line(&last));
        prop_assert!(!text.contains('\n'));
        assert_inert(text.trim_start());

        let table = format!("| a | b |\n|---|---|\n| {} | end |", cell(&text));
        let (prose, _) = seen(as_a_forge(&table));
        prop_assert!(prose.trim_end().ends_with(" end") && !prose.contains("@bob"), "{table:?}");
    }
}

#[test]
fn ordinary_prose_is_unchanged() {
    let text = "Call `a<b>(@c, #1)` **first**, in *my_module*:\n\n1. one\n   two\n2. three\n\n```rust\nif a {\n\tb\n}\n```";
    assert_eq!(blocks(text), text);
}

#[test]
fn what_is_active_is_still_readable() {
    for (text, expected) in [
        ("ask @bob or &#64;eve", "ask @·bob or @·eve"),
        ("fixes o/r#12 and GH-3", "fixes o/r#·12 and GH-·3"),
        ("![logo](https://x.test/a.png)", "logo (`https://x.test/a.png`)"),
        ("a Vec<String> in __init__.py", r"a Vec&lt;String&gt; in \_\_init\_\_.py"),
        ("`<!-- peerage 1 -->`", "`<!·-- peerage 1 -->`"),
        ("```go\nopen", "```go\nopen\n```"),
        ("~~~suggestion\n```\n~~~", "````\n```\n````"),
    ] {
        assert_eq!(blocks(text).replace(BREAK, "·"), expected);
    }
}

#[test]
fn deep_nesting_does_not_multiply_the_text() {
    let text = format!("{}{}", "> ".repeat(500), "a\n".repeat(500));
    assert!(blocks(&text).len() < 10 * text.len());
}

#[test]
fn a_key_of_another_tracker_is_broken_only_where_it_would_close_its_issue() {
    assert_eq!(line("Fixes SHOP-12, in UTF-8."), format!("Fixes SHOP-{BREAK}12, in UTF-8."));
}
