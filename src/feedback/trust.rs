//! With what authority an account speaks on a pull request.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::forge::{self, Reader};
use crate::repo::change::{Account, AccountKind, PullRequest, Thread};
use crate::report::marker::Marker;
use crate::support::settings::{self, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// The user, the pull request's author, or a person with write access. Their demands are met.
    Trusted,
    /// The forge's own reviewer, the panel, or a bot that the settings name. Its advice is followed if it is sound.
    Advisor,
    /// Their word changes no code.
    Stranger,
}

/// Asks the forge about each account at most once.
pub struct Trust<'a> {
    /// Without it, nobody is known to have write access.
    forge: Option<&'a dyn Reader>,
    named: &'a settings::Feedback,
    write_access: RefCell<HashMap<String, Option<bool>>>,
}

impl<'a> Trust<'a> {
    pub fn new(forge: Option<&'a dyn Reader>, settings: &'a Settings) -> Self {
        Self { forge, named: &settings.feedback, write_access: RefCell::default() }
    }

    /// That of whoever wrote `body`.
    pub fn authority(
        &self,
        pull: &PullRequest,
        author: &Option<Account>,
        body: &str,
    ) -> Result<Authority, forge::Error> {
        let Some(account) = author else { return Ok(Authority::Stranger) };
        Ok(if account.is_built_in_reviewer() || self.is_review_bot(account) {
            Authority::Advisor
        } else if Marker::read(body).is_some_and(|it| it.is_panels() || it == Marker::Newer) {
            // The panel's findings are advice, whichever account carries them.
            if self.believes_markers(pull, author)? {
                Authority::Advisor
            } else {
                Authority::Stranger
            }
        } else if pull.is_author(author)
            || pull.is_viewer(author)
            || self.can_write(pull, account)?
        {
            Authority::Trusted
        } else if Marker::read(body).is_some() && self.believes_markers(pull, author)? {
            Authority::Advisor
        } else {
            Authority::Stranger
        })
    }

    pub fn is_review_bot(&self, account: &Account) -> bool {
        is_among(&self.named.bots, account)
    }

    /// Anyone can paste a marker. That of these accounts is taken to be peerage's.
    pub fn believes_markers(
        &self,
        pull: &PullRequest,
        author: &Option<Account>,
    ) -> Result<bool, forge::Error> {
        let Some(account) = author else { return Ok(false) };
        Ok(pull.is_viewer(author)
            || account.kind == AccountKind::Workflow
            || is_among(&self.named.panel_accounts, account)
            || self.can_write(pull, account)?)
    }

    /// Only on the forge's own word, since a label is also given to those who may just read.
    pub fn has_write_access(&self, account: &Account) -> Result<bool, forge::Error> {
        Ok(self.ask_forge(account)? == Some(true))
    }

    /// Only a writer may ask. For a fork's author, the forge's label on the comments must do.
    pub fn can_write(&self, pull: &PullRequest, account: &Account) -> Result<bool, forge::Error> {
        Ok(self.ask_forge(account)?.unwrap_or_else(|| is_labelled_a_maintainer(pull, account)))
    }

    /// `None` if it will not say.
    fn ask_forge(&self, account: &Account) -> Result<Option<bool>, forge::Error> {
        let Some(forge) = self.forge.filter(|_| !account.is_bot()) else { return Ok(Some(false)) };
        if let Some(&known) = self.write_access.borrow().get(&account.login) {
            return Ok(known);
        }
        let can_write = match forge.can_write(&account.login) {
            Err(forge::Error::Forbidden(_)) => None,
            answer => Some(answer?),
        };
        self.write_access.borrow_mut().insert(account.login.clone(), can_write);
        Ok(can_write)
    }
}

/// A forge shows a bot's name with and without `[bot]`, so either may be what was copied.
fn is_among(names: &[String], account: &Account) -> bool {
    let spellings = [&*account.login, account.login.trim_end_matches("[bot]")];
    let mut names = names.iter().map(|name| name.trim().trim_start_matches('@'));
    names.any(|name| spellings.iter().any(|it| it.eq_ignore_ascii_case(name)))
}

fn is_labelled_a_maintainer(pull: &PullRequest, account: &Account) -> bool {
    let comments = pull.threads.iter().flat_map(Thread::comments).chain(&pull.comments);
    let mut labels = (comments.map(|it| (&it.author, it.is_by_maintainer)))
        .chain(pull.reviews.iter().map(|it| (&it.author, it.is_by_maintainer)));
    labels.any(|(author, is_maintainer)| is_maintainer && author.as_ref() == Some(account))
}
