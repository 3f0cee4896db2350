//! The models of one run: a prompt and a schema go in, and a checked answer comes out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answer::{self, AnswerError, AnswerText};
use super::call::{ModelCall, estimate_tokens};
use super::command::ModelCommand;
use super::config::{Config, Route, Tier};
use super::error::Unanswered;
use super::exchange::Exchange;
use super::http::Endpoint;
use super::meter::{Budget, SetAside, SharedBudget, UsageMeter, Watcher};
use super::options::Options;
use super::schema::schema_of;
use crate::repo::prompt::{Prompt, without_mask_numbers};
use crate::report::{Estimate, Load, Usage};
use crate::support::pool::lock;
use crate::support::problem::Problem;
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record, Store, digest};

/// How often one question is asked before its answers count as a failure.
const TRIES: usize = 3;

#[derive(Serialize, Deserialize)]
struct StoredAnswer(Value);

impl Record for StoredAnswer {
    const COLLECTION: Collection = Collection::Answers;
    const VERSION: u32 = 1;

    /// Each field was masked as it was read, and an edit has to come back as it was then.
    fn masked(json: String) -> Redacted {
        Redacted::strictly(json)
    }
}

enum Channel {
    Http(Box<Endpoint>),
    Command(ModelCommand),
    Host(Exchange),
}

/// The models of one run, with its store and its budget.
pub struct Models {
    pub(super) config: Config,
    /// By the route's identity, so that tiers with one model share its health and its warm prefixes.
    channels: Mutex<BTreeMap<String, Arc<Channel>>>,
    store: Arc<dyn Store>,
    attempt: u32,
    meter: UsageMeter,
    loads: Mutex<BTreeMap<&'static str, Load>>,
    /// A digest of each shared part that a call has had, with its schema.
    prefixes: Mutex<BTreeSet<String>>,
    warnings: Mutex<BTreeSet<Redacted>>,
    /// `Some` if questions are only counted, and never sent.
    estimate: Option<Mutex<Estimate>>,
}

impl Models {
    pub fn new(config: &Config, store: Arc<dyn Store>, attempt: u32) -> Self {
        if matches!(config.route(Tier::Main), Route::Http(_)) {
            super::http::preload_catalog();
        }
        Self {
            config: config.clone(),
            channels: Mutex::default(),
            store,
            attempt,
            meter: UsageMeter::new(config.options.jobs, config.options.budget),
            loads: Mutex::default(),
            prefixes: Mutex::default(),
            warnings: Mutex::default(),
            estimate: None,
        }
    }

    /// Leaves every question that the store cannot answer waiting, and counts it instead.
    pub fn estimating(self) -> Self {
        let meter = UsageMeter::new(self.config.options.jobs, None);
        Self { estimate: Some(Mutex::default()), meter, ..self }
    }

    pub fn is_estimating(&self) -> bool {
        self.estimate.is_some()
    }

    /// What the questions so far would take, if they are only counted.
    pub fn estimate(&self) -> Estimate {
        self.estimate.as_ref().map(|estimate| *lock(estimate)).unwrap_or_default()
    }

    /// Makes each request draw on `shared_budget` too.
    pub fn with_shared_budget(mut self, shared_budget: Arc<dyn SharedBudget>) -> Self {
        self.meter.shared_budget = Some(shared_budget);
        self
    }

    pub fn with_watcher(mut self, watcher: impl Watcher + 'static) -> Self {
        self.meter.watcher = Some(Box::new(watcher));
        self
    }

    /// `None` if the budget is lifted.
    pub fn budget(&self) -> Option<Budget> {
        self.meter.budget()
    }

    /// Keeps `tokens` from look-ups, until the result is dropped.
    pub fn set_aside(&self, tokens: u64) -> SetAside<'_> {
        self.meter.set_aside(tokens)
    }

    /// Whether the budget has room to ask this so many `times`, besides what is set aside.
    pub fn can_spare(&self, prompt: &Prompt, times: u64) -> bool {
        let tokens: usize = prompt.blocks().map(|block| estimate_tokens(block.as_str())).sum();
        self.meter.can_spare(tokens as u64 * times)
    }

    /// What an earlier run of this attempt kept under `key`, with these models.
    pub fn recall<R: Record>(&self, key: &str) -> Option<R> {
        R::load(&*self.store, &self.attempt_key(key)).ok()?
    }

    /// Losing it costs only tokens, and a store that fails has been warned of.
    pub fn remember(&self, key: &str, record: &impl Record) {
        if self.estimate.is_none() {
            let _ = record.save(&*self.store, &self.attempt_key(key));
        }
    }

    fn attempt_key(&self, key: &str) -> String {
        digest(&[key, &self.identity(), &self.attempt.to_string()])
    }

    /// Tells these models from all others.
    pub fn identity(&self) -> Redacted {
        [Tier::Main, Tier::Fast].map(|tier| self.config.route(tier).identity()).join("\n").into()
    }

    /// Records that a question was left out for lack of budget, and gives the error for it.
    pub fn out_of_budget(&self) -> Unanswered {
        self.meter.refuse()
    }

    /// Whether a budget has left no room for a request.
    pub fn is_over_budget(&self) -> bool {
        self.meter.has_refused()
    }

    /// The stored answer, or else a new one. `T` is a struct: providers take only objects.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        tier: Tier,
        prompt: &Prompt,
    ) -> Result<T, Unanswered> {
        let route = self.config.route(tier);
        let schema = schema_of::<T>();
        let (attempt, schema_text) = (self.attempt.to_string(), schema.to_string());
        let (identity, blocks) = (route.identity(), prompt.render());
        let key_of = |blocks: &[String]| {
            let blocks = blocks.iter().map(String::as_str);
            let parts = [&*identity, &schema_text].into_iter().chain(blocks).chain([&*attempt]);
            digest(&parts.collect::<Vec<_>>())
        };
        let key = key_of(&blocks);
        let call = ModelCall {
            blocks: &blocks,
            is_handed_over: prompt.is_handed_over,
            purpose: &prompt.purpose,
            schema: &schema,
            previous_error: None,
        };
        if let Some((answer, value)) = self.stored_answer(&key) {
            // The host's review is one run, though the command is started many times.
            if let Route::Host(_) = route {
                self.meter.record(call.cost_to_the_host(&value.to_string()));
            }
            self.record_load(prompt, call, &value);
            self.estimate.iter().for_each(|estimate| lock(estimate).stored_answers += 1);
            return Ok(answer);
        }

        if let Some(mut estimate) = self.estimate.as_ref().map(lock) {
            estimate.requests += 1;
            // Providers count the schema too, wherever it travels.
            estimate.input_tokens += estimate_tokens(&call.text(true));
            return Err(Unanswered::Waiting);
        }
        let read = |text: &str| answer::read::<T>(&without_mask_numbers(text), &schema);
        let (answer, value) = match &*self.channel(route) {
            Channel::Http(server) => ask_until_valid(call, read, |q| server.ask(q, &self.meter)),
            Channel::Command(program) => {
                ask_until_valid(call, read, |q| program.ask(q, &self.meter))
            }
            Channel::Host(exchange) => {
                let previous = call.continuation_for_the_host().map(|(_, before)| key_of(before));
                exchange.ask(&key, previous.as_deref(), call, read, &self.meter)
            }
        }?;
        self.record_load(prompt, call, &value);
        if let Err(error) = StoredAnswer(value).save(&*self.store, &key) {
            self.warn(&format!("A rerun will ask the model again: {error}"));
        }
        Ok(answer)
    }

    /// Works on at most `jobs` items at once. They start in order, and the results keep it.
    pub fn each<I: Sync, R: Send>(&self, items: &[I], work: impl Fn(&I) -> R + Sync) -> Vec<R> {
        crate::support::pool::each(self.config.options.jobs, items, work)
    }

    pub fn name(&self) -> String {
        self.config.name()
    }

    pub fn usage(&self) -> Usage {
        self.meter.usage()
    }

    /// The estimated size of all that was answered, from the store or not, by payer.
    pub fn loads(&self) -> BTreeMap<&'static str, Load> {
        lock(&self.loads).clone()
    }

    pub fn batch_tokens(&self) -> Option<usize> {
        self.config.options.batch_tokens
    }

    pub fn warn(&self, warning: &str) {
        lock(&self.warnings).insert(warning.into());
    }

    /// Trouble that cost no answer, such as a store that cannot be written.
    pub fn warnings(&self) -> Vec<Redacted> {
        let channels = lock(&self.channels);
        let of_servers = channels.values().filter_map(|channel| match &**channel {
            Channel::Http(endpoint) => endpoint.warning().map(Redacted::from),
            Channel::Command(_) | Channel::Host(_) => None,
        });
        lock(&self.warnings).iter().cloned().chain(of_servers).collect()
    }

    /// Whether an answer is still to come, which may make later questions needless.
    pub fn is_waiting(&self) -> bool {
        !self.due().is_empty() || self.estimate().requests > 0
    }

    /// The task files that await the host, each with the error of an answer that is there but invalid.
    pub fn due(&self) -> Vec<(PathBuf, Option<Redacted>)> {
        let channels = lock(&self.channels);
        let due = channels.values().find_map(|channel| match &**channel {
            Channel::Host(exchange) => Some(exchange.due()),
            Channel::Http(_) | Channel::Command(_) => None,
        });
        due.unwrap_or_default()
    }

    /// An entry that cannot be read is a miss. Saving the new answer mends it, or warns.
    fn stored_answer<T: DeserializeOwned>(&self, key: &str) -> Option<(T, Value)> {
        let StoredAnswer(value) = StoredAnswer::load(&*self.store, key).ok()??;
        Some((T::deserialize(&value).ok()?, value))
    }

    /// Shares the size of one answered call out among its payers.
    fn record_load(&self, prompt: &Prompt, call: ModelCall, answer: &Value) {
        let payers = if prompt.payers.is_empty() { &["other"][..] } else { &prompt.payers };
        let share = |text: &str| (estimate_tokens(text) / payers.len()) as u64;
        let shares = |blocks: &[String]| blocks.iter().map(|block| share(block)).sum();
        let is_repeated = !lock(&self.prefixes).insert(call.prefix_digest());
        let load = Load {
            input_tokens: shares(call.blocks),
            prefix_tokens: match call.continuation() {
                Some((_, before)) => shares(before),
                None if is_repeated => share(call.shared()),
                None => 0,
            },
            output_tokens: share(&answer.to_string()),
        };
        let mut loads = lock(&self.loads);
        payers.iter().for_each(|payer| *loads.entry(payer).or_default() += load);
    }

    fn channel(&self, route: &Route) -> Arc<Channel> {
        let Options { env, timeout, .. } = &self.config.options;
        let open = || match route {
            Route::Http(address) => {
                Channel::Http(Endpoint::new((**address).clone(), *timeout).into())
            }
            Route::Command(line) => Channel::Command(ModelCommand::new(line, env, *timeout)),
            Route::Host(folder) => Channel::Host(Exchange::new(folder)),
        };
        lock(&self.channels).entry(route.identity()).or_insert_with(|| open().into()).clone()
    }
}

/// Asks until an answer can be read, each time naming the error of the last.
fn ask_until_valid<T>(
    call: ModelCall,
    read: impl Fn(&str) -> Result<T, AnswerError>,
    ask: impl Fn(ModelCall) -> Result<AnswerText, Unanswered>,
) -> Result<T, Unanswered> {
    let mut answer = ask(call)?.and_then(|text| read(&text));
    for _ in 1..TRIES {
        let Err(error) = &answer else { break };
        answer = match ask(ModelCall { previous_error: Some(error), ..call }) {
            Err(reason @ (Unanswered::Failed(_) | Unanswered::OverBudget(_))) => {
                let last = format!(" (the last answer: {error})");
                return Err(Unanswered::Failed(reason.problem().suffixed(last)));
            }
            reply => reply?.and_then(|text| read(&text)),
        };
    }
    answer.map_err(|error| {
        let advice = match error {
            AnswerError::CutOff => "lower --reasoning, or give the model a larger context",
            _ => "run again, or name a more capable model",
        };
        let reason =
            format!("the model gave no usable answer in {TRIES} tries (the last: {error})");
        Unanswered::Failed(Problem::new(reason, advice))
    })
}

#[test]
fn answers_of_earlier_releases_open() {
    crate::support::state::open_sample::<StoredAnswer>("answer");
}
