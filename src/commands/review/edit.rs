//! What a reviewer can change before a review is posted.

use serde::{Deserialize, Serialize};

use crate::finding::{Anchor, Side, position_of_id};
use crate::repo::change::{Capability, Change, Comment, ForgeHunks, PullRequest};
use crate::support::redact::Redacted;

const MAX_COMMENT_BYTES: usize = 10_000;

/// Most name a finding by its id, or by the start of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    /// Post nothing about it, and let it block nothing. Of a fixed finding: leave its thread open.
    Drop(String),
    Reword(String, Redacted),
    Downgrade(String),
    /// Make it a required change.
    Raise(String),
    /// Post the body as it was before the tone pass.
    Untone(String),
    /// The reviewer answers a question themselves, so it is not posted.
    Answer(String, Redacted),
    /// Agree with a thread by a thumbs-up instead of a reply.
    React(String),
    AsComment,
    /// The reviewer's own words, on a file and a line of its new version, or on the whole change.
    Comment(Option<(String, usize)>, Redacted),
}

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("`{0}` is not the id of exactly one finding here; the preview lists the ids")]
    Unknown(String),
    #[error("finding {0} {1}; leave this edit out")]
    ReplacementError(String, &'static str),
    #[error(
        "{0}:{1} is not in the pull request's diff; name a changed line or one beside it, or no line"
    )]
    OutsideTheDiff(String, usize),
    #[error("you have posted this comment already; leave it out")]
    AlreadyPosted,
    #[error("your comment is longer than {MAX_COMMENT_BYTES} bytes; shorten it")]
    TooLong,
    #[error("a re-review only answers replies; add --force to post a comment of your own")]
    NoReview,
}

/// It is posted as it was written, and no later review keeps track of it.
pub struct OwnComment {
    pub place: Option<Anchor>,
    pub text: Redacted,
}

impl Edit {
    /// What it did, once it has been applied.
    pub fn confirmation(&self) -> String {
        match self {
            Self::Drop(id) => format!("Dropped {id}."),
            Self::Reword(id, _) => format!("Reworded {id}."),
            Self::Downgrade(id) => format!("Made {id} optional."),
            Self::Raise(id) => format!("Made {id} a required change."),
            Self::Untone(id) => format!("Restored the longer wording of {id}."),
            Self::Answer(id, _) => format!("Took your answer to {id}, which is not posted."),
            Self::React(id) => format!("Replaced the reply for {id} with a thumbs-up."),
            Self::AsComment => "Made the review a plain COMMENT.".to_owned(),
            Self::Comment(Some((path, line)), _) => format!("Added your comment on {path}:{line}."),
            Self::Comment(None, _) => "Added your comment to the review's body.".to_owned(),
        }
    }
}

impl OwnComment {
    pub fn new(
        line: Option<&(String, usize)>,
        text: &Redacted,
        change: &Change,
        pull: &PullRequest,
    ) -> Result<Self, EditError> {
        let place = line.cloned().map(|(path, line)| Anchor {
            path,
            line,
            end_line: line,
            side: Side::New,
        });
        // A review that broke off may have left its comments, and the rest of it is still due.
        let is_in_a_review = |comment: &Comment| {
            let mut ours = pull.reviews.iter().filter(|it| pull.is_viewer(&it.author));
            pull.can(Capability::AtomicReview) || ours.any(|it| it.id > comment.id)
        };
        let is_posted = match &place {
            Some(at) => pull.threads.iter().any(|it| {
                (it.path(), it.line) == (&at.path, Some(at.line))
                    && pull.is_viewer(&it.root.author)
                    && it.root.body.lines().eq(text.lines())
                    && is_in_a_review(&it.root)
            }),
            None => pull.reviews.iter().any(|it| {
                pull.is_viewer(&it.author) && it.body.contains(&format!("\n\n{text}\n\n"))
            }),
        };
        let is_in_diff = |Anchor { path, line, side, .. }: &Anchor| {
            ForgeHunks::of(change, [path.as_str()].into_iter()).contains(path, *side, *line, *line)
        };
        match place {
            _ if text.len() > MAX_COMMENT_BYTES => Err(EditError::TooLong),
            _ if is_posted => Err(EditError::AlreadyPosted),
            Some(at) if !is_in_diff(&at) => Err(EditError::OutsideTheDiff(at.path, at.line)),
            place => Ok(Self { place, text: text.clone() }),
        }
    }
}

pub fn position<'a>(
    ids: impl Iterator<Item = &'a String>,
    wanted: &str,
) -> Result<usize, EditError> {
    position_of_id(ids, wanted).ok_or_else(|| EditError::Unknown(wanted.to_owned()))
}
