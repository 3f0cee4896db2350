//! What `--estimate` prints.

use itertools::Itertools;

use crate::report::Estimate;
use crate::report::render::{one_line, phrases};

/// It reads the same on a terminal and as Markdown. `model` is `None` if none is named.
pub fn text(estimate: Estimate, model: Option<&str>) -> String {
    let Estimate { requests, input_tokens, stored_answers } = estimate;
    let (asked, tokens) = (phrases::count(requests, "request"), phrases::number(input_tokens));
    let lines = [
        Some(format!("peerage estimate · {}\n", one_line(model.unwrap_or("no model named")))),
        model.is_none().then(|| "A run would ask nothing. With a model it would take:".to_owned()),
        Some(match requests {
            0 => "No request: there is nothing new to ask.".to_owned(),
            _ => format!("{asked}, about {tokens} tokens in."),
        }),
        (stored_answers > 0)
            .then(|| format!("{} can be used again.", phrases::count(stored_answers, "stored answer"))),
        (requests > 0).then(|| {
            "That is the first round. Look-ups, verification and the answers' own tokens come on top."
                .to_owned()
        }),
    ];
    lines.into_iter().flatten().join("\n")
}
