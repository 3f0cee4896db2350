//! Real repositories and stand-in servers for peerage's tests.

mod repo;

pub use repo::{Repo, write};
