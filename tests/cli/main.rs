//! The real binary, on real repositories.
#![allow(clippy::unwrap_used)]

mod cache;
mod effort;
mod evaluating;
mod example;
mod faults;
mod fixes;
mod foreign_text;
mod gitea;
mod importing;
mod learning;
mod limits;
mod memory;
mod models;
mod panel;
mod patches;
mod posted_texts;
mod posting;
mod pull_requests;
mod reading_git;
mod replaying;
mod resolving;
mod responding;
mod reviewing_again;
#[cfg(unix)]
mod serving;
mod settings;
mod stage;
mod support;
mod syntax;
mod targets;
mod verdicts;
mod verifying;
