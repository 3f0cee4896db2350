//! Whether the change is in the changelog, where the project keeps one up.

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::changelog::{CHECK, ChangelogChange, habit_before};
use crate::checks::{Context, NotRun};
use crate::engine::conversation::excerpts;
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::{Role, Text};
use crate::repo::git;
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "changelog",
    title: "Changelog",
    rules: &[
        &Rule::accompaniment(
            "unlogged-change",
            Class::Optional,
            "Users will notice a change that the changelog does not mention.",
        )
        .missing_from(Role::Changelog),
        &Rule::accompaniment(
            "wrong-changelog-entry",
            Class::Optional,
            "An entry misstates the change, or stands in the wrong place.",
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("changelog.md"),
    is_investigated: false,
    tier: Tier::Fast,
    properties: LensProperties::NONE,
};

const GUIDES: [&str; 4] = [
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    ".github/pull_request_template.md",
];

const TOP_LINES: usize = 40;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let situation = ChangelogChange::of(context)?;
    if situation.broken_habit(context)?.is_some() {
        return Err(NotRun::Skip("the missing entry is already reported"));
    }
    let ChangelogChange { changelog, entries, .. } = situation;
    let gate = context.gate();
    let guidance = guidance(gate)?;
    let entry = match entries.is_empty() {
        false => excerpts(gate, entries, 1_500),
        // As where the changelog is written at release time, or by a tool.
        true if guidance.is_empty() && habit_before(context)?.is_never() => {
            return Err(NotRun::Skip("entries are not written along with changes here"));
        }
        true => {
            "None. Recent history does not show that every change of this kind gets one.".into()
        }
    };
    let top = gate.file(&changelog, 1..=TOP_LINES)?.content().unwrap_or_default();
    Ok(Assignment::Whole(text![
        text!["The top of ", gate.name(&changelog), ":\n", top.clipped(4_000).quoted(), "\n\n"],
        text![guidance, "This change's entry:\n", entry],
    ]))
}

/// What the project tells contributors about its changelog.
fn guidance(gate: PromptGate) -> Result<PromptText, git::Error> {
    let present = GUIDES.iter().zip(gate.change().policy.read_all(&GUIDES)?);
    let mut said = Vec::new();
    for (path, guide) in present.filter_map(|(path, bytes)| Some((path, Text::decode(&bytes?)?))) {
        let lines = gate.policy_text(path, &guide)?.unwrap_or_default();
        let lines = lines.lines().collect_vec();
        let paragraphs = lines.split(PromptText::is_empty).map(|it| PromptText::join(it, "\n"));
        said.extend(paragraphs.filter(|it| it.as_str().to_lowercase().contains("changelog")));
    }
    let quotation = PromptText::join(&said, "\n\n").clipped(2_000).quoted();
    Ok((!said.is_empty()).then(|| text!["What contributors are told:\n", quotation, "\n\n"]).into())
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::checks::changelog::tests::{CODE, history};
    use crate::checks::testing::Case;

    #[test]
    fn a_missing_entry_is_reported_where_entries_are_the_habit() {
        let case = Case::of(history(8, &[CODE]));
        assert_snapshot!(case.checked(&CHECK), @"Optional missing-changelog-entry: The change has no changelog entry");
        let fix = case.with_context(CHECK.run).unwrap().findings.remove(0).fix.unwrap();
        assert!(fix.ends_with("add a file to `changelog.d/`."), "{fix}");
        assert_eq!(case.assigned(&LENS), "skipped: the missing entry is already reported");
        assert_eq!(case.described("refactor: name the limit", "").checked(&CHECK), "");
    }

    #[test]
    fn a_change_that_may_be_internal_is_left_to_the_model() {
        let titled = |title, after: &[_]| Case::of(history(10, after)).described(title, "");
        let is_reported = |title, after: &[_]| !titled(title, after).checked(&CHECK).is_empty();
        assert!(!is_reported("Name the limit", &[CODE]));
        assert!(titled("Name the limit", &[CODE]).assigned(&LENS).contains("entry:\nNone."));
        assert!(!is_reported("Add type annotations", &[CODE]));
        assert!(!is_reported("Fix an import", &[("app.py", "import os\nlimit = 9\n")]));

        assert!(is_reported("feat: a higher limit", &[CODE]));
        assert!(is_reported(
            "Name the limit",
            &[CODE, ("test_app.py", "def test_limit(): pass\n")]
        ));
        assert!(is_reported("Name the limit", &[("app.py", "limit = 9\ndef lift(): pass\n")]));
    }

    #[test]
    fn without_the_habit_the_model_judges_unless_nobody_ever_adds_one() {
        let case = Case::of(history(4, &[CODE]));
        assert_eq!(case.checked(&CHECK), "");
        assert_snapshot!(case.assigned(&LENS), @r#"
        The top of CHANGELOG.md:
        > # Changes
        > - Started

        This change's entry:
        None. Recent history does not show that every change of this kind gets one.
        "#);
        assert!(Case::of(history(0, &[CODE])).assigned(&LENS).starts_with("skipped"));
    }

    #[test]
    fn entries_comments_and_bots_are_left_alone() {
        let logged = Case::of(history(10, &[CODE, ("changelog.d/new.md", "Raised to 99\n")]));
        assert_eq!(logged.checked(&CHECK), "");
        assert!(logged.assigned(&LENS).contains("Raised to 99"));
        assert_eq!(
            Case::of(history(10, &[("app.py", "# Why\nlimit = 9  # seconds\n")])).checked(&CHECK),
            ""
        );

        let repo = history(10, &[CODE]);
        repo.git(&[
            "commit",
            "--quiet",
            "--amend",
            "--no-edit",
            "--author=a[bot] <a@example.invalid>",
        ]);
        assert_eq!(Case::of(repo).checked(&CHECK), "skipped: a bot wrote the change");
    }
}
