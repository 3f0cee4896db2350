//! Whether a value under a label is a secret, or only speaks of one.

use crate::support::redact::label::{self, Label, Strength};
use crate::support::redact::origin::is_in;
use crate::support::redact::randomness::{is_by_chance, is_random_hex, surprise};

const KEYWORDS: &str = "true false null nil none undefined yes no on off ~ required optional string \
    str text int integer number bool boolean bytes any object inherit include omit bearer basic read write";

/// For what is surely a literal.
pub fn is_secret(label: &Label, value: &str) -> bool {
    let is_version = value.strip_prefix(['^', '~']).is_some_and(is_number);
    if is_blank(value) || is_reference(value) || is_version {
        return false;
    }
    match label.strength {
        Strength::Weak => looks_like_a_key(label, value),
        Strength::Key if value.len() < 3 || is_number(value) && value.len() < 10 => false,
        _ if label.has_suffix && is_number(value) && value.len() < 6 => false,
        _ => !speaks_of(label, value),
    }
}

/// For what may as well be a variable, a type or the next word of a sentence.
pub fn is_secret_if_literal(label: &Label, value: &str) -> bool {
    let is_code = value.contains(['(', '[', '<', '{', '|', ' '])
        || value.starts_with(['&', '*', '@', '!', '#', ':', '\\'])
        || value.contains("::")
        || value.contains("->")
        || value.contains('.') && value.split('.').all(|part| !is_by_chance(part));
    let words = label::words(value);
    let is_name = names_a_secret(&words)
        || words.iter().any(|word| is_in("int uint float bytes utf base sha ed arg args", word))
        || value.contains('_')
        || is_number(value);
    let inner = value.trim_end_matches(['!', '?', '*']);
    let is_marked = inner.contains(|c: char| c.is_ascii_digit() || "!@#$%^&".contains(c));
    let is_typed =
        label.strength == Strength::Password && is_marked && !is_name && value.len() >= 6;
    !is_code
        && is_secret(label, value)
        && (is_typed || looks_like_a_key(label, value) && (!is_name || is_by_chance(value)))
}

/// Whether it is unlikely to stand in a file by coincidence.
pub fn is_distinctive(value: &str) -> bool {
    let is_marked = value.contains(|c: char| c.is_ascii_digit() || "!@#$%^& ".contains(c));
    value.len() >= 7
        && value.contains(char::is_alphabetic)
        && !value.contains(['"', '\\'])
        && (is_marked
            || value.len() >= 12
                && value.is_ascii()
                && !value.starts_with(char::is_uppercase)
                && !names_a_secret(&label::words(value)))
}

/// Nothing, a keyword, or a stand-in such as `****`.
pub fn is_blank(value: &str) -> bool {
    !value.contains(char::is_alphanumeric)
        || value.len() < 10 && is_in(KEYWORDS, &value.to_ascii_lowercase())
        || value.starts_with("-----")
}

pub fn is_number(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_digit() || b"._-".contains(&byte))
}

/// Whether it says where the value comes from: `$NAME`, `${name}`, `{{ name }}`, `%s`, `<name>`.
pub fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:->/".contains(c))
            && surprise(name) < 8
    };
    // A random password may hold any pair of signs, but hardly around a name.
    let holds = |open: &str, close: char| {
        value.split(open).skip(1).take(4).any(|inner| {
            let name = inner.trim_start_matches([' ', '.', '-', '=', '{', '$']);
            let length =
                name.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(name.len());
            let is_whole = value.starts_with(open) || value.ends_with(close);
            (inner.contains(close) || value.starts_with(open))
                && (is_name(&name[..length]) && (length >= 4 || is_whole)
                    || name.starts_with(close))
                && (is_whole && value.len() < 12 || surprise(value) < 12)
        })
    };
    let is_variable = |name: &str| {
        let is_one_case = !name.contains(char::is_lowercase) || !name.contains(char::is_numeric);
        is_name(name) && is_one_case || name.len() == 1
    };
    value.strip_prefix(['$', '%', ':']).is_some_and(|it| is_variable(it.trim_end_matches('%')))
        || [("{", '}'), ("$(", ')'), ("%(", ')'), ("<", '>'), ("\\(", ')')]
            .into_iter()
            .any(|(open, close)| holds(open, close))
        || [
            "${", "{{", "<%", "!Ref ", "!Sub ", "!GetAtt ", "!secret ", "!vault", "op://", "arn:",
            "env:",
        ]
        .iter()
        .any(|start| value.starts_with(start))
}

fn looks_like_a_key(label: &Label, value: &str) -> bool {
    let is_place = value.contains("://") || value.starts_with(['#', '.', '~', '^']);
    let is_token = label.words.last().is_some_and(|word| is_in("token salt auth cookie", word));
    let is_pin = label.words == ["pin"] && value.len() >= 4 && value.parse::<u32>().is_ok();
    let is_mixed = value.chars().all(char::is_alphanumeric)
        && value.contains(char::is_numeric)
        && value.contains(char::is_lowercase);
    let is_named = label.words.last().is_some_and(|word| is_in("id ids name ref version", word));
    is_pin
        || value.len() >= 8
            && !is_place
            && !value.contains([' ', '\\', '"'])
            && (is_random_hex(value, 16) && !is_named
                || surprise(value) >= 10 && !value.contains(['.', '/', '['])
                || is_by_chance(value)
                || is_token && is_mixed && !label.has("design"))
}

/// A caption, a rule or the name of a field, a header or a variable.
fn speaks_of(label: &Label, value: &str) -> bool {
    let words = label::words(value);
    let is_plain = !value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&".contains(c));
    let is_sentence =
        value.contains(' ') && value.starts_with(char::is_uppercase) || !value.is_ascii();
    let is_variable = value.contains('_') && !value.contains(char::is_lowercase);
    let is_header = value.starts_with("X-") || value.starts_with("x-");
    let is_rule = value.starts_with("required|") || value.starts_with("nullable|");
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_own_name = label.words.ends_with(&words)
        || words.concat().len() >= 8 && label.words.concat().ends_with(&words.concat());
    let is_stand_in = words.first().is_some_and(|word| word == "your") && names_a_secret(&words);
    is_rule
        || is_path && is_plain && surprise(value) < 5
        || is_plain && (is_own_name || is_stand_in)
        || label.has_suffix && is_sentence && words.len() > 2
        || names_a_secret(&words)
            && (is_sentence && value.contains(' ')
                || is_plain && (is_variable || is_header || label.has_suffix))
}

fn names_a_secret(words: &[String]) -> bool {
    let telling = "password passwords passwd passphrase pass pwd pw secret token key apikey auth";
    words.iter().any(|word| is_in(telling, word))
}
