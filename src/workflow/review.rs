//! `review`: the findings that a careful reviewer would stand behind.

use super::examination::{Examination, with_account};
use super::{Progress, Subject, tone};
use crate::model::Models;
use crate::outcome::{Command, Report};

pub fn run(subject: &Subject, models: Option<&Models>, progress: &dyn Progress) -> Report {
    let mut examination = Examination::check(subject, Command::Review);
    if let Some(models) = models {
        examination.read(models, |_| true, progress);
    }
    let mut report = examination.report(models);
    // Until every lens has answered, the findings may change, and this call would be wasted.
    if let Some(models) = models.filter(|models| models.due().is_empty()) {
        tone::shorten(&mut report.findings, models);
    }
    with_account(report, models)
}
