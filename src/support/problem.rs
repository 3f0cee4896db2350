//! An error's message, in its two parts.

use std::fmt::{self, Display};

use super::redact::Redacted;

/// What went wrong, and what to do about it if that is known. Secrets are masked in both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    reason: String,
    advice: Option<String>,
}

impl Problem {
    pub fn new(reason: impl Into<Redacted>, advice: impl Into<Redacted>) -> Self {
        Self { advice: Some(advice.into().into()), ..Self::from(reason) }
    }

    pub fn parts(&self) -> (&str, Option<&str>) {
        (&self.reason, self.advice.as_deref())
    }

    /// Puts words before the whole message.
    pub fn prefixed(&self, words: impl Display) -> Self {
        Self { advice: self.advice.clone(), ..format!("{words}{}", self.reason).into() }
    }

    /// Puts words after the whole message.
    pub fn suffixed(&self, words: impl Display) -> Self {
        match self.parts() {
            (reason, Some(advice)) => Self::new(reason, format!("{advice}{words}")),
            (reason, None) => format!("{reason}{words}").into(),
        }
    }
}

impl<T: Into<Redacted>> From<T> for Problem {
    fn from(reason: T) -> Self {
        Self { reason: reason.into().into(), advice: None }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)?;
        self.advice.iter().try_for_each(|advice| write!(f, "; {advice}"))
    }
}
