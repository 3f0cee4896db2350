//! What anyone can have without us: the whole diff and one good prompt, with or without look-ups.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::case::author_description;
use super::judge::LocatedFinding;
use super::result::{Hit, ScoredFinding};
use crate::engine::conversation::{self, AnswerWithLookups, Lookup};
use crate::finding::Anchor;
use crate::model::{Models, Tier, Unanswered};
use crate::repo::change::Side;
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;

const NAME: &str = "baseline";

#[derive(Deserialize, JsonSchema)]
struct Answer {
    comments: Vec<Comment>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct InquiringAnswer {
    lookups: Vec<Lookup>,
    comments: Vec<Comment>,
}

impl AnswerWithLookups for InquiringAnswer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }

    fn finds_nothing(&self) -> bool {
        self.comments.is_empty()
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Comment {
    path: String,
    first_line: usize,
    last_line: usize,
    side: Side,
    title: Redacted,
    body: Redacted,
    blocks: bool,
}

pub fn review(gate: PromptGate, models: &Models) -> Result<Vec<LocatedFinding>, Unanswered> {
    let answer: Answer =
        models.ask(Tier::Main, &prompt(gate, include_str!("baseline.md").into()))?;
    Ok(answer.comments.into_iter().map(LocatedFinding::from).collect())
}

pub fn review_with_lookups(
    gate: PromptGate,
    models: &Models,
) -> Result<Vec<LocatedFinding>, Unanswered> {
    let prompt =
        prompt(gate, text![include_str!("baseline_with_lookups.md"), "\n", conversation::LOOKUPS]);
    let InquiringAnswer { comments, .. } =
        conversation::with_lookups(models, Tier::Main, gate, &prompt)?;
    Ok(comments.into_iter().map(LocatedFinding::from).collect())
}

fn prompt(gate: PromptGate, brief: PromptText) -> Prompt {
    let files = gate.change().files.iter().filter(|file| file.role.is_handwritten());
    let task = text![
        brief,
        "\n",
        author_description(gate),
        "# The diff\n\n",
        conversation::whole_diff(gate, files)
    ];
    Prompt::new("", task).paid_by([NAME])
}

impl From<Comment> for LocatedFinding {
    fn from(Comment { path, first_line, last_line, side, title, body, blocks }: Comment) -> Self {
        let (line, end_line) = (first_line, last_line.max(first_line));
        Self {
            places: vec![Anchor { path: path.clone(), line, end_line, side }],
            scored: ScoredFinding {
                rule: NAME.to_owned(),
                lenses: vec![NAME.to_owned()],
                blocks,
                path: Some(path),
                line: Some(first_line),
                side: Some(side),
                title,
                body,
                why: None,
                fix: None,
                hit: Hit::None,
            },
        }
    }
}
