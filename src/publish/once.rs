//! Sends a write that has no idempotency key, without ever making it twice.

use std::thread;
use std::time::Duration;

use super::journal::{Journal, Step};
use super::{Error, ensure_open};
use crate::forge::{self, Reader};
use crate::repo::change::PullRequest;

const TRIES: u32 = 3;
/// Lets a write that the forge is still working on become visible. It grows with each try.
pub const VISIBILITY_DELAY: Duration = Duration::from_millis(500);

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
        thread::sleep(VISIBILITY_DELAY * tries);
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

/// Brings about a state that the forge shows, with the write numbered `step`. It is looked for
/// before each try and after it. False if the forge accepted the write, and nothing came of it.
pub fn send_until_shown(
    journal: &mut Journal,
    step: usize,
    is_shown: impl Fn() -> Result<bool, Error>,
    write: impl Fn() -> Result<(), Error>,
) -> Result<bool, Error> {
    if journal.step(step) == Some(&Step::Sent) {
        // An earlier run never heard back.
        thread::sleep(VISIBILITY_DELAY);
    }
    let (mut tries, mut answer) = (0, None);
    while !is_shown()? {
        if let Some(answer) = answer.take() {
            thread::sleep(VISIBILITY_DELAY * tries);
            match answer {
                _ if is_shown()? => break,
                Ok(()) => return journal.record(step, Step::Refused).map(|()| false),
                Err(unclear) if tries == TRIES => return Err(unclear),
                Err(_) => {}
            }
        }
        tries += 1;
        journal.record(step, Step::Sent)?;
        answer = match write() {
            sent @ (Ok(()) | Err(Error::Forge(forge::Error::Uncertain(_)))) => Some(sent),
            Err(refusal) => return journal.record(step, Step::Refused).and(Err(refusal)),
        };
    }
    journal.record(step, Step::Done(String::new())).map(|()| true)
}
