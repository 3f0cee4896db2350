//! Whether a change is one thing.

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::{Context, NotRun};
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::{Diff, Role};
use crate::repo::prompt::{PromptText, text};
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "scope",
    title: "Scope",
    rules: &[
        &Rule::design(
            "mixed-scope",
            Class::Must,
            "The change does unrelated things that could land apart.",
        ),
        &Rule::design(
            "refactor-with-behaviour-change",
            Class::Must,
            "A sizeable refactor shares the change with a fix, or with the feature that it enables.",
        ),
        &Rule::design(
            "frontend-with-backend",
            Class::Optional,
            "Frontend and backend work that could land apart is in one change.",
        ),
    ],
    check: None,
    assign,
    brief: include_str!("scope.md"),
    is_investigated: false,
    tier: Tier::Fast,
    properties: LensProperties { judges_scope: true, ..LensProperties::NONE },
};

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let files = context.change.files.iter().sorted_by_key(|file| file.role).collect_vec();
    let is_one_line = |diff: &Diff| diff.added().count() < 2 && diff.removed().count() < 2;
    if matches!(files.as_slice(), [only] if only.diff().is_none_or(is_one_line)) {
        return Err(NotRun::Skip("the change is too small to be mixed"));
    }
    // Tests, documentation and lockfiles come along with any kind of work.
    let stands_alone =
        |role: &Role| matches!(role, Role::Manifest | Role::Source | Role::Ci | Role::Config);
    let kinds = files.iter().map(|file| file.role).filter(stands_alone).dedup().collect_vec();
    let lead = (kinds.len() > 1).then(|| {
        let kinds = PromptText::join(kinds.into_iter().map(Role::name), ", ");
        text!["Lead: the files are of mixed kinds (", kinds, ")."]
    });
    Ok(Assignment::Whole(lead.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::Case;

    #[test]
    fn one_line_cannot_be_mixed() {
        let assigned = |after| Case::new(&[("a.go", "a\n")], &[("a.go", after)]).assigned(&LENS);
        assert_eq!(assigned("b\n"), "skipped: the change is too small to be mixed");
        assert_eq!(assigned("b\nc\n"), "");
    }

    #[test]
    fn mixed_kinds_are_a_lead_but_tests_and_docs_are_not() {
        let feature = [("a.go", "a"), ("a_test.go", "t"), ("README.md", "r")];
        let assigned = Case::new(&[], &feature).assigned(&LENS);
        assert_eq!(assigned, "");
        let mixed = Case::new(&[], &[("a.go", "a"), (".github/workflows/ci.yml", "c")]);
        assert!(
            mixed.assigned(&LENS).starts_with("Lead: the files are of mixed kinds (source, CI).")
        );
    }
}
