use super::*;
use crate::checks::feedback::tests::{case, comment, review, signed};

fn thread(root: Comment, replies: Vec<Comment>) -> Thread {
    Thread {
        id: "T1".into(),
        path: Some("a.py".into()),
        line: Some(2),
        start_line: None,
        original_line: Some(2),
        side: Side::New,
        hunk: "".into(),
        is_outdated: false,
        is_resolved: false,
        resolver: None,
        can_resolve: true,
        root,
        replies,
        gap: None,
    }
}

#[test]
fn the_model_reads_what_still_stands_and_our_posts_change_nothing() {
    let mut case = case();
    let pull = case.pull();
    let open = thread(comment("maintainer", "Name `b`."), vec![comment("author", "Will do.")]);
    let resolved = Thread { is_resolved: true, ..thread(comment("visitor", "Done."), vec![]) };
    pull.threads = vec![open, resolved];
    pull.reviews = vec![
        review("maintainer", ReviewState::ChangesRequested, 1, "Add a test."),
        review("visitor", ReviewState::Commented, 1, "Withdrawn by approving."),
        review("visitor", ReviewState::Approved, 2, ""),
    ];
    pull.comments = vec![comment("ci[bot]", "Coverage: 80%"), comment("viewer", "By hand.")];
    let comment_then = comment("maintainer", "No globals.");
    case.change.past_remarks.push(PastRemark {
        pull: 9,
        path: "c.py".into(),
        comment: comment_then,
    });
    let before = case.assigned(&LENS);
    insta::assert_snapshot!(before, @r#"
    ### Open threads

    On "a.py", line 2, which now reads:
     1|a = 1
     2|b = 2
    maintainer (has write access):
    > Name `b`.
    author (the author):
    > Will do.

    ### Reviews

    maintainer (has write access):
    > Add a test.

    ### The conversation

    viewer (no write access):
    > By hand.

    ### Remarks on earlier pull requests

    On "c.py", maintainer (has write access):
    > No globals.
    "#);

    let (pull, ours) = (case.pull(), comment("viewer", &signed("Ours.")));
    pull.threads[0].root.has_our_thumbs_up = true;
    pull.threads[0].replies.push(ours.clone());
    pull.threads.push(thread(ours.clone(), vec![comment("maintainer", "Agreed.")]));
    pull.reviews.push(review("viewer", ReviewState::Approved, 3, &ours.body));
    pull.comments.push(ours);
    assert_eq!(case.assigned(&LENS), before);
}

#[test]
fn the_authors_own_notes_are_no_feedback() {
    let mut case = case();
    assert_eq!(case.assigned(&LENS), "skipped: there is no pull request");
    case.pull().threads.push(thread(comment("author", "Start here."), vec![]));
    case.pull().comments.push(comment("author", "Ready."));
    assert!(case.assigned(&LENS).starts_with("skipped: no other reviewer"));
}

#[test]
fn a_huge_discussion_is_bounded_and_says_so() {
    let (mut case, long) = (case(), comment("maintainer", &"é ".repeat(900)));
    case.pull().threads = vec![thread(long.clone(), vec![long; 9]); 250];
    let material = case.assigned(&LENS);
    assert!(material.len() < THREAD_BYTES + 1_000);
    assert!(material.contains("(246 more are not") && material.contains("(5 replies are not"));
}
