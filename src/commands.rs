//! The commands. Each has its flow, its `result`, and that result as `text` and `json` in one folder.

mod ai_policy;
pub mod edits;
pub mod eval;
mod examination;
pub mod panel;
pub mod replay;
pub mod resolve;
pub mod respond;
pub mod review;
mod subject;

pub use subject::{Selection, Subject, SubjectError};
