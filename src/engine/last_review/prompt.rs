//! What a reader is told of the review that this one builds on.

use itertools::Itertools;

use super::EarlierReview;
use crate::engine::batch::Batch;
use crate::engine::conversation::clipped;
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::report::KeptFinding;
use crate::support::redact::Redacted;

const MAX_BODY_BYTES: usize = 400;

impl EarlierReview {
    pub fn overview(&self) -> Option<&Redacted> {
        self.basis.overview.overview.as_ref()
    }

    /// It takes the place of the map of the other files, and names at `most` as many.
    pub fn prompt_section(&self, gate: PromptGate, batch: &Batch, most: usize) -> PromptText {
        let place = |path: Option<&str>| path.map_or("The whole change".into(), |it| gate.name(it));
        let kept = self.kept.iter().flatten();
        let kept = kept.map(|it| text![place(it.path()), ": ", gate.prose(&it.title)]);
        let reopened = self.reopened.iter().filter(|it| !it.trivial).map(|finding| {
            let KeptFinding { at, title, body, .. } = finding;
            text![
                place(at.as_ref().map(|at| at.path.as_str())),
                at.as_ref().map(|at| text![", then at line ", at.first]),
                text![": ", gate.prose(format!("{title}. {}", clipped(body, MAX_BODY_BYTES)))],
            ]
        });
        text![
            "# Since the last review\n\nYou are shown only what was edited since. Judge that, and what it does to the rest, which you can look up.\n\n",
            list("Also changed:", by_folder(gate, batch, most)),
            list(
                "No longer defined, and still used:",
                self.lost_names.iter().map(|it| gate.name(it))
            ),
            list("Found then, and kept. Do not repeat these:", kept),
            list(
                "Found then. Report again each one that still holds, and look up its code if that is not shown:",
                reopened
            ),
        ]
    }
}

fn list(heading: &'static str, items: impl IntoIterator<Item = PromptText>) -> PromptText {
    let items = PromptText::join(items.into_iter().unique().map(|it| text!["- ", it, "\n"]), "");
    text![(!items.is_empty()).then(|| text![heading, "\n", items, "\n"])]
}

/// The changed files outside `batch`, a line for each folder.
fn by_folder(gate: PromptGate, batch: &Batch, most: usize) -> Vec<PromptText> {
    let others = batch.others(gate.change()).into_iter();
    let more = others.len().checked_sub(most).filter(|&more| more > 0);
    let paths = others.take(most).map(|it| it.path.rsplit_once('/').unwrap_or((".", &it.path)));
    let folders = paths.into_group_map().into_iter().sorted().map(|(folder, names)| {
        let names = PromptText::join(names.into_iter().map(|name| gate.name(name)), ", ");
        text![gate.name(folder), "/: ", names]
    });
    folders.chain(more.map(|more| text!["and ", more, " more"])).collect()
}
