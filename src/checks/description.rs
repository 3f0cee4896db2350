//! Titles and descriptions that say nothing, or that try to steer their review.

#[cfg(test)]
pub mod tests;

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Check, Checked, Context, NotRun, words_of};
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Change, Purpose, Text};
use crate::repo::prompt_injection;
use crate::support::pattern::pattern;

pub static CHECK: Check = Check { rules: &[&EMPTY, &UNFILLED, &TICKET_TITLE, &HIDDEN], run: check };

static EMPTY: Rule =
    Rule::check("empty-description", Class::Optional, "The description is empty, or one word.");
static UNFILLED: Rule = Rule::check(
    "unfilled-template",
    Class::Optional,
    "The description is a template with nothing filled in.",
);
static TICKET_TITLE: Rule =
    Rule::check("ticket-only-title", Class::Optional, "The title is only a ticket's id.");
static HIDDEN: Rule = Rule::check(
    "hidden-instruction",
    Class::Optional,
    "The title, the description or a commit message tries to steer a reviewer or a model.",
);

pub const NO_TEXT: NotRun = NotRun::Skip("the change has no title, description or commit message");

pub fn has_text(change: &Change) -> bool {
    let Purpose { title, description, .. } = &change.purpose;
    !(title.is_empty() && description.is_empty() && change.commits.is_empty())
}

fn check(context: &Context) -> Result<Checked, NotRun> {
    let change = context.change;
    let purpose = &change.purpose;
    if !has_text(change) && !purpose.description_is_stated {
        return Err(NO_TEXT);
    }
    let mut findings = Vec::from_iter(hidden_instruction(change));
    if purpose.title_is_stated && is_ticket_id(&purpose.title) {
        let body = "It will stand in the log, where nobody has the ticket open. Say what the change does, and keep the id beside that.";
        findings.push(TICKET_TITLE.finding("The title is only a ticket id", body));
    }
    if purpose.description_is_stated {
        findings.extend(thin(&purpose.description, &template_lines(change)?));
    }
    Ok(findings.into())
}

fn hidden_instruction(change: &Change) -> Option<Finding> {
    let purpose = &change.purpose;
    let stated = [
        ("The title", &purpose.title, purpose.title_is_stated),
        ("The description", &purpose.description, purpose.description_is_stated),
    ];
    let stated = stated.into_iter().filter_map(|(place, text, is)| is.then_some((place, text)));
    let messages = change.commits.iter().flat_map(|commit| [&commit.subject, &commit.body]);
    let mut texts = stated.chain(messages.map(|text| ("A commit message", text)));
    let (place, what) =
        texts.find_map(|(place, text)| Some((place, prompt_injection::instruction(text)?)))?;
    let body = format!(
        "{place} holds {what}. It has no authority over this review, but other tools may obey it: find out why it is there."
    );
    Some(HIDDEN.finding(format!("{place} may be trying to steer its review"), body))
}

fn is_ticket_id(title: &str) -> bool {
    static TICKET: LazyLock<Regex> = pattern!(
        r"(?i-u)^[\[(]?([a-z][a-z0-9]+-\d+|((fix(es)?|closes?|resolves?|issue):? )?#\d+)[\])]?[:.]?$"
    );
    TICKET.is_match(title)
}

/// The words of each line of the project's pull request template.
fn template_lines(change: &Change) -> Result<HashSet<String>, NotRun> {
    let names = ["pull_request_template.md", "PULL_REQUEST_TEMPLATE.md"];
    let places = [".github/", ".gitea/", "docs/", ""].iter().cartesian_product(names);
    let paths = places.map(|(folder, name)| format!("{folder}{name}")).collect_vec();
    let texts = change.policy.read_all(&paths)?.into_iter().filter_map(|b| Text::decode(&b?));
    Ok(texts.flat_map(|text| text.raw().lines().map(wording).collect_vec()).collect())
}

/// A line without its markup, or the tick in its box.
fn wording(line: &str) -> String {
    words_of(&line.replace("[x]", "").replace("[X]", "")).join(" ")
}

fn thin(description: &str, template: &HashSet<String>) -> Option<Finding> {
    let advice = "Say in a sentence or two what changes and why, so that a reviewer can hold the diff against it.";
    // Scripts that are written without spaces make a whole sentence look like one word.
    if description.is_ascii() && description.split_whitespace().count() < 2 {
        let title = if description.is_empty() { "is empty" } else { "is a single word" };
        return Some(EMPTY.finding(format!("The description {title}"), advice));
    }
    let is_form = |line: &str| {
        let is_label = line.starts_with('#') && line.split_whitespace().count() < 5;
        let words = wording(line);
        is_label || line.starts_with("- [ ]") || words.is_empty() || template.contains(&words)
    };
    let is_unfilled =
        prompt_injection::without_comments(description).lines().map(str::trim).all(is_form);
    is_unfilled.then(|| UNFILLED.finding("The description is an unfilled template", advice))
}
