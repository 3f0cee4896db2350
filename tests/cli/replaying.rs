use serde_json::json;
use testkit::Repo;

use crate::support::{Peerage, items, leak, token};

/// A first commit, and then a clean change, a merged leak, a squashed open fence and a large one.
fn history() -> Repo {
    let repo = Repo::new();
    repo.commit("Start", &[("README.md", "Hello\n")]);
    repo.commit("Add a limit", &[("app.py", "limit = 1\n")]);
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    repo.commit("Try a key", &[("keys.py", &leak())]);
    repo.commit("Raise the limit", &[("app.py", "limit = 2\n")]);
    repo.git(&["checkout", "--quiet", "main"]);
    let message = "Merge pull request #7 from someone/topic\n\nSign in to the service";
    repo.git(&["merge", "--quiet", "--no-ff", "-m", message, "topic"]);
    repo.commit("Show how to run it (#8)", &[("README.md", "Hello\n```sh\nrun\n")]);
    let table: String = (0..500).map(|n| format!("row_{n} = {n}\n")).collect();
    repo.commit("Add the table", &[("table.py", &table)]);
    repo
}

#[test]
fn each_rule_is_shown_with_what_it_said_and_nothing_is_written() {
    let repo = history();
    let flags = "--only bugs,docs,size --model openai/unused";
    let text = repo.run(&format!("replay {flags}")).exits(0).stdout;
    let markdown = repo.run(&format!("replay {flags} --format markdown")).exits(0).stdout;
    let ids = repo.git(&["log", "--format=%h", "--abbrev=9"]);
    let shown = ids.lines().fold(text + "\n" + &markdown, |text, id| text.replace(id, "COMMIT"));
    insta::assert_snapshot!(shown);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    assert_eq!(std::fs::read_dir(repo.home()).map_or(0, Iterator::count), 0);
}

#[test]
fn a_merge_is_one_change_and_size_is_counted_apart() {
    let repo = history();
    let replay = repo.report("replay");
    let totals = json!({ "changes": 4, "blocked": 1, "with_findings": 2, "too_large": 1 });
    assert_eq!(replay["totals"], totals);
    let merge = &replay["changes"][2];
    assert_eq!(merge["title"], "Sign in to the service");
    assert_eq!(merge["findings"][0]["path"], "keys.py");
    assert_eq!(replay["rules"][0]["id"], merge["findings"][0]["rule"]);
    assert!(!replay.to_string().contains(&token()));
    let schema = serde_json::from_str(include_str!("../../docs/schema/replay.json")).unwrap();
    jsonschema::validate(&schema, &replay).unwrap();

    assert_eq!(repo.report("replay HEAD~2 --last 1")["changes"], json!([merge]));
    repo.run("replay --fail-on must --skip size").exits(1);
    repo.run("replay --fail-on must --skip size --last 2").exits(0);
}

#[test]
fn uncommitted_settings_judge_every_change() {
    let repo = history();
    repo.write(".peerage.toml", "ignore.rules = ['unclosed-fence']\nthresholds.size_limit = 600\n");
    let replay = repo.report("replay");
    assert_eq!(replay["totals"]["with_findings"], 1);
    assert_eq!(replay["totals"]["too_large"], 0);
    assert!(items(&replay, "rules").all(|rule| rule["id"] != "unclosed-fence"));

    repo.write(".peerage.toml", "ignore.rules = ['unclosed-fance']\n");
    repo.run("replay").fails(2, "unclosed-fence");
}

#[test]
fn a_saved_replay_is_no_part_of_a_local_change() {
    let repo = history();
    for format in ["text", "markdown", "json"] {
        repo.write(format, repo.run(&format!("replay --last 1 --format {format}")).stdout);
    }
    assert_eq!(repo.report("review --local")["files"], json!([]));
}

#[test]
fn what_cannot_be_replayed_is_said() {
    let repo = history();
    repo.run("replay nowhere").fails(2, "names no commit");
    repo.run("replay HEAD~4").fails(2, "no commit with a parent");
    repo.run("replay --only craft").fails(2, "has checks");
    repo.run("replay --format sarif").fails(2, "another --format");

    let (url, clone) = (format!("file://{}", repo.path().display()), repo.scratch("shallow"));
    repo.git(&["clone", "--quiet", "--depth=2", &url, clone.to_str().unwrap()]);
    let shallow = repo.report(&format!("-C {} replay", clone.display()));
    assert_eq!(shallow["totals"]["changes"], 1);
    assert!(shallow["obstacles"][0].as_str().unwrap().contains("--unshallow"));

    let blob = repo.git(&["rev-parse", "HEAD:table.py"]);
    let (folder, name) = blob.trim().split_at(2);
    std::fs::remove_file(repo.path().join(".git/objects").join(folder).join(name)).unwrap();
    let damaged = repo.run("replay").exits(3).stdout;
    assert!(damaged.contains("table.py: its content is missing"), "{damaged}");
}
