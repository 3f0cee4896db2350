//! `peerage rules`.

mod text;

use itertools::Itertools;
use text::Catalogue;

use super::args::Format;
use super::{Environment, Error, Exit, output};
use crate::engine::lens;
use crate::repo::code::TeamRules;
use crate::repo::git::{Git, Tree};
use crate::support::settings;

#[derive(clap::Args)]
pub struct Flags {
    /// A rule, as a finding names it, or a lens [default: all]
    id: Option<String>,
}

pub fn run(flags: &Flags, format: Format, environment: &Environment) -> Result<Exit, Error> {
    let git = Git::open(&environment.directory).ok().filter(|git| git.work_tree().is_some());
    let team_rules = TeamRules::load(&git.map_or(Tree::Empty, Tree::WorkTree))?;
    team_rules.faults.iter().for_each(|fault| output::note(&format!("Left out {fault}")));
    let catalogue = Catalogue::of(&team_rules, flags.id.as_deref());
    if let Some(id) = flags.id.as_ref().filter(|_| catalogue.is_empty()) {
        let known = lens::vocabulary(&team_rules);
        let known = known.rules.into_iter().chain(known.lenses).collect_vec();
        return Err(Error::bad_input(format!(
            "no rule or lens is named `{id}`; did you mean `{}`? `peerage rules` lists them all",
            settings::nearest(id, &known)
        )));
    }
    output::result(&match format {
        Format::Text => catalogue.terminal(output::width()),
        Format::Markdown => catalogue.markdown(),
        Format::Json | Format::Sarif | Format::CodeQuality => catalogue.json(),
    })?;
    Ok(Exit::Done)
}
