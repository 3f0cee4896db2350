//! The panel's summary: a few sentences that weigh the findings, and no word of approval.

use std::sync::LazyLock;

use regex::Regex;

use crate::finding::Finding;
use crate::report::Report;
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;

const MAX_SYNTHESIS_BYTES: usize = 1_200;

/// Keeps those of the model's words that will do.
pub fn summarise(report: &mut Report) {
    report.praise.retain(|remark| !approves(remark));
    let is_usable =
        |text: &Redacted| (1..=MAX_SYNTHESIS_BYTES).contains(&text.trim().len()) && !approves(text);
    report.overview.overview.take_if(|it| !is_usable(it));
    report.overview.parts.retain(|part| is_usable(&part.summary));
    // One finding speaks for itself, and the editor does not know what has been set aside.
    let is_of_use = report.findings.len() > 1 && report.set_aside.is_empty();
    let summary = report.synthesis.take().filter(|it| is_of_use && is_usable(it));
    report.synthesis = summary.or_else(|| without_model(&report.findings));
}

/// What code can say by itself, when there is no model or its words will not do.
fn without_model(findings: &[Finding]) -> Option<Redacted> {
    let first = findings.first()?;
    let place = first.path().map(|path| format!(" in `{path}`")).unwrap_or_default();
    let disagreement = match findings.iter().filter(|finding| !finding.dissent.is_empty()).count() {
        0 => String::new(),
        count => {
            format!(" The lenses disagree about {count} of the findings, and both views are given.")
        }
    };
    Some(format!("Look first at “{}”{place}.{disagreement}", first.title).into())
}

/// `text`, without the sentences that approve.
pub fn without_approval(text: &str) -> String {
    static SENTENCE: LazyLock<Regex> = pattern!(r"(?s).*?(?:[.!?] |\n|\z)");
    SENTENCE.find_iter(text).map(|it| it.as_str()).filter(|it| !approves(it)).collect()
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
