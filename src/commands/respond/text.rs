//! `respond`'s report, its preview and its envelope. Scripts read their labels, so those are fixed.

mod report;
mod table;

use itertools::Itertools;
pub use report::report;
use report::{INTENTS, or_none};

use super::result::{Delivered, FeedbackItem, PostingState, Response, Status};
use crate::feedback::Intent;
use crate::report::name_of;
use crate::report::render::{one_line, phrases, printable};
use crate::support::redact::Redacted;

/// What a terminal shows: the table, the preview if one is due, and the envelope last.
pub fn terminal(response: &Response) -> String {
    let middle = match (response.status, response.posting) {
        (Status::Waiting, _) => phrases::due(&response.due),
        (_, PostingState::PendingConfirmation) => preview(response),
        _ => String::new(),
    };
    [overview(response), middle, envelope(response)]
        .iter()
        .filter(|part| !part.is_empty())
        .join("\n\n")
}

pub fn overview(response: &Response) -> String {
    if response.status == Status::Waiting { String::new() } else { table::terminal(response) }
}

/// The exact text of each reply, where it goes, and what is left out.
pub fn preview(response: &Response) -> String {
    let Some(plan) = &response.plan else { return String::new() };
    let reply = |(it, text): (&FeedbackItem, &Redacted)| {
        let text = printable(text)
            .lines()
            .map(|line| format!("\n  │ {line}").trim_end().to_owned())
            .join("");
        let risks = it.risks.iter().map(|risk| format!("\n  Risk: {}", one_line(risk))).join("");
        one_line(&format!("{} → {} · {}", it.id, it.target, it.url)) + &text + &risks
    };
    let left_out = response.comments.iter().filter(|it| it.reply.is_none());
    let left_out = phrases::some_of(
        left_out.map(|it| format!("{} ({})", it.id, name_of(&it.disposition))),
        20,
    );
    let is_drafted = response.replies().any(|(it, _)| !it.is_own_reply);
    let notes = [
        (!left_out.is_empty()).then(|| format!("No reply: {left_out}.")),
        Some("A reply notifies everyone in its thread at once; it can be edited or deleted afterwards, but not unsent.".to_owned()),
        Some("Decline to keep them as drafts in the report.".to_owned()),
        response.policy.as_ref().filter(|_| is_drafted).map(|path| phrases::policy(path)),
    ];
    let opening =
        format!("To post on {} as {}, each with a hidden marker:", plan.pull, plan.account);
    [one_line(&opening)]
        .into_iter()
        .chain(response.replies().map(reply))
        .chain([notes.into_iter().flatten().join("\n")])
        .join("\n\n")
}

pub fn envelope(response: &Response) -> String {
    let report = response.report.as_deref().unwrap_or("none");
    let mut fields =
        vec![("PR_COMMENT_RESPONSE", name_of(&response.status)), ("Report", report.to_owned())];
    let posting = match response.head {
        Some(_) => ("Posting", name_of(&response.posting)),
        None => ("Posting", "none".to_owned()),
    };
    let ledger = ("Ledger", or_none(ledger(response)));
    match &response.stop {
        _ if response.status == Status::Waiting => {}
        Some(stop) => fields.extend([
            posting,
            ("Reason", stop.reason.to_string()),
            ledger,
            ("Next step", stop.next_step.to_string()),
        ]),
        None => fields.extend([
            ("Comments assessed", response.assessed().count().to_string()),
            ("Actions", actions(response)),
            posting,
            ledger,
            ("Working inventory file", "none".to_owned()),
            ("Notes", or_none(notes(response).join(" "))),
        ]),
    }
    fields.iter().map(|(label, value)| format!("{label}: {}", one_line(value))).join("\n")
}

fn ledger(response: &Response) -> String {
    let attempted =
        response.replies().filter(|(it, _)| it.delivery.outcome != Delivered::NotPosted);
    let line = |(it, _): (&FeedbackItem, _)| {
        let url = it.delivery.reply_url.as_ref().map(|url| format!(" {url}"));
        // A delivery is stored with one text, `code: detail`, of which the envelope shows the code.
        let reason = it.delivery.reason.as_ref().and_then(|reason| reason.split(':').next());
        let reason = reason.map(|reason| format!(" ({reason})"));
        let (url, reason) = (url.unwrap_or_default(), reason.unwrap_or_default());
        format!("{} {}{url}{reason}", it.id, name_of(&it.delivery.outcome))
    };
    attempted.map(line).join("; ")
}

fn actions(response: &Response) -> String {
    let count = |(intent, label): &(Intent, &str)| {
        format!("{} {}", response.with_intent(*intent).count(), label.to_lowercase())
    };
    INTENTS.iter().map(count).join(", ")
}

fn notes(response: &Response) -> Vec<String> {
    let risky = phrases::some_of(
        response.comments.iter().filter(|it| !it.risks.is_empty()).map(|it| it.id.clone()),
        10,
    );
    let risky = (!risky.is_empty()).then(|| format!("See the residual risks of {risky}."));
    response.limits().into_iter().chain(risky).collect()
}
