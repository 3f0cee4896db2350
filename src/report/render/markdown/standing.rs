//! The findings of earlier runs that still stand.

use itertools::Itertools;

use super::{bullets, pieces, section};
use crate::report::Report;
use crate::report::bot_command::disarmed;
use crate::report::marker::FindingRecord;
use crate::report::render::inert::{self, code_span};
use crate::report::render::phrases;

pub const TITLE: &str = "Still Open";

pub fn listed(report: &Report) -> String {
    section(TITLE, bullets(phrases::standing(report).map(|finding| inert::line(&finding))))
}

/// For each, its headline, and its whole entry if the panel's `earlier` comment has that. A marker
/// has no room for explanations, so they live only there.
pub fn entries<'a>(
    traces: impl Iterator<Item = &'a FindingRecord>,
    earlier: &str,
) -> Vec<(String, String)> {
    let mut known = items(earlier);
    let entry = |trace: &FindingRecord| {
        let start =
            format!("- **{}** · **{}**", pieces::badge(trace.class), inert::line(&trace.title));
        let is_it = |item: &String| {
            let headline = item.lines().next().unwrap_or_default();
            headline.starts_with(&start)
                && trace.path.as_ref().is_none_or(|path| headline.contains(&format!("`{path}")))
        };
        let whole = known.iter().position(is_it).map(|index| known.remove(index));
        let headline = [start].into_iter().chain(trace.path.as_deref().map(code_span)).join(" · ");
        // An earlier release may have written it.
        let whole = whole.map_or_else(|| headline.clone(), |whole| disarmed(&whole));
        (headline, whole)
    };
    traces.map(entry).collect()
}

/// The items of a comment's outermost lists. All that is within one is indented.
fn items(comment: &str) -> Vec<String> {
    let mut lines = comment.lines().peekable();
    let mut items = Vec::new();
    while let Some(first) = lines.find(|line| line.starts_with("- ")) {
        let rest = lines.peeking_take_while(|line| line.is_empty() || line.starts_with("  "));
        items.push([first].into_iter().chain(rest).join("\n").trim_end().to_owned());
    }
    items
}
