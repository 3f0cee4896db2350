//! Shows on stderr that a model is being waited for.

use std::io::{IsTerminal, stderr};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::pool::lock;
use crate::redact::Redacted;
use crate::render;
use crate::workflow::Progress;

/// How often a log, which cannot redraw a line, gets a new one.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

pub struct Meter {
    model: String,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    bar: Option<ProgressBar>,
    logged: Option<Instant>,
    status: String,
}

impl Meter {
    pub fn new(model: Option<String>) -> Self {
        Self { model: model.unwrap_or_default(), shown: Mutex::default() }
    }

    /// A line that is redrawn on a terminal. A log gets each status once.
    pub fn status(&self, doing: &str) {
        let mut shown = self.shown();
        if stderr().is_terminal() {
            let line = render::printable(&Redacted::from(doing)).replace('\n', " ");
            shown.bar.get_or_insert_with(spinner).set_message(line);
        } else if std::mem::replace(&mut shown.status, doing.to_owned()) != doing {
            output::note(doing);
        }
    }

    /// Makes way for other output.
    pub fn clear(&self) {
        self.shown().bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }

    fn shown(&self) -> MutexGuard<'_, Shown> {
        lock(&self.shown)
    }
}

impl Progress for Meter {
    fn asked(&self, done: usize, total: usize) {
        let message = format!("Asking {}: {done} of {total} questions done", self.model);
        let mut shown = self.shown();
        if done == total {
            shown.bar.take().iter().for_each(ProgressBar::finish_and_clear);
        } else if stderr().is_terminal() {
            shown.bar.get_or_insert_with(spinner).set_message(message);
        } else if shown.logged.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            shown.logged = Some(Instant::now());
            output::note(&message);
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.clear();
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
    let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}
