//! The release workflow's scripts make the files, and the action's script takes them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use testkit::Repo;

use crate::support::*;

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const COMMIT: &str = "0123456789012345678901234567890123456789";

/// The one script in `steps` that holds `words`.
fn script(steps: &Value, words: &str) -> String {
    let scripts = steps.as_array().unwrap().iter().filter_map(|step| step.get("run")?.as_str());
    scripts.into_iter().find(|script| script.contains(words)).unwrap().to_owned()
}

fn on_runner(repo: &Repo, script: &str, variables: &[(&str, &str)]) -> Ran {
    let mut bash = repo.command("bash");
    bash.args(["-eo", "pipefail", "-c", script]);
    bash.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("GITHUB_SHA", COMMIT)]);
    Ran::of(bash.envs(variables.iter().copied()))
}

/// With a program that does nothing in peerage's place, and a `gh` that publishes into a folder.
fn released() -> Repo {
    let repo = Repo::new();
    repo.write("LICENSE", "");
    repo.write("target/release/peerage", "#!/bin/sh\n");
    fs::set_permissions(
        repo.path().join("target/release/peerage"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let workflow: Value =
        serde_saphyr::from_str(include_str!("../../.github/workflows/release.yml")).unwrap();
    let steps = |job: &str| &workflow["jobs"][job]["steps"];
    let gh = r#"gh() { mkdir -p "releases/$3"; for it; do if [[ -f $it ]]; then cp "$it" "releases/$3"; fi; done; }"#;
    let all = [gh, &script(steps("build"), "tar -czf"), &script(steps("publish"), "gh release")];
    on_runner(&repo, &all.join("\n"), &[("GITHUB_REF_NAME", TAG)]).exits(0);
    repo
}

/// The step's exit code, and whether it has spared the runner a build.
fn download(repo: &Repo, reference: &str, architecture: &str) -> (Option<i32>, bool) {
    let action: Value = serde_saphyr::from_str(include_str!("../../action.yml")).unwrap();
    let temp = tempfile::tempdir().unwrap();
    let output = temp.path().join("output");
    let variables = [
        ("RELEASES", &*format!("file://{}/releases", repo.path().display())),
        ("REF", reference),
        ("RUNNER_ARCH", architecture),
        ("RUNNER_TEMP", temp.path().to_str().unwrap()),
        ("GITHUB_OUTPUT", output.to_str().unwrap()),
        ("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR")),
    ];
    let ran = on_runner(repo, &script(&action["runs"]["steps"], "SHA256SUMS"), &variables);
    let is_found = fs::read_to_string(output).is_ok_and(|it| it == "found=true\n");
    assert_eq!(is_found, temp.path().join("peerage/bin/peerage").exists());
    (ran.code, is_found)
}

#[test]
fn the_action_takes_a_binary_only_of_its_own_commit_and_with_the_right_checksum() {
    assert_eq!(download(&Repo::new(), TAG, "X64"), (Some(0), false));
    let repo = released();
    assert_eq!(download(&repo, TAG, "X64"), (Some(0), true));
    assert_eq!(download(&repo, COMMIT, "X64"), (Some(0), true));
    assert_eq!(download(&repo, "main", "X64"), (Some(0), false));
    assert_eq!(download(&repo, TAG, "ARM"), (Some(0), false));
    repo.write(&format!("releases/{TAG}/peerage-linux-x64.tar.gz"), "something else");
    assert_eq!(download(&repo, TAG, "X64"), (Some(1), false));
}
