//! The conversation with a reviewer at a terminal.

use std::cell::Cell;

use super::args::path_and_line;
use super::terminal::Terminal;
use super::{Environment, editor, output};
use crate::commands::review::{Edit, EditError, Person};
use crate::finding::{Class, Finding, position_of_id};
use crate::publish::Decision;
use crate::report::{Plan, Report, render};

const EDITS: &str = "\
One edit a line, then an empty line. ID is a finding's id, or the start of it.
  drop ID            post nothing about it; of a fixed finding, leave its thread open
  reword ID TEXT     replace its body, or its reply
  edit ID            the same, in $EDITOR
  downgrade ID       make it optional
  raise ID           make it a required change
  add TEXT           add a comment of your own; without TEXT, write it in $EDITOR
  add PATH:LINE TEXT the same, on a line
  show ID            see its body as it was before it was shortened
  untone ID          post that body
  react ID           a thumbs-up instead of the reply
  comment            post the review as a plain COMMENT";

pub struct Reviewer<'a> {
    pub terminal: Terminal,
    pub environment: &'a Environment,
    pub keep_going: bool,
    pub show_dropped: bool,
    /// Whether the last thing that they saw was the final report.
    pub has_seen_report: Cell<bool>,
}

impl Person for Reviewer<'_> {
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

    fn show_outcome(&self, edit: &Edit, outcome: Result<(), EditError>) {
        output::note(&outcome.map_or_else(|refused| refused.to_string(), |()| edit.confirmation()));
    }
}

impl Reviewer<'_> {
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
            let named = position_of_id(report.findings.iter().map(|it| &it.id), id);
            let named = named.and_then(|index| report.findings.get(index));
            match (verb, id.to_owned(), text.trim()) {
                ("add", ..) => {
                    let place = path_and_line(id);
                    let text = match if place.is_some() { text.trim() } else { rest.trim() } {
                        "" => self.in_editor(""),
                        text => Some(text.to_owned()),
                    };
                    edits.extend(text.map(|text| Edit::Comment(place, text.into())));
                }
                ("edit", id, "") if let Some(it) = named => {
                    edits
                        .extend(self.in_editor(&it.body).map(|text| Edit::Reword(id, text.into())));
                }
                ("raise", id, "") => edits.push(Edit::Raise(id)),
                ("comment", ..) => edits.push(Edit::AsComment),
                ("drop", id, "") => edits.push(Edit::Drop(id)),
                ("downgrade", id, "") => edits.push(Edit::Downgrade(id)),
                ("untone", id, "") => edits.push(Edit::Untone(id)),
                ("react", id, "") => edits.push(Edit::React(id)),
                ("reword", id, text) if !text.is_empty() => {
                    edits.push(Edit::Reword(id, text.into()))
                }
                ("show", _, "") if let Some(it) = named => {
                    output::note(it.original_body.as_ref().unwrap_or(&it.body));
                }
                _ => output::note(EDITS),
            }
        }
        edits
    }

    /// `None` if nothing new was written.
    fn in_editor(&self, text: &str) -> Option<String> {
        let why_not = match editor::edit(self.terminal, text, self.environment) {
            Ok(new) if !new.is_empty() && new != text.trim() => return Some(new),
            Ok(_) => "Nothing new was written, so nothing changes.".to_owned(),
            Err(error) => format!("The editor failed ({error}), so nothing changes. Check EDITOR."),
        };
        output::note(&why_not);
        None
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
