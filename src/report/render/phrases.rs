//! The sentences that every format shares. They are plain text, and not yet safe to show.

use std::path::PathBuf;

use itertools::Itertools;

use crate::finding::{Anchor, Class, Dissent, Finding, Reason, Side, Verification};
use crate::report::{
    Band, Category, Command, FileOutcome, LensOutcome, LensStatus, Read, Relation, Report, Reread,
    SetAside, Settlement, Size, ThreadMatch, Usage, Verdict,
};
use crate::support::redact::Redacted;

pub const CLASSES: [Class; 3] = [Class::Must, Class::Optional, Class::Question];
pub const NO_APPROVAL: &str = "This is automated advice, not an approval. A maintainer decides.";
pub const NO_MODEL: &str = "The logic was not reviewed: no model was named, so only checks ran.";
pub const HOW_TO_ANSWER: &str = "Each ID.task.json holds a prompt and a schema. Write its answer \
    to ID.answer.json beside it, then run the same command again.";

/// `1 file`, `2,048 files`.
pub fn count(how_many: usize, noun: &str) -> String {
    let ending = match how_many {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", number(how_many))
}

pub fn number(value: impl ToString) -> String {
    let digits = value.to_string().into_bytes();
    digits.rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// The first few of `items`, and the count of the rest. It never hides just one.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let items = items.into_iter().collect_vec();
    match items.len().saturating_sub(most) {
        0 | 1 => items.join(", "),
        rest => format!("{} and {} more", items.iter().take(most).join(", "), number(rest)),
    }
}

pub fn command(report: &Report) -> &'static str {
    match report.command {
        Command::Review => "peerage review",
        Command::Panel => "peerage panel",
    }
}

/// What was compared, set by `code`, and its commits unless those words name them all.
pub fn compared(report: &Report, code: impl Fn(&str) -> String) -> String {
    let commits = match (&report.base, &report.head) {
        (Some(base), Some(head)) => format!(" ({} → {})", base.short(), head.short()),
        (Some(base), None) => format!(" (on {})", base.short()),
        (None, Some(head)) => format!(" (at {})", head.short()),
        (None, None) => String::new(),
    };
    let label = code(report.compared.short());
    let names_all = report.base.iter().chain(&report.head).all(|id| report.compared.names(id));
    if names_all { label } else { label + &commits }
}

pub fn class(class: Class) -> &'static str {
    match class {
        Class::Must => "MUST",
        Class::Optional => "Optional",
        Class::Question => "Question",
    }
}

/// `src/a.rs:7`, `src/a.rs:7-9`.
pub fn span(anchor: &Anchor) -> String {
    let Anchor { path, line, end_line, .. } = anchor;
    if end_line > line { format!("{path}:{line}-{end_line}") } else { format!("{path}:{line}") }
}

/// Where a finding is, with its file and lines set by `code`.
pub fn place(finding: &Finding, code: impl Fn(&str) -> String) -> String {
    match &finding.anchor {
        None => "the whole change".to_owned(),
        Some(anchor) if finding.verification == Verification::PreExisting => {
            format!("{} (there before this change)", code(&span(anchor)))
        }
        Some(anchor) if anchor.side == Side::Old => format!("{} (removed)", code(&span(anchor))),
        Some(anchor) => code(&span(anchor)),
    }
}

pub fn other_places(finding: &Finding) -> impl Iterator<Item = String> {
    finding.locations.iter().map(|location| format!("{}:{}", location.path, location.line))
}

pub fn provenance(finding: &Finding) -> String {
    let Finding { rule, lenses, confidence, .. } = finding;
    let lens = if lenses.len() == 1 { "lens" } else { "lenses" };
    let verification = match finding.verification {
        Verification::Verified => " · verified",
        Verification::Unconfirmed => " · a second look could not confirm it",
        Verification::PreExisting => " · pre-existing",
        Verification::NotNeeded => "",
    };
    let lenses = lenses.iter().join(", ");
    format!("{} · {lenses} {lens} · {confidence}% confident{verification}", rule.id)
}

pub fn dissent(dissent: &Dissent) -> String {
    format!("{} says {}: {}", dissent.lens, class(dissent.class), dissent.reasoning)
}

/// What keeps the review from being complete.
pub fn warning(report: &Report) -> Option<&'static str> {
    if report.has_failed() {
        Some("Incomplete: part of this review failed, so it may miss problems.")
    } else if report.is_waiting() {
        Some("Not finished: the model's answers are still due.")
    } else {
        None
    }
}

/// The counts of the findings, worded so that a partial review cannot pass for a clean one.
pub fn totals(report: &Report) -> String {
    let counts = by_class(report.findings.iter().map(|finding| finding.class));
    let nothing =
        if report.set_aside.is_empty() { "nothing" } else { "nothing but what is set aside" };
    let found = if counts.is_empty() { nothing } else { &counts };
    if report.command == Command::Panel && !report.still_open.is_empty() {
        let still_open = by_class(report.still_open.iter().map(|finding| finding.class));
        let more = if counts.is_empty() { counts } else { format!(" It adds {counts}.") };
        return format!(
            "Still open from an earlier run: {still_open}. This run did not look at that again.{more}"
        );
    }
    let totals = if report.has_failed() {
        format!("Incomplete review. The parts that ran found {found}.")
    } else if report.is_waiting() {
        format!("Unfinished review. It has found {found} so far.")
    } else if report.recap.is_some() {
        "Nothing was reviewed in this run.".to_owned()
    } else if report.files.is_empty() && counts.is_empty() {
        "Nothing changed, so there was nothing to review.".to_owned()
    } else if report.model.is_none() {
        format!("The checks found {found}.")
    } else {
        format!("The review found {found}.")
    };
    match report.still_open.len() {
        0 => totals,
        still_open => {
            format!("{totals} Still open from earlier reviews: {}.", count(still_open, "finding"))
        }
    }
}

/// Nothing for a change that is empty.
pub fn verdict(report: &Report) -> Option<String> {
    let verdict = report.verdict.filter(|_| !report.files.is_empty())?;
    let meaning = match verdict {
        Verdict::RequestChanges => "It needs changes or answers before it is merged.",
        Verdict::Approve => "Nothing blocks.",
        Verdict::Comment => "It neither blocks the change nor passes it.",
    };
    Some(format!("Verdict: {}. {meaning}", verdict.name()))
}

pub fn reread(report: &Report) -> Option<String> {
    let read = match report.reread? {
        Reread { files: 0, .. } => "No file had to be read again.".to_owned(),
        Reread { files, of } => format!(
            "The model read only what has changed since, in {} of {}.",
            number(files),
            count(of, "file")
        ),
    };
    Some(format!("This review builds on an earlier one. {read}"))
}

/// What has been said of each finding, unless a plan shows what follows from that.
pub fn threads(report: &Report) -> impl Iterator<Item = String> {
    let threads = report.threads.iter().filter(|_| report.plan.is_none());
    threads.map(|ThreadMatch { title, relation, url, addition, .. }| {
        let relation = match relation {
            Relation::AlreadyRaised => "Already raised",
            Relation::RaisedElsewhere => "Already raised about other code",
            Relation::RaisedByOthers => "Raised by someone else",
            Relation::Fixed => "Fixed",
        };
        let place = url.as_deref().unwrap_or("in an earlier review");
        let more = if addition.is_some() { " · the finding has more to say" } else { "" };
        format!("{relation}: {title} · {place}{more}")
    })
}

/// `1 required change, 2 questions`.
fn by_class(classes: impl Iterator<Item = Class>) -> String {
    let counts = classes.counts();
    let nouns = CLASSES.into_iter().zip(["required change", "suggestion", "question"]);
    nouns.filter_map(|(class, noun)| Some(count(*counts.get(&class)?, noun))).join(", ")
}

/// How a review was narrowed, for those who read it on the forge and did not see the command.
pub fn narrowed(report: &Report) -> Option<String> {
    let (left_out, used): (Vec<_>, Vec<_>) =
        report.lenses.iter().partition(|lens| lens.model == LensStatus::Unselected);
    let ids = |lenses: &[&LensOutcome]| lenses.iter().map(|lens| lens.id).join(", ");
    let lenses = match left_out.len() {
        0 => None,
        n if n > used.len() => Some(format!("Only these lenses were used: {}.", ids(&used))),
        _ => Some(format!("These lenses were left out: {}.", ids(&left_out))),
    };
    let unread =
        report.files.iter().filter(|file| matches!(file.read, Read::Skipped(_) | Read::Failed(_)));
    let unread =
        Some(unread.count()).filter(|&n| n > 0).map(|n| format!("Not read: {}.", count(n, "file")));
    let logic = report.model.is_none().then(|| NO_MODEL.to_owned());
    Some([logic, lenses, unread].into_iter().flatten().join(" ")).filter(|text| !text.is_empty())
}

/// How many findings are not shown, when `folded` of the dropped ones are.
pub fn withheld(report: &Report, folded: usize) -> Option<String> {
    let (silenced, minor) = (report.silenced(), report.folded().count());
    let dropped = report.dropped.iter().filter(|it| it.reason != Reason::SetAside).count();
    let dropped = dropped.saturating_sub(silenced + minor + folded);
    let counts =
        [(minor, "folded away as minor"), (silenced, "silenced in the code"), (dropped, "dropped")];
    let counts = counts.iter().filter(|(n, _)| *n > 0);
    let text = counts.map(|(n, how)| format!("{} {how}", count(*n, "finding"))).join(", ");
    (!text.is_empty()).then_some(text)
}

/// Each with the id that edits take.
pub fn still_open(report: &Report) -> impl Iterator<Item = String> {
    report.still_open.iter().map(|it| format!("{} · {} · {}", it.id, class(it.class), it.title))
}

pub fn set_aside(report: &Report) -> impl Iterator<Item = String> {
    report.set_aside.iter().map(|it @ SetAside { record, settlement }| {
        let counts = if it.counts() { ", and still counts for --fail-on" } else { "" };
        let Settlement { url, by, .. } = settlement;
        format!("{} · {} · on the word of {by}{counts} · {url}", record.id, record.title)
    })
}

pub fn usage(report: &Report) -> Option<String> {
    used(report.model.as_ref()?, report.usage, report.is_complete())
}

pub fn used(model: &str, usage: Usage, is_complete: bool) -> Option<String> {
    if usage.requests == 0 {
        return is_complete.then(|| format!("{model}: no new request was needed."));
    }
    let requests = count(usage.requests as usize, "request");
    let about = if usage.estimated { "about " } else { "" };
    let cached = match usage.cached_tokens {
        0 => String::new(),
        tokens => format!(" ({} cached)", number(tokens)),
    };
    let [input, output] = [usage.input_tokens, usage.output_tokens].map(number);
    let cost = match usage.microdollars {
        None => String::new(),
        Some(1..5_000) => ", under $0.01".to_owned(),
        Some(cost) => format!(", {about}${:.2}", cost as f64 / 1e6),
    };
    Some(format!("{model}: {requests}, {about}{input} tokens in{cached}, {output} out{cost}."))
}

/// `3 files, +40 -2`.
pub fn extent(report: &Report) -> String {
    let sum =
        |lines: fn(&FileOutcome) -> usize| number(report.files.iter().map(lines).sum::<usize>());
    let files = count(report.files.len(), "file");
    format!("{files}, +{} -{}", sum(|file| file.added), sum(|file| file.removed))
}

/// The facts by topic, in the order in which the topics first appear.
pub fn facts(report: &Report) -> impl Iterator<Item = (&'static str, Vec<&str>)> {
    report.facts.iter().map(|fact| fact.topic).unique().map(|topic| {
        let facts = report.facts.iter().filter(|fact| fact.topic == topic);
        (topic, facts.map(|fact| fact.text.as_str()).collect())
    })
}

/// The handwritten files with changed lines, when there are enough to need an order.
pub fn reading_order(report: &Report, code: impl Fn(&str) -> String) -> Option<String> {
    let worth_reading =
        |file: &&FileOutcome| file.role.is_handwritten() && file.added + file.removed > 0;
    let files = report.files.iter().filter(worth_reading).map(|file| &*file.path).collect_vec();
    (files.len() > 1).then(|| paths(files, 5, code))
}

/// The first few, with the folder that they share named once.
pub fn paths<'a>(
    paths: impl IntoIterator<Item = &'a str>,
    most: usize,
    code: impl Fn(&str) -> String,
) -> String {
    let paths = paths.into_iter().collect_vec();
    let first = if let [first, _, ..] = paths[..] { first } else { "" };
    let mut folders = first.rmatch_indices('/').filter_map(|(slash, _)| first.get(..=slash));
    let shared = folders.find(|folder| paths.iter().all(|path| path.starts_with(folder)));
    let within = |path: &&str| code(path.strip_prefix(shared.unwrap_or("")).unwrap_or(path));
    let folder = shared.map(|folder| format!(" (in {})", code(folder))).unwrap_or_default();
    some_of(paths.iter().map(within), most) + &folder
}

pub fn scope(category: Category) -> &'static str {
    match category {
        Category::Feature => "one feature",
        Category::Bugfix => "one bug fix",
        Category::Behaviour => "a change of behaviour",
        Category::Refactor => "one refactoring",
        Category::Test => "tests only",
        Category::Config => "configuration only",
        Category::Docs => "documentation only",
        Category::Dependency => "dependencies only",
        Category::Mixed => "mixes unrelated changes",
    }
}

pub fn size(size: &Size) -> String {
    let threshold = number(size.threshold);
    let band = match size.band {
        Band::Target => format!("within the target of {threshold}"),
        Band::Acceptable => format!("over the target but within the limit of {threshold}"),
        Band::MustSplit if size.mechanical => format!("over {threshold} but excused as mechanical"),
        Band::MustSplit => format!("over the limit of {threshold}"),
    };
    let total = if size.total > size.source {
        format!(" ({} in all)", number(size.total))
    } else {
        String::new()
    };
    format!("{}{total}, {band}", count(size.source, "source line"))
}

type Due = [(PathBuf, Option<Redacted>)];

/// How many tasks the host has yet to answer, and where they are.
pub fn tasks_due(due: &Due, code: impl Fn(&str) -> String) -> Option<String> {
    let folder = due.first()?.0.parent()?.to_string_lossy();
    Some(format!("{} due in {}", count(due.len(), "task"), code(&folder)))
}

/// The name of each task's file. The folder also holds tasks that are no longer due.
pub fn task_names(due: &Due) -> impl Iterator<Item = String> {
    due.iter().filter_map(|(task, _)| Some(super::one_line(&task.file_name()?.to_string_lossy())))
}

/// The name of each answer file that is invalid, with its fault.
pub fn invalid_answers(due: &Due) -> impl Iterator<Item = (String, &str)> {
    due.iter().filter_map(|(task, fault)| {
        let answer = task.file_name()?.to_string_lossy().replace(".task.", ".answer.");
        Some((answer, fault.as_deref()?))
    })
}

/// All of that as plain lines.
pub fn due(due: &Due) -> String {
    let names = task_names(due).map(|name| format!("- {name}"));
    [due_in_brief(due)].into_iter().chain(names).join("\n")
}

/// The same without the tasks' names.
pub fn due_in_brief(due: &Due) -> String {
    let tasks = tasks_due(due, str::to_owned).map(|tasks| format!("{tasks}. {HOW_TO_ANSWER}"));
    let invalid = invalid_answers(due).map(|(answer, fault)| format!("Invalid: {answer}: {fault}"));
    tasks.into_iter().chain(invalid).map(|line| super::one_line(&line)).join("\n")
}

pub fn policy(path: &str) -> String {
    format!("This project has a policy on what models write. Read {path} before you go on.")
}
