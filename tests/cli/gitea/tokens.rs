//! Which token goes where. These need no real server: theirs refuse every token, and note it.

use testkit::http::{Response, Server};

use super::*;

/// How `review` ends on the pull request at `path`, and the path and token of what it asked first.
fn attempt(path: &str, variables: &[(&str, &str)]) -> (String, Option<String>) {
    let asked = Arc::new(Mutex::new(None));
    let noted = asked.clone();
    let server = Server::start(move |request| {
        let token = request.header("authorization").unwrap_or_default();
        noted.lock().unwrap().get_or_insert(format!("{} {token}", request.target().0));
        Response::empty(401)
    });
    let repo = Repo::new();
    let mut review = repo.peerage(&format!("review {}{path}", server.url()));
    review.envs(variables.iter().map(|(name, value)| (name, value.replace("HERE", &server.url()))));
    (Ran::of(&mut review).exits(2).stderr, asked.lock().unwrap().clone())
}

const ON_GITEA: &str = "/tea/a/b/pulls/1";
const GITHUBS: [(&str, &str); 3] =
    [("GH_TOKEN", "hub"), ("GITHUB_TOKEN", "hub"), ("GH_ENTERPRISE_TOKEN", "hub")];

#[test]
fn a_token_goes_only_to_its_own_forge() {
    let (server, token) = (("GITEA_SERVER_URL", "HERE/tea"), ("GITEA_TOKEN", "tea"));
    let (advice, asked) = attempt(ON_GITEA, &[&GITHUBS[..], &[server, token]].concat());
    assert_eq!(asked.unwrap(), "/tea/api/v1/repos/a/b/pulls/1 Bearer tea");
    assert!(advice.contains("set a new GITEA_TOKEN") && !advice.contains("gh auth"), "{advice}");

    for (path, variables, expected) in [
        (ON_GITEA, [&GITHUBS[..], &[server]].concat(), "set GITEA_TOKEN"),
        (ON_GITEA, vec![token], "set GITEA_SERVER_URL"),
        ("/a/b/pulls/1", vec![server, token], "set GITEA_SERVER_URL"),
        ("/a/b/pull/1", vec![server, token, ("GITHUB_SERVER_URL", "HERE")], "set GH_TOKEN"),
    ] {
        let (advice, asked) = attempt(path, &variables);
        assert!(asked.is_none() && advice.contains(expected), "{asked:?} {advice}");
    }
}

#[test]
fn the_token_of_a_run_of_its_actions_is_giteas() {
    for flag in ["GITEA_ACTIONS", "FORGEJO_ACTIONS"] {
        let run = [(flag, "true"), ("GITHUB_TOKEN", "run")];
        let (_, asked) =
            attempt(ON_GITEA, &[&run[..], &[("GITHUB_SERVER_URL", "HERE/tea")]].concat());
        assert_eq!(asked.unwrap(), "/tea/api/v1/repos/a/b/pulls/1 Bearer run");
        let (advice, asked) = attempt("/a/b/pull/1", &[&run[..], &[("GH_HOST", "HERE")]].concat());
        assert!(asked.is_none() && advice.contains("there is no token"), "{asked:?} {advice}");
    }
}
