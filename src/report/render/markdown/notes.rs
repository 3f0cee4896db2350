//! What the panel posts beside its one comment: findings on lines, answers and closing replies.

use super::pieces::{self, join};
use super::{code, post};
use crate::finding::{Anchor, Finding, FindingRecord};
use crate::repo::change::PullRequest;
use crate::report::marker::Decision;
use crate::report::render::inert::{self, code_span};
use crate::report::render::phrases;
use crate::report::{Ground, SetAside};
use crate::support::redact::Redacted;

pub const HELP: &str = "\
Write a command on a line of its own.

| Command | What it does |
|---|---|
| `/peerage ask QUESTION` | Answers from the code. |
| `/peerage review [what to look at]` | Reviews the whole change afresh. |
| `/peerage ignore ID [why]` | Sets aside the finding that ends with this id. If you delete your comment, the finding comes back. |
| `/peerage help` | Shows this list. |

You can also reply in one of my threads, and I will weigh what you say. \
Only people with write access can use `review` and `ignore`. \
An author who has no write access gets up to five answers on a pull request.";
pub const INVITATION: &str =
    "*You can ask a question or set a finding aside. Comment `/peerage help` to see how.*";
pub const NO_MODEL: &str = "I cannot answer that, because no model is set up here.";
pub const OVER_BUDGET: &str = "I cannot answer that, because the budget for the model has run out.";
pub const FAILED: &str = "I could not answer that, because the model failed. Please ask again.";
pub const NEEDS_WRITE_ACCESS: &str = "Only someone with write access can order a review or set a \
    finding aside, and I cannot see that you have it.";
pub const SECRET_STAYS: &str = "A secret cannot be set aside, because it has been published. \
    Revoke it, and take it out of the branch. If it is not a real one, \
    put `peerage:ignore` and the name of the finding's rule in a comment on its line.";
pub const LAST_ANSWER: &str =
    "*That was the last of the five answers that someone without write access gets.*";

/// A model's words, with the lines that they rest on.
pub struct Cited {
    pub text: Redacted,
    /// Each was found in the code, and is given as it stands there.
    pub places: Vec<(Anchor, Redacted)>,
    /// How many more were not found.
    pub not_found: usize,
}

pub fn on_its_line(finding: &Finding, tried: Option<&str>, pull: &PullRequest) -> String {
    format!("{} · {}", post::inline(finding, tried, pull.lacks), id(&finding.id))
}

pub fn id(id: &str) -> String {
    format!("id {}", code_span(id))
}

/// The body of the review that holds the comments on lines.
pub fn review(count: usize, pull: &PullRequest) -> String {
    let (findings, head) = (phrases::count(count, "new finding"), pull.head.short());
    format!("peerage has {findings} at {head}. *{}*", phrases::NO_APPROVAL)
}

pub fn review_without_lines(count: usize, pull: &PullRequest) -> String {
    let why = "The forge did not take their lines, so they are only in the panel's comment.";
    join([review(count, pull), why.to_owned()])
}

pub fn fixed(pull: &PullRequest) -> String {
    format!("This is fixed as of {}, so the thread can be resolved.", pull.head.short())
}

/// A comment on a line, once its finding is fixed or set aside.
pub fn closed(why: &str, comment: &str) -> String {
    join([why.to_owned(), pieces::folded("The finding", comment.to_owned())])
}

pub fn set_aside(SetAside { settlement, .. }: &SetAside) -> String {
    let (by, url) = (inert::line(&settlement.by), &settlement.url);
    match &settlement.ground {
        Ground::Ignored(why) if why.is_empty() => format!("[Set aside]({url}) by {by}."),
        Ground::Ignored(why) => format!("[Set aside]({url}) by {by}: {}", inert::line(why)),
        Ground::WithdrawnByReviewer => format!("[Withdrawn]({url}) by {by}."),
        Ground::Withdrawn | Ground::WithdrawnOnAuthorsWord => {
            format!("[Withdrawn]({url}) after a reply from {by}.")
        }
    }
}

/// What an answer opens with where no thread shows what it is to.
pub fn addressed(login: &str, url: &str, finding: Option<&FindingRecord>) -> String {
    let about = finding.map(|it| format!(" about **{}**", inert::line(&it.title)));
    format!("In answer to [{}'s comment]({url}){}:", inert::line(login), about.unwrap_or_default())
}

pub fn unknown_id(named: &str) -> String {
    let what = match named {
        "" => "That names no finding".to_owned(),
        named => {
            format!("{} is not the id of exactly one finding", code_span(&format!("{named:.40}")))
        }
    };
    format!("{what}, so nothing was set aside. A finding's id is on its last line.")
}

pub fn answer(answer: &Cited, pull: &PullRequest) -> String {
    match answer.text.trim() {
        "" => "The model gave no answer. Please ask again in other words.".to_owned(),
        _ => join([cited(answer, pull), format!("*{}*", phrases::NO_APPROVAL)]),
    }
}

pub fn cited(Cited { text, places, not_found }: &Cited, pull: &PullRequest) -> String {
    let place = |(at, lines): &(Anchor, Redacted)| {
        let link = format!(
            "[{}]({})",
            code_span(&phrases::span(at)),
            code::link(&pull.id, &pull.head, at)
        );
        join([link, code::block(&at.path, &textwrap::dedent(lines))])
    };
    let caution = (*not_found > 0).then(|| {
        let quotations = phrases::count(*not_found, "quotation");
        format!(
            "*I left out {quotations} that I could not find in the code, so check this answer.*"
        )
    });
    join([inert::blocks(text)].into_iter().chain(places.iter().map(place)).chain(caution))
}

/// `answer` is inert.
pub fn ruling(decision: Decision, answer: String, still_counts: bool) -> String {
    let opening = match decision {
        Decision::Withdraw => "**I withdraw this finding.**",
        Decision::Stand => "**This finding stands.**",
        Decision::Explain => "",
    };
    let counts = still_counts.then(|| format!("*{}*", pieces::STILL_COUNTS));
    join([opening.to_owned(), answer].into_iter().chain(counts))
}
