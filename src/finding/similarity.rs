//! Whether two findings say the same.

use std::cell::LazyCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use itertools::Itertools;

use super::{Finding, Kind, Origin};

const NEAR_LINES: usize = 3;
const SAME_WORDING: f64 = 0.5;
/// Two writers seldom share pairs of words, so on the very same lines shared words are enough.
const SAME_VOCABULARY: f64 = 0.25;

pub fn same_point(one: &Finding, other: &Finding) -> bool {
    let is_check = |finding: &Finding| finding.rule.origin == Origin::Check;
    if one.is_imported() != other.is_imported() {
        let (ours, theirs) = if one.is_imported() { (other, one) } else { (one, other) };
        let anchors = ours.anchor.as_ref().zip(theirs.anchor.as_ref());
        let is_there = anchors.is_some_and(|(a, b)| a.distance(b) == Some(0));
        return is_there
            && ours.rule.kind != Kind::Accompaniment
            && makes_the_point(ours, &theirs.title);
    }
    if is_check(one) && is_check(other) {
        let [this, that] = [one, other].map(|f| (&f.rule, &f.anchor, &f.title, &f.body));
        return this == that;
    }
    if let Some((this, that)) = one.ranking.zip(other.ranking) {
        // The editor has told them apart, unless it merely passed over an exact duplicate.
        let [one, other] = [one, other].map(|f| (&f.rule, &f.anchor, &f.title));
        return this.place == that.place || one == other;
    }
    let accompanies = |finding: &Finding| finding.rule.kind == Kind::Accompaniment;
    if accompanies(one) != accompanies(other) && one.lenses != other.lenses {
        return false;
    }
    let gap = match (&one.anchor, &other.anchor) {
        (None, None) => None,
        (Some(a), Some(b)) if let Some(distance) = a.distance(b) => Some(distance),
        _ => return false,
    };
    let (text, other_text) = (prose(one), prose(other));
    let shares_a_name = || code_spans(&text).any(|name| code_spans(&other_text).contains(&name));
    let is_close = gap.is_none_or(|gap| gap <= NEAR_LINES) || shares_a_name();
    // One lens that says the same of two places means both. Those are grouped, not merged.
    let is_one_pass = one.reader == other.reader;
    let is_one_reader = is_one_pass && one.lenses == other.lenses;
    let is_repeat_by_one_reader = gap.is_some_and(|gap| gap > 0) && is_one_reader;
    // Two readers seldom pick the very same lines for one problem.
    let is_same_place = gap.is_some_and(|gap| gap <= if is_one_pass { 0 } else { NEAR_LINES });
    let is_rewording = is_same_place && !is_one_reader && !is_check(one) && !is_check(other);
    let wordings = LazyCell::new(|| [&text, &other_text].map(|text| Wording::of(text)));
    (is_close && !is_repeat_by_one_reader && wordings[0].is_like(&wordings[1]))
        || (is_rewording && wordings[0].shares_words(&wordings[1]))
}

/// Whether `remark`, which someone wrote about the same lines, makes the point of `finding`.
pub fn makes_the_point(finding: &Finding, remark: &str) -> bool {
    let remark = Wording::of(remark);
    let said = [Wording::of(&prose(finding)), Wording::of(&finding.title)];
    said.iter().any(|said| said.is_like(&remark) || said.shares_words(&remark))
}

/// Whether the titles differ only in the names that they quote.
pub fn has_title_like(finding: &Finding, title: &str) -> bool {
    shape(&finding.title) == shape(title)
}

/// The text with every name in code taken out, so that two fixes that differ only in names are equal.
pub(super) fn shape(text: &str) -> String {
    let outline = |code: &str| {
        let is_name = |c: char| c.is_alphanumeric() || "_-./@".contains(c);
        code.chars().map(|c| if is_name(c) { '_' } else { c }).dedup().collect::<String>()
    };
    let parts = text.split('`').enumerate();
    parts
        .map(|(index, part)| if index % 2 == 1 { outline(part) } else { part.to_owned() })
        .join("`")
}

pub(super) fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2).filter(|span| !span.is_empty())
}

fn prose(finding: &Finding) -> String {
    format!("{}\n{}", finding.title, without_fences(&finding.body))
}

fn without_fences(text: &str) -> String {
    text.split("```").step_by(2).join(" ")
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// A text, prepared to be compared with others.
pub struct Wording {
    pairs: Terms,
    stems: Terms,
}

impl Wording {
    pub fn of(text: &str) -> Self {
        const FILLER: [&str; 22] = [
            "the", "and", "for", "this", "that", "with", "when", "are", "was", "not", "but", "its",
            "has", "now", "can", "will", "from", "which", "should", "would", "here", "there",
        ];
        let text = without_fences(text);
        let telling =
            words(&text).filter(|word| word.len() > 2 && !FILLER.contains(&word.as_str()));
        let stems = telling.map(|word| word.trim_end_matches('s').chars().take(6).join(""));
        Self { pairs: Terms::of(words(&text).tuple_windows::<(_, _)>()), stems: Terms::of(stems) }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.pairs.overlap(&other.pairs).1 >= SAME_WORDING
    }

    pub fn shares_words(&self, other: &Self) -> bool {
        let (shared, share) = self.stems.overlap(&other.stems);
        // Any two remarks about one line may share the name that is on it.
        shared > 1 && share >= SAME_VOCABULARY
    }
}

/// A set, as sorted hashes: hundreds of comments are each compared with every other.
struct Terms(Vec<u64>);

impl Terms {
    fn of(terms: impl Iterator<Item = impl Hash>) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        Self(terms.map(|term| hasher.hash_one(term)).sorted_unstable().dedup().collect())
    }

    /// How many terms are in both, and their share of those in either.
    fn overlap(&self, other: &Self) -> (usize, f64) {
        let (mut ours, mut theirs, mut shared) = (&self.0[..], &other.0[..], 0);
        while let ([one, our_rest @ ..], [another, their_rest @ ..]) = (ours, theirs) {
            shared += usize::from(*one == *another);
            if *one <= *another {
                ours = our_rest;
            } else {
                theirs = their_rest;
            }
        }
        (shared, shared as f64 / (self.0.len() + other.0.len() - shared).max(1) as f64)
    }
}
