//! The one file that `respond` writes in the work tree.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::result::{Response, SentReply, Status};
use super::scope::Scope;
use super::{text, verifier};
use crate::support::platform;
use crate::support::problem::Problem;
use crate::support::state::{self, Collection, Record, StateError, Store, digest};

const MAX_SUFFIX: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OnCollision {
    Overwrite,
    Suffix,
    Stop,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", self.problem())]
pub enum Fault {
    Unsafe(String, &'static str),
    Exists(String),
    LosesAssessments(String),
    Unwritable(String, io::Error),
    State(#[from] StateError),
}

impl Fault {
    pub fn problem(&self) -> Problem {
        match self {
            Self::Unsafe(name, why) => Problem::new(
                format!("{name} {why}"),
                "give --output a relative path to a .md file inside the working directory",
            ),
            Self::Exists(name) => Problem::new(
                format!("{name} exists, and is not our untouched report on this pull request"),
                "choose --on-collision overwrite or suffix, or another --output",
            ),
            Self::LosesAssessments(name) => Problem::new(
                format!("{name} holds assessments that this run would not make again"),
                "choose --on-collision overwrite or suffix, or another --output",
            ),
            Self::Unwritable(name, error) => Problem::new(
                format!("cannot write {name} ({error})"),
                "check its folder's permissions and free space",
            ),
            Self::State(error) => {
                Problem::new(error.to_string(), "no report is written without its record")
            }
        }
    }
}

/// The digests of what we last wrote to a path for a pull request: the old and the new, in case we die between them.
#[derive(Default, Serialize, Deserialize)]
struct Written(Vec<String>);

impl Record for Written {
    const COLLECTION: Collection = Collection::Reports;
    const VERSION: u32 = 1;
}

/// What our report at a path holds that a later run may not arrive at again.
#[derive(Default, Serialize, Deserialize)]
struct Contents {
    /// The scope in which comments were assessed, if any were.
    assessed: Option<Scope>,
    sent: Vec<SentReply>,
}

impl Record for Contents {
    const COLLECTION: Collection = Collection::Reports;
    const VERSION: u32 = 1;
}

/// The run that wants a path.
#[derive(Clone, Copy)]
pub struct ReportOwner<'a> {
    /// Canonical.
    pub directory: &'a Path,
    pub store: &'a dyn Store,
    pub number: u64,
    pub scope: &'a Scope,
    pub has_model: bool,
}

/// A path that is safe, and that we may write.
pub struct ReportFile<'a> {
    owner: ReportOwner<'a>,
    name: String,
    /// The content that the user has agreed to lose.
    overwritable: Option<String>,
}

impl<'a> ReportFile<'a> {
    /// `on_collision` is asked only if something would be lost with the file that has the name.
    pub fn claim(
        owner: ReportOwner<'a>,
        name: &str,
        on_collision: impl FnOnce() -> OnCollision,
    ) -> Result<Self, Fault> {
        let named = |name: String| Self { owner, name, overwritable: None };
        let file = named(name.to_owned());
        let Some(collision) = file.collision()? else { return Ok(file) };
        let free = match on_collision() {
            OnCollision::Overwrite => Some(Self { overwritable: file.foreign_content()?, ..file }),
            OnCollision::Stop => None,
            OnCollision::Suffix => {
                let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
                let mut suffixed =
                    (2..MAX_SUFFIX).map(|number| named(format!("{stem}-{number}.md")));
                suffixed.find(|file| matches!(file.collision(), Ok(None)))
            }
        };
        free.ok_or(collision)
    }

    /// Brings the report up to date. The response that is returned agrees with it, or says why not.
    pub fn sync(&self, mut response: Response) -> Response {
        response.checks = verifier::verify(&response);
        response.report = Some(self.name.clone());
        response.earlier = self.sent_before(&response);
        let Err(fault) = self.write(&response) else { return response };
        let is_users =
            matches!(fault, Fault::Exists(_) | Fault::Unsafe(..)) && response.approved.is_none();
        let status = if is_users { Status::NeedsUserDecision } else { Status::WriteError };
        Response { report: None, ..response }.stopped_by(status, &fault.problem())
    }

    /// The replies that earlier reports at this path named, and that `response` does not.
    fn sent_before(&self, response: &Response) -> Vec<SentReply> {
        let mut sent = self.safe_path().map(|path| self.contents(&path).sent).unwrap_or_default();
        sent.retain(|earlier| response.sent().all(|it| it.url != earlier.url));
        sent
    }

    /// Writes atomically and reads back. A model takes time, so the path is checked once more.
    fn write(&self, response: &Response) -> Result<(), Fault> {
        let theirs = self.foreign_content()?;
        if theirs.is_some() && theirs != self.overwritable {
            return Err(Fault::Exists(self.name.clone()));
        }
        let (path, store) = (self.safe_path()?, self.owner.store);
        let text = text::report(response);
        // Permission to overwrite a file lasts for this run only. If the write fails, the file is still theirs.
        let old = content_digest(&path).filter(|_| theirs.is_none());
        Written(old.into_iter().chain([digest(&[&text])]).collect())
            .save(store, &self.key(&path))?;
        let write = || {
            state::write_document(&path, &text)?;
            let is_whole = fs::read(&path)? == text.as_bytes();
            is_whole.then_some(()).ok_or(io::Error::other("it reads back differently"))
        };
        write().map_err(|error| Fault::Unwritable(self.name.clone(), error))?;
        let contents = Contents {
            assessed: response.assessed().next().map(|_| self.owner.scope.clone()),
            sent: response.earlier.iter().cloned().chain(response.sent()).collect(),
        };
        contents.save(store, &self.contents_key(&path))?;
        Ok(Written(vec![digest(&[&text])]).save(store, &self.key(&path))?)
    }

    fn key(&self, path: &Path) -> String {
        format!("{} {}", self.owner.number, path.display())
    }

    fn contents_key(&self, path: &Path) -> String {
        format!("contents {}", self.key(path))
    }

    fn contents(&self, path: &Path) -> Contents {
        Contents::load(self.owner.store, &self.contents_key(path))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    fn collision(&self) -> Result<Option<Fault>, Fault> {
        if self.foreign_content()?.is_some() {
            return Ok(Some(Fault::Exists(self.name.clone())));
        }
        let (path, ReportOwner { scope, has_model, .. }) = (self.safe_path()?, self.owner);
        let assessed = self.contents(&path).assessed.filter(|_| path.exists());
        let would_lose = assessed.is_some_and(|earlier| !has_model || !scope.covers(&earlier));
        Ok(would_lose.then(|| Fault::LosesAssessments(self.name.clone())))
    }

    /// A digest of the file, if there is one that is not as we left it.
    fn foreign_content(&self) -> Result<Option<String>, Fault> {
        let path = self.safe_path()?;
        let written =
            Written::load(self.owner.store, &self.key(&path)).ok().flatten().unwrap_or_default();
        Ok(content_digest(&path).filter(|content| !written.0.contains(content)))
    }

    fn safe_path(&self) -> Result<PathBuf, Fault> {
        let refuse = |why| Err(Fault::Unsafe(self.name.clone(), why));
        let mut path = self.owner.directory.to_owned();
        for part in Path::new(&self.name).components() {
            match part {
                Component::CurDir => continue,
                Component::Normal(name) => path.push(name),
                Component::ParentDir => return refuse("goes through `..`"),
                Component::RootDir | Component::Prefix(_) => return refuse("is not relative"),
            }
            if path.is_symlink() {
                let is_inside = |it: &PathBuf| it.is_dir() && it.starts_with(self.owner.directory);
                let Some(folder) = platform::canonical(&path).ok().filter(is_inside) else {
                    return refuse(
                        "is a symbolic link, or leaves the working directory through one",
                    );
                };
                path = folder;
            }
        }
        if path.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
            refuse("is under .git")
        } else if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            refuse("does not end in .md")
        } else if path.exists() && !path.is_file() {
            refuse("is not a file")
        } else {
            Ok(path)
        }
    }
}

/// `None` if there is no such file. One that cannot be read is nobody's report.
fn content_digest(path: &Path) -> Option<String> {
    path.exists().then(|| digest(&[&String::from_utf8_lossy(&fs::read(path).unwrap_or_default())]))
}

#[test]
fn records_of_earlier_releases_open() {
    crate::support::state::open_sample::<Written>("report-digests");
    crate::support::state::open_sample::<Contents>("report-contents");
}
