//! The job that `init` writes, run with the variables that GitLab CI would give it.

use std::fs;
use std::path::Path;

use super::*;

/// What the job printed, and its report.
fn run_job(lab: &Lab, token: Option<&str>) -> (String, Value) {
    let file: Value = serde_saphyr::from_str(
        &fs::read_to_string(lab.repo.path().join(".gitlab/peerage.yml")).unwrap(),
    )
    .unwrap();
    let job = &file["peerage"];
    let lines =
        items(job, "before_script").chain(items(job, "script")).map(|it| it.as_str().unwrap());
    let mut shell = lab.repo.command("sh");
    shell.args(["-ec", &itertools::join(lines, "\n")]);
    let installed = Path::new(env!("CARGO_BIN_EXE_peerage")).parent().unwrap();
    shell.env("PATH", format!("{}:{}", installed.display(), std::env::var("PATH").unwrap()));
    for (name, value) in job["variables"].as_object().unwrap() {
        shell.env(name, value.as_str().unwrap().replace("$CI_SERVER_URL", &lab.gitlab.url()));
    }
    shell.envs([
        ("CI_MERGE_REQUEST_PROJECT_PATH", PROJECT),
        ("CI_MERGE_REQUEST_IID", "1"),
        ("CI_JOB_TOKEN", "job"),
    ]);
    shell.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", lab.repo.git(&["rev-parse", "main"]));
    shell.env("CI_COMMIT_SHA", lab.mr.head()).envs(token.map(|it| ("GITLAB_TOKEN", it)));
    let ran = Ran::of(&mut shell).exits(0);
    let report = lab.repo.path().join(job["artifacts"]["reports"]["codequality"].as_str().unwrap());
    (ran.stdout + &ran.stderr, serde_json::from_slice(&fs::read(report).unwrap()).unwrap())
}

#[test]
fn it_gives_the_report_with_or_without_a_token() {
    let lab = Lab::new();
    lab.push(&[("key.py", &leak())]);
    let mut init = lab.repo.peerage("init --action acme/peerage@v1");
    Ran::of(init.env("GITLAB_SERVER_URL", lab.gitlab.url())).exits(0);
    assert!(!lab.repo.path().join(".github").exists());

    let (said, report) = run_job(&lab, None);
    assert!(
        said.contains("No comment is posted") && lab.gitlab.take_requests().is_empty(),
        "{said}"
    );
    let is_leak = |it: &&Value| it["check_name"] == "secret-token";
    let issue = report.as_array().unwrap().iter().find(is_leak).unwrap();
    assert_eq!(issue["location"], json!({ "path": "key.py", "lines": { "begin": 1 } }));
    assert_eq!(issue["severity"], "critical");

    let (said, with_token) = run_job(&lab, Some(&lab.gitlab.user("bot")));
    assert!(said.contains("Posted: comment") && lab.mr.notes().len() == 1, "{said}");
    assert_eq!(with_token.as_array().unwrap().iter().find(is_leak), Some(issue));
}
