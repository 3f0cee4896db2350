//! Why a check failed, short enough for a prompt.

use std::io::Read;

use serde::Deserialize;

use crate::forge::Error;
use crate::forge::log::{self, PART_BYTES, start};
use crate::forge::rest::{PAGE_SIZE, RestClient};
use crate::forge::transport::HttpRequest;
use crate::repo::change::Check;
use crate::support::redact::Redacted;

/// A longer log is not read on.
const MAX_LOG_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Run {
    output: Output,
}

#[derive(Deserialize)]
struct Output {
    text: Option<String>,
}

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: u64,
    annotation_level: Option<String>,
    message: Option<String>,
}

pub fn read(rest: &RestClient, check: &Check) -> Redacted {
    let summary = start(&check.summary, PART_BYTES / 2);
    let Some(id) = check.id else {
        return format!("{summary}\n\nThe forge keeps no log of this check.").trim().into();
    };
    let parts = [
        ("Output", output(rest, id)),
        ("Annotations", annotations(rest, id)),
        ("Log", log(rest, id)),
    ];
    let parts = parts.into_iter().filter_map(|(title, part)| match part {
        Ok(text) => (!text.is_empty()).then(|| format!("{title}:\n{text}")),
        Err(error) => Some(format!("{title}: not available, as {}", reason(&error))),
    });
    format!("{summary}\n\n{}", itertools::join(parts, "\n\n")).trim().into()
}

fn reason(error: &Error) -> String {
    match error {
        Error::Forbidden(_) => "the token needs to read checks and actions".to_owned(),
        Error::NotFound(_) => "the forge has none".to_owned(),
        other => other.to_string(),
    }
}

fn output(rest: &RestClient, id: u64) -> Result<String, Error> {
    let Run { output } = rest.fetch(&format!("/check-runs/{id}"), "the check")?;
    Ok(start(&output.text.unwrap_or_default(), PART_BYTES / 2))
}

fn annotations(rest: &RestClient, id: u64) -> Result<String, Error> {
    let path = format!("/check-runs/{id}/annotations?per_page={PAGE_SIZE}");
    let mut all: Vec<Annotation> = rest.fetch(&path, "the check")?;
    all.sort_by_key(|it| it.annotation_level.as_deref() != Some("failure"));
    let lines = all.into_iter().map(|Annotation { path, start_line, message, .. }| {
        format!("{path}:{start_line}: {}", message.unwrap_or_default())
    });
    Ok(start(&itertools::join(lines, "\n"), PART_BYTES))
}

/// A job of Actions has the id of its check run.
fn log(rest: &RestClient, id: u64) -> Result<String, Error> {
    let url = rest.url(&format!("/actions/jobs/{id}/logs"));
    let request = HttpRequest::get(&url, "the log");
    let mut source = rest.transport.download(&request)?.take(MAX_LOG_BYTES);
    let end = log::end(&mut source, "##[error]")
        .map_err(|_| Error::Other("a log that breaks off".into()))?;
    Ok(if source.limit() == 0 {
        end + "\n(The log goes on, but is too long to read.)"
    } else {
        end
    })
}
