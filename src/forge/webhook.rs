//! Reads a webhook's delivery from any forge. No I/O.

mod event;
mod github;
mod gitlab;

pub use event::{CommentAction, Event, Occurrence};

use crate::repo::change::ForgeKind;

pub struct Secret(String);

/// One that is proved to come from the forge.
pub struct Delivery<'a> {
    forge: ForgeKind,
    /// The forge's own name for the event.
    pub name: &'a str,
    pub id: &'a str,
    body: &'a [u8],
}

impl Secret {
    pub fn new(secret: &str) -> Self {
        Self(secret.to_owned())
    }

    /// `header` gives the value of a header, or nothing.
    pub fn verify<'a>(
        &self,
        forge: ForgeKind,
        header: impl Fn(&str) -> &'a str,
        body: &'a [u8],
    ) -> Option<Delivery<'a>> {
        let is_signed_in = |name| github::is_authentic(&self.0, header(name), body);
        let (is_authentic, name, id) = match forge {
            ForgeKind::GitHub => {
                (is_signed_in("x-hub-signature-256"), "x-github-event", "x-github-delivery")
            }
            ForgeKind::Gitea => {
                (is_signed_in("x-gitea-signature"), "x-gitea-event", "x-gitea-delivery")
            }
            ForgeKind::GitLab => {
                (gitlab::is_authentic(&self.0, &header, body), "x-gitlab-event", "idempotency-key")
            }
        };
        is_authentic.then(|| Delivery { forge, name: header(name), id: header(id), body })
    }
}

impl Delivery<'_> {
    /// `None` for what has no bearing on a review.
    pub fn event(&self) -> serde_json::Result<Option<Event>> {
        match self.forge {
            ForgeKind::GitHub | ForgeKind::Gitea => github::event(self.forge, self.name, self.body),
            ForgeKind::GitLab => gitlab::event(self.name, self.body),
        }
    }
}
