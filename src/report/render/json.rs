//! The report as JSON. These types are the published schema, and every field is a promise: they
//! stand apart from the internal ones so that those can change.

mod plan;

use std::borrow::Cow;
use std::path::PathBuf;

use itertools::Itertools;
pub use plan::{Plan, Posting};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{gaps, printable_json};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;
use crate::{finding, report};

pub fn json(report: &report::Report) -> String {
    printable_json(&json_value(report))
}

pub fn json_value(report: &report::Report) -> Value {
    json!(Report::from(report))
}

/// A report that was saved with its plan, as the run that posted it prints it.
pub fn json_once_posted(mut saved: Value, ledger: &[report::Posting]) -> String {
    if let Some(fields) = saved.as_object_mut() {
        fields.insert("usage".into(), json!(Usage::default()));
        fields.insert("ledger".into(), json!(ledger.iter().map(Posting::from).collect_vec()));
    }
    printable_json(&saved)
}

/// The result of `peerage review` and `peerage panel`. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage report")]
pub struct Report<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    /// A failure makes it `incomplete`, even while host answers are due.
    status: Status,
    /// Whether `status` is `complete`. It is for a review by checks alone, too.
    complete: bool,
    /// The full id of the commit that the old side was read from.
    base: Option<&'a str>,
    /// The full id of the reviewed commit. Null for a work tree or a patch.
    head: Option<&'a str>,
    /// What the change does, in a model's words. Markdown.
    overview: Option<&'a str>,
    /// The panel's synthesis, or what a `review` that read no code did instead. Markdown.
    summary: Option<&'a str>,
    /// `APPROVE`, `REQUEST_CHANGES` or `COMMENT`, as the findings have it. Null for `panel`, while
    /// tasks are due, and for a `review` that was stopped or only weighed replies.
    verdict: Option<&'static str>,
    /// Null unless this review built on an earlier one.
    reread: Option<Reread>,
    /// Every changed file, in reading order.
    files: Vec<File<'a>>,
    lenses: Vec<Lens>,
    /// Worst first.
    findings: Vec<Finding<'a>>,
    /// The findings of earlier reviews that are still open, though not among `findings`.
    standing: Vec<Standing<'a>>,
    /// The findings that the conversation has settled. Only `panel` fills it.
    set_aside: Vec<SetAside<'a>>,
    /// What has been said of the findings on the pull request. Only `review` fills it.
    threads: Vec<ThreadMatch<'a>>,
    /// Minor points of a model's that are not shown with the findings, the best first.
    folded: Vec<Finding<'a>>,
    dropped: Vec<Dropped<'a>>,
    /// How many of `dropped` a comment in the code silenced.
    silenced: usize,
    facts: Vec<Fact<'a>>,
    discipline: Discipline<'a>,
    praise: Vec<&'a str>,
    obstacles: Vec<&'a str>,
    /// The tasks that the host has yet to answer.
    tasks: Vec<Task<'a>>,
    usage: Usage,
    /// What `review --post` would write, or wrote.
    plan: Option<Plan<'a>>,
    /// What became of each write.
    ledger: Vec<Posting<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    Incomplete,
    Waiting,
}

impl Status {
    pub fn of(has_failed: bool, is_waiting: bool) -> Self {
        match (has_failed, is_waiting) {
            (true, _) => Self::Incomplete,
            (false, true) => Self::Waiting,
            (false, false) => Self::Complete,
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct File<'a> {
    path: &'a str,
    /// Whether checks or a model read it.
    reviewed: bool,
    /// Why no model read it. Null if one did.
    reason: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Lens {
    id: &'static str,
    checks: Half,
    model: Half,
    /// Why either half was skipped or failed.
    reason: Option<String>,
}

/// How a lens's checks, or its model, ended. `none` means that the lens has no such half.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Half {
    Ran,
    Skipped,
    Failed,
    None,
}

#[derive(Serialize, JsonSchema)]
pub struct Finding<'a> {
    /// It stays the same when the finding is reworded or its lines move.
    id: &'a str,
    rule: &'a str,
    lenses: Vec<&'static str>,
    class: Class,
    severity: finding::Severity,
    /// That it is true.
    #[schemars(range(max = 100))]
    confidence: u8,
    /// Whether the editor tried to refute it, and found it true.
    verified: bool,
    /// Whether the problem was there before the change. If so, it is optional.
    pre_existing: bool,
    /// Null for a finding about the whole change, as are `line` and `end_line`.
    path: Option<&'a str>,
    line: Option<usize>,
    end_line: Option<usize>,
    /// `old` when the lines were removed, and are counted in the base's file.
    side: finding::Side,
    title: &'a str,
    /// Markdown, as are `why` and `fix`.
    body: &'a str,
    why: Option<&'a str>,
    fix: Option<&'a str>,
    /// Code that can take the place of the lines from `line` to `end_line`.
    suggestion: Option<&'a str>,
    citation: Option<&'a str>,
    /// Every place that it is about, its own first.
    locations: Vec<Location<'a>>,
    /// The lenses that raised the same point with another class.
    dissent: Vec<Dissent<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Class {
    Must,
    Optional,
    Question,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
struct Location<'a> {
    path: &'a str,
    line: usize,
}

#[derive(Serialize, JsonSchema)]
struct Dissent<'a> {
    lens: &'static str,
    class: Class,
    reasoning: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct Standing<'a> {
    id: &'a str,
    class: Class,
    title: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct SetAside<'a> {
    #[serde(flatten)]
    finding: Standing<'a>,
    /// The login on whose word it was set aside.
    by: &'a str,
    /// The comment that settled it.
    url: &'a str,
    /// Whether it still counts for `--fail-on`.
    counts: bool,
}

#[derive(Serialize, JsonSchema)]
struct Reread {
    /// How many files the model read again, wholly or in part.
    files: usize,
    /// How many it would have read with nothing to build on.
    of: usize,
}

#[derive(Serialize, JsonSchema)]
struct ThreadMatch<'a> {
    /// The id of one of `findings`, unless it is fixed.
    finding: &'a str,
    title: &'a str,
    relation: report::Relation,
    /// The thread's first comment. Null if it was said in a review's body.
    url: Option<&'a str>,
    /// What the finding has that someone else's thread lacks. Markdown.
    addition: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Dropped<'a> {
    #[serde(flatten)]
    finding: Finding<'a>,
    reason: String,
}

#[derive(Serialize, JsonSchema)]
struct Fact<'a> {
    lens: &'static str,
    topic: &'static str,
    text: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct Discipline<'a> {
    /// Null unless a model judged it.
    scope: Option<Scope>,
    size: Option<Size>,
    /// The smaller changes that this one could become, in the order in which to land them.
    splits: Vec<Split<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Scope {
    pass: bool,
    category: report::Category,
}

#[derive(Serialize, JsonSchema)]
struct Size {
    pass: bool,
    /// Additions plus deletions, in every file.
    total: usize,
    /// The part of `total` in source files, which decides the band.
    source: usize,
    band: report::Band,
    /// Whether it is excused, being mechanical and described as such.
    mechanical: bool,
}

#[derive(Serialize, JsonSchema)]
struct Split<'a> {
    goal: &'a str,
    paths: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct Task<'a> {
    /// An `ID.task.json`, to be answered in `ID.answer.json` beside it.
    path: Cow<'a, str>,
    /// What is wrong with the answer that is there. Null if there is none.
    fault: Option<&'a str>,
}

/// Answers from the store are not counted, except the host's.
#[derive(Default, Serialize, JsonSchema)]
pub struct Usage {
    requests: u64,
    /// Every token sent, the cached ones among them.
    input_tokens: u64,
    cached_tokens: u64,
    output_tokens: u64,
    /// Whether some tokens were counted from the length of the text, because no server gave their number.
    estimated: bool,
    /// In US dollars. Null unless the provider reports it or `--model-price` is set.
    cost: Option<f64>,
}

impl<'a> From<&'a report::Report> for Report<'a> {
    fn from(report: &'a report::Report) -> Self {
        let dropped = |it: &'a finding::Dropped| Dropped {
            finding: (&it.finding).into(),
            reason: it.reason.to_string(),
        };
        let standing = |it: &'a finding::FindingRecord| Standing {
            id: &it.id,
            class: it.class.into(),
            title: &it.title,
        };
        let set_aside = |it: &'a report::SetAside| SetAside {
            finding: standing(&it.record),
            by: &it.settlement.by,
            url: &it.settlement.url,
            counts: it.counts(),
        };
        let thread = |it: &'a report::ThreadMatch| ThreadMatch {
            finding: &it.finding,
            title: &it.title,
            relation: it.relation,
            url: it.url.as_deref(),
            addition: it.addition.as_deref(),
        };
        let fact = |it: &'a report::Fact| Fact { lens: it.lens, topic: it.topic, text: &it.text };

        Self {
            version: 1,
            status: Status::of(report.has_failed(), report.is_waiting()),
            complete: report.is_complete(),
            base: report.base.as_ref().map(Oid::as_str),
            head: report.head.as_ref().map(Oid::as_str),
            overview: report.overview.overview.as_deref(),
            summary: report.recap.as_deref().or(report.synthesis.as_deref()),
            verdict: report.verdict.map(report::Verdict::name),
            reread: report.reread.map(|it| Reread { files: it.files, of: it.of }),
            files: report.files.iter().map_into().collect(),
            lenses: report.lenses.iter().map_into().collect(),
            findings: report.findings.iter().map_into().collect(),
            standing: report.still_open.iter().map(standing).collect(),
            set_aside: report.set_aside.iter().map(set_aside).collect(),
            threads: report.threads.iter().map(thread).collect(),
            folded: report.folded().map_into().collect(),
            dropped: report
                .dropped
                .iter()
                .filter(|it| it.reason != finding::Reason::Folded)
                .map(dropped)
                .collect(),
            silenced: report.silenced(),
            facts: report.facts.iter().map(fact).collect(),
            discipline: (&report.discipline).into(),
            praise: report.praise.iter().map(|text| text.as_str()).collect(),
            obstacles: report.obstacles.iter().map(|text| text.as_str()).collect(),
            tasks: report.due.iter().map_into().collect(),
            usage: report.usage.into(),
            plan: report.plan.as_ref().map(Into::into),
            ledger: report.ledger.iter().map_into().collect(),
        }
    }
}

impl<'a> From<&'a report::FileOutcome> for File<'a> {
    fn from(file: &'a report::FileOutcome) -> Self {
        use report::Read;
        let (reviewed, reason) = match &file.read {
            Read::ByModel => (true, None),
            Read::ByChecks(reason) => (true, Some(reason.as_str())),
            Read::NothingToRead(reason) | Read::Skipped(reason) | Read::Failed(reason) => {
                (false, Some(reason.as_str()))
            }
        };
        Self { path: &file.path, reviewed, reason }
    }
}

impl From<&report::LensOutcome> for Lens {
    fn from(lens: &report::LensOutcome) -> Self {
        use report::LensStatus;
        let halves = [&lens.checks, &lens.model];
        let [checks, model] = halves.map(|half| match half {
            LensStatus::Ran => Half::Ran,
            LensStatus::None => Half::None,
            LensStatus::NotApplicable(_)
            | LensStatus::Skipped(_)
            | LensStatus::NoModel
            | LensStatus::Unselected
            | LensStatus::Waiting => Half::Skipped,
            LensStatus::Failed(_) => Half::Failed,
        });
        let reason = halves.into_iter().filter_map(gaps::reason).dedup().join("; ");
        Self { id: lens.id, checks, model, reason: Some(reason).filter(|it| !it.is_empty()) }
    }
}

impl<'a> From<&'a finding::Finding> for Finding<'a> {
    fn from(finding: &'a finding::Finding) -> Self {
        let anchor = finding.anchor.as_ref();
        let own = anchor.map(|at| Location { path: &at.path, line: at.line });
        let others = finding.locations.iter().map(|at| Location { path: &at.path, line: at.line });
        let dissent = |it: &'a finding::Dissent| Dissent {
            lens: it.lens,
            class: it.class.into(),
            reasoning: &it.reasoning,
        };
        Self {
            id: &finding.id,
            rule: &finding.rule.id,
            lenses: finding.lenses.iter().copied().collect(),
            class: finding.class.into(),
            severity: finding.severity,
            confidence: finding.confidence,
            verified: finding.verification == finding::Verification::Verified,
            pre_existing: finding.verification == finding::Verification::PreExisting,
            path: finding.path(),
            line: anchor.map(|at| at.line),
            end_line: anchor.map(|at| at.end_line),
            side: anchor.map(|at| at.side).unwrap_or_default(),
            title: &finding.title,
            body: &finding.body,
            why: finding.why.as_deref(),
            fix: finding.fix.as_deref(),
            suggestion: finding.replacement.as_deref(),
            citation: finding.citation.as_deref(),
            locations: own.into_iter().chain(others).unique().collect(),
            dissent: finding.dissent.iter().map(dissent).collect(),
        }
    }
}

impl<'a> From<&'a (PathBuf, Option<Redacted>)> for Task<'a> {
    fn from((path, fault): &'a (PathBuf, Option<Redacted>)) -> Self {
        Self { path: path.to_string_lossy(), fault: fault.as_deref() }
    }
}

impl From<report::Usage> for Usage {
    fn from(usage: report::Usage) -> Self {
        let report::Usage {
            requests, input_tokens, cached_tokens, output_tokens, estimated, ..
        } = usage;
        let cost = usage.microdollars.map(|cost| cost as f64 / 1e6);
        Self { requests, input_tokens, cached_tokens, output_tokens, estimated, cost }
    }
}

impl From<finding::Class> for Class {
    fn from(class: finding::Class) -> Self {
        match class {
            finding::Class::Must => Self::Must,
            finding::Class::Optional => Self::Optional,
            finding::Class::Question => Self::Question,
        }
    }
}

impl<'a> From<&'a report::Discipline> for Discipline<'a> {
    fn from(report::Discipline { scope, size, splits }: &'a report::Discipline) -> Self {
        Self {
            scope: scope.map(|category| Scope { pass: category.passes(), category }),
            size: size.as_ref().map(|it| {
                let report::Size { total, source, band, mechanical, .. } = *it;
                Size { pass: it.passes(), total, source, band, mechanical }
            }),
            splits: splits.iter().map(|it| Split { goal: &it.goal, paths: &it.paths }).collect(),
        }
    }
}
