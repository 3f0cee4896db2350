//! `review`, where a thread can be neither replied to nor resolved.

use super::*;

impl Site {
    fn review(&self, args: &str) -> Ran {
        let args = format!("review {} --post {} {args}", self.pr.url, model_flags(&self.model));
        Ran::of(&mut self.command(&self.reviewer, &args))
    }

    /// Plans and approves. Returns the preview, and the one review that was posted.
    #[track_caller]
    fn post(&self) -> (String, Value) {
        let (before, preview) = (self.pr.reviews().len(), self.review("").exits(4).stdout);
        let plan = self.review("--format json").exits(4).json();
        let approval = format!("--approve {}", plan["plan"]["digest"].as_str().unwrap());
        // The second time, it is found to be there.
        self.review(&approval).exits(0);
        self.review(&approval).exits(0);
        let mut new = self.pr.reviews().split_off(before);
        assert_eq!(new.len(), 1, "{new:#?}");
        (preview.split_whitespace().collect::<Vec<_>>().join(" "), new.remove(0))
    }

    #[track_caller]
    fn has_nothing_to_add(&self) {
        self.review("").exits(0);
        let forced = self.review("--force --format json").json();
        assert!(items(&forced["plan"], "writes").all(|it| it["kind"] == "reaction"), "{forced:#}");
    }

    fn model_finds(&self, findings: &[Value]) -> &Self {
        self.model_says(json!({ "findings": findings }))
    }
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn a_finding_is_posted_once_and_followed_until_it_is_fixed() {
    let site = Site::new();
    let quote = format!("{SUM}\nv21 = 21");
    let findings = [bug(json!({ "quote": quote, "replacement": "total = price + tax\nv21 = 21" }))];
    assert_eq!(site.model_finds(&findings).post().1["state"], "REQUEST_CHANGES");
    let [comment] = &site.pr.code_comments()[..] else { panic!("{:#?}", site.pr.code_comments()) };
    assert_eq!((&comment["path"], &comment["position"]), (&json!("sum.py"), &json!(21)));
    let text = body(comment);
    assert!(text.contains("lines 20–21") && text.contains("```py\ntotal = price + tax"), "{text}");
    site.has_nothing_to_add();

    // Gitea marks the first review as dismissed when the second comes, which waives nothing.
    for file in ["one.txt", "two.txt"] {
        site.push(&[(file, "More.\n")]);
        let (_, review) = site.post();
        assert_eq!(
            (&review["state"], &review["comments_count"]),
            (&json!("REQUEST_CHANGES"), &json!(0))
        );
    }
    let reactions = site.pr.base.get(&format!("/issues/comments/{}/reactions", comment["id"]));
    assert_eq!(reactions[0]["content"], "+1");

    site.push(&[("sum.py", &source("total = price + tax"))]);
    let (preview, review) = site.model_finds(&[]).post();
    assert!(preview.contains("Gitea has no API to resolve a thread"), "{preview}");
    assert_eq!(review["state"], "APPROVED");
    assert!(body(&review).contains("Fixed since the last review: 1."));
    site.has_nothing_to_add();
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn what_would_be_a_reply_is_a_comment_of_its_own() {
    let site = Site::new();
    site.model_finds(&[bug(json!({ "class": "optional" }))]).post();
    let here = [bug(json!({}))];
    let there_too = [bug(json!({})), finding("copy.py", SUM, json!({}))];
    for (findings, path) in [(&here[..], "sum.py"), (&there_too, "copy.py")] {
        site.push(&[("notes.txt", path)]);
        let (_, review) = site.model_finds(findings).post();
        assert_eq!(
            (&review["state"], &review["comments_count"]),
            (&json!("REQUEST_CHANGES"), &json!(1))
        );
        assert_eq!(site.pr.code_comments().pop().unwrap()["path"], path);
        site.has_nothing_to_add();
    }
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn an_addition_to_a_colleagues_thread_goes_to_the_report() {
    let site = Site::new();
    site.pr.thread(&site.pr.base.owner, "sum.py", 20, "Is the sign right?");
    site.model_says(
        json!({ "findings": [bug(json!({}))], "same_point": true, "addition": "Refunds too." }),
    );
    let (preview, review) = site.post();
    assert!(preview.contains("no API to reply") && preview.contains("Refunds too."), "{preview}");
    assert_eq!(review["comments_count"], 0);
    site.has_nothing_to_add();
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn each_reply_of_the_authors_is_answered_once_in_a_review() {
    let site = Site::new();
    let findings = [bug(json!({ "class": "optional" }))];
    site.model_finds(&findings).post();
    let root = site.pr.code_comments()[0]["id"].as_u64().unwrap();
    for (action, state, is_open, exit) in [
        ("reply", "COMMENT", true, 0),
        ("escalate", "REQUEST_CHANGES", true, 1),
        ("withdraw", "COMMENT", false, 0),
    ] {
        site.pr.reply(&site.author, root, &format!("Prices are gross here, so {action}."));
        site.model_says(json!({ "findings": findings, "action": action, "text": "As you say." }));
        let ((preview, review), reply) = (site.post(), site.pr.code_comments().pop().unwrap());
        assert!(preview.contains("Gitea has no API to reply in a thread"), "{preview}");
        assert_eq!(review["state"], state);
        let text = body(&review);
        assert!(text.contains(reply["html_url"].as_str().unwrap()) && text.contains("As you say."));
        let after = site.review("--fail-on must").exits(exit).stdout;
        assert!(
            after.contains("No changes since") && after.contains("Still open") == is_open,
            "{after}"
        );
    }
    site.push(&[("notes.txt", "More.\n")]);
    assert_eq!(site.post().1["state"], "APPROVED");
    assert_eq!(site.pr.code_comments().len(), 4);
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn a_models_words_leave_no_reference_on_an_issue() {
    let site = Site::new();
    let file = |title: &str| site.pr.base.api("POST", "/issues", json!({ "title": title }));
    let (untouched, control) = (file("Untouched"), file("Control"));
    let (name, url) = (site.pr.base.name(), untouched["html_url"].as_str().unwrap());
    let words = format!("Fixes #2, closes !2 and {name}#2, as {name}!2 and {url} say.");
    site.model_finds(&[bug(json!({ "title": words, "body": words }))]).post();
    site.json(&site.reviewer, &format!("panel 1 --post {}", model_flags(&site.model)), 0);
    site.pr.comment(&site.reviewer, "See !3.");
    let events = |issue: &Value| site.pr.base.get(&format!("/issues/{}/timeline", issue["number"]));
    assert_eq!((events(&untouched), events(&control).is_array()), (Value::Null, true));
}
