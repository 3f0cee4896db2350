//! Why a check failed, short enough for a prompt.

use std::io::{self, Read};
use std::sync::LazyLock;

use anstream::adapter::strip_str;
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

use crate::forge::Error;
use crate::forge::rest::{PAGE_SIZE, RestClient};
use crate::forge::transport::HttpRequest;
use crate::repo::change::Check;
use crate::support::pattern::pattern;
use crate::support::redact::{Redacted, redact_pieces};

/// A longer log is not read on.
const MAX_LOG_BYTES: u64 = 64 << 20;
/// How much of a log's end is searched for the failure.
const TAIL_BYTES: usize = 256 << 10;
/// Of the output, and of the annotations. The log gets twice as much.
const PART_BYTES: usize = 3900;
const LINE_BYTES: usize = 500;
const LOG_LINES: usize = 120;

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
    let tail = tail(&mut source).map_err(|_| Error::Other("a log that breaks off".into()))?;
    let end = up_to_last_error(&encoding_rs::UTF_8.decode(&tail).0);
    Ok(if source.limit() == 0 {
        end + "\n(The log goes on, but is too long to read.)"
    } else {
        end
    })
}

fn tail(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    while source.take(TAIL_BYTES as u64).read_to_end(&mut kept)? > 0 {
        kept.drain(..kept.len().saturating_sub(TAIL_BYTES));
    }
    if kept.len() == TAIL_BYTES {
        // What is left of the first line could be half a secret, which would not be recognised.
        let whole = kept.iter().position(|byte| *byte == b'\n').unwrap_or(kept.len());
        kept.drain(..whole);
    }
    Ok(kept)
}

/// The lines up to the last error. What follows it is the runner clearing up.
fn up_to_last_error(log: &str) -> String {
    let log = cleaned(log);
    let lines = log.lines().filter(|line| !line.trim().is_empty()).collect_vec();
    let end = lines.iter().rposition(|line| line.starts_with("##[error]"));
    let until_error = lines.into_iter().take(end.map_or(usize::MAX, |last| last + 1));
    let last_first = lines_within(until_error.rev().take(LOG_LINES), 2 * PART_BYTES);
    last_first.iter().rev().join("\n")
}

fn start(text: &str, max_bytes: usize) -> String {
    lines_within(cleaned(text).trim().lines(), max_bytes).join("\n")
}

/// Without times, escapes or secrets. It is masked before it is cut: half a secret is not found.
fn cleaned(text: &str) -> Redacted {
    static TIME: LazyLock<Regex> = pattern!(r"(?-u)^\d{4}-\d\d-\d\dT[\d:.]+Z ?");
    let lines = text.lines().map(|line| {
        // A progress bar draws itself again after each carriage return.
        let shown = line.trim_end().rsplit('\r').next().unwrap_or_default();
        strip_str(&TIME.replace(shown.trim_start_matches('\u{FEFF}'), "")).to_string()
    });
    redact_pieces(&itertools::join(lines, "\n")).0
}

fn lines_within<'a>(lines: impl Iterator<Item = &'a str>, max_bytes: usize) -> Vec<&'a str> {
    let short = lines.map(|line| &line[..line.floor_char_boundary(LINE_BYTES)]);
    let within = short.scan(max_bytes, |room, line| {
        *room = room.checked_sub(line.len() + 1)?;
        Some(line)
    });
    within.collect()
}
