use super::*;
use crate::commands::resolve::testing::made_up_token;

/// Rebases a change of `path` from `ancestor` to `ours` onto one to `base`.
fn rebased(
    path: &str,
    [ancestor, base, ours]: [&str; 3],
    resolver: Resolver,
) -> (Fixture, Result<Oid, StepError>) {
    let fixture = Fixture::new(&[(path, ancestor)], &[(path, ours)]);
    let base = fixture.on_main(&[(path, base)]);
    let result = fixture.workspace.rebase(&fixture.tip, &base, resolver);
    (fixture, result)
}

#[test]
fn commits_keep_their_authors_and_messages_and_those_in_the_base_go() {
    let fixture = Fixture::plain();
    fixture.repo.commit("Picked", &[("c.txt", "c\n")]);
    let tip = id(&fixture.repo.commit("Run CI again\n\n# Fixes #3", &[]));
    let base = fixture.on_main(&[("c.txt", "c\n"), ("d.txt", "d\n")]);
    let rebased = fixture.workspace.rebase(&tip, &base, &no_resolver).unwrap();
    let shown = |commit: &str| fixture.inside(&["show", "-s", "--format=%an %ae %ad %B", commit]);
    assert_eq!([shown("HEAD"), shown("HEAD~")], [shown("topic"), shown("topic~2")]);
    assert_eq!(fixture.inside(&["rev-parse", "HEAD~2"]), base.as_str());
    assert_eq!(fixture.inside(&["show", "-s", "--format=%cn"]), "User");
    assert_eq!(fixture.workspace.rebase(&rebased, &base, &no_resolver), Ok(rebased));
}

#[test]
fn the_commits_of_a_squashed_pull_request_below_are_left_out() {
    let fixture = Fixture::new(&[("a", "old\n")], &[("a", "draft\n")]);
    fixture.repo.commit("Polish", &[("a", "final\n")]);
    let tip = id(&fixture.repo.commit("Build on it", &[("b", "b\n")]));
    let base = fixture.on_main(&[("a", "final\n")]);
    fixture.workspace.rebase(&tip, &base, &no_resolver).unwrap();
    assert_eq!(fixture.inside(&["log", "--format=%s", "main..HEAD"]), "Build on it");
    assert_eq!(fixture.read("a").unwrap(), "final\n");
}

#[test]
fn a_branch_is_never_rebased_to_nothing() {
    assert_blocked(rebased("a", ["a\n", "b\n", "b\n"], &no_resolver).1, "already has all");
}

#[test]
fn edits_inside_a_merge_commit_block_and_a_plain_merge_does_not() {
    let fixture = Fixture::plain();
    fixture.on_main(&[("c.txt", "c\n")]);
    fixture.repo.git(&["merge", "--quiet", "--no-edit", "main"]);
    let plain = id(&fixture.repo.git(&["rev-parse", "HEAD"]));
    fixture.repo.write("b.txt", "slipped in\n");
    fixture.repo.git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    let edited = id(&fixture.repo.git(&["rev-parse", "HEAD"]));
    let base = fixture.on_main(&[("d.txt", "d\n")]);
    assert_blocked(
        fixture.workspace.rebase(&edited, &base, &no_resolver),
        "inside the merge commit",
    );
    fixture.workspace.rebase(&plain, &base, &no_resolver).unwrap();
    assert_eq!(fixture.inside(&["diff", "--name-only", "main", "HEAD"]), "b.txt");
}

#[test]
fn a_replay_brings_back_nothing_that_the_author_removed() {
    let fixture = Fixture::plain();
    let fix = fixture.fix("T1", &[("a.txt", "fixed\n")]).unwrap();
    let rewritten = fixture.on_main(&[("c.txt", "c\n")]);
    fixture.workspace.replay(&[fix], &rewritten, &no_resolver).unwrap();
    assert_eq!(fixture.inside(&["ls-files"]), ".gitignore\na.txt\nc.txt");
    assert_eq!(fixture.read("a.txt").unwrap(), "fixed\n");
}

#[test]
fn a_resolver_sees_no_commit_id_and_the_line_endings_stay() {
    let resolver = |conflict: &Conflict| {
        let text = "<<<<<<< base\nb\n||||||| ancestor\na\n=======\nc\n>>>>>>> pull request\n";
        assert_eq!(
            (&*conflict.path, &*conflict.text),
            ("é b/a\t.txt", &*text.replace('\n', "\r\n"))
        );
        Ok("b\nc\n".to_owned())
    };
    let (fixture, result) = rebased("é b/a\t.txt", ["a\r\n", "b\r\n", "c\r\n"], &resolver);
    assert_eq!(fixture.workspace.head().unwrap(), result.unwrap());
    assert_eq!(fixture.read("é b/a\t.txt").unwrap(), "b\r\nc\r\n");
}

#[test]
fn a_bad_resolution_blocks_and_leaves_nothing_half_done() {
    let answers = [
        ("b\n=======\nc\n".to_owned(), "conflict markers"),
        (String::new(), "nothing"),
        (made_up_token(), "a secret"),
        (Redacted::from(made_up_token()).to_string(), "a redaction mark"),
    ];
    for (answer, fault) in answers {
        let (fixture, result) = rebased("a", ["a\n", "b\n", "c\n"], &|_| Ok(answer.clone()));
        assert_blocked(result, fault);
        assert_eq!(
            (fixture.workspace.head().unwrap(), fixture.inside(&["status", "-s"])),
            (fixture.tip, "".into())
        );
    }
    assert_eq!(
        rebased("a", ["a\n", "b\n", "c\n"], &|_| Err(StepError::Waiting)).1,
        Err(StepError::Waiting)
    );
    let titled = ["a", "b", "c", "d"].map(|text| format!("Heading\n=======\n\n{text}\n"));
    rebased("a.rst", [&titled[0], &titled[1], &titled[2]], &|_| Ok(titled[3].clone())).1.unwrap();
}

#[test]
fn a_conflict_that_is_not_plain_text_on_both_sides_blocks() {
    assert_blocked(rebased("a.bin", ["a\0", "b\0", "c\0"], &no_resolver).1, "a.bin");

    let fixture = Fixture::new(&[("a", "a\n"), ("b", "b\n")], &[("a", "edited\n")]);
    fixture.repo.git(&["checkout", "--quiet", "main"]);
    fixture.repo.git(&["rm", "--quiet", "a"]);
    let base = id(&fixture.repo.commit("Remove", &[]));
    assert_blocked(fixture.workspace.rebase(&fixture.tip, &base, &no_resolver), "modify/delete");

    let fixture =
        Fixture::new(&[(".gitattributes", "a filter=made-up\n"), ("a", "1\n")], &[("a", "2\n")]);
    let base = fixture.on_main(&[("a", "3\n")]);
    assert_blocked(fixture.workspace.rebase(&fixture.tip, &base, &no_resolver), "filter");
}

#[test]
fn changelog_entries_of_both_sides_stay_under_their_headings() {
    let log =
        |entries: &str| format!("# Changes\n\n## Unreleased\n\n{entries}\n## 1.0\n\n- Start\n");
    for [ancestor, base, ours, both] in [
        [
            "- a\n",
            "- a\n- b\n- same\n",
            "- a\n- same\n- c\n  more\n",
            "- a\n- b\n- same\n- c\n  more\n",
        ],
        ["- a\n", "- a\n\n## 1.1\n\n- b\n", "- a\n- c\n", "- a\n- c\n\n## 1.1\n\n- b\n"],
        [
            "- a\n",
            "- a\n\n### Added\n\n- b\n\n### Fixed\n\n- c\n",
            "- a\n\n### Added\n\n- d\n\n### Removed\n\n- e\n",
            "- a\n\n### Added\n\n- b\n- d\n\n### Fixed\n\n- c\n\n### Removed\n\n- e\n",
        ],
    ] {
        for ending in ["\n", "\r\n"] {
            let [ancestor, base, ours, both] =
                [ancestor, base, ours, both].map(|text| log(text).replace('\n', ending));
            let (fixture, result) =
                rebased("CHANGELOG.md", [&ancestor, &base, &ours], &no_resolver);
            assert_eq!(result.map(|_| fixture.read("CHANGELOG.md").unwrap()), Ok(both));
        }
    }
    let reworded =
        rebased("CHANGELOG.md", ["- a\n", "- b\n", "- c\n"], &|_| Err(StepError::Waiting));
    assert_eq!(reworded.1, Err(StepError::Waiting));
}
