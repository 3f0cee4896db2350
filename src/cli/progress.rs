//! Shows on stderr what is being waited for.

use std::io::{IsTerminal, stderr};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::model::{Progress, Watcher};
use crate::report::render;
use crate::support::pool::lock;
use crate::support::redact::Redacted;

/// How often a log, which cannot redraw a line, gets a new one.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// Its clones draw the same line.
#[derive(Clone, Default)]
pub struct ProgressLine(Arc<Mutex<LineState>>);

#[derive(Default)]
struct LineState {
    bar: Option<ProgressBar>,
    first_request: Option<Instant>,
    logged: Option<Instant>,
    status: String,
}

impl ProgressLine {
    /// A line that is redrawn on a terminal. A log gets each status once.
    pub fn status(&self, doing: &str) {
        let mut state = self.state();
        if stderr().is_terminal() {
            state.draw(one_line(doing), Duration::ZERO);
        } else if std::mem::replace(&mut state.status, doing.to_owned()) != doing {
            output::note(doing);
        }
    }

    /// Makes way for other output.
    pub fn clear(&self) {
        self.state().bar.take().iter().for_each(ProgressBar::finish_and_clear);
    }

    fn state(&self) -> MutexGuard<'_, LineState> {
        lock(&self.0)
    }
}

impl Watcher for ProgressLine {
    fn working(&self, Progress { activity, tokens }: Progress) {
        let line = || one_line(&format!("{activity} · {} tokens so far", render::number(tokens)));
        let mut state = self.state();
        if stderr().is_terminal() {
            let elapsed = state.first_request.get_or_insert_with(Instant::now).elapsed();
            state.draw(line(), elapsed);
        } else if state.logged.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            state.logged = Some(Instant::now());
            output::note(&line());
        }
    }

    fn idle(&self) {
        self.clear();
    }
}

impl LineState {
    fn draw(&mut self, line: String, elapsed: Duration) {
        match &self.bar {
            Some(bar) => bar.set_message(line),
            None => self.bar = Some(spinner(line, elapsed)),
        }
    }
}

impl Drop for LineState {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn one_line(text: &str) -> String {
    render::printable(&Redacted::from(text)).replace('\n', " ")
}

fn spinner(line: String, elapsed: Duration) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
    let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    let bar = bar.with_message(line).with_elapsed(elapsed);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}
