//! `resolve`'s report, and its section of a pull request's body.

use itertools::Itertools;

use super::result::{Advisory, CheckStatus, GateResult, ItemResult, Readiness, Resolution};
use crate::repo::git::Oid;
use crate::report::name_of;
use crate::report::render::inert::{self, code_span};
use crate::report::render::{one_line, phrases, printable};
use crate::support::redact::Redacted;

const MAX_EVIDENCE_LINES: usize = 60;

pub struct EvidenceLine {
    pub outcome: &'static str,
    pub detail: String,
    /// Where it was asked for.
    pub url: Option<String>,
}

/// `gates` have passed, each with its result in a few words. `None` with nothing to say.
pub fn evidence<'a>(
    tip: &Oid,
    base: &Oid,
    gates: impl Iterator<Item = (&'a str, &'a str)>,
    lines: &[EvidenceLine],
    remarks: impl Iterator<Item = &'a Redacted>,
) -> Option<Redacted> {
    let gates = gates.map(|(command, result)| {
        format!("Passed: {} ({})", code_span(command), inert::line(result))
    });
    let lines = lines.iter().skip(lines.len().saturating_sub(MAX_EVIDENCE_LINES)).map(|line| {
        let source = line
            .url
            .as_ref()
            .map(|url| format!(" ([source]({}))", one_line(url).replace([' ', '(', ')'], "")));
        format!("{}: {}{}", line.outcome, inert::line(&line.detail), source.unwrap_or_default())
    });
    let list = gates
        .chain(lines)
        .chain(remarks.map(|note| format!("Note: {}", inert::line(note))))
        .join("\n- ");
    let system = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    (!list.is_empty()).then(|| {
        format!("### Evidence\n\nFrom peerage, for {tip} on base {base} ({system}):\n\n- {list}")
            .into()
    })
}

/// It reads the same on a terminal and as Markdown, where `text` is `inert::line`.
pub fn report(resolution: &Resolution, text: fn(&str) -> String) -> String {
    let Resolution { pull, status, head, base, observed, cycles, awaited, .. } = resolution;
    let list = |title: &str, lines: Vec<String>| {
        (!lines.is_empty()).then(|| format!("{title}:\n- {}", lines.join("\n- ")))
    };
    let gate = |GateResult { command, passed, output }: &GateResult| {
        let result = passed.map_or("not run", |passed| if passed { "passed" } else { "FAILED" });
        let output = output.iter().filter(|it| !it.is_empty()).map(|it| inert::fenced("text", it));
        let output =
            output.flat_map(|it| it.lines().map(|line| format!("\n  {line}")).collect_vec());
        format!("{}: {result}{}", code_span(command), { output }.join(""))
    };
    let advisory = |it: &Advisory| format!("{} ({})", text(&it.text), one_line(&it.url));
    let (passed, others): (Vec<_>, Vec<_>) =
        resolution.checks.iter().partition(|it| it.status == CheckStatus::Passed);
    let checks =
        others.iter().map(|it| format!("{}: {}", code_span(&it.name), name_of(&it.status)));
    let checks = checks.chain((!passed.is_empty()).then(|| format!("{} passed", passed.len())));
    let verdict = match (status, &resolution.reason) {
        (Readiness::Ready, _) if awaited.is_empty() => "Ready for you to merge.".to_owned(),
        (Readiness::Ready, _) => {
            format!(
                "peerage has nothing left to do. {}",
                awaited.iter().map(|it| text(it)).join(" ")
            )
        }
        (Readiness::Waiting, _) => phrases::due(&resolution.due),
        (_, Some(reason)) => format!("Not ready: {}.", text(reason.trim_end_matches('.'))),
        (_, None) => String::new(),
    };
    let blocks = [
        Some(format!("peerage resolve · {}: {}", one_line(pull), name_of(status))),
        list("Requests", resolution.items.iter().map(|it| item(it, text)).collect()),
        list("Set-up", resolution.setup.iter().map(gate).collect()),
        list("Gates", resolution.gates.iter().map(gate).collect()),
        list("Checks", checks.collect()),
        resolution
            .review
            .map(|review| format!("{}'s review: {}.", resolution.reviewer, name_of(&review))),
        list("Advisory, and not blocking", resolution.advisories.iter().map(advisory).collect()),
        list(
            "Notes",
            resolution
                .notes
                .iter()
                .filter(|it| !awaited.contains(it))
                .map(|note| text(note))
                .collect(),
        ),
        list(
            "Still queued, until this one is merged",
            resolution.queued.iter().map(|pull| one_line(pull)).collect(),
        ),
        Some(format!(
            "Head {head} on base {base}, as of {observed}, after {}.",
            phrases::count(*cycles, "cycle")
        )),
        Some(verdict).filter(|verdict| !verdict.is_empty()),
    ];
    printable(&blocks.into_iter().flatten().join("\n\n")).into_owned()
}

pub fn plain(text: &str) -> String {
    text.trim().replace('\n', "\n    ")
}

fn item(it: &ItemResult, text: fn(&str) -> String) -> String {
    let commit = it.commit.as_ref().map(|commit| format!(" in {commit:.9}")).unwrap_or_default();
    let more = [Some(text(&it.detail)), it.url.as_deref().map(one_line)].into_iter().flatten();
    let more = more.filter(|line| !line.is_empty()).map(|line| format!("\n  {line}")).join("");
    format!("{}{commit} [{}]: {}{more}", name_of(&it.outcome), it.id, text(&it.title))
}
