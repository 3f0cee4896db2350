//! Asks a model: a prompt and a schema go in, and a checked answer comes out.
//!
//! Start at [`Models::ask`]. It has three routes to a model: `http`, `command` and `exchange`.

mod answer;
mod attempt;
mod breaker;
mod call;
mod command;
mod config;
mod error;
mod exchange;
#[cfg_attr(not(feature = "full"), path = "model/no_http.rs")]
mod http;
mod meter;
mod models;
mod options;
mod schema;
#[cfg(test)]
#[cfg(feature = "full")]
mod tests;

pub use answer::read as read_answer;
pub use attempt::Attempt;
pub use call::estimate_tokens;
pub use config::{Config, Tier};
pub use error::Unanswered;
pub use meter::{Budget, DEFAULT_BUDGET, Progress, SetAside, SharedBudget, Watcher};
pub use models::Models;
pub use options::{ConfigError, Options, SUGGESTED_MODEL};
pub use schema::schema_of;
