//! `peerage generate`: completions and the man page, from the flags' own definitions.

use std::io;

use clap::{Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Error, Exit, output};

#[derive(clap::Args)]
pub struct Flags {
    /// A shell, or `man`
    what: Generated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generated {
    Bash,
    Elvish,
    Fish,
    Powershell,
    Zsh,
    Man,
}

pub fn run(flags: &Flags, mut command: Command) -> Result<Exit, Error> {
    let mut text = Vec::new();
    let mut complete = |shell| clap_complete::generate(shell, &mut command, "peerage", &mut text);
    match flags.what {
        Generated::Bash => complete(Shell::Bash),
        Generated::Elvish => complete(Shell::Elvish),
        Generated::Fish => complete(Shell::Fish),
        Generated::Powershell => complete(Shell::PowerShell),
        Generated::Zsh => complete(Shell::Zsh),
        Generated::Man => man(&command, &mut text).map_err(Error::failed)?,
    }
    output::result(&String::from_utf8_lossy(&text)).map(|()| Exit::Done)
}

/// One page for all commands, so that there is one file to install.
fn man(command: &Command, text: &mut Vec<u8>) -> io::Result<()> {
    let page = Man::new(command.clone());
    page.render_title(text)?;
    page.render_name_section(text)?;
    page.render_synopsis_section(text)?;
    page.render_options_section(text)?;
    command.get_subcommands().try_for_each(|each| section("peerage", each, text))?;
    page.render_extra_section(text)
}

fn section(parent: &str, command: &Command, text: &mut Vec<u8>) -> io::Result<()> {
    let name = format!("{parent} {}", command.get_name());
    let page = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
    let mut parts = Vec::new();
    page.render_description_section(&mut parts)?;
    page.render_synopsis_section(&mut parts)?;
    page.render_options_section(&mut parts)?;
    if command.get_after_help().is_some() {
        page.render_extra_section(&mut parts)?;
    }
    let parts = String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ");
    let heading = format!(".SH \"{}\"", name.to_uppercase());
    text.extend(parts.replace(".SS DESCRIPTION", &heading).bytes());
    command.get_subcommands().try_for_each(|each| section(&name, each, text))
}
