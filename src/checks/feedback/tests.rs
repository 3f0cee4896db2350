use super::*;
use crate::checks::testing::Case;
use crate::repo::change::{Comment, Review, ReviewState};
use crate::report::marker::ThreadMarker;

pub fn case() -> Case {
    Case::new(&[], &[("a.py", "a = 1\nb = 2\n"), ("c.py", "c = 3\n")])
}

fn account(login: &str) -> Option<Account> {
    Some(crate::forge::account(crate::repo::change::ForgeKind::GitHub, login))
}

pub fn comment(login: &str, body: &str) -> Comment {
    Comment {
        id: 7_654_321,
        url: "https://forge.example/7654321".into(),
        author: account(login),
        is_by_maintainer: login == "maintainer",
        body: body.into(),
        created: "2026-01-01T00:00:00Z".into(),
        has_our_thumbs_up: false,
    }
}

pub fn review(login: &str, state: ReviewState, day: u8, body: &str) -> Review {
    let Comment { id, url, author, is_by_maintainer, body, .. } = comment(login, body);
    let submitted = Some(format!("2026-01-0{day}T00:00:00Z"));
    Review { id, url, author, is_by_maintainer, state, body, commit: None, submitted }
}

pub fn signed(body: &str) -> String {
    Marker::Thread(ThreadMarker::default()).sign(body).to_string()
}

#[test]
fn a_force_push_counts_only_after_another_persons_review() {
    let mut case = case();
    case.pull().force_pushes.push("2026-01-02T00:00:00Z".into());
    let by = |login, day, body: &str| review(login, ReviewState::Commented, day, body);
    case.pull().reviews = vec![
        by("author", 1, ""),
        by("ci[bot]", 1, ""),
        by("viewer", 1, &signed("")),
        by("visitor", 3, ""),
    ];
    assert_eq!(case.checked(&CHECK), "");
    case.pull().reviews.push(by("visitor", 1, ""));
    assert!(case.checked(&CHECK).starts_with("Optional force-push-in-review"));
}
