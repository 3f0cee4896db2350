//! The way of a request: hooks and faults, the checks on every request, then git, REST or GraphQL.

use std::panic::{self, AssertUnwindSafe};

use super::account::Viewer;
use super::fault::{self, Effect};
use super::refusal::Refusal;
use super::state::World;
use super::{Shared, git, graphql, meanwhile, published, push, rest};
use crate::http::{Request, Response};

pub const GRAPHQL: &str = "/api/graphql";
pub const REST: &str = "/api/v3";

pub fn answer(shared: &Shared, request: &Request) -> Response {
    let serve = if request.path.starts_with("/api/") { api } else { git };
    // A panic on this thread would look to the client like a dropped connection, which it may survive.
    panic::catch_unwind(AssertUnwindSafe(|| serve(shared, request))).unwrap_or_else(|_| {
        shared.world().mistakes.push(format!("{} {} panicked", request.method, request.path));
        Response::Dropped
    })
}

fn api(shared: &Shared, request: &Request) -> Response {
    shared.world().requests.push(request.clone());
    with_traps(shared, request, |broken| {
        meanwhile::pass_time(shared, request);
        let response = route(&mut shared.world(), request, broken);
        let response = response.unwrap_or_else(Refusal::response);
        published::record(request, &response);
        response
    })
}

/// The world is unlocked while hooks run, so that they can act on it.
fn with_traps(
    shared: &Shared,
    request: &Request,
    apply: impl FnOnce(Option<&str>) -> Response,
) -> Response {
    let url = shared.world().url.clone();
    let effects = fault::spring(&mut shared.world().traps, request);
    let (mut fault, mut afterwards) = (None, Vec::new());
    for effect in effects {
        match effect {
            Effect::Before(hook) => hook(),
            Effect::After(hook) => afterwards.push(hook),
            Effect::Fault(due) => fault = Some(due),
        }
    }
    let response = match fault {
        Some(fault) => fault.answer(request, &url, apply),
        None => apply(None),
    };
    afterwards.iter().for_each(|hook| hook());
    response
}

fn route(world: &mut World, request: &Request, broken: Option<&str>) -> Result<Response, Refusal> {
    if let Some(answer) = world.answer_app(request) {
        return answer;
    }
    let viewer = admit(world, request)?;
    match (request.method.as_str(), request.path.as_str()) {
        ("POST", GRAPHQL) => Ok(graphql::answer(world, &viewer, &request.json(), broken)),
        _ => rest::answer(world, &viewer, request),
    }
}

fn admit(world: &World, request: &Request) -> Result<Viewer, Refusal> {
    if request.header("user-agent").is_none_or(str::is_empty) {
        return Err(Refusal::new(403, "Please make sure your request has a User-Agent header"));
    }
    if request.header("x-github-api-version").is_some_and(|version| version != "2022-11-28") {
        return Err(Refusal::new(400, "Unsupported 'X-GitHub-Api-Version' header"));
    }
    let viewer = world.identify(request)?;
    if viewer.is_anonymous() && (request.method != "GET" || request.path.ends_with("/v3/user")) {
        return Err(Refusal::new(401, "Requires authentication"));
    }
    Ok(viewer)
}

/// Git's own requests.
fn git(shared: &Shared, request: &Request) -> Response {
    let ["", owner, name, file] = request.target().0.splitn(4, '/').collect::<Vec<_>>()[..] else {
        return Response::empty(404);
    };
    let challenge = || Response::empty(401).header("www-authenticate", "Basic realm=\"GitHub\"");
    let world = shared.world();
    let Ok(viewer) = world.identify(request) else { return challenge() };
    if !world.shows(&viewer, owner, name.trim_end_matches(".git")) {
        return if viewer.is_anonymous() { challenge() } else { Response::empty(404) };
    }
    if world.lacks_contents(request) {
        return Response::empty(403);
    }
    let mut backend = world.git.backend(owner, file, request);
    if request.path.ends_with(push::SERVICE) {
        if viewer.is_anonymous() {
            return challenge();
        } else if !world.may_push(&viewer, owner) {
            return push::denied(&viewer, owner);
        }
        backend.env("REMOTE_USER", &viewer.login);
    }
    drop(world);
    if push::is_delivery(request) {
        with_traps(shared, request, |_| shared.world().receive(owner, &viewer, backend))
    } else {
        git::relay(backend)
    }
}
