use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use testkit::github::{Fault, On};

use super::*;
use crate::forge::testing::ForgeFixture;
use crate::support::redact::testing::github_token;

fn keep(scene: &ForgeFixture, key: &str, text: &str) -> Result<(), Error> {
    upsert_section(&*scene.author(), &scene.store(), 1, key, &text.into())
}

#[test]
fn what_people_wrote_stays_byte_for_byte_and_is_all_that_a_reading_shows() {
    let scene = ForgeFixture::new();
    let before = format!("Why.\r\n\r\nTry {}  ", github_token(1));
    scene.pull.edit("Title", &before);
    let first = scene.author().pull(1).unwrap();
    keep(&scene, "one", "Gates:\n\n- passed").unwrap();
    let kept = scene.author().pull(1).unwrap();
    assert_eq!((first.section_key.clone(), kept.section_key.clone()), (None, Some("one".into())));
    assert_eq!(kept.body.trim(), first.body.trim());

    let in_a_browser = scene.pull.body().lines().collect::<Vec<_>>().join("\r\n");
    scene.pull.edit("Title", &format!("Above.\r\n{in_a_browser}\r\nBelow.\r\n"));
    keep(&scene, "one", "Gates:\n\n- passed").unwrap();
    assert_eq!(scene.github.take_writes().len(), 1);

    keep(&scene, "two", "New.").unwrap();
    let section = Section::enclose("two", "New.");
    assert_eq!(scene.pull.body(), format!("Above.\r\n{before}\r\n\r\n{section}\r\nBelow.\r\n"));
    assert_eq!(scene.github.take_writes().len(), 1);
}

#[test]
fn after_an_unclear_answer_the_body_is_read_again() {
    for fault in [Fault::AppliedThen502, Fault::Status(502)] {
        let scene = ForgeFixture::new();
        let pull = scene.pull.clone();
        scene.github.fail(On::write(), fault);
        scene
            .github
            .after(On::write(), move || pull.edit("Title", &format!("Hi. {}", pull.body())));
        keep(&scene, "key", "Text.").unwrap();
        assert_eq!(scene.pull.body(), format!("Hi. Why.\n\n{}", Section::enclose("key", "Text.")));
        assert_eq!(scene.github.take_writes().len(), 1);
    }
}

#[test]
fn a_section_that_is_not_shown_or_not_ours_to_change_is_an_error() {
    let scene = ForgeFixture::new();
    let pull = scene.pull.clone();
    scene.github.after(On::write(), move || pull.edit("Title", "Overwritten."));
    assert!(matches!(keep(&scene, "key", "Text."), Err(Error::NotShown)));
    scene.pull.edit("Title", &Section::enclose("key", "Text.").replace(" v1 ", " v2 "));
    assert!(matches!(keep(&scene, "key", "Text."), Err(Error::NewerComment(_))));
    scene.pull.edit("Title", &"x ".repeat(MAX_BODY_BYTES / 2));
    assert!(matches!(keep(&scene, "key", "Text."), Err(Error::NoRoom)));
    assert_eq!(scene.github.take_writes().len(), 1);
}

#[test]
fn half_a_pair_of_markers_takes_in_nobodys_words() {
    let old = Section::enclose("key", "Old.");
    for half in [old.lines().next().unwrap(), old.lines().last().unwrap()] {
        let body = format!("Mine.\n{half}\nMine too.");
        let again = with_section(&with_section(&body, "key", "One.").unwrap(), "key", "Two.");
        assert_eq!(again, Some(format!("{body}\n\n{}", Section::enclose("key", "Two."))));
    }
}

#[test]
fn it_closes_no_issue() {
    for text in ["Fixes #1", "`closed: a/b#2`", "**Resolve** GH-3", "fix https://h/a/b/issues/4"] {
        let broken = escape_hazards(text);
        assert!(broken != text && broken.replace('\u{200B}', "") == text, "{broken}");
    }
    assert_eq!(escape_hazards("Fixed the parser, as in #1."), "Fixed the parser, as in #1.");
}

#[test]
fn a_long_text_loses_whole_blocks() {
    let text = format!("First.\n\n```\n{}```", "é\n\n".repeat(MAX_BODY_BYTES));
    let expected = Section::enclose("key", &format!("First.{CUT}"));
    assert_eq!(with_section("", "key", &text), Some(expected));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_and_key_are_written_once_and_taken_out_again(
        body in r"(```|<!--|\r\n|[\n a-z]|\PC){1,20}",
        key in r#"(-->|["\n a-z]|\PC){0,8}"#,
        text in r#"(<!-- peerage:(begin|end) v1 "" -->|fix #1|[\n a-z]|\PC){0,20}"#,
    ) {
        let once = with_section(&body, &key, &text).unwrap();
        prop_assert_eq!(with_section(&once, &key, &text), Some(once.clone()));
        prop_assert_eq!(Section::take(&once), (format!("{body}\n\n"), Some(key)));
    }
}

#[test]
fn a_persons_line_is_told_from_ours_however_it_is_worded() {
    let body = Section::enclose("key", "- Note: ours").replace("ours\n", "ours\r\n- Note: mine\n");
    assert_eq!(with_their_lines_below(&body), format!("{body}\n\n- Note: mine"));

    let released = testkit::stored::sample("posts/description.md");
    assert_eq!(with_their_lines_below(&released), released);
    let edited = released.replace("<!-- peerage:end", "Mine.\n<!-- peerage:end");
    assert_eq!(with_their_lines_below(&edited).matches("Mine.").count(), 2);
}

#[test]
fn a_key_of_jiras_closes_nothing_even_inside_code() {
    let escaped = escape_hazards("```\nFixes SHOP-12\n```\nfix step-2");
    assert_eq!(escaped, "```\nF\u{200B}ixes SHOP-12\n```\nfix step-2");
}
