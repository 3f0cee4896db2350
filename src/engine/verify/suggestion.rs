//! Judges whether a finding's replacement is plainly code for its lines, by trying it in memory.
//!
//! Refusing a good one costs a click, and taking a bad one damages a file, so doubt refuses.

mod artifacts;
mod indentation;
mod prose;
mod skeleton;
mod syntax;
mod target;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use itertools::Itertools;
use target::Target;

use crate::finding::Finding;
use crate::repo::change::{Change, Side, Text};
use crate::repo::prompt::MAX_LINE_BYTES;

/// Each is tried by parsing the whole file.
const MAX_FIXES_A_FILE: usize = 100;

/// Why a finding's replacement is not taken along with those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplacementError {
    Alone,
    Overlaps,
    /// It is fine by itself, and not in the file as the others leave it.
    Clashes,
}

/// The lines to put in the place of a finding's anchored ones, without a last newline.
pub fn try_replacement(finding: &Finding, text: &Text) -> Option<String> {
    let anchor = finding.anchor.as_ref().filter(|anchor| anchor.side == Side::New)?;
    let lines = anchor.line..=anchor.end_line;
    let old: Vec<_> = lines.clone().map(|number| text.line(number)).collect::<Option<_>>()?;
    let is_quoted = old.iter().map(|line| line.trim()).eq(finding.quoted_lines());
    let code = finding.replacement.as_ref().filter(|code| is_quoted && !code.has_mask())?;
    fit(&anchor.path, text, lines, code)
}

/// `code` as it can take the place of `lines`, if it can.
fn fit(path: &str, text: &Text, lines: RangeInclusive<usize>, code: &str) -> Option<String> {
    let is_seen = |number| {
        text.line(number).is_some_and(|line| {
            let is_whole = line.len() <= MAX_LINE_BYTES && !line.contains('\u{FFFD}');
            is_whole && text.redacted_line(number) == Some(line)
        })
    };
    // It would overwrite what its author never saw.
    if !lines.clone().all(is_seen) {
        return None;
    }
    let target = Target::new(path, text.raw(), text.is_whole(), lines)?;
    let new = judge(&target, code)?;
    let secrets = |content: &str| Text::new(content).at(path).secrets().len();
    let after = secrets(&target.with(&new));
    (after == 0 || after <= secrets(text.raw())).then_some(new)
}

/// Whether a person's own `suggestion` cannot be meant as it stands. Its layout is their choice.
pub fn is_broken(path: &str, text: &Text, lines: RangeInclusive<usize>, code: &str) -> bool {
    Target::new(path, text.raw(), text.is_whole(), lines).is_none_or(|target| {
        artifacts::is_in(&target, code) || syntax::parses_worse(&target, code) == Some(true)
    })
}

/// Each of one file's findings, tried on what the earlier ones leave of `text`.
pub fn try_together(findings: &[&Finding], text: &Text) -> Vec<Result<String, ReplacementError>> {
    let mut content = text.raw().to_owned();
    let mut taken: Vec<(RangeInclusive<usize>, usize)> = Vec::new();
    let take = |finding: &&Finding| {
        let (at, new) = finding
            .anchor
            .as_ref()
            .zip(try_replacement(finding, text))
            .ok_or(ReplacementError::Alone)?;
        if taken.iter().any(|(lines, _)| at.line <= *lines.end() && *lines.start() <= at.end_line) {
            return Err(ReplacementError::Overlaps);
        }
        let above = taken.iter().filter(|(lines, _)| *lines.end() < at.line);
        let (gone, come) = above.fold((0, 0), |(gone, come), (lines, length)| {
            (gone + lines.clone().count(), come + length)
        });
        let now = at.line + come - gone..=at.end_line + come - gone;
        let target = Target::new(&at.path, &content, text.is_whole(), now)
            .ok_or(ReplacementError::Clashes)?;
        if !taken.is_empty() && (target.is_repeated_by(&new) || syntax::is_broken_by(&target, &new))
        {
            return Err(ReplacementError::Clashes);
        }
        content = target.with(&new);
        taken.push((at.line..=at.end_line, new.split('\n').count()));
        Ok(new)
    };
    findings.iter().map(take).collect()
}

/// Leaves only the replacements that can all be taken at once, as people do. Of two that overlap,
/// both stay, since only one can be taken.
pub fn withdraw_unfit_fixes(findings: &mut [Finding], change: &Change) {
    let fixable = findings.iter_mut().filter(|finding| finding.replacement.is_some());
    for (path, findings) in fixable.into_group_map_by(|it| it.path().map(str::to_owned)) {
        let Some(diff) = path.and_then(|path| change.file(&path)?.diff()) else { continue };
        let first = findings.iter().take(MAX_FIXES_A_FILE).map(|it| &**it).collect_vec();
        let mut tried = try_together(&first, &diff.new).into_iter();
        for finding in findings {
            let is_fit = match tried.next() {
                Some(Ok(_) | Err(ReplacementError::Overlaps)) => true,
                Some(Err(ReplacementError::Alone)) => is_a_sound_deletion(finding, &diff.new),
                Some(Err(ReplacementError::Clashes)) | None => false,
            };
            finding.replacement.take_if(|_| !is_fit);
        }
    }
}

/// A team's rule can ask for one. It is shown, and left to be done by hand.
fn is_a_sound_deletion(finding: &Finding, text: &Text) -> bool {
    let at = finding.anchor.as_ref().filter(|_| finding.replacement.as_deref() == Some(""));
    at.is_some_and(|at| !is_broken(&at.path, text, at.line..=at.end_line, ""))
}

fn judge(target: &Target, code: &str) -> Option<String> {
    let given = code.trim_end().lines().skip_while(|line| line.trim().is_empty()).join("\n");
    if artifacts::is_in(target, &given) || prose::is_in(target, &given) {
        return None;
    }
    let new = indentation::restore(&target.old, &given)?;
    let is_unfit = new == target.old_code()
        || target.is_repeated_by(&given)
        || target.is_repeated_by(&new)
        || syntax::is_broken_by(target, &new);
    (!is_unfit).then_some(new)
}
