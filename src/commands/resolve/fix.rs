//! Turns one request into one commit: edit, prove, gate, review. `attempt` has the sequence.
//!
//! Every step names the tree that it works on, and what varies from run to run is journalled, so a
//! fix that was interrupted is simply made again and comes to the same prompts.

mod agent;
mod already_done;
mod attempt;
mod conflict;
mod edit;
mod fixer;
mod gates;
mod job;
mod model;
mod proof;
mod review;
mod setup;
mod suggestion;
mod task;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod weakened_tests;

pub use fixer::Fixer;
pub use proof::screenshots_in;
pub use suggestion::Suggestion;
pub use task::{Fixed, Task};
