//! The eleven checks of a whole response. Those of single assessments have run in `feedback`, where
//! they can be repaired, and count here as they ended. Pure.

use itertools::Itertools;

use super::result::{
    CheckResult, Delivered, Disposition, FeedbackItem, PostingState, ReplyTarget, Response, Status,
};
use crate::feedback::{Check, Source};
use crate::repo::prompt_injection;

const CHECKS: [Check; 11] = [
    Check::Coverage,
    Check::Completeness,
    Check::Evidence,
    Check::Recency,
    Check::Actions,
    Check::Language,
    Check::Targets,
    Check::Skipped,
    Check::Warrants,
    Check::Injection,
    Check::Sync,
];

pub fn verify(response: &Response) -> Vec<(Check, CheckResult)> {
    let applies = |check| match check {
        Check::Coverage => response.model.is_some(),
        Check::Evidence => response.assessed().any(|(_, it)| it.has_citation()),
        Check::Actions | Check::Language => response.assessed().next().is_some(),
        Check::Recency => response.comments.iter().any(cites_a_page),
        _ => true,
    };
    let result = |check| {
        let is_faulty = |it: &FeedbackItem| {
            it.faults.iter().any(|(failed, _)| *failed == check) || !holds_for(check, it, response)
        };
        match check {
            _ if response.comments.iter().any(is_faulty) => CheckResult::Fail,
            Check::Coverage if !response.comments.iter().map(|it| &it.id).all_unique() => {
                CheckResult::Fail
            }
            _ if !applies(check) => CheckResult::NotApplicable,
            Check::Injection if response.comments.iter().any(is_flagged) => CheckResult::Flagged,
            Check::Sync => sync(response),
            _ => CheckResult::Pass,
        }
    };
    CHECKS.map(|check| (check, result(check))).into()
}

fn holds_for(check: Check, it: &FeedbackItem, response: &Response) -> bool {
    let is_postable = matches!(it.target, ReplyTarget::ReviewCommentReply(_));
    let takes_a_reply = it.disposition.takes_a_reply();
    match check {
        Check::Coverage if takes_a_reply => {
            it.reply.is_some()
                || it.open_question().is_some()
                || !it.faults.is_empty()
                || response.model.is_none()
        }
        Check::Completeness => {
            it.target != ReplyTarget::UnresolvedMetadata || !response.limitations.is_empty()
        }
        Check::Targets => is_postable || !takes_a_reply,
        Check::Skipped => takes_a_reply || it.reply.is_none() && it.reason.is_some(),
        Check::Warrants => it.disposition != Disposition::FollowUpReady || it.reason.is_some(),
        _ => true,
    }
}

/// A saved response keeps its risks only as text, and is verified again after `--approve`.
fn is_flagged(it: &FeedbackItem) -> bool {
    it.risks.iter().any(|risk| prompt_injection::is_flag(risk))
}

fn cites_a_page(it: &FeedbackItem) -> bool {
    let mut evidence = it.assessment.iter().flat_map(|assessment| &assessment.evidence);
    evidence.any(|evidence| matches!(evidence.source, Source::Page { .. }))
}

/// Whether the ledger, the posting state and the envelope agree.
fn sync(response: &Response) -> CheckResult {
    let live =
        response.replies().filter(|(it, _)| it.delivery.outcome == Delivered::Posted).collect_vec();
    let is_agreed = match response.posting {
        PostingState::NotPosted | PostingState::PendingConfirmation if live.is_empty() => {
            return CheckResult::NotApplicable;
        }
        PostingState::Posted => {
            live.len() == response.replies().count() && response.status == Status::Pass
        }
        PostingState::Partial => !live.is_empty() && response.status == Status::PostError,
        _ => live.is_empty(),
    };
    let are_named = live.iter().all(|(it, _)| it.delivery.reply_url.is_some());
    if is_agreed && are_named { CheckResult::Pass } else { CheckResult::Fail }
}
