//! The real binary, on real repositories.
#![allow(clippy::unwrap_used)]

mod after_a_push;
mod approving;
mod bot;
mod bot_commands;
mod budget;
mod cache;
mod cost;
mod doctor;
mod effort;
mod evaluating;
mod example;
mod faults;
#[cfg(unix)]
mod filters;
mod fixes;
mod foreign_text;
mod gitea;
mod gitlab;
#[cfg(unix)]
mod hooks;
mod importing;
mod init;
mod learning;
mod limits;
mod manual;
mod masking;
mod memory;
mod merging;
mod models;
mod ordinary_files;
mod own_voice;
mod panel;
mod patches;
mod posted_texts;
mod posting;
mod providers;
mod pull_requests;
mod reading_git;
mod reference;
#[cfg(unix)]
mod releasing;
mod replaying;
mod resolving;
mod responding;
mod reviewing_again;
mod rules;
#[cfg(unix)]
mod serving;
mod settings;
mod skills;
mod stage;
mod stored;
mod support;
mod syntax;
mod targets;
#[cfg(unix)]
mod terminals;
mod verdicts;
mod verifying;
mod withholding;
