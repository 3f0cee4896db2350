//! Resolves a conflict in which both sides only added to a changelog.

use itertools::Itertools;

/// `marked` without its diff3 markers. `None` where that takes judgement.
pub fn keep_both(marked: &str) -> Option<String> {
    let mut lines = marked.split_inclusive('\n');
    let mut resolved = String::new();
    while let Some(line) = lines.next() {
        if !line.starts_with("<<<<<<< ") {
            resolved += line;
            continue;
        }
        let mut until =
            |marker| lines.by_ref().take_while(|line| !line.starts_with(marker)).collect_vec();
        let (base, ancestor, ours) = (until("||||||| "), until("======="), until(">>>>>>> "));
        // Where headings are underlined, we cannot tell which release an entry is under.
        if !ancestor.is_empty() || base.iter().chain(&ours).any(|line| is_underline(line)) {
            return None;
        }
        let blank = if line.ends_with("\r\n") { "\r\n" } else { "\n" };
        resolved.extend(merged(&base, &ours, blank)?);
    }
    Some(resolved)
}

/// Our entries go under their own headings, and stay above any release that the base has made.
fn merged<'a>(base: &[&'a str], ours: &[&'a str], blank: &'a str) -> Option<Vec<&'a str>> {
    let mut merged = sections(base);
    for section in sections(ours).into_iter().filter(|section| end_of_text(section) > 0) {
        let is_theirs = |heading: &str| is_release(heading) && !ours.contains(&heading);
        let released = merged.iter().position(|other| heading(other).is_some_and(is_theirs));
        let open = released.unwrap_or(merged.len());
        match merged.iter_mut().take(open).find(|other| heading(other) == heading(&section)) {
            Some(same) if end_of_text(same) == 0 => *same = section,
            Some(same) => {
                let known = entries(same).collect_vec();
                let new = entries(&section)
                    .filter(|entry| !known.contains(entry))
                    .flatten()
                    .copied()
                    .collect_vec();
                let end = end_of_text(same);
                same.splice(end..end, new);
            }
            None if heading(&section).is_some_and(is_release) => return None,
            None => merged.insert(open, section),
        }
    }
    // A heading that has a new neighbour still needs a blank line above it.
    for section in merged.iter_mut().rev().skip(1) {
        section.extend(section.last().is_some_and(|last| !is_blank(last)).then_some(blank));
    }
    Some(merged.concat())
}

/// The lines before the first heading, then each heading with its lines.
fn sections<'a>(lines: &[&'a str]) -> Vec<Vec<&'a str>> {
    let opening = (lines.is_empty() || heading(lines).is_some()).then(Vec::new);
    opening
        .into_iter()
        .chain(lines.chunk_by(|_, next| !next.starts_with('#')).map(<[_]>::to_vec))
        .collect()
}

/// Each line at the margin, with the lines that continue it.
fn entries<'a, 'b>(section: &'b [&'a str]) -> impl Iterator<Item = &'b [&'a str]> {
    let entries = section.chunk_by(|line, next| !is_blank(line) && next.starts_with([' ', '\t']));
    entries.filter(|entry| end_of_text(entry) > 0)
}

fn heading<'a>(section: &[&'a str]) -> Option<&'a str> {
    section.first().copied().filter(|line| line.starts_with('#'))
}

fn end_of_text(lines: &[&str]) -> usize {
    lines.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1)
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn is_release(heading: &str) -> bool {
    heading.contains(|c: char| c.is_ascii_digit())
}

fn is_underline(line: &str) -> bool {
    line.trim().len() > 2 && line.trim().chars().all(|c| "-=~^".contains(c))
}
