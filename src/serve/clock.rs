//! The time, as the database stores it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The days since 1970, which turn at midnight UTC.
pub fn today() -> u64 {
    since_1970().as_secs() / DAY.as_secs()
}
