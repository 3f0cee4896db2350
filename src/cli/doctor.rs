//! `peerage doctor`. It writes nothing to a forge, and sends no code anywhere.

mod text;

use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use text::{Check, Status};

use super::args::{self, Format};
use super::environment::temporary_folder;
use super::progress::ProgressLine;
use super::target::{self, Checkout};
use super::{Environment, Error, Exit, init, output};
use crate::commands::{Selection, Subject};
use crate::forge::{Access, Repository, SignInError};
use crate::model::{Models, SUGGESTED_MODEL, Tier};
use crate::repo::change::Change;
use crate::repo::git::{self, Git, Tree};
use crate::repo::prompt::Prompt;
use crate::support::settings::FILE_NAME;
use crate::support::state::FileStore;

/// The first that can be told where to take attributes from, which keeps a change from hiding files.
const OLDEST_GIT: (u32, u32) = (2, 41);

type Diagnosis = Result<(Status, String), Error>;

pub fn run(global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let render: fn(&[Check]) -> String = match global.format {
        Format::Text => |checks| text::terminal(checks, output::width()),
        Format::Markdown => text::markdown,
        Format::Json | Format::Sarif | Format::CodeQuality => text::json,
    };
    let repository = Git::open(&environment.directory);
    let mut found = vec![("git", git::version().map_err(Error::from).and_then(|it| git(&it)))];
    match repository {
        Ok(git) => {
            found.push(("settings", settings(&git, environment)));
            found.extend(workflow(&git).map(|it| ("workflow", it)));
            found.push(("token", token(git, environment)));
        }
        Err(error @ git::Error::NotARepository { .. }) => {
            found.push((
                "repository",
                note(format!("{error} to have its settings and token checked")),
            ));
        }
        Err(git::Error::Spawn(_)) => {}
        Err(error) => found.push(("repository", Err(error.into()))),
    }
    found.push(("model", model(&global.model, environment)));

    let exits = found.iter().filter_map(|(_, it)| Some(it.as_ref().err()?.exit));
    let exit = exits.min_by_key(|&exit| exit as u8).unwrap_or(Exit::Done);
    let checks = found.into_iter().map(|(name, diagnosis)| match diagnosis {
        Ok((status, detail)) => Check { name, status, detail: detail.into() },
        Err(error) => {
            Check { name, status: Status::Failed, detail: error.message.to_string().into() }
        }
    });
    output::result(&render(&checks.collect_vec())).map(|()| exit)
}

fn ok(detail: impl Into<String>) -> Diagnosis {
    Ok((Status::Ok, detail.into()))
}

fn note(detail: impl Into<String>) -> Diagnosis {
    Ok((Status::Note, detail.into()))
}

fn git(version: &str) -> Diagnosis {
    let (major, minor) = OLDEST_GIT;
    match version.split('.').map_while(|part| part.parse().ok()).next_tuple::<(_, _)>() {
        Some(found) if found >= OLDEST_GIT => ok(format!("version {version}")),
        Some(_) => Err(Error::bad_input(format!(
            "version {version} is too old; install {major}.{minor} or later, and put it first on your PATH"
        ))),
        None => note(format!(
            "`{version}` is no version that we know; see that it is {major}.{minor} or later"
        )),
    }
}

fn files(git: &Git) -> Tree {
    Tree::on_disk_or(git, git.resolve("HEAD").as_ref())
}

fn settings(git: &Git, environment: &Environment) -> Diagnosis {
    let memory = target::memory_folder(environment).unwrap_or_else(|_| environment.data_folder());
    let subject = Subject::new(Change::none(git, files(git)), &memory, Selection::default())?;
    if let Some(obstacle) = subject.memory.obstacles.first() {
        return note(obstacle.to_string());
    }
    ok(match files(git).read(FILE_NAME)? {
        Some(_) => format!("{FILE_NAME} is valid"),
        None => format!("the defaults; `peerage init` writes a {FILE_NAME} to change them in"),
    })
}

fn workflow(git: &Git) -> Option<Diagnosis> {
    let text = files(git).read(init::WORKFLOW).ok()??;
    let is_unfinished =
        String::from_utf8_lossy(&text).contains(crate::checks::dependencies::ACTION_PLACEHOLDER);
    is_unfinished.then(|| note(format!("it cannot run yet. {}", init::placeholder_advice())))
}

fn token(git: Git, environment: &Environment) -> Diagnosis {
    const WITHOUT: &str = "Local changes are reviewed without one";
    let forges = environment.forges()?;
    let checkout = Checkout::new(git, &forges);
    let Some(repository) = checkout.main_remote().map(|remote| &remote.repository) else {
        return note(format!("no remote is on a forge; add one with `git remote add`. {WITHOUT}"));
    };
    let login = match forges.login(&repository.site) {
        Err(SignInError::NoToken(problem)) => return note(format!("{problem}. {WITHOUT}")),
        login => login?,
    };
    Ok(describe_access(&login.access(repository)?, repository))
}

fn describe_access(access: &Access, repository: &Repository) -> (Status, String) {
    let who = access.account.as_ref().map_or("an App or a workflow", |it| &it.login);
    let reads = format!("{who} can read {repository} and its pull requests");
    let to_post = access.needed_to_post;
    match access {
        Access { is_scoped_to_write: Some(false), .. } => (
            Status::Note,
            format!(
                "{reads}, and cannot post; give the token the scope `repo`, as `gh auth refresh --scopes repo` does"
            ),
        ),
        Access { can_push: Some(false), account: Some(_), .. } => (
            Status::Note,
            format!(
                "{reads}, and has no write access; ask for it to resolve others' threads and push here, or work from a fork"
            ),
        ),
        Access { is_scoped_to_write: Some(true), .. } => {
            (Status::Ok, format!("{reads}, and the token's scopes let it post and push"))
        }
        _ => (
            Status::Ok,
            format!(
                "{reads}. The forge does not tell what this kind of token may write: posting needs {to_post}"
            ),
        ),
    }
}

fn model(flags: &args::Model, environment: &Environment) -> Diagnosis {
    #[derive(Deserialize, JsonSchema)]
    struct Greeting {
        #[serde(rename = "ready")]
        _ready: bool,
    }

    let Some(config) = environment.model(flags)? else {
        return note(format!(
            "none is named, so only the checks run; set PEERAGE_MODEL to one such as {SUGGESTED_MODEL}, or let your coding agent be the model with `peerage init --skills`",
        ));
    };
    let name = config.name();
    if config.exchange().is_some() {
        return ok(format!("{name}, which was not asked: the caller answers its tasks"));
    }
    // A stored answer would prove nothing.
    let scratch = temporary_folder()?;
    let models = Models::new(&config, Arc::new(FileStore::new(scratch.path(), "")), 0);
    let progress = ProgressLine::default();
    progress.status(&format!("Asking {name} one short question, with no code in it"));
    let prompt =
        Prompt::new("", "This only tests the connection. Answer with `ready` set to true.");
    for tier in [Tier::Main, Tier::Fast] {
        models.ask::<Greeting>(tier, &prompt).map_err(Error::failed)?;
    }
    ok(format!("{name} answers"))
}
