//! `peerage hook`: a review of what git is about to commit or push.

use std::io::{self, IsTerminal};

use clap::ValueEnum;
use itertools::Itertools;

use super::args::{self, Format};
use super::session::{self, ModelSession};
use super::target::{self, Checkout};
use super::{Environment, Error, Exit, output};
use crate::commands::{Subject, review};
use crate::repo::change::Change;
use crate::repo::git::Git;

#[derive(clap::Args)]
pub struct Flags {
    /// Which of git's hooks this is
    hook: Hook,
    #[command(flatten)]
    lens_flags: args::LensFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Hook {
    PreCommit,
    PrePush,
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let config = environment.model(&global.model)?;
    let checkout = Checkout::new(Git::open(&environment.directory)?, &environment.forges()?);
    let (repository, memory_folder) = target::identify(Some(&checkout), environment);
    let (changes, action) = match flags.hook {
        Hook::PreCommit => (vec![staged(&checkout.git, environment)?], "commit"),
        Hook::PrePush => (pushed(&checkout.git, environment)?, "push"),
    };
    for change in changes {
        let mut subject = Subject::new(change, &memory_folder, flags.lens_flags.selection())?;
        subject.is_gate = global.fail_on.is_some();
        let session = ModelSession::new(
            config.as_ref(),
            environment.answer_store(&repository),
            action,
            false,
        );
        let report = review::examine(&subject, session.models.as_ref(), None).report;
        let exit = session::exit(&report, global.fail_on);
        // A hook that speaks on every commit is soon removed.
        if exit != Exit::Done || !report.findings.is_empty() || global.format != Format::Text {
            output::report(&report, global.format, false)?;
        } else if report.usage.requests > 0 {
            output::usage(session.models.as_ref());
        }
        if exit != Exit::Done {
            output::note(&format!(
                "peerage stopped this {action}. To go ahead anyway, add --no-verify to `git {action}`. \
                 `peerage rules RULE` tells how to silence a finding."
            ));
            return Ok(exit);
        }
    }
    Ok(Exit::Done)
}

/// `git commit --all` and `git commit PATH` stage into an index of their own, and name it.
fn staged(git: &Git, environment: &Environment) -> Result<Change, Error> {
    let index = environment.variable("GIT_INDEX_FILE").map(|path| environment.directory.join(path));
    Ok(Change::staged(git, index.as_deref())?)
}

fn pushed(git: &Git, environment: &Environment) -> Result<Vec<Change>, Error> {
    let given = |name| environment.variable(name);
    let lines;
    // The pre-commit framework reads git's lines itself, and passes on the first in variables.
    let updates = if given("PRE_COMMIT").is_some() || io::stdin().is_terminal() {
        let ours = given("PRE_COMMIT_TO_REF").or(given("PRE_COMMIT_LOCAL_BRANCH"));
        vec![(ours.unwrap_or("HEAD"), given("PRE_COMMIT_FROM_REF"))]
    } else {
        lines = io::read_to_string(io::stdin()).map_err(|error| {
            Error::bad_input(format!(
                "cannot read what is pushed ({error}); let git call this hook"
            ))
        })?;
        // The local name comes first, and may hold spaces.
        let fields = lines.lines().filter_map(|line| line.rsplit(' ').next_tuple());
        fields.map(|(theirs, _, ours)| (ours, Some(theirs))).collect()
    };
    // A deletion names no commit, and neither does a tag on a blob.
    let heads = updates.into_iter().unique_by(|(ours, _)| *ours);
    let heads = heads.filter_map(|(ours, theirs)| Some((git.resolve(ours)?, theirs)));
    let changes = heads.map(|(head, theirs)| {
        Change::unpushed(git, &head, theirs.and_then(|name| git.resolve(name)).as_ref())
    });
    Ok(changes.flatten_ok().try_collect()?)
}
