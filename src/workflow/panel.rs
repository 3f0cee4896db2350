//! `panel`: what every lens has to say, gathered and presented. It approves nothing.

use super::examination::{Examination, with_account};
use super::{Progress, Subject, arbiter};
use crate::model::Models;
use crate::outcome::{Command, Report};

pub fn run(subject: &Subject, models: Option<&Models>, progress: &dyn Progress) -> Report {
    let mut examination = Examination::check(subject, Command::Panel);
    if let Some(models) = models {
        examination.read(models, |_| true, progress);
    }
    let mut report = examination.report(models);
    // Until every lens has answered, the findings may change, and this call would be wasted.
    let arbiter = models.filter(|models| models.due().is_empty());
    arbiter::synthesise(&mut report, arbiter, subject.settings.language.as_deref());
    with_account(report, models)
}
