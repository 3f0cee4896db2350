//! The published form of `--estimate`'s result.

use schemars::JsonSchema;
use serde::Serialize;

use crate::report;
use crate::report::render::printable_json;

pub fn estimate_json(estimate: report::Estimate, model: Option<&str>) -> String {
    let report::Estimate { requests, input_tokens, stored_answers } = estimate;
    let estimate = Estimate { version: 1, requests, input_tokens, stored_answers, model };
    printable_json(&serde_json::json!(estimate))
}

/// The result of `--estimate`: a run's first round of questions. Look-ups and verification come on
/// top. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage estimate")]
struct Estimate<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    requests: usize,
    /// At four bytes a token, with those that a provider may have cached.
    input_tokens: usize,
    /// The questions that the store answers. They are in neither count.
    stored_answers: usize,
    /// Null if none is named. The counts are then those of a model that has not been asked before.
    model: Option<&'a str>,
}

#[test]
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Estimate>("estimate");
}
