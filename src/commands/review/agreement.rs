//! Finds the threads in which someone else has already made a finding's point.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::{DraftFinding, Place};
use super::history::our_comments;
use super::recognise::is_about;
use crate::finding::{Finding, makes_the_point};
use crate::model::{Models, Tier};
use crate::repo::change::{PullRequest, Thread};
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;

const NEAR_LINES: usize = 3;
const MAX_COMPARED: usize = 3;

#[derive(Deserialize, JsonSchema)]
struct Comparison {
    same_point: bool,
    addition: Option<Redacted>,
}

pub fn existing_threads<'a>(
    gate: PromptGate,
    items: &mut [DraftFinding<'a>],
    pull: &'a PullRequest,
    models: Option<&Models>,
) {
    let is_others =
        |thread: &&Thread| our_comments(pull, thread).all(|(ours, _)| ours.id != thread.root.id);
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
                is_single && thread.is_outdated && item.finding.path() == Some(&thread.path)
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
    let quote = |words| gate.prose_about(&thread.path, words).clipped(2_000).quoted();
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
