//! Changed code that no model is shown, though the project has not excused it. Pure.

use super::FileChange;

/// Longer lines are cut. People do not write them, and one could fill the model's window.
pub const MAX_LINE_BYTES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unseen {
    /// Only the change itself says that a tool wrote it, and it is too much to read.
    Claimed,
    /// Only the settings at the head or in the work tree ignore it.
    Withheld,
    LongLines,
}

impl FileChange {
    pub fn unseen(&self) -> Option<Unseen> {
        if !self.role.is_handwritten() {
            self.claims_to_be_generated.then_some(Unseen::Claimed)
        } else if self.is_withheld {
            Some(Unseen::Withheld)
        } else {
            let is_cut = self.code_diff()?.added().any(|(_, line)| line.len() > MAX_LINE_BYTES);
            is_cut.then_some(Unseen::LongLines)
        }
    }
}
