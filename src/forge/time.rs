//! Reads the forges' times.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::repo::change::Timestamp;

/// A server may give times in its own zone, and with fractions of a second.
pub fn in_utc<'de, D: Deserializer<'de>>(source: D) -> Result<Timestamp, D::Error> {
    let given = String::deserialize(source)?;
    let shifted = || {
        let (local, zone) = given.split_at_checked("2000-01-01T00:00:00".len())?;
        let local = humantime::parse_rfc3339_weak(local).ok()?;
        let zone = zone.trim_start_matches(|it: char| it == '.' || it.is_ascii_digit());
        let (hours, minutes) = zone.get(1..)?.split_once(':').unwrap_or(("0", "0"));
        let minutes =
            u64::from(hours.parse::<u8>().ok()?) * 60 + u64::from(minutes.parse::<u8>().ok()?);
        let offset = Duration::from_mins(minutes);
        let utc = if zone.starts_with('-') { local + offset } else { local - offset };
        // The formatter takes only the years from 1970 to 9999.
        let seconds = utc.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs();
        let utc = std::time::UNIX_EPOCH + Duration::from_secs(seconds.min(u32::MAX.into()));
        Some(humantime::format_rfc3339_seconds(utc).to_string())
    };
    shifted().ok_or_else(|| D::Error::custom("not a time"))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn times_are_brought_to_utc() {
        for (given, utc) in [
            ("2026-03-01T02:00:00Z", Some("2026-03-01T02:00:00Z")),
            ("2026-03-01T02:00:00+05:45", Some("2026-02-28T20:15:00Z")),
            ("2026-12-31T20:00:00-08:00", Some("2027-01-01T04:00:00Z")),
            ("1970-01-01T00:00:00+01:00", Some("1970-01-01T00:00:00Z")),
            ("2026-03-01T02:00:00.250+01:00", Some("2026-03-01T01:00:00Z")),
            ("yesterday", None),
        ] {
            assert_eq!(in_utc(Value::from(given)).ok().as_deref(), utc);
        }
    }
}
