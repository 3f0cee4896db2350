//! How data is written into an HTML comment.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::report::bot_command::escaped_in_json;
use crate::report::printable::json_escape;
use crate::support::pattern::pattern;
use crate::support::state::digest;

pub const BASIS_START: &str = "<!-- peerage:basis v";
pub const START: &str = "<!-- peerage:v";
pub const END: &str = " -->";
pub const VERSION: u32 = 1;

/// Tells one write from every other.
pub fn fingerprint(parts: &[&str]) -> String {
    digest(parts)[..12].to_owned()
}

pub fn hidden_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    // These can only be inside JSON strings, where they could end the comment, ping someone, name
    // an issue or steer a terminal.
    static ACTIVE: LazyLock<Regex> = pattern!(r"[<>@#\p{Cc}\p{Cf}\p{Zl}\p{Zp}]");
    escaped_in_json(&ACTIVE.replace_all(&json, json_escape))
}
