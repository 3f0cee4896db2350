//! The HTTP route: sends requests, and decides which failures are worth another.

mod address;
mod advice;
mod credential;
mod error;
mod fallbacks;
mod frames;
mod idle_timeout;
pub mod provider;
mod wire;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, SystemTime};

pub use address::Address;
use error::{Kind, RequestError};
use fallbacks::Fallbacks;
use frames::Frames;
pub use idle_timeout::LastActivity;
use ureq::Agent;
pub use wire::preload_catalog;
use wire::{Api, Decoder, Feature, ModelRequest, Reply, Stop, Tokens};

use super::Unanswered;
use super::answer::{AnswerError, AnswerText, MAX_REPLY_BYTES, read_capped};
use super::breaker::CircuitBreaker;
use super::call::{ModelCall, estimate_tokens};
use super::meter::{Permit, UsageMeter};
use crate::report::Usage;
use crate::support::net;
use crate::support::pool::lock;
use crate::support::settings::Reasoning;

/// The pause before each retry, where the server names none.
const BACK_OFF: [Duration; 3] =
    [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
/// A server that asks for a longer pause is not waited for.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// How long one reply may keep coming, unless `--model-timeout` is longer.
const LONGEST_REPLY: Duration = Duration::from_secs(60 * 60);

pub struct Endpoint {
    address: Address,
    agent: Agent,
    longest_reply: Duration,
    breaker: CircuitBreaker,
    /// By prefix: set once its first call has come back, and the provider has it cached.
    warm: Mutex<HashMap<String, Arc<OnceLock<()>>>>,
    fallbacks: Mutex<Fallbacks>,
    ignores_schema: AtomicBool,
}

impl Endpoint {
    pub fn new(address: Address, silence: Duration) -> Self {
        Self {
            agent: idle_timeout::agent(address.proxy.clone(), silence, address.queue.clone()),
            longest_reply: silence.max(LONGEST_REPLY),
            // Ollama enforces a schema without showing it, and its descriptions, to the model.
            ignores_schema: AtomicBool::new(address.api == Api::Ollama),
            address,
            breaker: CircuitBreaker::default(),
            warm: Mutex::default(),
            fallbacks: Mutex::default(),
        }
    }

    /// The first call with a prefix goes alone, since cold parallel calls all miss the cache.
    pub fn ask(&self, call: ModelCall, meter: &UsageMeter) -> Result<AnswerText, Unanswered> {
        if call.previous_error.is_some_and(AnswerError::shows_schema_was_ignored) {
            self.ignores_schema.store(true, Relaxed);
        }
        // A quarter of Ollama's context is kept for thinking and answering.
        let is_too_long =
            || estimate_tokens(&call.text(true)) as u64 > self.address.context_tokens / 4 * 3;
        if self.address.api == Api::Ollama && is_too_long() {
            return Err(Unanswered::TooLong);
        }
        let mut first = None;
        if !call.shared().is_empty() {
            let warm = lock(&self.warm).entry(call.prefix_digest()).or_default().clone();
            warm.get_or_init(|| first = Some(self.send_with_retries(call, meter)));
        }
        first.unwrap_or_else(|| self.send_with_retries(call, meter))
    }

    fn send_with_retries(
        &self,
        call: ModelCall,
        meter: &UsageMeter,
    ) -> Result<AnswerText, Unanswered> {
        let (mut pauses, mut successes) = (BACK_OFF.into_iter(), self.breaker.successes());
        let mut fallbacks = lock(&self.fallbacks).clone();
        loop {
            let Fallbacks { refused, max_output, .. } = &fallbacks;
            // A cut-off answer does not show whether the model ever saw the schema.
            let puts_schema_in_prompt = refused.contains(&Feature::Schema)
                || call.previous_error.is_some()
                || self.ignores_schema.load(Relaxed);
            let mut request = ModelRequest {
                api: if refused.contains(&Feature::Responses) {
                    Api::ChatCompletions
                } else {
                    self.address.api
                },
                model: &self.address.model,
                blocks: &call.message(puts_schema_in_prompt),
                cache_marks: &call.cache_marks(),
                schema: call.schema,
                reasoning: self.address.reasoning,
                max_output: *max_output,
                was_cut_off: call.previous_error == Some(&AnswerError::CutOff),
                context_tokens: self.address.context_tokens,
                refused,
            };
            let permit =
                meter.admit(&call.text(true), request.longest_output(), &call.activity())?;
            self.breaker.check()?;
            request.max_output = permit.max_output.or(request.max_output);
            let reply = self.send(&request, &permit);
            meter.record(self.usage(reply.as_ref().ok(), &request, &permit));
            drop(permit);
            let error = match reply {
                Ok(reply) => return self.answer_from(reply, &fallbacks),
                Err(error) => error,
            };

            let is_unexplained = error.kind == Kind::Rejected
                && self.address.queue.is_some()
                && self.breaker.successes() == 0;
            let plainest = || fallbacks.plainest(&request).filter(|_| is_unexplained);
            if let Some(more) = fallbacks.after(&request, &error).or_else(plainest) {
                fallbacks = more;
                continue;
            }
            // While other calls get through, a rate limit is a queue, and this call keeps its place.
            if matches!(error.kind, Kind::Busy(Some(_))) && self.breaker.successes() > successes {
                (pauses, successes) = (BACK_OFF.into_iter(), self.breaker.successes());
            }
            thread::sleep(self.pause_after(&error, pauses.next())?);
        }
    }

    fn answer_from(&self, reply: Reply, fallbacks: &Fallbacks) -> Result<AnswerText, Unanswered> {
        self.breaker.record_success();
        lock(&self.fallbacks).keep(fallbacks);
        let Tokens { input, output, .. } = reply.tokens.unwrap_or_default();
        let context = self.address.context_tokens;
        let fills_ollama = self.address.api == Api::Ollama
            && input >= context / 2
            && output >= context.saturating_sub(input.saturating_add(1));
        match reply.stop {
            Stop::Finished => Ok(Ok(reply.text)),
            // The prompt has left too little room, and another try would have no more.
            Stop::CutOff if fallbacks.is_window_short || fills_ollama => Err(Unanswered::TooLong),
            Stop::CutOff => Ok(Err(AnswerError::CutOff)),
            Stop::Broken(reason) => Ok(Err(AnswerError::Stopped(net::excerpt(&reason)))),
            Stop::Overflow => Err(Unanswered::TooLong),
            Stop::Refused(reason) => Err(Unanswered::failed(advice::explain(
                &self.address,
                &RequestError::new(Kind::Refused, reason),
            ))),
        }
    }

    /// For a user who has chosen a level of reasoning in vain.
    pub fn warning(&self) -> Option<String> {
        let Address { model, reasoning, .. } = &self.address;
        (*reasoning != Reasoning::default()
            && lock(&self.fallbacks).refused.contains(&Feature::Reasoning))
        .then(|| format!("The server refused --reasoning for {model}, so it was asked without."))
    }

    /// How long to wait before the next try, or why there is none.
    fn pause_after(
        &self,
        error: &RequestError,
        next: Option<Duration>,
    ) -> Result<Duration, Unanswered> {
        let reason = advice::explain(&self.address, error);
        Err(match (error.kind, next) {
            (Kind::Busy(Some(asked)), _) if asked > MAX_PAUSE => self.breaker.trip(reason),
            (Kind::Busy(asked), Some(pause)) => return Ok(asked.unwrap_or(pause)),
            (Kind::Internal, Some(pause)) => return Ok(pause),
            (Kind::Overflow, _) => Unanswered::TooLong,
            (Kind::Refused | Kind::Rejected, _) => Unanswered::failed(reason),
            (
                Kind::Busy(_) | Kind::Internal | Kind::Silent | Kind::Endless | Kind::Oversized,
                _,
            ) => self.breaker.record_failure(reason),
            (
                Kind::Unreachable
                | Kind::Unauthorized
                | Kind::Forbidden
                | Kind::Unpaid
                | Kind::NotFound,
                _,
            ) => self.breaker.trip(reason),
        })
    }

    fn send(&self, request: &ModelRequest, permit: &Permit) -> Result<Reply, RequestError> {
        let (body, decoder) = wire::encode(request)?;
        let (url, body) = (request.api.streaming_url(&self.address.url), body.to_string());
        let secrets = self.address.credential.headers(url.as_str(), body.as_bytes());
        let secrets = secrets.map_err(|why| RequestError::new(Kind::Unauthorized, why))?;
        let mut post = self.agent.post(url.as_str()).content_type("application/json");
        for (name, value) in self.address.headers.iter().chain(&secrets) {
            post = post.header(name, value);
        }
        self.receive(post.send(body)?, decoder, permit)
    }

    fn receive(
        &self,
        reply: ureq::http::Response<ureq::Body>,
        mut decoder: Decoder,
        permit: &Permit,
    ) -> Result<Reply, RequestError> {
        let (head, body) = reply.into_parts();
        if !head.status.is_success() {
            let pause = net::retry_after(&head.headers, SystemTime::now());
            let body = read_capped(body.into_reader())?.unwrap_or_default();
            return Err(RequestError::from_reply(head.status.as_u16(), &body, pause));
        }
        let mut frames = Frames::new(body.into_reader(), self.longest_reply);
        while !decoder.has_ended
            && let Some(frame) = frames.next()?
        {
            decoder.push(frame);
            permit.receive(decoder.bytes);
            if decoder.bytes as u64 > MAX_REPLY_BYTES {
                return Err(RequestError::new(Kind::Oversized, AnswerError::Oversized));
            }
        }
        decoder.finish()
    }

    /// A reply that broke off was paid for too, though no count came with it.
    fn usage(&self, reply: Option<&Reply>, request: &ModelRequest, permit: &Permit) -> Usage {
        let reported = reply.and_then(|reply| reply.tokens);
        let tokens = match reported {
            Some(tokens) => tokens,
            None if reply.is_none() && permit.received_tokens() == 0 => return Usage::default(),
            None => Tokens {
                input: request.blocks.iter().map(|block| estimate_tokens(block) as u64).sum(),
                output: permit.received_tokens(),
                ..Default::default()
            },
        };
        let cost = reply.and_then(|reply| reply.cost);
        let cost = cost.or_else(|| Some(tokens.cost(self.address.price?)));
        Usage {
            input_tokens: tokens.input,
            cached_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            estimated: reported.is_none(),
            microdollars: cost.map(|dollars| (dollars * 1e6).round() as u64),
            ..Usage::default()
        }
    }
}
