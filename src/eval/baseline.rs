//! What anyone can have without us: the whole diff and one good prompt.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Remark;
use crate::ask;
use crate::change::{Change, Side};
use crate::finding::Anchor;
use crate::model::{Models, Prompt, Tier, Unanswered};
use crate::outcome::{Hit, ScoredFinding};
use crate::redact::Redacted;

const NAME: &str = "baseline";

#[derive(Deserialize, JsonSchema)]
struct Answer {
    comments: Vec<Comment>,
}

#[derive(Deserialize, JsonSchema)]
struct Comment {
    path: String,
    first_line: usize,
    last_line: usize,
    side: Side,
    title: Redacted,
    body: Redacted,
    blocks: bool,
}

pub fn review(change: &Change, models: &Models) -> Result<Vec<Remark>, Unanswered> {
    let said = format!("{}\n\n{}", change.purpose.title, change.purpose.description);
    let task = format!(
        "{}\n{}# The diff\n\n{}",
        include_str!("baseline.md"),
        ask::said("What the author says of it", said.trim()),
        ask::whole_diff(change.files.iter().filter(|file| file.role.is_handwritten())),
    );
    let answer: Answer = models.ask(Tier::Main, &Prompt::new("", task).paid_by([NAME]))?;
    Ok(answer.comments.into_iter().map(Remark::from).collect())
}

impl From<Comment> for Remark {
    fn from(Comment { path, first_line, last_line, side, title, body, blocks }: Comment) -> Self {
        let (line, end_line) = (first_line, last_line.max(first_line));
        Self {
            places: vec![Anchor { path: path.clone(), line, end_line, side }],
            text: format!("{title}\n{body}"),
            scored: ScoredFinding {
                rule: NAME.to_owned(),
                lenses: vec![NAME.to_owned()],
                blocks,
                path: Some(path),
                line: Some(first_line),
                title,
                body,
                hit: Hit::None,
            },
        }
    }
}
