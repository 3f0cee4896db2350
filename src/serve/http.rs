//! The routes. Anyone can reach them, so connections, bytes and time are all bounded.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use super::database::execute;
use super::job::{Pull, Trigger};
use super::service::Service;
use super::{queue, review, trigger};
use crate::forge::webhook::Event;
use crate::repo::change::ForgeKind;
use crate::support::net;

/// The events that we read take some tens of kilobytes, and a few hundred at worst.
const MAX_BODY_BYTES: usize = 2 << 20;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// For the head, for the body, and for a connection that is idle.
const MAX_READING_TIME: Duration = Duration::from_secs(10);
/// A forge waits ten seconds for its answer.
const MAX_STORING_TIME: Duration = Duration::from_secs(8);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Half the usual limit on open files, which reviews need too.
static CONNECTIONS: Semaphore = Semaphore::const_new(512);
static ACKNOWLEDGEMENTS: Semaphore = Semaphore::const_new(8);
/// For all the bodies that are in memory together.
static BODY_MEMORY: Semaphore = Semaphore::const_new(64 << 20);

/// What became of a delivery. The forge shows the words to whoever set up the hook.
#[derive(Clone, Copy)]
enum DeliveryOutcome {
    Queued,
    Ignored,
    Malformed,
    Unsigned,
    NotAllowed,
    NoSuchForge,
    TooSlow,
    TooLarge,
    Unavailable,
}

impl DeliveryOutcome {
    /// The status, a label for metrics, and words.
    fn parts(self) -> (StatusCode, &'static str, &'static str) {
        use StatusCode as Status;
        match self {
            Self::Queued => (Status::ACCEPTED, "queued", "A job is queued."),
            Self::Ignored => (Status::OK, "ignored", "This calls for no review."),
            Self::Malformed => {
                (Status::BAD_REQUEST, "malformed", "This is not the event that its header names.")
            }
            Self::Unsigned => (
                Status::UNAUTHORIZED,
                "unsigned",
                "The signature does not fit; give the hook the secret in PEERAGE_WEBHOOK_SECRET.",
            ),
            Self::NotAllowed => {
                (Status::FORBIDDEN, "not_allowed", "This owner is not served; add it to --allow.")
            }
            Self::NoSuchForge => (
                Status::NOT_FOUND,
                "no_such_forge",
                "The service has no token for this kind of forge.",
            ),
            Self::TooSlow => {
                (Status::REQUEST_TIMEOUT, "too_slow", "The body did not arrive in time.")
            }
            Self::TooLarge => (
                Status::PAYLOAD_TOO_LARGE,
                "too_large",
                "The body is too large; send only pull request and comment events.",
            ),
            Self::Unavailable => (
                Status::SERVICE_UNAVAILABLE,
                "unavailable",
                "The job was not stored; deliver it again, or wait for the sweep.",
            ),
        }
    }
}

/// Returns once the service is stopping and the requests under way are answered.
pub async fn serve(listener: TcpListener, service: Arc<Service>) {
    let hook = |forge| post(move |service, request| receive(forge, service, request));
    let add = |routes: Router<_>, forge: ForgeKind| {
        routes.route(&format!("/webhooks/{}", forge.name().to_lowercase()), hook(forge))
    };
    let routes = (ForgeKind::ALL.into_iter().fold(Router::new(), add))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .with_state(service.clone());
    // Not `axum::serve`, which waits for ever on a request's head.
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(MAX_READING_TIME)
        .max_buf_size(MAX_HEAD_BYTES);
    let open = GracefulShutdown::new();
    loop {
        let (place, accepted) = tokio::select! {
            next = async { (CONNECTIONS.acquire().await, listener.accept().await) } => next,
            () = service.stopping() => break,
        };
        match accepted {
            Ok((stream, _)) => {
                let routes = TowerToHyperService::new(routes.clone());
                let connection = open.watch(http.serve_connection(TokioIo::new(stream), routes));
                tokio::spawn(async move { drop((connection.await, place)) });
            }
            Err(error) => {
                tracing::warn!(%error, "a connection was not accepted");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    open.shutdown().await;
}

async fn receive(
    forge: ForgeKind,
    State(service): State<Arc<Service>>,
    request: Request,
) -> impl IntoResponse {
    let started = Instant::now();
    let (Ok(answer) | Err(answer)) = enqueue(forge, &service, request).await;
    let (status, outcome, words) = answer.parts();
    service.metrics.count_delivery(outcome);
    service.metrics.delivery_seconds.observe(started.elapsed().as_secs_f64());
    (status, format!("{words}\n"))
}

async fn enqueue(
    forge: ForgeKind,
    service: &Arc<Service>,
    request: Request,
) -> Result<DeliveryOutcome, DeliveryOutcome> {
    let (head, body) = request.into_parts();
    let header = |name: &str| net::header(&head.headers, name).unwrap_or_default();
    let (body, _room) =
        timeout(MAX_READING_TIME, read(body)).await.or(Err(DeliveryOutcome::TooSlow))??;
    // Nothing is logged until here, so that strangers cannot fill the log.
    let verified =
        service.config.secret.verify(forge, header, &body).ok_or(DeliveryOutcome::Unsigned)?;
    service.config.access.forge(forge).ok_or(DeliveryOutcome::NoSuchForge)?;
    let event = verified.event().or(Err(DeliveryOutcome::Malformed))?;
    let Event { repository, number, what } = event.ok_or(DeliveryOutcome::Ignored)?;
    let trigger = trigger::of(what).ok_or(DeliveryOutcome::Ignored)?;
    let pull = Pull::new(forge, &repository, number);
    let (name, delivery) = (net::excerpt(&pull.to_string()), net::excerpt(verified.id));
    if service.config.access.repository_of(&pull).is_none() {
        tracing::warn!(pull = name, delivery, "the owner is not in --allow");
        return Err(DeliveryOutcome::NotAllowed);
    }
    let stored =
        timeout(MAX_STORING_TIME, queue::push(&service.database, pull.clone(), trigger.clone()))
            .await;
    if let Err(error) = stored.unwrap_or_else(|late| Err(sqlx::Error::Io(late.into()))) {
        tracing::error!(pull = name, delivery, %error, "the job was not stored");
        return Err(DeliveryOutcome::Unavailable);
    }
    tracing::info!(pull = name, delivery, event = verified.name, "queued");
    if let Trigger::Command { login, .. } = trigger {
        acknowledge(service.clone(), pull, login);
    }
    Ok(DeliveryOutcome::Queued)
}

/// The job reacts too, so this may be skipped or fail.
fn acknowledge(service: Arc<Service>, pull: Pull, login: String) {
    let Ok(turn) = ACKNOWLEDGEMENTS.try_acquire() else { return };
    tokio::task::spawn_blocking(move || {
        if let Err(error) = review::acknowledge(&service, &pull, &login) {
            tracing::warn!(%pull, %error, "a command was not acknowledged at once");
        }
        drop(turn);
    });
}

/// Takes room as the bytes arrive, so that a promise of many costs nothing.
async fn read(mut body: Body) -> Result<(Vec<u8>, SemaphorePermit<'static>), DeliveryOutcome> {
    let take = |bytes: usize| {
        let bytes = u32::try_from(bytes).or(Err(DeliveryOutcome::TooLarge))?;
        BODY_MEMORY.try_acquire_many(bytes).or(Err(DeliveryOutcome::Unavailable))
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(DeliveryOutcome::TooLarge);
    }
    let (mut bytes, mut room) = (Vec::new(), take(0)?);
    while let Some(frame) = body.frame().await {
        let data = frame.or(Err(DeliveryOutcome::Malformed))?.into_data().unwrap_or_default();
        if bytes.len() + data.len() > MAX_BODY_BYTES {
            return Err(DeliveryOutcome::TooLarge);
        }
        room.merge(take(data.len())?);
        bytes.extend_from_slice(&data);
    }
    Ok((bytes, room))
}

async fn health(State(service): State<Arc<Service>>) -> impl IntoResponse {
    match execute!(&service.database, "SELECT 1") {
        Ok(_) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "The database is out of reach.\n"),
    }
}

async fn metrics(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let counts = queue::counts(&service.database).await;
    service.metrics.database_up.set(counts.is_ok().into());
    counts.iter().for_each(|counts| service.metrics.set_jobs(counts));
    ([(header::CONTENT_TYPE, OPEN_METRICS)], service.metrics.page())
}
