//! The stand-in GitHub's own rules.

mod faults;
mod git;
mod graphql;
#[cfg(unix)]
mod published;
mod rest;
mod reviewers;
mod support;
