//! What a model may ask to see. Code serves it from the reviewed version, never from the disk.

use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::view::{abridge, clipped, numbered};
use crate::code::{Code, Match};
use crate::git;

const MAX_TOKENS: usize = 2_500;
const MAX_MATCHES: usize = 40;
const MAX_DEFINITIONS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Lookup {
    kind: Kind,
    target: String,
    from_line: Option<usize>,
    to_line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Read,
    Search,
    Definition,
    Callers,
    List,
}

impl Lookup {
    pub fn read(path: &str, from_line: usize, to_line: usize) -> Self {
        Self {
            kind: Kind::Read,
            target: path.to_owned(),
            from_line: Some(from_line),
            to_line: Some(to_line),
        }
    }

    /// The result, framed for a prompt. A look-up that fails says so, and the question goes on.
    pub fn serve(&self, code: &Code) -> String {
        let target = self.target.trim();
        let lines = self.from_line.unwrap_or(1)..=self.to_line.unwrap_or(usize::MAX);
        let result = match self.kind {
            Kind::Read => read(code, target, lines),
            Kind::Search => code.search(&[target]).and_then(|found| show_matches(code, &found)),
            Kind::Callers => code.callers(target).and_then(|found| show_matches(code, &found)),
            Kind::Definition => definitions(code, target),
            Kind::List => list(code, target),
        };
        let mut lines = result.unwrap_or_else(|_| vec!["This could not be looked up.".to_owned()]);
        if lines.is_empty() {
            lines.push("Nothing found.".to_owned());
        }
        abridge(&mut lines, MAX_TOKENS);
        let kind = format!("{:?}", self.kind).to_lowercase();
        let target = clipped(target, 200);
        format!("<lookup kind={kind:?} target={target:?}>\n{}\n</lookup>", lines.join("\n"))
    }
}

type Lines = Result<Vec<String>, git::Error>;

fn read(code: &Code, path: &str, wanted: RangeInclusive<usize>) -> Lines {
    let Some(text) = code.read(path)? else { return Ok(Vec::new()) };
    let numbers = *wanted.start().max(&1)..=text.line_count().min(*wanted.end());
    Ok(numbers.filter_map(|n| Some(numbered(' ', n, Some(text.redacted_line(n)?)))).collect())
}

fn definitions(code: &Code, name: &str) -> Lines {
    let found = code.definitions(name)?;
    let mut lines = Vec::new();
    for (index, (path, span)) in found.iter().enumerate() {
        lines.push(format!("{path:?}, lines {} to {}", span.start(), span.end()));
        if index < MAX_DEFINITIONS {
            let mut body = read(code, path, span.clone())?;
            abridge(&mut body, MAX_TOKENS * 9 / 10 / found.len().min(MAX_DEFINITIONS));
            lines.extend(body);
        }
    }
    Ok(lines)
}

fn show_matches(code: &Code, found: &[Match]) -> Lines {
    let shown = &found[..found.len().min(MAX_MATCHES)];
    let texts = code.read_all(&shown.iter().map(|found| found.path.as_str()).collect_vec())?;
    // A match inside a secret is left out, or searching could spell the secret out.
    let lines = shown.iter().zip(&texts).filter_map(|(found, text)| {
        let text = text.as_ref()?;
        let line =
            text.redacted_line(found.line).filter(|&line| text.line(found.line) == Some(line))?;
        Some(format!("{}:{}|{}", found.path.escape_debug(), found.line, clipped(line.trim(), 200)))
    });
    let more = (found.len() > shown.len()).then(|| format!("... ({} matches in all)", found.len()));
    Ok(lines.chain(more).collect())
}

fn list(code: &Code, folder: &str) -> Lines {
    let prefix = match folder.trim_start_matches("./").trim_matches('/') {
        "" | "." => String::new(),
        folder => format!("{folder}/"),
    };
    let inside = code.paths()?.iter().filter_map(|path| path.strip_prefix(&prefix));
    let entries = inside.filter_map(|path| path.split_inclusive('/').next()).dedup();
    Ok(entries.map(|entry| format!("{prefix}{entry}").escape_debug().to_string()).collect())
}
