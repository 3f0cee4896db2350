//! The conversation with a reviewer at a terminal.

use std::cell::Cell;

use super::output;
use super::terminal::Terminal;
use crate::commands::review::{Edit, EditError, Person};
use crate::finding::{Class, Finding};
use crate::publish::Decision;
use crate::report::{Plan, Report, render};

const EDITS: &str = "\
One edit a line, then an empty line. ID is a finding's id, or the start of it.
  drop ID            post nothing about it; of a fixed finding, leave its thread open
  reword ID TEXT     replace its body, or its reply
  downgrade ID       make it optional
  show ID            see its body as it was before it was shortened
  untone ID          post that body
  react ID           a thumbs-up instead of the reply
  comment            post the review as a plain COMMENT";

pub struct Reviewer {
    pub terminal: Terminal,
    pub keep_going: bool,
    pub show_dropped: bool,
    /// Whether the last thing that they saw was the final report.
    pub has_seen_report: Cell<bool>,
}

impl Person for Reviewer {
    fn continues_over_limit(&self, so_far: &Report) -> bool {
        self.keep_going
            || {
                self.show(so_far);
                let question = "This change is over the size limit, and may be worth splitting first. Have the model review it anyway?";
                let goes_on = self.terminal.confirm(question);
                self.has_seen_report.set(!goes_on);
                goes_on
            }
    }

    fn decide(&self, report: &Report, plan: &Plan) -> Decision<Vec<Edit>> {
        if !self.has_seen_report.replace(true) {
            self.show(report);
        }
        output::note(&format!("\n{}\n", render::posting::preview(report, plan)));
        let question = match plan.review() {
            Some(review) => format!("Post this review with status {}?", review.verdict.name()),
            None => "Apply the planned actions?".to_owned(),
        };
        match self.terminal.choose(&question, &["yes", "no", "edit"], "no") {
            "yes" => Decision::Yes(plan.digest()),
            "edit" => Decision::Edit(self.edits(report)),
            _ => Decision::No,
        }
    }

    fn show_error(&self, refused: &EditError) {
        output::note(&refused.to_string());
    }
}

impl Reviewer {
    fn show(&self, report: &Report) {
        output::report_before_question(report, self.show_dropped);
    }

    fn edits(&self, report: &Report) -> Vec<Edit> {
        let mut edits: Vec<_> =
            report.of_class(Class::Question).filter_map(|it| self.ask_about(it)).collect();
        output::note(EDITS);
        while let Some(line) = self.terminal.line("edit>").filter(|line| !line.is_empty()) {
            let (verb, rest) = line.split_once(' ').unwrap_or((&line, ""));
            let (id, text) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
            match (verb, id.to_owned(), text.trim()) {
                ("comment", ..) => edits.push(Edit::AsComment),
                ("drop", id, "") => edits.push(Edit::Drop(id)),
                ("downgrade", id, "") => edits.push(Edit::Downgrade(id)),
                ("untone", id, "") => edits.push(Edit::Untone(id)),
                ("react", id, "") => edits.push(Edit::React(id)),
                ("reword", id, text) if !text.is_empty() => {
                    edits.push(Edit::Reword(id, text.into()))
                }
                ("show", id, "")
                    if let Some(it) = report.findings.iter().find(|it| it.id.starts_with(&id)) =>
                {
                    output::note(it.original_body.as_ref().unwrap_or(&it.body));
                }
                _ => output::note(EDITS),
            }
        }
        edits
    }

    fn ask_about(&self, question: &Finding) -> Option<Edit> {
        let asked = format!("Question {}: {}", question.id, question.title);
        match self.terminal.choose(&asked, &["keep", "resolve", "drop"], "keep") {
            "resolve" => {
                let answer = self.terminal.line("Your own answer, which is not posted:")?;
                Some(Edit::Answer(question.id.clone(), answer.into()))
            }
            "drop" => Some(Edit::Drop(question.id.clone())),
            _ => None,
        }
    }
}
