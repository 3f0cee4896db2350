//! The inside of the `peerage` binary. It promises nothing: see ARCHITECTURE.md for the map.
#![doc(hidden)]
// Some shared code has callers only with `full`. That build finds what is really dead.
#![cfg_attr(not(feature = "full"), allow(dead_code))]

pub mod checks;
pub mod cli;
pub mod commands;
pub mod engine;
pub mod feedback;
pub mod finding;
pub mod forge;
pub mod model;
pub mod publish;
pub mod repo;
pub mod report;
#[cfg(feature = "full")]
pub mod serve;
pub mod support;

/// Makes a property test try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
