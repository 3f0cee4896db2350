//! The report file. It stands alone, and agrees with the envelope.

use itertools::Itertools;

use super::table;
use crate::commands::respond::result::{FeedbackItem, Response, SentReply};
use crate::feedback::{Assessment, Evidence, Intent, Source};
use crate::report::name_of;
use crate::report::render::inert::{self, code_span};
use crate::report::render::{one_line, phrases, printable};
use crate::support::redact::Redacted;

pub(super) const INTENTS: [(Intent, &str); 4] = [
    (Intent::Implement, "Implement"),
    (Intent::Clarify, "Clarify"),
    (Intent::PushBack, "Push back"),
    (Intent::AskUser, "Ask user"),
];

pub fn report(response: &Response) -> Redacted {
    let comments = match response.comments.as_slice() {
        [] => "No in-scope comments after COMMENT_SCOPE".to_owned(),
        all => all.iter().map(|it| comment(it, response)).join("\n\n"),
    };
    let report_only = response.comments.iter().filter(|it| !it.disposition.takes_a_reply());
    let report_only = report_only.map(|it| {
        format!("{}: {} ({}), {}", it.id, name_of(&it.disposition), it.target, reason(it))
    });
    let empty = response.comments.is_empty().then(|| "Zero in-scope items.".to_owned());
    let risks = response
        .comments
        .iter()
        .flat_map(|it| it.risks.iter().map(|risk| format!("{}: {risk}", it.id)));
    let sections = [
        format!("# PR {} Review Comment Assessment", response.number),
        [header(response)].into_iter().chain(table::markdown(response)).join("\n\n"),
        format!("## PR Summary\n\n{}", summary(response)),
        format!("## Comment Assessments\n\n{comments}"),
        format!("## Action Summary\n\n{}", action_summary(response)),
        format!("## Unsupported Or Report-Only Items\n\n{}", list(report_only.chain(empty))),
        format!("## Posting Ledger\n\n{}{}", ledger(response), earlier(&response.earlier)),
        format!(
            "## Residual Risks\n\n{}",
            list(response.limits().into_iter().chain(risks).map(|risk| inert::line(&risk)))
        ),
    ];
    format!("{}\n", sections.join("\n\n")).into()
}

fn header(response: &Response) -> String {
    let (status, posting) = (name_of(&response.status), name_of(&response.posting));
    let mode = if response.is_posting { "post-after-confirmation" } else { "draft-only" };
    let identity = response.responder.as_ref().map(|login| format!("resolved:{}", one_line(login)));
    [
        format!("PR: {}", one_line(&response.url)),
        format!("Posting mode: {mode}"),
        format!("Posting status: {posting}"),
        format!("Identity mode: {}", identity.as_deref().unwrap_or("degraded-unknown")),
        format!("Final envelope intent: PR_COMMENT_RESPONSE: {status}, Posting: {posting}"),
        "Working inventory file: none".to_owned(),
    ]
    .join("\n")
}

fn summary(response: &Response) -> String {
    let completeness = if response.limitations.is_empty() { "complete" } else { "limited" };
    let assessor = match &response.model {
        Some(model) => format!("{} assessed by {}", response.assessed().count(), code_span(model)),
        None => "nothing assessed, since no model was named".to_owned(),
    };
    let state = format!(
        "At {:.9}: {} received, {} in scope, {assessor}. Replies to post: {}. Collection completeness: {completeness}.",
        response.head.as_deref().unwrap_or_default(),
        phrases::count(response.received, "comment"),
        response.comments.len(),
        response.replies().count(),
    );
    let stop = response.stop.as_ref().map(|stop| {
        inert::line(&format!("Reason: {}. Next step: {}.", stop.reason, stop.next_step))
    });
    let approved = response
        .approved
        .as_ref()
        .map(|time| format!("The replies below were approved at {time}."));
    let checks = response
        .checks
        .iter()
        .map(|(check, result)| format!("{}: {}", name_of(check), name_of(result)));
    [Some(state), stop, approved, Some(format!("Verifier: {}.", { checks }.join("; ")))]
        .into_iter()
        .flatten()
        .join("\n\n")
}

fn comment(it: &FeedbackItem, response: &Response) -> String {
    let assessed = |text: fn(&Assessment) -> String| it.assessment.as_ref().map(text);
    let fields = [
        ("Comment", one_line(&it.url)),
        ("Author", one_line(it.author.as_deref().unwrap_or("ghost"))),
        ("Location", it.location.as_deref().map_or("PR conversation".to_owned(), one_line)),
        (
            "Classification",
            assessed(|it| name_of(&it.classification))
                .unwrap_or("not-assessed-report-only".to_owned()),
        ),
        ("Evidence", assessed(|it| it.evidence.iter().map(evidence).join(" ")).unwrap_or_default()),
        ("Planned action", assessed(|it| inert::line(&it.action)).unwrap_or_default()),
        ("Reply disposition", name_of(&it.disposition)),
        ("Posting target", it.target.to_string()),
        ("Skip or follow-up reason", reason(it)),
        ("Verification notes", verification(it)),
        ("Residual risks", it.risks.iter().map(|risk| inert::line(risk)).join(" ")),
    ];
    let fields = fields
        .into_iter()
        .map(|(label, value)| format!("- {label}: {}", or_none(value)))
        .join("\n");
    let reply = match it.drafted() {
        Some(reply) => printable(reply).into_owned(),
        None => format!("No reply drafted: {}", why_no_reply(it, response)),
    };
    let quoted = reply.lines().map(|line| format!("> {line}").trim_end().to_owned()).join("\n");
    format!("### {}: {}\n\n{fields}\n\nDraft reply:\n\n{quoted}", it.id, inert::line(&it.topic))
}

fn evidence(Evidence { source, shows }: &Evidence) -> String {
    let source = match source {
        Source::Code { path, line, is_removed } => {
            let removed = if *is_removed { " (removed)" } else { "" };
            format!("{}{removed}: ", code_span(&format!("{path}:{line}")))
        }
        Source::Page { url, fetched } => format!("{} (fetched {fetched}): ", one_line(url)),
        Source::Observation => String::new(),
    };
    format!("{source}{}.", inert::line(shows.trim_end_matches('.')))
}

fn verification(it: &FeedbackItem) -> String {
    let assessed = it.assessment.iter().flat_map(|it| {
        let cited = if it.has_citation() { "Its citations were checked" } else { "No citation" };
        let repaired =
            (it.repairs > 0).then(|| format!(", after {}", phrases::count(it.repairs, "repair")));
        [
            Some(format!(
                "{} Confidence: {}.",
                inert::line(&it.rationale),
                name_of(&it.confidence)
            )),
            (!it.together_with.is_empty())
                .then(|| format!("Weighed together with {}.", it.together_with.join(", "))),
            Some(format!("{cited}{}.", repaired.unwrap_or_default())),
        ]
    });
    let faults = it
        .faults
        .iter()
        .map(|(check, fault)| format!("{}: FAIL, {}.", name_of(check), inert::line(fault)));
    let own = it.is_own_reply.then(|| "The reply is your own, and was not checked.".to_owned());
    assessed.flatten().chain(faults).chain(own).join(" ")
}

fn reason(it: &FeedbackItem) -> String {
    it.reason.as_deref().map(one_line).unwrap_or_default()
}

fn why_no_reply(it: &FeedbackItem, response: &Response) -> String {
    match it.open_question() {
        Some(question) => format!("you need to decide. {}", inert::line(question)),
        None if !it.disposition.takes_a_reply() => {
            format!("{}, {}", name_of(&it.disposition), reason(it))
        }
        None if response.model.is_none() => {
            format!("no model was named; write one with `--reply {}=TEXT`", it.id)
        }
        None => "its assessment failed verification".to_owned(),
    }
}

fn action_summary(response: &Response) -> String {
    let line = |(intent, label): &(_, &str)| {
        let item = |(it, assessment): (&FeedbackItem, &Assessment)| {
            format!("{} ({})", it.id, inert::line(assessment.action.trim_end_matches('.')))
        };
        format!("- {label}: {}", or_none(response.with_intent(*intent).map(item).join("; ")))
    };
    INTENTS.iter().map(line).join("\n")
}

fn ledger(response: &Response) -> String {
    let row = |it: &FeedbackItem| {
        let delivery = &it.delivery;
        let unposted =
            if it.reply.is_some() { name_of(&response.posting) } else { name_of(&it.disposition) };
        let reason = delivery
            .reason
            .as_deref()
            .map(inert::line)
            .or(delivery.reply_url.is_none().then_some(unposted));
        let cells = [
            it.id.clone(),
            it.target.to_string(),
            name_of(&delivery.outcome),
            delivery.reply_id().map(|id| id.to_string()).unwrap_or_default(),
            one_line(delivery.reply_url.as_deref().unwrap_or_default()),
            reason.unwrap_or_default(),
        ];
        format!("\n| {} |", cells.map(|cell| inert::cell(&or_none(cell))).join(" | "))
    };
    let head = "| Comment | Target | Outcome | Reply ID | Reply URL | Reason |\n| --- | --- | --- | --- | --- | --- |";
    format!("{head}{}", response.comments.iter().map(row).join(""))
}

fn earlier(replies: &[SentReply]) -> String {
    let line = |SentReply { id, url, approved, to_implement }: &SentReply| {
        let plan = to_implement.as_ref().map(|plan| format!(" Implement: {}", inert::line(plan)));
        format!("{id}: {} (approved at {approved}).{}", one_line(url), plan.unwrap_or_default())
    };
    match replies {
        [] => String::new(),
        _ => format!("\n\nSent by earlier runs:\n\n{}", list(replies.iter().map(line))),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("- {}", or_none({ items }.join("\n- ")))
}

pub(super) fn or_none(text: String) -> String {
    if text.is_empty() { "none".to_owned() } else { text }
}
