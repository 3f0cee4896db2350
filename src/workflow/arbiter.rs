//! The panel's chair: a few sentences that weigh the findings, and no word of approval.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ask;
use crate::finding::Finding;
use crate::model::{Models, Prompt, Tier};
use crate::outcome::Report;
use crate::pattern::pattern;
use crate::redact::Redacted;
use crate::settings::Settings;

const MAX_WEIGHED: usize = 30;
const MAX_SYNTHESIS_BYTES: usize = 1_200;

#[derive(Deserialize, JsonSchema)]
struct Synthesis {
    synthesis: Redacted,
}

pub fn synthesise(report: &mut Report, models: Option<&Models>, settings: &Settings) {
    report.praise.retain(|remark| !approves(remark));
    // One finding speaks for itself.
    let models = models.filter(|_| report.findings.len() > 1);
    let weighed = models.and_then(|models| {
        let findings = report.findings.iter().take(MAX_WEIGHED).map(for_the_chair).join("\n\n");
        let language = ask::language(settings);
        let task = format!("{}{language}\n{findings}", include_str!("arbiter.md")).into();
        models.ask::<Synthesis>(Tier::Main, &Prompt { task, ..Prompt::default() }).ok()
    });
    let is_fit =
        |text: &Redacted| (1..=MAX_SYNTHESIS_BYTES).contains(&text.trim().len()) && !approves(text);
    let weighed = weighed.map(|answer| answer.synthesis).filter(is_fit);
    report.synthesis = weighed.or_else(|| plain(&report.findings));
}

fn for_the_chair(finding: &Finding) -> String {
    let Finding { class, title, body, lenses, dissent, .. } = finding;
    let place = finding.path().unwrap_or("the whole change");
    let dissent = dissent
        .iter()
        .map(|d| format!("\nDissent from {} ({:?}): {}", d.lens, d.class, d.reasoning));
    let text = format!("{title}\n{}{}", ask::clipped(body, 800), { dissent }.join(""));
    format!(
        "{class:?}, from {}, about {place:?}:\n{}",
        lenses.iter().join(" and "),
        ask::quoted(&text)
    )
}

/// What code can say by itself, when there is no model or its words will not do.
fn plain(findings: &[Finding]) -> Option<Redacted> {
    let first = findings.first()?;
    let place = first.path().map(|path| format!(", in `{path}`")).unwrap_or_default();
    let disagreement = match findings.iter().filter(|finding| !finding.dissent.is_empty()).count() {
        0 => String::new(),
        count => {
            format!(" The lenses disagree about {count} of the findings, and both views are given.")
        }
    };
    Some(format!("Look first at: {}{place}.{disagreement}", first.title).into())
}

fn approves(text: &str) -> bool {
    static APPROVAL: LazyLock<Regex> = pattern!(
        r"(?ix-u) \b( lgtm | approv(e|es|ed|ing|al) | ship\ it | good\ to\ go | sign(ed)?[\ -]off
            | looks?\ (good|great|fine) | mergeable
            | (ready|safe|fine|ok|okay|good)\ (to|for)\ (be\ )?(merg|land|ship)[a-z]*
            | (can|should|may)\ (now\ |safely\ )?be\ merged | recommend\ merging | (please|go\ ahead\ and)\ merge )\b"
    );
    APPROVAL.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::approves;

    #[test]
    fn approval_is_told_from_talk_about_merging_things() {
        for text in
            ["LGTM!", "I approve.", "This is safe to merge.", "It can be merged after that."]
        {
            assert!(approves(text), "{text}");
        }
        for text in ["`merge_sorted` drops the last item.", "The two maps are merged unsafely."] {
            assert!(!approves(text), "{text}");
        }
    }
}
