//! What a reviewer has taught us, in the format of Claude Code's memory folder.

mod folder;
mod lesson;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Component, Path, PathBuf};

pub use folder::{Clash, Folder, FolderError};
use itertools::Itertools;
pub use lesson::{About, Effect, Lesson};
use pulldown_cmark::{Event, Parser, Tag};

use crate::finding::{Candidate, Finding};
use crate::repo::change::Text;
use crate::repo::git::Tree;
use crate::support::redact::Redacted;
use crate::support::state::digest;

const INDEX: &str = "MEMORY.md";
/// Of the front matter. Raised whenever an older release could misread it.
const VERSION: u32 = 1;
/// Where a repository keeps the rules that its whole team shares.
pub const TEAM_FOLDER: &str = ".peerage/memory";

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The reviewer's own, then the team's.
    pub entries: Vec<Entry>,
    /// The entries that could not be read, and why.
    pub obstacles: Vec<Redacted>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// As the index links to it.
    pub file: String,
    pub kind: Kind,
    /// `None` for a rule of general use.
    pub about: Option<About>,
    pub body: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A rule for reviews.
    Feedback,
    /// About the reviewer. It only tunes how much is explained.
    User,
}

/// Why an entry is not used.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("it lies outside the memory folder; move it there")]
    Outside,
    #[error("it is missing or unreadable; restore it, or take it out of {INDEX}")]
    Unreadable,
    #[error("its front matter gives no type; add `type: feedback` under `metadata`")]
    Untyped,
    #[error("a newer peerage wrote it; upgrade to use it")]
    Newer,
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
        let mut memory = Folder::own(folder).read();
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

    fn add_folder(&mut self, place: &str, folder: &Path) {
        self.add(place, |names| names.iter().map(|name| read_inside(folder, name)).collect());
    }

    /// Adds what the index of one folder links to. `read` gives the content of each named file.
    fn add(&mut self, place: &str, read: impl Fn(&[String]) -> Vec<Option<Vec<u8>>>) {
        let decode = |bytes: Option<Vec<u8>>| Text::decode(&bytes?);
        let Some(index) = read(&[INDEX.to_owned()]).pop().and_then(decode) else { return };
        let (inside, outside): (Vec<_>, Vec<_>) = links(index.raw()).partition(|l| stays_inside(l));
        let texts = read(&inside).into_iter().map(|bytes| decode(bytes).ok_or(Fault::Unreadable));
        let refused = outside.iter().map(|link| (link, Err(Fault::Outside)));
        for (link, text) in inside.iter().zip(texts).chain(refused) {
            match text.and_then(|text| Entry::parse(link, text.redacted())) {
                Ok(entry) => self.entries.extend(entry.filter(|new| !self.entries.contains(new))),
                Err(fault) => {
                    self.obstacles.push(format!("`{link}` in {place} was not used: {fault}").into())
                }
            }
        }
    }
}

impl Entry {
    /// `None` for an entry that has no bearing on reviews.
    fn parse(file_name: &str, text: &str) -> Result<Option<Self>, Fault> {
        let (front, body) = split_front_matter(text).ok_or(Fault::Untyped)?;
        // Read by line and not as YAML, which a colon in a handwritten description would break.
        let field = |key: &str| {
            let pairs = front.lines().map(|line| line.trim_start_matches("metadata:"));
            let mut pairs = pairs.filter_map(|line| line.split_once(':'));
            let (_, value) = pairs
                .find(|(name, _)| name.trim_matches([' ', '\t', '{']).eq_ignore_ascii_case(key))?;
            let bare = |_| value.trim_matches([' ', '\t', '"', '\'', '}']).to_owned();
            Some(serde_json::from_str(value).unwrap_or_else(bare)).filter(|value| !value.is_empty())
        };
        let kind = match field("type").ok_or(Fault::Untyped)?.to_lowercase().as_str() {
            "feedback" => Kind::Feedback,
            "user" => Kind::User,
            _ => return Ok(None),
        };
        if field("version").is_some_and(|it| it.parse().is_ok_and(|it: u32| it > VERSION)) {
            return Err(Fault::Newer);
        }
        let name = field("name").unwrap_or_else(|| file_name.trim_end_matches(".md").to_owned());
        let effect = field("effect").and_then(|name| Effect::named(&name.to_lowercase()));
        let about = field("rule").map(|rule| About { rule, path: field("path"), effect });
        let body =
            Some(body.trim().to_owned()).filter(|body| !body.is_empty()).or(field("description"));
        Ok(body.map(|body| Self {
            name,
            file: file_name.to_owned(),
            kind,
            about,
            body: body.into(),
        }))
    }
}

fn split_front_matter(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix("---")?.split_once("\n---")
}

/// The Markdown files that an index links to.
fn links(index: &str) -> impl Iterator<Item = String> {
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
