//! Results go to stdout, and everything else to stderr.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::Error;
use super::actions::loggable;
use super::args::Format;
use crate::model::{Models, SUGGESTED_MODEL};
use crate::repo::change::{Diff, Line};
use crate::report::{Report, render};
use crate::support::redact::Redacted;

const MAX_WIDTH: usize = 100;

/// The report without its plan, for a person who is about to be asked something.
pub fn report_before_question(shown: &Report, show_dropped: bool) {
    // The question that follows fails too if the terminal has gone.
    let _ = report(&Report { plan: None, ..shown.clone() }, Format::Text, show_dropped);
}

pub fn width() -> usize {
    let size = terminal_size::terminal_size_of(io::stdout());
    size.map_or(MAX_WIDTH, |(width, _)| usize::from(width.0).min(MAX_WIDTH))
}

pub fn report(report: &Report, format: Format, show_dropped: bool) -> Result<(), Error> {
    let options =
        render::Options { show_dropped, width: width(), with_model: command_with_model() };
    result(&match format {
        Format::Text => render::terminal(report, &options),
        Format::Markdown => render::markdown(report, &options).to_string(),
        Format::Json => render::json(report),
        Format::Sarif => render::sarif(report),
        Format::CodeQuality => render::code_quality(report),
    })?;
    let model = report.model.iter().filter(|_| format.is_for_scanners());
    model.flat_map(|model| render::used(model, report.usage, true)).for_each(|used| note(&used));
    if format == Format::CodeQuality {
        // It has no place to say that something was missed, or posted.
        let posted = render::posting::ledger(&report.ledger);
        note(format!("{}\n{posted}", render::phrases::totals(report)).trim_end());
    }
    Ok(())
}

/// What a run has used, for one whose result has no place to say it.
pub fn usage(models: Option<&Models>) {
    let used = |it: &Models| render::used(&it.name(), it.usage(), !it.is_waiting());
    models.and_then(used).iter().for_each(|used| note(used));
}

pub fn result(text: &str) -> Result<(), Error> {
    match writeln!(anstream::stdout().lock(), "{}", loggable(text.trim_end())) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::failed(format!(
            "cannot write the result ({error}); check where stdout leads"
        ))),
        _ => Ok(()),
    }
}

pub fn note(text: &str) {
    // There is nowhere left to report a failure of stderr.
    let _ = writeln!(io::stderr(), "{}", loggable(&render::printable(&Redacted::from(text))));
}

/// Lines for the runner of a workflow to obey. It reads stderr too, which leaves stdout to the report.
pub fn workflow_commands(lines: &str) {
    let _ = writeln!(io::stderr(), "{lines}");
}

/// Shows an edit that is about to be made to a file.
pub fn diff(name: &str, diff: &Diff) {
    let mut stderr = anstream::stderr().lock();
    for hunk in diff.hunks(2) {
        let _ = writeln!(stderr, "\n{}", render::printable(name));
        for line in hunk {
            let (sign, style, text, number) = match line {
                Line::Context(number) => (' ', Style::new(), &diff.new, number),
                Line::Added(number) => ('+', AnsiColor::Green.on_default(), &diff.new, number),
                Line::Removed(number) => ('-', AnsiColor::Red.on_default(), &diff.old, number),
            };
            let code = render::printable(text.redacted_line(number).unwrap_or_default());
            let _ = writeln!(stderr, "{style}{number:>5} {sign} {code}{style:#}");
        }
    }
    let _ = writeln!(stderr);
}

pub fn error(message: &Redacted) {
    let red = AnsiColor::Red.on_default().bold();
    let message = render::printable(message);
    let _ = writeln!(anstream::stderr(), "{red}error:{red:#} {}", loggable(&message));
}

/// The command that was just run, with a model added.
fn command_with_model() -> String {
    let args =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect_vec();
    let is_no_model = |at: usize| {
        args[at] == "--model=none" || args[at..].starts_with(&["--model".into(), "none".into()])
    };
    let kept = (0..args.len())
        .filter(|&at| !(is_no_model(at) || at > 0 && args[at] == "none" && is_no_model(at - 1)));
    let kept = kept.map(|at| args[at].as_str()).collect_vec();
    // A hook is git's to run.
    let kept = if kept.first() == Some(&"hook") { vec!["review"] } else { kept };
    let quoted = kept.iter().map(|arg| shlex::try_quote(arg).unwrap_or_default()).join(" ");
    Redacted::from(format!("peerage {quoted} --model {SUGGESTED_MODEL}")).to_string()
}
