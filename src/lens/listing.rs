//! Lists that stay short enough for one line.

use itertools::Itertools;

const MAX_ITEMS: usize = 8;

/// `a, b, c and 12 more`.
pub fn folded(items: &[String]) -> String {
    let shown = items.iter().take(MAX_ITEMS).join(", ");
    match items.len().saturating_sub(MAX_ITEMS) {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}
