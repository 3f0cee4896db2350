//! Has a model assess comments on their merits, and draft the replies.

use std::sync::Mutex;

use itertools::Itertools;

use super::answer::{Answer, AssessorLookup, Entry};
use super::check::Checker;
use super::web::{Page, Provenance};
use super::{AssessedComment, Assessor, Check, Remark, prompt};
use crate::engine::conversation;
use crate::finding::Wording;
use crate::model::{Tier, Unanswered};
use crate::repo::prompt::Prompt;
use crate::support::pool::lock;
use crate::support::redact::Redacted;

/// How often an assessment that fails a check is sent back.
const MAX_REPAIRS: usize = 2;
const MAX_GROUP_SIZE: usize = 5;

pub enum Assessed {
    Passed(Box<AssessedComment>),
    /// The checks that it still failed after the last repair.
    Failed(Vec<(Check, Redacted)>),
    Unanswered(Unanswered),
}

/// The pages that one question asked for, or why each could not be had.
type Pages = Mutex<Vec<Result<Page, String>>>;

impl Assessor<'_> {
    /// One result for each remark.
    pub fn assess(&self, remarks: &[Remark]) -> Vec<Assessed> {
        let groups = group_by_point(remarks);
        let assessed = self.models.each(&(1..).zip(&groups).collect_vec(), |(nth, group)| {
            let activity = format!("Weighing the feedback, point {nth} of {}", groups.len());
            let together = group.iter().map(|&index| &remarks[index]).collect_vec();
            group.iter().copied().zip(self.assess_group(&together, activity)).collect_vec()
        });
        assessed
            .into_iter()
            .flatten()
            .sorted_by_key(|(index, _)| *index)
            .map(|(_, it)| it)
            .collect()
    }

    fn assess_group(&self, together: &[&Remark], activity: String) -> Vec<Assessed> {
        let pages = Pages::default();
        let answer =
            self.ask(&prompt::for_group(self, together).shown_as(activity), together, &pages);
        let assess = |remark: &&Remark| {
            let mut assessed = match &answer {
                Ok(answer) => self.check_and_repair(remark, answer.about(remark.id), &pages),
                Err(unanswered) => Assessed::Unanswered(unanswered.clone()),
            };
            if let Assessed::Passed(verdict) = &mut assessed {
                let others = together.iter().filter(|other| other.id != remark.id);
                verdict.assessment.together_with =
                    others.map(|other| other.id.to_owned()).collect();
            }
            assessed
        };
        together.iter().map(assess).collect()
    }

    /// Checks an entry, and sends back only this comment, with only what is wrong with it.
    fn check_and_repair(
        &self,
        remark: &Remark,
        mut entry: Option<Entry>,
        pages: &Pages,
    ) -> Assessed {
        let mut repairs = 0;
        loop {
            let fetched = lock(pages).clone();
            let checker = Checker { assessor: self, pages: &fetched, remark };
            let faults = match checker.check(entry.as_ref(), repairs) {
                Ok(verdict) => return Assessed::Passed(Box::new(verdict)),
                Err(faults) if repairs == MAX_REPAIRS => return Assessed::Failed(faults),
                Err(faults) => faults,
            };
            repairs += 1;
            let prompt = prompt::for_repair(self, remark, entry.as_ref(), &faults, repairs);
            entry = match self.ask(&prompt, &[remark], pages) {
                Ok(answer) => answer.about(remark.id),
                Err(unanswered) => return Assessed::Unanswered(unanswered),
            };
        }
    }

    fn ask(
        &self,
        prompt: &Prompt,
        remarks: &[&Remark],
        pages: &Pages,
    ) -> Result<Answer, Unanswered> {
        let serve = |request: &AssessorLookup| match request {
            AssessorLookup::Code(lookup) => lookup.serve(self.gate()),
            AssessorLookup::Page(url) => {
                let page = self.fetch(url, remarks);
                let shown = prompt::page(self.gate(), &page);
                lock(pages).push(page);
                shown
            }
        };
        Ok(conversation::converse(self.models, Tier::Main, self.gate(), prompt, serve)?.answer)
    }

    fn fetch(&self, url: &str, remarks: &[&Remark]) -> Result<Page, String> {
        let said = remarks.iter().map(|remark| remark.text()).join("\n");
        let is_private = |word: &str| {
            // Every repository defines a `get` or an `Error`, and such a name gives nothing away.
            let is_distinctive = word.contains('_') || word.chars().skip(1).any(char::is_uppercase);
            is_distinctive && self.code.definitions(word).is_ok_and(|found| !found.is_empty())
        };
        let page = self.web.fetch(url, &Provenance { said: &said, is_private: &is_private });
        page.map_err(|refusal| format!("{}: {refusal}", conversation::clipped(url, 200)))
    }
}

/// The remarks' indices, grouped by the point that they make.
fn group_by_point(remarks: &[Remark]) -> Vec<Vec<usize>> {
    let wordings = remarks.iter().map(|remark| Wording::of(&remark.text())).collect_vec();
    let is_same_point = |a: usize, b: usize| {
        wordings[a].is_like(&wordings[b])
            || remarks[a].is_near(&remarks[b]) && wordings[a].shares_words(&wordings[b])
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in 0..remarks.len() {
        match groups
            .iter_mut()
            .find(|group| group.len() < MAX_GROUP_SIZE && is_same_point(group[0], index))
        {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}
