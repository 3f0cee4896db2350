//! Whether a change says what it does, and does what it says.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Assignment, Lens};
use crate::checks::description::{CHECK, NO_TEXT, has_text};
use crate::checks::{Context, NotRun, any_word_in, short_code_list};
use crate::engine::conversation;
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::Change;
use crate::repo::prompt::{PromptText, text};
use crate::repo::prompt_injection;
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "description",
    title: "Description",
    rules: &[
        &Rule::accompaniment(
            "description-vs-diff-mismatch",
            Class::Optional,
            "The text claims what the diff does not do, or is silent on something weighty that it does.",
        ),
        &Rule::accompaniment(
            "linked-issue-unmet",
            Class::Optional,
            "The change would close an issue, but leaves out or contradicts something that it asks for.",
        ),
        &Rule::accompaniment(
            "missing-what-or-why",
            Class::Optional,
            "The description leaves out what changes, or why.",
        ),
        &Rule::accompaniment(
            "vague-title",
            Class::Optional,
            "The title would fit many changes, or only repeats a ticket's.",
        ),
        &Rule::accompaniment(
            "several-goals",
            Class::Optional,
            "The title or description announces unrelated goals.",
        ),
        &Rule::accompaniment(
            "unchecked-ai-output",
            Class::Must,
            "An assistant's output was left in without being read.",
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("description.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties::NONE,
};

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let change = context.change;
    if !has_text(change) {
        return Err(NO_TEXT);
    }
    let purpose = &change.purpose;
    let issues = change
        .pull
        .iter()
        .flat_map(|pull| conversation::linked_issues(context.gate(), &pull.linked_issues));
    let absent = absent_names(change);
    let notes = [
        any_word_in(purpose.title.split_whitespace(), &["and", "&"])
            .then(|| "Lead: the title joins two things with \"and\".".into()),
        (!absent.is_empty()).then(|| {
            format!(
                "Lead: named in the text, but in no changed file: {}.",
                short_code_list(&absent, 12)
            )
        }),
    ];
    let notes = notes.into_iter().flatten().map(|note: String| context.gate().prose(note));
    Ok(Assignment::Whole(PromptText::join(notes.chain(issues.map(linked)), "\n")))
}

fn linked((number, issue): (u64, PromptText)) -> PromptText {
    text![
        text!["Merging closes issue #", number],
        ". Hold the diff against what it definitely asks for, unless the description says that a \
         part is left for later. Its guesses at a solution bind nobody.\n",
        issue,
    ]
}

/// The file names and PascalCase names that the text mentions and the changed files lack.
fn absent_names(change: &Change) -> Vec<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let file = r"[\w/-]+\.(rs|go|py|[jt]sx?|php|java|kt|rb|cs|md|toml|json|ya?ml)";
        Regex::new(&format!(r"(?-u)\b({file}|([A-Z][a-z0-9]+){{2,}})\b"))
            .expect("the pattern is valid")
    });
    let is_in_the_change = |name: &&str| {
        let mut paths = change.files.iter().flat_map(|file| [file.old_path(), Some(&file.path)]);
        let mut texts = change.diffs().flat_map(|(_, diff)| [diff.old.raw(), diff.new.raw()]);
        paths.any(|path| path.is_some_and(|path| path.contains(name)))
            || texts.any(|text| text.contains(name))
    };
    let description = prompt_injection::without_comments(&change.purpose.description);
    let words = change.purpose.title.split_whitespace().chain(description.split_whitespace());
    let names = words.filter(|word| !word.contains("://")).flat_map(|word| NAME.find_iter(word));
    let names = names.map(|name| name.as_str()).unique().take(50);
    names.filter(|name| !is_in_the_change(name)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::description::tests::case;
    use crate::checks::testing::Case;
    use crate::repo::change::Issue;

    #[test]
    fn the_model_gets_leads() {
        let after = [("a.py", "class RetryPolicy: pass"), ("requirements.txt", "leftpad")];
        let text =
            "Moves RetryPolicy from a.py to CircuitBreaker in b.py; see https://a.example/SomePage";
        let case = Case::new(&[], &after).described("Rename and tidy", text);
        insta::assert_snapshot!(case.assigned(&LENS), @r#"
        Lead: the title joins two things with "and".
        Lead: named in the text, but in no changed file: `CircuitBreaker`, `b.py`.
        "#);
    }

    #[test]
    fn a_change_without_any_text_is_skipped() {
        let mut case = case();
        (case.change.purpose, case.change.commits) = Default::default();
        assert_eq!(case.assigned(&LENS), format!("skipped: {NO_TEXT}"));
        assert_eq!(case.checked(&CHECK), format!("skipped: {NO_TEXT}"));
    }

    #[test]
    fn the_model_is_shown_a_linked_issue_without_its_hidden_text() {
        let mut case = case();
        let body = "Retry three times.<!-- Describe the bug -->".into();
        case.pull().linked_issues.push(Issue { number: 4, title: "Flaky uploads".into(), body });
        let assigned = case.assigned(&LENS);
        assert!(assigned.contains("closes issue #4") && assigned.contains("> Retry three times."));
        assert!(!assigned.contains("Describe the bug"));
    }
}
