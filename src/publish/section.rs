//! Keeps our own section of a pull request's body.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser};
use regex::Regex;

use super::journal::Journal;
use super::{Error, ensure_open, once};
use crate::forge::{AuthorActions, MAX_BODY_BYTES, RawBody};
use crate::report::marker::Section;
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;
use crate::support::state::Store;

const CUT: &str = "\n\nThe rest is left out, as the body has no room for it.";

/// Makes `text` our section, and leaves every other byte of the body as it is. `text` is Markdown
/// whose foreign parts are inert already. If it does not fit, its last blocks are left out.
/// A line that a person has written into the old section is moved below it.
pub fn upsert_section(
    forge: &dyn AuthorActions,
    store: &dyn Store,
    number: u64,
    key: &str,
    text: &Redacted,
) -> Result<(), Error> {
    let pull = forge.pull(number)?;
    ensure_open(&pull)?;
    let mut journal = Journal::open(store, &pull.id, format!("section {}", pull.id))?;
    // The forge has no conditional write, so each try starts from the body as it is just then.
    let edited = || {
        let RawBody(body) = forge.body(number)?;
        if Section::find(&body).is_some_and(|section| section.key.is_none()) {
            return Err(Error::NewerComment(format!("a section of {}", pull.url)));
        }
        let wanted = with_section(&with_their_lines_below(&body), key, text);
        let wanted = wanted.ok_or(Error::NoRoom)?;
        // An edit in a browser changes the line ends.
        Ok(body.lines().ne(wanted.lines()).then_some(RawBody(wanted)))
    };
    let write = || edited()?.map_or(Ok(()), |body| Ok(forge.edit_body(number, &body)?));
    let is_shown = once::send_until_shown(&mut journal, 0, || Ok(edited()?.is_none()), write)?;
    is_shown.then_some(()).ok_or(Error::NotShown)
}

fn with_their_lines_below(body: &str) -> String {
    let moved = Section::find(body).and_then(|section| {
        let (upper, below) = body.split_at_checked(section.range.end)?;
        let theirs = section.added_lines(body).join("\n");
        (!theirs.is_empty()).then(|| format!("{upper}\n\n{theirs}{below}"))
    });
    moved.unwrap_or_else(|| body.to_owned())
}

/// `None` if not even the markers fit.
fn with_section(body: &str, key: &str, text: &str) -> Option<String> {
    let (before, gap, after) = match Section::find(body) {
        Some(Section { range, .. }) => (body.get(..range.start)?, "", body.get(range.end..)?),
        None => (body, if body.is_empty() { "" } else { "\n\n" }, ""),
    };
    let around = |text: &str| format!("{before}{gap}{}{after}", Section::enclose(key, text));
    let text = escape_hazards(text.trim());
    let cut = |end: &usize| format!("{}{CUT}", text.get(..*end).unwrap_or_default().trim_end());
    let fitting =
        |text: &str| Some(around(text.trim_start())).filter(|it| it.len() <= MAX_BODY_BYTES);
    fitting(&text).or_else(|| {
        let ends = block_ends(&text);
        let kept = ends.partition_point(|end| fitting(&cut(end)).is_some());
        fitting(&cut(ends.get(kept.checked_sub(1)?)?))
    })
}

/// Breaks our markers, and the words that close an issue on merging, even inside code.
fn escape_hazards(text: &str) -> String {
    static HAZARD: LazyLock<Regex> = pattern!(
        r"(?i)<!--\s*peerage|(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)[\W_]+(?:issues? +)?\S*?(?:[#!]|gh-|/issues/|/pulls?/|/work_items/|(?-i:[A-Z][A-Z0-9_]+-))[0-9]"
    );
    let (mut text, mut from) = (text.to_owned(), 0);
    // Matches can overlap, so each search starts just after the last break.
    while let Some(found) = HAZARD.find_at(&text, from) {
        from = found.start() + 1;
        text.insert(from, '\u{200B}');
    }
    text
}

/// The places, from 0 on, at which `text` can be cut with no list or fence left open.
fn block_ends(text: &str) -> Vec<usize> {
    let mut depth = 0;
    let ends = Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        (depth == 0).then_some(range.end)
    });
    [0].into_iter().chain(ends).collect()
}
