//! Describes what a lens gives its model, for snapshots.

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::testing::Case;

impl Case {
    /// What the model would be given.
    pub fn assigned(&self, lens: &Lens) -> String {
        self.with_context(|context| match lens.assignment(context) {
            Ok(Assignment::Whole(material)) => material.as_str().to_owned(),
            Ok(Assignment::Files { files, leads }) => {
                let files = format!("files: {}", files.iter().map(|file| &file.path).join(", "));
                [files]
                    .into_iter()
                    .chain(
                        leads.into_iter().map(|lead| lead.text(context.gate()).as_str().to_owned()),
                    )
                    .join("\n")
            }
            Err(reason) => format!("skipped: {reason}"),
        })
    }
}
