//! Stops calling a model that is down, so that its failure is paid for once and not by every call.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::Unanswered;
use crate::support::pool::lock;
use crate::support::problem::Problem;

/// One failed call may be its prompt's fault. This many in a row are the model's.
const MAX_FAILURES_IN_A_ROW: u32 = 2;

#[derive(Default)]
pub struct CircuitBreaker {
    failures_in_a_row: Mutex<u32>,
    successes: AtomicUsize,
    tripped: OnceLock<Unanswered>,
}

impl CircuitBreaker {
    pub fn check(&self) -> Result<(), Unanswered> {
        self.tripped.get().cloned().map_or(Ok(()), Err)
    }

    pub fn record_success(&self) {
        *lock(&self.failures_in_a_row) = 0;
        self.successes.fetch_add(1, Relaxed);
    }

    pub fn successes(&self) -> usize {
        self.successes.load(Relaxed)
    }

    /// A failure that the next call may not share.
    pub fn record_failure(&self, reason: Problem) -> Unanswered {
        let mut failures = lock(&self.failures_in_a_row);
        *failures += 1;
        if *failures < MAX_FAILURES_IN_A_ROW {
            Unanswered::failed(reason)
        } else {
            self.trip(reason)
        }
    }

    /// A failure that every call would share.
    pub fn trip(&self, reason: Problem) -> Unanswered {
        self.tripped.get_or_init(|| Unanswered::failed(reason)).clone()
    }
}
