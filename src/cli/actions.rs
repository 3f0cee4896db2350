//! Running as a step of a GitHub Actions workflow.

use std::borrow::Cow;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};

use serde_json::Value;

use super::Environment;
use crate::repo::change::PullId;
use crate::report::Report;
use crate::report::marker::PanelMarker;
use crate::report::render::{self, markdown};
use crate::support::redact::Redacted;

/// The runner drops a step's summary whole if it is any larger.
const MAX_SUMMARY_BYTES: usize = 1 << 20;

pub fn is_running() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

pub fn is_about_a_comment(environment: &Environment) -> bool {
    let event = environment.variable("GITHUB_EVENT_NAME").filter(|_| is_running());
    matches!(event, Some("issue_comment" | "pull_request_review_comment"))
}

/// `text` as it may be printed: on a runner, a line of a change could pass for a command.
pub fn loggable(text: &str) -> Cow<'_, str> {
    if !is_running() {
        return text.into();
    }
    // A command could hide behind a colour, which a pipe loses on the way.
    let plain = anstream::adapter::strip_str(text).to_string();
    render::actions::defused(&plain).into_owned().into()
}

/// Whose pull request this run is for, if GitHub gives such runs no secrets.
pub fn source_without_secrets(environment: &Environment) -> Option<&'static str> {
    let name = environment.variable("GITHUB_EVENT_NAME").filter(|_| is_running())?;
    if !name.starts_with("pull_request") || name == "pull_request_target" {
        return None;
    }
    let event = fs::read(environment.variable("GITHUB_EVENT_PATH")?).ok()?;
    let event: Value = serde_json::from_slice(&event).ok()?;
    let pull = event.get("pull_request")?;
    let repository = |end: &str| pull[end]["repo"]["full_name"].as_str();
    if repository("head") != repository("base").or(environment.variable("GITHUB_REPOSITORY")) {
        Some("a fork")
    } else {
        (pull["user"]["login"] == "dependabot[bot]").then_some("Dependabot")
    }
}

/// Adds the report to the job's summary, after what is there already.
pub fn summarise(
    report: &Report,
    pull: Option<&PullId>,
    environment: &Environment,
) -> io::Result<()> {
    let Some(path) = environment.variable("GITHUB_STEP_SUMMARY").filter(|_| is_running()) else {
        return Ok(());
    };
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    let room = MAX_SUMMARY_BYTES.saturating_sub(used);
    let text =
        markdown::comment("", report, pull, &PanelMarker::default(), &Default::default(), room);
    writeln!(file, "{}", Redacted::from(text))
}
