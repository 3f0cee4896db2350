//! Finds the change that the flags name, and reads it.

mod checkout;
mod find;
mod review_files;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use checkout::Checkout;
use find::{Finder, FoundPull};
use review_files::ReviewFiles;

use super::{Environment, Error, args, input, output};
use crate::checks::import::Input;
use crate::forge::{Commits, Forge, Login, Place, Repository, RetryPolicy, UserRemote};
use crate::repo::change::{Change, Target};
use crate::repo::git::{Git, Remote};

/// A change that has been found, and not yet read.
pub struct Located {
    /// The key of the stores: `host/owner/name`, or a path where there is no forge.
    pub repository: String,
    pub memory_folder: PathBuf,
    pub pull: Option<Connection>,
    source: Source,
}

#[derive(Clone)]
pub struct Connection {
    pub forge: Arc<dyn Forge>,
    pub number: u64,
}

enum Source {
    Patch(Option<Git>, Input),
    Local(Git, Target, ReviewFiles),
    Pull(Box<OnForge>),
}

struct OnForge {
    login: Login,
    forge: Arc<dyn Forge>,
    commits: Commits,
    is_of_current_branch: bool,
}

pub fn locate(
    flags: &args::ChangeFlags,
    global: &args::Global,
    environment: &Environment,
) -> Result<Located, Error> {
    let forges = environment.forges()?;
    let checkout = Git::open(&environment.directory).map(|git| Checkout::new(git, &forges));
    let review_files = ReviewFiles::new(flags.sarif.iter().chain(&flags.coverage), environment);
    let finder = Finder {
        environment,
        forges: &forges,
        checkout: checkout.as_ref().ok(),
        is_required: flags.post,
    };
    let found = match &flags.target {
        args::Target { named: Some(name), .. } => finder.named(name)?,
        args::Target { local: false, commit: None, diff: None, .. } => match finder.of_event()? {
            None => finder.of_branch(&review_files)?,
            found => found,
        },
        _ => None,
    };
    if let Some(found) = found {
        return Ok(Located::on_forge(found, environment));
    } else if flags.post {
        return Err(Error::bad_input(
            "--post needs a pull request; name one, such as 123 or its URL, or leave out --post",
        ));
    }

    let (repository, memory_folder) = identify(checkout.as_ref().ok(), environment);
    let git = checkout.map(|checkout| checkout.git);
    let source = match &flags.target {
        args::Target { diff: Some(path), .. } => {
            Source::Patch(git.ok(), input::read_patch(path, environment)?)
        }
        args::Target { local: true, .. } => Source::Local(git?, Target::Local, review_files),
        args::Target { commit: Some(name), .. } => {
            Source::Local(git?, Target::Commit(name.clone()), review_files)
        }
        args::Target { named: Some(name), .. } => {
            Source::Local(git?, range(name, environment)?, review_files)
        }
        _ => {
            Source::Local(git?, Target::Detect { is_gate: global.fail_on.is_some() }, review_files)
        }
    };
    Ok(Located { repository, memory_folder, pull: None, source })
}

/// The pull request that is named, or else the current branch's.
pub fn locate_pull(name: Option<&str>, environment: &Environment) -> Result<Located, Error> {
    let forges = environment.forges()?;
    let checkout = Git::open(&environment.directory).ok().map(|git| Checkout::new(git, &forges));
    let finder =
        Finder { environment, forges: &forges, checkout: checkout.as_ref(), is_required: true };
    let found =
        name.map_or_else(|| finder.of_branch(&ReviewFiles::default()), |name| finder.named(name))?;
    Ok(Located::on_forge(found.ok_or_else(no_pull)?, environment))
}

pub fn no_pull() -> Error {
    Error::bad_input(
        "no pull request is named, or open for this branch; name one, such as 123 or its URL",
    )
}

/// That of the repository that we were started in.
pub fn memory_folder(environment: &Environment) -> Result<PathBuf, Error> {
    Ok(here(environment)?.1)
}

/// [`identify`], for the folder that we were started in.
pub fn here(environment: &Environment) -> Result<(String, PathBuf), Error> {
    let forges = environment.forges()?;
    let checkout = Git::open(&environment.directory).map(|git| Checkout::new(git, &forges));
    Ok(identify(checkout.as_ref().ok(), environment))
}

/// The key and the memory folder of the repository that we were started in.
pub fn identify(checkout: Option<&Checkout>, environment: &Environment) -> (String, PathBuf) {
    let git = checkout.map(|checkout| &checkout.git);
    let work_tree = git.and_then(Git::work_tree).unwrap_or(&environment.directory);
    if let Some(UserRemote { repository, .. }) = checkout.and_then(Checkout::main_remote) {
        return (repository.key(), memory_of(repository, checkout, Some(work_tree), environment));
    }
    let path = git.map_or(&*environment.directory, Git::common_dir).to_string_lossy();
    (path.to_string(), environment.memory_folder(&path, Some(work_tree)))
}

/// A clone keeps the memory that it had before its remote counted as being on a forge. That was
/// under its path, or under the name of its mirror on another host.
fn memory_of(
    repository: &Repository,
    checkout: Option<&Checkout>,
    work_tree: Option<&Path>,
    environment: &Environment,
) -> PathBuf {
    let is_mirror = |other: &&Repository| {
        other.name.eq_ignore_ascii_case(&repository.name)
            && other.site.host() != repository.site.host()
    };
    let earlier = checkout.into_iter().flat_map(|Checkout { git, remotes }| {
        let mirrors = remotes.iter().map(|it| &it.repository).filter(is_mirror);
        mirrors.map(Repository::key).chain([git.common_dir().to_string_lossy().into_owned()])
    });
    let folder = |key: String| environment.memory_folder(&key, work_tree);
    let own = folder(repository.key());
    [own.clone()].into_iter().chain(earlier.map(folder)).find(|it| it.exists()).unwrap_or(own)
}

impl Located {
    fn on_forge(found: FoundPull, environment: &Environment) -> Self {
        let FoundPull { repository, number, login, checkout, is_of_current_branch } = found;
        let key = repository.key();
        let work_tree = checkout.as_ref().and_then(|checkout| checkout.git.work_tree());
        let memory_folder = memory_of(&repository, checkout.as_ref(), work_tree, environment);
        let forge = login.open(&repository, RetryPolicy::Full);
        let pull = Some(Connection { forge: forge.clone(), number });
        let place = match checkout {
            Some(Checkout { git, remotes }) => Place::Checkout(git, remotes),
            None => Place::Cache(environment.cache().clone_folder(&key)),
        };
        let commits = Commits { repository, number, token: login.token.clone(), place };
        let source = Source::Pull(OnForge { login, forge, commits, is_of_current_branch }.into());
        Self { repository: key, memory_folder, pull, source }
    }

    /// Takes `login` for our account whenever the forge names none.
    pub fn assuming(mut self, login: &str) -> Self {
        if let (Source::Pull(it), Some(connection)) = (&mut self.source, &mut self.pull) {
            it.forge =
                it.login.clone().assuming(login).open(&it.commits.repository, RetryPolicy::Full);
            connection.forge = it.forge.clone();
        }
        self
    }

    /// Settles for a pull request with limitations, and reads nothing of earlier ones.
    pub fn read_best_effort(&self) -> Result<Change, Error> {
        match &self.source {
            Source::Pull(it) => it.noting_unpushed(it.commits.read_best_effort(&*it.forge)?),
            _ => self.read(),
        }
    }

    /// Where the branches of the pull request in `change` are fetched from and pushed to.
    pub fn remote(&self, change: &Change) -> Result<Remote, Error> {
        match (&self.source, &change.git, &change.pull) {
            (Source::Pull(it), Some(git), Some(pull)) => Ok(it.commits.remote(git, pull)),
            _ => Err(no_pull()),
        }
    }

    pub fn read(&self) -> Result<Change, Error> {
        match &self.source {
            Source::Patch(git, Input { name, bytes }) => {
                Ok(Change::from_patch(git.as_ref(), name, bytes)?)
            }
            Source::Local(git, target, review_files) => {
                Ok(Change::read(git, target, &|path, content| {
                    review_files.contains(path, content)
                })?)
            }
            Source::Pull(it) => it.noting_unpushed(it.commits.read(&*it.forge)?),
        }
    }
}

impl OnForge {
    fn noting_unpushed(&self, change: Change) -> Result<Change, Error> {
        let both = change.git.as_ref().zip(change.pull.as_ref());
        if let Some((git, pull)) = both.filter(|_| self.is_of_current_branch)
            && !git.log(&["--max-count=1", &format!("{}..HEAD", pull.head), "--"])?.is_empty()
        {
            output::note(&format!(
                "This branch has commits that {} lacks; push them to have them reviewed.",
                pull.id
            ));
        }
        Ok(change)
    }
}

fn range(name: &str, environment: &Environment) -> Result<Target, Error> {
    let (base, head) = name.split_once("...").or(name.split_once("..")).ok_or_else(|| {
        let advice = match name {
            "HEAD" => "write --commit HEAD".to_owned(),
            _ if environment.directory.join(name).is_file() => {
                "for your uncommitted changes write --local, and for a patch --diff FILE".to_owned()
            }
            _ => format!(
                "write {name}...HEAD for what you added to it, or --commit {name} for that commit"
            ),
        };
        Error::bad_input(format!("`{name}` is neither a pull request nor a range; {advice}"))
    })?;
    let or_head = |end: &str| if end.is_empty() { "HEAD" } else { end }.to_owned();
    Ok(Target::Range { base: or_head(base), head: or_head(head) })
}
