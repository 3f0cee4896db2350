//! The client against the stand-in, for what a report does not show.

mod checks;
mod partial_replies;

use testkit::github::{self as stand_in, Event, Fault, GHOST, Inline, On, Write};
use testkit::http::{Response, Server};

use super::*;
use crate::forge::testing::ForgeFixture;
use crate::repo::change::{Account, ForgeKind, ReviewState};
use crate::report::Verdict;

#[test]
fn every_list_is_read_to_its_end() {
    let scene = ForgeFixture::new();
    let inline: Vec<_> = (0..250).map(|n| Inline::new("a.txt", 1, &n.to_string())).collect();
    scene.pull.review("other", Event::Comment, "Many.", &inline);
    let long = &scene.pull.threads()[200];
    for n in 1..120 {
        long.reply("author", &n.to_string());
    }
    scene.pull.comment("other", "Only one.");

    let pull = scene.reviewer().pull(1).unwrap();
    assert!(pull.threads.iter().map(|t| t.root.body.parse::<usize>().unwrap()).eq(0..250));
    assert!(pull.threads[200].replies.iter().map(|c| c.body.parse::<usize>().unwrap()).eq(1..120));
    assert_eq!((pull.reviews.len(), pull.comments.len()), (120, 1));
    assert_eq!(scene.github.requests().len(), 4);
}

#[test]
fn one_request_tells_who_said_what() {
    let scene = ForgeFixture::new();
    let ForgeFixture { repo, github, pull } = &scene;
    pull.link_issue("It is old", "Renew it.");
    repo.git(&["commit", "--amend", "--message", "Reworded"]);
    pull.push(repo);
    pull.comment(GHOST, "Gone.");
    pull.comment("lint[bot]", "Ours.");
    pull.react("lint[bot]", pull.file_thread("author", "a.txt", "All of it.").id, "+1");
    pull.review("lint[bot]", Event::Pending, "Draft.", &[Inline::new("a.txt", 1, "Unsent.")]);

    let read = scene.client(github.app("lint")).pull(1).unwrap();
    assert_eq!(github.requests().len(), 1);
    assert_eq!(read.comments[0].author, None);
    assert!(
        read.is_viewer(&read.comments[1].author)
            && read.viewer.as_ref().is_some_and(Account::is_bot)
    );
    let [thread] = &read.threads[..] else { panic!("{:?}", read.threads) };
    assert!(thread.line.is_none() && thread.root.has_our_thumbs_up && thread.root.is_by_maintainer);
    assert_eq!(read.pending_review().map(|review| review.state), Some(ReviewState::Pending));
    assert_eq!((&*read.linked_issues[0].title, read.force_pushes.len()), ("It is old", 1));
}

#[test]
fn past_remarks_are_from_merged_pull_requests_on_the_same_files() {
    let scene = ForgeFixture::new();
    scene.pull.thread("other", "a.txt", 1, "Spell it out.");
    let client = scene.reviewer();
    assert!(client.past_remarks(&["a.txt"]).unwrap().is_empty());
    scene.pull.merge();
    assert_eq!(&*client.past_remarks(&["a.txt"]).unwrap()[0].comment.body, "Spell it out.");
    assert!(client.past_remarks(&["b.txt"]).unwrap().is_empty());
}

#[test]
fn each_write_arrives_as_it_was_meant() {
    let scene = ForgeFixture::new();
    let thread = scene.pull.thread("other", "a.txt", 1, "Why?");
    let (client, commit, body) = (scene.reviewer(), scene.pull.head(), Redacted::from("Text."));
    let at = |start_line, line, side| InlineComment {
        path: "a.txt".into(),
        start_line,
        line,
        side,
        body: body.clone(),
    };
    let submit = |client: &dyn Reviewer, comments: &[InlineComment]| {
        let verdict = Verdict::RequestChanges;
        client.submit_review(1, &Submission { commit: &commit, verdict, body: &body, comments })
    };
    assert!(matches!(submit(&*client, &[at(None, 9, Side::New)]), Err(Error::BadAnchor(_))));
    let author = scene.client(scene.github.user("author"));
    assert!(matches!(submit(&*author, &[]), Err(Error::VerdictRefused(_))));
    submit(&*client, &[at(Some(1), 2, Side::New), at(None, 1, Side::Old)]).unwrap();
    client.reply(1, thread.id, &body).unwrap();
    client.react(1, CommentId::InThread(thread.id), Reaction::ThumbsUp).unwrap();
    client.resolve(&thread.node_id()).unwrap();
    let url = client.create_comment(1, &"First.".into()).unwrap();
    let id = scene.pull.comments()[0].id;
    assert_eq!(client.edit_comment(1, id, &body), Ok(url));
    client.delete_comment(1, id).unwrap();

    let (inline, text) = (Inline::new("a.txt", 1, &body), body.to_string());
    let comments = vec![
        Inline { start_line: Some(1), line: 2, ..inline.clone() },
        Inline { side: stand_in::Side::Left, ..inline },
    ];
    let expected = [
        Write::Review {
            pull: 1,
            commit,
            event: Event::RequestChanges,
            body: text.clone(),
            comments,
        },
        Write::Reply { thread: thread.id, body: text.clone() },
        Write::Reaction { comment: thread.id, content: "+1".into() },
        Write::Resolved { thread: thread.id },
        Write::CommentCreated { pull: 1, id, body: "First.".into() },
        Write::CommentEdited { id, body: text },
        Write::CommentDeleted { id },
    ];
    assert_eq!(scene.github.take_writes(), expected);
}

#[test]
fn a_write_is_sent_again_only_if_it_surely_was_not_applied() {
    let scene = ForgeFixture::new();
    let client = scene.reviewer();
    for (fault, is_clear) in [
        (Fault::AppliedThen502, false),
        (Fault::AppliedThenDropped, false),
        (Fault::SecondaryLimit(0), true),
        (Fault::Redirect, true),
    ] {
        scene.github.fail(On::write(), fault);
        match client.create_comment(1, &"Once.".into()) {
            Ok(_) => assert!(is_clear),
            Err(error) => assert!(!is_clear && matches!(error, Error::Uncertain(_)), "{error}"),
        }
        assert_eq!(scene.github.take_writes().len(), 1);
    }
}

#[test]
fn a_redirect_to_another_server_is_not_followed() {
    let scene = ForgeFixture::new();
    let other = Server::start(|_| Response::empty(401));
    let redirect = Response::empty(307).header("location", &other.url());
    scene.github.fail(On::any(), Fault::Reply(redirect));
    let error = scene.reviewer().pull(1).unwrap_err();
    assert_eq!(
        error,
        Error::Unreachable {
            kind: ForgeKind::GitHub,
            message: "it redirects to another server".into()
        }
    );
}
