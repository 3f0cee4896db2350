//! Shares the budget out among the conversations of a review. Pure.

use crate::model::Budget;

/// The budget is divided by this to give what is kept for the editor.
const EDITORS_SHARE: u64 = 10;
/// Roughly what a first turn has besides the code, with its answer.
const OVERHEAD_TOKENS: u64 = 4_000;
/// A conversation is planned at this many times its first turn.
const TURNS: u64 = 3;
const MIN_BATCH_TOKENS: usize = 2_000;

/// How much of what is left may go to reading.
pub fn tokens_for_reading(Budget { total, left }: Budget) -> u64 {
    left.saturating_sub(tokens_for_editor(total))
}

pub fn tokens_for_editor(total: u64) -> u64 {
    total / EDITORS_SHARE
}

/// The size of a batch: what the model's `window` takes, unless the budget could not pay for that.
pub fn batch_size(window: usize, readers: usize, budget: Option<Budget>) -> usize {
    let affordable = budget.map(|Budget { total, .. }| {
        let room = tokens_for_reading(Budget { total, left: total });
        usize::try_from(room / (readers.clamp(1, 2) as u64 * TURNS)).unwrap_or(usize::MAX)
    });
    affordable.map_or(window, |tokens| window.min(tokens.max(MIN_BATCH_TOKENS)))
}

/// What the first turns of `readers` take, for a batch of this size.
pub fn first_turn_tokens(batch_tokens: usize, readers: usize) -> u64 {
    (batch_tokens as u64 + OVERHEAD_TOKENS) * readers as u64
}

/// How many of the next batches to start, given the cost of each one's first turns. What they really
/// take decides how many come after. One is always tried: the store may have its answers.
pub fn batches_to_start(costs: &[u64], budget: Option<Budget>) -> usize {
    let room = budget.map_or(u64::MAX, tokens_for_reading);
    let totals = costs.iter().scan(0, |total, cost| {
        *total += cost * TURNS;
        Some(*total)
    });
    let sure = totals.take_while(|&total| total <= room).count();
    sure.max(usize::from(room > 0)).min(costs.len())
}
