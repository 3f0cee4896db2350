//! Copilot is GitHub's built-in reviewer.

use std::sync::LazyLock;

use regex::Regex;

use crate::repo::change::{BuiltInReviewer, Review};
use crate::support::pattern::pattern;

pub const NAME: &str = "Copilot";
/// Of its logins only this one can be requested: without the suffix it is refused, and `Copilot`
/// is accepted and requests nobody.
pub const LOGIN: &str = "copilot-pull-request-reviewer[bot]";

pub fn reviewer(is_requested: bool, reviews: &[Review]) -> BuiltInReviewer {
    let its = reviews.iter().filter(|it| it.is_by_built_in_reviewer());
    let those =
        |is: fn(&str) -> bool| its.clone().filter(|it| is(&it.body)).map(|it| it.id).collect();
    BuiltInReviewer {
        name: NAME,
        is_requested,
        refusals: those(is_refusal),
        bare_counts: those(is_only_a_count),
    }
}

/// Only the opening counts, since an overview may use such words of the code.
fn is_refusal(body: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = pattern!(
        r"(?i-u)\b((wasn't|was not|not) able to review|unable to review|(could not|couldn't|cannot|can't) (be )?review|out of quota|quota (limit|exceeded))"
    );
    let opening = body.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    REFUSAL.is_match(&opening.unwrap_or_default().replace('’', "'"))
}

fn is_only_a_count(body: &str) -> bool {
    static COUNT: LazyLock<Regex> = pattern!(
        r"(?i-u)^(copilot )?(reviewed [\w ]* and )?generated (no|\d+) (new )?comments?\.?$"
    );
    let is_layout = |line: &str| {
        line.is_empty()
            || line == "---"
            || line.starts_with('#') && line.to_lowercase().ends_with("overview")
    };
    body.lines().map(str::trim).all(|line| is_layout(line) || COUNT.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copilots_bodies_are_told_apart() {
        let nothing = "## Pull request overview\n\nCopilot reviewed 3 out of 3 changed files in this pull request and generated no new comments.";
        assert!(is_only_a_count(nothing) && !is_refusal(nothing));
        let more = format!(
            "{nothing}\n\nThe lock is taken twice, and clients cannot review their orders."
        );
        assert!(!is_only_a_count(&more) && !is_refusal(&more));
        assert!(is_refusal("Copilot wasn’t able to review any files in this pull request."));
    }
}
