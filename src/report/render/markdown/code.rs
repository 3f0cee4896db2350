//! Lines of code in a post, and the link to them.

use itertools::Itertools;

use crate::finding::{Anchor, Finding, Kind};
use crate::repo::change::{PullId, Status};
use crate::repo::git::Oid;
use crate::report::Report;
use crate::report::printable::url_path;
use crate::report::render::inert;

/// Files that the forge shows rendered, with no lines to point at, unless it is asked not to.
const RENDERED: &str = "md markdown mdx rst adoc asciidoc org textile rdoc pod csv tsv svg ipynb";
const MAX_LINES: usize = 8;
const MAX_LINE_CHARS: usize = 160;

/// The lines that a finding is about. Empty for a secret, whose line is mostly a mask.
pub fn of(finding: &Finding) -> String {
    let shown = finding.anchor.as_ref().zip(finding.excerpt.as_ref());
    let Some((anchor, excerpt)) = shown.filter(|_| finding.rule.kind != Kind::Secret) else {
        return String::new();
    };
    let numbered = (excerpt.first_line..).zip(excerpt.text.lines());
    let own = numbered.filter(|(number, _)| (anchor.line..=anchor.end_line).contains(number));
    let own = own.map(|(_, line)| line).join("\n");
    // A replacement is shown exactly, and must not seem to change the indentation.
    block(&anchor.path, &if finding.replacement.is_some() { own } else { textwrap::dedent(&own) })
}

/// `code` must be masked already.
pub fn block(path: &str, code: &str) -> String {
    let more = code.lines().nth(MAX_LINES).map(|_| "…");
    let cut = |line: &str| match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    match code.lines().take(MAX_LINES).chain(more).map(cut).join("\n") {
        code if code.trim().is_empty() => String::new(),
        code => inert::fenced(path.rsplit_once('.').map_or("", |(_, end)| end), &code),
    }
}

/// A link to a finding's lines at a commit, which later pushes cannot move.
pub fn permalink(finding: &Finding, report: &Report, pull: &PullId) -> Option<String> {
    let anchor = finding.anchor.as_ref().filter(|_| !finding.is_only_in_history())?;
    if finding.anchor_at_head().is_some() {
        return Some(link(pull, report.head.as_ref()?, anchor));
    }
    let file = report.files.iter().find(|file| file.path == anchor.path);
    let path = match file.map(|file| &file.status) {
        Some(Status::Renamed { from } | Status::Copied { from }) => from.clone(),
        _ => anchor.path.clone(),
    };
    Some(link(pull, report.base.as_ref()?, &Anchor { path, ..*anchor }))
}

pub fn link(pull: &PullId, commit: &Oid, at: &Anchor) -> String {
    let (PullId { kind, forge, repository, .. }, path) = (pull, url_path(&at.path));
    let extension = path.rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default();
    let is_rendered = RENDERED.split(' ').any(|it| it == extension);
    let page = kind.file_page(commit, &path, at.line..=at.end_line, is_rendered);
    format!("{forge}/{repository}/{page}")
}
