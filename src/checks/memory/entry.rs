//! One file of a memory folder, and what it does to a finding.

use itertools::Itertools;
use serde_json::json;

use crate::finding::{self, Candidate, Class, Dropped, Finding, Reason};
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// The file that links to every entry.
pub const INDEX: &str = "MEMORY.md";
/// Of the front matter. Raised whenever an older release could misread it.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    /// As the index links to it.
    pub file: String,
    pub kind: Kind,
    /// `None` for a rule of general use.
    pub about: Option<LearntFrom>,
    pub body: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A rule for reviews.
    Feedback,
    /// About the reviewer. It only tunes how much is explained.
    User,
}

/// Why an entry is not used.
#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("it lies outside the memory folder; move it there")]
    Outside,
    #[error("it is missing or unreadable; restore it, or take it out of {INDEX}")]
    Unreadable,
    #[error("its front matter gives no type; add `type: feedback` under `metadata`")]
    Untyped,
    #[error("a newer peerage wrote it; upgrade to use it")]
    Newer,
}

/// The findings that an entry was learnt from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LearntFrom {
    /// Only the lens that has this rule is told.
    pub rule: String,
    /// `None` for findings about the whole change.
    pub path: Option<String>,
    /// What code does about it, since a check reads no prompt.
    pub effect: Option<Effect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Drop,
    Downgrade,
    Reword,
}

impl Entry {
    /// `None` for an entry that has no bearing on reviews.
    pub(super) fn parse(file_name: &str, text: &str) -> Result<Option<Self>, EntryError> {
        let (front, body) = split_front_matter(text).ok_or(EntryError::Untyped)?;
        // Read by line and not as YAML, which a colon in a handwritten description would break.
        let field = |key: &str| {
            let pairs = front.lines().map(|line| line.trim_start_matches("metadata:"));
            let mut pairs = pairs.filter_map(|line| line.split_once(':'));
            let (_, value) = pairs
                .find(|(name, _)| name.trim_matches([' ', '\t', '{']).eq_ignore_ascii_case(key))?;
            let bare = |_| value.trim_matches([' ', '\t', '"', '\'', '}']).to_owned();
            Some(serde_json::from_str(value).unwrap_or_else(bare)).filter(|value| !value.is_empty())
        };
        let kind = match field("type").ok_or(EntryError::Untyped)?.to_lowercase().as_str() {
            "feedback" => Kind::Feedback,
            "user" => Kind::User,
            _ => return Ok(None),
        };
        if field("version").is_some_and(|it| it.parse().is_ok_and(|it: u32| it > VERSION)) {
            return Err(EntryError::Newer);
        }
        let name = field("name").unwrap_or_else(|| file_name.trim_end_matches(".md").to_owned());
        let effect = field("effect").and_then(|name| Effect::named(&name.to_lowercase()));
        let about = field("rule").map(|rule| LearntFrom { rule, path: field("path"), effect });
        let body =
            Some(body.trim().to_owned()).filter(|body| !body.is_empty()).or(field("description"));
        Ok(body.map(|body| Self {
            name,
            file: file_name.to_owned(),
            kind,
            about,
            body: body.into(),
        }))
    }

    pub fn digest(&self) -> String {
        let Self { name, file, kind, about, body } = self;
        let kind = match kind {
            Kind::Feedback => "feedback",
            Kind::User => "user",
        };
        let about = about.as_ref().map(|it| (&it.rule, &it.path, it.effect.map(Effect::name)));
        digest(&[name, file, kind, &json!(about).to_string(), body])
    }

    /// A finding as this entry would have it.
    pub(super) fn correct(&self, mut finding: Finding) -> Candidate {
        let is_meant = |about: &&LearntFrom| {
            about.rule == finding.rule.id
                && about.path.as_deref() == finding.path()
                && finding.rule.kind != finding::Kind::Secret
        };
        match self.about.as_ref().filter(is_meant).and_then(|about| about.effect) {
            Some(Effect::Drop) => {
                let reason = Reason::Remembered(self.name.clone());
                return Err(Box::new(Dropped { finding, reason }));
            }
            Some(Effect::Downgrade) => finding.class = Class::Optional,
            // A check's text names particulars, so the wording fits only under the same title.
            Some(Effect::Reword) => {
                let title = format!("“{}”", finding.title);
                let lesson = self.body.rsplit("\n---\n").find(|lesson| lesson.contains(&title));
                let lines = lesson.unwrap_or_default().lines();
                let wording = lines.filter_map(|line| line.strip_prefix("> ")).join("\n");
                if !wording.is_empty() {
                    finding.body = wording.into();
                }
            }
            None => {}
        }
        Ok(finding)
    }
}

pub fn split_front_matter(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix("---")?.split_once("\n---")
}

impl Effect {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Drop => "drop",
            Self::Downgrade => "downgrade",
            Self::Reword => "reword",
        }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::Drop, Self::Downgrade, Self::Reword].into_iter().find(|it| it.name() == name)
    }
}
