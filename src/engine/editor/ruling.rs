//! What the editor says of one candidate, and what becomes of that candidate. Pure.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::answer::prose;
use crate::finding::{
    Candidate, Class, Dropped, Finding, Kind, Ranking, Reason, Severity, Verification,
};
use crate::support::settings::DEFAULT_CONFIDENCE_CUT;

/// An optional finding is folded away if a smaller percentage of authors would act on it.
const WORTH_SHOWING: u32 = 33;

// The order is the order of writing: the evidence comes before the verdict.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub candidate: usize,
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

/// The candidates in their order, which numbers them from 1. One with no ruling stays as it is.
///
/// One that the last review ranked keeps that ruling, since the editor is not shown its code again.
/// It can only be refuted by its own number, or be ranked with a double.
pub fn apply(mut rulings: Vec<Ruling>, candidates: Vec<Candidate>, cut: u8) -> Vec<Candidate> {
    let earlier = |it: &Candidate| {
        let ranking = it.as_ref().ok()?.ranking?;
        // After all that is ranked now.
        Some(Ranking { place: ranking.place.saturating_add(rulings.len()), ..ranking })
    };
    let earlier = candidates.iter().map(earlier).collect_vec();
    let earlier = |number: usize| *earlier.get(number.checked_sub(1)?)?;
    rulings.retain(|it| {
        let is_refutation = it.verdict == Verdict::Refuted && !it.evidence.trim().is_empty();
        earlier(it.candidate).is_none() || is_refutation || it.verdict == Verdict::Duplicate
    });

    let ruled = |(number, candidate): (usize, Candidate)| {
        let (finding, lead) = (candidate?, original_of(&rulings, number));
        let is_duplicate = lead != number;
        let ruling = ruling_on(&rulings, lead).filter(|(_, it)| it.verdict != Verdict::Duplicate);
        let ranking = match ruling {
            Some((place, it)) => Some(Ranking { place, is_duplicate, is_defect: it.is_defect }),
            None => earlier(lead)
                .map(|it| Ranking { is_duplicate: it.is_duplicate || is_duplicate, ..it }),
        };
        let ranking = ranking.or(earlier(number));
        match ruling.filter(|_| !is_duplicate || earlier(number).is_none()) {
            // A secret stands by itself, whatever is said of it.
            _ if finding.rule.kind == Kind::Secret => Ok(finding),
            Some((_, it)) => it.fold_if_minor(it.applied_to(Finding { ranking, ..finding }, cut)?),
            None => Ok(Finding { ranking, ..finding }),
        }
    };
    (1..).zip(candidates).map(ruled).collect()
}

fn ruling_on(rulings: &[Ruling], number: usize) -> Option<(usize, &Ruling)> {
    rulings.iter().find_position(|it| it.candidate == number)
}

/// The candidate whose verdict and rank a duplicate shares. A circle of duplicates ends anywhere.
fn original_of(rulings: &[Ruling], number: usize) -> usize {
    let next = |&number: &usize| {
        let (_, ruling) = ruling_on(rulings, number)?;
        ruling.same_as.filter(|_| ruling.verdict == Verdict::Duplicate)
    };
    std::iter::successors(Some(number), next).take(rulings.len() + 1).last().unwrap_or(number)
}

impl Ruling {
    fn fold_if_minor(&self, finding: Finding) -> Candidate {
        let is_minor = match self.severity {
            Some(Severity::High) => false,
            Some(Severity::Low) if self.verdict == Verdict::PreExisting => true,
            _ => self.would_act.is_some_and(|share| share < WORTH_SHOWING),
        };
        match is_minor && finding.class == Class::Optional {
            true => Err(Box::new(Dropped { finding, reason: Reason::Folded })),
            false => Ok(finding),
        }
    }

    /// Nothing is dropped but on evidence.
    fn applied_to(&self, mut finding: Finding, cut: u8) -> Candidate {
        finding.severity = self.severity.unwrap_or(finding.severity);
        finding.why = prose(self.why.as_deref(), 2_000).or(finding.why);
        finding.fix = prose(self.fix.as_deref(), 4_000).or(finding.fix);
        if let Some(body) = prose(self.body.as_deref(), 4_000) {
            finding.original_body = Some(std::mem::replace(&mut finding.body, body));
        }
        // A verdict without a figure passes the default cut, and no stricter one.
        let unstated = finding.confidence.max(DEFAULT_CONFIDENCE_CUT);
        let confidence = self.confidence.map_or(unstated, |it| it.min(100) as u8);
        let dropped = |finding, reason| Err(Box::new(Dropped { finding, reason }));
        let (class, verified) = (Class::Optional, Verification::Verified);
        Ok(match (self.verdict, prose(Some(&self.evidence), 2_000)) {
            (Verdict::Refuted, Some(evidence)) => {
                return dropped(finding, Reason::Refuted(evidence));
            }
            (Verdict::Refuted | Verdict::Duplicate, _) => finding,
            (Verdict::Trivial, _) => return dropped(Finding { class, ..finding }, Reason::Folded),
            (Verdict::PreExisting, _) => finding.pre_existing(),
            (Verdict::Minor | Verdict::Unproven, _)
                if finding.verification == Verification::PreExisting =>
            {
                finding
            }
            (Verdict::Confirmed, _) if confidence >= cut => {
                Finding { confidence, verification: verified, ..finding }
            }
            (Verdict::Minor, _) => Finding { class, confidence, verification: verified, ..finding },
            // A question needs no proof, and an optional finding blocks nothing.
            _ if finding.class != Class::Must => finding,
            _ => Finding { class, verification: Verification::Unconfirmed, ..finding },
        })
    }
}
