//! The findings of a team's own ast-grep rules.

#[cfg(test)]
mod tests;

use std::ops::Range;

use ast_grep_config::Severity;
use itertools::Itertools;

use crate::checks::introduced::{Occurrence, introduced};
use crate::checks::text::clipped;
use crate::checks::{Checked, Context, NotRun};
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Role, Side, Text};
use crate::repo::code::{Grammar, RuleFault, SyntaxMatch, SyntaxRule, TeamRules};
use crate::support::redact::Redacted;

pub static BROKEN: Rule = Rule::check(
    "broken-rule-file",
    Class::Must,
    "The change leaves one of the project's ast-grep rules unreadable.",
);

const MAX_TITLE_BYTES: usize = 200;

pub fn check(context: &Context) -> Result<Checked, NotRun> {
    let rules = context.team_rules;
    let mut findings = introduced(context.change, |path, text| find_occurrences(rules, path, text));
    findings.extend(broken_by_the_change(context)?);

    let is_unparsed = |path: &str| Grammar::of(path).is_none() && Role::of(path) != Role::Docs;
    let has_unparsed = context.change.diffs().any(|(file, _)| is_unparsed(&file.path));
    let languages = rules.other_languages.iter().sorted().dedup().join(", ");
    let obstacle = (has_unparsed && !languages.is_empty())
        .then(|| format!("The project's ast-grep rules for {languages} were not run: there is no grammar for them.").into());
    Ok(Checked { findings, obstacles: Vec::from_iter(obstacle), ..Checked::default() })
}

/// Once merged, a faulty rule would stop every later review.
fn broken_by_the_change(context: &Context) -> Result<Vec<Finding>, NotRun> {
    let Context { change, code, team_rules, .. } = context;
    if !change.files.iter().any(|file| team_rules.is_read_from(&file.path)) {
        return Ok(Vec::new());
    }
    let at_head = TeamRules::read(code.paths()?, |paths| {
        let texts = code.read_all(paths)?.into_iter();
        Ok(texts.map(|text| text.filter(|it| it.is_whole()).as_deref().cloned()).collect())
    })?;
    let finding = |RuleFault { path, cause }: RuleFault| {
        let line = change.file(&path).and_then(|file| Some(file.diff()?.added().next()?.0));
        let finding = BROKEN.finding(
            format!("`{path}` is no valid ast-grep file"),
            format!("It cannot be read: {cause}."),
        );
        let finding = finding.because("Every review after the merge would stop at it.");
        match line {
            Some(line) => finding.at(&path, line),
            None => finding,
        }
    };
    Ok(at_head.faults.into_iter().map(finding).collect())
}

fn find_occurrences(team: &TeamRules, path: &str, text: &Text) -> Vec<Occurrence> {
    // To ast-grep a `.h` file is C, and to us C++.
    let c = Grammar::named("c").filter(|_| path.ends_with(".h"));
    let mut occurrences = Vec::new();
    for grammar in Grammar::of(path).into_iter().chain(c) {
        let rules = team.for_file(path, grammar);
        if !rules.is_empty() {
            grammar.scan(text, rules, |matches| {
                occurrences.extend(
                    matches.iter().map(|(rule, it)| occurrence(team, rule, it, path, text)),
                );
            });
        }
    }
    occurrences
}

fn occurrence(
    team: &TeamRules,
    rule: &SyntaxRule,
    found: &SyntaxMatch,
    path: &str,
    text: &Text,
) -> Occurrence {
    let class = if rule.severity == Severity::Error { Class::Must } else { Class::Optional };
    let message = Redacted::from(rule.get_message(found)).split_whitespace().join(" ");
    let title = match message.trim_end_matches('.') {
        "" => format!("This breaks the rule `{}`", rule.id),
        message => clipped(message, MAX_TITLE_BYTES).into_owned(),
    };
    let body = rule.note.as_deref().map_or("It matches one of the project's own rules.", str::trim);
    let mut finding = Rule::foreign(&rule.id, class, rule.message.as_str()).finding(title, body);
    finding.citation = rule.url.as_deref().or(team.path_of(&rule.id)).map(Redacted::from);

    let edit = rule.fixer.first().map(|fixer| found.make_edit(&rule.matcher, fixer));
    let bytes =
        edit.as_ref().map_or(found.range(), |it| it.position..it.position + it.deleted_length);
    finding.replacement = edit.and_then(|it| rewritten(text.raw(), &bytes, &it.inserted_text));
    let (first, last) =
        (text.line_at(bytes.start), text.line_at(bytes.end.saturating_sub(1).max(bytes.start)));
    Occurrence {
        // A match may be a whole function, which an edit inside does not make a new one.
        key: found.text().lines().next().unwrap_or_default().to_owned(),
        lines: (first..=last).collect(),
        finding: finding.spanning(path, first, last, Side::New),
    }
}

/// The lines that hold `bytes`, with `inserted` in their place. `None` if they hold a secret.
fn rewritten(source: &str, bytes: &Range<usize>, inserted: &[u8]) -> Option<Redacted> {
    let before = source.get(..bytes.start)?.rsplit('\n').next()?;
    let ends_line = source.get(bytes.clone())?.ends_with('\n');
    let after = if ends_line { "" } else { source.get(bytes.end..)?.split('\n').next()? };
    let lines = format!("{before}{}{after}", String::from_utf8_lossy(inserted));
    Some(Redacted::from(lines.as_str())).filter(|redacted| redacted.as_str() == lines)
}
