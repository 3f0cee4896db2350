//! Has a model, or else the agent, settle a conflict that code could not. A fresh review reads
//! the result, as it does a fix.

use std::fs;
use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fixer::Fixer;
use super::job::AttemptError;
use super::review::fresh_review;
use crate::commands::edits::{decoded, edited};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::workspace::Conflict;
use crate::model::{Models, Tier};
use crate::repo::change::{CodeView, Diff, Text};
use crate::repo::code::Code;
use crate::repo::prompt::{FileView, MAX_LINE_BYTES, Prompt, PromptGate, PromptText, text};
use crate::support::redact::{Redacted, Verbatim};

const BRIEF: &str = include_str!("conflict.md");
const FOR_MODEL: &str = "Answer with `resolutions`: for each conflict in order, the lines that \
    take the place of all from its `<<<<<<<` to its `>>>>>>>`, without line numbers. If you cannot \
    keep both intentions, leave that empty and say why in `blocked`, which is otherwise null.";
const FOR_AGENT: &str = "Edit the file in the current folder, and leave no marker. If you cannot \
    keep both intentions, print a line that starts with `Blocked:` and says why.";
const REVIEW: &str = include_str!("conflict_review.md");
const LINES_AROUND: usize = 40;
const TRIES: usize = 3;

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
        let at_tip = self.workspace.pending(&self.workspace.head()?).map_err(StepError::failed)?;
        let code = Code::new(&at_tip);
        let gate = PromptGate::new(&code, self.settings);
        let resolved = match self.can_edit() {
            _ if !gate.admits(path) => Err("the settings ignore the file".into()),
            false => Err("no model or agent is named".into()),
            _ if self.gates.is_empty() => Err("there is no gate to check the result".into()),
            true => match self.models {
                Some(models) => by_reviewed_model(models, gate, path, marked)?,
                None => self.by_agent(self.agent.unwrap_or_default(), gate, path, marked)?,
            },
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

fn by_reviewed_model(
    models: &Models,
    gate: PromptGate,
    path: &str,
    marked: &str,
) -> Result<Resolved, StepError> {
    let shown = match shown(gate, path, marked) {
        Ok(shown) => shown,
        Err(why) => return Ok(Err(why.into())),
    };
    let mut rejections = Vec::new();
    for _ in 0..TRIES {
        let tries = (1_usize..)
            .zip(&rejections)
            .map(|(nth, why): (_, &String)| text!["\n\nAt try ", nth, ", ", gate.prose(&**why)]);
        let resolved = match by_model(models, text![&shown, PromptText::join(tries, "")], marked)? {
            Ok(resolved) => resolved,
            refusal => return Ok(refusal),
        };
        let task =
            text![&shown, "\n\n# The resolution\n\n", resolution(gate, path, marked, &resolved)];
        match fresh_review(
            models,
            gate,
            &Prompt::new(REVIEW, task).shown_as("Reviewing a conflict's resolution"),
        ) {
            Ok(_) => return Ok(Ok(resolved)),
            Err(AttemptError::Rejected(why)) => rejections.push(why),
            Err(AttemptError::Step(error)) => return Err(error),
        }
    }
    Ok(Err(rejections.pop().unwrap_or_default()))
}

/// The lines of the resolved file at and around each place where it differs from the `marked` one.
fn resolution(gate: PromptGate, path: &str, marked: &str, resolved: &str) -> PromptText {
    let diff = Diff::between(decoded(marked).at(path), decoded(resolved).at(path));
    let places = diff.edits.iter().map(|edit| edit.new.start..=edit.new.end).collect_vec();
    near(gate.text(path, &diff.new, 1..=usize::MAX), &places).unwrap_or_default()
}

fn near(file: FileView, spans: &[RangeInclusive<usize>]) -> Option<PromptText> {
    let FileView::Lines(mut lines) = file else { return None };
    let is_near = |span: &RangeInclusive<usize>, number| {
        (span.start().saturating_sub(LINES_AROUND)..=span.end() + LINES_AROUND).contains(&number)
    };
    lines.retain(|(number, _)| spans.iter().any(|span| is_near(span, *number)));
    let lines =
        lines.into_iter().map(|(number, line)| text![number, "|", line.clipped(MAX_LINE_BYTES)]);
    Some(PromptText::join(lines, "\n"))
}

/// The conflicts with the lines around them, or why a model may not see them.
fn shown(gate: PromptGate, path: &str, marked: &str) -> Result<PromptText, &'static str> {
    let text = decoded(marked).at(path);
    let spans = spans(&text);
    let lines = near(gate.text(path, &text, 1..=usize::MAX), &spans);
    let lines = lines.ok_or("the file is data, which no model is shown")?;
    if CodeView::of(path, &text).is_some() {
        return Err("the file mixes code with data, which no model is shown");
    }
    let mut in_conflict = spans.iter().cloned().flatten().filter_map(|number| text.line(number));
    if in_conflict.any(|line| line.len() > MAX_LINE_BYTES) {
        return Err("its lines are too long to be shown");
    }
    Ok(text![
        "<file path=",
        gate.path(path),
        " conflicts=\"",
        spans.len(),
        "\">\n",
        lines,
        "\n</file>"
    ])
}

/// Only the conflicts are replaced, so the rest of the file stays byte for byte.
fn by_model(models: &Models, task: PromptText, marked: &str) -> Result<Resolved, StepError> {
    let spans = spans(&decoded(marked));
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
