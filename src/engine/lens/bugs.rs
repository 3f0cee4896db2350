//! Defects, and the smells that breed them.

use super::Lens;
use crate::checks::bugs::CHECK;
use crate::finding::Class::{Must, Optional};
use crate::finding::{Kind, Rule};
use crate::model::Tier;
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "bugs",
    title: "Bugs",
    rules: &[
        &Rule::model("logic-error", Must, "A wrong condition, value, order or result."),
        &Rule::model("regression", Must, "A case that the old code handled and the new does not."),
        &Rule::model("null-access", Must, "A value that may be absent is used as if present."),
        &Rule::model("off-by-one", Must, "A bound, index or length is wrong at the edge."),
        &Rule::model(
            "type-error",
            Must,
            "A value of the wrong type, unit or range, or a lossy conversion.",
        ),
        &Rule::model(
            "swallowed-error",
            Must,
            "A failure is lost, or work goes on as if it had succeeded.",
        ),
        &Rule::model(
            "resource-leak",
            Must,
            "A handle, lock, task or subscription is not released.",
        ),
        &Rule::model(
            "race-condition",
            Must,
            "Shared state without synchronisation, a deadlock, or a wrong order of events.",
        ),
        &Rule::model("broken-caller", Must, "Code elsewhere still relies on what was changed."),
        &Rule::model(
            "wasted-work",
            Must,
            "Unbounded or needlessly repeated work on a path that matters.",
        ),
        &Rule::model(
            "flag-propagation",
            Must,
            "A boolean that picks a mode is handed through layers, or inverted on the way.",
        )
        .of_kind(Kind::Design),
        &Rule::model(
            "stamp-coupling",
            Must,
            "A whole structure is passed where one or two fields are used.",
        )
        .of_kind(Kind::Design),
        &Rule::model(
            "untyped-structure",
            Optional,
            "Nested maps or arrays stand where a type should.",
        )
        .of_kind(Kind::Design),
    ],
    check: Some(&CHECK),
    assign: |context| context.assign_files(|_| true, Vec::new(), "no handwritten lines changed"),
    brief: include_str!("bugs.md"),
    is_investigated: true,
    tier: Tier::Main,
    properties: LensProperties { finds_bugs: true, ..LensProperties::NONE },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::Case;

    #[test]
    fn the_model_reads_all_that_people_wrote() {
        let files = ["Cargo.lock", "README.md", "a.rs", "tests/a.rs"].map(|path| (path, "x\n"));
        assert_eq!(Case::new(&[], &files).assigned(&LENS), "files: README.md, a.rs, tests/a.rs");
    }
}
