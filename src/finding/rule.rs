//! The kinds of things that a lens can say.

use super::{Class, Finding};
use crate::redact::Redacted;

/// A model picks from its lens's rules and invents none, so ids are stable between runs.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: &'static str,
    /// The class of a check's findings, and the strictest that a model may give.
    pub class: Class,
    pub origin: Origin,
    pub kind: Kind,
    /// Whether a prompt lists it only where a setting switches it on.
    pub is_opt_in: bool,
    /// What the rule is about, in a sentence. For a model's rule, this goes into the prompt.
    pub summary: &'static str,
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
}

impl Rule {
    pub const fn check(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self { id, class, origin: Origin::Check, kind: Kind::Defect, is_opt_in: false, summary }
    }

    pub const fn model(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self { id, class, origin: Origin::Model, kind: Kind::Defect, is_opt_in: false, summary }
    }

    /// A model's rule about design.
    pub const fn design(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self::model(id, class, summary).of_kind(Kind::Design)
    }

    /// A model's rule about what goes with the code.
    pub const fn accompaniment(id: &'static str, class: Class, summary: &'static str) -> Self {
        Self::model(id, class, summary).of_kind(Kind::Accompaniment)
    }

    pub const fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub const fn opt_in(self) -> Self {
        Self { is_opt_in: true, ..self }
    }

    /// A certain finding about the whole change, for the builder methods to place and explain.
    pub fn finding(
        &'static self,
        title: impl Into<Redacted>,
        body: impl Into<Redacted>,
    ) -> Finding {
        Finding {
            id: String::new(),
            rule: self,
            lenses: Default::default(),
            class: self.class,
            confidence: 100,
            anchor: None,
            title: title.into(),
            body: body.into(),
            why: None,
            fix: None,
            replacement: None,
            citation: None,
            locations: Vec::new(),
            excerpt: None,
            marker: None,
            dissent: Vec::new(),
            untoned: None,
        }
    }
}
