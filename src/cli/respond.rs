//! Runs `respond`.

use std::cell::Cell;

use clap::ValueEnum;

use super::args::{self, Format, id_and_text};
use super::session::ModelSession;
use super::target::{self, Located};
use super::terminal::Terminal;
use super::{Environment, Error, Exit, output};
use crate::commands::respond::result::{Response, Status};
use crate::commands::respond::{
    self, OnCollision, Person, Respond, RespondOptions, Scope, json, text,
};
use crate::commands::{Selection, Subject};
use crate::publish::{Decision, Poster};
use crate::report::Cause;
use crate::report::marker::Marker;
use crate::support::redact::Redacted;

const MAX_REPLY_BYTES: usize = 60_000;

#[derive(clap::Args)]
pub struct Flags {
    /// 123, owner/repo#123 or a URL [default: the current branch's]
    #[arg(value_name = "PR")]
    pull: Option<String>,
    /// `all`, `unresolved`, or the addresses of comments
    #[arg(long, value_name = "SCOPE", num_args = 1.., value_delimiter = ',', default_value = "all")]
    scope: Vec<String>,
    /// Where the report goes [default: pr-NUMBER-review.md]
    #[arg(long, value_name = "FILE")]
    output: Option<String>,
    /// What to do if another file has the report's name [default: ask]
    #[arg(long, value_name = "ACTION")]
    on_collision: Option<OnCollision>,
    /// Whose replies count as yours [default: the token's account]
    #[arg(long = "as", value_name = "LOGIN", value_parser = login)]
    responder: Option<String>,
    /// How the drafts should sound [default: natural and direct, in the settings' language or English]
    #[arg(long, value_name = "TEXT")]
    style: Option<String>,
    /// Your own reply to a comment, in the place of a draft
    #[arg(long, value_name = "ID=TEXT", value_parser = id_and_reply)]
    reply: Vec<(String, Redacted)>,
    /// Your answer to the question that blocks a comment
    #[arg(long, value_name = "ID=TEXT", value_parser = id_and_reply)]
    decide: Vec<(String, Redacted)>,
    /// Post the replies, once you have approved their exact text
    #[arg(long)]
    post: bool,
    /// Post the saved replies that have this digest
    #[arg(long, value_name = "DIGEST", requires = "post")]
    approve: Option<String>,
    /// Say no to the replies, and keep them as drafts
    #[arg(long, requires = "post", conflicts_with = "approve")]
    decline: bool,
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let author = Terminal::attached()
        .map(|terminal| Author { terminal, has_seen_overview: Cell::new(false) });
    let (response, exit) = match respond(flags, global, environment, author.as_ref()) {
        Ok(response) => (response, None),
        Err(error) => {
            let status = match error.cause {
                Cause::Auth => Status::Auth,
                Cause::NotFound => Status::NotFound,
                Cause::Undecided => Status::NeedsUserDecision,
                _ if error.exit == Exit::BadInput => return Err(error),
                _ => Status::ResponseError,
            };
            output::error(&error.message.to_string().into());
            (Response::default().stopped_by(status, &error.message), Some(error.exit))
        }
    };
    output::result(&match global.format {
        Format::Json => json::response_json(&response),
        Format::Markdown if response.report.is_some() => {
            format!("{}\n```\n{}\n```", text::report(&response), text::envelope(&response))
        }
        _ if author.is_some_and(|author| author.has_seen_overview.get()) => {
            text::envelope(&response)
        }
        _ => text::terminal(&response),
    })?;
    Ok(exit.unwrap_or(match response.status {
        Status::Pass | Status::NoComments | Status::Cancelled => Exit::Done,
        Status::NeedsUserDecision | Status::Waiting => Exit::ActionNeeded,
        _ => Exit::Failed,
    }))
}

fn respond(
    flags: &Flags,
    global: &args::Global,
    environment: &Environment,
    author: Option<&Author>,
) -> Result<Response, Error> {
    let config = if flags.approve.is_some() { None } else { environment.model(&global.model)? };
    let named = flags.responder.as_deref();
    let located = target::locate_pull(flags.pull_and_scope().0, environment)?;
    let located = match named {
        Some(login) => located.assuming(login),
        None => located,
    };
    let Located { repository, pull: Some(connection), .. } = &located else {
        return Err(target::no_pull());
    };
    let session =
        ModelSession::new(config.as_ref(), environment.answer_store(repository), "respond", false);
    let store = environment.state_store(repository);
    let respond = Respond {
        request: &flags.request(connection.number),
        poster: Poster { forge: &*connection.forge, store: &store },
        directory: &environment.directory,
        person: author.map(|author| author as &dyn Person),
    };
    if let Some(digest) = &flags.approve {
        return Ok(respond.approve(digest)?);
    }
    let file = match respond.claim_report(session.models.is_some())? {
        Ok(file) => file,
        Err(stopped) => return Ok(*stopped),
    };

    let subject =
        Subject::new(located.read_best_effort()?, &located.memory_folder, Selection::default())?;
    let pull = subject.change.pull.as_ref().ok_or_else(target::no_pull)?;
    let known =
        named.or(pull.viewer.as_ref().map(|viewer| viewer.login.as_str())).map(str::to_owned);
    let responder = known.or_else(|| {
        login(&author?.ask("The forge will not say who you are. What is your login?")?).ok()
    });
    let web = environment.web(repository)?;
    let models = session.models.as_ref().map(|models| (models, &web));
    let response = respond.run(&file, &subject, pull, responder.as_deref(), models);
    output::usage(session.models.as_ref());
    Ok(response?)
}

impl Flags {
    /// `--scope` takes a list, so in `--scope unresolved 123` it has taken the pull request too.
    fn pull_and_scope(&self) -> (Option<&str>, &[String]) {
        let names_a_pull = |value: &str| match value.contains("://") {
            true => !value.contains('#'),
            false => value.rsplit(['#', '!']).next().is_some_and(|end| end.parse::<u64>().is_ok()),
        };
        match (&self.pull, self.scope.split_last()) {
            (None, Some((last, scope))) if !scope.is_empty() && names_a_pull(last) => {
                (Some(last), scope)
            }
            (pull, _) => (pull.as_deref(), &self.scope),
        }
    }

    fn request(&self, number: u64) -> RespondOptions {
        RespondOptions {
            number,
            output: self.output.clone(),
            on_collision: self.on_collision,
            scope: match self.pull_and_scope().1 {
                [only] if only == "all" => Scope::All,
                [only] if only == "unresolved" => Scope::Unresolved,
                addresses => Scope::Addresses(addresses.to_vec()),
            },
            style: self.style.clone(),
            is_posting: self.post,
            declines: self.decline,
            replies: self.reply.clone(),
            decisions: self.decide.clone(),
        }
    }
}

fn login(value: &str) -> Result<String, &'static str> {
    let login = Some(value.trim().trim_start_matches('@')).filter(|login| !login.is_empty());
    login.map(str::to_owned).ok_or("give your login on the forge")
}

fn id_and_reply(value: &str) -> Result<(String, Redacted), &'static str> {
    let (id, text) = id_and_text(value)?;
    if text.len() > MAX_REPLY_BYTES {
        return Err("the text is too long for a comment; shorten it");
    }
    // The user's own words are posted as they are, but a pasted marker would pass for ours.
    Ok((id.to_uppercase(), Marker::strip(&text).into()))
}

struct Author {
    terminal: Terminal,
    has_seen_overview: Cell<bool>,
}

impl Person for Author {
    fn ask(&self, question: &str) -> Option<String> {
        self.terminal.line(question).filter(|answer| !answer.is_empty())
    }

    fn on_collision(&self, name: &str) -> OnCollision {
        let options = ["overwrite", "suffix", "stop"];
        let answer = self.terminal.choose(&format!("{name} exists."), &options, "stop");
        OnCollision::from_str(answer, false).unwrap_or(OnCollision::Stop)
    }

    fn decide(&self, preview: &Response) -> Decision<(String, Redacted)> {
        if !self.has_seen_overview.replace(true) {
            output::note(&text::overview(preview));
        }
        output::note(&format!("\n{}\n", text::preview(preview)));
        loop {
            match (
                self.terminal.choose("Post these replies?", &["yes", "no", "reword"], "no"),
                &preview.plan,
            ) {
                ("yes", Some(plan)) => return Decision::Yes(plan.digest()),
                ("reword", _) => match id_and_reply(
                    &self.ask("Which, and to what? (ID=TEXT)").unwrap_or_default(),
                ) {
                    Ok((id, text))
                        if preview
                            .comments
                            .iter()
                            .any(|it| it.id == id && it.disposition.takes_own_reply()) =>
                    {
                        return Decision::Edit((id, text));
                    }
                    Ok((id, _)) => {
                        output::note(&format!("{id} is no comment that can be replied to."))
                    }
                    Err(fault) => output::note(fault),
                },
                _ => return Decision::No,
            }
        }
    }
}

impl From<respond::Error> for Error {
    fn from(error: respond::Error) -> Self {
        match error {
            respond::Error::UnsafeOutput(fault) => {
                Self::new(Exit::BadInput, fault.problem()).caused_by(Cause::Undecided)
            }
            _ => Self::bad_input(error),
        }
    }
}
