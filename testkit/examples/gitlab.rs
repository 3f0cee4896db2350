//! Runs a command beside the stand-in GitLab, which has one merge request with a failed job.
//!
//! `GITLAB_SERVER_URL` names the server. `GITLAB_TOKEN` is a Developer's, and `OUTSIDER_TOKEN` is not.

use std::env;
use std::process::{Command, ExitCode};

use testkit::Repo;
use testkit::gitlab::{GitLab, PROJECT};

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().expect("a command to run");

    let repo = Repo::with_change(
        &[("count.txt", "one\ntwo\nthree\n")],
        &[("count.txt", "one\n2\nthree\nfour\n")],
    );
    let gitlab = GitLab::start();
    let mr = gitlab.open(&repo, "author", "Count further", "Three was too few.");
    mr.comment_on("author", "count.txt", 4, "Is four enough?");
    gitlab.set_job(&mr.head(), "test", "failed", "expected five\n");

    let status = Command::new(program)
        .args(arguments)
        .envs(gitlab.env(&gitlab.user("reviewer")))
        .env("OUTSIDER_TOKEN", gitlab.outsider("stranger"))
        .env("PROJECT", PROJECT)
        .env("MERGE_REQUEST", mr.iid.to_string())
        .status()
        .expect("the command starts");
    // Other clients ask for more than peerage does, and can do without it.
    for mistake in gitlab.take_mistakes() {
        eprintln!("the stand-in: {mistake}");
    }
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
