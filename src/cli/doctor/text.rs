//! What `doctor` found.

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::report::name_of;
use crate::report::render::terminal::page::{Page, paint};
use crate::report::render::terminal::{ADDED, ALARM, CAUTION, STRONG};
use crate::report::render::{inert, one_line, printable_json};
use crate::support::redact::Redacted;

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    /// What was found and, unless all is well, what to do.
    pub detail: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Reviews work, but not all that peerage can do.
    Note,
    Failed,
}

pub fn terminal(checks: &[Check], width: usize) -> String {
    let mut page = Page::new(width);
    for Check { name, status, detail } in checks {
        let style = match status {
            Status::Ok => ADDED,
            Status::Note => CAUTION,
            Status::Failed => ALARM,
        };
        let lead = paint(style, &format!("{:8}", name_of(status)));
        page.hang(&lead, &format!("{}: {}", paint(STRONG, name), one_line(detail)));
    }
    page.into_text()
}

pub fn markdown(checks: &[Check]) -> String {
    let line = |it: &Check| {
        format!("- **{}**, {}: {}", it.name, name_of(&it.status), inert::line(&it.detail))
    };
    checks.iter().map(line).join("\n")
}

pub fn json(checks: &[Check]) -> String {
    printable_json(&json!({ "version": 1, "checks": checks }))
}
