//! Every command on a narrow terminal, under `NO_COLOR`, and in a pipe.

use std::process::Command;

use regex::Regex;
use testkit::Pty;

use crate::stage::Stage;
use crate::support::*;

const COLUMNS: u16 = 40;

/// Those that lay their text out. The rest print plain lines, for the terminal to wrap.
const LAID_OUT: [&str; 7] =
    ["review 1", "panel 1", "replay", "doctor", "rules", "rules secret-token", "cache --help"];
const PLAIN: [&str; 10] = [
    "respond 1",
    "resolve 1 --dry-run",
    "memory",
    "cache",
    "init --action acme/peerage@v1",
    "hook pre-commit",
    "generate man",
    // These end in an error, which is coloured too.
    "jobs",
    "eval missing.json",
    "serve --unknown",
];

fn scene() -> impl Fn(&str) -> Command {
    let stage = Stage::new();
    stage.push(&[("key.py", &leak())]);
    stage.pr.thread("author", "sum.py", 20, "Is the sign right?");
    move |args| {
        let stage = &stage;
        let mut command = stage.repo.peerage(args);
        command.envs(stage.github.env(&stage.token)).env("TERM", "xterm");
        command
    }
}

#[test]
fn no_command_is_left_out() {
    for command in peerage::cli::command().get_subcommands() {
        let is_its = |args: &&str| args.split(' ').next() == Some(command.get_name());
        assert!(LAID_OUT.iter().chain(&PLAIN).any(is_its), "{}", command.get_name());
    }
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    let (peerage, colour) = (scene(), Regex::new(r"\x1b\[[0-9;]*m").unwrap());
    for args in ["review 1", "doctor", "rules", "jobs"] {
        assert!(colour.is_match(&Pty::spawn(peerage(args)).raw()), "{args}");
    }
    for args in LAID_OUT.iter().chain(&PLAIN) {
        let mut command = peerage(args);
        command.env("NO_COLOR", "1");
        assert!(!colour.is_match(&Pty::with_columns(1, command).raw()), "{args}");
        let Ran { stdout, stderr, .. } = Ran::of(&mut peerage(args));
        assert!(!(stdout + &stderr).contains(['\x1b', '\r']), "{args}");
    }
}

#[test]
fn prose_fits_a_narrow_terminal() {
    let peerage = scene();
    for args in LAID_OUT {
        let mut command = peerage(args);
        // Else the spinner's frames, which overwrite each other, read as one line.
        command.env("TERM", "dumb");
        let (code, text) = Pty::with_columns(COLUMNS, command).finish();
        assert_eq!(code, 0, "{args}: {text}");
        // A command, a path or a line of code stays whole, so that it can be copied.
        let is_prose = |line: &&str| {
            line.trim().contains(' ')
                && !line.contains(['|', '['])
                && !line.trim().starts_with("peerage ")
        };
        let long = text.lines().filter(is_prose).find(|line| line.chars().count() > COLUMNS.into());
        assert_eq!(long, None, "{args}:\n{text}");
    }
}

#[test]
fn a_reader_that_has_gone_changes_no_exit_code() {
    let peerage = scene();
    for args in LAID_OUT.iter().chain(&PLAIN) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = peerage(args).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Ran::of(&mut peerage(args)).code, "{args}");
    }
}
