//! The inside of the `peerage` binary. It promises nothing: see ARCHITECTURE.md for the map.
#![doc(hidden)]

pub mod change;
pub mod git;
pub mod model;
pub mod outcome;
pub mod redact;
pub mod state;
