//! What a reviewer has taught us, in the format of Claude Code's memory folder.

mod entry;
mod folder;
mod lesson;
mod load;
#[cfg(test)]
mod tests;

pub use entry::{Effect, Entry, Kind, LearntFrom};
pub use folder::{EntryConflict, Folder, FolderError};
pub use lesson::Lesson;
pub use load::{Memory, TEAM_FOLDER};
