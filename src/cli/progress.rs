//! Shows on stderr that a model is being waited for.

use std::io::{IsTerminal, stderr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::workflow::Progress;

/// How often a log, which cannot redraw a line, gets a new one.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

pub struct Meter {
    model: String,
    bar: Option<ProgressBar>,
    last_logged: Mutex<Option<Instant>>,
}

impl Meter {
    pub fn new(model: Option<String>) -> Self {
        let bar = (model.is_some() && stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
            ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
        });
        Self { model: model.unwrap_or_default(), bar, last_logged: Mutex::default() }
    }
}

impl Progress for Meter {
    fn asked(&self, done: usize, total: usize) {
        let message = format!("Asking {}: {done} of {total} questions done", self.model);
        if let Some(bar) = &self.bar {
            bar.set_message(message);
            bar.enable_steady_tick(Duration::from_millis(120));
            return;
        }
        let mut last = self.last_logged.lock().unwrap_or_else(PoisonError::into_inner);
        if done < total && last.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            *last = Some(Instant::now());
            output::note(&message);
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
