//! Which of the received comments a run is about. Pure.

use serde::{Deserialize, Serialize};

use crate::feedback::Feedback;
use crate::repo::change::PullRequest;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    All,
    /// The threads that are not known to be resolved, and the panel's findings.
    Unresolved,
    Addresses(Vec<String>),
}

impl Scope {
    /// Whether it is sure to hold all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Addresses(ours), Self::Addresses(theirs)) => {
                theirs.iter().all(|it| ours.contains(it))
            }
            _ => *self == Self::All || self == other,
        }
    }

    pub fn contains(&self, item: Feedback, pull: &PullRequest) -> bool {
        match self {
            Self::All => true,
            Self::Unresolved => {
                item.finding().is_some() || item.thread().is_some_and(|thread| !thread.is_resolved)
            }
            Self::Addresses(addresses) => {
                addresses.iter().any(|address| is_at(item, address, pull))
            }
        }
    }

    /// Each address that names no received comment, with the reason.
    pub fn mismatches(&self, received: &[Feedback], pull: &PullRequest) -> Vec<Redacted> {
        let Self::Addresses(addresses) = self else { return Vec::new() };
        let unmatched = addresses
            .iter()
            .filter(|address| !received.iter().any(|item| is_at(*item, address, pull)));
        let mismatch = |address: &String| {
            let why = match address.split_once('#') {
                None => "is not a comment's address",
                Some((page, _)) if !format!("{page}/").starts_with(&format!("{}/", pull.url)) => {
                    "is not on this pull request"
                }
                Some(_) => "is no comment that you received",
            };
            format!("scope-mismatch: {address} {why}.").into()
        };
        unmatched.map(mismatch).collect()
    }
}

/// Whether `address` leads to `item`, or to a reply in it, from any tab of the pull request.
fn is_at(item: Feedback, address: &str, pull: &PullRequest) -> bool {
    let Some((page, fragment)) = address.split_once('#') else { return false };
    let tab = page.to_lowercase().strip_prefix(&pull.url.to_lowercase()).map(str::to_owned);
    let replies = item
        .thread()
        .into_iter()
        .flat_map(|thread| &thread.replies)
        .map(|reply| reply.url.as_str());
    let is_its = |url: &str| {
        url.ends_with(&format!("#{fragment}")) || url.ends_with(&format!("#discussion_{fragment}"))
    };
    tab.is_some_and(|tab| tab.is_empty() || tab.starts_with(['/', '?']))
        && [item.url()].into_iter().chain(replies).any(is_its)
}
