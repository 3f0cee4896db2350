//! Text that may be put into a prompt.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::pattern::pattern;
use crate::support::redact::Mark;

/// Ends a text that was too long.
pub const CUT: &str = " [cut]";

/// Joins literals, numbers and other [`PromptText`] into one.
macro_rules! text {
    ($($piece:expr),* $(,)?) => {{
        let mut text = $crate::repo::prompt::PromptText::default();
        $(text.push($piece);)*
        text
    }};
}
pub(crate) use text;

/// Made of our own literals, of numbers, and of what has passed the gate. There is no way to make
/// one from a `String`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PromptText {
    text: String,
    /// In order: where each mask stands, and the fingerprint of the value that it hides.
    masks: Vec<(Range<usize>, u64)>,
}

/// The number of each masked value, by its fingerprint.
pub(super) type MaskNumbers = HashMap<u64, usize>;

impl PromptText {
    pub(super) fn masked(text: &str, marks: impl IntoIterator<Item = Mark>) -> Self {
        let masks = marks.into_iter().map(|mark| (mark.range, mark.fingerprint)).collect();
        Self { text: text.to_owned(), masks }
    }

    /// For measuring and searching. Its masks have no numbers yet.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn has_mask(&self) -> bool {
        !self.masks.is_empty()
    }

    /// Whether `needle` stands outside its masks.
    pub fn shows(&self, needle: &str) -> bool {
        let ends = self.masks.iter().map(|(at, _)| at.start).chain([self.text.len()]);
        let starts = [0].into_iter().chain(self.masks.iter().map(|(at, _)| at.end));
        starts
            .zip(ends)
            .any(|(start, end)| self.text.get(start..end).is_some_and(|it| it.contains(needle)))
    }

    pub fn push(&mut self, piece: impl Into<Self>) {
        let (piece, shift) = (piece.into(), self.text.len());
        let shifted = |(at, value): (Range<usize>, u64)| (at.start + shift..at.end + shift, value);
        self.masks.extend(piece.masks.into_iter().map(shifted));
        self.text.push_str(&piece.text);
    }

    pub fn join(
        pieces: impl IntoIterator<Item = impl Into<Self>>,
        separator: &'static str,
    ) -> Self {
        let mut joined = Self::default();
        for (index, piece) in pieces.into_iter().enumerate() {
            joined.text.push_str(if index == 0 { "" } else { separator });
            joined.push(piece);
        }
        joined
    }

    pub fn trimmed(&self) -> Self {
        let start = self.text.len() - self.text.trim_start().len();
        self.slice(start..start + self.text.trim().len())
    }

    pub fn clipped(self, max_bytes: usize) -> Self {
        match self.text.len() > max_bytes {
            true => text![self.slice(0..self.text.floor_char_boundary(max_bytes)), CUT],
            false => self,
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Self> {
        self.text.split_inclusive('\n').scan(0, |next, line| {
            let start = std::mem::replace(next, *next + line.len());
            Some(self.slice(start..start + line.trim_end_matches(['\r', '\n']).len()))
        })
    }

    /// As someone else's prose, set off so that none of its lines can pass for ours.
    pub fn quoted(&self) -> Self {
        Self::join(self.lines().map(|line| text!["> ", line]), "\n")
    }

    /// As a prompt of its own.
    pub fn render(&self) -> String {
        self.numbered(&mut MaskNumbers::default())
    }

    pub(super) fn numbered(&self, numbers: &mut MaskNumbers) -> String {
        let (mut numbered, mut done) = (String::with_capacity(self.text.len()), 0);
        for (at, value) in &self.masks {
            let next = numbers.len() + 1;
            let bracket = at.end.saturating_sub("]".len());
            numbered += self.text.get(done..bracket).unwrap_or_default();
            numbered += &format!(" #{}", numbers.entry(*value).or_insert(next));
            done = bracket;
        }
        numbered + self.text.get(done..).unwrap_or_default()
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        let first = self.masks.partition_point(|(at, _)| at.start < range.start);
        let inside = self.masks[first..].iter().take_while(|(at, _)| at.end <= range.end);
        let masks =
            inside.map(|(at, value)| (at.start - range.start..at.end - range.start, *value));
        Self { masks: masks.collect(), text: self.text.get(range).unwrap_or_default().to_owned() }
    }
}

/// A mask's number means nothing outside its prompt, so it is taken out of what a model answers.
pub fn without_mask_numbers(answer: &str) -> Cow<'_, str> {
    static NUMBERED: LazyLock<Regex> = pattern!(r"(\[REDACTED [^\]\n#]{1,60}) #[0-9]+\]");
    match answer.contains("[REDACTED") {
        true => NUMBERED.replace_all(answer, "$1]"),
        false => answer.into(),
    }
}

impl From<&'static str> for PromptText {
    fn from(literal: &'static str) -> Self {
        Self::masked(literal, [])
    }
}

impl From<usize> for PromptText {
    fn from(number: usize) -> Self {
        Self::masked(&number.to_string(), [])
    }
}

impl From<u64> for PromptText {
    fn from(number: u64) -> Self {
        Self::masked(&number.to_string(), [])
    }
}

impl From<&Self> for PromptText {
    fn from(text: &Self) -> Self {
        text.clone()
    }
}

impl<T: Into<Self>> From<Option<T>> for PromptText {
    fn from(piece: Option<T>) -> Self {
        piece.map(Into::into).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::prompt::Prompt;
    use crate::support::redact::Redacted;
    use crate::support::redact::testing::github_token;

    fn masked(seeds: &[u64]) -> PromptText {
        let redacted =
            Redacted::from(itertools::join(seeds.iter().copied().map(github_token), "\n"));
        PromptText::masked(&redacted, redacted.marks().iter().cloned())
    }

    #[test]
    fn equal_values_get_equal_numbers_in_the_order_of_their_first_use() {
        let prompt =
            Prompt::new(masked(&[9, 4]).quoted(), text![" ", masked(&[5, 9]), " "].trimmed());
        let [shared, task] = <[String; 2]>::try_from(prompt.render()).unwrap();
        assert_eq!(shared, "> [REDACTED github-token #1]\n> [REDACTED github-token #2]");
        assert_eq!(task, "[REDACTED github-token #3]\n[REDACTED github-token #1]");
        assert_eq!(without_mask_numbers(&task), masked(&[5, 9]).as_str());
    }

    #[test]
    fn a_mask_that_is_cut_has_no_number_and_shows_nothing() {
        assert_eq!(masked(&[1]).clipped(12).render(), "[REDACTED gi [cut]");
        let line = text!["key = ", masked(&[1])];
        assert!(line.shows("key") && !line.shows("github"));
    }
}
