//! The commands, each written top to bottom like its flow chart.

mod arbiter;
mod examination;
pub mod panel;
mod policy;
pub mod replay;
pub mod resolve;
pub mod respond;
pub mod review;
mod subject;
mod topic;
mod unsent;

pub use review::Desk;
pub use subject::{Selection, Subject, SubjectError};
