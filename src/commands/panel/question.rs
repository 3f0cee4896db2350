//! Has a model answer a question or weigh a reply, and checks the lines that it cites.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::summary::without_approval;
use crate::engine::conversation::{self, AnswerWithLookups, Lookup, clipped};
use crate::feedback::{Panel, Trust, citation, transcript};
use crate::finding::{Anchor, Side, locate_whole};
use crate::model::{Models, Tier, Unanswered};
use crate::repo::change::{PullRequest, Thread};
use crate::repo::prompt::{FileView, Prompt, PromptGate, PromptText, text};
use crate::report::marker::Decision;
use crate::report::render::markdown::notes::Cited;
use crate::support::redact::Redacted;

const MAX_DIFF_TOKENS: usize = 12_000;
const MAX_FINDINGS: usize = 20;
const MAX_CITATIONS: usize = 3;
const MAX_TEXT_BYTES: usize = 6_000;

pub struct Asker<'a> {
    pub models: &'a Models,
    pub gate: PromptGate<'a>,
    pub pull: &'a PullRequest,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Answer {
    lookups: Vec<Lookup>,
    citations: Vec<Citation>,
    text: Redacted,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Weighing {
    #[serde(flatten)]
    answer: Answer,
    decision: Decision,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Citation {
    path: String,
    line: usize,
    quote: String,
}

impl AnswerWithLookups for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }
}

impl AnswerWithLookups for Weighing {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        self.answer.take_lookups()
    }
}

impl Asker<'_> {
    pub fn ask(&self, question: &Redacted, thread: Option<&Thread>) -> Result<Cited, Unanswered> {
        let gate = self.gate;
        let files = gate.change().files.iter().filter(|it| it.role.is_handwritten());
        let diff = conversation::excerpts(gate, files, MAX_DIFF_TOKENS);
        let path = thread.map_or("", Thread::path);
        let material = text![
            text!["# The change\n\n", diff, "\n\n"],
            thread.map_or_else(|| self.findings(), |it| self.thread(it)),
            conversation::quoted_section("The question", gate.prose_about(path, question)),
        ];
        let answer: Answer = self.converse(include_str!("ask.md"), material)?;
        Ok(self.checked(answer))
    }

    pub fn weigh(
        &self,
        thread: &Thread,
        may_explain: bool,
    ) -> Result<(Decision, Cited), Unanswered> {
        let Weighing { answer, decision } =
            self.converse(include_str!("weigh.md"), self.thread(thread))?;
        let is_explained = may_explain && !answer.text.trim().is_empty();
        let decision =
            if decision == Decision::Explain && !is_explained { Decision::Stand } else { decision };
        Ok((decision, self.checked(answer)))
    }

    fn converse<T: AnswerWithLookups<Request = Lookup>>(
        &self,
        brief: &'static str,
        material: PromptText,
    ) -> Result<T, Unanswered> {
        let Self { models, gate, pull } = *self;
        let task = text![
            text![brief, "\n", include_str!("citing.md"), "\n", conversation::LOOKUPS, "\n"],
            conversation::language(gate),
            conversation::quoted_section("Title", gate.prose(&pull.title)),
            conversation::quoted_section("Description", gate.prose(&pull.body)),
            material,
        ];
        conversation::with_lookups(models, Tier::Main, gate, &Prompt::new("", task))
    }

    /// A question in the conversation is often about one of these.
    fn findings(&self) -> PromptText {
        let panel =
            Panel::read(self.pull, &Trust::new(None, self.gate.settings())).unwrap_or_default();
        let entries = panel.findings.iter().take(MAX_FINDINGS).map(|it| {
            let path = it.record.path.as_deref().unwrap_or_default();
            self.gate.prose_about(path, &it.comment.body).clipped(1_500).quoted()
        });
        let entries = PromptText::join(entries, "\n\n");
        text![(!entries.is_empty()).then(|| text!["# Your findings\n\n", entries, "\n\n"])]
    }

    fn thread(&self, thread: &Thread) -> PromptText {
        let Self { gate, pull, .. } = *self;
        let said = transcript::comments(gate, pull, thread, "A reviewer");
        if thread.path.is_none() {
            return text![self.findings(), "# The thread\n\n", said, "\n\n"];
        }
        let (line, code) = transcript::code(gate, thread);
        text![
            text![
                "# The thread, on line ",
                line,
                thread.is_outdated.then_some(" of an earlier version")
            ],
            text!["\n\n", said],
            text!["\n\n# The code as it now stands\n\n", code, "\n\n"],
        ]
    }

    /// Keeps the citations that are in the code, and no line number that they do not bear out.
    fn checked(&self, Answer { citations, text, .. }: Answer) -> Cited {
        let found = citations.iter().take(MAX_CITATIONS).map(|it| self.find(it)).collect_vec();
        let not_found = found.iter().filter(|it| it.is_none()).count();
        let places = found.into_iter().flatten().dedup().collect_vec();
        let is_named = |path: &str, name: &str| path == name || path.ends_with(&format!("/{name}"));
        let is_doubtful = |name: &str, line: usize| {
            let is_cited =
                |at: &Anchor| is_named(&at.path, name) && (at.line..=at.end_line).contains(&line);
            // A name with an ending that no file here has may be a host and its port.
            let is_a_file = |path: &String| {
                is_named(path, name)
                    || extension(name).is_some() && extension(path) == extension(name)
            };
            self.gate.code().paths().unwrap_or_default().iter().any(is_a_file)
                && !places.iter().any(|(at, _)| is_cited(at))
        };
        let text = without_approval(&clipped(&text, MAX_TEXT_BYTES));
        let text = citation::without_lines(&text, is_doubtful).into();
        Cited { text, places, not_found }
    }

    /// Only in a file that the model may see, or a guess could bring an ignored one into a post.
    fn find(&self, Citation { path, line, quote }: &Citation) -> Option<(Anchor, Redacted)> {
        let path = path.trim_start_matches("./");
        let is_shown = matches!(self.gate.file(path, 1..=1), Ok(FileView::Lines(_)));
        let text = self
            .gate
            .code()
            .read(path)
            .ok()?
            .filter(|_| is_shown && quote.contains(char::is_alphanumeric))?;
        let spot = locate_whole(&text, *line, quote)?;
        let lines = (spot.line..=spot.end_line).filter_map(|it| text.redacted_line(it)).join("\n");
        let at = Anchor {
            path: path.to_owned(),
            line: spot.line,
            end_line: spot.end_line,
            side: Side::New,
        };
        Some((at, lines.into()))
    }
}

fn extension(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(_, ending)| ending)
}
