//! What a run of `respond` is given, and how it finds the path for its report.

use std::path::Path;

use super::report_file::{Fault, OnCollision, ReportFile, ReportOwner};
use super::result::{Response, Status};
use super::scope::Scope;
use crate::publish::{ApprovalError, Decision, Poster};
use crate::support::redact::Redacted;

/// How often each question is put before the run ends with `NEEDS_USER_DECISION`.
pub const MAX_ASKS: usize = 3;

pub struct Respond<'a> {
    pub request: &'a RespondOptions,
    pub poster: Poster<'a>,
    /// Canonical. The report goes here, and nowhere else.
    pub directory: &'a Path,
    /// `None` when there is no terminal.
    pub person: Option<&'a dyn Person>,
}

pub struct RespondOptions {
    pub number: u64,
    pub output: Option<String>,
    pub on_collision: Option<OnCollision>,
    pub scope: Scope,
    pub style: Option<String>,
    pub is_posting: bool,
    /// Say no to the preview, as a person at a terminal could.
    pub declines: bool,
    /// The user's own replies, by the comment's id.
    pub replies: Vec<(String, Redacted)>,
    pub decisions: Vec<(String, Redacted)>,
}

/// The author at a terminal.
pub trait Person {
    /// `None` if they give no answer.
    fn ask(&self, question: &str) -> Option<String>;
    fn on_collision(&self, name: &str) -> OnCollision;
    /// An edit is a comment's id, and their own words for its reply.
    fn decide(&self, preview: &Response) -> Decision<(String, Redacted)>;
}

/// Mistakes in the flags. Every other ending is a [`Response`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no comment in scope has the id {0}; run without --reply and --decide to see the ids")]
    UnknownId(String),
    #[error(transparent)]
    Approval(ApprovalError),
    /// Asked about on a terminal, so it still ends in an envelope.
    #[error(transparent)]
    UnsafeOutput(Fault),
}

/// A step gives its result, or the response that the run ends with.
type Step<T> = Result<T, Box<Response>>;

impl<'a> Respond<'a> {
    /// Finds a path for the report, before anything is read or paid for.
    pub fn claim_report(&self, has_model: bool) -> Result<Step<ReportFile<'a>>, Error> {
        let RespondOptions { number, scope, .. } = self.request;
        self.claim(&format!("pr-{number}-review.md"), scope, has_model)
    }

    pub(super) fn blank(&self) -> Response {
        Response {
            number: self.request.number,
            is_posting: self.request.is_posting,
            ..Response::default()
        }
    }

    pub(super) fn claim<'s>(
        &self,
        usual: &str,
        scope: &'s Scope,
        has_model: bool,
    ) -> Result<Step<ReportFile<'s>>, Error>
    where
        'a: 's,
    {
        let mut name = self.request.output.clone().unwrap_or(usual.to_owned());
        let (directory, store, number) = (self.directory, self.poster.store, self.request.number);
        let owner = ReportOwner { directory, store, number, scope, has_model };
        let mut asked = 0;
        loop {
            let on_collision = || {
                let asked = || self.person.map(|person| person.on_collision(&name));
                self.request.on_collision.or_else(asked).unwrap_or(OnCollision::Stop)
            };
            let fault = match ReportFile::claim(owner, &name, on_collision) {
                Ok(file) => return Ok(Ok(file)),
                Err(fault) => fault,
            };
            match (&fault, self.person) {
                (Fault::Unsafe(..), None) => return Err(Error::UnsafeOutput(fault)),
                (Fault::Unsafe(_, why), Some(person)) if asked < MAX_ASKS => {
                    asked += 1;
                    name = person
                        .ask(&format!("{name} {why}. Where should the report go?"))
                        .unwrap_or(name);
                }
                _ => {
                    return Ok(Err(self
                        .blank()
                        .stopped_by(Status::NeedsUserDecision, &fault.problem())
                        .into()));
                }
            }
        }
    }
}
