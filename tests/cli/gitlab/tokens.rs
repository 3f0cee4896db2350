//! Which token goes where.

use testkit::http::{Response, Server};

use super::*;

/// How `review` ends on a server that refuses every token, and the token that it was sent.
fn attempt(repo: &Repo, variables: &[(&str, &str)]) -> (String, Option<String>) {
    let asked = Arc::new(Mutex::new(None));
    let noted = asked.clone();
    let server = Server::start(move |request| {
        assert_eq!(request.target().0, "/api/v4/projects/a%2Fb%2Fc");
        *noted.lock().unwrap() = request.header("authorization").map(str::to_owned);
        Response::empty(401)
    });
    let mut review = repo.peerage(&format!("review {}/a/b/c/-/merge_requests/1", server.url()));
    review.envs(variables.iter().map(|(name, value)| (name, value.replace("HERE", &server.url()))));
    (Ran::of(&mut review).exits(2).stderr, asked.lock().unwrap().clone())
}

#[test]
fn a_token_goes_only_to_its_own_server() {
    let (repo, token, elsewhere) =
        (Repo::new(), ("GITLAB_TOKEN", "lab"), testkit::http::closed_url());
    for address in ["GITLAB_SERVER_URL", "GITLAB_HOST", "CI_SERVER_URL"] {
        let (advice, sent) = attempt(&repo, &[token, (address, "HERE")]);
        assert!(advice.contains("set a new GITLAB_TOKEN"), "{advice}");
        assert_eq!(sent.as_deref(), Some("Bearer lab"));
    }
    for variables in [
        &[token][..],
        &[token, ("GITLAB_SERVER_URL", &elsewhere), ("CI_SERVER_URL", "HERE")],
        &[
            ("GITLAB_SERVER_URL", "HERE"),
            ("GH_TOKEN", "hub"),
            ("GITEA_TOKEN", "tea"),
            ("CI_JOB_TOKEN", "job"),
        ],
    ] {
        let (advice, sent) = attempt(&repo, variables);
        assert!(sent.is_none() && advice.contains("set GITLAB_TOKEN"), "{sent:?} {advice}");
    }
}

#[cfg(unix)]
#[test]
fn glabs_login_counts_only_if_it_is_for_that_host() {
    use std::os::unix::fs::PermissionsExt;

    let repo = Repo::new();
    let glab = repo.scratch("bin/glab");
    let path = format!("{}:{}", repo.scratch("bin").display(), std::env::var("PATH").unwrap());
    for (script, expected) in [
        (r#"[ "$4" = --host ] && echo "${GITLAB_TOKEN:-stored}""#, Some("Bearer stored")),
        ("echo for-any-host", None),
    ] {
        testkit::write(&glab, format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(&glab, std::fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(
            attempt(&repo, &[("PATH", &path), ("GITLAB_TOKEN", "lab")]).1.as_deref(),
            expected
        );
    }
}
