//! Saves and forgets entries. The folder may be Claude Code's, so all else in it is left as it is.

use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;

use super::entry::{Entry, EntryError, INDEX, split_front_matter};
use super::lesson::Lesson;
use super::load::{Memory, OWN_FOLDER_NAME, TEAM_FOLDER, links};
use crate::repo::change::Text;
use crate::support::state::write_atomically;

pub struct Folder {
    path: PathBuf,
    is_teams: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("cannot update {path} ({1}); check the file and its permissions", path = .0.display())]
    Io(PathBuf, io::Error),
    #[error("{} is a symbolic link, which is never written through; edit it by hand", .0.display())]
    Link(PathBuf),
    #[error("a newer peerage wrote {}; upgrade to change it", .0.display())]
    Newer(PathBuf),
    #[error("a line of {} links to this rule and to others; give the rule a line of its own", .0.display())]
    SharedLine(PathBuf),
    #[error("{} ends inside a code block or HTML, where a new rule would not be seen; close it", .0.display())]
    OpenBlock(PathBuf),
}

/// An entry's file as it is, and as a lesson would have it.
pub struct EntryConflict {
    pub saved: Text,
    pub new: Text,
}

impl Folder {
    pub fn own(path: &Path) -> Self {
        Self { path: path.to_owned(), is_teams: false }
    }

    pub fn teams(work_tree: &Path) -> Self {
        Self { path: work_tree.join(TEAM_FOLDER), is_teams: true }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read(&self) -> Memory {
        Memory::read_folder(if self.is_teams { TEAM_FOLDER } else { OWN_FOLDER_NAME }, &self.path)
    }

    /// Whether something else is already saved under the lesson's name.
    pub fn clash(&self, lesson: &Lesson) -> Result<Option<EntryConflict>, FolderError> {
        let new = Text::new(&entry_text(lesson, None));
        let saved = self.saved(lesson)?.filter(|saved| saved.raw().trim() != new.raw().trim());
        Ok(saved.map(|saved| EntryConflict { saved, new }))
    }

    /// Saves a lesson in the place of any entry of its name, and returns the file.
    pub fn save(&self, lesson: &Lesson) -> Result<PathBuf, FolderError> {
        self.save_text(lesson, &entry_text(lesson, None))
    }

    /// Saves a lesson after the text of the entry of its name, and returns the file.
    pub fn append(&self, lesson: &Lesson) -> Result<PathBuf, FolderError> {
        let saved = self.saved(lesson)?;
        let earlier = saved.as_ref().map(Text::raw);
        let earlier = earlier.map(|text| split_front_matter(text).map_or(text, |(_, body)| body));
        self.save_text(lesson, &entry_text(lesson, earlier))
    }

    /// The index goes first, so that a kill leaves no link to a missing file.
    pub fn forget(&self, entry: &Entry) -> Result<(), FolderError> {
        let (index, file) = (self.text_of(INDEX)?.unwrap_or_default(), self.file(&entry.file)?);
        let is_its_line = |line: &&str| links(line).collect_vec() == [entry.file.as_str()];
        let rest: String = index.split_inclusive('\n').filter(|line| !is_its_line(line)).collect();
        if links(&rest).contains(&entry.file) {
            return Err(FolderError::SharedLine(self.path.join(INDEX)));
        }
        self.write(INDEX, &rest)?;
        fs::remove_file(&file).map_err(|error| FolderError::Io(file, error))
    }

    fn saved(&self, lesson: &Lesson) -> Result<Option<Text>, FolderError> {
        let name = lesson.file_name();
        let text = self.text_of(&name)?.and_then(|text| Text::decode(text.as_bytes()));
        match text.as_ref().map(|text| Entry::parse(&name, text.raw())) {
            Some(Err(EntryError::Newer)) => Err(FolderError::Newer(self.path.join(name))),
            _ => Ok(text),
        }
    }

    fn save_text(&self, lesson: &Lesson, text: &str) -> Result<PathBuf, FolderError> {
        let (name, index) = (lesson.file_name(), self.text_of(INDEX)?.unwrap_or_default());
        let longer = (!links(&index).contains(&name)).then(|| {
            let newline = if index.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = if index.is_empty() || index.ends_with('\n') { "" } else { newline };
            format!("{index}{gap}{}{newline}", lesson.index_line())
        });
        if longer.as_ref().is_some_and(|longer| !links(longer).contains(&name)) {
            return Err(FolderError::OpenBlock(self.path.join(INDEX)));
        }
        self.write(&name, text)?;
        longer.map(|longer| self.write(INDEX, &longer)).transpose()?;
        Ok(self.path.join(name))
    }

    fn text_of(&self, name: &str) -> Result<Option<String>, FolderError> {
        let file = self.file(name)?;
        match fs::read_to_string(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|error| FolderError::Io(file, error)),
        }
    }

    fn write(&self, name: &str, text: &str) -> Result<(), FolderError> {
        let file = self.file(name)?;
        write_atomically(&file, text).map_err(|error| FolderError::Io(file, error))
    }

    /// Anyone can commit a link in the place of the team's folder, to lead a write elsewhere.
    fn file(&self, name: &str) -> Result<PathBuf, FolderError> {
        let file = self.path.join(name);
        let below = if self.is_teams { Path::new(TEAM_FOLDER).join(name) } else { name.into() };
        match file.ancestors().take(below.iter().count()).find(|path| path.is_symlink()) {
            Some(link) => Err(FolderError::Link(link.to_owned())),
            None => Ok(file),
        }
    }
}

fn entry_text(lesson: &Lesson, earlier: Option<&str>) -> String {
    let earlier = earlier.map(|body| format!("{}\n\n---\n\n", body.trim())).unwrap_or_default();
    format!("{}\n{earlier}{}\n", lesson.front_matter(), lesson.body())
}
