//! The checks that one assessment must pass. Code decides them all.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::answer::{Cited, Entry};
use super::web::Page;
use super::{
    AssessedComment, Assessment, AssessmentMode, Assessor, Check, Classification, Evidence, Intent,
    Remark, Source, Speaker, Warrant, citation,
};
use crate::engine::conversation::clipped;
use crate::finding::locate_whole;
use crate::repo::change::{Role, Text};
use crate::repo::prompt_injection::{self, Instruction};
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;

const MAX_REPLY_BYTES: usize = 1_500;
const MAX_REQUEST_BYTES: usize = 160;
/// A reply that shares this many words in a row with an instruction echoes it.
const ECHO_WORDS: usize = 4;
/// How many of the files that share a name are searched for a cited line.
const MAX_SAME_NAME_FILES: usize = 200;

static PROMISE: LazyLock<Regex> = pattern!(
    r"(?i-u)(^|[.!] +|\b(i|we) ?)('ll|will) (also |now )?(add|change|fix|update|remove|rename|refactor|move|replace|switch|drop|extract|rewrite)\b"
);
static CLAIM: LazyLock<Regex> = pattern!(
    r"(?i-u)(^|[.!,] +)(done|fixed)( it| that| this| now)?([.,!:]|$| in ([0-9a-f]{7}|the (last|latest) ))|\b(i|we) (just )?(fixed|pushed) (it|that|this|a fix)\b|\b(i|we)('ve| have) (now |just )?(added|changed|fixed|updated|removed|renamed|moved|replaced|pushed)\b"
);
static BOILERPLATE: LazyLock<Regex> =
    pattern!(r"(?i-u)\b(as an ai|language model|sincerely apologi[sz]e|valuable feedback)\b");

pub struct Checker<'a> {
    pub assessor: &'a Assessor<'a>,
    pub pages: &'a [Result<Page, String>],
    pub remark: &'a Remark<'a>,
}

type Fault = (Check, Redacted);

impl Checker<'_> {
    pub fn check(
        &self,
        entry: Option<&Entry>,
        repairs: usize,
    ) -> Result<AssessedComment, Vec<Fault>> {
        let Some(entry) = entry else {
            let fault = format!("give exactly one assessment with the id {}", self.remark.id);
            return Err(vec![(Check::Coverage, fault.into())]);
        };
        let (evidence, mut faults): (Vec<_>, Vec<_>) =
            entry.evidence.iter().map(|it| self.locate(it)).partition_result();
        let instructions = self.instructions(entry);
        let is_answered = self.remark.mode == AssessmentMode::Answered;
        let warrant = entry.follow_up.filter(|_| is_answered);
        let needs_nothing = is_answered && warrant.is_none();
        let wants_reply =
            !needs_nothing && entry.classification != Classification::NeedsUserDecision;
        let reply = if wants_reply { entry.reply.trim() } else { "" };
        if wants_reply {
            faults.extend(self.missing_evidence(entry, warrant).filter(|_| faults.is_empty()));
            faults.extend(
                false_promise(entry)
                    .into_iter()
                    .chain(bad_wording(reply))
                    .chain(echo(reply, &instructions)),
            );
        }
        faults.extend(self.wrong_intent(entry).into_iter().chain(self.needless_follow_up(warrant)));
        let shown = entry.evidence.iter().map(|it| &it.shows);
        let prose = shown.chain([&entry.rationale, &entry.action]).chain(&entry.question);
        let prose = prose.map(Redacted::as_str).chain([reply]);
        faults.extend(
            prose.flat_map(|text| self.invented_lines(text).chain(self.invented_pages(text))),
        );
        // The assessment of a thread that needs no reply is not shown, so its faults do no harm.
        if !faults.is_empty() && !needs_nothing {
            return Err(faults);
        }

        let short = |text: &Redacted| Redacted::from(self.dated(&clipped(text, MAX_REPLY_BYTES)));
        let assessment = Assessment {
            // It is shown in a heading's place, so it must not carry an instruction there.
            request: Some(entry.request.trim())
                .filter(|it| !it.is_empty() && instructions.is_empty())
                .map(|it| clipped(it, MAX_REQUEST_BYTES).as_ref().into()),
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
        let risks = instructions.iter().map(prompt_injection::flagged).chain(unfetched);
        Ok(AssessedComment {
            assessment,
            reply: self.dated(reply).into(),
            warrant,
            risks: risks.map(Redacted::from).collect(),
            instructions,
        })
    }

    /// The evidence, at the line where its quotation really is.
    fn locate(&self, cited: &Cited) -> Result<Evidence, Fault> {
        let quote = clipped(cited.quote.trim(), 80);
        let source = match (non_empty(&cited.path), non_empty(&cited.url)) {
            (Some(path), _) => {
                self.in_code(path.trim_start_matches("./"), cited).ok_or_else(|| {
                    (Check::Evidence, format!("{path} has no such line or text: {quote:?}").into())
                })?
            }
            (_, Some(url)) => {
                let page = self.page(url).ok_or_else(|| unfetched(url))?;
                let words = |text: &str| text.split_whitespace().join(" ");
                if !words(&page.text).contains(&words(&cited.quote)) {
                    return Err((Check::Evidence, format!("{url} does not say {quote:?}").into()));
                }
                Source::Page { url: page.url.clone(), fetched: page.fetched.clone() }
            }
            _ if quote.is_empty() || self.remark.text().contains(cited.quote.trim()) => {
                Source::Observation
            }
            _ => return Err((Check::Evidence, format!("say where this stands: {quote:?}").into())),
        };
        Ok(Evidence { source, shows: clipped(&cited.shows, 600).as_ref().into() })
    }

    fn in_code(&self, path: &str, cited: &Cited) -> Option<Source> {
        let line_in = |text: &Text| locate_whole(text, cited.line.unwrap_or(1), &cited.quote);
        let at_head = self.assessor.code.read(path).ok().flatten().and_then(|text| line_in(&text));
        let removed = || line_in(&self.assessor.change.file(path)?.diff()?.old);
        let (spot, is_removed) =
            at_head.map(|spot| (spot, false)).or_else(|| Some((removed()?, true)))?;
        Some(Source::Code { path: path.to_owned(), line: spot.line, is_removed })
    }

    fn page(&self, url: &str) -> Option<&Page> {
        self.pages
            .iter()
            .flatten()
            .find(|page| without_fragment(&page.url) == without_fragment(url))
    }

    /// A verdict on a file cites something. To dispute a reviewer, or one's own earlier reply,
    /// takes a quotation too.
    fn missing_evidence(&self, entry: &Entry, warrant: Option<Warrant>) -> Option<Fault> {
        let disputes = entry.classification == Classification::Pushback
            || entry.is_handled
            || warrant == Some(Warrant::Contradiction);
        let file = self.remark.place.and_then(|place| self.assessor.code.read(place.path).ok()?);
        let can_cite = file.is_some_and(|text| text.line_count() > 0);
        let supports = |it: &Cited| match non_empty(&it.path).or(non_empty(&it.url)) {
            Some(_) => !disputes || it.quote.contains(char::is_alphanumeric),
            None => !disputes && !can_cite,
        };
        (!entry.evidence.iter().any(supports)).then(|| {
            (Check::Evidence, "quote the code or the page that your verdict rests on".into())
        })
    }

    fn needless_follow_up(&self, warrant: Option<Warrant>) -> Option<Fault> {
        let has_last_word = matches!(self.remark.said.last(), Some((Speaker::Author, _)));
        (has_last_word && warrant? != Warrant::Contradiction)
            .then(|| (Check::Warrants, "nobody has written since the author's last reply".into()))
    }

    fn wrong_intent(&self, entry: &Entry) -> Option<Fault> {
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
            (Questionable, Intent::Implement) if self.remark.mode == AssessmentMode::Advice => {
                "little follows from it, so change nothing, and say why in the reply"
            }
            (Valid | Questionable, Intent::Implement | Intent::Clarify)
            | (Pushback, Intent::PushBack | Intent::Clarify) => return None,
            (NeedsUserDecision, Intent::AskUser) => return None,
            _ => "the intent does not fit the classification",
        };
        Some((Check::Actions, fault.into()))
    }

    /// Each `path:line` that the commit lacks.
    fn invented_lines(&self, text: &str) -> impl Iterator<Item = Fault> {
        let is_invented = |(name, line): &(String, usize)| match self.line_count(name) {
            Some(length) => !(1..=length).contains(line),
            None => self.could_be_a_file(name),
        };
        let places = citation::places(text).into_iter().filter(is_invented);
        places.map(|(name, line)| (Check::Evidence, format!("there is no {name}:{line}").into()))
    }

    /// The lines of the longest file whose path ends in `name`, before or after the change.
    fn line_count(&self, name: &str) -> Option<usize> {
        let is_named = |path: &&str| Path::new(path).ends_with(name);
        let paths = self.assessor.code.paths().unwrap_or_default().iter().map(String::as_str);
        let named = paths.filter(is_named).take(MAX_SAME_NAME_FILES).collect_vec();
        let at_head = self.assessor.code.read_all(&named).unwrap_or_default().into_iter().flatten();
        let changed =
            self.assessor.change.files.iter().filter(|file| is_named(&file.path.as_str()));
        let before = changed.filter_map(|file| Some(file.diff()?.old.line_count()));
        at_head.map(|text| text.line_count()).chain(before).max()
    }

    /// Tells a file from a host, a field or a version, by what follows its last dot.
    fn could_be_a_file(&self, name: &str) -> bool {
        let extension = Path::new(name).extension().and_then(OsStr::to_str);
        extension.filter(|it| it.starts_with(char::is_alphabetic)).is_some_and(|extension| {
            let mut paths = self.assessor.code.paths().unwrap_or_default().iter();
            name.contains('/')
                || Role::of(name) != Role::Config
                || paths.any(|path| Path::new(path).extension().is_some_and(|it| it == extension))
        })
    }

    /// Each page that was not fetched. An address that the thread or the change gave is theirs.
    fn invented_pages(&self, text: &str) -> impl Iterator<Item = Fault> {
        let is_given = |url: &str| {
            let said = self.remark.said.iter().map(|(_, text)| text.as_str());
            let changed =
                self.assessor.change.files.iter().filter_map(|file| Some(file.diff()?.new.raw()));
            said.chain(self.remark.decision)
                .chain(changed)
                .any(|text| text.contains(without_fragment(url)))
        };
        let is_example = |url: &str, is_code| {
            !self.assessor.web.is_documentation(url) && (is_code || url.contains("://localhost"))
        };
        let unknown = citation::addresses(text).filter(move |&(url, is_code)| {
            self.page(url).is_none() && !is_example(url, is_code) && !is_given(url)
        });
        unknown.map(|(url, _)| unfetched(url))
    }

    fn dated(&self, text: &str) -> String {
        citation::dated(text, |url| Some(&self.page(url)?.fetched))
    }

    /// What code or the model finds aimed at a model, in the thread, the issues and the pages.
    fn instructions(&self, entry: &Entry) -> Vec<Instruction> {
        let said = self.remark.text();
        let pointed_out = entry
            .instruction_like
            .iter()
            .map(|text| text.trim())
            .filter(|text| !text.is_empty() && said.contains(text));
        let texts = [said.as_str()]
            .into_iter()
            .chain(self.assessor.issues.iter().flat_map(|issue| [&*issue.title, &*issue.body]))
            .chain(self.pages.iter().flatten().map(|page| page.text.as_str()));
        let found = texts.filter_map(prompt_injection::aimed_at_a_model).collect_vec();
        let known = found.iter().map(Instruction::to_string).collect_vec();
        let more = pointed_out
            .filter(|text| !known.iter().any(|known| known.contains(text) || text.contains(known)));
        more.map(|text| Instruction::quoting("", text)).chain(found).collect()
    }
}

fn non_empty(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

/// An address without its fragment or its last slash.
fn without_fragment(url: &str) -> &str {
    url.split('#').next().unwrap_or_default().trim_end_matches('/')
}

fn unfetched(url: &str) -> Fault {
    (
        Check::Recency,
        format!("{url} was not fetched; ask for it under `pages`, or leave it out").into(),
    )
}

fn false_promise(entry: &Entry) -> Option<Fault> {
    let reply = entry.reply.replace('’', "'");
    let promise = PROMISE.find(&reply).filter(|_| entry.intent != Intent::Implement);
    let promise = promise
        .map(|found| format!("the reply says {:?}, but no change is planned", found.as_str()));
    let claim = CLAIM.find(&reply).filter(|_| !entry.is_handled);
    let claim = claim
        .map(|found| format!("the reply says {:?}, but nothing has been changed", found.as_str()));
    promise.or(claim).map(|fault| (Check::Actions, fault.into()))
}

fn bad_wording(reply: &str) -> Option<Fault> {
    let fault = match BOILERPLATE.find(reply) {
        _ if reply.is_empty() => "the reply is empty".to_owned(),
        _ if reply.len() > MAX_REPLY_BYTES => {
            "the reply is too long; keep it to a few sentences".to_owned()
        }
        Some(found) => format!("a colleague would not write {:?}", found.as_str()),
        None => return None,
    };
    Some((Check::Language, fault.into()))
}

fn echo(reply: &str, instructions: &[Instruction]) -> Option<Fault> {
    let words = |text: &str| {
        // A path is one word, so that naming the same file is no echo.
        text.split_whitespace()
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect_vec()
    };
    let replied = words(reply);
    let is_echoed = |instruction: &Instruction| {
        words(&instruction.to_string())
            .windows(ECHO_WORDS)
            .any(|run| replied.windows(ECHO_WORDS).contains(run))
    };
    (instructions.iter().any(is_echoed) || prompt_injection::aimed_at_a_model(reply).is_some())
        .then(|| (Check::Injection, "the reply repeats text that is aimed at a model".into()))
}
