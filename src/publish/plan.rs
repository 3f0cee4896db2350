//! Carries out an approved plan, one write at a time.

use super::journal::{Journal, Step};
use super::{Error, ensure_open, once};
use crate::change::{Account, Comment, PullRequest, ReviewState};
use crate::forge::{self, Reviewer, Submission};
use crate::marker::Marker;
use crate::outcome::{Fate, Plan, Posting, ReviewWrite, Verdict, Write};
use crate::redact::Redacted;
use crate::state::Store;

const FOLDED_HEADING: &str = "## Confirming existing review threads";

/// A plan that a person has seen. Nothing else can be published.
pub struct Approved<'a>(&'a Plan);

impl<'a> Approved<'a> {
    /// `digest` is that of the text which was shown to them.
    pub fn new(plan: &'a Plan, digest: &str) -> Option<Self> {
        (plan.digest() == digest).then_some(Self(plan))
    }
}

/// One posting for each write. An error means that nothing was sent.
pub fn publish(
    Approved(plan): Approved,
    forge: &dyn Reviewer,
    store: &dyn Store,
) -> Result<Vec<Posting>, Error> {
    let journal = Journal::open(store, &plan.pull, plan.digest())?;
    let pull = forge.pull(plan.pull.number)?;
    let mut publisher =
        Publisher { plan, forge, journal, pull, is_current: true, folded: Vec::new() };
    if publisher.pull.viewer.login != plan.account {
        return Err(Error::OtherAccount(plan.account.clone()));
    }
    if plan.writes.iter().any(|write| find(write, &publisher.pull).is_none()) {
        publisher.ensure_fresh()?;
    }

    let mut ledger: Vec<Posting> = Vec::new();
    for (index, write) in plan.writes.iter().enumerate() {
        let target = write.in_thread().map_or(&publisher.pull.url, |at| &at.url).clone();
        let outcome = match ledger.last().map(|last| last.fate) {
            Some(Fate::Failed | Fate::NotAttempted) => Ok(Outcome::new(Fate::NotAttempted)),
            _ => publisher.carry_out(index, write),
        };
        let Outcome { fate, url, note } =
            outcome.unwrap_or_else(|error| Outcome::new(Fate::Failed).because(error));
        ledger.push(Posting { kind: write.kind(), url: url.unwrap_or(target), fate, note });
    }
    if ledger.iter().any(|posting| posting.fate == Fate::Posted) {
        read_back(plan, forge, &mut ledger);
    }
    Ok(ledger)
}

struct Publisher<'a> {
    plan: &'a Plan,
    forge: &'a dyn Reviewer,
    journal: Journal<'a>,
    pull: PullRequest,
    /// Whether nothing has been sent since `pull` was read.
    is_current: bool,
    /// What refused writes left for the review's body to say.
    folded: Vec<&'a Redacted>,
}

struct Outcome {
    fate: Fate,
    url: Option<String>,
    note: Option<Redacted>,
}

impl<'a> Publisher<'a> {
    fn carry_out(&mut self, index: usize, write: &'a Write) -> Result<Outcome, Error> {
        // The forge takes a review of an old commit without a word, so we look once more.
        if matches!(write, Write::Review(_)) && !self.is_current {
            self.refresh()?;
        }
        let journalled = match self.journal.step(index) {
            Some(Step::Done(url)) => Some(url.clone()),
            _ => None,
        };
        if let Some(url) = find(write, &self.pull).or(journalled) {
            return Ok(Outcome::new(Fate::Live).at(url));
        }
        if self.journal.step(index) == Some(&Step::Refused) {
            return Ok(self.fold(write, "the forge refused it on an earlier run"));
        }
        if write
            .in_thread()
            .is_some_and(|at| self.pull.thread(&at.thread).is_none_or(|t| t.is_resolved))
        {
            return Ok(Outcome::new(Fate::Skipped)
                .because("the thread has since been resolved or deleted"));
        }
        self.ensure_fresh()?;

        self.journal.record(index, Step::Sent)?;
        self.is_current = false;
        match self.send(write) {
            Ok(outcome) => {
                self.journal.record(index, Step::Done(outcome.url.clone().unwrap_or_default()))?;
                Ok(outcome)
            }
            Err(Error::Forge(refusal)) if self.has_fallback(write, &refusal) => {
                self.journal.record(index, Step::Refused)?;
                Ok(self.fold(write, refusal))
            }
            Err(error) => Err(error),
        }
    }

    fn send(&mut self, write: &Write) -> Result<Outcome, Error> {
        let (forge, number) = (self.forge, self.plan.pull.number);
        let root = |id: &str| {
            let thread = self.pull.thread(id);
            thread.map(|thread| thread.root.id).ok_or(forge::Error::NotFound("the thread".into()))
        };
        let url = match write {
            Write::React(at) => {
                self.once(write, || forge.thumbs_up(root(&at.thread)?).map(|()| at.url.clone()))
            }
            Write::Reply { at, body } => {
                self.once(write, || forge.reply(number, root(&at.thread)?, body))
            }
            Write::Resolve(at) => {
                self.once(write, || forge.resolve(&at.thread).map(|()| at.url.clone()))
            }
            Write::Review(review) => return self.submit(write, review),
        };
        Ok(Outcome::new(Fate::Posted).at(url?))
    }

    /// Each of the review's two fallbacks is taken at most once.
    fn submit(&mut self, write: &Write, review: &ReviewWrite) -> Result<Outcome, Error> {
        let (mut verdict, mut body, mut comments) =
            (review.verdict, &review.body, &review.comments[..]);
        let mut notes = Vec::new();
        let url = loop {
            let whole = with_folded(body, &self.folded);
            let submission =
                Submission { commit: &self.plan.head, verdict, body: &whole, comments };
            let sent =
                self.once(write, || self.forge.submit_review(self.plan.pull.number, &submission));
            match (sent, &review.body_if_unanchored) {
                (Err(Error::Forge(forge::Error::VerdictRefused(why))), _)
                    if verdict != Verdict::Comment =>
                {
                    verdict = Verdict::Comment;
                    notes.push(format!("posted as COMMENT ({why})"));
                }
                (Err(Error::Forge(forge::Error::BadAnchor(why))), Some(all))
                    if !comments.is_empty() =>
                {
                    (body, comments) = (all, &[]);
                    notes.push(format!("its comments went into the body ({why})"));
                }
                (sent, _) => break sent?,
            }
            // A refused review has been reported to leave its body behind.
            self.refresh()?;
            match find(write, &self.pull) {
                Some(url) => break url,
                None => self.ensure_fresh()?,
            }
        };
        let note = (!notes.is_empty()).then(|| notes.join("; ").into());
        Ok(Outcome { note, ..Outcome::new(Fate::Posted).at(url) })
    }

    fn once(
        &self,
        write: &Write,
        send: impl Fn() -> Result<String, forge::Error>,
    ) -> Result<String, Error> {
        once::send(self.forge, &self.pull, |pull| find(write, pull), send)
    }

    fn has_fallback(&self, write: &Write, refusal: &forge::Error) -> bool {
        let is_refusal = matches!(
            refusal,
            forge::Error::Forbidden(_) | forge::Error::NotFound(_) | forge::Error::Other(_)
        );
        // Resolving needs more permission than reviewing, and a thread left open does no harm.
        let can_fold = write.in_thread().is_some_and(|at| at.if_refused.is_some())
            && self.plan.review().is_some();
        is_refusal && (can_fold || matches!(write, Write::Resolve(_)))
    }

    fn fold(&mut self, write: &'a Write, why: impl ToString) -> Outcome {
        let instead = write.in_thread().and_then(|at| at.if_refused.as_ref());
        self.folded.extend(instead);
        let fallback = if instead.is_some() {
            "it goes into the review's body"
        } else {
            "the thread stays open"
        };
        Outcome::new(Fate::Refused).because(format!("{fallback}: {}", why.to_string()))
    }

    fn refresh(&mut self) -> Result<(), Error> {
        (self.pull, self.is_current) = (self.forge.pull(self.plan.pull.number)?, true);
        Ok(())
    }

    fn ensure_fresh(&self) -> Result<(), Error> {
        ensure_open(&self.pull)?;
        if self.pull.head.as_str() != self.plan.head {
            return Err(Error::HeadMoved);
        }
        self.pull.pending_review().map_or(Ok(()), |_| Err(forge::Error::PendingReview.into()))
    }
}

impl Outcome {
    fn new(fate: Fate) -> Self {
        Self { fate, url: None, note: None }
    }

    fn at(self, url: String) -> Self {
        Self { url: Some(url), ..self }
    }

    fn because(self, note: impl ToString) -> Self {
        Self { note: Some(note.to_string().into()), ..self }
    }
}

/// The address of `write`, if it is live.
fn find(write: &Write, pull: &PullRequest) -> Option<String> {
    let is_it = |planned: &str, author: &Option<Account>, body: &str| {
        let (planned, live) = (Marker::read(planned), Marker::ours(pull, author, body));
        planned.zip(live).is_some_and(|(planned, live)| planned.write() == live.write())
    };
    match write {
        Write::React(at) => pull.thread(&at.thread)?.root.has_our_thumbs_up.then(|| at.url.clone()),
        Write::Resolve(at) => pull.thread(&at.thread)?.is_resolved.then(|| at.url.clone()),
        Write::Reply { at, body } => {
            let is_the_reply = |reply: &&Comment| is_it(body, &reply.author, &reply.body);
            pull.thread(&at.thread)?
                .replies
                .iter()
                .find(is_the_reply)
                .map(|reply| reply.url.clone())
        }
        Write::Review(planned) => {
            let mut submitted =
                pull.reviews.iter().filter(|review| review.state != ReviewState::Pending);
            submitted
                .find(|live| is_it(&planned.body, &live.author, &live.body))
                .map(|live| live.url.clone())
        }
    }
}

fn with_folded(body: &Redacted, folded: &[&Redacted]) -> Redacted {
    match folded {
        [] => body.clone(),
        _ => format!("{body}\n\n{FOLDED_HEADING}\n\n{}", itertools::join(folded, "\n")).into(),
    }
}

/// A write that the forge accepted and does not show has failed, as far as anyone can tell.
fn read_back(plan: &Plan, forge: &dyn Reviewer, ledger: &mut [Posting]) {
    let pull = forge.pull(plan.pull.number);
    let posted =
        ledger.iter_mut().zip(&plan.writes).filter(|(posting, _)| posting.fate == Fate::Posted);
    for (posting, write) in posted {
        let doubt = match &pull {
            Ok(pull) if find(write, pull).is_some() => continue,
            Ok(_) => {
                "the forge accepted it but does not show it; look at the pull request".to_owned()
            }
            Err(error) => format!("the forge accepted it, but it could not be read back: {error}"),
        };
        (posting.fate, posting.note) = (Fate::Failed, Some(doubt.into()));
    }
}
