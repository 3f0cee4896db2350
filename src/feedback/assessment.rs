//! What a reviewer's comment is worth, on its merits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::repo::prompt_injection::Instruction;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assessment {
    /// What the reviewer wants, in a few words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Redacted>,
    pub classification: Classification,
    pub confidence: Confidence,
    pub intent: Intent,
    /// Each piece has been found where it says.
    pub evidence: Vec<Evidence>,
    pub rationale: Redacted,
    /// What is to be done about it.
    pub action: Redacted,
    /// Whether the comment is about wrong behaviour, which a failing test could show.
    pub is_defect: bool,
    /// Whether the code at the head already does what it asks.
    pub is_handled: bool,
    /// Whether it is a definite request, and not a question, a suggestion or a nit.
    pub is_demand: bool,
    /// Whether the fault is older than the change, and independent of it.
    pub is_unrelated: bool,
    /// For the user, when the decision is theirs.
    pub question: Option<Redacted>,
    /// The other comments that it was weighed with.
    pub together_with: Vec<String>,
    /// How often the verifier sent it back.
    pub repairs: usize,
}

/// An assessment that passed its checks, with the reply that was drafted.
pub struct AssessedComment {
    pub assessment: Assessment,
    /// The model's words, which are not yet safe to post.
    pub reply: Redacted,
    /// Only for one that has been answered.
    pub warrant: Option<Warrant>,
    pub risks: Vec<Redacted>,
    /// Those that the risks flag.
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Classification {
    Valid,
    Questionable,
    Pushback,
    NeedsUserDecision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    High,
    Medium,
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Intent {
    Implement,
    Clarify,
    PushBack,
    AskUser,
}

// Why a thread that has been answered takes another reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Warrant {
    Question,
    Correction,
    Contradiction,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub source: Source,
    /// What it shows.
    pub shows: Redacted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Code {
        path: String,
        line: usize,
        is_removed: bool,
    },
    Page {
        url: String,
        fetched: String,
    },
    /// Something that cannot be quoted, such as a search that found nothing, or a failing check.
    Observation,
}

/// `respond`'s eleven checks. Some apply to one assessment, and the others to a whole response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Check {
    Coverage,
    #[serde(rename = "Collection completeness")]
    Completeness,
    Evidence,
    Recency,
    Actions,
    Language,
    #[serde(rename = "Posting targets")]
    Targets,
    #[serde(rename = "Skipped/report-only")]
    Skipped,
    #[serde(rename = "Follow-up warrants")]
    Warrants,
    Injection,
    #[serde(rename = "Report/posting sync")]
    Sync,
}

impl Assessment {
    /// Whether it points to code or to a page.
    pub fn has_citation(&self) -> bool {
        self.evidence.iter().any(|it| !matches!(it.source, Source::Observation))
    }
}
