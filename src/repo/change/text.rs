//! A file's content, addressed by line.

use std::ops::Range;
use std::sync::OnceLock;

use crate::repo::git::{self, Tree};
use crate::support::redact::{self, Hit, Mark, Origin, Redacted};

/// Decoded text with `\n` line endings. Lines are counted from 1.
#[derive(Clone, Debug, Default)]
pub struct Text {
    raw: Lines<String>,
    origin: Origin,
    redaction: OnceLock<(Lines<Redacted>, Vec<Hit>)>,
    /// The lines that are known, when the text is pieced together from a patch's hunks.
    known: Option<Vec<Range<usize>>>,
}

impl Text {
    pub fn new(text: &str) -> Self {
        Self { raw: Lines::new(text.replace("\r\n", "\n")), ..Self::default() }
    }

    /// `None` if the content is binary.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let text = encoding_rs::UTF_8.decode(bytes).0;
        // Like git, look only at the start: a stray NUL far down does not make source code binary.
        (!text.bytes().take(8000).any(|byte| byte == 0)).then(|| Self::new(&text))
    }

    /// Each of `paths` in `tree`. `None` for one that is missing, too large or binary.
    pub fn read_all(
        tree: &Tree,
        paths: &[impl AsRef<str>],
    ) -> Result<Vec<Option<Self>>, git::Error> {
        tree.read_each(paths)?.map(|bytes| Ok(bytes?.and_then(|it| Self::decode(&it)))).collect()
    }

    /// `text` has blank lines wherever `known` does not reach.
    pub(super) fn partial(text: &str, known: Vec<Range<usize>>) -> Self {
        Self { known: Some(known), ..Self::new(text) }
    }

    /// The same text as the content of the file at `path`, which decides how it is masked.
    pub fn at(mut self, path: &str) -> Self {
        self.place(Origin::of(path));
        self
    }

    pub(super) fn place(&mut self, origin: Origin) {
        if self.origin != origin {
            (self.origin, self.redaction) = (origin, OnceLock::new());
        }
    }

    /// Whether this is the whole file. A patch that fits no file at hand gives only some lines.
    pub fn is_whole(&self) -> bool {
        self.known.is_none()
    }

    /// The text for parsers. It may hold secrets.
    pub fn raw(&self) -> &str {
        &self.raw.text
    }

    pub fn line_count(&self) -> usize {
        self.raw.starts.len()
    }

    /// A raw line, without its newline.
    pub fn line(&self, number: usize) -> Option<&str> {
        self.raw.get(number).filter(|_| self.knows(number))
    }

    /// The raw lines, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..=self.line_count()).filter_map(|number| Some((number, self.line(number)?)))
    }

    /// The lines as tools read them that also end one at a lone CR. Git does not, so these share numbers.
    pub fn lines_ending_at_cr(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines().flat_map(|(number, line)| line.split('\r').map(move |part| (number, part)))
    }

    /// A line for people and models. The whole file is scanned, since a key can span lines.
    pub fn redacted_line(&self, number: usize) -> Option<&str> {
        self.redaction().0.get(number).filter(|_| self.knows(number))
    }

    /// The marks in [`Self::redacted_line`], counted from that line's start.
    pub fn marks_on(&self, number: usize) -> impl Iterator<Item = Mark> {
        let lines = &self.redaction().0;
        let start = lines.starts.get(number.wrapping_sub(1)).copied().unwrap_or_default();
        let end = start + self.redacted_line(number).map_or(0, str::len);
        let marks = lines.text.marks();
        let later = &marks[marks.partition_point(|mark| mark.range.start < start)..];
        later.iter().take_while(move |it| it.range.end <= end).map(move |it| it.counted_from(start))
    }

    pub fn redacted(&self) -> &Redacted {
        &self.redaction().0.text
    }

    pub fn secrets(&self) -> &[Hit] {
        &self.redaction().1
    }

    /// The line that holds this byte of [`Self::raw`].
    pub fn line_at(&self, offset: usize) -> usize {
        self.raw.starts.partition_point(|&start| start <= offset).max(1)
    }

    fn knows(&self, number: usize) -> bool {
        self.known.as_ref().is_none_or(|known| {
            let next = known.partition_point(|range| range.end <= number);
            known.get(next).is_some_and(|range| range.contains(&number))
        })
    }

    fn redaction(&self) -> &(Lines<Redacted>, Vec<Hit>) {
        self.redaction.get_or_init(|| {
            let (text, hits) = redact::redact_file(self.raw(), self.origin, self.is_whole());
            (Lines::new(text), hits)
        })
    }
}

#[derive(Clone, Debug, Default)]
struct Lines<T> {
    text: T,
    starts: Vec<usize>,
}

impl<T: std::ops::Deref<Target = str>> Lines<T> {
    fn new(text: T) -> Self {
        let after_newlines = text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = [0].into_iter().chain(after_newlines).filter(|&at| at < text.len()).collect();
        Self { text, starts }
    }

    fn get(&self, number: usize) -> Option<&str> {
        let start = *self.starts.get(number.checked_sub(1)?)?;
        let line = &self.text[start..self.starts.get(number).copied().unwrap_or(self.text.len())];
        Some(line.strip_suffix('\n').unwrap_or(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_found_by_line_and_are_equal_for_equal_values() {
        let [one, two] = [1, 2].map(redact::testing::github_token);
        let text = Text::new(&format!(" é {one}\nnone\n{two} [REDACTED jwt] {one}\n"));
        let on = |line| text.marks_on(line).collect::<Vec<_>>();
        assert_eq!([0, 1, 2, 3, 4].map(|line| on(line).len()), [0, 1, 0, 2, 0]);
        assert_eq!(on(1)[0].fingerprint, on(3)[1].fingerprint);
        assert_ne!(on(1)[0].fingerprint, on(3)[0].fingerprint);
        let (mask, trimmed) = ("[REDACTED github-token]", text.redacted().clone().trimmed());
        assert_eq!(&text.redacted_line(3).unwrap()[on(3)[1].range.clone()], mask);
        assert!(trimmed.marks().iter().all(|mark| &trimmed[mark.range.clone()] == mask));
    }

    #[test]
    fn a_hunk_from_the_middle_of_a_private_key_is_masked() {
        let key = redact::testing::private_key("RSA PRIVATE KEY", 1);
        let hunk = Text::partial(&format!("\n{}\n", key[1]), Vec::from_iter(Some(2..3)));
        assert_eq!(hunk.redacted_line(2), Some("[REDACTED possible-secret]"));
    }
}
