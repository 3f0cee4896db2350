//! Has a model, or else the agent, settle a conflict that code could not.

use std::fs;
use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fixer::Fixer;
use crate::commands::edits::{decoded, edited};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::workspace::Conflict;
use crate::model::{Models, Tier};
use crate::repo::change::{Change, CodeView, Text};
use crate::repo::code::Code;
use crate::repo::git::Tree;
use crate::repo::prompt::{FileView, MAX_LINE_BYTES, Prompt, PromptGate, PromptText, text};
use crate::support::redact::{Redacted, Verbatim};

const BRIEF: &str = include_str!("conflict.md");
const FOR_MODEL: &str = "Answer with `resolutions`: for each conflict in order, the lines that \
    take the place of all from its `<<<<<<<` to its `>>>>>>>`, without line numbers. If you cannot \
    keep both intentions, leave that empty and say why in `blocked`, which is otherwise null.";
const FOR_AGENT: &str = "Edit the file in the current folder, and leave no marker. If you cannot \
    keep both intentions, print a line that starts with `Blocked:` and says why.";
const LINES_AROUND: usize = 40;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    resolutions: Vec<Verbatim>,
    blocked: Option<Redacted>,
}

impl Fixer<'_> {
    /// The file without its conflicts. The workspace vets it, and the rebased head is gated.
    pub fn resolve_conflict(&self, conflict: &Conflict) -> Result<String, StepError> {
        let (path, marked) = (&conflict.path, &conflict.text);
        (self.status)(&format!("Resolving a conflict in {path}"));
        let nothing = Change::none(self.workspace.git(), Tree::Empty);
        let code = Code::new(&nothing);
        let gate = PromptGate::new(&code, self.settings);
        let resolved = match (self.models, self.agent) {
            _ if !gate.admits(path) => Err("the settings ignore the file".into()),
            (None, None) => Err("no model or agent is named".into()),
            _ if self.gates.is_empty() => Err("there is no gate to check the result".into()),
            (Some(models), _) => by_model(models, gate, path, marked)?,
            (None, Some(agent)) => self.by_agent(agent, gate, path, marked)?,
        };
        resolved.map_err(|why| {
            let why = why.trim_end_matches('.');
            StepError::blocked(format!(
                "the conflict in {path} is not resolved: {why}; rebase the branch by hand, push it and run again"
            ))
        })
    }

    /// It gets a folder with just that file, since the worktree is in the middle of a rebase.
    fn by_agent(
        &self,
        agent: &str,
        gate: PromptGate,
        path: &str,
        marked: &str,
    ) -> Result<Resolved, StepError> {
        let io_error = |error| StepError::failed(format!("{error}; check the temporary folder"));
        let folder = tempfile::tempdir().map_err(io_error)?;
        let name = path.rsplit('/').next().unwrap_or(path);
        let file = folder.path().join(name);
        fs::write(&file, marked).map_err(io_error)?;

        let git = self.workspace.git();
        let keep = || {
            let content = fs::read(&file).unwrap_or_else(|_| marked.into());
            Ok(git.call(["hash-object", "-w", "--stdin"]).input(content).text()?)
        };
        let prompt = text![
            BRIEF,
            "\n",
            FOR_AGENT,
            "\n\nThe file is ",
            gate.path(name),
            ", a copy of ",
            gate.path(path),
            ".\n"
        ];
        let work = self.run_agent(agent, marked, folder.path(), &prompt, keep)?;
        let content = git.call(["cat-file", "blob", work.object()?.as_str()]).bytes()?;
        Ok(match work.said("Blocked:") {
            Some(why) => Err(why.into()),
            None => String::from_utf8(content).map_err(|_| "the result is not UTF-8".into()),
        })
    }
}

/// The text, or why there is none.
type Resolved = Result<String, String>;

/// Only the conflicts are replaced, so the rest of the file stays byte for byte.
fn by_model(
    models: &Models,
    gate: PromptGate,
    path: &str,
    marked: &str,
) -> Result<Resolved, StepError> {
    let text = decoded(marked).at(path);
    let spans = spans(&text);
    let FileView::Lines(mut lines) = gate.text(path, &text, 1..=usize::MAX) else {
        return Ok(Err("the file is data, which no model is shown".into()));
    };
    if CodeView::of(path, &text).is_some() {
        return Ok(Err("the file mixes code with data, which no model is shown".into()));
    }
    let is_near = |span: &RangeInclusive<usize>, number| {
        (span.start().saturating_sub(LINES_AROUND)..=span.end() + LINES_AROUND).contains(&number)
    };
    lines.retain(|(number, _)| spans.iter().any(|span| is_near(span, *number)));
    let shown =
        lines.into_iter().map(|(number, line)| text![number, "|", line.clipped(MAX_LINE_BYTES)]);
    if spans
        .iter()
        .cloned()
        .flatten()
        .filter_map(|n| text.line(n))
        .any(|l| l.len() > MAX_LINE_BYTES)
    {
        return Ok(Err("its lines are too long to be shown".into()));
    }
    let task = text![
        "<file path=",
        gate.path(path),
        " conflicts=\"",
        spans.len(),
        "\">\n",
        PromptText::join(shown, "\n"),
        "\n</file>"
    ];
    let prompt = Prompt::new(text![BRIEF, "\n", FOR_MODEL], task).shown_as("Resolving a conflict");
    let answer: Answer = models.ask(Tier::Main, &prompt)?;
    if let Some(why) = answer.blocked.filter(|why| !why.trim().is_empty()) {
        return Ok(Err(why.into()));
    } else if answer.resolutions.len() != spans.len() {
        return Ok(Err("the model did not answer each of its conflicts".into()));
    }
    let codes = answer.resolutions.iter().map(|it| (!it.is_empty()).then(|| it.lines().join("\n")));
    Ok(Ok(edited(marked, &spans.into_iter().zip(codes).collect_vec())))
}

fn spans(text: &Text) -> Vec<RangeInclusive<usize>> {
    let lines_of =
        |marker| text.lines().filter(move |(_, line)| *line == marker).map(|(number, _)| number);
    let ends = lines_of("<<<<<<< base").zip(lines_of(">>>>>>> pull request"));
    ends.map(|(first, last)| first..=last).collect()
}
