//! The rules that findings are reported under.

use std::borrow::Cow;

use super::Class;
use crate::repo::change::Role;
use crate::support::redact::Redacted;

const MAX_ID_CHARS: usize = 100;

/// A model picks from its lens's rules and invents none, so ids are stable between runs.
///
/// Ours are statics, whose copies borrow their text. One that is read at run time owns it, and
/// goes with its last finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: Cow<'static, str>,
    /// The class of a check's findings, and the strictest that a model may give.
    pub class: Class,
    pub origin: Origin,
    pub kind: Kind,
    /// Whether a prompt lists it only where a setting switches it on.
    pub is_opt_in: bool,
    /// What the rule is about, in a sentence. For a model's rule, this goes into the prompt.
    pub summary: Cow<'static, str>,
    /// The CWE or OWASP name that a model's finding cites, if the model gives none.
    pub standard: Option<&'static str>,
    /// For a rule about something that is missing, the kind of file that it would be added to.
    /// An edit there may mend a finding whose own lines stay as they are.
    pub missing_from: Option<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Code proved it, so it is never weakened.
    Check,
    Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Defect,
    /// Never weakened or cut, whoever found it.
    Secret,
    Design,
    /// About what goes with the code: its tests, docs or description. It may stand on a defect's
    /// very lines, in the same words, without being the same point.
    Accompaniment,
    /// Holds only as far as similar files follow it.
    Convention,
    /// Written down by the project or the reviewer, and so needs no prevalence.
    Policy,
    /// Repeats a figure that the report states anyway, so it gives way to what a model has found.
    Measure,
    /// Another tool's, of which we know only its words.
    Imported,
}

impl Rule {
    pub const fn check(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self::new(Cow::Borrowed(id), class, Origin::Check, Cow::Borrowed(summary))
    }

    pub const fn model(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self::new(Cow::Borrowed(id), class, Origin::Model, Cow::Borrowed(summary))
    }

    /// A team's own check, or another tool's. Its id goes into comments and markers as it is, so
    /// whatever in it could be markup, a mention or a secret becomes a hyphen.
    pub fn foreign(id: &str, class: Class, summary: impl Into<Redacted>) -> Self {
        let plain = |c: char| if c.is_ascii_alphanumeric() || "_./".contains(c) { c } else { '-' };
        let id = Redacted::from(id).chars().map(plain).take(MAX_ID_CHARS).collect();
        Self::new(id, class, Origin::Check, summary.into().to_string().into())
    }

    const fn new(
        id: Cow<'static, str>,
        class: Class,
        origin: Origin,
        summary: Cow<'static, str>,
    ) -> Self {
        Self {
            id,
            class,
            origin,
            kind: Kind::Defect,
            is_opt_in: false,
            summary,
            standard: None,
            missing_from: None,
        }
    }

    /// A model's rule about design.
    pub const fn design(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self::model(id, class, summary).of_kind(Kind::Design)
    }

    /// A model's rule about what goes with the code.
    pub const fn accompaniment(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self::model(id, class, summary).of_kind(Kind::Accompaniment)
    }

    pub const fn missing_from(mut self, role: Role) -> Self {
        self.missing_from = Some(role);
        self
    }

    pub const fn of_kind(mut self, kind: Kind) -> Self {
        self.kind = kind;
        self
    }

    pub const fn under_standard(mut self, name: &'static str) -> Self {
        self.standard = Some(name);
        self
    }

    pub const fn opt_in(mut self) -> Self {
        self.is_opt_in = true;
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_id_is_kept_unless_it_could_be_markup() {
        let id = |id: &str| Rule::foreign(id, Class::Optional, "").id;
        assert_eq!(id("semgrep/python.lang.no_eval-2"), "semgrep/python.lang.no_eval-2");
        assert_eq!(id("@a <b>\n#1"), "-a--b---1");
        assert_eq!(id(&"x".repeat(500)).len(), MAX_ID_CHARS);
    }
}
