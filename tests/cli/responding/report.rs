//! Where the report goes.

use super::*;

#[cfg(unix)]
#[test]
fn the_report_goes_only_where_it_is_safe_and_free() {
    let (author, _) = Author::with_threads(&["Wrong sign."]);
    let repo = &author.0.repo;
    for (link, to) in [("out", "../home"), ("hidden", ".git"), ("link.md", "../home/target.md")] {
        std::os::unix::fs::symlink(to, repo.path().join(link)).unwrap();
    }
    for path in ["../a.md", "/a.md", "a.txt", ".git/a.md", "out/a.md", "hidden/a.md", "link.md"] {
        author.ends(&format!("--output {path} --on-collision overwrite"), 2, "NEEDS_USER_DECISION");
    }
    author.ends("--output sum.py/a.md", 3, "WRITE_ERROR");

    author.ends("--output notes/a.md", 0, "PASS");
    author.ends("--output notes/a.md", 0, "PASS");
    repo.write("notes/a.md", "My own notes");
    author.ends("--output notes/a.md", 4, "NEEDS_USER_DECISION");
    for _ in 0..2 {
        assert_eq!(
            author.ends("--output notes/a.md --on-collision suffix", 0, "PASS")["report"],
            "notes/a-2.md"
        );
    }
    assert_eq!(author.read("notes/a.md"), "My own notes");
    author.ends("--output notes/a.md --on-collision overwrite", 0, "PASS");
}

#[cfg(unix)]
#[test]
fn the_report_is_a_file_like_any_other_and_nothing_is_left_beside_it() {
    let (author, _) = Author::with_threads(&["Wrong sign."]);
    let repo = &author.0.repo;
    repo.write("mine/a.md", "My own notes");
    author.ends("--output notes/a.md", 0, "PASS");
    let mode = |path: &str| repo.path().join(path).metadata().unwrap().permissions();
    assert_eq!([mode("notes"), mode("notes/a.md")], [mode("mine"), mode("mine/a.md")]);
    assert_eq!(fs::read_dir(repo.path().join("notes")).unwrap().count(), 1);
}

#[test]
fn the_report_on_another_pull_request_is_a_collision() {
    let (mut author, _) = Author::with_threads(&["Wrong sign."]);
    author.ends("--output a.md", 0, "PASS");
    let Stage { github, repo, pr, .. } = &mut author.0;
    repo.git(&["checkout", "--quiet", "-b", "second"]);
    *pr = github.open_pull(repo, "author", "Count it again", "");
    pr.comment("reviewer", "Why?");
    author.ends("--output a.md", 4, "NEEDS_USER_DECISION");
    assert!(author.read("a.md").starts_with("# PR 1 "));
}

#[test]
fn a_file_that_appears_during_the_run_is_kept_and_leaves_nothing_to_approve() {
    let (author, _) = Author::with_threads(&["Wrong sign."]);
    let path = author.0.repo.path().join(REPORT);
    let model = assessor(move |_| {
        fs::write(&path, "My own notes").unwrap();
        json!({})
    });
    let response =
        author.ends(&format!("--post {}", model_flags(&model)), 4, "NEEDS_USER_DECISION");
    assert_eq!((&response["posting"], &response["plan"]), (&json!("not-posted"), &Value::Null));
    assert_eq!(author.read(REPORT), "My own notes");
}

#[test]
fn an_approval_keeps_the_scope_of_its_plan() {
    let (author, _) = Author::with_threads(&["Wrong sign."]);
    let model = assessor(|_| json!({}));
    let flags = format!("{} --scope unresolved", model_flags(&model));
    author.ends(&author.digest(&format!("--post {flags}")), 0, "PASS");
    author.ends(&flags, 0, "PASS");
    assert_eq!(author.replies().len(), 1);
}

#[test]
fn a_later_run_loses_neither_the_assessments_nor_what_was_promised() {
    let (author, _) = Author::with_threads(&["Wrong sign."]);
    let model = assessor(|_| json!({}));
    let flags = model_flags(&model);
    author.ends("", 0, "PASS");
    author.ends(&flags, 0, "PASS");
    for poorer in [String::new(), format!("{flags} --scope unresolved")] {
        author.ends(&poorer, 4, "NEEDS_USER_DECISION");
    }
    assert!(author.read(REPORT).contains("Classification: valid"));

    let posted = author.ends(&author.digest(&format!("--post {flags}")), 0, "PASS");
    let url = posted["ledger"][0]["url"].as_str().unwrap();
    for _ in 0..2 {
        author.ends(&flags, 0, "PASS");
        let report = author.read(REPORT);
        assert_eq!(report.matches(&format!("- C1: {url} (approved at 20")).count(), 1, "{report}");
        assert!(report.contains("Implement: Add the tax."));
    }
    assert_eq!(author.replies().len(), 1);
}
