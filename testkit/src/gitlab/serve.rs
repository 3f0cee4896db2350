//! From a request to its handler: tokens, faults and git.

use std::panic::{self, AssertUnwindSafe};

use base64::prelude::{BASE64_STANDARD, Engine};
use url::form_urlencoded;

use super::Shared;
use super::call::{Answer, Call, no_route, not_found, ok, refusal, unauthorized};
use super::state::World;
use crate::github::git;
use crate::http::{Request, Response};

pub enum Fault {
    /// The write is not applied. A 429 asks for a second's wait.
    Status(u16),
    /// It is refused as a comment on a line that is not in the diff.
    RefusedLine,
    AppliedThen502,
    AppliedThenDropped,
    /// The write is applied, the hook runs with the state unlocked, and the connection is dropped.
    AppliedThen(Box<dyn FnOnce() + Send>),
}

pub fn answer(shared: &Shared, request: &Request) -> Response {
    let handle = || match request.target().0.strip_prefix("/api/") {
        Some(route) => api(shared, route, request),
        None => repository(shared, request).unwrap_or_else(|refusal| refusal),
    };
    panic::catch_unwind(AssertUnwindSafe(handle)).unwrap_or_else(|cause| {
        let cause = cause.downcast_ref::<String>().map_or("", String::as_str);
        let mistake = format!("{} {} panicked: {cause}", request.method, request.path);
        shared.world().mistakes.push(mistake);
        refusal(500, "500 Internal Server Error")
    })
}

fn api(shared: &Shared, route: &str, request: &Request) -> Response {
    let mut world = shared.world();
    world.requests.push(format!("{} {}", request.method, request.path));
    let fault = if request.method == "GET" { None } else { world.count_write() };
    match fault {
        Some(Fault::Status(429)) => {
            return Response::text(429, "Retry later\n").header("retry-after", "1");
        }
        Some(Fault::Status(status)) => return refusal(status, &format!("{status} Refused")),
        Some(Fault::RefusedLine) => return super::position::off_the_diff(),
        _ => {}
    }
    let response = world.route(route, request).unwrap_or_else(|refusal| refusal);
    drop(world);
    match fault {
        None | Some(Fault::Status(_) | Fault::RefusedLine) => response,
        Some(Fault::AppliedThen502) => Response::text(502, "GitLab is not responding"),
        Some(Fault::AppliedThenDropped) => Response::Dropped,
        Some(Fault::AppliedThen(hook)) => {
            hook();
            Response::Dropped
        }
    }
}

impl World {
    fn count_write(&mut self) -> Option<Fault> {
        match self.fault.take()? {
            (0, fault) => Some(fault),
            (nth, fault) => {
                self.fault = Some((nth - 1, fault));
                None
            }
        }
    }

    fn route(&mut self, route: &str, request: &Request) -> Answer {
        let bearer = || request.header("authorization")?.strip_prefix("Bearer ");
        let token = request.header("private-token").or_else(bearer);
        let viewer = token.map(|token| self.bearer(token).ok_or_else(unauthorized)).transpose()?;
        let call = Call::new(&self.url, request, viewer)?;
        let segments: Vec<_> = route.split('/').map(decode).collect();
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        match (call.method.as_str(), segments.as_slice()) {
            ("POST", ["graphql"]) => self.graphql(&call),
            ("GET", ["v4", "user"]) => {
                let mut user = self.user_json(call.login()?);
                user["bot"] = false.into();
                ok(user)
            }
            (_, ["v4", "projects", name, rest @ ..]) => {
                let project = self.project(name).ok_or_else(|| not_found("Project"))?;
                self.project_route(&call, project, rest)
            }
            _ => Err(self.unknown()),
        }
    }

    /// The answer to the latest request, which has no route.
    pub fn unknown(&mut self) -> Response {
        self.mistakes.push(format!("no route for {}", self.requests.last().unwrap()));
        no_route()
    }
}

fn decode(segment: &str) -> String {
    let literal = segment.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(literal.as_bytes()).map(|(text, _)| text).collect()
}

fn repository(shared: &Shared, request: &Request) -> Answer {
    let mut world = shared.world();
    let Some((path, file)) = request.target().0[1..].split_once(".git/") else {
        world.mistakes.push(format!("no route for {} {}", request.method, request.path));
        return Err(Response::text(404, "Not Found"));
    };
    let missing = || Response::text(404, "The project you were looking for could not be found.");
    let project = world.project(path).ok_or_else(missing)?;
    let challenge = || {
        Response::text(401, "HTTP Basic: Access denied.")
            .header("www-authenticate", "Basic realm=\"GitLab\"")
    };
    let viewer = password(request).map(|token| world.bearer(&token).ok_or_else(challenge));
    let viewer = viewer.transpose()?;
    let store = world.store(project);
    let mut backend = world.git.backend(&store, file, request);
    if !request.path.ends_with("git-receive-pack") {
        drop(world);
        return Ok(git::relay(backend));
    }
    let pusher = viewer.ok_or_else(challenge)?;
    if world.access_level(project, &pusher).is_none() {
        return Err(Response::text(403, "You are not allowed to push code to this project."));
    }
    backend.env("REMOTE_USER", &pusher);
    let response = git::relay(backend);
    let tips = world.git.branches(&store);
    world.branches.retain(|(id, name), _| *id != project || tips.contains_key(name));
    for (branch, commit) in tips {
        if world.tip(project, &branch) != Some(&commit) {
            world.git.keep(&store, &commit);
            world.move_branch(project, &branch, &commit, &pusher);
        }
    }
    Ok(response)
}

fn password(request: &Request) -> Option<String> {
    let (scheme, encoded) = request.header("authorization")?.split_once(' ')?;
    let pair =
        BASE64_STANDARD.decode(encoded).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"));
    Some(String::from_utf8(pair?).ok()?.split_once(':')?.1.to_owned())
}
