//! Weighs reviewers' comments on their merits, and drafts the replies.

mod answer;
mod assessment;
mod check;
mod citation;
mod prompt;
pub mod web;

use std::sync::Mutex;

use answer::{Answer, Entry, Request};
pub use assessment::{Assessment, Classification, Confidence, Evidence, Intent, Source, Warrant};
use check::Checker;
use itertools::Itertools;
use web::{Page, Provenance, Web};

use crate::commands::respond::result::Check;
use crate::engine::conversation;
use crate::finding::Wording;
use crate::model::{Models, Tier, Unanswered};
use crate::repo::change::{self, Change};
use crate::repo::code::Code;
use crate::repo::prompt::{Prompt, PromptGate};
use crate::support::pool::lock;
use crate::support::redact::Redacted;
use crate::support::settings::Settings;

/// How often an assessment that fails a check is sent back.
pub const MAX_REPAIRS: usize = 2;
const MAX_TOGETHER: usize = 5;

/// A comment to weigh, with the conversation that followed it.
pub struct Remark<'a> {
    pub id: &'a str,
    /// `None` for one about the whole change.
    pub thread: Option<&'a change::Thread>,
    pub said: Vec<(Speaker, String)>,
    /// What someone with a say in the pull request has decided about it.
    pub decision: Option<&'a str>,
    pub occasion: AssessmentMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssessmentMode {
    /// It awaits a reply.
    Open,
    /// The same, but nobody will look the plan over, so only a valid point may lead to a change.
    Advice,
    /// It has been answered, and takes another reply only with a warrant.
    Answered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Reviewer,
    Author,
}

pub enum Weighed {
    Sound(Box<Verdict>),
    /// What was still wrong with it after the last repair.
    Unsound(Vec<(Check, Redacted)>),
    Unanswered(Unanswered),
}

pub struct Verdict {
    pub assessment: Assessment,
    /// The model's words, which are not yet safe to post.
    pub reply: Redacted,
    /// Only for one that has been answered.
    pub warrant: Option<Warrant>,
    pub risks: Vec<Redacted>,
}

pub struct Assessor<'a> {
    pub change: &'a Change,
    pub code: &'a Code<'a>,
    pub models: &'a Models,
    pub web: &'a Web,
    /// CI at the head. `None` if it could not be read.
    pub checks: Option<&'a [change::Check]>,
    pub issues: &'a [change::Issue],
    pub settings: &'a Settings,
    pub style: &'a str,
}

/// The pages that one question asked for, or why each could not be had.
type Pages = Mutex<Vec<Result<Page, String>>>;

impl Assessor<'_> {
    pub fn gate(&self) -> PromptGate<'_> {
        PromptGate::new(self.code, self.settings)
    }

    /// One result for each remark.
    pub fn weigh(&self, remarks: &[Remark]) -> Vec<Weighed> {
        let points = points(remarks);
        let weighed = self.models.each(&(1..).zip(&points).collect_vec(), |(nth, point)| {
            let activity = format!("Weighing the feedback, point {nth} of {}", points.len());
            let together = point.iter().map(|&index| &remarks[index]).collect_vec();
            point.iter().copied().zip(self.weigh_point(&together, activity)).collect_vec()
        });
        weighed.into_iter().flatten().sorted_by_key(|(index, _)| *index).map(|(_, it)| it).collect()
    }

    fn weigh_point(&self, together: &[&Remark], activity: String) -> Vec<Weighed> {
        let pages = Pages::default();
        let answer =
            self.ask(&prompt::for_point(self, together).shown_as(activity), together, &pages);
        let weigh = |remark: &&Remark| {
            let mut weighed = match &answer {
                Ok(answer) => self.verified(remark, answer.about(remark.id), &pages),
                Err(unanswered) => Weighed::Unanswered(unanswered.clone()),
            };
            if let Weighed::Sound(verdict) = &mut weighed {
                let others = together.iter().filter(|other| other.id != remark.id);
                verdict.assessment.together_with =
                    others.map(|other| other.id.to_owned()).collect();
            }
            weighed
        };
        together.iter().map(weigh).collect()
    }

    /// Checks an entry, and sends back only this comment, with only what is wrong with it.
    fn verified(&self, remark: &Remark, mut entry: Option<Entry>, pages: &Pages) -> Weighed {
        let Self { change, code, web, issues, .. } = self;
        let mut repairs = 0;
        loop {
            let fetched = lock(pages).clone();
            let checker = Checker { change, code, web, issues, pages: &fetched, remark };
            let faults = match checker.check(entry.as_ref(), repairs) {
                Ok(verdict) => return Weighed::Sound(Box::new(verdict)),
                Err(faults) if repairs == MAX_REPAIRS => return Weighed::Unsound(faults),
                Err(faults) => faults,
            };
            repairs += 1;
            let prompt = prompt::for_repair(self, remark, entry.as_ref(), &faults, repairs);
            entry = match self.ask(&prompt, &[remark], pages) {
                Ok(answer) => answer.about(remark.id),
                Err(unanswered) => return Weighed::Unanswered(unanswered),
            };
        }
    }

    fn ask(
        &self,
        prompt: &Prompt,
        remarks: &[&Remark],
        pages: &Pages,
    ) -> Result<Answer, Unanswered> {
        conversation::converse(self.models, Tier::Main, self.gate(), prompt, |request: &Request| {
            match request {
                Request::Code(lookup) => lookup.serve(self.gate()),
                Request::Page(url) => {
                    let said = remarks.iter().map(|remark| remark.text()).join("\n");
                    // Every repository defines a `get` or an `Error`, and such a name gives nothing away.
                    let is_distinctive = |word: &str| {
                        word.contains('_') || word.chars().skip(1).any(char::is_uppercase)
                    };
                    let is_private = |word: &str| {
                        is_distinctive(word)
                            && self.code.definitions(word).is_ok_and(|found| !found.is_empty())
                    };
                    let page =
                        self.web.fetch(url, &Provenance { said: &said, is_private: &is_private });
                    let page = page.map_err(|refusal| {
                        format!("{}: {refusal}", conversation::clipped(url, 200))
                    });
                    let shown = prompt::page(self.gate(), &page);
                    lock(pages).push(page);
                    shown
                }
            }
        })
        .map(|it| it.answer)
    }
}

impl Speaker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewer => "A reviewer",
            Self::Author => "The author",
        }
    }
}

impl Remark<'_> {
    /// All that reviewers said in it.
    pub fn text(&self) -> String {
        let theirs = self.said.iter().filter(|(speaker, _)| *speaker == Speaker::Reviewer);
        theirs.map(|(_, text)| text).join("\n\n")
    }

    fn is_beside(&self, other: &Self) -> bool {
        self.thread.zip(other.thread).is_some_and(|(one, other)| {
            one.path == other.path
                && one.line.zip(other.line).is_some_and(|(a, b)| a.abs_diff(b) <= 3)
        })
    }
}

/// The remarks' indices, grouped by the point that they make.
fn points(remarks: &[Remark]) -> Vec<Vec<usize>> {
    let wordings = remarks.iter().map(|remark| Wording::of(&remark.text())).collect_vec();
    let is_same_point = |a: usize, b: usize| {
        wordings[a].is_like(&wordings[b])
            || remarks[a].is_beside(&remarks[b]) && wordings[a].shares_words(&wordings[b])
    };
    let mut points: Vec<Vec<usize>> = Vec::new();
    for index in 0..remarks.len() {
        match points
            .iter_mut()
            .find(|point| point.len() < MAX_TOGETHER && is_same_point(point[0], index))
        {
            Some(point) => point.push(index),
            None => points.push(vec![index]),
        }
    }
    points
}
