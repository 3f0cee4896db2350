//! What a text means to GitLab that it does not mean elsewhere. Pure.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use crate::report::Verdict;
use crate::report::bot_command::BREAK;
use crate::support::pattern::pattern;

/// The last line of a note that is a review's body. Its form is stored, and so has a version.
const REVIEW: &str = "\n\n<!-- peerage:review v1 ";
const VERDICTS: [Verdict; 3] = [Verdict::Approve, Verdict::RequestChanges, Verdict::Comment];
/// GitLab applies a suggestion to no more lines above or below its comment.
const MAX_REACH: usize = 100;

/// GitLab runs a line such as `/approve` as the poster. It is broken in code too, since GitLab's
/// idea of where code ends has changed between versions.
pub fn without_quick_actions(text: &str) -> String {
    text.split('\n').map(broken).join("\n")
}

/// Leaves the start and the end that `text` shares with `stored` as their author wrote them.
/// GitLab has taken its commands out of those.
pub fn without_new_quick_actions(text: &str, stored: &str) -> String {
    let (new, old) = (text.split('\n').collect_vec(), stored.split('\n').collect_vec());
    let start = new.iter().zip(&old).take_while(|(new, old)| new == old).count();
    let ends = new.iter().skip(start).rev().zip(old.iter().skip(start).rev());
    let edited = start..new.len() - ends.take_while(|(new, old)| new == old).count();
    let line = |(at, line): (usize, &&str)| {
        if edited.contains(&at) { broken(line) } else { (*line).to_owned() }
    };
    new.iter().enumerate().map(line).join("\n")
}

fn broken(line: &str) -> String {
    static COMMAND: LazyLock<Regex> = pattern!(r"^\s*/\p{L}\w*(\s|$)");
    // GitLab drops carriage returns before it looks.
    match COMMAND.is_match(&line.replace('\r', "")) {
        true => line.replacen('/', &format!("{BREAK}/"), 1),
        false => line.to_owned(),
    }
}

pub struct Review<'a> {
    pub body: &'a str,
    pub verdict: Verdict,
    pub commit: &'a str,
}

pub fn as_review(body: &str, verdict: Verdict, commit: &str) -> String {
    format!("{}{REVIEW}{} {commit} -->", body.trim_end(), verdict.name())
}

pub fn review_in(note: &str) -> Option<Review<'_>> {
    let (body, line) = note.rsplit_once(REVIEW.trim_start())?;
    let (verdict, commit) = line.trim_end().strip_suffix(" -->")?.split_once(' ')?;
    let verdict = VERDICTS.into_iter().find(|it| it.name() == verdict)?;
    (body.is_empty() || body.ends_with('\n')).then_some(Review {
        body: body.trim_end(),
        verdict,
        commit,
    })
}

/// How many lines around its comment's a suggestion replaces too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct Reach {
    pub above: usize,
    pub below: usize,
}

/// Elsewhere a suggestion is for its comment's whole range, and here it must say so.
pub fn with_suggestion_for(body: &str, Reach { above, below }: Reach) -> String {
    // A line that has to be broken must not be one click from being committed.
    let fits = above.max(below) <= MAX_REACH && without_quick_actions(body) == body;
    relabelled(body, |_| if fits { format!("suggestion:-{above}+{below}") } else { "text".into() })
}

/// The other way: a suggestion for other lines than its thread's becomes mere code.
pub fn with_plain_suggestions(body: &str, thread: Reach) -> String {
    relabelled(body, |reach| if reach == thread { "suggestion" } else { "text" }.into())
}

pub fn first_suggestion(body: &str) -> Option<Reach> {
    suggestions(body).next().map(|(_, reach)| reach)
}

fn relabelled(body: &str, label: impl Fn(Reach) -> String) -> String {
    let mut body = body.to_owned();
    for (place, reach) in suggestions(&body).collect_vec().into_iter().rev() {
        body.replace_range(place, &label(reach));
    }
    body
}

/// Each with the place of the words after its opening fence.
fn suggestions(body: &str) -> impl Iterator<Item = (Range<usize>, Reach)> {
    static LABEL: LazyLock<Regex> =
        pattern!(r"^[`~]+[ \t]*(suggestion(?::-([0-9]{1,9})\+([0-9]{1,9}))?[^\r\n]*)");
    Parser::new(body).into_offset_iter().filter_map(|(event, block)| {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event else { return None };
        let found = LABEL.captures(body.get(block.clone())?)?;
        let count = |group| {
            found.get(group).and_then(|it| it.as_str().parse().ok()).unwrap_or(0).min(MAX_REACH)
        };
        let label = found.get(1)?;
        Some((
            block.start + label.start()..block.start + label.end(),
            Reach { above: count(2), below: count(3) },
        ))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_suggestion_says_which_lines_it_is_for() {
        let (ours, reach) =
            ("````\n```suggestion\n````\n\n```suggestion\na\n```", Reach { above: 2, below: 0 });
        let sent = with_suggestion_for(ours, reach);
        assert_eq!(sent, "````\n```suggestion\n````\n\n```suggestion:-2+0\na\n```");
        assert_eq!(
            (first_suggestion(&sent), &*with_plain_suggestions(&sent, reach)),
            (Some(reach), ours)
        );
        assert!(
            with_plain_suggestions(&sent, Reach { above: 0, below: 0 })
                .ends_with("```text\na\n```")
        );
        assert!(
            with_suggestion_for(ours, Reach { above: 101, below: 0 }).ends_with("```text\na\n```")
        );
    }

    #[test]
    fn a_stored_review_is_read_and_a_quoted_one_is_not() {
        let note = testkit::stored::sample("posts/gitlab-review.md");
        let Review { body, verdict, commit } = review_in(&note).unwrap();
        assert_eq!(
            (verdict, as_review(body, verdict, commit)),
            (Verdict::RequestChanges, note.trim_end().to_owned())
        );
        assert!(review_in(&note.trim_end().replace('\n', "\n> ")).is_none());
    }

    #[test]
    fn code_and_the_authors_own_lines_are_left_as_they_are() {
        let code = "// a\n/* b */\n/usr/bin/env sh\n/^a/.test(b)\n- /close";
        assert_eq!(without_quick_actions(code), code);
        let ignored =
            with_suggestion_for("```suggestion\n/target\n```", Reach { above: 0, below: 0 });
        assert!(ignored.starts_with("```text"));
        let theirs = "```\n/close\n```";
        let sent = without_new_quick_actions(&format!("{theirs}\n/close"), theirs);
        assert_eq!(sent, format!("{theirs}\n{BREAK}/close"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_line_is_left_that_gitlab_would_run(text in r"(/|/?(?i-u:approve|merge)|appr\rove|```|~~~|>|<p>|[\r\n\t a]|\n/){0,14}") {
            let sent = without_quick_actions(&text);
            for line in sent.replace('\r', "").lines() {
                let word = line.split_whitespace().next().unwrap_or_default().to_lowercase();
                prop_assert!(word != "/approve" && word != "/merge", "{:?}", sent);
            }
            prop_assert_eq!(sent.replace(BREAK, ""), text);
        }
    }
}
