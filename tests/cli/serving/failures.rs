//! Retries, parking, and what the pull request shows meanwhile.

use super::*;

#[test]
fn a_job_that_keeps_failing_is_parked_until_it_is_retried() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    scene.mood.is_broken.store(true, SeqCst);
    assert_eq!(service.deliver(&scene.pull.event("opened")), 202);
    eventually("it fails twice", || service.attempts("failed") >= 2);
    assert!(is_one_new_comment(&scene.github.take_writes()));
    assert!(scene.comment().contains("The model is away"));

    eventually("it is parked", || {
        let job = scene.job();
        if job["state"] == "retrying" {
            assert!(job["due"].is_string());
            scene.jobs("retry").exits(0);
        }
        job["state"] == "parked"
    });
    let job = scene.job();
    assert_eq!((&job["attempts"], &job["repository"]), (&json!(8), &json!("acme/widgets")));
    assert!(scene.jobs("").exits(0).stdout.contains("The model is away"));
    assert_eq!(service.metric(&[r#"jobs{state="parked"}"#]), 1);
    assert_eq!(scene.github.take_writes(), [], "what the other lenses found was written over");

    scene.mood.is_broken.store(false, SeqCst);
    scene.jobs("retry nonsense").fails(2, "no job nonsense");
    scene.jobs(&format!("retry {}", job["id"].as_str().unwrap())).exits(0);
    service.settle();
    assert!(is_one_edit(&scene.github.take_writes()));
    assert!(scene.comment().contains("The total is wrong"));
}

#[test]
fn broken_settings_are_named_on_the_pull_request_and_its_findings_are_remembered() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    let set = |settings| {
        scene.repo.git(&["checkout", "--quiet", "main"]);
        scene.repo.commit("Set it up", &[(".peerage.toml", settings)]);
        scene.github.push_branch(&scene.repo, "main");
        scene.repo.git(&["checkout", "--quiet", "topic"]);
    };
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));

    set("langauge = \"@everyone\"\n");
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("count.py"))));
    let comment = scene.comment();
    assert!(comment.contains("Not reviewed") && comment.contains("langauge"), "{comment}");
    assert_eq!((&scene.job()["state"], service.attempts("failed")), (&json!("parked"), 0));

    set("");
    scene.jobs("retry").exits(0);
    service.settle();
    assert!(is_one_edit(&scene.github.take_writes()));
    assert!(scene.comment().contains("0 new, 0 fixed"));
}

#[test]
fn a_comment_whose_reply_was_lost_is_not_posted_twice() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    scene
        .github
        .fail(testkit::github::On::post("/comments"), testkit::github::Fault::AppliedThen502);
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
}

#[test]
fn a_clone_that_has_a_commit_without_its_files_holds_up_no_review() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    let files = files_in(&scene.repo.scratch("machine-0"));
    let clone = files.iter().find(|file| file.ends_with("peerage.lock")).unwrap().parent().unwrap();
    let pushed = scene.push("count.py");
    let commit = scene.repo.scratch("commit");
    testkit::write(&commit, scene.repo.git(&["cat-file", "commit", "HEAD"]) + "\n");
    let [clone, commit] = [clone, &commit].map(|path| path.to_str().unwrap());
    let stored = scene.repo.git(&["-C", clone, "hash-object", "-w", "-t", "commit", commit]);
    assert_eq!(stored, scene.pull.head());
    assert!(is_one_edit(&scene.writes_after(&service, &pushed)));
    assert_eq!(service.attempts("failed"), 1);
}

#[test]
fn a_clone_that_a_killed_git_left_locked_holds_up_no_review() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    let files = files_in(&scene.repo.scratch("machine-0"));
    let head = files.iter().find(|file| file.ends_with("refs/peerage/pull-1-0")).unwrap();
    testkit::write(&head.with_extension("lock"), "");
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("count.py"))));
    assert_eq!(service.attempts("failed"), 1);
}
