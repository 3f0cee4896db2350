//! The environment, the user's folders and their config file, read once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use super::{Error, Exit, args};
use crate::checks::memory::Memory;
use crate::feedback::web::Web;
use crate::forge::Forges;
use crate::model;
use crate::repo::cache::{Cache, Clones};
use crate::repo::change::file_name;
use crate::support::platform;
use crate::support::problem::Problem;
use crate::support::settings::UserConfig;
use crate::support::state::{FileStore, Store, digest};

const CACHE_MEGABYTES: u32 = 5_000;

pub struct Environment {
    /// The current folder, or the one that `-C` names. Relative paths start here.
    pub directory: PathBuf,
    pub config: UserConfig,
    pub env: BTreeMap<String, String>,
    home: Option<PathBuf>,
}

impl Environment {
    pub fn capture(directory: Option<&Path>) -> Result<Self, Error> {
        let named = directory.unwrap_or(Path::new("."));
        let directory = platform::canonical(named).map_err(|error| {
            Error::bad_input(format!(
                "cannot enter {} ({error}); name a folder with -C DIR",
                named.display()
            ))
        })?;
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((platform::variable_name(name.into_string().ok()?), value.into_string().ok()?))
        };
        let env = env::vars_os().filter_map(text).collect();
        let environment =
            Self { directory, config: UserConfig::default(), env, home: env::home_dir() };

        let path = environment.folder("XDG_CONFIG_HOME", ".config").join("config.toml");
        let config = match fs::read(&path) {
            Ok(bytes) => UserConfig::parse(&bytes, &path.display().to_string())?,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                UserConfig::default()
            }
            Err(error) => {
                let path = path.display();
                return Err(Error::bad_input(format!(
                    "cannot read {path} ({error}); mend or remove it"
                )));
            }
        };
        Ok(Self { config, ..environment })
    }

    /// The value of a variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn forges(&self) -> Result<Forges<'_>, Error> {
        Ok(Forges::new(&self.env, self.cache())?)
    }

    /// The store of a model's answers about one repository. Losing it costs only tokens.
    pub fn answer_store(&self, repository: &str) -> Arc<dyn Store> {
        Arc::new(self.cache().store(repository))
    }

    pub fn cache(&self) -> Cache {
        let megabytes = self.config.cache_megabytes.unwrap_or(CACHE_MEGABYTES);
        Cache::new(self.folder("XDG_CACHE_HOME", ".cache"), u64::from(megabytes) * 1_000_000)
    }

    /// Documentation pages, kept beside the answers whose prompts quote them.
    pub fn web(&self, repository: &str) -> Result<Web, Error> {
        Web::new(&self.config, &self.env, self.answer_store(repository)).map_err(Error::bad_input)
    }

    /// Where `resolve` keeps its worktree for a pull request. Many tools refuse to serve or watch
    /// files under a folder whose name starts with a dot, so the usual state folder will not do.
    pub fn worktree_folder(&self, repository: &str, number: u64) -> PathBuf {
        let in_state = self.old_worktree_folder(repository, number);
        let is_hidden = in_state.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        let name = format!(
            "{}-{:.8}",
            file_name(repository).trim_start_matches('.'),
            digest(&[repository])
        );
        let inside = |root: &Path| root.join(format!("{name}-{number}"));
        match (&self.config.worktree_folder, &self.home) {
            (Some(named), _) => inside(&named.0),
            (None, Some(home)) if is_hidden => inside(&home.join("peerage-worktrees")),
            (None, _) => in_state,
        }
    }

    pub fn old_worktree_folder(&self, repository: &str, number: u64) -> PathBuf {
        let name = format!("{:.12}-{number}", digest(&[repository]));
        self.folder("XDG_STATE_HOME", ".local/state").join("worktrees").join(name)
    }

    /// The plans and journals of one repository.
    pub fn state_store(&self, repository: &str) -> FileStore {
        FileStore::new(&self.folder("XDG_STATE_HOME", ".local/state"), repository)
    }

    /// The service's clones have a cap of their own, as large as that of the cache's clones.
    pub fn service_clones(&self) -> Clones {
        let folder = self.folder("XDG_CACHE_HOME", ".cache").join("service");
        Clones { trash: folder.join("trash"), folder, cap: self.cache().caps().clones }
    }

    pub fn service_database(&self) -> PathBuf {
        self.folder("XDG_STATE_HOME", ".local/state").join("service.db")
    }

    pub fn data_folder(&self) -> PathBuf {
        self.folder("XDG_DATA_HOME", ".local/share")
    }

    pub fn memory_folder(&self, repository: &str, work_tree: Option<&Path>) -> PathBuf {
        Memory::folder(self.home.as_deref(), &self.data_folder(), repository, work_tree)
    }

    /// The model that flags, the environment or the config file name, in that order.
    pub fn model(&self, flags: &args::Model) -> Result<Option<model::Config>, Error> {
        Ok(self.model_options(flags)?.map(model::Config::new).transpose()?)
    }

    pub fn model_options(&self, flags: &args::Model) -> Result<Option<model::Options>, Error> {
        let set = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let Some(model) = set(&flags.model).or(set(&self.config.model)) else {
            let (url, command) = (set(&flags.model_url), set(&flags.model_command));
            let details = [url, command, set(&flags.fast_model)].iter().any(Option::is_some);
            return match details || flags.exchange.is_some() {
                true => Err(Error::bad_input(
                    "there are settings for a model, but none is named; add --model, or --model none for checks only",
                )),
                false => Ok(None),
            };
        };
        if model == "none" {
            return Ok(None);
        }
        // The file's server is for the file's model: another provider's key must not go there.
        let is_for_this_model = self.config.model.as_ref().is_none_or(|named| *named == model);
        let file = if is_for_this_model { self.config.clone() } else { UserConfig::default() };
        let fast_model = set(&flags.fast_model).or(file.fast_model.clone());
        let fast_price = file.fast_model_price.filter(|_| fast_model == file.fast_model);
        Ok(Some(model::Options {
            model,
            fast_model,
            reasoning: flags.reasoning.or(self.config.reasoning).unwrap_or_default(),
            price: flags.model_price.or(file.model_price),
            fast_price: flags.fast_model_price.or(fast_price),
            url: set(&flags.model_url).or(file.model_url),
            command: set(&flags.model_command).or(self.config.model_command.clone()),
            exchange: flags.exchange.as_ref().map(|folder| self.directory.join(folder)),
            budget: flags.budget.0,
            jobs: flags.jobs,
            batch_tokens: self.config.batch_tokens.map(|tokens| tokens.0),
            timeout: flags.model_timeout,
            env: self.env.clone(),
        }))
    }

    fn folder(&self, variable: &str, under_home: &str) -> PathBuf {
        let named = self.variable(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = || self.home.clone().unwrap_or_else(env::temp_dir).join(under_home);
        named.unwrap_or_else(usual).join("peerage")
    }
}

pub fn temporary_folder() -> Result<tempfile::TempDir, Error> {
    tempfile::tempdir().map_err(|error| {
        let reason = format!("cannot make a temporary folder ({error})");
        Error::new(Exit::Failed, Problem::new(reason, "check TMPDIR"))
    })
}
