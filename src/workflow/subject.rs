//! A change, together with the settings and memory that it is reviewed under.

use std::path::Path;

use crate::change::Change;
use crate::git::{self, Tree};
use crate::lens::{self, Lens};
use crate::memory::Memory;
use crate::settings::{self, Settings};

pub struct Subject {
    pub change: Change,
    pub settings: Settings,
    pub memory: Memory,
    pub selection: Selection,
}

/// The lenses that flags choose. `only` overrides the settings' choice.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    Settings(#[from] settings::Error),
    #[error("no lens is left to review with; check --only, --skip and [lenses] in .peerage.toml")]
    NoLens,
}

impl Subject {
    pub fn new(
        change: Change,
        memory_folder: &Path,
        selection: Selection,
    ) -> Result<Self, SubjectError> {
        let origin = match &change.policy {
            Tree::Commit(_, commit) => format!("{} at {}", settings::FILE_NAME, commit.short()),
            Tree::Empty | Tree::WorkTree(_) => settings::FILE_NAME.to_owned(),
        };
        let text = change.policy.read(settings::FILE_NAME)?.unwrap_or_default();
        let settings = Settings::parse(&text, &origin, &lens::vocabulary())?;
        let memory = Memory::load(memory_folder, &change.policy);
        let change = change.ignoring(|path| settings.ignores_path(path));
        let subject = Self { change, settings, memory, selection };
        let has_lens = lens::ALL.iter().any(|lens| subject.selects(lens));
        has_lens.then_some(subject).ok_or(SubjectError::NoLens)
    }

    pub(super) fn selects(&self, lens: &Lens) -> bool {
        let Selection { only, skip } = &self.selection;
        let names = |list: &[String]| list.iter().any(|id| id == lens.id);
        !names(skip)
            && if only.is_empty() { self.settings.selects_lens(lens.id) } else { names(only) }
    }
}
