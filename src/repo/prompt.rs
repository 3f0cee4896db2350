//! All that a model is shown. Nothing but [`PromptGate`] can put foreign text into a [`Prompt`].

mod gate;
mod text;

pub use gate::{FileView, PromptGate};
pub(crate) use text::text;
pub use text::{CUT, PromptText, without_mask_numbers};

pub use crate::repo::change::MAX_LINE_BYTES;

#[derive(Clone, Debug)]
pub struct Prompt {
    /// The start that several calls have in common, which a provider can cache. It may be empty.
    pub shared: PromptText,
    pub task: PromptText,
    /// What has been added since, if this continues a conversation.
    pub turns: Vec<PromptText>,
    /// Whether the newest turn is for a new reader, which has seen nothing of the others.
    pub is_handed_over: bool,
    /// What the user is told while it is asked, such as "Reading src/main.rs". No model sees it.
    pub purpose: String,
    /// The lenses or the step that its tokens are counted under.
    pub payers: Vec<&'static str>,
}

impl Prompt {
    pub fn new(shared: impl Into<PromptText>, task: impl Into<PromptText>) -> Self {
        let (shared, task) = (shared.into(), task.into());
        let purpose = "Asking the model".to_owned();
        Self { shared, task, turns: Vec::new(), is_handed_over: false, purpose, payers: Vec::new() }
    }

    pub fn shown_as(self, purpose: impl Into<String>) -> Self {
        Self { purpose: purpose.into(), ..self }
    }

    pub fn paid_by(self, payers: impl IntoIterator<Item = &'static str>) -> Self {
        Self { payers: payers.into_iter().collect(), ..self }
    }

    pub fn continued(&self, turn: PromptText) -> Self {
        let mut next = Self { is_handed_over: false, ..self.clone() };
        next.turns.push(turn);
        next
    }

    pub fn handed_over(&self, turn: PromptText) -> Self {
        Self { is_handed_over: true, ..self.continued(turn) }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &PromptText> {
        [&self.shared, &self.task].into_iter().chain(&self.turns)
    }

    /// Its blocks as they are sent. Masks are numbered in the order in which
    /// their values first appear, so a prefix reads the same whatever follows it.
    pub fn render(&self) -> Vec<String> {
        let mut numbers = text::MaskNumbers::default();
        self.blocks().map(|block| block.numbered(&mut numbers)).collect()
    }
}
