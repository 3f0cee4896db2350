//! Real repositories and stand-in servers for peerage's tests.

pub mod docs;
pub mod foreign;
pub mod gitea;
pub mod github;
pub mod gitlab;
pub mod http;
pub mod made_up;
mod model;
#[cfg(unix)]
mod pty;
mod repo;
mod service;
mod shared;
pub mod stored;

pub use github::GitHub;
pub use model::{Api, Call, Reply, ScriptedModel, Stop, emptiest};
#[cfg(unix)]
pub use pty::Pty;
pub use repo::{Repo, write};
pub use service::{Delivery, Service, eventually, signature, webhook_secret};

/// Whether sweeps try every case, as they do in `.ci/run`, or a quick share of them.
pub fn is_exhaustive() -> bool {
    std::env::var_os("PEERAGE_TEST_EXHAUSTIVE").is_some()
}
