//! Questions to the person at the terminal. Each has a flag, so nothing ever waits without one.

use std::io::{self, IsTerminal, Write};

use crate::report::render;

/// Proof that someone is there to answer.
#[derive(Clone, Copy)]
pub struct Terminal(());

impl Terminal {
    pub fn attached() -> Option<Self> {
        let is_attached =
            io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
        is_attached.then_some(Self(()))
    }

    /// A line of text, trimmed. `None` once the input has ended.
    pub fn line(self, question: &str) -> Option<String> {
        write!(io::stderr(), "{} ", render::printable(question)).ok()?;
        io::stdin().lines().next()?.ok().map(|line| line.trim().to_owned())
    }

    /// One of `options`, by its name or the start of it. Enter alone gives `default`, which must
    /// be harmless, since the end of the input gives it too.
    pub fn choose<'a>(self, question: &str, options: &[&'a str], default: &'a str) -> &'a str {
        let question = format!("{question} ({}) [{default}]", options.join("/"));
        while let Some(answer) = self.line(&question).filter(|answer| !answer.is_empty()) {
            if let Some(option) =
                options.iter().find(|option| option.starts_with(&answer.to_lowercase()))
            {
                return option;
            }
        }
        default
    }

    pub fn confirm(self, question: &str) -> bool {
        self.choose(question, &["yes", "no"], "no") == "yes"
    }
}
