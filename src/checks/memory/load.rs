//! Finds the memory folders, and reads the entries that their indexes link to.

use std::fs;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use pulldown_cmark::{Event, Parser, Tag};

use super::entry::{Entry, EntryError, INDEX};
use crate::finding::{Candidate, Finding};
use crate::repo::change::Text;
use crate::repo::git::Tree;
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// Where a repository keeps the rules that its whole team shares.
pub const TEAM_FOLDER: &str = ".peerage/memory";
/// What messages call the reviewer's own folder.
pub const OWN_FOLDER_NAME: &str = "your memory";

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The reviewer's own, then the team's.
    pub entries: Vec<Entry>,
    /// The entries that could not be read, and why.
    pub obstacles: Vec<Redacted>,
}

impl Memory {
    /// Claude Code's folder for `work_tree` where that has an index, else ours for `repository`.
    pub fn folder(
        home: Option<&Path>,
        data_dir: &Path,
        repository: &str,
        work_tree: Option<&Path>,
    ) -> PathBuf {
        let claude = home.zip(work_tree).into_iter().flat_map(|(home, work_tree)| {
            // Either every mark in the path has become a dash, or only its separators have.
            let path = work_tree.to_string_lossy();
            let every_mark = path.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
            [every_mark, path.replace(['/', '\\', ':'], "-")]
                .map(|project| home.join(".claude/projects").join(project).join("memory"))
        });
        { claude }.find(|folder| folder.join(INDEX).is_file()).unwrap_or_else(|| {
            // Dashes alone would give `/a/b` and `/a-b` the same folder.
            let name =
                repository.rsplit(['/', '\\']).find(|part| *part != ".git").unwrap_or_default();
            data_dir.join("memory").join(format!("{name}-{:.12}", digest(&[repository])))
        })
    }

    /// The reviewer's entries in `folder`, and the team's in `policy`. Neither need exist.
    pub fn load(folder: &Path, policy: &Tree) -> Self {
        let mut memory = Self::read_folder(OWN_FOLDER_NAME, folder);
        memory.add(TEAM_FOLDER, |names| {
            let paths: Vec<_> = names.iter().map(|name| format!("{TEAM_FOLDER}/{name}")).collect();
            policy.read_all(&paths).unwrap_or_else(|_| vec![None; paths.len()])
        });
        memory
    }

    /// Drops, downgrades or rewords a finding as the reviewer did with its like.
    pub fn correct(&self, finding: Finding) -> Candidate {
        self.entries.iter().try_fold(finding, |finding, entry| entry.correct(finding))
    }

    pub(super) fn read_folder(place: &str, folder: &Path) -> Self {
        let mut memory = Self::default();
        memory.add(place, |names| names.iter().map(|name| read_inside(folder, name)).collect());
        memory
    }

    /// Adds what the index of one folder links to. `read` gives the content of each named file.
    fn add(&mut self, place: &str, read: impl Fn(&[String]) -> Vec<Option<Vec<u8>>>) {
        let decode = |bytes: Option<Vec<u8>>| Text::decode(&bytes?);
        let Some(index) = read(&[INDEX.to_owned()]).pop().and_then(decode) else { return };
        let (inside, outside): (Vec<_>, Vec<_>) = links(index.raw()).partition(|l| stays_inside(l));
        let texts =
            read(&inside).into_iter().map(|bytes| decode(bytes).ok_or(EntryError::Unreadable));
        let refused = outside.iter().map(|link| (link, Err(EntryError::Outside)));
        for (link, text) in inside.iter().zip(texts).chain(refused) {
            match text.and_then(|text| Entry::parse(link, text.redacted())) {
                Ok(entry) => self.entries.extend(entry.filter(|new| !self.entries.contains(new))),
                Err(error) => {
                    self.obstacles.push(format!("`{link}` in {place} was not used: {error}").into())
                }
            }
        }
    }
}

/// The Markdown files that an index links to.
pub fn links(index: &str) -> impl Iterator<Item = String> {
    let targets =
        Parser::new(index.trim_start_matches('\u{feff}')).filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
            _ => None,
        });
    let files = targets.filter(|target| target.ends_with(".md") && !target.contains("://"));
    files.map(|file| file.trim_start_matches("./").to_owned()).unique()
}

fn stays_inside(link: &str) -> bool {
    Path::new(link).components().all(|part| matches!(part, Component::Normal(_)))
}

/// A symbolic link is followed only as far as the folder reaches.
fn read_inside(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let file = folder.join(name).canonicalize().ok()?;
    (file.starts_with(folder.canonicalize().ok()?) && file.is_file())
        .then(|| fs::read(file).ok())?
}
