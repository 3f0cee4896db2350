//! Whether the change is tested, and whether its tests would notice a fault.

use itertools::Itertools;

use super::{Assignment, Lead, Lens};
use crate::checks::logic_changes::tests_removed_and_added;
use crate::checks::test_suite::coverage::{Measured, measured};
use crate::checks::test_suite::{CHECK, NO_CODE, untested};
use crate::checks::text::short_list;
use crate::checks::{Context, NotRun};
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::{Diff, FileChange, Role};
use crate::repo::code::is_product;
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "tests",
    title: "Tests",
    rules: &[
        &Rule::accompaniment(
            "missing-test",
            Class::Optional,
            "New or changed behaviour that no test exercises.",
        )
        .missing_from(Role::Test),
        &Rule::accompaniment(
            "ineffective-test",
            Class::Must,
            "A test that passes whether or not the code works.",
        ),
        &Rule::accompaniment(
            "weakened-test",
            Class::Must,
            "A test was removed or loosened while its behaviour stays.",
        ),
        &Rule::accompaniment(
            "flaky-test",
            Class::Optional,
            "A test that depends on timing, order or the outside world.",
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("test_suite.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties::NONE,
};

const MAX_LISTED_TEST_FILES: usize = 40;
const MAX_SPANS_IN_LEAD: usize = 40;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let tests = context.change.diffs_of(Role::Test).map(|(file, _)| &file.path);
    let mut leads = vec![Lead::general(match tests.take(MAX_LISTED_TEST_FILES).join(", ") {
        paths if paths.is_empty() => "The change touches no separate test file.".to_owned(),
        paths => format!("Test files that the change touches: {paths}"),
    })];
    leads.extend(coverage_leads(context));
    let untested::Gaps { reported, guessed } = untested::check(context)?;
    let gaps = reported.iter().map(|it| ("Already reported", it));
    let gaps = gaps.chain(guessed.iter().map(|it| ("Not reported, for you to judge", it)));
    leads.extend(gaps.filter_map(|(state, finding)| {
        let path = finding.path()?;
        Some(Lead::about(path, format!("{state} in {path}: {}.", finding.title)))
    }));
    leads.extend(context.change.diffs().filter_map(|(file, diff)| lost_tests(file, diff)));
    let wanted = |file: &FileChange| file.role == Role::Test || is_product(&file.path, file.role);
    context.assign_files(wanted, leads, NO_CODE)
}

fn coverage_leads(context: &Context) -> Vec<Lead> {
    let lead = |Measured { path, spans, .. }| match short_list(spans, MAX_SPANS_IN_LEAD) {
        lines if lines.is_empty() => Lead::about(
            path,
            format!("Coverage of {path}: tests ran every changed line. Do they check its result?"),
        ),
        lines => {
            Lead::about(path, format!("Coverage of {path}: no test ran the changed lines {lines}."))
        }
    };
    measured(context).into_iter().map(lead).collect()
}

fn lost_tests(file: &FileChange, diff: &Diff) -> Option<Lead> {
    let (removed, added) = tests_removed_and_added(diff);
    (file.role.is_code() && removed > added).then(|| {
        let counts = format!("tests removed: {removed}, added: {added}");
        Lead::about(
            &file.path,
            format!("{}: {counts}. Did they move, or their code go?", file.path),
        )
    })
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;
    use testkit::Repo;

    use super::*;
    use crate::checks::test_suite::tests::PRICE;
    use crate::checks::testing::Case;

    #[test]
    fn where_changes_often_come_without_tests_the_model_judges() {
        let case = |untested_every: usize| {
            let repo = Repo::new();
            repo.commit("Start", &[("README.md", "Hi\n")]);
            for n in 1..=10 {
                let code = format!("limit = {n}\n");
                let files = [("shop/cart.py", &*code), ("tests/test_buying.py", &code)];
                repo.commit("Raise it", &files[..if n % untested_every == 0 { 1 } else { 2 }]);
            }
            repo.git(&["checkout", "--quiet", "-b", "topic"]);
            repo.commit("Fix it", &[("shop/cart.py", "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n")]);
            Case::of(repo)
        };
        let (strict, lax) = (case(10), case(5));
        assert!(strict.checked(&CHECK).contains("untested-fix"));
        assert_eq!(lax.checked(&CHECK), "");
        assert!(
            lax.assigned(&LENS).contains("Not reported, for you to judge in shop/cart.py: The fix")
        );
    }

    #[test]
    fn the_model_hears_of_test_files_and_lost_tests() {
        let before = [("test_a.py", "def test_a(): pass\ndef test_b(): pass\n")];
        let after = [("test_a.py", "def test_a(): pass\n"), ("a.rs", PRICE), ("README.md", "Hi\n")];
        assert_snapshot!(Case::new(&before, &after).assigned(&LENS), @"
        files: a.rs, test_a.py
        Test files that the change touches: test_a.py
        Already reported in a.rs: New public function `price` has no test.
        test_a.py: tests removed: 1, added: 0. Did they move, or their code go?
        ");
        assert_eq!(Case::new(&[], &after[2..]).assigned(&LENS), "skipped: no code changed");
    }
}
