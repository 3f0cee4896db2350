//! Why a question got no answer.

use crate::report::LensStatus;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unanswered {
    #[error("waiting for the host's answer; write it and run the same command again")]
    Waiting,
    #[error(
        "the prompt does not fit the model's context; give the model a larger one (--ctx-size for llama.cpp, OLLAMA_CONTEXT_LENGTH for Ollama), or lower `batch_tokens` under [thresholds]"
    )]
    TooLong,
    #[error(
        "the budget of {0} tokens has run out; raise --budget or give --budget none, and run again, which reuses the answers so far"
    )]
    OverBudget(u64),
    #[error("{0}")]
    Failed(Redacted),
}

impl Unanswered {
    pub(super) fn failed(reason: impl Into<Redacted>) -> Self {
        Self::Failed(reason.into())
    }

    /// A lens's status, once this has happened to one of its calls.
    pub fn after(self, so_far: LensStatus) -> LensStatus {
        match (so_far, self) {
            (failed @ LensStatus::Failed(_), _) => failed,
            (_, Self::Waiting) => LensStatus::Waiting,
            (_, failure) => LensStatus::Failed(failure.to_string().into()),
        }
    }
}
