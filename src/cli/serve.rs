//! Runs `serve`: turns the flags and the environment into the service's configuration.

pub mod jobs;

use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::{fs, io};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::{Environment, Error, Exit, args};
use crate::forge::webhook::Secret;
use crate::forge::{App, Login, Repository, Site, Token};
use crate::repo::change::ForgeKind;
use crate::serve::{self, Access, Config, DatabaseError, Location, SignIn};

const DAILY_BUDGET: u64 = 5_000_000;
const WORKERS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

pub const VARIABLES: &str = "\
Environment:
  PEERAGE_WEBHOOK_SECRET         the secret that deliveries are signed with (required)
  PEERAGE_APP_ID                 sign in to GitHub as this App, and not with GH_TOKEN
  PEERAGE_APP_KEY                the App's private key: its PEM text, or a file that holds it
  GITEA_SERVER_URL, GITEA_TOKEN  serve this Gitea or Forgejo
  GITLAB_TOKEN                   serve GitLab.com, or the GitLab in GITLAB_SERVER_URL
  PEERAGE_DAILY_BUDGET           tokens for each repository and day [default: 5000000]
  PEERAGE_WORKERS                how many reviews to run at once [default: 8]";

#[derive(clap::Args)]
pub struct Flags {
    /// Where to take plain HTTP, such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDRESS")]
    listen: String,
    /// The organisations and users whose repositories are served
    #[arg(long, value_name = "OWNER", required = true, num_args = 1.., value_delimiter = ',', value_parser = owner)]
    allow: Vec<String>,
    /// Also post each new finding on its line, in a review that has no verdict
    #[arg(long)]
    inline: bool,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Args)]
pub struct Database {
    /// sqlite:PATH or postgres://… [default: SQLite, in the state folder]
    #[arg(
        long,
        global = true,
        env = "PEERAGE_DATABASE",
        hide_env_values = true,
        value_name = "URL"
    )]
    database: Option<String>,
}

impl Database {
    pub fn location(&self, environment: &Environment) -> Result<Location, Error> {
        match self.database.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => Ok(Location::parse(url, &environment.directory)?),
            None => Ok(Location::Sqlite(environment.service_database())),
        }
    }
}

fn owner(name: &str) -> Result<String, &'static str> {
    let is_plain = Repository::named(&Site::github(), &format!("{name}/any")).is_some();
    is_plain
        .then(|| name.to_owned())
        .ok_or("write an organisation's or a user's name, such as acme")
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let secret = environment.variable("PEERAGE_WEBHOOK_SECRET").filter(|it| !it.trim().is_empty());
    let secret = secret.ok_or_else(|| {
        Error::bad_input("without a secret anyone could send deliveries; set PEERAGE_WEBHOOK_SECRET to the hook's")
    })?;
    let model = environment.model(&global.model)?;
    if model.as_ref().is_some_and(|model| model.exchange().is_some()) {
        return Err(Error::bad_input("nobody would answer the model `host` here; name another"));
    }
    let config = Config {
        secret: Secret::new(secret),
        access: Access { forges: forges(environment)?, owners: flags.allow.clone() },
        database: flags.database.location(environment)?,
        model,
        is_inline: flags.inline,
        daily_budget: number(environment, "PEERAGE_DAILY_BUDGET", DAILY_BUDGET)?,
        workers: number(environment, "PEERAGE_WORKERS", WORKERS)?,
        clones: environment.service_clones(),
        data: environment.data_folder(),
    };
    let listener = TcpListener::bind(&flags.listen).map_err(|error| {
        Error::bad_input(format!(
            "cannot listen on {} ({error}); give --listen a free address, such as 127.0.0.1:8080",
            flags.listen
        ))
    })?;

    // Only our own events: those of libraries could quote a request.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    tracing_subscriber::registry()
        .with(lines.with_target(false).with_writer(io::stderr))
        .with(ours)
        .init();
    match serve::run(listener, config) {
        Ok(()) => Ok(Exit::Done),
        Err(serve::Error::Database(error)) => Err(error.into()),
        Err(error) => Err(Error::failed(error)),
    }
}

fn number<T: FromStr>(environment: &Environment, name: &str, default: T) -> Result<T, Error> {
    environment.variable(name).map_or(Ok(default), |value| value.trim().parse()).map_err(|_| {
        Error::bad_input(format!(
            "{name} is not a number above zero; write only digits, or unset it"
        ))
    })
}

/// The first forge of each kind that the environment names, if there is a way to sign in to it.
fn forges(environment: &Environment) -> Result<Vec<(Site, SignIn)>, Error> {
    let forges = environment.forges()?;
    let mut served = Vec::new();
    for site in forges.one_of_each_kind() {
        let sign_in = match site.kind {
            ForgeKind::GitHub if let Some(app) = app(site, environment)? => {
                Some(SignIn::App(app.into()))
            }
            // It is known only because the user has named it.
            ForgeKind::Gitea => Some(SignIn::Token(forges.login(site)?)),
            _ => forges.login_if_any(site)?.map(SignIn::Token),
        };
        served.extend(sign_in.map(|sign_in| (site.clone(), sign_in)));
    }
    if served.is_empty() {
        return Err(Error::bad_input(
            "there is no way to sign in to a forge; set PEERAGE_APP_ID and PEERAGE_APP_KEY, or GH_TOKEN, or GITLAB_TOKEN, or GITEA_SERVER_URL and GITEA_TOKEN",
        ));
    }
    Ok(served)
}

/// No message quotes the key's variable, which may hold a mangled key instead of a path.
fn app(site: &Site, environment: &Environment) -> Result<Option<App>, Error> {
    let (id, key) =
        match ["PEERAGE_APP_ID", "PEERAGE_APP_KEY"].map(|name| environment.variable(name)) {
            [Some(id), Some(key)] => (id.trim(), key),
            [None, None] => return Ok(None),
            _ => {
                return Err(Error::bad_input(
                    "an App needs both PEERAGE_APP_ID and PEERAGE_APP_KEY; set the other too",
                ));
            }
        };
    let pem = match key.contains("-----BEGIN") {
        // An environment file has no way to write a line break.
        true => key.replace("\\n", "\n").into_bytes(),
        false => fs::read(environment.directory.join(key)).map_err(|error| {
            Error::bad_input(format!(
                "cannot read the file in PEERAGE_APP_KEY ({error}); check its path and permissions"
            ))
        })?,
    };
    let cache = environment.answer_store(site.host());
    let login = Login::new(site, Token::new(String::new()), &environment.env, cache);
    App::new(site, id, &pem, login.map_err(Error::bad_input)?).map(Some).ok_or_else(|| {
        Error::bad_input(
            "PEERAGE_APP_KEY holds no RSA private key; use the .pem file from the App's settings",
        )
    })
}

impl From<DatabaseError> for Error {
    fn from(error: DatabaseError) -> Self {
        match error {
            DatabaseError::BadUrl | DatabaseError::Newer => Self::bad_input(error),
            DatabaseError::Failed(_) => Self::failed(error),
        }
    }
}
