//! The panel's report as it is shown on a forge: linked to the code, compared with the last push,
//! and cut to fit. It holds nothing that varies between reruns, such as times or token counts.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::code::{self, permalink};
use super::panel::{self, by_lens};
use super::pieces::{self, bullets, folded, header, join, section, warning};
use super::{guide, notes};
use crate::finding::{Class, Finding, FindingRecord, Severity};
use crate::repo::change::PullId;
use crate::repo::git::Oid;
use crate::report::Report;
use crate::report::bot_command::disarmed;
use crate::report::marker::{Entry, PanelMarker};
use crate::report::render::inert::{self, code_span};
use crate::report::render::phrases;
use crate::support::redact::Redacted;

/// For what is never cut besides the header: headings, counts, and the lines at the end.
const FRAME_BYTES: usize = 4_000;

/// What takes the place of the `earlier` comment, which may be empty, in at most `limit` bytes.
/// A failure is kept before any finding, and a finding before all the rest. `threads` has the
/// address at which a finding has been explained already, by its id.
pub fn comment(
    earlier: &str,
    report: &Report,
    pull: Option<&PullId>,
    history: &PanelMarker,
    threads: &BTreeMap<String, String>,
    limit: usize,
) -> String {
    // The page around it already has the pull request's name and title.
    let header = match (pull, &report.head) {
        (Some(_), Some(head)) => {
            let unread = if report.model.is_none() { " · the logic was not read" } else { "" };
            join([heading(head) + unread, warning(report)])
        }
        _ => header(report),
    };
    let logic = report.model.is_none().then(|| format!("> **{}**", phrases::NO_MODEL));
    let header = join([header].into_iter().chain(logic));
    let mut room =
        ByteBudget { bytes: limit.saturating_sub(header.len() + FRAME_BYTES), ..ByteBudget::NONE };
    let gaps = room.lines(&pieces::not_looked_at(report), limit / 8);
    let opening = room.note(guide::opening(report));
    let synthesis = room.note(panel::synthesis(report));
    let set_aside = room.lines(&panel::set_aside(report), limit / 8);

    let headline = |finding: &Finding| {
        let link = pull.and_then(|pull| permalink(finding, report, pull));
        let linked = |place: &str| match &link {
            Some(link) => format!("[{}]({link})", code_span(place)),
            None => code_span(place),
        };
        let novelty = if history.new.contains(&finding.id) { " · **new**" } else { "" };
        let (badge, title) = (pieces::badge(finding.class), inert::line(&finding.title));
        format!("**{badge}** · **{title}** · {}{novelty}", phrases::place(finding, linked))
    };
    let explanation = |finding: &Finding| {
        let words = match threads.get(&finding.id) {
            Some(url) => format!("Explained in [its thread]({url})"),
            None => pieces::explanation(finding),
        };
        // Only a finding that the marker records can be named in a command.
        let is_recorded = history.findings.iter().any(|it| it.id == finding.id);
        let id = is_recorded.then(|| format!(" · {}", notes::id(&finding.id)));
        join([code::of(finding), words + &id.unwrap_or_default()])
    };
    let entries = still_open_entries(report.still_open.iter(), earlier);
    // Room is held for these headlines, so that no new suggestion crowds out a required change.
    let held =
        entries.iter().map(|(headline, _)| headline.len() + 2).sum::<usize>().min(room.bytes);
    room.bytes -= held;
    let classes = report.findings.chunk_by(|a, b| a.class == b.class);
    let findings =
        classes.flat_map(|class| room.findings(class.iter(), headline, explanation)).collect_vec();
    room.bytes += held;
    let still_open = room.entries(entries);
    let (minor, findings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|(it, _)| is_minor(it));
    let guide = room.note(guide::guide(report));

    let earlier = |title: &str, path: &Option<String>| {
        [inert::line(title)].into_iter().chain(path.as_deref().map(code_span)).join(" · ")
    };
    let fixed = room.note(bullets(history.fixed.iter().map(|it| earlier(&it.title, &it.path))));
    let unsettled = history.unsettled().map(|it| earlier(&it.title, &it.path));
    let unsettled = room.note(bullets(unsettled));
    let obstacles = room.note(pieces::remarks(&report.obstacles));
    let discipline = room.note(panel::discipline(report));
    let all_low_confidence = panel::low_confidence(report);
    let low_confidence = room.findings(all_low_confidence.iter().copied(), headline, explanation);
    let facts = room.note(pieces::facts(report));
    let praise = room.note(pieces::remarks(&report.praise));

    let counts = [phrases::totals(report)].into_iter().chain(progress(history)).join(" ")
        + &pieces::qualifications(report, all_low_confidence.len());
    join([
        header,
        opening,
        section("Summary", join([counts, synthesis, ordered(history), room.left_out_notice()])),
        guide,
        section(pieces::STILL_OPEN, still_open),
        by_lens(report, &findings),
        folded(
            &phrases::count(minor.len(), "minor suggestion"),
            join(minor.into_iter().map(|it| it.1)),
        ),
        discipline,
        section("Fixed", fixed),
        section("Set Aside", set_aside),
        folded("Raised earlier, and neither repeated nor shown to be fixed", unsettled),
        panel::low_confidence_section(
            low_confidence.len(),
            join(low_confidence.into_iter().map(|(_, text)| text)),
        ),
        folded("About the change", join([facts, section("Positive Observations", praise)])),
        section("Obstacles Encountered", obstacles),
        section("Not Looked At", gaps),
        panel::no_approval(),
    ])
}

/// The comment for a head that has no report.
pub fn unreviewed(head: &Oid, reason: &Redacted) -> String {
    const MAX_REASON_CHARS: usize = 2_000;
    join([
        heading(head),
        "> **Not reviewed: nothing in this push has been looked at.**".to_owned(),
        inert::fenced("text", &reason.chars().take(MAX_REASON_CHARS).collect::<String>()),
        "Once that is mended, push again or have a maintainer comment `/peerage review`."
            .to_owned(),
        panel::no_approval(),
    ])
}

/// A forge links a commit's id, unless it is set as code.
fn heading(head: &Oid) -> String {
    format!("## peerage panel · {}", head.short())
}

fn is_minor(finding: &Finding) -> bool {
    (finding.class, finding.severity) == (Class::Optional, Severity::Low)
}

/// Shows whoever asked for this review that it has been made.
fn ordered(history: &PanelMarker) -> String {
    let Some(order) = history.order.as_ref().filter(|it| it.head == history.head) else {
        return String::new();
    };
    let asked = format!("Reviewed afresh, as [{} asked]({})", inert::line(&order.by), order.url);
    match inert::line(&order.focus) {
        focus if focus.is_empty() => format!("{asked}."),
        focus => format!("{asked}: {focus}"),
    }
}

fn progress(history: &PanelMarker) -> Option<String> {
    let since = code_span(&format!("{:.9}", history.since.as_ref()?));
    let (new, fixed) = (history.new.len(), history.fixed.len());
    let at_least = if history.is_partial { "at least " } else { "" };
    Some(format!("Since the push of {since}: {at_least}{new} new, {fixed} fixed."))
}

/// For each record, its headline, and its whole entry if the `earlier` comment has that.
fn still_open_entries<'a>(
    records: impl Iterator<Item = &'a FindingRecord>,
    earlier: &str,
) -> Vec<(String, String)> {
    let entry = |record: &FindingRecord| {
        let start =
            format!("- **{}** · **{}**", pieces::badge(record.class), inert::line(&record.title));
        let headline = [start].into_iter().chain(record.path.as_deref().map(code_span)).join(" · ");
        // Someone may have edited it.
        let whole = Entry::find(earlier, &record.id)
            .map(|entry| Entry { text: disarmed(&entry.text), ..entry }.enclosed(&record.id));
        (headline.clone(), whole.unwrap_or(headline))
    };
    records.map(entry).collect()
}

/// The bytes that are left, and the counts of what found none.
struct ByteBudget {
    bytes: usize,
    lost_findings: usize,
    lost_explanations: usize,
    lost_notes: usize,
}

impl ByteBudget {
    const NONE: Self = Self { bytes: 0, lost_findings: 0, lost_explanations: 0, lost_notes: 0 };

    /// Takes `bytes`, and those of a blank line, if they are left.
    fn take(&mut self, bytes: usize) -> bool {
        self.bytes.checked_sub(bytes + 2).map(|left| self.bytes = left).is_some()
    }

    /// `text`, or nothing.
    fn note(&mut self, text: String) -> String {
        let fits = text.is_empty() || self.take(text.len());
        self.lost_notes += usize::from(!fits);
        if fits { text } else { String::new() }
    }

    /// Those lines of `text` that fit in `share` bytes.
    fn lines(&mut self, text: &str, share: usize) -> String {
        let mut part = Self { bytes: share.min(self.bytes), ..Self::NONE };
        let lines = text.lines().map(|line| part.note(line.to_owned()));
        let kept = lines.filter(|line| !line.is_empty()).join("\n");
        self.lost_notes += part.lost_notes;
        self.note(kept)
    }

    /// Every headline is placed before any explanation, and none after one that was left out.
    fn findings<'a>(
        &mut self,
        findings: impl Iterator<Item = &'a Finding>,
        headline: impl Fn(&Finding) -> String,
        explanation: impl Fn(&Finding) -> String,
    ) -> Vec<(&'a Finding, String)> {
        let listed = findings.filter_map(|finding| {
            let brief = inert::item("- ", &headline(finding));
            let fits = self.lost_findings == 0 && self.take(brief.len());
            self.lost_findings += usize::from(!fits);
            fits.then_some((finding, brief))
        });
        let mut listed = listed.collect_vec();
        for (finding, text) in &mut listed {
            let line = finding.anchor_at_head().map(|at| at.line);
            let whole = inert::item("- ", &join([headline(finding), explanation(finding)]));
            let whole = Entry { line, text: whole }.enclosed(&finding.id);
            match self.take(whole.len().saturating_sub(text.len())) {
                true => *text = whole,
                false => self.lost_explanations += 1,
            }
        }
        listed
    }

    /// Of findings that are written already, each as a headline and whole.
    fn entries(&mut self, entries: Vec<(String, String)>) -> String {
        let total = entries.len();
        let listed =
            entries.into_iter().take_while(|(brief, _)| self.take(brief.len())).collect_vec();
        self.lost_findings += total - listed.len();
        join(listed.into_iter().map(|(brief, whole)| {
            let fits = whole == brief || self.take(whole.len().saturating_sub(brief.len()));
            self.lost_explanations += usize::from(!fits);
            if fits { whole } else { brief }
        }))
    }

    fn left_out_notice(&self) -> String {
        let lost = [
            (self.lost_findings, "finding"),
            (self.lost_explanations, "explanation"),
            (self.lost_notes, "note"),
        ];
        let lost = lost.into_iter().filter(|(count, _)| *count > 0);
        match lost.map(|(count, noun)| phrases::count(count, noun)).join(", ") {
            lost if lost.is_empty() => lost,
            lost => format!("> **Left out to fit: {lost}.** `peerage panel` prints it all."),
        }
    }
}
