//! Counts what a run uses, and admits requests within `--jobs` and `--budget`.

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::{Unanswered, estimate_tokens};
use crate::report::Usage;
use crate::support::pool::lock;
use crate::support::redact::Redacted;

/// The most tokens that a run spends, unless `--budget` says otherwise.
pub const DEFAULT_BUDGET: u64 = 1_000_000;
/// Providers bill a token from their cache at about a tenth.
const CACHED_PER_TOKEN: u64 = 10;
/// Held for the answer of a program or of the host, which take no limit.
pub const LONG_ANSWER_TOKENS: u64 = 16_000;
/// With less room than this, an answer would only be cut off.
const MIN_OUTPUT_TOKENS: u64 = 256;

/// Tokens that other runs draw on too.
pub trait SharedBudget: Send + Sync {
    /// Whether it has turned a request down for lack of tokens.
    fn has_refused(&self) -> bool;
    /// Takes a prompt's tokens before it is sent, or says why not.
    fn take(&self, tokens: u64) -> Result<(), Redacted>;
    /// Takes what was spent, even if it is not there, or gives back what was taken ahead.
    fn correct(&self, tokens: i64);
}

/// Is told how the requests under way are getting on.
pub trait Watcher: Send + Sync {
    fn working(&self, progress: Progress);
    /// No request is under way.
    fn idle(&self);
}

pub struct Progress<'a> {
    pub activity: &'a str,
    /// Sent and received in this run. Those of the requests under way are estimated.
    pub tokens: u64,
}

/// In tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub total: u64,
    pub left: u64,
}

pub struct UsageMeter {
    pub shared_budget: Option<Arc<dyn SharedBudget>>,
    pub watcher: Option<Box<dyn Watcher>>,
    jobs: usize,
    budget: Option<u64>,
    tally: Mutex<Tally>,
    released: Condvar,
}

#[derive(Default)]
struct Tally {
    usage: Usage,
    /// Tokens of tasks that the host has yet to answer.
    host_tokens: u64,
    /// Tokens that no look-up may take.
    set_aside: u64,
    /// The most that the requests under way can cost.
    reserved: u64,
    /// What they have cost so far.
    in_flight_tokens: u64,
    in_flight: usize,
    has_refused: bool,
}

impl Tally {
    fn left_of(&self, budget: u64) -> u64 {
        [cost(self.usage), self.host_tokens, self.reserved]
            .into_iter()
            .fold(budget, u64::saturating_sub)
    }
}

/// What `usage` takes out of a budget.
fn cost(usage: Usage) -> u64 {
    let cached = usage.cached_tokens.min(usage.input_tokens);
    (usage.input_tokens - cached + cached.div_ceil(CACHED_PER_TOKEN))
        .saturating_add(usage.output_tokens)
}

/// Permission to make one request.
pub struct Permit<'a> {
    meter: &'a UsageMeter,
    activity: String,
    sent: u64,
    received: Cell<u64>,
    reserved: u64,
    /// Taken from the shared budget before the request.
    advance: u64,
    /// The longest answer that the budget allows, once it is nearly spent. Until then a request
    /// names no limit, since a server with a small window refuses one that it cannot meet.
    pub max_output: Option<u64>,
}

impl UsageMeter {
    pub fn new(jobs: usize, budget: Option<u64>) -> Self {
        let (tally, released) = Default::default();
        Self { shared_budget: None, watcher: None, jobs, budget, tally, released }
    }

    pub fn usage(&self) -> Usage {
        lock(&self.tally).usage
    }

    pub fn budget(&self) -> Option<Budget> {
        self.budget.map(|total| Budget { total, left: lock(&self.tally).left_of(total) })
    }

    pub fn set_aside(&self, tokens: u64) -> SetAside<'_> {
        lock(&self.tally).set_aside += tokens;
        SetAside { meter: self, tokens }
    }

    /// What is reserved for the requests under way is not counted, since most of it comes back.
    pub fn can_spare(&self, tokens: u64) -> bool {
        let tally = lock(&self.tally);
        let taken = [tally.host_tokens, tally.set_aside, tokens];
        self.budget.is_none_or(|budget| {
            taken.into_iter().fold(cost(tally.usage), u64::saturating_add) <= budget
        })
    }

    pub fn refuse(&self) -> Unanswered {
        lock(&self.tally).has_refused = true;
        Unanswered::OverBudget(self.budget.unwrap_or(u64::MAX))
    }

    pub fn has_refused(&self) -> bool {
        lock(&self.tally).has_refused
    }

    /// Waits for room for `prompt` and its `longest` answer, and tells the watcher of the `activity`.
    pub fn admit(
        &self,
        prompt: &str,
        longest: u64,
        activity: &str,
    ) -> Result<Permit<'_>, Unanswered> {
        let mut permit = self.reserve(prompt, longest)?;
        permit.activity = activity.to_owned();
        permit.receive(0);
        Ok(permit)
    }

    /// Near the end of the budget, requests go one at a time, and each may use all that is left.
    /// To share it out would cut off a model that thinks for long, and waste what it had thought.
    fn reserve(&self, prompt: &str, longest: u64) -> Result<Permit<'_>, Unanswered> {
        let sent = estimate_tokens(prompt) as u64;
        // Dense code takes more tokens than the estimate.
        let input = sent * 3 / 2;
        let budget = self.budget.unwrap_or(u64::MAX);
        let is_short = |tally: &Tally| tally.left_of(budget) < input + longest;
        let must_wait = |tally: &mut Tally| {
            tally.in_flight >= self.jobs || (tally.in_flight > 0 && is_short(tally))
        };
        let waited = self.released.wait_while(lock(&self.tally), must_wait);
        let mut tally = waited.unwrap_or_else(PoisonError::into_inner);

        let room = tally.left_of(budget).saturating_sub(input);
        if room < MIN_OUTPUT_TOKENS {
            drop(tally);
            return Err(self.refuse());
        }
        let max_output = is_short(&tally).then_some(room);
        let reserved = input + max_output.unwrap_or(longest);
        tally.reserved += reserved;
        tally.in_flight_tokens += sent;
        tally.in_flight += 1;
        drop(tally);

        let (activity, received) = Default::default();
        let mut permit =
            Permit { meter: self, activity, sent, received, reserved, advance: 0, max_output };
        if let Some(shared_budget) = &self.shared_budget {
            let taken = shared_budget.take(input);
            lock(&self.tally).has_refused |= shared_budget.has_refused();
            taken.map_err(Unanswered::failed)?;
            permit.advance = input;
        }
        Ok(permit)
    }

    /// Counts one request.
    pub fn record(&self, used: Usage) {
        self.correct_shared_budget(1, cost(used));
        lock(&self.tally).usage += Usage { requests: 1, ..used };
    }

    /// Counts one request on a route that reports no tokens.
    pub fn record_estimate(&self, prompt: &str, answer: &str) {
        let [input_tokens, output_tokens] = [prompt, answer].map(|t| estimate_tokens(t) as u64);
        self.record(Usage { input_tokens, output_tokens, estimated: true, ..Usage::default() });
    }

    /// Takes a task for the host out of the budget, though it is no request yet.
    pub fn reserve_for_host(&self, prompt: &str, usage: Usage) -> Result<(), Unanswered> {
        let _permit = self.reserve(prompt, LONG_ANSWER_TOKENS)?;
        lock(&self.tally).host_tokens += cost(usage);
        Ok(())
    }

    fn correct_shared_budget(&self, sign: i64, tokens: u64) {
        if let Some(shared_budget) = self.shared_budget.as_ref().filter(|_| tokens > 0) {
            // No server's count is believed beyond this, so that the shared budget's sum cannot overflow.
            shared_budget.correct(sign * i64::from(u32::try_from(tokens).unwrap_or(u32::MAX)));
        }
    }
}

pub struct SetAside<'a> {
    meter: &'a UsageMeter,
    tokens: u64,
}

impl Drop for SetAside<'_> {
    fn drop(&mut self) {
        lock(&self.meter.tally).set_aside -= self.tokens;
    }
}

impl Permit<'_> {
    /// Notes how many `bytes` of text and thought have come so far.
    pub fn receive(&self, bytes: usize) {
        let received = bytes.div_ceil(4) as u64;
        let mut tally = lock(&self.meter.tally);
        tally.in_flight_tokens =
            tally.in_flight_tokens + received - self.received.replace(received);
        let used = [tally.usage.input_tokens, tally.usage.output_tokens];
        let tokens = used.into_iter().fold(tally.in_flight_tokens, u64::saturating_add);
        drop(tally);
        if let Some(watcher) = &self.meter.watcher {
            watcher.working(Progress { activity: &self.activity, tokens });
        }
    }

    pub fn received_tokens(&self) -> u64 {
        self.received.get()
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.meter.correct_shared_budget(-1, self.advance);
        let mut tally = lock(&self.meter.tally);
        tally.reserved -= self.reserved;
        tally.in_flight_tokens -= self.sent + self.received.get();
        tally.in_flight -= 1;
        if let Some(watcher) = self.meter.watcher.as_ref().filter(|_| tally.in_flight == 0) {
            watcher.idle();
        }
        self.meter.released.notify_all();
    }
}
