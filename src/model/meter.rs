//! Counts what a run uses, and admits requests within `--jobs` and `--budget`.

use std::sync::{Condvar, Mutex, PoisonError};

use super::{Unanswered, estimate_tokens, lock};
use crate::outcome::Usage;

/// Room for a long answer and the reasoning before it, within what current models allow.
pub const MAX_OUTPUT_TOKENS: u64 = 16_000;
/// With less room than this, an answer would only be cut off.
const MIN_OUTPUT_TOKENS: u64 = 256;

pub struct Meter {
    jobs: usize,
    budget: Option<u64>,
    tally: Mutex<Tally>,
    released: Condvar,
}

#[derive(Default)]
struct Tally {
    usage: Usage,
    /// Tokens of tasks that the host has yet to answer.
    promised: u64,
    /// The most that the requests under way can cost.
    reserved: u64,
    under_way: usize,
}

/// Leave to make one request.
pub struct Permit<'a> {
    meter: &'a Meter,
    reserved: u64,
    /// The longest answer that the budget allows, if there is a budget.
    pub max_output: Option<u64>,
}

impl Meter {
    pub fn new(jobs: usize, budget: Option<u64>) -> Self {
        Self { jobs, budget, tally: Mutex::default(), released: Condvar::new() }
    }

    pub fn usage(&self) -> Usage {
        lock(&self.tally).usage
    }

    /// Reserves the worst case. Most of a reservation comes back, so a request that does not fit
    /// waits for those under way, and fails only if it does not fit alone.
    pub fn admit(&self, prompt: &str) -> Result<Permit<'_>, Unanswered> {
        // Dense code takes more tokens than the estimate.
        let input = estimate_tokens(prompt) as u64 * 3 / 2;
        let most = input + MAX_OUTPUT_TOKENS;
        let budget = self.budget.unwrap_or(u64::MAX);
        let left = |tally: &Tally| {
            let Usage { input_tokens, output_tokens, .. } = tally.usage;
            let taken = [input_tokens, output_tokens, tally.promised, tally.reserved];
            taken.into_iter().fold(budget, u64::saturating_sub)
        };
        let must_wait = |tally: &mut Tally| {
            tally.under_way >= self.jobs || (tally.under_way > 0 && left(tally) < most)
        };
        let waited = self.released.wait_while(lock(&self.tally), must_wait);
        let mut tally = waited.unwrap_or_else(PoisonError::into_inner);

        let reserved = left(&tally).min(most);
        if reserved < input + MIN_OUTPUT_TOKENS {
            return Err(Unanswered::failed(format!(
                "the budget of {budget} tokens leaves no room for this call; raise --budget and run again, which reuses the answers so far"
            )));
        }
        tally.reserved += reserved;
        tally.under_way += 1;
        Ok(Permit { meter: self, reserved, max_output: self.budget.map(|_| reserved - input) })
    }

    /// Counts one request.
    pub fn record(&self, used: Usage) {
        lock(&self.tally).usage += Usage { requests: 1, ..used };
    }

    /// Counts one request on a route that reports no tokens.
    pub fn record_estimate(&self, prompt: &str, answer: &str) {
        let [input_tokens, output_tokens] = [prompt, answer].map(|t| estimate_tokens(t) as u64);
        self.record(Usage { input_tokens, output_tokens, estimated: true, ..Usage::default() });
    }

    /// Takes a task for the host out of the budget, though it is no request yet.
    pub fn promise(&self, prompt: &str) -> Result<(), Unanswered> {
        let _permit = self.admit(prompt)?;
        lock(&self.tally).promised += estimate_tokens(prompt) as u64;
        Ok(())
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut tally = lock(&self.meter.tally);
        tally.reserved -= self.reserved;
        tally.under_way -= 1;
        self.meter.released.notify_all();
    }
}
