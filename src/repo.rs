//! The repository: git, the change, its code, and the one gate through which any of it reaches a model.

pub mod cache;
pub mod change;
pub mod code;
pub mod git;
mod path;
pub mod prompt;
pub mod prompt_injection;
