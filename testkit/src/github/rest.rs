//! The REST routes.

mod ci;
mod reading;
mod shapes;
mod writing;

use serde_json::{Value, json};

use super::account::{Scope, Viewer, is_bot};
use super::refusal::Refusal;
use super::serve::REST;
use super::state::{Comment, PullRequest, World};
use super::{NAME, OWNER, REPOSITORY, account};
use crate::http::{Request, Response};

type Answer = Result<Response, Refusal>;

struct Call<'a> {
    world: &'a mut World,
    viewer: &'a Viewer,
    request: &'a Request,
    body: Value,
}

pub fn answer(world: &mut World, viewer: &Viewer, request: &Request) -> Answer {
    let path = by_name(request.target().0);
    let path = path.strip_prefix(REST).ok_or_else(Refusal::not_found)?;
    let mut call = Call { world, viewer, request, body: request.json() };
    match (request.method.as_str(), &path.split('/').skip(1).collect::<Vec<_>>()[..]) {
        ("GET", ["user"]) if is_bot(&viewer.login) => {
            Err(Refusal::new(403, viewer.not_accessible()))
        }
        ("GET", ["user"]) => Ok(call.one(&call.world.rest_profile(&viewer.login))),
        ("GET", ["installation", "repositories"]) if is_bot(&viewer.login) => {
            let all = [call.world.rest_repository(OWNER)];
            Ok(call.one(&json!({ "total_count": 1, "repositories": all })))
        }
        (_, ["repos", owner, name, ..]) if !call.world.shows(viewer, owner, name) => {
            Err(Refusal::not_found())
        }
        ("GET", ["repos", owner, _]) => Ok(call.repository(owner)),
        ("GET", ["repos", OWNER, NAME, route @ ..]) => call.read(route),
        (_, ["repos", OWNER, NAME, ..]) if viewer.scope == Scope::Read => {
            Err(Refusal::forbidden(viewer.not_accessible(), "pull_requests=write"))
        }
        (method, ["repos", OWNER, NAME, route @ ..]) => call.write(method, route),
        ("GET", ["repos", _, _, "pulls"]) => Ok(call.one(&json!([]))),
        _ => Err(Refusal::not_found()),
    }
}

/// The path as GitHub gives it in links and redirects.
pub fn by_id(path: &str) -> String {
    let (named, numbered) = prefixes();
    path.replacen(&named, &numbered, 1)
}

pub fn by_name(path: &str) -> String {
    let (named, numbered) = prefixes();
    path.replacen(&numbered, &named, 1)
}

fn prefixes() -> (String, String) {
    (format!("/repos/{REPOSITORY}"), format!("/repositories/{}", account::id(REPOSITORY)))
}

impl Call<'_> {
    /// With what the viewer may do there. A person's token is a classic one, which shows its scopes.
    fn repository(&self, owner: &str) -> Response {
        let Viewer { login, scope } = self.viewer;
        let mut repository = self.world.rest_repository(owner);
        if self.viewer.is_anonymous() || is_bot(login) {
            return self.one(&repository);
        }
        let push = owner == login || self.world.has_access(login);
        repository["permissions"] = json!({ "admin": false, "pull": true, "push": push });
        let scopes = if *scope == Scope::Read { "read:org" } else { "read:org, repo" };
        self.one(&repository).header("x-oauth-scopes", scopes)
    }

    fn pull(&self, number: &str) -> Result<&PullRequest, Refusal> {
        self.world.pulls.get(&id(number)?).ok_or_else(Refusal::not_found)
    }

    /// A comment of a conversation, with its pull request's number.
    fn issue_comment(&self, text: &str) -> Result<(u64, &Comment), Refusal> {
        let id = id(text)?;
        let mut pulls = self.world.pulls.values();
        let found =
            pulls.find_map(|pull| Some((pull.number, pull.comments.iter().find(|c| c.id == id)?)));
        found.ok_or_else(Refusal::not_found)
    }

    /// A comment of a thread, with its pull request.
    fn review_comment(&self, text: &str) -> Result<(&PullRequest, &Comment), Refusal> {
        let id = id(text)?;
        let found = self.world.pulls.values().find_map(|pull| {
            let mut comments = pull.threads_for(&self.viewer.login).flat_map(|it| &it.comments);
            Some((pull, comments.find(|comment| comment.id == id)?))
        });
        found.ok_or_else(Refusal::not_found)
    }
}

fn id(text: &str) -> Result<u64, Refusal> {
    text.parse().map_err(|_| Refusal::not_found())
}
