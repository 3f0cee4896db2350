//! What makes a fix: the worktree, the gates, and the model or agent that edits.

mod checkout;
mod fixer;
mod gate;
mod guard;
mod halt;
mod suggestion;
#[cfg(test)]
mod testing;
mod workspace;

pub use checkout::{clean_up, follow, is_ahead};
pub use fixer::{Fixed, Fixer, Task, screenshots_in};
pub use gate::{Gate, GateRun, gates};
pub use guard::guard;
pub use halt::StepError;
pub use suggestion::Suggestion;
pub use workspace::{Conflict, Resolver, Workspace, items_in};
