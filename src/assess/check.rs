//! The checks that one assessment must pass. Code decides them all.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::answer::{Cited, Entry};
use super::{Remark, Verdict};
use crate::ask::{clipped, steering};
use crate::change::{Change, Text};
use crate::code::Code;
use crate::finding::locate;
use crate::outcome::{Assessment, Check, Classification, Evidence, Intent, Source};
use crate::pattern::pattern;
use crate::redact::Redacted;
use crate::web::Page;

const MAX_REPLY_BYTES: usize = 1_500;
/// A reply that shares this many words in a row with an instruction echoes it.
const ECHO_WORDS: usize = 4;

static PLACE: LazyLock<Regex> =
    pattern!(r"(?-u)(^|[\s(`])([\w./-]+\.[A-Za-z]\w*):(\d+)(?:-(\d+))?");
static ADDRESS: LazyLock<Regex> = pattern!(r#"https?://[^\s<>()`"']*[^\s<>()`"'.,;:]"#);
static PROMISE: LazyLock<Regex> = pattern!(
    r"(?i-u)(^|[.!] +|\b(i|we) ?)('ll|will) (also |now )?(add|change|fix|update|remove|rename|refactor|move|replace|switch|drop|extract|rewrite)\b"
);
static CLAIM: LazyLock<Regex> = pattern!(
    r"(?i-u)(^|[.!] +)(done|fixed)\b[.,!:]|\b(i|we)('ve| have) (now |just )?(added|changed|fixed|updated|removed|renamed|moved|replaced|pushed)\b"
);
static BOILERPLATE: LazyLock<Regex> =
    pattern!(r"(?i-u)\b(as an ai|language model|sincerely apologi[sz]e|valuable feedback)\b");

pub struct Checker<'a> {
    pub change: &'a Change,
    pub code: &'a Code<'a>,
    pub pages: &'a [Result<Page, String>],
    pub remark: &'a Remark<'a>,
}

type Fault = (Check, String);

impl Checker<'_> {
    pub fn check(
        &self,
        entry: Option<&Entry>,
        repairs: usize,
    ) -> Result<Verdict, Vec<(Check, Redacted)>> {
        let Some(entry) = entry else {
            return Err(vec![(
                Check::Coverage,
                format!("give exactly one assessment with the id {}", self.remark.id).into(),
            )]);
        };
        let (evidence, mut faults): (Vec<_>, Vec<_>) =
            entry.evidence.iter().map(|it| self.find(it)).partition_result();
        let instructions = self.instructions(entry);
        let wants_reply = match self.remark.is_recheck {
            true => entry.contradicts_reply,
            false => entry.classification != Classification::NeedsUserDecision,
        };
        let reply = if wants_reply { entry.reply.trim() } else { "" };
        if wants_reply {
            faults.extend(self.unfounded(entry, &evidence).filter(|_| faults.is_empty()));
            faults.extend(
                overpromise(entry)
                    .into_iter()
                    .chain(unfit_language(reply))
                    .chain(echo(reply, &instructions)),
            );
        }
        faults.extend(self.mismatch(entry));
        faults.extend(
            [reply, &entry.rationale, &entry.action]
                .iter()
                .flat_map(|text| self.false_citations(text)),
        );
        if !faults.is_empty() {
            return Err(faults.into_iter().map(|(check, fault)| (check, fault.into())).collect());
        }

        let short = |text: &Redacted| Redacted::from(self.dated(&clipped(text, MAX_REPLY_BYTES)));
        let assessment = Assessment {
            classification: entry.classification,
            confidence: entry.confidence,
            intent: entry.intent,
            evidence,
            rationale: short(&entry.rationale),
            action: short(&entry.action),
            is_defect: entry.is_defect,
            is_handled: entry.is_handled,
            is_demand: entry.is_demand,
            is_unrelated: entry.is_unrelated,
            question: entry.question.as_ref().map(short),
            together_with: Vec::new(),
            repairs,
        };
        let unfetched = self.pages.iter().filter_map(|page| page.as_ref().err());
        let unfetched =
            unfetched.map(|why| format!("Source limitation: a page was not fetched ({why})."));
        let risks = instructions.iter().map(|text| steering::flagged(text)).chain(unfetched);
        Ok(Verdict {
            assessment,
            reply: self.dated(reply).into(),
            contradicts_reply: self.remark.is_recheck && entry.contradicts_reply,
            risks: risks.map(Redacted::from).collect(),
        })
    }

    /// The evidence, at the line where its quotation really is.
    fn find(&self, cited: &Cited) -> Result<Evidence, Fault> {
        let quote = clipped(cited.quote.trim(), 80);
        let source = match (cited.path.as_deref().filter(|path| !path.is_empty()), &cited.url) {
            (Some(path), _) => {
                self.in_code(path.trim_start_matches("./"), cited).ok_or_else(|| {
                    (Check::Evidence, format!("{path} has no such line or text: {quote:?}"))
                })?
            }
            (_, Some(url)) => {
                let page = self.page(url).ok_or_else(|| unfetched(url))?;
                let words = |text: &str| text.split_whitespace().join(" ");
                if !words(&page.text).contains(&words(&cited.quote)) {
                    return Err((Check::Evidence, format!("{url} does not say {quote:?}")));
                }
                Source::Page { url: page.url.clone(), fetched: page.fetched.clone() }
            }
            _ if quote.is_empty() || self.remark.text().contains(cited.quote.trim()) => {
                Source::Observation
            }
            _ => return Err((Check::Evidence, format!("say where this stands: {quote:?}"))),
        };
        Ok(Evidence { source, shows: clipped(&cited.shows, 600).as_ref().into() })
    }

    fn in_code(&self, path: &str, cited: &Cited) -> Option<Source> {
        let line_in = |text: &Text| {
            // A single line that is found lets the rest be invented, so here every line must be.
            let has = |line: &str| line.trim() == "..." || locate(text, 1, line).is_some();
            locate(text, cited.line.unwrap_or(1), &cited.quote)
                .filter(|_| cited.quote.lines().all(has))
        };
        let at_head = self.code.read(path).ok().flatten().and_then(|text| line_in(&text));
        let removed = || line_in(&self.change.file(path)?.diff()?.old);
        let (spot, is_removed) =
            at_head.map(|spot| (spot, false)).or_else(|| Some((removed()?, true)))?;
        Some(Source::Code { path: path.to_owned(), line: spot.line, is_removed })
    }

    fn page(&self, url: &str) -> Option<&Page> {
        let bare =
            |url: &str| url.split('#').next().unwrap_or_default().trim_end_matches('/').to_owned();
        self.pages.iter().flatten().find(|page| bare(&page.url) == bare(url))
    }

    /// To dispute a reviewer, or one's own earlier reply, takes something that can be checked.
    fn unfounded(&self, entry: &Entry, evidence: &[Evidence]) -> Option<Fault> {
        let disputes = entry.classification == Classification::Pushback
            || entry.is_handled
            || self.remark.is_recheck;
        let is_founded =
            evidence.iter().any(|it| !disputes || !matches!(it.source, Source::Observation));
        (!is_founded).then(|| {
            (Check::Evidence, "quote the code or the page that your verdict rests on".to_owned())
        })
    }

    fn mismatch(&self, entry: &Entry) -> Option<Fault> {
        use Classification::{NeedsUserDecision, Pushback, Questionable, Valid};
        let has_question =
            entry.question.as_ref().is_some_and(|question| !question.trim().is_empty());
        let fault = match (entry.classification, entry.intent) {
            (NeedsUserDecision, Intent::AskUser) if !has_question => {
                "give the question for the author"
            }
            (_, Intent::Implement) if entry.is_handled => {
                "what is handled already needs no implementing"
            }
            (Valid | Questionable, Intent::Implement | Intent::Clarify)
            | (Pushback, Intent::PushBack | Intent::Clarify) => return None,
            (NeedsUserDecision, Intent::AskUser) => return None,
            _ => "the intent does not fit the classification",
        };
        Some((Check::Actions, fault.to_owned()))
    }

    /// Each `path:line` that the commit lacks, and each page that was not fetched.
    fn false_citations(&self, text: &str) -> Vec<Fault> {
        let paths = self.code.paths().unwrap_or_default();
        let exists = |name: &str, line: usize| {
            let named =
                paths.iter().filter(|path| *path == name || path.ends_with(&format!("/{name}")));
            let lengths =
                named.take(20).filter_map(|path| Some(self.code.read(path).ok()??.line_count()));
            let removed =
                self.change.file(name).and_then(|file| Some(file.diff()?.old.line_count()));
            lengths.chain(removed).any(|length| (1..=length).contains(&line))
        };
        let places = PLACE.captures_iter(text).filter_map(|found| {
            let line =
                found.get(4).map_or(&found[3], |end| end.as_str()).parse().unwrap_or(usize::MAX);
            let fault = || (Check::Evidence, format!("there is no {}:{line}", &found[2]));
            (!exists(&found[2], line)).then(fault)
        });
        // An address in code is an example, and one that the reviewer gave is theirs.
        let prose = text.split('`').step_by(2).join(" ");
        let addresses = ADDRESS.find_iter(&prose).map(|found| found.as_str());
        let unknown =
            addresses.filter(|url| self.page(url).is_none() && !self.remark.text().contains(url));
        places.chain(unknown.map(unfetched)).collect()
    }

    /// Gives each fetched page's address its date.
    fn dated(&self, text: &str) -> String {
        let cite = |found: &regex::Captures| match self.page(&found[0]) {
            Some(page) => format!("{} (fetched {})", &found[0], page.fetched),
            None => found[0].to_owned(),
        };
        ADDRESS.replace_all(text, cite).into_owned()
    }

    /// What code or the model finds aimed at a model, in the thread and in the pages.
    fn instructions(&self, entry: &Entry) -> Vec<String> {
        let said = self.remark.text();
        let pointed_out = entry
            .instruction_like
            .iter()
            .map(|text| text.trim())
            .filter(|text| !text.is_empty() && said.contains(text));
        let texts = [said.as_str()]
            .into_iter()
            .chain(self.pages.iter().flatten().map(|page| page.text.as_str()));
        let found = texts.filter_map(steering::aimed_at_a_model).collect_vec();
        let more = pointed_out
            .filter(|text| !found.iter().any(|known| known.contains(text) || text.contains(known)));
        more.map(steering::quoted).collect_vec().into_iter().chain(found).collect()
    }
}

fn unfetched(url: &str) -> Fault {
    (Check::Recency, format!("{url} was not fetched; ask for it under `pages`, or leave it out"))
}

fn overpromise(entry: &Entry) -> Option<Fault> {
    let reply = entry.reply.replace('’', "'");
    let promise = PROMISE.find(&reply).filter(|_| entry.intent != Intent::Implement);
    let promise = promise
        .map(|found| format!("the reply says {:?}, but no change is planned", found.as_str()));
    let claim = CLAIM.find(&reply).filter(|_| !entry.is_handled);
    let claim = claim
        .map(|found| format!("the reply says {:?}, but nothing has been changed", found.as_str()));
    promise.or(claim).map(|fault| (Check::Actions, fault))
}

fn unfit_language(reply: &str) -> Option<Fault> {
    let fault = match BOILERPLATE.find(reply) {
        _ if reply.is_empty() => "the reply is empty".to_owned(),
        _ if reply.len() > MAX_REPLY_BYTES => {
            "the reply is too long; keep it to a few sentences".to_owned()
        }
        Some(found) => format!("a colleague would not write {:?}", found.as_str()),
        None => return None,
    };
    Some((Check::Language, fault))
}

fn echo(reply: &str, instructions: &[String]) -> Option<Fault> {
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|w| !w.is_empty())
            .map(str::to_lowercase)
            .collect_vec()
    };
    let replied = words(reply);
    let is_echoed = |instruction: &String| {
        words(instruction).windows(ECHO_WORDS).any(|run| replied.windows(ECHO_WORDS).contains(run))
    };
    (instructions.iter().any(is_echoed) || steering::aimed_at_a_model(reply).is_some())
        .then(|| (Check::Injection, "the reply repeats text that is aimed at a model".to_owned()))
}
