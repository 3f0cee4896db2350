//! A prompt as it is sent to a model.

use serde_json::Value;

use super::answer::AnswerError;
use crate::report::Usage;
use crate::support::state::digest;

/// A rough count that needs no tokenizer.
pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// One try at a prompt.
#[derive(Clone, Copy)]
pub struct ModelCall<'a> {
    /// The shared part, which may be empty, then the task, then each later turn.
    pub blocks: &'a [String],
    pub is_handed_over: bool,
    pub purpose: &'a str,
    pub schema: &'a Value,
    pub previous_error: Option<&'a AnswerError>,
}

impl ModelCall<'_> {
    pub fn shared(&self) -> &str {
        self.blocks.first().map_or("", String::as_str)
    }

    /// The same for all calls that a provider can start from one cached prefix.
    pub fn prefix_digest(&self) -> String {
        digest(&[&self.schema.to_string(), self.shared()])
    }

    /// The newest turn and all before it, if this continues a conversation.
    pub fn continuation(&self) -> Option<(&String, &[String])> {
        self.blocks.split_last().filter(|(_, before)| before.len() >= 2)
    }

    /// The same, if the host's reader has seen all but that turn.
    pub fn continuation_for_the_host(&self) -> Option<(&String, &[String])> {
        self.continuation().filter(|_| !self.is_handed_over)
    }

    /// What the user is told while this is asked.
    pub fn activity(&self) -> String {
        match self.blocks.len().saturating_sub(2) {
            0 => self.purpose.to_owned(),
            turns => format!("{} (turn {})", self.purpose, turns + 1),
        }
    }

    /// Providers refuse an empty block.
    fn filled_blocks(&self) -> impl Iterator<Item = &String> {
        self.blocks.iter().filter(|block| !block.trim().is_empty())
    }

    /// The blocks to send. What only this try says has a block of its own, so that the next turn
    /// finds the others in the cache.
    pub fn message(&self, with_schema: bool) -> Vec<String> {
        let schema = with_schema.then(|| {
            format!(
                "Answer with one JSON object and nothing else. It must fit this JSON Schema:\n{}",
                self.schema
            )
        });
        let error = self.previous_error.map(|error| {
            format!("Your previous answer was of no use: {error}. {}", error.advice())
        });
        self.filled_blocks().cloned().chain(schema).chain(error).collect()
    }

    /// The blocks of [`Self::message`] that end the shared part, the turn before, and this turn if
    /// another may follow. OpenAI reads its cache only where the new request has a mark too.
    pub fn cache_marks(&self) -> Vec<usize> {
        let last = self.filled_blocks().count().checked_sub(1);
        let shared = (!self.shared().trim().is_empty()).then_some(0);
        let before = self.continuation().and_then(|_| last?.checked_sub(1));
        let may_go_on = self.schema["properties"].get("lookups").is_some();
        [shared, before, last.filter(|_| may_go_on)].into_iter().flatten().collect()
    }

    /// Everything as one text.
    pub fn text(&self, with_schema: bool) -> String {
        self.message(with_schema).join("\n\n")
    }

    /// What answering costs the host, which reads only the newest turn of a conversation.
    pub fn cost_to_the_host(&self, answer: &str) -> Usage {
        let tokens = |text: &str| estimate_tokens(text) as u64;
        let before = self.continuation_for_the_host().map_or(&[][..], |(_, before)| before);
        Usage {
            input_tokens: tokens(&self.text(false)),
            cached_tokens: before.iter().map(|block| tokens(block)).sum(),
            output_tokens: tokens(answer),
            estimated: true,
            ..Usage::default()
        }
    }
}
