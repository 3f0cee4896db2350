//! Past a limit comes a refusal or a listed skip, within a gigabyte of memory.

use serde_json::Value;
use testkit::Repo;
use testkit::http::{Response, Server};

use crate::support::*;

const DEEP: usize = 100_000;

/// A run that goes on and on is ended by its use of the processor, however busy the machine is.
const CAPS: [&str; 4] = ["sh", "-c", "ulimit -d 1048576; ulimit -t 120; exec \"$@\"", "sh"];

fn capped(repo: &Repo, args: &str) -> Ran {
    Ran::of(&mut under(&CAPS, &repo.peerage(&format!("review {args} --format json"))))
}

fn with_files(files: &[(&str, String)]) -> Repo {
    let repo = Repo::with_change(&[], &[]);
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo
}

/// The run on a patch that consists of `parts`.
fn of_patch(parts: impl IntoIterator<Item = String>) -> Ran {
    let repo = Repo::new();
    std::fs::write(repo.scratch("a.patch"), String::from_iter(parts)).unwrap();
    capped(&repo, "--diff ../a.patch --only size")
}

fn reasons(report: &Value) -> Vec<&str> {
    let unread = items(report, "files").filter(|file| file["reviewed"] == false);
    unread.map(|file| file["reason"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_file_that_is_too_large_or_too_long_is_listed_and_the_rest_is_read() {
    let line = "x".repeat(50_000_000);
    let repo =
        with_files(&[("a.txt", line.clone()), ("b.txt", "\n".repeat(500_001)), ("c.py", leak())]);
    let local = capped(&repo, "--local").exits(0).json();
    repo.commit("Add", &[]);
    for report in [local, capped(&repo, "main...topic").exits(0).json()] {
        assert_eq!(reasons(&report), ["larger than 8 MiB or 500000 lines"; 2]);
        assert_eq!(findings(&report), ["secret-token c.py:1"]);
    }

    let far_down = "--- a/b\n+++ b/b\n@@ -4000000000 +4000000000 @@\n-a\n+b\n".to_owned();
    let patched = of_patch([format!("--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+{line}\n"), far_down]);
    assert_eq!(reasons(&patched.exits(0).json()), ["larger than 8 MiB or 500000 lines"; 2]);
}

#[test]
fn settings_that_are_too_large_are_not_taken_for_none() {
    let repo = with_files(&[(".peerage.toml", "#".repeat((8 << 20) + 1))]);
    capped(&repo, "--local").fails(2, ".peerage.toml is larger than 8 MiB");
    repo.commit("Set it up", &[]);
    repo.commit("Add", &[("a.py", "a = 1\n")]);
    capped(&repo, "--commit HEAD").fails(2, "is larger than 8 MiB");
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_change_that_is_too_large_in_all_is_incomplete() {
    let names = Vec::from_iter((10..30).map(|number| format!("{number}.txt")));
    let large = "x".repeat(8 << 20);
    let repo = with_files(&Vec::from_iter(names.iter().map(|name| (name.as_str(), large.clone()))));
    let local = capped(&repo, "--local --only size");
    repo.commit("Add", &[]);
    let far_down = |name| format!("--- a/{name}\n+++ b/{name}\n@@ -499999 +499999 @@\n-a\n+b\n");
    let patched = of_patch(names.iter().take(8).map(far_down));
    for ran in [local, capped(&repo, "main...topic --only size"), patched] {
        let report = ran.exits(3).json();
        assert_eq!(reasons(&report).len(), 4, "{report:#}");
        assert!(reasons(&report)[0].contains("128 MiB or 4000000 lines in all"));
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn too_many_files_and_too_long_a_patch_are_refused() {
    let file = |number| format!("diff --git a/{number} b/{number}\nnew file mode 100644\n");
    of_patch((0..50_001).map(file)).fails(2, "the change has 50001 files, and the limit is 50000");
    of_patch(["\n".repeat(4_000_001)]).fails(2, "over 4000000 lines");
    of_patch(["x".repeat((64 << 20) + 1)]).fails(2, "larger than 64 MiB");
}

#[test]
fn deep_nesting_in_a_manifest_or_a_workflow_is_named() {
    let brackets = "[".repeat(DEEP) + &"]".repeat(DEEP);
    let step = "jobs:\n  a:\n    steps:\n      - run: echo ${{ github.event.issue.title }}\n";
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(9));
    let aliases = "a0: &a0 x\n".to_owned() + &String::from_iter((0..20).map(level));
    let entity = format!("<!DOCTYPE p [<!ENTITY a \"{}\">]>", "x".repeat(1 << 20));
    let files = [
        ("json/package.json", format!("{{\"a\": {brackets}}}")),
        ("toml/Cargo.toml", format!("a = {brackets}")),
        ("toml/pyproject.toml", "a.".repeat(DEEP) + "a = 1"),
        ("xml/pom.xml", format!("{entity}<project>{}</project>", "&a;".repeat(DEEP))),
        ("many/requirements.txt", (0..5001).map(|number| format!("p{number}\n")).collect()),
        ("yaml/pnpm-lock.yaml", "- ".repeat(DEEP)),
        (".github/workflows/flow.yml", format!("{step}x: {brackets}")),
        (".github/workflows/block.yml", format!("{step}x:\n{}", "- ".repeat(DEEP))),
        (".github/workflows/aliases.yml", format!("{step}{aliases}")),
    ];
    let repo = with_files(&files);
    repo.write("yaml/package.json", r#"{"dependencies": {"a": "1.0.0"}}"#);
    let obstacles = capped(&repo, "--local").exits(0).json()["obstacles"].to_string();
    files.iter().for_each(|(path, _)| assert!(obstacles.contains(path), "{path}: {obstacles}"));

    repo.write(".peerage.toml", format!("a = {brackets}"));
    capped(&repo, "--local").fails(2, ".peerage.toml, line 1");
}

#[test]
fn deep_nesting_in_code_and_prose_is_read_as_text() {
    let texts = [
        ("a.py", "x = ".to_owned() + &"(".repeat(DEEP) + &")".repeat(DEEP)),
        ("a.go", "x = ".to_owned() + &"(".repeat(DEEP) + &")".repeat(DEEP)),
        ("a.js", "{[(".repeat(DEEP / 3)),
        ("a.rs", format!("m!({});", ",".repeat(DEEP))),
        ("a.ts", "<".repeat(DEEP)),
        ("pom.xml", "<a>".repeat(DEEP) + &"</a>".repeat(DEEP)),
        ("README.md", "> ".repeat(DEEP) + &"[".repeat(DEEP)),
        ("CHANGELOG.md", "- ".repeat(DEEP)),
    ];
    let files = texts.map(|(path, text)| (path, format!("{}{text}\n", leak())));
    let report = capped(&with_files(&files), "--local").exits(0).json();
    let leaks = findings(&report).into_iter().filter(|it| it.starts_with("secret-token"));
    assert_eq!(leaks.count(), files.len());
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_flood_of_findings_is_cut_with_a_count() {
    let leaks = (0..2500).map(|number| leak().replace("2eG7", &format!("{number:04}"))).collect();
    let report = capped(&with_files(&[("a.py", leaks)]), "--local --only secrets").exits(0).json();
    assert_eq!(findings(&report).len(), 2000);
    assert!(report["obstacles"].to_string().contains("Only 2000 of the 2500 findings"));
}

#[test]
fn a_model_that_never_stops_or_never_starts_fails_the_review() {
    let repo = with_files(&[("a.py", leak())]);
    for (response, timeout, cause) in
        [(Response::Endless, "5m", "over 4 MB"), (Response::Silent, "200ms", "--model-timeout")]
    {
        let server = Server::start(move |_| response.clone());
        let model = format!("--model openai/m --model-url {}", server.url());
        let report = capped(&repo, &format!("{model} --model-timeout {timeout}")).exits(3).json();
        assert!(lens(&report, "bugs")["reason"].to_string().contains(cause), "{report:#}");
        assert_eq!(findings(&report), ["secret-token a.py:1"]);
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_forge_that_never_stops_or_never_starts_ends_the_run() {
    for (response, cause) in [(Response::Endless, "too large"), (Response::Silent, "timeout")] {
        let (repo, server) = (Repo::new(), Server::start(move |_| response.clone()));
        let mut command = repo.peerage("review acme/widgets#1");
        for address in ["GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL"] {
            command.env(address, server.url());
        }
        Ran::of(&mut under(&CAPS, command.env("GH_TOKEN", "any"))).fails(3, cause);
    }
}
