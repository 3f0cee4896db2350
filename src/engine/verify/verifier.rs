//! Gives a finding its excerpt, and drops those that are ignored, silenced or corrected.

use std::sync::Arc;

use crate::checks::memory::Memory;
use crate::checks::text::clipped;
use crate::finding::{Candidate, Dropped, Excerpt, Finding, Reason, silences};
use crate::repo::change::{Change, Side, Text};
use crate::repo::code::Code;
use crate::repo::prompt::{MAX_LINE_BYTES, PromptGate};
use crate::support::settings::Settings;

/// How many lines an excerpt has on either side of the anchor, and of the anchor itself.
const EXCERPT_MARGIN: usize = 1;
const MAX_ANCHOR_LINES: usize = 30;

pub struct Verifier<'a> {
    pub change: &'a Change,
    pub code: &'a Code<'a>,
    pub settings: &'a Settings,
    pub memory: &'a Memory,
}

impl Verifier<'_> {
    pub(super) fn gate(&self) -> PromptGate<'_> {
        PromptGate::new(self.code, self.settings)
    }

    /// Gives a finding its excerpt, and drops it if the settings, a comment or the memory say so.
    pub fn admit(&self, mut finding: Finding) -> Candidate {
        let rule = &finding.rule.id;
        let mut is_silenced = false;
        if let Some(anchor) = finding.anchor.clone().filter(|_| finding.excerpt.is_none()) {
            self.with_text(&anchor.path, anchor.side, |text| {
                is_silenced = silences(text, anchor.line, rule);
                finding.excerpt = excerpt(text, anchor.line, anchor.end_line);
            });
        }
        let is_ignored = self.settings.ignores_rule(rule, finding.path())
            || finding.path().is_some_and(|path| self.settings.ignores_path(path));
        let reason = match (is_ignored, is_silenced) {
            (true, _) => Reason::Ignored,
            (_, true) => Reason::Silenced,
            _ => return self.memory.correct(finding),
        };
        Err(Box::new(Dropped { finding, reason }))
    }

    pub(super) fn with_text<R>(
        &self,
        path: &str,
        side: Side,
        read: impl FnOnce(&Text) -> R,
    ) -> Option<R> {
        match self.change.file(path).and_then(|file| file.diff()) {
            Some(diff) => Some(read(diff.text(side))),
            None if side == Side::Old => None,
            None => self.code.read(path).ok()?.map(|text: Arc<Text>| read(&text)),
        }
    }
}

fn excerpt(text: &Text, line: usize, end_line: usize) -> Option<Excerpt> {
    text.line(line)?;
    let earliest = line.saturating_sub(EXCERPT_MARGIN);
    let first_line = (earliest..=line).find(|&number| text.line(number).is_some())?;
    let last = end_line.min(line + MAX_ANCHOR_LINES) + EXCERPT_MARGIN;
    let lines = (first_line..=last).map_while(|number| text.redacted_line(number));
    let lines = lines.map(|line| clipped(line, MAX_LINE_BYTES));
    Some(Excerpt { first_line, text: itertools::join(lines, "\n").into() })
}
