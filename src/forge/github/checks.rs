//! Check runs and commit statuses. A value that GitHub adds later is never taken for a pass.

use itertools::Itertools;
use serde::Deserialize;

use super::wire::Page;
use crate::change::{Check, CheckState};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    /// `None` if nothing has reported on it.
    pub status_check_rollup: Option<Rollup>,
}

#[derive(Deserialize)]
pub struct Rollup {
    pub contexts: Page<Context>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
pub enum Context {
    CheckRun {
        database_id: Option<u64>,
        name: String,
        status: String,
        conclusion: Option<String>,
        details_url: Option<String>,
        title: Option<String>,
        summary: Option<String>,
    },
    StatusContext {
        context: String,
        state: String,
        target_url: Option<String>,
        description: Option<String>,
        created_at: String,
    },
}

/// A run and a status of one name are two checks, and both count.
pub fn newest(contexts: Vec<Context>) -> Vec<Check> {
    let newest_first = contexts.into_iter().sorted_by_cached_key(Context::age).rev();
    let checks = newest_first.unique_by(Context::identity).map(Context::check);
    checks.sorted_by(|one, other| str::cmp(&one.name, &other.name)).collect()
}

impl Context {
    /// A run that is queued has no time yet, but ids grow.
    fn age(&self) -> (Option<u64>, Option<String>) {
        match self {
            Self::CheckRun { database_id, .. } => (*database_id, None),
            Self::StatusContext { created_at, .. } => (None, Some(created_at.clone())),
        }
    }

    fn identity(&self) -> (bool, String) {
        match self {
            Self::CheckRun { name, .. } => (true, name.clone()),
            Self::StatusContext { context, .. } => (false, context.clone()),
        }
    }

    fn check(self) -> Check {
        match self {
            Self::CheckRun {
                database_id,
                name,
                status,
                conclusion,
                details_url,
                title,
                summary,
            } => Check {
                id: database_id,
                name: name.into(),
                url: details_url,
                state: match (status.as_str(), conclusion.as_deref()) {
                    ("WAITING", _) | (_, Some("ACTION_REQUIRED")) => CheckState::Awaiting,
                    ("COMPLETED", Some("SUCCESS" | "NEUTRAL" | "SKIPPED")) => CheckState::Passed,
                    ("COMPLETED", _) => CheckState::Failed,
                    _ => CheckState::Pending,
                },
                summary: title.into_iter().chain(summary).join("\n").trim().into(),
            },
            Self::StatusContext { context, state, target_url, description, .. } => Check {
                id: None,
                name: context.into(),
                url: target_url,
                state: match state.as_str() {
                    "SUCCESS" => CheckState::Passed,
                    "PENDING" | "EXPECTED" => CheckState::Pending,
                    _ => CheckState::Failed,
                },
                summary: description.unwrap_or_default().into(),
            },
        }
    }
}
