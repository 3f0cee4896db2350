//! Edits: exact fixes written to the work tree, and `resolve`'s worktree, gates and fixer.

mod checkout;
mod fixer;
mod gate;
mod guard;
mod halt;
mod suggestion;
#[cfg(test)]
mod testing;
mod work_tree;
mod workspace;

pub use checkout::{clean_up, follow, is_ahead};
pub use fixer::{Fixed, Fixer, Task, screenshots_in};
pub use gate::{Gate, GateRun, gates};
pub use guard::guard;
pub use halt::Halt;
pub use suggestion::Suggestion;
pub use work_tree::{Patch, Proposal, Refusal};
pub use workspace::{Conflict, Resolver, Workspace, items_in};
