//! Finds the answer in what a model said.

use std::io;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::net::{self, excerpt};
use crate::support::redact::{Redacted, Verbatim};

/// The most that is read of a reply, a command's output or an answer file.
pub const MAX_REPLY_BYTES: u64 = 4 << 20;

/// An answer's text, or why the model gave none that is worth reading.
pub type AnswerText = Result<String, AnswerError>;

/// Why an answer cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AnswerError {
    #[error("it was empty")]
    Empty,
    #[error("it was cut off")]
    CutOff,
    #[error("it was over {} MB", MAX_REPLY_BYTES >> 20)]
    Oversized,
    #[error("the provider stopped it with `{0}`")]
    Stopped(String),
    #[error("it held no JSON object")]
    NoJson,
    #[error("it was not valid JSON: {0}")]
    Syntax(String),
    #[error("it did not fit the schema: {0}")]
    Shape(String),
}

impl AnswerError {
    pub fn advice(&self) -> &'static str {
        match self {
            Self::CutOff | Self::Oversized => "Answer again in fewer words, most important first.",
            _ => "Answer again in full, with one JSON object that fits the schema.",
        }
    }

    /// Whether a server that enforces the schema could not have let this through.
    pub fn shows_schema_was_ignored(&self) -> bool {
        matches!(self, Self::NoJson | Self::Syntax(_) | Self::Shape(_))
    }
}

/// Reads to the end, or gives `None` past [`MAX_REPLY_BYTES`].
pub fn read_capped(source: impl io::Read) -> io::Result<Option<String>> {
    net::read_capped(source, MAX_REPLY_BYTES)
}

/// The answer with its secrets masked, both typed and as it is stored.
pub fn read<T: DeserializeOwned>(text: &str, schema: &Value) -> Result<(T, Value), AnswerError> {
    let mut value = longest_object(text)?;
    // Where every field is optional, serde would take any object at all for "nothing found".
    if let Some(fields) = schema["properties"].as_object()
        && !fields.keys().any(|field| value.get(field).is_some())
    {
        let fields = itertools::join(fields.keys(), "`, `");
        return Err(AnswerError::Shape(format!("missing `{fields}`")));
    }
    fix_enum_case(&mut value, schema);
    mask(&mut value, schema);
    match serde_path_to_error::deserialize(&value) {
        Ok(answer) => Ok((answer, value)),
        Err(error) => Err(AnswerError::Shape(excerpt(&error.to_string()))),
    }
}

/// Prose around an answer may hold braces or a small example. The longest stretch of JSON is the
/// answer even if it is broken, so that an empty example never stands in for lost findings.
///
/// All before a `</think>` outside any JSON is a draft. The opening tag is often in the chat
/// template, and so not in the text.
fn longest_object(text: &str) -> Result<Value, AnswerError> {
    const END_OF_THOUGHT: &[u8] = b"</think>";

    let mut is_thinking = text.trim_start().starts_with("<think>");
    let (mut rest, mut is_blank) = (text.as_bytes(), text.trim().is_empty());
    let mut longest = (0, Err(AnswerError::NoJson));
    while let Some((first, others)) = rest.split_first() {
        if let Some(answer) = rest.strip_prefix(END_OF_THOUGHT) {
            (rest, is_thinking, is_blank) = (answer, false, answer.trim_ascii().is_empty());
            longest = (0, Err(AnswerError::NoJson));
        } else if *first == b'{' {
            let start = rest;
            let parsed = Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut rest));
            let mut length = start.len() - rest.len();
            // A draft may break off anywhere, and the parser then runs into the tag.
            if let Err(error) = &parsed {
                let tag = (0..length).find(|at| start[*at..].starts_with(END_OF_THOUGHT));
                length = tag.filter(|_| is_thinking || !error.is_eof()).unwrap_or(length);
                rest = &start[length..];
            }
            if length > longest.0 {
                let classify = |error: serde_json::Error| {
                    if error.is_eof() {
                        AnswerError::CutOff
                    } else {
                        AnswerError::Syntax(error.to_string())
                    }
                };
                longest = (length, parsed.map_err(classify));
            }
        } else {
            rest = others;
        }
    }
    match (is_thinking, is_blank) {
        (true, _) => Err(AnswerError::CutOff),
        (false, true) => Err(AnswerError::Empty),
        (false, false) => longest.1,
    }
}

/// Anthropic keeps to a schema in all but the letter case of an enum's values.
fn fix_enum_case(value: &mut Value, schema: &Value) {
    for option in schema["anyOf"].as_array().into_iter().flatten() {
        fix_enum_case(value, option);
    }
    match value {
        Value::String(text) => {
            let mut names = schema["enum"].as_array().into_iter().flatten().flat_map(Value::as_str);
            if let Some(name) = names.find(|name| name.eq_ignore_ascii_case(text)) {
                name.clone_into(text);
            }
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| fix_enum_case(item, &schema["items"]))
        }
        Value::Object(fields) => {
            fields
                .iter_mut()
                .for_each(|(name, field)| fix_enum_case(field, &schema["properties"][name]));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn mask(value: &mut Value, schema: &Value) {
    match value {
        Value::String(code) if schema["description"] == Verbatim::DESCRIPTION => {
            *code = Redacted::strictly(std::mem::take(code)).into();
        }
        Value::String(text) => *text = Redacted::from(text.as_str()).to_string(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, &schema["items"])),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| mask(field, &schema["properties"][name]));
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::schema_of;

    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    struct Notes {
        #[serde(default)]
        notes: Vec<String>,
    }

    fn notes(text: &str) -> Result<Vec<String>, AnswerError> {
        read::<Notes>(text, &schema_of::<Notes>()).map(|(answer, _)| answer.notes)
    }

    #[test]
    fn wrapping_is_removed() {
        let answer = r#"{"notes": ["a } ``` </think>"]}"#;
        for (before, after) in [
            ("", ""),
            ("```json\r\n", "\r\n```"),
            ("For `fn f() { g() }` I found:\n", "<|im_end|> }"),
            (r#"<think>Maybe {"notes": ["a much, much longer first draft"]}</think>"#, ""),
            (r#"Maybe {"notes": ["a much, much longer first draft"]}</think>"#, ""),
            (r#"Maybe {"notes": ["a much, much longer draft that breaks off"</think>"#, ""),
            (r#"<think>Maybe {"notes": ["a much, much longer draft that br</think>"#, ""),
            (r#"Maybe {"notes": ["a much, much longer draft that br</think>"#, ""),
            (r#"With none I would say {"notes": []}, but: "#, r#" and not {"notes": []}"#),
        ] {
            assert_eq!(notes(&format!("{before}{answer}{after}")).unwrap(), ["a } ``` </think>"]);
        }
    }

    #[test]
    fn an_enums_value_may_come_in_another_letter_case() {
        use crate::finding::Class;

        #[derive(Deserialize, schemars::JsonSchema)]
        struct Verdict {
            classes: Vec<Option<Class>>,
            word: String,
        }

        let text = r#"{"classes": ["Must", null, "OPTIONAL"], "word": "Must"}"#;
        let (Verdict { classes, word }, _) = read(text, &schema_of::<Verdict>()).unwrap();
        assert_eq!(
            (classes, &*word),
            (vec![Some(Class::Must), None, Some(Class::Optional)], "Must")
        );
    }

    #[test]
    fn a_broken_answer_is_never_an_empty_one() {
        for (text, error) in [
            (" \n", "empty"),
            ("Looks good to me.", "no JSON"),
            (r#"<think>{"notes": []}"#, "cut off"),
            (r#"{"notes": []}</think> "#, "empty"),
            (r#"{"notes": []}</think>Looks good to me."#, "no JSON"),
            (r#"Not {"notes": []} but {"notes": ["the lock is nev"#, "cut off"),
            (r#"{"notes": ["the lock is held",], "x": {"notes": []}}"#, "not valid JSON"),
            (r#"{"error": "overloaded"}"#, "missing `notes`"),
            (r#"{"notes": ["a", 2]}"#, "notes[1]"),
            (&r#"{"notes":"#.repeat(100_000), "not valid JSON"),
        ] {
            let found = notes(text).unwrap_err().to_string();
            assert!(found.contains(error), "{error}: {found}");
        }
    }
}
