use std::fs;

use testkit::Repo;

use crate::support::*;

#[test]
fn it_writes_at_the_root_and_keeps_what_exists() {
    let repo = Repo::new();
    repo.write("src/a.py", "");
    repo.write(".peerage.toml", "# mine\n");
    let first = repo.run("-C src init").exits(0).stdout;
    assert!(
        first.contains(".peerage.toml, which exists") && first.contains("replace OWNER/"),
        "{first}"
    );
    let read = |path| fs::read_to_string(repo.path().join(path)).unwrap();
    assert_eq!(read(".peerage.toml"), "# mine\n");
    assert_eq!(
        read(".github/workflows/peerage.yml"),
        include_str!("../../docs/workflows/peerage.yml")
    );
    assert!(items(&repo.report("init"), "files").all(|file| file["written"] == false));
}

#[test]
fn the_settings_load_as_they_are_and_with_every_example_switched_on() {
    let repo = Repo::new();
    repo.run("init").exits(0);
    repo.run("review --local").exits(0);
    let text = fs::read_to_string(repo.path().join(".peerage.toml")).unwrap();
    repo.write(".peerage.toml", text.replace("\n# ", "\n"));
    let report = repo.report("review --local");
    assert_eq!(lens(&report, "tactical-ddd")["reason"], "left out by flags or settings");
}

#[test]
fn skills_go_where_agents_look_and_an_edited_one_is_kept() {
    let repo = Repo::new();
    repo.run("init --skills").exits(0);
    let counts = [".agents/skills", ".claude/skills", ".github"]
        .map(|it| files_in(&repo.path().join(it)).len());
    assert_eq!(counts, [4, 4, 0]);
    repo.write(".agents/skills/peerage-panel/SKILL.md", "mine");
    let again = repo.run("init --skills").exits(0).stdout;
    assert_eq!((again.matches("Kept").count(), again.matches("It differs").count()), (8, 1));
}

#[test]
fn only_skills_in_a_named_folder_need_no_repository() {
    let repo = Repo::new();
    Ran::of(repo.peerage("init").current_dir(repo.home())).fails(2, "not a git repository");
    Ran::of(repo.peerage("init --skills mine").current_dir(repo.home())).exits(0);
    assert_eq!(files_in(&repo.home().join("mine")).len(), 4);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link() {
    let repo = Repo::new();
    std::os::unix::fs::symlink(repo.scratch("outside"), repo.path().join(".peerage.toml")).unwrap();
    repo.run("init").exits(0);
    assert!(!repo.scratch("outside").exists());
}

#[test]
fn the_workflows_name_the_action_and_pass_our_own_review() {
    let action = format!("acme/peerage@{}", "1a".repeat(20));
    for (flags, workflows) in [(String::new(), 1), (format!("--action {action} --inline"), 2)] {
        let repo = Repo::new();
        repo.run(&format!("init {flags}")).exits(0);
        assert_eq!(findings(&repo.report("review --local --skip description,changelog")), [""; 0]);
        let files = files_in(&repo.path().join(".github"));
        let texts: Vec<_> = files.iter().map(|it| fs::read_to_string(it).unwrap()).collect();
        let is_filled_in = |text: &String| text.contains(&action) && text.contains("inline: true");
        assert_eq!((texts.len(), texts.iter().all(is_filled_in)), (workflows, workflows == 2));
    }
    Repo::new().run("init --action peerage").fails(2, "such as acme/peerage@");
}

#[cfg(unix)]
#[test]
fn at_a_terminal_it_asks_for_the_action_and_offers_comments_on_lines() {
    let repo = Repo::new();
    let mut terminal = testkit::Pty::spawn(repo.peerage("init"));
    for (question, answer) in
        [("take peerage from", "here"), ("Please write", "acme/peerage@v1"), ("on its line?", "y")]
    {
        terminal.expect(question);
        terminal.send(answer);
    }
    assert_eq!(terminal.finish().0, 0);
    let text = fs::read_to_string(repo.path().join(".github/workflows/peerage.yml")).unwrap();
    assert!(text.contains("uses: acme/peerage@v1\n") && text.contains("inline: true"), "{text}");
}
