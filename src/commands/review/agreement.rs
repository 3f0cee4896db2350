//! Finds where the panel or someone else has already made a finding's point.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::{DraftFinding, Place};
use super::recognise::is_about;
use crate::feedback::{Discussion, Panel, PanelFinding};
use crate::finding::{Class, Finding, makes_the_point};
use crate::model::{Models, Tier};
use crate::repo::change::{Change, PullRequest, Thread};
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;

const NEAR_LINES: usize = 3;
const MAX_COMPARED: usize = 3;

#[derive(Deserialize, JsonSchema)]
struct Comparison {
    same_point: bool,
    addition: Option<Redacted>,
}

/// A finding that is graver than the panel had it, or that has more places, is still news.
pub fn with_panel(items: &mut [DraftFinding], panel: &Panel, change: &Change) {
    let is_said = |finding: &Finding, PanelFinding { record, comment, .. }: &PanelFinding| {
        let is_same_code =
            record.path.as_deref() == finding.path() && record.quotes_the_same(finding);
        (record.id == finding.id
            || (is_same_code || record.is(finding, change))
                && makes_the_point(finding, &comment.body))
            && (record.class == Class::Must || finding.class != Class::Must)
    };
    for item in
        items.iter_mut().filter(|it| matches!(it.place, Place::New) && it.members.is_empty())
    {
        if let Some(said) = panel.findings.iter().find(|said| is_said(&item.finding, said)) {
            item.place = Place::RaisedByPanel(Box::new(said.comment.clone()));
        }
    }
}

pub fn existing_threads<'a>(
    gate: PromptGate,
    items: &mut [DraftFinding<'a>],
    pull: &'a PullRequest,
    models: Option<&Models>,
) {
    let is_others = |thread: &&Thread| {
        Discussion::of(pull).our_comments(thread).all(|(ours, _)| ours.id != thread.root.id)
    };
    let threads =
        pull.threads.iter().filter(|thread| !thread.is_resolved).filter(is_others).collect_vec();
    let place = |item: &DraftFinding| {
        // A thumbs-up would lose a group's other places.
        let is_single = matches!(item.place, Place::New) && item.members.is_empty();
        let near =
            threads.iter().copied().filter(|t| is_single && is_about(t, &item.finding, NEAR_LINES));
        by_wording(&item.finding, near.clone()).or_else(|| {
            let models = models?;
            // An outdated thread has lost its line, so only a model can tell what it is about.
            let is_outdated = |thread: &&Thread| {
                is_single && thread.is_outdated && item.finding.path() == Some(thread.path())
            };
            let near = near.chain(threads.iter().copied().filter(is_outdated));
            near.take(MAX_COMPARED).find_map(|thread| by_model(gate, &item.finding, thread, models))
        })
    };
    let places = match models {
        Some(models) => models.each(items, place),
        None => items.iter().map(place).collect(),
    };
    for (item, place) in items.iter_mut().zip(places) {
        item.place = place.unwrap_or(item.place.clone());
    }
}

fn by_wording<'a>(
    finding: &Finding,
    mut near: impl Iterator<Item = &'a Thread>,
) -> Option<Place<'a>> {
    let thread =
        near.find(|thread| thread.comments().any(|said| makes_the_point(finding, &said.body)))?;
    let has_code = thread.comments().any(|said| said.body.contains("```"));
    let addition = finding.replacement.as_ref().filter(|_| !has_code).and_then(|code| {
        let code = crate::report::render::inert::fenced_exactly("", code)?;
        Some(format!("This would fix it:\n\n{code}").into())
    });
    Some(Place::RaisedByOthers(thread, addition))
}

/// A call that fails counts as no match, which at worst says a thing twice.
fn by_model<'a>(
    gate: PromptGate,
    finding: &Finding,
    thread: &'a Thread,
    models: &Models,
) -> Option<Place<'a>> {
    let ours =
        [Some(&finding.title), Some(&finding.body), finding.why.as_ref(), finding.fix.as_ref()];
    let quote = |words| gate.prose_about(thread.path(), words).clipped(2_000).quoted();
    let theirs = thread.comments().take(6).map(|comment| quote(&comment.body));
    let task = text![
        include_str!("second.md"),
        text!["\n# The finding\n\n", gate.prose(ours.iter().flatten().join("\n")).quoted()],
        text!["\n\n# The thread\n\n", PromptText::join(theirs, "\n\n")],
    ];
    let answer: Comparison = models.ask(Tier::Fast, &Prompt::new("", task)).ok()?;
    let addition = answer.addition.filter(|text| !text.trim().is_empty());
    answer.same_point.then_some(Place::RaisedByOthers(thread, addition))
}
