//! Sends a write that has no idempotency key, without ever making it twice.

use std::thread;
use std::time::Duration;

use super::{Error, ensure_open};
use crate::change::PullRequest;
use crate::forge::{self, Reader};

const TRIES: u32 = 3;
/// Lets a write that the forge is still working on become visible. It grows with each try.
pub const SETTLING_TIME: Duration = Duration::from_millis(500);

/// After an unclear answer `find` looks for the write's outcome in a new reading of the pull
/// request, and it is sent again only if there is none and the head has not moved.
pub fn send<T>(
    reader: &dyn Reader,
    pull: &PullRequest,
    find: impl Fn(&PullRequest) -> Option<T>,
    write: impl Fn() -> Result<T, forge::Error>,
) -> Result<T, Error> {
    let mut tries = 0;
    loop {
        tries += 1;
        let unclear = match write() {
            Err(unclear @ forge::Error::Uncertain(_)) => unclear,
            clear => return Ok(clear?),
        };
        thread::sleep(SETTLING_TIME * tries);
        let now = reader.pull(pull.id.number)?;
        if let Some(outcome) = find(&now) {
            return Ok(outcome);
        } else if now.head != pull.head {
            return Err(Error::HeadMoved);
        } else if tries == TRIES {
            return Err(unclear.into());
        }
        ensure_open(&now)?;
    }
}
