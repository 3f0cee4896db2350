//! A model's or an agent's claim that nothing needs changing. It resolves a thread, so it is checked like a fix.

use super::job::{AttemptError, Claim, Job, Quotation, reject};
use crate::engine::conversation::Lookup;
use crate::finding::locate_whole;
use crate::repo::prompt::{PromptGate, text};
use crate::report::render::inert::code_span;
use crate::support::redact::Redacted;

const LINES_AROUND: usize = 30;

impl Job<'_> {
    /// Gives the reply, which says where the code does it.
    pub fn confirm(
        &self,
        gate: PromptGate,
        Claim { reason, shown_by }: &Claim,
    ) -> Result<Redacted, AttemptError> {
        let find = |Quotation { path, quote }: &Quotation| {
            let path = path.trim_start_matches("./");
            let is_fit = gate.admits(path) && quote.contains(char::is_alphanumeric);
            let text = gate.code().read(path).ok()?.filter(|_| is_fit)?;
            Some((path.to_owned(), locate_whole(&text, self.task.line.unwrap_or(1), quote)?.line))
        };
        let Some((path, line)) = shown_by.as_ref().and_then(find) else {
            return reject(
                "it is said to be done already, but no code that is there is quoted for that",
            );
        };
        let place = code_span(&format!("{path}:{line}"));
        if let Some(models) = self.fixer.models {
            let around =
                Lookup::read(&path, line.saturating_sub(LINES_AROUND), line + LINES_AROUND);
            let task = text![
                self.request(gate),
                text![
                    "\n\n# No edits\n\nThe code is said to do all of this already, as ",
                    gate.name(&place)
                ],
                " would show. That is sound only if nothing that was asked for is left to do.\n\n",
                around.serve(gate),
            ];
            self.judge(models, gate, task)?;
        }
        Ok(match reason.trim() {
            "" => format!("The code does this already, at {place}.").into(),
            reason => format!("{reason} See {place}.").into(),
        })
    }
}
