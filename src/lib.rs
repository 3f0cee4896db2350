//! The inside of the `peerage` binary. It promises nothing: see ARCHITECTURE.md for the map.
#![doc(hidden)]

pub mod outcome;
pub mod redact;
