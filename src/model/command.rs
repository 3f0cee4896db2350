//! The `command` route: the user's own program reads the prompt and prints the answer.

use std::io;
use std::time::Duration;

use super::Unanswered;
use super::answer::{AnswerError, AnswerText, MAX_REPLY_BYTES};
use super::breaker::CircuitBreaker;
use super::call::ModelCall;
use super::meter::{LONG_ANSWER_TOKENS, UsageMeter};
use crate::support::net::{Env, excerpt};
use crate::support::problem::Problem;
use crate::support::shell::{self, End, Output, Shell};

pub struct ModelCommand {
    line: String,
    env: Env,
    timeout: Duration,
    breaker: CircuitBreaker,
}

impl ModelCommand {
    pub fn new(line: &str, env: &Env, timeout: Duration) -> Self {
        let env = shell::without_forge_tokens(env);
        Self { line: line.to_owned(), env, timeout, breaker: CircuitBreaker::default() }
    }

    pub fn ask(&self, call: ModelCall, meter: &UsageMeter) -> Result<AnswerText, Unanswered> {
        let prompt = call.text(true);
        let _permit = meter.admit(&prompt, LONG_ANSWER_TOKENS, &call.activity())?;
        self.breaker.check()?;
        let Output { end, stdout, stderr } = self.run(&prompt).map_err(|error| {
            self.breaker.trip(format!("--model-command could not be run: {error}").into())
        })?;
        let printed = if let End::Exited(_) = end { stdout.as_str() } else { "" };
        meter.record_estimate(&prompt, printed);

        match end {
            End::Exited(status) if status.success() => {
                self.breaker.record_success();
                Ok(Ok(stdout))
            }
            End::Exited(status) => {
                let last_lines = [&stderr, &stdout].map(|text| text.trim_end().lines().last());
                let last = excerpt(last_lines.into_iter().flatten().next().unwrap_or("no output"));
                Err(self.breaker.record_failure(Problem::new(
                    format!("--model-command failed ({status}): {last}"),
                    "it runs in an empty folder, so try it there and name files by their full path",
                )))
            }
            End::OutputTooLarge => Ok(Err(AnswerError::Oversized)),
            End::TimedOut => Err(self.breaker.record_failure(Problem::new(
                format!(
                    "--model-command did not finish in {}",
                    humantime::format_duration(self.timeout)
                ),
                "raise --model-timeout if it needs longer",
            ))),
        }
    }

    fn run(&self, prompt: &str) -> io::Result<Output> {
        let folder = tempfile::tempdir()?;
        let shell = Shell {
            folder: folder.path(),
            env: &self.env,
            timeout: self.timeout,
            max_bytes: MAX_REPLY_BYTES,
            merges_stderr: false,
        };
        shell.run(&self.line, prompt)
    }
}
