//! Real repositories and stand-in servers for peerage's tests.

pub mod github;
pub mod http;
mod model;
mod repo;

pub use github::GitHub;
pub use model::{Call, Reply, ScriptedModel, Stop, emptiest};
pub use repo::{Repo, write};
