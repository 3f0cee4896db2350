//! What was said on a pull request: by whom, with what authority, and what became of it.
//!
//! `discussion` is that model, which `review`, `respond` and `resolve` share. `assess` judges a
//! comment against the code.

mod answer;
mod assess;
mod assessment;
mod check;
pub mod citation;
mod discussion;
pub mod follow_up;
pub mod history;
mod input;
mod panel;
mod prompt;
mod topic;
pub mod transcript;
mod trust;
mod unsent;
pub mod web;

pub use assess::Assessed;
pub use assessment::{
    AssessedComment, Assessment, Check, Classification, Confidence, Evidence, Intent, Source,
    Warrant,
};
pub use discussion::{Answer, Discussion, Feedback, Post, ThreadStatus};
pub use input::{AssessmentMode, Assessor, Place, Remark, Speaker};
pub use panel::{Panel, PanelFinding, findings_in_threads};
pub use topic::topic;
pub use trust::{Authority, Trust};
pub use unsent::Unsent;
