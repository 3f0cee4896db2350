//! A branch that was rewritten under its reviewers.

#[cfg(test)]
pub mod tests;

use super::{Check, Checked, Context, NotRun};
use crate::finding::Class::Optional;
use crate::finding::Rule;
use crate::repo::change::{Account, PullRequest};
use crate::report::marker::Marker;

pub static CHECK: Check = Check { rules: &[&FORCE_PUSH], run: check };

static FORCE_PUSH: Rule = Rule::check(
    "force-push-in-review",
    Optional,
    "The branch was force-pushed after its review began.",
);

pub const NO_PULL_REQUEST: NotRun = NotRun::Skip("there is no pull request");

fn check(context: &Context) -> Result<Checked, NotRun> {
    let pull = context.change.pull.as_ref().ok_or(NO_PULL_REQUEST)?;
    let by_people = pull.reviews.iter().filter(|review| {
        is_reviewers(pull, &review.author, &review.body) && !is_bot(&review.author)
    });
    let began = by_people.filter_map(|review| review.submitted.as_ref()).min();
    let was_rewritten = began.is_some_and(|began| pull.force_pushes.iter().any(|at| at > began));
    let finding = || {
        FORCE_PUSH.finding(
            "The branch was force-pushed after its review began",
            "Reviewers can no longer step through what is new since they looked. Say what the rewrite changed, add commits from here on, and tidy them when merging.",
        )
    };
    Ok(Vec::from_iter(was_rewritten.then(finding)).into())
}

/// Whether a post is neither the author's nor ours.
pub fn is_reviewers(pull: &PullRequest, author: &Option<Account>, body: &str) -> bool {
    !pull.is_author(author) && Marker::ours(pull, author, body).is_none()
}

pub fn is_bot(author: &Option<Account>) -> bool {
    author.as_ref().is_some_and(Account::is_bot)
}
