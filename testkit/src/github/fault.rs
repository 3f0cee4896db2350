//! Things that go wrong, or happen meanwhile, when a chosen request arrives.

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::json;

use super::refusal::Refusal;
use super::{push, rest, serve};
use crate::http::{Request, Response};

/// Picks the next API request of a kind. A REST one is known by a part of its path.
#[derive(Clone, Debug)]
pub struct On {
    kind: Kind,
    part: String,
    skip: usize,
    times: usize,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Any,
    Write,
    Push,
    GraphQl,
    Rest(&'static str),
}

impl On {
    fn new(kind: Kind, part: &str) -> Self {
        Self { kind, part: part.to_owned(), skip: 0, times: 1 }
    }

    pub fn any() -> Self {
        Self::new(Kind::Any, "")
    }

    /// A mutation, or a REST request other than GET.
    pub fn write() -> Self {
        Self::new(Kind::Write, "")
    }

    /// A git push, at the moment when its commits arrive. No other kind picks one.
    pub fn push() -> Self {
        Self::new(Kind::Push, "")
    }

    /// A query or mutation whose text holds `part`.
    pub fn graphql(part: &str) -> Self {
        Self::new(Kind::GraphQl, part)
    }

    pub fn get(part: &str) -> Self {
        Self::new(Kind::Rest("GET"), part)
    }

    pub fn post(part: &str) -> Self {
        Self::new(Kind::Rest("POST"), part)
    }

    pub fn patch(part: &str) -> Self {
        Self::new(Kind::Rest("PATCH"), part)
    }

    pub fn delete(part: &str) -> Self {
        Self::new(Kind::Rest("DELETE"), part)
    }

    /// Lets this many pass first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Up to this many in a row.
    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    fn matches(&self, request: &Request) -> bool {
        let body = request.json();
        let query = body["query"].as_str().filter(|_| request.path == serve::GRAPHQL);
        match (self.kind, query) {
            (kind, _) if push::is_delivery(request) => matches!(kind, Kind::Push),
            (Kind::Any, _) => true,
            (Kind::Write, Some(query)) => query.lines().any(|l| l.trim().starts_with("mutation")),
            (Kind::Write, None) => request.method != "GET",
            (Kind::GraphQl, Some(query)) => query.contains(&self.part),
            (Kind::Rest(method), None) => {
                request.method == method && request.path.contains(&self.part)
            }
            (Kind::Push, _) | (Kind::GraphQl, None) | (Kind::Rest(_), Some(_)) => false,
        }
    }
}

/// Unless its name says so, the request is not applied.
#[derive(Clone, Debug)]
pub enum Fault {
    Status(u16),
    /// 403, for want of a permission.
    Forbidden,
    /// A 422 with this text.
    Unprocessable(&'static str),
    Dropped,
    AppliedThen502,
    AppliedThenDropped,
    /// None remain until this many seconds from now: 403 in REST, and 200 in GraphQL.
    PrimaryLimit(u64),
    /// 403, with this `retry-after`.
    SecondaryLimit(u64),
    /// GraphQL answers, but each field of this name is null and has an error.
    Partial(&'static str),
    /// 307, to the repository's address by id where the path has one.
    Redirect,
    Reply(Response),
}

impl Fault {
    /// The reply, for which `apply` may be called with a GraphQL field to break.
    pub(super) fn answer(
        self,
        request: &Request,
        url: &str,
        apply: impl FnOnce(Option<&str>) -> Response,
    ) -> Response {
        match self {
            Self::Status(status) => Refusal::new(status, "Something went wrong").response(),
            Self::Forbidden => {
                let message = "Resource not accessible by integration".to_owned();
                Refusal::forbidden(message, "pull_requests=write").response()
            }
            Self::Unprocessable(text) => Refusal::unprocessable(text).response(),
            Self::Dropped => Response::Dropped,
            Self::AppliedThen502 => {
                apply(None);
                Refusal::new(502, "Server Error").response()
            }
            Self::AppliedThenDropped => {
                apply(None);
                Response::Dropped
            }
            Self::PrimaryLimit(seconds) => primary_limit(request, seconds),
            Self::SecondaryLimit(seconds) => {
                let refusal = Refusal::new(403, "You have exceeded a secondary rate limit.");
                refusal.response().header("retry-after", &seconds.to_string())
            }
            Self::Partial(field) => apply(Some(field)),
            Self::Redirect => {
                let location = format!("{url}{}", rest::by_id(&request.path));
                Response::empty(307).header("location", &location)
            }
            Self::Reply(response) => response,
        }
    }
}

fn primary_limit(request: &Request, seconds: u64) -> Response {
    let message = "API rate limit exceeded";
    let response = if request.path == serve::GRAPHQL {
        let error =
            json!({ "type": "RATE_LIMIT", "code": "graphql_rate_limit", "message": message });
        Response::json(200, &json!({ "errors": [error] }))
    } else {
        Refusal::new(403, message).response()
    };
    let reset = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + seconds;
    response.header("x-ratelimit-remaining", "0").header("x-ratelimit-reset", &reset.to_string())
}

type Hook = Arc<dyn Fn() + Send + Sync>;

pub(super) fn hook(once: impl FnOnce() + Send + 'static) -> Hook {
    let once = Mutex::new(Some(once));
    Arc::new(move || {
        if let Some(run) = once.lock().unwrap().take() {
            run();
        }
    })
}

#[derive(Clone)]
pub(super) enum Effect {
    Fault(Fault),
    Before(Hook),
    After(Hook),
}

pub(super) struct Trap {
    on: On,
    effect: Effect,
    sprung: bool,
}

impl Trap {
    pub fn new(on: On, effect: Effect) -> Self {
        Self { on, effect, sprung: false }
    }

    pub fn complaint(&self) -> Option<String> {
        (!self.sprung).then(|| format!("no request met the fault or hook {:?}", self.on))
    }
}

/// Every hook that is due, and the first fault: a second one waits for the next request.
pub(super) fn spring(traps: &mut [Trap], request: &Request) -> Vec<Effect> {
    let (mut due, mut faulted) = (Vec::new(), false);
    for trap in traps.iter_mut().filter(|trap| trap.on.times > 0 && trap.on.matches(request)) {
        let is_fault = matches!(trap.effect, Effect::Fault(_));
        if trap.on.skip > 0 {
            trap.on.skip -= 1;
        } else if !(is_fault && faulted) {
            faulted |= is_fault;
            trap.on.times -= 1;
            trap.sprung = true;
            due.push(trap.effect.clone());
        }
    }
    due
}
