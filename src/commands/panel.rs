//! `panel`: what every lens has to say, gathered and presented. It approves nothing.
//!
//! `inbox` finds what people have asked of it and `answers` replies. `result` is the review, less
//! what `settled` finds in the conversation, and `posting` puts that on the pull request.

mod answers;
mod conversation;
mod inbox;
mod inline;
mod posting;
mod question;
mod result;
mod settled;
mod summary;

pub use answers::Answered;
pub use inbox::Inbox;
pub use posting::{Poster, post_failure};
pub use result::PanelReview;

use super::Subject;
use super::examination::{Examination, unexamined, with_usage};
use crate::engine::verify::withdraw_unfit_fixes;
use crate::feedback::Trust;
use crate::finding::FindingRecord;
use crate::forge::{self, Reader};
use crate::model::Models;
use crate::publish::live_comment;
use crate::repo::code::Code;
use crate::report::marker::Order;
use crate::report::{Command, Report};

/// Has `subject` reviewed afresh for a new `order`. Without one, the last order holds for as long
/// as the head stays, so that a rerun asks the model what that review asked.
pub fn follow(subject: &mut Subject, order: Option<&Order>) {
    let last = subject.change.pull.as_ref().and_then(|pull| {
        live_comment(pull)?.marker.order.filter(|last| last.head == pull.head.as_str())
    });
    let focus = order.or(last.as_ref()).map(|it| it.focus.clone());
    subject.selection.focus = focus.filter(|it| !it.is_empty());
    subject.selection.is_from_scratch = order.is_some();
}

/// All that the checks and the model find.
pub fn examine(subject: &Subject, models: Option<&Models>) -> Report {
    let code = Code::new(&subject.change);
    let mut examination = Examination::check(subject, &code, Command::Panel, models.is_some());
    if let Some(models) = models {
        examination.read(models);
    }
    let mut report = examination.report(models);
    withdraw_unfit_fixes(&mut report.findings, &subject.change);
    with_usage(report, models)
}

pub fn review<'a>(
    subject: &'a Subject,
    models: Option<&Models>,
    forge: Option<&dyn Reader>,
    order: Option<Order>,
) -> Result<PanelReview<'a>, forge::Error> {
    let (report, change) = (examine(subject, models), &subject.change);
    let raised: Vec<_> = report.findings.iter().map(|it| FindingRecord::of(it, change)).collect();
    let trust = Trust::new(forge, &subject.settings);
    let decided = change.pull.as_ref().map(|pull| settled::read(pull, &trust, &raised));
    let is_final = report.model_failure().is_none() || models.is_some_and(Models::is_over_budget);
    let decided = decided.transpose()?.unwrap_or_default();
    Ok(PanelReview { subject, report, decided, order, is_final })
}

/// The report of a run that only answered.
pub fn unreviewed(subject: &Subject, models: Option<&Models>) -> Report {
    let report = unexamined(subject, Command::Panel, "no comment asked for a review");
    let recap = "This run only answered the comments that were addressed to peerage.";
    with_usage(Report { recap: Some(recap.into()), ..report }, models)
}
