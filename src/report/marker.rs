//! The hidden line by which we know our own posts again, and what they said.
//!
//! Anyone can paste a marker, and people post by hand from our account, so a post is ours only if
//! both its account and its marker are.

mod basis;
mod encoding;
mod entry;
mod note;
mod panel;
mod section;

pub use basis::{basis_in, posted_basis, with_basis};
pub use encoding::fingerprint;
use encoding::{BASIS_START, END, START, VERSION, hidden_json};
use entry::ENTRY_START;
pub use entry::Entry;
use itertools::Itertools;
pub use note::{Decision, Note, NoteMarker, Ruling};
pub use panel::{Fixed, Order, PanelMarker, Settled};
pub use section::Section;
use serde::{Deserialize, Serialize};

pub use crate::finding::FindingRecord;
use crate::repo::change::{Account, Comment, PullRequest, Thread};
use crate::report::Verdict;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Marker {
    Panel(PanelMarker),
    Review(ReviewMarker),
    /// On an inline comment or a reply.
    Thread(ThreadMarker),
    Note(NoteMarker),
    /// A later release wrote it, so the post is left alone.
    #[serde(skip)]
    Newer,
}

/// Each review carries forward all that still matters of the one before, so only the last is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewMarker {
    /// Tells this write from every other.
    pub write: String,
    /// The `write` of the review before it, which is all that it knew to have been said.
    pub after: Option<String>,
    pub head: String,
    /// A digest of the memory, settings and model. `None` if the review was incomplete.
    pub inputs: Option<String>,
    /// As the findings had it, though the forge may have allowed only a comment.
    pub verdict: Verdict,
    /// The open findings that no comment of ours in a thread records.
    pub findings: Vec<FindingRecord>,
    /// The ids of findings that were fixed, so that one that comes back is raised again.
    pub fixed: Vec<String>,
    /// Findings that the reviewer dropped. Their titles are left out: they were never posted.
    pub dismissed: Vec<FindingRecord>,
    /// Whether the body also has the reviewer's own words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_own_words: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadMarker {
    pub write: String,
    pub findings: Vec<FindingRecord>,
    /// Whether this reply takes back what the thread said.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withdraws: bool,
    /// Whether this reply says that the author will make a change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub promises: bool,
    /// Whether the panel started this thread, and not a review.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_panels: bool,
    /// Whether this first comment has been edited to say that its thread is over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_closed: bool,
}

impl ThreadMarker {
    /// Signs a reply. The same words in answer to a later comment are another write.
    pub fn sign_reply(self, thread: &Thread, text: &str) -> Redacted {
        Marker::Thread(Self { write: fingerprint(&[&thread.last().url, text]), ..self }).sign(text)
    }
}

/// A digest of all that others have written in a thread. An edit changes it, as does a comment that
/// was drafted long ago and has a low id.
pub fn digest_of_others_comments(pull: &PullRequest, thread: &Thread) -> String {
    let is_theirs = |it: &&Comment| Marker::ours(pull, &it.author, &it.body).is_none();
    fingerprint(&thread.comments().filter(is_theirs).map(|it| it.body.as_str()).collect_vec())
}

impl Marker {
    /// `body` with this marker as its last line.
    pub fn sign(&self, body: &str) -> Redacted {
        let json = hidden_json(self);
        format!("{}\n\n{START}{VERSION} {json}{END}", body.trim_end()).into()
    }

    /// The marker of a post, if we wrote it.
    pub fn ours(pull: &PullRequest, author: &Option<Account>, body: &str) -> Option<Self> {
        Self::read(body).filter(|_| pull.is_viewer(author))
    }

    /// The marker in a text, whoever wrote it.
    pub fn read(body: &str) -> Option<Self> {
        let line = body.lines().rev().find_map(|line| line.strip_prefix(START))?;
        let (version, json) = line.trim_end().strip_suffix(END)?.split_once(' ')?;
        match version.parse::<u32>().ok()? {
            VERSION => serde_json::from_str(json).ok(),
            _ => Some(Self::Newer),
        }
    }

    pub fn is_panels(&self) -> bool {
        matches!(
            self,
            Self::Panel(_) | Self::Note(_) | Self::Thread(ThreadMarker { is_panels: true, .. })
        )
    }

    /// Whether its comment takes back or closes what its thread said.
    pub fn closes_thread(&self) -> bool {
        match self {
            Self::Thread(it) => it.withdraws || it.is_closed,
            Self::Note(NoteMarker { note: Note::Answer { ruling: Some(it), .. }, .. }) => {
                it.decision == Decision::Withdraw
            }
            Self::Note(it) => it.note == Note::Closing,
            _ => false,
        }
    }

    /// A post as people see it.
    pub fn strip(body: &str) -> String {
        let is_hidden =
            |line: &str| [START, BASIS_START, ENTRY_START].iter().any(|it| line.starts_with(it));
        let visible = body.lines().filter(|line| !is_hidden(line));
        itertools::join(visible, "\n").trim_end().to_owned()
    }

    /// The fingerprint of a post that is written only once.
    pub fn write(&self) -> Option<&str> {
        match self {
            Self::Review(ReviewMarker { write, .. })
            | Self::Thread(ThreadMarker { write, .. })
            | Self::Note(NoteMarker { write, .. }) => Some(write),
            Self::Panel(_) | Self::Newer => None,
        }
    }
}

impl ReviewMarker {
    /// Whether it records nothing that `last` does not.
    pub fn repeats(&self, last: &Self) -> bool {
        let comparable = |it: &Self| {
            let findings =
                it.findings.iter().map(|record| (record.id.clone(), record.class)).sorted();
            let rest = Self {
                write: String::new(),
                after: None,
                findings: Vec::new(),
                has_own_words: false,
                ..it.clone()
            };
            (findings.collect_vec(), rest)
        };
        comparable(self) == comparable(last)
    }

    /// Whether another review has been posted since this was planned, and may have said the same.
    pub fn is_overtaken(&self, pull: &PullRequest) -> bool {
        let mut posted = pull.reviews.iter().map(|it| Marker::ours(pull, &it.author, &it.body));
        posted.any(|marker| {
            matches!(marker, Some(Marker::Review(it)) if it.after == self.after && it.write != self.write)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_quoted_marker_is_none_and_a_later_version_is_told_apart() {
        let signed = Marker::Thread(ThreadMarker::default()).sign("Hello");
        assert_eq!(Marker::read(&signed.replace("\n", "\n> ")), None);
        assert_eq!(Marker::read(&signed.replace(":v1 ", ":v2 ")), Some(Marker::Newer));
        assert_eq!(Marker::strip(&signed), "Hello");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_survives_inside_one_comment(write in r#"(-->|<!--|[@"\\\n a-z]|\PC){0,20}"#) {
            let marker = Marker::Thread(ThreadMarker { write, ..ThreadMarker::default() });
            let signed = marker.sign("Hello");
            prop_assert_eq!(signed.matches("-->").count(), 1);
            prop_assert_eq!(Marker::read(&signed.replace('\n', "\r\n")), Some(marker));
        }
    }
}
