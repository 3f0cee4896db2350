//! The inside of the `peerage` binary. It promises nothing: see ARCHITECTURE.md for the map.
#![doc(hidden)]

pub mod ask;
pub mod assess;
mod bot_command;
pub mod change;
pub mod checks;
pub mod cli;
pub mod code;
pub mod engine;
pub mod eval;
pub mod finding;
pub mod fix;
pub mod forge;
pub mod git;
pub mod import;
mod jwt;
pub mod marker;
pub mod memory;
pub mod model;
pub mod net;
pub mod outcome;
mod pattern;
mod platform;
mod pool;
pub mod prompt;
pub mod publish;
pub mod redact;
pub mod render;
pub mod serve;
pub mod settings;
pub mod shell;
pub mod state;
pub mod verify;
pub mod web;
pub mod workflow;

/// Makes a property test try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
