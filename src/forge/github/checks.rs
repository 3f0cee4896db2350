//! Check runs and commit statuses. A value that GitHub adds later is never taken for a pass.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::wire::Page;
use crate::forge::Error;
use crate::forge::rest::{RestClient, or_default, segment};
use crate::repo::change::{Check, CheckState};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    /// `None` if nothing has reported on it.
    status_check_rollup: Option<Rollup>,
    check_suites: Option<Page<Suite>>,
}

#[derive(Deserialize)]
struct Rollup {
    contexts: Page<Context>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    #[serde(flatten)]
    suite_ref: SuiteRef,
    status: String,
    conclusion: Option<String>,
    url: String,
    created_at: String,
}

/// The suite that a run is part of.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SuiteRef {
    id: String,
    /// `None` outside Actions, and where the token may not see it.
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    event: String,
    workflow: Workflow,
}

#[derive(Deserialize)]
struct Workflow {
    id: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
enum Context {
    CheckRun {
        database_id: Option<u64>,
        name: String,
        status: String,
        conclusion: Option<String>,
        details_url: Option<String>,
        title: Option<String>,
        summary: Option<String>,
        check_suite: SuiteRef,
    },
    StatusContext {
        context: String,
        state: String,
        target_url: Option<String>,
        description: Option<String>,
        created_at: String,
    },
}

impl Commit {
    /// Where the next pages of contexts and of suites begin, unless both lists have ended.
    pub fn cursors(&self) -> Option<[Option<&str>; 2]> {
        let contexts = self.status_check_rollup.as_ref().map(|rollup| &rollup.contexts);
        let suites = self.check_suites.as_ref();
        let has_more = contexts.is_some_and(Page::has_more) || suites.is_some_and(Page::has_more);
        has_more.then(|| [contexts.and_then(Page::cursor), suites.and_then(Page::cursor)])
    }

    pub fn append(&mut self, next: Self) {
        if let Some((all, next)) = self.status_check_rollup.as_mut().zip(next.status_check_rollup) {
            all.contexts.append(next.contexts);
        }
        if let Some((all, next)) = self.check_suites.as_mut().zip(next.check_suites) {
            all.append(next);
        }
    }

    /// A run and a status of one name are two checks, and both count.
    pub fn newest(self) -> Vec<Check> {
        let contexts = self.status_check_rollup.into_iter().flat_map(|it| it.contexts.items());
        let contexts = contexts.sorted_by_cached_key(Context::age).rev().collect_vec();
        let has_runs = |suite: &Suite| {
            contexts.iter().filter_map(Context::suite_ref).any(|it| it.id == suite.suite_ref.id)
        };
        let suites = self.check_suites.into_iter().flat_map(Page::items);
        let suites = suites.sorted_by_cached_key(|suite| suite.created_at.clone()).rev();
        let suites = suites.unique_by(|suite| suite.suite_ref.series());
        let not_started =
            suites.filter(|suite| !has_runs(suite)).filter_map(Suite::check).collect_vec();
        let checks = contexts.into_iter().unique_by(Context::identity).map(Context::check);
        checks.chain(not_started).sorted_by(|one, other| str::cmp(&one.name, &other.name)).collect()
    }
}

fn run_state(status: &str, conclusion: Option<&str>) -> CheckState {
    match (status, conclusion) {
        ("WAITING", _) | (_, Some("ACTION_REQUIRED")) => CheckState::Awaiting,
        ("COMPLETED", Some("SUCCESS" | "NEUTRAL" | "SKIPPED")) => CheckState::Passed,
        ("COMPLETED", _) => CheckState::Failed,
        _ => CheckState::Pending,
    }
}

impl SuiteRef {
    /// Equal where a later run replaces an earlier one. In doubt none does, so no failure is hidden.
    fn series(&self) -> String {
        let of_workflow = |run: &WorkflowRun| format!("{} {}", run.workflow.id, run.event);
        self.workflow_run.as_ref().map_or_else(|| self.id.clone(), of_workflow)
    }
}

impl Suite {
    /// What a suite without runs stands for.
    fn check(self) -> Option<Check> {
        let workflow = self.suite_ref.workflow_run.map(|run| run.workflow.name);
        let state = run_state(&self.status, self.conclusion.as_deref());
        let summary = match state {
            CheckState::Awaiting => "It awaits approval.",
            // Every App gets a suite, which stays queued for ever if the App has no use for it.
            CheckState::Pending if workflow.is_some() => "It has not started.",
            CheckState::Failed if workflow.is_some() => "It ended before its first job.",
            _ => return None,
        };
        let name = workflow.as_deref().unwrap_or("a check suite").into();
        Some(Check { id: None, name, url: Some(self.url), state, summary: summary.into() })
    }
}

impl Context {
    fn suite_ref(&self) -> Option<&SuiteRef> {
        match self {
            Self::CheckRun { check_suite, .. } => Some(check_suite),
            Self::StatusContext { .. } => None,
        }
    }

    /// A run that is queued has no time yet, but ids grow.
    fn age(&self) -> (Option<u64>, Option<String>) {
        match self {
            Self::CheckRun { database_id, .. } => (*database_id, None),
            Self::StatusContext { created_at, .. } => (None, Some(created_at.clone())),
        }
    }

    fn identity(&self) -> (Option<String>, String) {
        let (Self::CheckRun { name, .. } | Self::StatusContext { context: name, .. }) = self;
        (self.suite_ref().map(SuiteRef::series), name.clone())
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
                ..
            } => Check {
                id: database_id,
                name: name.into(),
                url: details_url,
                state: run_state(&status, conclusion.as_deref()),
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

/// The branch itself tells its protection to any reader, while `/protection` is for administrators.
pub fn required(rest: &RestClient, branch: &str) -> Result<Vec<String>, Error> {
    let name = segment(branch);
    let about: Value = rest.fetch_or_default(&format!("/branches/{name}"), branch)?;
    let rules: Vec<Value> = or_default(rest.list(&format!("/rules/branches/{name}"), branch))?;
    let protection = &about["protection"]["required_status_checks"];
    let protected =
        items(&protection["contexts"]).filter(|_| protection["enforcement_level"] != "off");
    let ruled = rules.iter().flat_map(|rule| items(&rule["parameters"]["required_status_checks"]));
    let names = protected.chain(ruled.map(|check| &check["context"])).filter_map(Value::as_str);
    Ok(names.map(str::to_owned).sorted().dedup().collect())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
