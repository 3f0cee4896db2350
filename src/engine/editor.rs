//! A fresh conversation that sees every candidate: it merges, refutes, ranks and shortens them.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::answer::prose;
use super::parts::Part;
use super::{Engine, Outcome, briefing, excerpts};
use crate::ask::{self, Inquiring, Lookup};
use crate::finding::{
    Candidate, Class, Dropped, Finding, Kind, Ranking, Reason, Scrutiny, Severity, Side,
};
use crate::model::{Tier, Unanswered};
use crate::prompt::{Prompt, PromptGate, PromptText, text};
use crate::redact::Redacted;
use crate::settings::DEFAULT_CONFIDENCE_CUT;

/// No cache serves the editor, so of a larger change it gets the code around each candidate.
const MAX_WHOLE_TOKENS: usize = 2_000;
const MAX_NOTES_BYTES: usize = 16_000;
const MAX_LISTED_FILES: usize = 40;
/// In 100. What blocks nothing, and fewer authors would act on, is folded away.
const WORTH_SHOWING: u32 = 33;
const AFTER_A_PUSH: &str = "You are shown only what was edited since the last review, and some candidates \
    date from that review. Refute any that a later edit has mended. What was edited earlier is part of the change too.\n\n";

#[derive(Serialize, Deserialize, JsonSchema)]
struct Answer {
    lookups: Vec<Lookup>,
    rulings: Vec<Ruling>,
    summary: Option<Redacted>,
}

// The order is the order of writing: the evidence comes before the verdict.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Ruling {
    candidate: usize,
    evidence: String,
    verdict: Verdict,
    same_as: Option<usize>,
    severity: Option<Severity>,
    confidence: Option<u32>,
    is_defect: Option<bool>,
    would_act: Option<u32>,
    why: Option<String>,
    fix: Option<String>,
    body: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Unproven,
    Confirmed,
    Minor,
    Trivial,
    Duplicate,
    PreExisting,
    Refuted,
}

impl Inquiring for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }
}

/// A finding, after the number by which the editor knows it.
type Numbered<'f> = (usize, &'f Finding);

impl Engine<'_, '_> {
    /// The candidates in their order, each as the editor rules. One with no ruling stays as it is.
    pub(super) fn edit(
        &self,
        candidates: Vec<Candidate>,
        parts: &[Part],
        outcome: &mut Outcome,
    ) -> Vec<Candidate> {
        let numbered =
            (1..).zip(&candidates).filter_map(|(n, it)| Some((n, it.as_ref().ok()?))).collect_vec();
        if numbered.is_empty() {
            return candidates;
        }
        (self.progress)(0, 1);
        // After a push, any of the new edits may have mended an earlier finding.
        let is_needed =
            |part: &&Part| outcome.reread.is_some() || part.tokens() <= MAX_WHOLE_TOKENS;
        let whole = parts.iter().exactly_one().ok().filter(is_needed);
        let rulings = self.rulings(&numbered, whole, outcome);
        let cut = self.context.settings.thresholds.confidence;
        let ruled = |(number, candidate): (usize, Candidate)| {
            candidate.and_then(|it| apply(&rulings, number, it, cut))
        };
        (1..).zip(candidates).map(ruled).collect()
    }

    /// What overflows the model's window is asked without the whole change, and then in halves.
    fn rulings(
        &self,
        candidates: &[Numbered],
        whole: Option<&Part>,
        outcome: &mut Outcome,
    ) -> Vec<Ruling> {
        let prompt =
            self.prompt(candidates, whole.unwrap_or(&Part::default()), outcome.reread.is_some());
        match ask::with_lookups::<Answer>(self.models, Tier::Main, self.context.gate(), &prompt) {
            Ok(Answer { mut rulings, summary, .. }) => {
                outcome.summary = outcome.summary.take().or(summary);
                rulings.retain(|it| candidates.iter().any(|(number, _)| *number == it.candidate));
                rulings
            }
            Err(Unanswered::TooLong | Unanswered::OverBudget(_)) if whole.is_some() => {
                self.rulings(candidates, None, outcome)
            }
            Err(Unanswered::TooLong) if candidates.len() > 1 => {
                // Doubles are mostly in one file, so they stay together.
                let by_place =
                    candidates.iter().copied().sorted_by_key(|(_, it)| &it.anchor).collect_vec();
                let halves = by_place.chunks(by_place.len().div_ceil(2));
                halves.flat_map(|half| self.rulings(half, None, outcome)).collect()
            }
            Err(trouble) => {
                let trouble = match trouble {
                    Unanswered::Waiting => trouble,
                    _ => {
                        Unanswered::Failed(format!("a finding was not verified: {trouble}").into())
                    }
                };
                outcome.note(
                    candidates.iter().flat_map(|(_, it)| it.lenses.iter().copied()).unique(),
                    &trouble,
                );
                Vec::new()
            }
        }
    }

    fn prompt(&self, candidates: &[Numbered], part: &Part, is_after_a_push: bool) -> Prompt {
        let gate = self.context.gate();
        let shared = text![
            text![include_str!("editor.md"), ask::LOOKUPS, "\n", ask::language(gate)],
            text![briefing::purpose(gate), briefing::other_files(gate, part, MAX_LISTED_FILES)],
            part.files().next().map(|_| text!["# The change\n\n", part.text(gate)]),
        ];
        let anchors = candidates.iter().filter_map(|(_, it)| it.anchor.as_ref());
        let unshown = anchors.filter(|at| !part.shows(at));
        let code = excerpts::around(gate, unshown);

        // A finding about a rule or a remark can be judged only beside it.
        let mut said = HashSet::new();
        let notes = self.subjects.iter().map(|subject| {
            let of_it = candidates
                .iter()
                .filter(|(_, it)| it.lenses.contains(subject.lens.id))
                .collect_vec();
            let is_named = |path: &str| of_it.iter().any(|(_, it)| it.path() == Some(path));
            text![(!of_it.is_empty()).then(|| briefing::notes(gate, subject, is_named, &mut said))]
        });
        let notes =
            PromptText::join(notes.filter(|it| !it.is_empty()), "\n\n").clipped(MAX_NOTES_BYTES);
        let task = text![
            is_after_a_push.then_some(AFTER_A_PUSH),
            (!code.is_empty()).then(|| text!["# The code around the candidates\n\n", code, "\n\n"]),
            (!notes.is_empty()).then(|| text![
                "# What the readers were told\n\n",
                notes.quoted(),
                "\n\n"
            ]),
            PromptText::join(candidates.iter().map(|it| described(gate, *it)), "\n\n"),
        ];
        Prompt::new(shared, task).paid_by(["verification"])
    }
}

/// Without its confidence, which would only sway the editor.
fn described(gate: PromptGate, (number, finding): Numbered) -> PromptText {
    let place = match &finding.anchor {
        Some(at) => text![
            (at.side == Side::Old).then_some("removed "),
            "line ",
            at.line,
            " of ",
            gate.path(&at.path)
        ],
        None => "the change as a whole".into(),
    };
    let Finding { class, rule, title, body, why, fix, citation, .. } = finding;
    let labelled = [("Why", why), ("Fix", fix), ("See", citation)].into_iter();
    let labelled = labelled.filter_map(|(label, it)| Some(format!("\n{label}: {}", it.as_ref()?)));
    let also = finding.locations.iter().map(|it| format!("\nAlso at {}:{}", it.path, it.line));
    let more = labelled.chain(also).join("");
    text![
        text![
            "# Candidate ",
            number,
            "\n\n",
            gate.name(&format!("{class:?}, {}", rule.id)),
            ", about ",
            place,
            "\n"
        ],
        gate.prose(format!("{title}\n{body}{more}")).quoted(),
        (finding.scrutiny == Scrutiny::PreExisting)
            .then_some("\nIts reader thinks that the old code had the same fault."),
    ]
}

/// A duplicate shares the verdict and the rank of the candidate that speaks for it.
fn apply(rulings: &[Ruling], number: usize, finding: Finding, cut: u8) -> Candidate {
    let ruling_on = |number| rulings.iter().find_position(|it| it.candidate == number);
    let speaker = |&number: &usize| {
        let (_, ruling) = ruling_on(number)?;
        ruling.same_as.filter(|_| ruling.verdict == Verdict::Duplicate)
    };
    let chain = std::iter::successors(Some(number), speaker).take(rulings.len() + 1);
    let lead = chain.filter_map(ruling_on).find(|(_, it)| it.verdict != Verdict::Duplicate);
    // A secret stands by itself, whatever is said of it.
    let Some((place, ruling)) = lead.filter(|_| finding.rule.kind != Kind::Secret) else {
        return Ok(finding);
    };
    let (is_double, is_defect) = (ruling.candidate != number, ruling.is_defect);
    let ranking = Some(Ranking { place, is_double, is_defect });
    let finding = ruling.applied_to(Finding { ranking, ..finding }, cut)?;
    match finding.class == Class::Optional && ruling.is_slight() {
        true => Err(Box::new(Dropped { finding, reason: Reason::Folded })),
        false => Ok(finding),
    }
}

impl Ruling {
    fn is_slight(&self) -> bool {
        let is_old = self.verdict == Verdict::PreExisting;
        match self.severity {
            Some(Severity::High) => false,
            Some(Severity::Low) if is_old => true,
            _ => self.would_act.is_some_and(|share| share < WORTH_SHOWING),
        }
    }

    /// Nothing is dropped but on evidence.
    fn applied_to(&self, mut finding: Finding, cut: u8) -> Candidate {
        finding.severity = self.severity.unwrap_or(finding.severity);
        finding.why = prose(self.why.as_deref(), 2_000).or(finding.why);
        finding.fix = prose(self.fix.as_deref(), 4_000).or(finding.fix);
        if let Some(body) = prose(self.body.as_deref(), 4_000) {
            finding.untoned = Some(std::mem::replace(&mut finding.body, body));
        }
        // A verdict without a figure passes the default cut, and no stricter one.
        let unstated = finding.confidence.max(DEFAULT_CONFIDENCE_CUT);
        let confidence = self.confidence.map_or(unstated, |it| it.min(100) as u8);
        let dropped = |finding, reason| Err(Box::new(Dropped { finding, reason }));
        let (class, verified) = (Class::Optional, Scrutiny::Verified);
        Ok(match (self.verdict, prose(Some(&self.evidence), 2_000)) {
            (Verdict::Refuted, Some(evidence)) => {
                return dropped(finding, Reason::Refuted(evidence));
            }
            (Verdict::Refuted | Verdict::Duplicate, _) => finding,
            (Verdict::Trivial, _) => return dropped(Finding { class, ..finding }, Reason::Folded),
            (Verdict::PreExisting, _) => finding.pre_existing(),
            (Verdict::Minor | Verdict::Unproven, _)
                if finding.scrutiny == Scrutiny::PreExisting =>
            {
                finding
            }
            (Verdict::Confirmed, _) if confidence >= cut => {
                Finding { confidence, scrutiny: verified, ..finding }
            }
            (Verdict::Minor, _) => Finding { class, confidence, scrutiny: verified, ..finding },
            // That nobody else can tell is the point of a question.
            _ if finding.class != Class::Must => finding,
            _ => Finding { class, scrutiny: Scrutiny::Unconfirmed, ..finding },
        })
    }
}
