//! Work on many items with a bounded number of threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{panic, thread};

/// Works on at most `jobs` items at once. They start in order, and the results keep it.
pub fn each<I: Sync, R: Send>(jobs: usize, items: &[I], work: impl Fn(&I) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        items.get(index).map(|item| (index, work(item)))
    };
    let results: BTreeMap<usize, R> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.max(1).min(items.len()))
            .map(|_| scope.spawn(|| std::iter::from_fn(&take).collect::<Vec<_>>()))
            .collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished.flat_map(|done| done.unwrap_or_else(|e| panic::resume_unwind(e))).collect()
    });
    results.into_values().collect()
}

/// Does two things at once, which pays where each waits for another process.
pub fn both<A: Send, B>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (one, other) = (scope.spawn(one), other());
        (one.join().unwrap_or_else(|e| panic::resume_unwind(e)), other)
    })
}

/// How many threads can work at once, up to `most`.
pub fn cores(most: usize) -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(most)
}

/// Our locks guard values that are valid at every step, so a poisoned one is safe to use.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
