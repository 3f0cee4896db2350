//! The stand-in GitHub's own rules.

mod faults;
mod git;
mod graphql;
mod rest;
mod support;
