//! What a reviewer adds to a review, in their own words.

use serde_json::json;
use testkit::github::Event;

use crate::stage::*;

#[test]
fn flags_add_comments_and_raise_a_class_and_each_is_confirmed() {
    let stage = Stage::new();
    stage.model_finds(&[bug(json!({ "class": "optional" }))]);
    let id = stage.id_of("The total is wrong");
    let own = "--comment-on sum.py:21=Ask-@ann --comment Thanks!";
    let edits = format!("--raise {id} {own}");
    let said = stage.run(&edits).exits(4).stderr;
    for confirmation in ["a required change.", "your comment on sum.py:21.", "the review's body."] {
        assert!(said.contains(confirmation), "{said}");
    }
    let writes = stage.post(&edits);
    let (event, body, comments) = review_in(&writes);
    assert_eq!(
        (event, comments[0].line, &*comments[0].body),
        (Event::RequestChanges, 21, "Ask-@ann")
    );
    assert!(
        body.starts_with("## From the Reviewer\n\nThanks!\n\n*The rest")
            && comments[1].body.contains("MUST")
    );

    stage.run("--comment Thanks!").fails(2, "posted this comment already");
    stage.run("--comment-on sum.py:21=Ask-@ann").fails(2, "posted this comment already");
    stage.run("--comment-on sum.py:2=Here").fails(2, "not in the pull request's diff");
    let writes = stage.post("--comment-on sum.py:19=More");
    assert_eq!((review_in(&writes).0, review_in(&writes).2.len()), (Event::RequestChanges, 1));
}

#[cfg(unix)]
#[test]
fn at_a_terminal_a_finding_is_reworded_and_a_comment_is_written_in_the_editor() {
    let stage = Stage::new();
    stage.model_finds(&[bug(json!({}))]);
    let id = stage.id_of("The total is wrong");
    let mut command = stage.command("");
    command.env("EDITOR", r#"sh -c 'echo " Mind the sign." >> "$0"'"#);
    let mut terminal = testkit::Pty::spawn(command);
    terminal.expect("Post this review");
    terminal.send("edit");
    for line in [&format!("edit {id}"), "add sum.py:21", "raise zz", ""] {
        terminal.expect("edit>");
        terminal.send(line);
    }
    for said in
        ["Reworded", "Added your comment on sum.py:21.", "`zz` is not the id", "Post this review"]
    {
        terminal.expect(said);
    }
    terminal.send("yes");
    terminal.expect("Posted");
    let writes = stage.github.take_writes();
    let comments = review_in(&writes).2;
    assert_eq!(comments[0].body, "Mind the sign.");
    assert!(comments[1].body.contains("It subtracts where it should add. Mind the sign."));
}
