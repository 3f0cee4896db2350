//! Gates: the commands that a change must pass, and what came of them.

mod discover;
mod narrow;
mod output;
mod project;
mod setup;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

pub use discover::select;
use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};
pub use setup::SetUp;

use crate::support::pattern::pattern;
use crate::support::redact::Redacted;
use crate::support::settings::{self, PerformanceGate};
use crate::support::shell::End;

/// The folder of the worktree that holds a Python project's virtual environment.
pub const VENV: &str = ".venv";

#[derive(Clone, Debug)]
pub struct Gate {
    pub command: String,
    /// The flag or file that it comes from.
    pub origin: &'static str,
    pub performance: Option<PerformanceGate>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GateRun {
    pub command: String,
    pub passed: bool,
    /// How it ended, in a few words for the evidence: `exit 1`, or a performance gate's figures.
    pub result: String,
    /// 80 lines and 8 KiB at most.
    pub output: Redacted,
    /// A performance gate's figure on the base.
    pub baseline: Option<f64>,
    /// Digests of the lines that tell of a failure. After several runs, those that all of them had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<String>,
    /// If it passed only when it was run again, the output of the run that failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flake: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
}

/// Why a command gave no verdict on the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    MissingProgram,
    FailedSetUp,
    TimedOut,
}

impl Gate {
    pub fn new(command: &str, origin: &'static str) -> Self {
        Self { command: command.trim().to_owned(), origin, performance: None }
    }

    /// An empty command stands for none.
    pub fn all(commands: &[String], origin: &'static str) -> Vec<Self> {
        let all = commands.iter().map(|command| Self::new(command, origin));
        all.filter(|gate| !gate.command.is_empty()).collect()
    }

    /// Whether a person wrote it, and not our discovery.
    pub fn is_named(&self) -> bool {
        self.origin.starts_with("--") || self.origin == settings::FILE_NAME
    }

    /// Whether it is a target of the Makefile or justfile that it comes from.
    pub fn is_target(&self) -> bool {
        !self.is_named() && (self.runs("make") || self.runs("just"))
    }

    pub fn runs(&self, program: &str) -> bool {
        self.command.split_whitespace().contains(&program)
    }

    /// All that its verdict on a commit depends on.
    pub fn terms(&self) -> String {
        let limit =
            self.performance.as_ref().map(|it| (it.figure.pattern(), it.max_growth_percent));
        format!("{} {limit:?}", self.command)
    }
}

/// Whether a figure is within its limit, and the words that show it.
pub fn compare(base: Option<f64>, candidate: Option<f64>, limit: f64) -> (bool, String) {
    let Some((base, candidate)) = base.zip(candidate) else {
        let side = if base.is_none() { "base" } else { "candidate" };
        return (false, format!("it failed or printed no figure on the {side}"));
    };
    let growth = if candidate == base { 0.0 } else { (candidate - base) * 100.0 / base.abs() };
    let words = format!(
        "{base} on the base, {candidate} on the candidate: {growth:+.1}%, with {limit:+}% allowed"
    );
    // Decimal figures that are exactly at the limit are a hair above it in binary.
    (growth <= limit + 1e-9, words)
}

impl GateRun {
    /// `printed` is all of its output. `limit` is the time that it had.
    pub fn new(command: &str, end: End, printed: &str, limit: Duration) -> Self {
        /// What shells, make, Python and Cargo print when a program is not there.
        static MISSING: LazyLock<Regex> = pattern!(
            r"(?m)^\S*sh: (line )?(\d+: )?\S+: (command )?not found$|\] Error 127$|^\S*python[\d.]*(\.exe)?: No module named|^error: no such command|is not installed for the toolchain|is not recognized as an internal"
        );
        let code = match end {
            End::Exited(status) => status.code(),
            End::OutputTooLarge | End::TimedOut => None,
        };
        let passed = code == Some(0);
        let is_missing = || {
            matches!(code, Some(126 | 127))
                || printed.lines().tail(5).any(|it| MISSING.is_match(it))
        };
        Self {
            command: command.to_owned(),
            passed,
            result: match end {
                End::Exited(_) => code.map_or("killed".into(), |code| format!("exit {code}")),
                End::OutputTooLarge => "stopped after too much output".to_owned(),
                End::TimedOut => format!("stopped after {}", humantime::format_duration(limit)),
            },
            output: output::excerpt(printed),
            failures: if passed { Vec::new() } else { output::failures(printed) },
            obstacle: match end {
                End::TimedOut => Some(Obstacle::TimedOut),
                _ => (!passed && is_missing()).then_some(Obstacle::MissingProgram),
            },
            ..Self::default()
        }
    }

    /// That of a command which was not run, since this step of the set-up failed.
    pub fn prevents(self, command: &str) -> Self {
        let result = format!("not run, since the set-up `{}` failed", self.command);
        Self { command: command.to_owned(), result, obstacle: Some(Obstacle::FailedSetUp), ..self }
    }

    /// Sums up this failure and the run that came `next`, on the same files.
    pub fn followed_by(self, next: Self) -> Self {
        if next.passed {
            return Self { flake: Some(self.output), ..next };
        }
        let mut again = next.failures.into_iter().counts();
        let recurs = |it: &&String| {
            again.get_mut(*it).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        Self { failures: self.failures.iter().filter(recurs).cloned().collect(), ..self }
    }

    /// Whether it fails in some way in which `other` does not.
    pub fn is_worse_than(&self, other: &Self) -> bool {
        let known = other.failures.iter().counts();
        let has_new =
            || self.failures.iter().counts().iter().any(|(it, count)| known.get(it) < Some(count));
        !self.passed && (other.passed || self.obstacle != other.obstacle || has_new())
    }

    pub fn cannot_run(&self) -> bool {
        self.obstacle.is_some()
    }

    pub fn has_timed_out(&self) -> bool {
        self.obstacle == Some(Obstacle::TimedOut)
    }
}

/// As it is shown to a model.
impl fmt::Display for GateRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let output = itertools::join(self.output.lines().map(|line| format!("> {line}")), "\n");
        write!(f, "`{}` ({}):\n{output}", self.command, self.result)
    }
}
