//! Why a question got no answer.

use crate::report::LensStatus;
use crate::support::problem::Problem;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.problem())]
pub enum Unanswered {
    Waiting,
    TooLong,
    OverBudget(u64),
    Failed(Problem),
}

impl Unanswered {
    pub fn problem(&self) -> Problem {
        match self {
            Self::Waiting => Problem::new(
                "waiting for the host's answer",
                "write it and run the same command again",
            ),
            Self::TooLong => Problem::new(
                "the prompt does not fit the model's context",
                "give the model a larger one (--ctx-size for llama.cpp, OLLAMA_CONTEXT_LENGTH for Ollama), or lower `batch_tokens` under [thresholds]",
            ),
            Self::OverBudget(tokens) => Problem::new(
                format!("the budget of {tokens} tokens has run out"),
                "raise --budget or give --budget none, and run again, which reuses the answers so far",
            ),
            Self::Failed(problem) => problem.clone(),
        }
    }

    pub(super) fn failed(reason: impl Into<Problem>) -> Self {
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
