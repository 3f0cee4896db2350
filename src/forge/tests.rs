//! What every forge owes the workflows. Each clause runs on the stand-ins for GitHub and GitLab, and on a real Gitea.

mod only_gitea;
mod only_gitlab;
mod world;

use itertools::Itertools;
use testkit::gitea::until;
use world::{FILE, World, text};

use super::*;
use crate::repo::change::{CheckState, PullState, ReviewState, Side};

macro_rules! contract {
    ($($clause:ident),+ $(,)?) => {
        mod github {
            $(#[test]
            fn $clause() {
                super::$clause(&super::World::github());
            })+
        }

        mod gitlab {
            $(#[test]
            fn $clause() {
                super::$clause(&super::World::gitlab());
            })+
        }

        mod gitea {
            $(#[test]
            #[ignore = "needs a server: run it under .ci/gitea"]
            fn $clause() {
                super::$clause(&super::World::gitea());
            })+
        }
    };
}

contract![
    a_pull_request_is_read_with_its_commits,
    a_branch_leads_to_its_pull_request,
    a_comment_is_created_edited_and_deleted,
    every_list_is_read_to_its_end,
    a_review_lands_on_its_lines,
    only_a_person_dismisses_a_review,
    a_draft_is_neither_shown_nor_published,
    a_thread_follows_its_line_and_its_people,
    a_hunk_that_starts_inside_a_key_is_masked,
    what_cannot_be_done_is_refused,
    a_check_is_its_newest_status,
    a_merged_pull_request_keeps_its_change_and_remarks,
    a_refusal_says_what_to_do,
];

fn on_line(side: Side, line: usize, body: &str) -> InlineComment {
    InlineComment { path: FILE.into(), start_line: None, line, side, body: body.into() }
}

fn submit(
    world: &World,
    forge: &dyn Forge,
    verdict: Verdict,
    comments: &[InlineComment],
) -> Result<String, Error> {
    let commit = &world.repo.git(&["rev-parse", "HEAD"]);
    forge.submit_review(
        world.number,
        &Submission { commit, verdict, body: &"Read.".into(), comments },
    )
}

fn review(world: &World, verdict: Verdict, comments: &[InlineComment]) -> String {
    submit(world, &*world.forge(&world.reviewer), verdict, comments).unwrap()
}

/// The reviewer's, on the changed line.
fn thread(world: &World) -> Thread {
    review(world, Verdict::Comment, &[on_line(Side::New, 10, "Why?")]);
    world.pull().threads.remove(0)
}

fn a_pull_request_is_read_with_its_commits(world: &World) {
    // Read at once, when a forge may not have caught up with the push.
    let head = world.push(&text("newer"));
    let change = world.commits().read(&*world.forge(&world.reviewer)).unwrap();
    assert_eq!(change.files.iter().map(|file| &file.path).collect_vec(), [FILE]);
    let pull = change.pull.unwrap();
    let main = world.repo.git(&["rev-parse", "main"]);
    assert_eq!(
        [&pull.head, &pull.base_tip, &pull.default_tip].map(Oid::as_str),
        [&head, &main, &main]
    );
    assert_eq!(
        [&pull.head_branch, &pull.base_branch, &pull.default_branch],
        ["topic", "main", "main"]
    );
    assert_eq!(
        (&*pull.title, &*pull.body, pull.state),
        ("Renew it", "It was old.", PullState::Open)
    );
    assert_eq!(pull.author.unwrap().login, world.author.login);
    assert_eq!(pull.viewer.unwrap().login, world.reviewer.login);
    assert_eq!(
        pull.head_repository,
        Some(format!("{}/{}", world.author.login, world.repository.name))
    );
    let named = Repository::of_pull(&pull.url, std::slice::from_ref(&world.repository.site));
    assert_eq!(named, Some((world.repository.clone(), world.number)));

    assert!(pull.force_pushes.is_empty());
    world.repo.git(&["commit", "--amend", "--message", "Reworded"]);
    world.by_hand.push(&world.repo);
    until("the force-push is noted", || world.pull().force_pushes.len() == 1);

    let author = world.forge(&world.author);
    let body = "Two lines,\r\n\r\nand <!-- more -->";
    author.edit_body(world.number, &RawBody(body.into())).unwrap();
    let drops_returns = world.repository.site.kind == ForgeKind::GitLab;
    let kept = if drops_returns { body.replace('\r', "") } else { body.to_owned() };
    assert_eq!(author.body(world.number).unwrap().0, kept);
}

fn a_branch_leads_to_its_pull_request(world: &World) {
    let (forge, author) = (world.forge(&world.reviewer), &world.author);
    let fork = Repository { owner: author.login.clone(), ..world.repository.clone() };
    assert_eq!(world.open(&fork, &author.token).parent(), Ok(Some(world.repository.clone())));
    assert_eq!(forge.parent(), Ok(None));
    let from = |owner: &str, branch| {
        forge
            .pulls_from(owner, branch)
            .unwrap()
            .into_iter()
            .map(|it| (it.number, it.head))
            .collect_vec()
    };
    assert_eq!(from(&author.login, "topic"), [(world.number, world.pull().head.to_string())]);
    assert!(
        from(&author.login, "main").is_empty() && from(&world.repository.owner, "topic").is_empty()
    );
    assert_eq!(forge.open_pulls().unwrap(), [(world.number, "Renew it".into())]);
    let may_write =
        [&world.reviewer.login, &author.login, "nobody-at-all"].map(|it| forge.can_write(it));
    assert_eq!(may_write, [Ok(true), Ok(false), Ok(false)]);
}

fn a_comment_is_created_edited_and_deleted(world: &World) {
    let (forge, body) = (world.forge(&world.reviewer), "Ünï.\n\n<!-- kept -->".into());
    let url = forge.create_comment(world.number, &"First.".into()).unwrap();
    world.forge(&world.author).create_comment(world.number, &"Thanks.".into()).unwrap();
    let id = world.pull().comments[0].id;
    assert_eq!(forge.edit_comment(world.number, id, &body).unwrap(), url);

    let pull = world.pull();
    let [ours, theirs] = &pull.comments[..] else { panic!("{:?}", pull.comments) };
    assert_eq!((&ours.url, &ours.body), (&url, &body));
    assert!(pull.is_viewer(&ours.author) && ours.is_by_maintainer);
    assert!(pull.is_author(&theirs.author) && !theirs.is_by_maintainer);
    assert!(humantime::parse_rfc3339(&ours.created).is_ok(), "{} is not in UTC", ours.created);

    let by_outsider = world.forge(&world.author).edit_comment(world.number, id, &body);
    assert!(matches!(by_outsider, Err(Error::Forbidden(_))), "{by_outsider:?}");
    forge.delete_comment(world.number, id).unwrap();
    assert!(matches!(forge.delete_comment(world.number, id), Err(Error::NotFound(_))));
    assert_eq!(world.pull().comments.len(), 1);
}

fn every_list_is_read_to_its_end(world: &World) {
    let forge = world.forge(&world.reviewer);
    let many = (0..105).map(|n| on_line(Side::New, 10, &n.to_string())).collect_vec();
    submit(world, &*forge, Verdict::Approve, &many).unwrap();
    // Its event comes after pages that hold only those comments.
    world.by_hand.dismiss(world.pull().reviews[0].id);
    for n in 0..55 {
        forge.create_comment(world.number, &n.to_string().into()).unwrap();
        submit(world, &*forge, Verdict::Comment, &[]).unwrap();
    }
    let pull = world.pull();
    let number = |it: &crate::repo::change::Comment| it.body.parse::<usize>().unwrap();
    assert!(pull.comments.iter().map(number).eq(0..55));
    assert!(pull.threads.iter().flat_map(Thread::comments).map(number).eq(0..105));
    assert_eq!((pull.reviews.len(), pull.reviews[0].state), (56, ReviewState::Dismissed));
}

fn a_review_lands_on_its_lines(world: &World) {
    let range = InlineComment { start_line: Some(11), ..on_line(Side::New, 12, "Both.") };
    let comments = [on_line(Side::New, 10, "Added."), on_line(Side::Old, 10, "Removed."), range];
    let url = review(world, Verdict::RequestChanges, &comments);
    let pull = world.pull();
    let [review] = &pull.reviews[..] else { panic!("{:?}", pull.reviews) };
    assert_eq!(
        (&review.url, review.commit.as_ref(), &*review.body),
        (&url, Some(&pull.head), "Read.")
    );
    assert_eq!(pull.threads.len(), comments.len());
    for (thread, sent) in pull.threads.iter().zip(&comments) {
        let start_line = sent.start_line.filter(|_| pull.can(Capability::Range));
        assert_eq!(
            (thread.path(), thread.side, thread.start_line, thread.line, &thread.root.body),
            (&*sent.path, sent.side, start_line, Some(sent.line), &sent.body)
        );
    }
}

fn only_a_person_dismisses_a_review(world: &World) {
    use ReviewState::{Approved, ChangesRequested, Commented, Dismissed};
    for verdict in [Verdict::RequestChanges, Verdict::Comment, Verdict::Approve] {
        review(world, verdict, &[]);
    }
    let states = || world.pull().reviews.iter().map(|review| review.state).collect_vec();
    assert_eq!(states(), [ChangesRequested, Commented, Approved]);
    world.by_hand.dismiss(world.pull().reviews[2].id);
    assert_eq!(states(), [ChangesRequested, Commented, Dismissed]);
}

fn a_draft_is_neither_shown_nor_published(world: &World) {
    world.by_hand.draft("Unsent.");
    let sent = submit(world, &*world.forge(&world.reviewer), Verdict::Comment, &[]);
    // Either the draft stands in the way, and a reading says so, or the review goes past it.
    let ours = world.pull();
    assert_eq!(sent.clone().err(), ours.pending_review().map(|_| Error::PendingReview));
    assert!(ours.threads.is_empty());
    let theirs = world.forge(&world.author).pull(world.number).unwrap();
    assert_eq!(theirs.reviews.len(), usize::from(sent.is_ok()));
    assert!(!format!("{theirs:?}").contains("Unsent.") && theirs.threads.is_empty());
}

fn a_thread_follows_its_line_and_its_people(world: &World) {
    let (Thread { id, root, .. }, forge) = (thread(world), world.forge(&world.reviewer));
    let now = || forge.thread(&id).unwrap().unwrap();
    world
        .forge(&world.author)
        .react(world.number, CommentId::InThread(root.id), Reaction::ThumbsUp)
        .unwrap();
    assert!(!now().root.has_our_thumbs_up);
    forge.react(world.number, CommentId::InThread(root.id), Reaction::ThumbsUp).unwrap();
    assert!(now().root.has_our_thumbs_up);

    world.push(&format!("above\n{}", text("new")));
    world.by_hand.reply(root.id, "Because.");
    let moved = now();
    // GitLab forgets where a line was, and quotes it where it is.
    let quoted = if world.repository.site.kind == ForgeKind::GitLab { 11 } else { 10 };
    assert_eq!(
        (moved.line, moved.original_line, moved.is_outdated),
        (Some(11), Some(quoted), false)
    );
    assert_eq!(moved.replies.iter().map(|it| &*it.body).collect_vec(), ["Because."]);

    world.push(&text("other"));
    assert_eq!((now().line, now().is_outdated, now().is_resolved), (None, true, false));
    assert_eq!(now().hunk.lines().last(), Some("+new"));
    world.by_hand.resolve(root.id);
    assert!(now().is_resolved && world.pull().threads.len() == 1);
}

fn a_hunk_that_starts_inside_a_key_is_masked(world: &World) {
    let key_line = "Qw3Er5Ty".repeat(8);
    let head = world.push(&text(&key_line));
    until("the push is shown", || world.pull().head.as_str() == head);
    let hunk = thread(world).hunk;
    assert!(hunk.contains("possible-secret") && !hunk.contains(&key_line), "{hunk}");
}

/// A write is either done, and shown, or refused as the forge's capabilities foretell.
fn what_cannot_be_done_is_refused(world: &World) {
    let (before, forge) = (thread(world), world.forge(&world.reviewer));
    let replied = forge.reply(world.number, before.root.id, &"More.".into()).map(drop);
    let (resolved, asked) =
        (forge.resolve(&before.id), forge.request_review(world.number, RequestWay::Usual));
    let pull = world.pull();
    for (capability, answer, is_shown) in [
        (Capability::Reply, replied, pull.threads[0].replies.len() == 1),
        (Capability::Resolve, resolved, pull.threads[0].is_resolved),
    ] {
        let refusal =
            (!pull.can(capability)).then_some(Error::Unsupported(pull.id.kind, capability));
        assert_eq!((answer.err(), is_shown), (refusal, pull.can(capability)));
    }
    let has_reviewer = pull.built_in_reviewer.is_some();
    assert_eq!((asked.is_ok(), pull.is_review_requested()), (has_reviewer, has_reviewer));
    assert_eq!(before.can_resolve, pull.can(Capability::Resolve));
}

fn a_check_is_its_newest_status(world: &World) {
    use CheckState::{Failed, Passed, Pending};
    let forge = world.forge(&world.author);
    let head = forge.pull(world.number).unwrap().head;
    assert_eq!((forge.checks(&head), forge.required_checks("main")), (Ok(vec![]), Ok(vec![])));
    for (name, state) in
        [("lint", "error"), ("build", "pending"), ("docs", "pending"), ("build", "success")]
    {
        world.by_hand.set_status(head.as_str(), name, state);
    }
    let checks = forge.checks(&head).unwrap();
    let states = checks.iter().map(|check| (&*check.name, check.state)).collect_vec();
    assert_eq!(states, [("build", Passed), ("docs", Pending), ("lint", Failed)]);
    let required = world.by_hand.require_check("build");
    assert_eq!(world.forge(&world.author).required_checks("main").unwrap(), [required]);
}

fn a_merged_pull_request_keeps_its_change_and_remarks(world: &World) {
    let (thread, forge) = (thread(world), world.forge(&world.reviewer));
    assert!(forge.past_remarks(&[FILE]).unwrap().is_empty());
    world.by_hand.merge();
    let change = world.commits().read(&*forge).unwrap();
    assert_eq!((change.files.len(), change.pull.unwrap().state), (1, PullState::Merged));
    let remarks = forge.past_remarks(&[FILE]).unwrap();
    assert_eq!(remarks.iter().map(|it| &it.comment.url).collect_vec(), [&thread.root.url]);
    assert!(forge.past_remarks(&["other.txt"]).unwrap().is_empty());
}

fn a_refusal_says_what_to_do(world: &World) {
    let (kind, author) = (world.repository.site.kind, world.forge(&world.author));
    let error = world.open(&world.repository, "not-a-token").pull(world.number).unwrap_err();
    assert_eq!(error, Error::BadToken(kind));
    assert_eq!(error.to_string().contains("GH_TOKEN"), kind == ForgeKind::GitHub);
    assert!(matches!(author.pull(world.number + 1), Err(Error::NotFound(_))));
    for verdict in [Verdict::Approve, Verdict::RequestChanges] {
        let refusal = submit(world, &*author, verdict, &[on_line(Side::New, 10, "Mine.")]);
        assert!(matches!(refusal, Err(Error::VerdictRefused(_))), "{refusal:?}");
    }
    assert!(author.pull(world.number).unwrap().reviews.is_empty());
}
