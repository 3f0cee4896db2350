//! Asks the forge's built-in reviewer. A request can succeed and do nothing, so only what is shown counts.

#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::journal::Journal;
use super::{Error, ensure_open, once};
use crate::forge::Error::{Forbidden, NotFound, Other, Uncertain};
use crate::forge::{AuthorActions, RequestWay};
use crate::repo::change::{BuiltInReviewer, PullRequest};
use crate::support::state::Store;

/// Done once it is listed as requested, or has given a review that `pull` lacks. It reviews
/// whatever the head is by then. [`Error::NoReviewer`] is for the user to settle.
pub fn request_review(
    forge: &dyn AuthorActions,
    store: &dyn Store,
    pull: &PullRequest,
) -> Result<(), Error> {
    let Some(BuiltInReviewer { name, .. }) = pull.built_in_reviewer else { return Ok(()) };
    let key = format!("{} {}", name.to_lowercase(), pull.id);
    let mut journal = Journal::open(store, &pull.id, key)?;
    let is_asked = || {
        let now = forge.pull(pull.id.number)?;
        ensure_open(&now)?;
        Ok(now.is_review_requested() || last_review(&now) != last_review(pull))
    };
    let mut reasons = Vec::new();
    for (step, way) in [RequestWay::Usual, RequestWay::Fallback].into_iter().enumerate() {
        let write = || Ok(forge.request_review(pull.id.number, way)?);
        reasons.push(match once::send_until_shown(&mut journal, step, is_asked, write) {
            Ok(true) => return Ok(()),
            Ok(false) => "the forge accepted the request, but does not list it".into(),
            Err(Error::Forge(NotFound(_))) => "the forge does not know it".into(),
            Err(Error::Forge(Forbidden(words) | Other(words))) => words,
            // This is also how a server without the mutation answers.
            Err(Error::Forge(Uncertain(words))) if !reasons.is_empty() => words,
            Err(error) => return Err(error),
        });
    }
    Err(Error::NoReviewer(name, reasons.iter().unique().join("; ").into()))
}

fn last_review(pull: &PullRequest) -> Option<&str> {
    let review = pull.reviews.iter().rfind(|it| it.is_by_built_in_reviewer());
    review.map(|review| review.url.as_str())
}
