//! Cuts what a check printed down to the size of a prompt.

use std::io::{self, Read};
use std::sync::LazyLock;

use anstream::adapter::strip_str;
use itertools::Itertools;
use regex::Regex;

use crate::support::pattern::pattern;
use crate::support::redact::{Redacted, redact_pieces};

/// How much of a log's end is searched for the failure.
const TAIL_BYTES: usize = 256 << 10;
/// For each of a check's other texts. The log gets twice as much.
pub const PART_BYTES: usize = 3900;
const LINE_BYTES: usize = 500;
const LOG_LINES: usize = 120;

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

/// The lines up to the last that starts with `error`. What follows it is the runner clearing up.
pub fn end(mut source: impl Read, error: &str) -> io::Result<String> {
    let log = cleaned(&encoding_rs::UTF_8.decode(&tail(&mut source)?).0);
    let lines = log.lines().filter(|line| !line.trim().is_empty()).collect_vec();
    let end = lines.iter().rposition(|line| line.starts_with(error));
    let until_error = lines.into_iter().take(end.map_or(usize::MAX, |last| last + 1));
    let last_first = lines_within(until_error.rev().take(LOG_LINES), 2 * PART_BYTES);
    Ok(last_first.iter().rev().join("\n"))
}

pub fn start(text: &str, max_bytes: usize) -> String {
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
