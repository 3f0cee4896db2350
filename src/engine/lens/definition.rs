//! What a lens consists of, and what it gives the model.

use itertools::Itertools;

use crate::checks::{Check, Context, NotRun, memory};
use crate::finding::{Kind, Rule};
use crate::model::Tier;
use crate::repo::change::FileChange;
use crate::repo::prompt::{PromptGate, PromptText};
use crate::report::LensProperties;

pub struct Lens {
    pub id: &'static str,
    pub title: &'static str,
    /// Those that a model may use. A model that names none of them gets the first.
    pub rules: &'static [&'static Rule],
    /// What code can prove.
    pub check: Option<&'static Check>,
    /// What the model is to read.
    pub assign: for<'a> fn(&Context<'a>) -> Result<Assignment<'a>, NotRun>,
    /// The model's instructions. A reader with several lenses gets only their first paragraph.
    pub brief: &'static str,
    /// Whether it asks what goes wrong when the code runs, which makes it the investigator's.
    pub is_investigated: bool,
    /// For a reader that has this lens alone.
    pub tier: Tier,
    pub properties: LensProperties,
}

/// What a lens gives its model. It holds no commit id or time, so that stored answers stay valid.
pub enum Assignment<'a> {
    /// For each batch that holds one of `files`, with the leads about that batch.
    Files { files: Vec<&'a FileChange>, leads: Vec<Lead> },
    /// About the change as a whole, with this material.
    Whole(PromptText),
}

/// Material for the model: a guess of ours to confirm, or a text to judge the code by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lead {
    /// It goes with the batch that holds this file, or with every batch.
    pub path: Option<String>,
    content: LeadContent,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum LeadContent {
    /// Our own words, with names in them. They pass the gate when a prompt is made.
    Note(String),
    Shown(PromptText),
}

impl Lens {
    /// Those of its check, then the model's.
    pub fn all_rules(&self) -> impl Iterator<Item = &'static Rule> + use<> {
        self.check.map_or(&[][..], |check| check.rules).iter().chain(self.rules).copied()
    }

    /// Its brief's first paragraph.
    pub fn brief_summary(&self) -> &'static str {
        self.brief.split("\n\n").next().unwrap_or_default()
    }

    pub fn assignment<'a>(&self, context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
        match context.change.files.is_empty() {
            true => Err(NotRun::Skip("no file changed")),
            false => (self.assign)(context),
        }
    }
}

impl Lead {
    pub fn about(path: &str, text: impl Into<String>) -> Self {
        Self { path: Some(path.to_owned()), content: LeadContent::Note(text.into()) }
    }

    pub fn general(text: impl Into<String>) -> Self {
        Self { path: None, content: LeadContent::Note(text.into()) }
    }

    /// A lead that shows the content of some file.
    pub fn showing(path: &str, text: PromptText) -> Self {
        Self { path: Some(path.to_owned()), content: LeadContent::Shown(text) }
    }

    pub fn text(&self, gate: PromptGate) -> PromptText {
        match &self.content {
            LeadContent::Note(note) => gate.prose(note.as_str()),
            LeadContent::Shown(text) => text.clone(),
        }
    }
}

impl<'a> Context<'a> {
    pub fn gate(&self) -> PromptGate<'a> {
        PromptGate::new(self.code, self.settings)
    }

    /// Assigns the handwritten files that `wanted` picks, or skips with `if_none`.
    pub(super) fn assign_files(
        &self,
        wanted: impl Fn(&FileChange) -> bool,
        leads: Vec<Lead>,
        if_none: &'static str,
    ) -> Result<Assignment<'a>, NotRun> {
        let files = self.change.diffs().map(|(file, _)| file);
        let files: Vec<_> =
            files.filter(|file| file.role.is_handwritten() && wanted(file)).collect();
        if files.is_empty() {
            Err(NotRun::Skip(if_none))
        } else {
            Ok(Assignment::Files { files, leads })
        }
    }

    /// The reviewer's rules of general use, for every batch. Empty when there are none.
    pub fn memory_leads(&self) -> Vec<Lead> {
        const RULES: &str = "The reviewer's own rules; apply those within your subject and cite \
            them by name. Breaking one is a must unless it says otherwise. One that says what not \
            to flag overrides your brief. Where a rule rests on a fact that you cannot confirm in \
            the repository, the finding is at most optional.";
        const READER: &str =
            "About the reviewer. It sets how much you explain, and never what you report.";
        let lead = |(kind, heading)| {
            self.recall(heading, |e| e.kind == kind && e.about.is_none()).map(Lead::general)
        };
        let kinds = [(memory::Kind::Feedback, RULES), (memory::Kind::User, READER)];
        kinds.into_iter().filter_map(lead).collect()
    }

    /// What was learnt from corrections of the findings of this lens's model.
    pub fn lessons(&self, lens: &Lens) -> Option<String> {
        const HEADING: &str =
            "The reviewer corrected earlier findings of yours. These lessons override your brief.";
        let is_taught = |rule: &&&Rule| rule.kind != Kind::Secret;
        let is_its = |id: &str| lens.rules.iter().filter(is_taught).any(|rule| rule.id == id);
        self.recall(HEADING, |entry| entry.about.as_ref().is_some_and(|about| is_its(&about.rule)))
    }

    fn recall(&self, heading: &str, wanted: impl Fn(&memory::Entry) -> bool) -> Option<String> {
        let entries = self.memory.entries.iter().filter(|entry| wanted(entry));
        let text: String = entries.map(|e| format!("\n\n[{}]\n{}", e.name, e.body)).collect();
        (!text.is_empty()).then(|| format!("{heading}{text}"))
    }
}

/// A line for each rule, with the strictest class that it may have.
pub fn rule_list(rules: impl Iterator<Item = &'static Rule>) -> String {
    let line = |rule: &Rule| {
        let class = format!("{:?}", rule.class).to_lowercase();
        format!("- `{}` ({class}): {}", rule.id, rule.summary)
    };
    rules.map(line).join("\n")
}
