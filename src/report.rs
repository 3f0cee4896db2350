//! The result of a review as plain data, the markers that hide it in a post, and its renderings.

mod basis;
pub mod bot_command;
mod command;
mod fixed;
mod lens_properties;
pub mod marker;
mod overview;
mod plan;
mod printable;
pub mod render;
mod review;
mod set_aside;
mod size_and_scope;
mod usage;

pub use basis::{Basis, Block, FileDigests, KeptFinding, Lines, Reread};
pub use command::CommentCommand;
pub use lens_properties::{LensProperties, LensSection};
pub use overview::{FILES_FOR_A_GUIDE, Overview, Part};
pub use plan::{
    Cause, Correction, InlineComment, Plan, Posting, ReviewWrite, ReviewerCorrection, ThreadWrite,
    Verdict, Write, WriteStatus,
};
pub use review::{
    Command, Fact, FileOutcome, LensOutcome, LensStatus, NO_MODEL, Read, Relation, Report,
    ThreadMatch,
};
use serde::Serialize;
pub use set_aside::{Ground, SetAside, Settlement};
pub use size_and_scope::{Band, Category, Discipline, Size, Split};
pub use usage::{Estimate, Load, Usage};

/// How many readers a review is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// One reader, and no editor
    Low,
    /// An investigator, a second reader and an editor
    #[default]
    Normal,
    /// The same, and a reader for each lens
    High,
}

/// The name that serde gives a unit variant.
pub fn name_of(variant: &impl Serialize) -> String {
    serde_json::to_value(variant)
        .ok()
        .and_then(|name| Some(name.as_str()?.to_owned()))
        .unwrap_or_default()
}
