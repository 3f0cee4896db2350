//! A conversation with a model: how code is shown to it, and the look-ups that it may ask for.

mod lookup;
mod purpose;
mod view;

use std::collections::HashSet;
use std::hash::Hash;

use itertools::Itertools;
pub use lookup::Lookup;
pub use purpose::{language, linked_issues, quoted_section};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use view::{
    abridge, changed_data, excerpts, file_block, fitting, hunks, paths, status, tokens, whole_diff,
};

pub use crate::checks::text::clipped;
use crate::model::{Models, Tier, Unanswered};
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::problem::Problem;

/// Tells a model how to look things up.
pub const LOOKUPS: &str = include_str!("conversation/lookups.md");
/// The budget ends a conversation long before this does, unless it is lifted.
const MAX_TURNS: usize = 30;
const LOOKUPS_A_TURN: usize = 8;
const GO_ON: &str = "Look up more, or give your whole answer with `lookups` empty.";
const CONCLUDE: &str =
    "No more look-ups will be served. Give your whole answer now, with `lookups` empty.";

/// An answer that may ask to see more of the repository first.
pub trait AnswerWithLookups: Serialize + DeserializeOwned + JsonSchema {
    type Request: Clone + Eq + Hash;

    fn take_lookups(&mut self) -> Vec<Self::Request>;

    /// Whether it would read as "nothing is wrong", which a model that is still asking has not said.
    fn finds_nothing(&self) -> bool {
        false
    }
}

/// The end of a conversation.
#[derive(Clone)]
pub struct Finished<T> {
    pub answer: T,
    /// All that the model was shown, for a conversation that goes on from there.
    pub prompt: Prompt,
}

/// Converses, with look-ups served from the repository.
pub fn with_lookups<T: AnswerWithLookups<Request = Lookup>>(
    models: &Models,
    tier: Tier,
    gate: PromptGate,
    prompt: &Prompt,
) -> Result<T, Unanswered> {
    converse(models, tier, gate, prompt, |lookup: &Lookup| lookup.serve(gate)).map(|it| it.answer)
}

/// Serves the look-ups in each answer until one has none. The conversation only grows, so a
/// provider's cache pays for all but its newest turn. A model that runs out of budget, room or new
/// things to ask is told to conclude.
pub fn converse<T: AnswerWithLookups>(
    models: &Models,
    tier: Tier,
    gate: PromptGate,
    prompt: &Prompt,
    serve: impl Fn(&T::Request) -> PromptText,
) -> Result<Finished<T>, Unanswered> {
    let last_turn = prompt.turns.len() + MAX_TURNS;
    let (mut prompt, mut served) = (prompt.clone(), HashSet::new());
    let mut answer: T = models.ask(tier, &prompt)?;
    loop {
        let asked = answer.take_lookups();
        if asked.is_empty() {
            return Ok(Finished { answer, prompt });
        }
        let said = draft(gate, &answer);
        let new = asked.into_iter().unique().filter(|it| !served.contains(it)).collect_vec();
        let (now, later) = new.split_at(new.len().min(LOOKUPS_A_TURN));
        served.extend(now.iter().cloned());
        let next = prompt.continued(text![
            text![
                &said,
                "# What you looked up\n\n",
                PromptText::join(now.iter().map(&serve), "\n"),
                "\n\n"
            ],
            (!later.is_empty()).then(|| text!["Only the first ", LOOKUPS_A_TURN, " were served. "]),
            GO_ON,
        ]);
        // The turn that concludes costs as much again.
        let is_affordable = models.can_spare(&next, 2);
        let has_room = next.turns.len() < last_turn && is_affordable;
        match (!now.is_empty() && has_room).then(|| models.ask(tier, &next)) {
            None | Some(Err(Unanswered::TooLong | Unanswered::OverBudget(_))) => {
                if !is_affordable {
                    models.warn("The budget left no room for some of the model's look-ups.");
                }
                let last = models.ask(tier, &prompt.continued(text![said, CONCLUDE]))?;
                return Ok(Finished { answer: final_answer(last)?, prompt });
            }
            Some(next_answer) => (answer, prompt) = (next_answer?, next),
        }
    }
}

/// What an answer said beside its look-ups, which is mostly nothing.
fn draft(gate: PromptGate, answer: &impl Serialize) -> PromptText {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(answer) else {
        return PromptText::default();
    };
    let blanks = [Value::Null, false.into(), "".into(), Value::Array(Vec::new())];
    fields.retain(|_, value| !blanks.contains(value));
    let said = (!fields.is_empty()).then(|| gate.prose(Value::Object(fields).to_string()));
    text![said.map(|said| text!["# You answered\n\n", said, "\n\n"])]
}

fn final_answer<T: AnswerWithLookups>(mut answer: T) -> Result<T, Unanswered> {
    let reason = "the model was still looking things up when it had to answer";
    let advice = "raise --budget, or name a more capable model";
    match !answer.take_lookups().is_empty() && answer.finds_nothing() {
        true => Err(Unanswered::Failed(Problem::new(reason, advice))),
        false => Ok(answer),
    }
}
