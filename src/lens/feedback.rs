//! What reviewers have already asked for.

use super::{Halt, Lens};
use crate::finding::Class::{Must, Optional, Question};
use crate::finding::Rule;
use crate::model::Tier;

const NO_PULL_REQUEST: Halt = Halt::Skip("there is no pull request");

pub static LENS: Lens = Lens {
    id: "feedback",
    title: "Earlier feedback",
    rules: &[
        &Rule::model(
            "unaddressed-feedback",
            Must,
            "A request on this pull request was neither acted on nor answered.",
        ),
        &Rule::model(
            "recurring-feedback",
            Optional,
            "The change repeats what reviewers of these files have objected to before.",
        ),
        &Rule::model(
            "conflicting-feedback",
            Question,
            "Two reviewers ask for things that cannot both be done.",
        ),
        &Rule::check(
            "force-push-in-review",
            Optional,
            "The branch was force-pushed after its review began.",
        ),
    ],
    checks: Some(|_| Err(NO_PULL_REQUEST)),
    assign: |_| Err(NO_PULL_REQUEST),
    brief: include_str!("feedback.md"),
    tier: Tier::Fast,
};
