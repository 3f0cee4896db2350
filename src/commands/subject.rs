//! A change, together with the settings and memory that it is reviewed under.

use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use crate::checks::import::Imported;
use crate::checks::memory::{Entry, Memory};
use crate::engine::lens::{self, Lens};
use crate::model::Models;
use crate::repo::change::Change;
use crate::repo::code::{Reach, RuleFault, RuleFile, TeamRules, is_rule_file};
use crate::repo::git::{self, Blob, Tree};
use crate::report::Effort;
use crate::support::redact::Redacted;
use crate::support::settings::{self, Settings};
use crate::support::state::digest;

pub struct Subject {
    pub change: Change,
    pub settings: Settings,
    pub memory: Memory,
    pub team_rules: TeamRules,
    pub selection: Selection,
    pub imported: Imported,
    /// Whether `--fail-on` is given, so that code which no model read fails the run.
    pub is_gate: bool,
    settings_file: String,
}

/// The lenses and the effort that flags choose. `only` overrides the settings' choice.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub effort: Effort,
    /// Whether to read everything, even where an earlier review could be built on.
    pub is_from_scratch: bool,
    /// What a maintainer has asked us to look at.
    pub focus: Option<Redacted>,
}

#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    Settings(#[from] settings::Error),
    #[error("{0} is larger than {limit} MiB; shorten it", limit = git::MAX_FILE_BYTES >> 20)]
    LargeSettings(String),
    #[error("{0}; mend the file, or review without the project's rules with --skip rules")]
    Rule(RuleFault),
    #[error("no lens is left to review with; check --only, --skip and [lenses] in .peerage.toml")]
    NoLens,
}

/// The settings and the team's rules in `policy`, with the text of the settings.
fn read_settings(policy: &Tree) -> Result<(Settings, TeamRules, Vec<u8>), SubjectError> {
    let origin = match policy {
        Tree::Commit(_, commit) => format!("{} at {}", settings::FILE_NAME, commit.short()),
        Tree::Empty | Tree::WorkTree(_) => settings::FILE_NAME.to_owned(),
    };
    let text = match policy.blob(settings::FILE_NAME)? {
        Blob::TooLarge => return Err(SubjectError::LargeSettings(origin)),
        blob => blob.into_bytes().unwrap_or_default(),
    };
    let team_rules = TeamRules::load(policy)?;
    let settings = Settings::parse(&text, &origin, &lens::vocabulary(&team_rules))?;
    Ok((settings, team_rules, text))
}

/// The settings at the head and in the work tree. Whoever wrote a path there wants no model to see it.
fn later_settings(change: &Change) -> Vec<Vec<u8>> {
    let Some(git) = &change.git else { return Vec::new() };
    let head = change.head.clone().or_else(|| git.resolve("HEAD"));
    let trees = [Tree::at(git, head.as_ref()), Tree::on_disk_or(git, None)];
    trees.iter().filter_map(|tree| tree.blob(settings::FILE_NAME).ok()?.into_bytes()).collect()
}

impl Subject {
    pub fn new(
        change: Change,
        memory_folder: &Path,
        selection: Selection,
    ) -> Result<Self, SubjectError> {
        let (mut settings, team_rules, text) = read_settings(&change.policy)?;
        for later in later_settings(&change).iter().filter(|later| **later != text) {
            settings.withhold_as(later);
        }
        let memory = Memory::load(memory_folder, &change.policy);
        let change = change
            .ignoring(|path| settings.ignores_path(path))
            .withholding(|path| settings.keeps_from_model(path));
        let settings_file = String::from_utf8_lossy(&text).into_owned();
        let imported = Imported::default();
        let subject = Self {
            change,
            settings,
            memory,
            team_rules,
            selection,
            imported,
            is_gate: false,
            settings_file,
        };
        if let Some(fault) = subject.team_rules.faults.first().filter(|_| subject.runs_team_rules())
        {
            return Err(SubjectError::Rule(fault.clone()));
        }
        let has_lens = subject.lenses().next().is_some();
        has_lens.then_some(subject).ok_or(SubjectError::NoLens)
    }

    /// A digest of all that decides a review, apart from the head.
    pub(super) fn inputs(&self, models: Option<&Models>) -> String {
        let lenses = self.lenses().map(|lens| lens.id).join(",");
        let model = models.map(|models| (models.name(), self.selection.effort));
        let Change { purpose, base, files, .. } = &self.change;
        let claimed = (base, &purpose.title, &purpose.description);
        // A review that passed over these files does not stand for one that may not.
        let unseen =
            files.iter().filter(|file| file.is_withheld || self.is_gate && file.unseen().is_some());
        let unseen = unseen.map(|file| (&file.path, self.is_gate)).collect_vec();
        let rest = json!([model, claimed, unseen, self.memory_digests()]).to_string();
        let (settings, team_rules) = (&self.settings_file, &self.team_rules.digest);
        digest(&[settings, team_rules, &self.imported.digest(), &lenses, &rest])[..12].to_owned()
    }

    /// A digest of what must be the same for one review to build on another. It leaves out what
    /// every commit alters, such as a description that is pieced together from their messages.
    pub(super) fn lasting_inputs(&self) -> String {
        let Change { purpose, base, label, .. } = &self.change;
        let stated = [
            (purpose.title_is_stated, &purpose.title),
            (purpose.description_is_stated, &purpose.description),
        ];
        let stated = stated.map(|(is_stated, words)| is_stated.then_some(words));
        let lenses = self.lenses().map(|lens| lens.id).join(",");
        // The rules count by their text, since the policy's commit moves with every merge.
        let written = RuleFile::all_for(&self.change, |path| self.settings.ignores_path(path));
        let written = written.iter().flatten().map(|it| {
            let Reach { folder, patterns, is_for_a_subject } = &it.reach;
            (&it.path, folder, patterns, is_for_a_subject, it.text.redacted())
        });
        let edited = self.change.files.iter().filter(|it| is_rule_file(&it.path));
        let edited = edited.filter_map(|it| Some(it.diff()?.new.redacted()));
        let rules = (written.collect_vec(), edited.collect_vec(), &self.team_rules.digest);
        let rest = json!([base, rules, stated, self.selection.effort, self.memory_digests()]);
        digest(&[label.full(), &self.settings_file, &lenses, &rest.to_string()])
    }

    fn memory_digests(&self) -> Vec<String> {
        self.memory.entries.iter().map(Entry::digest).collect()
    }

    /// Whether flags leave out a lens that the settings ask for.
    pub(super) fn is_narrowed(&self) -> bool {
        lens::ALL.iter().any(|lens| self.settings.selects_lens(lens.id) && !self.selects(lens))
    }

    pub(super) fn runs_team_rules(&self) -> bool {
        lens::ALL.iter().any(|lens| lens.properties.applies_project_rules && self.selects(lens))
    }

    pub(super) fn lenses(&self) -> impl Iterator<Item = &'static Lens> {
        lens::ALL.iter().copied().filter(|lens| self.selects(lens))
    }

    pub(super) fn selects(&self, lens: &Lens) -> bool {
        let Selection { only, skip, .. } = &self.selection;
        let names = |list: &[String]| list.iter().any(|id| id == lens.id);
        !names(skip)
            && if only.is_empty() { self.settings.selects_lens(lens.id) } else { names(only) }
    }
}
