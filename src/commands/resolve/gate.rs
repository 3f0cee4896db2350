//! Gates: the commands that a change must pass, and what came of them.

mod discover;
mod narrow;
#[cfg(test)]
mod tests;

use std::fmt;

pub use discover::select;
use serde::{Deserialize, Serialize};

use crate::support::redact::Redacted;
use crate::support::settings::PerformanceGate;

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
}

impl Gate {
    pub fn new(command: &str, origin: &'static str) -> Self {
        Self { command: command.trim().to_owned(), origin, performance: None }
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
    /// The `result` of a command that exited with `code`.
    pub fn exited(code: i32) -> String {
        format!("exit {code}")
    }

    /// Whether the shell could not find the command, or not execute it.
    pub fn never_started(&self) -> bool {
        [126, 127].map(Self::exited).contains(&self.result)
    }
}

/// As it is shown to a model.
impl fmt::Display for GateRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let output = itertools::join(self.output.lines().map(|line| format!("> {line}")), "\n");
        write!(f, "`{}` ({}):\n{output}", self.command, self.result)
    }
}
