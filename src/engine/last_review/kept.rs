//! Carries a model's finding from one review into the next.

use super::blocks::ComparedFile;
use crate::engine::Engine;
use crate::finding::{Anchor, Candidate, Dropped, Finding, Location, Reason, Side};
use crate::repo::change::Change;
use crate::report::{KeptFinding, Lines};

/// `None` if it was dropped. A silenced finding is kept, since it still prevents an approval.
pub fn to_stored(candidate: &Candidate, change: &Change) -> Option<KeptFinding> {
    let (it, trivial) = match candidate.as_ref().map_err(Box::as_ref) {
        Ok(finding) | Err(Dropped { finding, reason: Reason::Silenced }) => {
            (finding.clone(), false)
        }
        Err(Dropped { finding, reason: Reason::Folded }) => (finding.clone(), true),
        Err(_) => return None,
    };
    let lines = |path: String, side, first, last| {
        let diff = change.file(&path).and_then(|it| it.diff()).filter(|_| side == Side::New);
        let in_base = diff.and_then(|diff| diff.opposite(Side::New, first));
        Lines { path, side, first, last, in_base }
    };
    let own = |at: Anchor| lines(at.path, at.side, at.line, at.end_line);
    let other = |Location { path, line }| lines(path, Side::New, line, line);
    Some(KeptFinding {
        rule: it.rule.id.into_owned(),
        reader: it.reader,
        class: it.class,
        severity: it.severity,
        confidence: it.confidence,
        at: it.anchor.map(own),
        also: it.locations.into_iter().map(other).collect(),
        title: it.title,
        body: it.body,
        original_body: it.original_body,
        why: it.why,
        fix: it.fix,
        replacement: it.replacement,
        citation: it.citation,
        marker: it.marker,
        verification: it.verification,
        ranking: it.ranking,
        trivial,
    })
}

/// The finding at its present place. `None` if a reader has to judge it again.
pub fn restore(kept: &KeptFinding, files: &[ComparedFile], engine: &Engine) -> Option<Candidate> {
    let moved = |at: &Lines| match files.iter().find(|file| file.path() == at.path) {
        Some(file) => file.moved(at).or_else(|| file.outside_the_diff(at)),
        // Nothing tells whether a changed file that has no digests, such as a lockfile, was edited.
        None => engine.context.change.file(&at.path).is_none().then(|| at.clone()),
    };
    let mut rules =
        engine.lenses.iter().flat_map(|it| it.lens.rules.iter().map(|rule| (it.lens.id, rule)));
    let (lens, rule) = rules.find(|(_, it)| it.id == kept.rule)?;
    if rule.missing_from.is_some_and(|role| files.iter().any(|file| file.is_edited_as(role))) {
        return None;
    }
    let anchor = match &kept.at {
        Some(at) => {
            let Lines { path, side, first, last, .. } = moved(at)?;
            let count = u32::try_from(last.checked_sub(first)?).ok()?;
            Some(Anchor { path, side, line: first, end_line: first.saturating_add(count as usize) })
        }
        None => None,
    };
    let others = kept.also.iter().filter_map(moved);
    let it = kept.clone();
    let finding = Finding {
        lenses: [lens].into(),
        reader: it.reader,
        class: it.class.at_most(rule.class),
        severity: it.severity,
        confidence: it.confidence.min(100),
        anchor,
        locations: others.map(|at| Location { path: at.path, line: at.first }).collect(),
        original_body: it.original_body,
        why: it.why,
        fix: it.fix,
        replacement: it.replacement,
        citation: it.citation,
        marker: it.marker,
        verification: it.verification,
        ranking: it.ranking,
        ..rule.finding(it.title, it.body)
    };
    match engine.verifier().admit(finding) {
        Ok(finding) if finding.anchor.is_some() && finding.excerpt.is_none() => None,
        Ok(finding) if it.trivial => {
            Some(Err(Box::new(Dropped { finding, reason: Reason::Folded })))
        }
        candidate => Some(candidate),
    }
}

/// Whether `new` says the same of the same code, and is no stricter.
pub fn repeats(new: &Finding, old: &Finding) -> bool {
    (&new.rule.id, &new.anchor, &new.title) == (&old.rule.id, &old.anchor, &old.title)
        && new.class.at_most(old.class) == new.class
}
