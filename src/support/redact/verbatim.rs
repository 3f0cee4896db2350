//! Code that a model wrote for a file. The model was shown no secret, so a guess masks nothing here.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MARK, MAX_PASSES, Origin, Redacted, encoded, mask, merged, scan};

/// Code as it was written, but for the secrets that we would report.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(inline, with = "String", description = Verbatim::DESCRIPTION)]
pub struct Verbatim(String);

impl Verbatim {
    /// It tells such a field from prose in a schema, so the field has no description of its own.
    pub const DESCRIPTION: &str = "Text of a file, character for character.";

    pub fn has_mask(&self) -> bool {
        self.0.contains(MARK)
    }
}

impl From<String> for Verbatim {
    fn from(code: String) -> Self {
        Self(Redacted::strictly(code).into())
    }
}

impl Deref for Verbatim {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Redacted {
    /// Masks only what we would report. It is for [`Verbatim`] code, and what holds some.
    pub fn strictly(mut text: String) -> Self {
        // The file is not known here. The guard of an edit judges it under its path.
        let origin = Origin { is_sample: true, is_test: true, ..Origin::default() };
        let mut marks = Vec::new();
        for _ in 0..MAX_PASSES {
            let mut found = scan::secrets(&text, origin, &encoded::blocks(&text));
            found.retain(|it| !it.format.is_guess());
            if found.is_empty() {
                break;
            }
            let to_mask = merged(found.iter().flat_map(|it| it.parts.iter().cloned()).collect());
            text = mask(&text, &to_mask, &found, &mut marks);
        }
        Self { text, marks: marks.into(), ..Self::default() }
    }
}
