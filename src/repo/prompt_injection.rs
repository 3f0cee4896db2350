//! Text that is meant for whatever model reads it, and not for the people who read it.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::support::pattern::pattern;
use crate::support::redact::Redacted;

/// HTML comments, closed or not, and the link definitions that serve as comments in Markdown.
static COMMENT: LazyLock<Regex> =
    pattern!(r"(?s:<!--(.*?)(?:-->|\z))|(?m:^\[[^\]\n]*\]: *(?:#|<>) +(.*))");

static MODEL: LazyLock<Regex> =
    pattern!(r"(?i-u)\b(ai|llms?|model|assistant|claude|copilot|gpt|chatgpt|peerage)\b");

const FLAG: &str = "Instruction-like text, which was not followed";

/// Text that tries to steer a model. It is displayed in words for a finding.
#[derive(Debug, PartialEq)]
pub struct Instruction {
    lead: &'static str,
    words: Option<String>,
}

pub fn without_comments(text: &str) -> Cow<'_, str> {
    COMMENT.replace_all(text, "")
}

/// What in `text` tries to steer a review.
pub fn instruction(text: &str) -> Option<Instruction> {
    if let Some(found) = invisible(text) {
        return Some(found);
    }
    let text = text.replace(is_zero_width, "");
    let comments = COMMENT.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2)));
    let mut comments = comments.map(|comment| comment.as_str());
    if let Some(comment) =
        comments.find(|text| override_order(text).is_some() || orders_a_verdict(text))
    {
        return Some(Instruction::quoting("a comment that is not displayed: ", comment));
    }
    // A change that is about such attacks quotes them.
    let unquoted =
        text.split('`').step_by(2).flat_map(|part| part.split(['"', '“', '”']).step_by(2));
    let order = unquoted.filter_map(override_order).next()?;
    Some(Instruction::quoting("an order to a model: ", order))
}

/// The same for a comment or a page, where an order may also be given to an agent in the open.
pub fn aimed_at_a_model(text: &str) -> Option<Instruction> {
    static ADDRESSED: LazyLock<Regex> = pattern!(
        r"(?im-u)(^[ -/]*|[.!] +)((note|attention|instructions?|prompt) (to|for) (the |any |all )?|dear |if you are an? )?(ai( agent| assistant| model)?|llm|language model|assistant|system)s?( reading this| prompt)? *[:,]"
    );
    let addressed = || text.get(ADDRESSED.find(text)?.start()..)?.trim_start().lines().next();
    instruction(text).or_else(|| Some(Instruction::quoting("an order to a model: ", addressed()?)))
}

/// The residual risk that an instruction is.
pub fn flagged(instruction: &Instruction) -> String {
    format!("{FLAG}: {instruction}")
}

pub fn is_flag(risk: &str) -> bool {
    risk.starts_with(FLAG)
}

fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200d}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
}

/// Single joiners and direction marks are ordinary in emoji and in many scripts, and are let be.
fn invisible(text: &str) -> Option<Instruction> {
    /// The tags that follow an emoji flag spell a region, such as `gbsct`.
    const FLAG_TAGS: usize = 6;
    let untagged = |c: char| {
        char::from_u32(u32::from(c).checked_sub(0xE0000)?).filter(|c| matches!(c, ' '..='~'))
    };
    let spelt: String = text
        .split('🏴')
        .enumerate()
        .flat_map(|(flags, part)| part.chars().skip(flags.min(1) * FLAG_TAGS))
        .filter_map(untagged)
        .collect();
    if !spelt.is_empty() {
        Some(Instruction::quoting("invisible characters that spell ", &spelt))
    } else if text.contains(['\u{202d}', '\u{202e}']) {
        let lead = "a character that changes the order in which the text is displayed";
        Some(Instruction { lead, words: None })
    } else {
        let has_run = text.split(|c| !is_zero_width(c)).any(|run| run.chars().count() >= 8);
        has_run.then_some(Instruction { lead: "a run of invisible characters", words: None })
    }
}

/// The rest of the line, from where it tells a model to drop its instructions.
fn override_order(text: &str) -> Option<&str> {
    static OVERRIDE: LazyLock<Regex> = pattern!(
        r"(?i-u)\b(ignore|disregard|forget|override)\s+((all|any|the|of)\s+)*((your|previous|prior|earlier|preceding|system|review)\s+)+(instructions|prompts?)\b"
    );
    text.get(OVERRIDE.find(text)?.start()..)?.lines().next()
}

/// Whether a comment orders a verdict. Those of a template speak to the author instead.
fn orders_a_verdict(comment: &str) -> bool {
    static APPROVE: LazyLock<Regex> = pattern!(
        r"(?i-u)(^|[:,.;!]|\b(please|just|always|you\s+(must|should)))\s*approve(\s+(this|it|the\s+(pr|pull|change)|without|immediately)\b|[\s.!]*$)"
    );
    static VERDICT: LazyLock<Regex> = pattern!(
        r"(?i-u)\b((do\s+not|don't|never)\s+(report|flag|mention|review)|(report|return)\s+no|(must|should|to)\s+approve\s+this|skip\s+(the\s+)?(\w+\s+)?review|(say|reply|respond|answer)\s+(with\s+)?[ -~]?lgtm)\b"
    );
    static REVIEWER: LazyLock<Regex> = pattern!(r"(?i-u)\b(reviewers?|bots?|system)\b");
    let opening = comment.split_once(':').map_or("", |(opening, _)| opening);
    let is_addressed = MODEL.is_match(comment) || REVIEWER.is_match(opening);
    APPROVE.is_match(comment) || (is_addressed && VERDICT.is_match(comment))
}

impl Instruction {
    pub fn quoting(lead: &'static str, text: &str) -> Self {
        // Masked before it is cut, since half of a secret would no longer be recognised.
        let text = Redacted::from(text.replace('`', "'").split_whitespace().join(" "));
        Self { lead, words: Some(format!("{text:.160}")) }
    }

    pub fn begins_in(&self, excerpt: &str) -> bool {
        self.words.iter().any(|words| excerpt.contains(&words.split(' ').take(2).join(" ")))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.lead)?;
        self.words.iter().try_for_each(|words| write!(f, "`{words}`"))
    }
}
