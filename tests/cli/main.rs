//! The real binary, on real repositories.
#![allow(clippy::unwrap_used)]

mod example;
mod memory;
mod models;
mod patches;
mod reading_git;
mod settings;
mod support;
mod targets;
