//! What English words alone tell of a thread that has been answered. Pure.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Warrant;
use crate::support::pattern::pattern;

/// A guess at what a reviewer said after the last reply. A model, where there is one, overrules it.
pub fn warrant(said: &str) -> Option<Warrant> {
    static QUESTION: LazyLock<Regex> =
        pattern!(r"(?im)[?？؟]|^(can|could|would) you\b|^(why|what about|how about)\b");
    static PLEASANTRY: LazyLock<Regex> = pattern!(
        r"(?i-u)\b(no (problem|worries|objections?|(more|further) \w+)|not a (problem|blocker|big deal)|(i was|i'm|i am) wrong|i (missed|didn't \w+)|you're (actually )?right|actually,? (you're right|that's fine))\b"
    );
    static CORRECTION: LazyLock<Regex> = pattern!(
        r"(?i-u)\b(no|not|nope|still|actually|but|however|instead|wrong|incorrect|missing|missed|disagree|correction|please|should|needs?|must|fails?|breaks|meant|\w+n't)\b"
    );
    let prose = own_words(said);
    if QUESTION.is_match(&prose) {
        Some(Warrant::Question)
    } else {
        let is_correction = said.contains("```suggestion")
            || CORRECTION.is_match(&PLEASANTRY.replace_all(&prose, ""));
        is_correction.then_some(Warrant::Correction)
    }
}

/// Whether a reply says that something has been done, which the code may contradict.
pub fn claims_work(reply: &str) -> bool {
    static DONE: LazyLock<Regex> = pattern!(
        r"(?i-u)\b(done|fixed|addressed|handled|already|added|removed|renamed|changed|updated|moved|replaced)\b"
    );
    DONE.is_match(&own_words(reply))
}

/// Without quotations, code and addresses, whose question marks ask nothing.
fn own_words(text: &str) -> String {
    let unquoted = text.lines().filter(|line| !line.trim_start().starts_with('>')).join("\n");
    let prose = unquoted.replace("```", "`").split('`').step_by(2).join(" ").replace('’', "'");
    prose
        .lines()
        .map(|line| line.split(' ').filter(|word| !word.contains("://")).join(" "))
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_question_or_a_correction_is_a_warrant() {
        for said in ["And for an empty list?", "Thanks. Could you link it?"] {
            assert_eq!(warrant(said), Some(Warrant::Question), "{said}");
        }
        for said in [
            "That's not what I meant.",
            "Thanks, but it still fails on zero.",
            "It doesn’t compile",
        ] {
            assert_eq!(warrant(said), Some(Warrant::Correction), "{said}");
        }
        for said in [
            "Thanks!",
            "No problem, LGTM",
            "👍",
            "> Is it?\n\nGood.",
            "Fine: `a?.b`, https://a.example/?b",
            "I missed that, you're right",
        ] {
            assert_eq!(warrant(said), None, "{said}");
        }
    }
}
