//! The inside of the `peerage` binary. It promises nothing: see ARCHITECTURE.md for the map.
#![doc(hidden)]

pub mod model;
pub mod outcome;
pub mod redact;
pub mod state;
