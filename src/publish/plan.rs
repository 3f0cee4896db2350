//! Carries out an approved plan, one write at a time.

use std::cell::LazyCell;

use super::journal::{Journal, Step};
use super::{Error, account, ensure_open, once};
use crate::forge::{self, Advisor, CommentId, Participant, Reaction, Reviewer, Submission};
use crate::repo::change::{Account, Comment, Gap, PullRequest, ReviewState, Thread};
use crate::report::marker::{Marker, digest_of_others_comments};
use crate::report::{Cause, Plan, Posting, ReviewWrite, ThreadWrite, Verdict, Write, WriteStatus};
use crate::support::problem::Problem;
use crate::support::redact::Redacted;
use crate::support::state::Store;

const FOLDED_HEADING: &str = "## Confirming existing review threads";

/// A plan that a person has seen. Nothing else can be published.
pub struct Approved<'a>(&'a Plan);

impl<'a> Approved<'a> {
    /// `digest` is that of the text which was shown to them.
    pub(super) fn new(plan: &'a Plan, digest: &str) -> Option<Self> {
        (plan.digest() == digest).then_some(Self(plan))
    }

    /// For `resolve`, which asks once for all its replies and resolutions. That covers no review.
    pub fn by_standing_consent(plan: &'a Plan) -> Option<Self> {
        plan.review().is_none().then_some(Self(plan))
    }
}

/// A write that resolves `thread`, unless someone writes there before it is sent.
pub fn resolution(pull: &PullRequest, thread: &Thread, at: ThreadWrite) -> Write {
    Write::Resolve(ThreadWrite { heard: Some(digest_of_others_comments(pull, thread)), ..at })
}

/// One posting for each write. An error means that nothing was sent.
pub fn publish(
    Approved(plan): Approved,
    forge: &dyn Reviewer,
    store: &dyn Store,
) -> Result<Vec<Posting>, Error> {
    carry_out(plan, forge, &|review| forge.submit_review(plan.pull.number, review), store)
}

/// The same for the panel's plan. It needs no approval, since a review in it gets no verdict.
pub fn publish_advice(
    plan: &Plan,
    forge: &dyn Advisor,
    store: &dyn Store,
) -> Result<Vec<Posting>, Error> {
    let submit =
        |it: &Submission| forge.comment_on_lines(plan.pull.number, it.commit, it.body, it.comments);
    carry_out(plan, forge, &submit, store)
}

type SubmitReview<'a> = &'a dyn Fn(&Submission) -> Result<String, forge::Error>;

fn carry_out(
    plan: &Plan,
    forge: &dyn Participant,
    submit_review: SubmitReview,
    store: &dyn Store,
) -> Result<Vec<Posting>, Error> {
    let journal = Journal::open(store, &plan.pull, plan.digest())?;
    let pull = forge.pull(plan.pull.number)?;
    let mut publisher = Publisher {
        plan,
        forge,
        submit_review,
        journal,
        pull,
        is_current: true,
        folded: Vec::new(),
    };
    if !account(&publisher.pull)?.login.eq_ignore_ascii_case(&plan.account) {
        return Err(Error::OtherAccount(plan.account.clone()));
    }
    if plan.writes.iter().any(|write| find(write, &publisher.pull).is_none()) {
        publisher.ensure_fresh()?;
    }

    let mut ledger: Vec<Posting> = Vec::new();
    for (index, write) in plan.writes.iter().enumerate() {
        let target = write.in_thread().map_or(&publisher.pull.url, |at| &at.url).clone();
        let outcome = match ledger.last().map(|last| last.status) {
            Some(WriteStatus::Failed | WriteStatus::NotAttempted) => {
                Ok(Outcome::new(WriteStatus::NotAttempted))
            }
            _ => publisher.execute(index, write),
        };
        let outcome =
            outcome.unwrap_or_else(|error| Outcome::failed(error.cause(), error.problem()));
        let Outcome { fate, url, note, cause, problem } = outcome;
        ledger.push(Posting {
            kind: write.kind(),
            url: url.unwrap_or(target),
            status: fate,
            note,
            cause,
            problem,
        });
    }
    read_back(plan, forge, &mut ledger);
    Ok(ledger)
}

struct Publisher<'a> {
    plan: &'a Plan,
    forge: &'a dyn Participant,
    submit_review: SubmitReview<'a>,
    journal: Journal<'a>,
    pull: PullRequest,
    /// Whether nothing has been sent since `pull` was read.
    is_current: bool,
    /// What refused writes left for the review's body to say.
    folded: Vec<&'a Redacted>,
}

struct Outcome {
    fate: WriteStatus,
    url: Option<String>,
    note: Option<Redacted>,
    cause: Option<Cause>,
    problem: Option<Problem>,
}

impl<'a> Publisher<'a> {
    fn execute(&mut self, index: usize, write: &'a Write) -> Result<Outcome, Error> {
        // The forge takes a review of an old commit without a word, so we look once more.
        if matches!(write, Write::Review(_)) && !self.is_current {
            self.refresh()?;
        }
        if let Some(url) = find(write, &self.pull) {
            return Ok(Outcome::new(WriteStatus::AlreadyPosted).at(url));
        }
        if let Some(Step::Done(url)) = self.journal.step(index) {
            let mut replies = self.pull.threads.iter().flat_map(|thread| &thread.replies);
            return Ok(match write {
                Write::Reply { .. } if replies.all(|reply| reply.url != *url) => {
                    Outcome::new(WriteStatus::Skipped)
                        .because("it was sent earlier, and is no longer shown")
                }
                _ => Outcome::new(WriteStatus::AlreadyPosted).at(url.clone()),
            });
        }
        if self.journal.step(index) == Some(&Step::Refused) {
            return Ok(self.fold(write, "the forge refused it on an earlier run"));
        }
        if let Write::Reply { at, .. } | Write::Resolve(at) = write {
            self.refresh_thread(at)?;
            if let Some(url) = find(write, &self.pull) {
                return Ok(Outcome::new(WriteStatus::AlreadyPosted).at(url));
            }
        }
        if let Some(skipped) = self.skip_if_stale(write, &self.pull) {
            return Ok(skipped);
        }
        self.ensure_fresh()?;

        self.journal.record(index, Step::Sent)?;
        self.is_current = false;
        match self.send(write) {
            Ok(outcome) if outcome.fate == WriteStatus::Skipped => Ok(outcome),
            Ok(outcome) => {
                self.journal.record(index, Step::Done(outcome.url.clone().unwrap_or_default()))?;
                let Write::Reply { at, .. } = write else { return Ok(outcome) };
                let refreshed = self.refresh_thread(at);
                Ok(match read_back_failure(write, refreshed.as_ref().map(|()| &self.pull)) {
                    Some(why) => {
                        Outcome { url: outcome.url, ..Outcome::failed(Cause::ReadBack, why) }
                    }
                    None => outcome,
                })
            }
            Err(Error::Forge(refusal)) if self.has_fallback(write, &refusal) => {
                self.journal.record(index, Step::Refused)?;
                Ok(self.fold(write, refusal))
            }
            Err(error) => Err(error),
        }
    }

    /// Brings one thread of `pull` up to date.
    fn refresh_thread(&mut self, at: &ThreadWrite) -> Result<(), forge::Error> {
        let Some(id) = thread(at, &self.pull).map(|thread| thread.id.clone()) else {
            return Ok(());
        };
        let now = self.forge.thread(&id)?;
        self.pull.threads.retain(|thread| thread.id != id);
        self.pull.threads.extend(now);
        Ok(())
    }

    fn skip_if_stale(&self, write: &Write, pull: &PullRequest) -> Option<Outcome> {
        let skipped = |why| Outcome::new(WriteStatus::Skipped).because(why);
        let at = write.in_thread()?;
        let Some(thread) = thread(at, pull).filter(|thread| !thread.is_resolved) else {
            return Some(skipped("the thread has since been resolved or deleted"));
        };
        if has_unread_replies(write, self.plan, pull) {
            let open = skipped("someone has since written in the thread, so it is left open");
            return Some(Outcome { cause: Some(Cause::Undecided), ..open });
        }
        let Write::Reply { body, .. } = write else { return None };
        let since = || written_since(at, thread, self.plan, pull);
        if since().any(|reply| pull.is_viewer(&reply.author)) {
            return Some(skipped("this account has since answered in the thread"));
        }
        let (responder, last) = (at.on_behalf_of.as_ref()?, since().next_back()?);
        // Where the token's account is unknown, only the text shows that a reply is ours.
        let is_answered = last.body.trim() == body.trim()
            || last.author.as_ref().is_some_and(|it| it.login.eq_ignore_ascii_case(responder));
        let cause = (!is_answered).then_some(Cause::Undecided);
        Some(Outcome { cause, ..skipped("someone has since written in the thread") })
    }

    fn send(&mut self, write: &Write) -> Result<Outcome, Error> {
        let (forge, number) = (self.forge, self.plan.pull.number);
        let whole = |at| {
            let thread = thread(at, &self.pull).filter(|thread| thread.gap != Some(Gap::NoRoot));
            thread.ok_or(forge::Error::NotFound("the thread's first comment".into()))
        };
        match write {
            Write::React(at) => {
                let react = || {
                    forge.react(number, CommentId::InThread(whole(at)?.root.id), Reaction::ThumbsUp)
                };
                self.once(write, || react().map(|()| at.url.clone()))
            }
            Write::Reply { at, body } => {
                self.once(write, || forge.reply(number, whole(at)?.root.id, body))
            }
            Write::Resolve(at) => {
                self.once(write, || forge.resolve(&at.thread).map(|()| at.url.clone()))
            }
            Write::Review(review) => self.submit(write, review),
        }
    }

    /// Each of the review's two fallbacks is taken at most once.
    fn submit(&mut self, write: &Write, review: &ReviewWrite) -> Result<Outcome, Error> {
        let (mut verdict, mut body, mut comments) =
            (review.verdict, &review.body, &review.comments[..]);
        let mut notes = Vec::new();
        let outcome = loop {
            let whole = with_folded(body, &self.folded);
            let submission =
                Submission { commit: &self.plan.head, verdict, body: &whole, comments };
            let sent = self.once(write, || (self.submit_review)(&submission));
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
                Some(url) => break Outcome::posted(url),
                None => self.ensure_fresh()?,
            }
        };
        let note = (!notes.is_empty()).then(|| notes.join("; ").into());
        Ok(Outcome { note, ..outcome })
    }

    /// A thread that moves on while an answer is unclear is not written to again.
    fn once(
        &self,
        write: &Write,
        send: impl Fn() -> Result<String, forge::Error>,
    ) -> Result<Outcome, Error> {
        let settled = |pull: &PullRequest| {
            let stale = || self.skip_if_stale(write, pull);
            find(write, pull).map(Outcome::posted).or_else(stale)
        };
        once::send(self.forge, &self.pull, settled, || send().map(Outcome::posted))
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
        Outcome::new(WriteStatus::Refused).because(format!("{fallback}: {}", why.to_string()))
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
        let marker = self.plan.review().and_then(|review| Marker::read(&review.body));
        if matches!(marker, Some(Marker::Review(marker)) if marker.is_overtaken(&self.pull)) {
            return Err(Error::Overtaken);
        }
        self.pull.pending_review().map_or(Ok(()), |_| Err(forge::Error::PendingReview.into()))
    }
}

impl Outcome {
    fn new(fate: WriteStatus) -> Self {
        Self { fate, url: None, note: None, cause: None, problem: None }
    }

    fn posted(url: String) -> Self {
        Self::new(WriteStatus::Posted).at(url)
    }

    fn failed(cause: Cause, why: Problem) -> Self {
        let failed = Self::new(WriteStatus::Failed).because(&why);
        Self { cause: Some(cause), problem: Some(why), ..failed }
    }

    fn at(self, url: String) -> Self {
        Self { url: Some(url), ..self }
    }

    fn because(self, note: impl ToString) -> Self {
        Self { note: Some(note.to_string().into()), ..self }
    }
}

/// A plan made from a limited reading knows a thread only by its first comment.
fn thread<'a>(at: &ThreadWrite, pull: &'a PullRequest) -> Option<&'a Thread> {
    pull.thread(&at.thread).or_else(|| pull.threads.iter().find(|thread| thread.root.url == at.url))
}

/// The replies that `plan` neither knew of nor holds.
fn written_since<'a>(
    at: &'a ThreadWrite,
    thread: &'a Thread,
    plan: &'a Plan,
    pull: &'a PullRequest,
) -> impl DoubleEndedIterator<Item = &'a Comment> {
    let is_planned = |reply: &Comment| {
        plan.writes.iter().any(|write| find(write, pull).as_ref() == Some(&reply.url))
    };
    thread.replies.iter().filter(move |reply| reply.id > at.after && !is_planned(reply))
}

/// Whether `write` would resolve a thread although it has comments that nobody has assessed.
fn has_unread_replies(write: &Write, plan: &Plan, pull: &PullRequest) -> bool {
    let Write::Resolve(at) = write else { return false };
    thread(at, pull).is_some_and(|thread| {
        written_since(at, thread, plan, pull).next().is_some()
            || at
                .heard
                .as_ref()
                .is_some_and(|heard| *heard != digest_of_others_comments(pull, thread))
    })
}

/// The address of `write`, if it is live.
fn find(write: &Write, pull: &PullRequest) -> Option<String> {
    let is_it = |planned: &str, author: &Option<Account>, body: &str| {
        let (planned, live) = (Marker::read(planned), Marker::ours(pull, author, body));
        planned.zip(live).is_some_and(|(planned, live)| planned.write() == live.write())
    };
    match write {
        Write::React(at) => thread(at, pull)?.root.has_our_thumbs_up.then(|| at.url.clone()),
        Write::Resolve(at) => thread(at, pull)?.is_resolved.then(|| at.url.clone()),
        Write::Reply { at, body } => {
            let is_the_reply = |reply: &&Comment| is_it(body, &reply.author, &reply.body);
            thread(at, pull)?.replies.iter().find(is_the_reply).map(|reply| reply.url.clone())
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

/// One reading for all that was posted, but for the replies, which have had their own.
fn read_back(plan: &Plan, forge: &dyn Participant, ledger: &mut [Posting]) {
    let pull = LazyCell::new(|| forge.pull(plan.pull.number));
    for (posting, write) in ledger.iter_mut().zip(&plan.writes) {
        if posting.status != WriteStatus::Posted || matches!(write, Write::Reply { .. }) {
            continue;
        }
        if let Some(why) = read_back_failure(write, pull.as_ref()) {
            (posting.status, posting.cause) = (WriteStatus::Failed, Some(Cause::ReadBack));
            (posting.note, posting.problem) = (Some(why.to_string().into()), Some(why));
        } else if pull.as_ref().is_ok_and(|pull| has_unread_replies(write, plan, pull)) {
            let why = "someone wrote in the thread just as it was resolved; read it, and reopen it";
            posting.note = Some(why.into());
        }
    }
}

/// A write that the forge accepted and does not show has failed, as far as anyone can tell.
fn read_back_failure(write: &Write, since: Result<&PullRequest, &forge::Error>) -> Option<Problem> {
    match since {
        Ok(pull) if find(write, pull).is_some() => None,
        Ok(_) => Some(Problem::new(
            "the forge accepted it but does not show it",
            "look at the pull request",
        )),
        Err(error) => {
            Some(error.problem().prefixed("the forge accepted it, but it could not be read back: "))
        }
    }
}

#[cfg(test)]
mod tests;
