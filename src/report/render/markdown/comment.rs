//! The panel's report as it is shown on a forge: linked to the code, compared with the last push,
//! and cut to fit. It holds nothing that varies between reruns, such as times or token counts.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::panel::{self, by_lens};
use super::pieces::{self, bullets, folded, header, join, section, warning};
use crate::finding::{Finding, FindingRecord};
use crate::repo::change::{ForgeKind, PullId, Status};
use crate::repo::git::Oid;
use crate::report::Report;
use crate::report::bot_command::disarmed;
use crate::report::marker::{Entry, PanelMarker};
use crate::report::printable::url_path;
use crate::report::render::inert::{self, code_span};
use crate::report::render::phrases;
use crate::support::redact::Redacted;

/// For what is never cut besides the header: headings, counts, and the lines at the end.
const FRAME_BYTES: usize = 2_000;
/// Files that the forge shows rendered, with no lines to point at, unless it is asked not to.
const RENDERED: &str = "md markdown mdx rst adoc asciidoc org textile rdoc pod csv tsv svg ipynb";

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
    let synthesis = room.note(panel::synthesis(report));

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
    let explanation = |finding: &Finding| match threads.get(&finding.id) {
        Some(url) => format!("A review has raised this already, in [this thread]({url})."),
        None => pieces::explanation(finding),
    };
    let entries = still_open_entries(history.still_open(report), earlier);
    // Room is held for these headlines, so that no new suggestion crowds out a required change.
    let held =
        entries.iter().map(|(headline, _)| headline.len() + 2).sum::<usize>().min(room.bytes);
    room.bytes -= held;
    let classes = report.findings.chunk_by(|a, b| a.class == b.class);
    let findings =
        classes.flat_map(|class| room.findings(class.iter(), headline, explanation)).collect_vec();
    room.bytes += held;
    let still_open = room.entries(entries);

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

    let counts = [pieces::counts(report, all_low_confidence.len()), progress(history)].join(" ");
    join([
        header,
        section("Summary", join([counts.trim_end().to_owned(), synthesis, room.left_out_notice()])),
        section(pieces::STILL_OPEN, still_open),
        by_lens(report, &findings),
        discipline,
        section("Fixed", fixed),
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

fn progress(history: &PanelMarker) -> String {
    let Some(since) = &history.since else { return String::new() };
    let since = code_span(&format!("{since:.9}"));
    let (new, fixed) = (history.new.len(), history.fixed.len());
    let at_least = if history.is_partial { "at least " } else { "" };
    format!("Since the push of {since}: {at_least}{new} new, {fixed} fixed.")
}

/// A link to the lines at a commit, which later pushes cannot move.
fn permalink(finding: &Finding, report: &Report, pull: &PullId) -> Option<String> {
    let anchor = finding.anchor.as_ref().filter(|_| !finding.is_only_in_history())?;
    let (commit, path) = match finding.anchor_at_head() {
        Some(anchor) => (report.head.as_ref()?, &anchor.path),
        None => {
            let file = report.files.iter().find(|file| file.path == anchor.path);
            let old_path = match file.map(|file| &file.status) {
                Some(Status::Renamed { from } | Status::Copied { from }) => from,
                _ => &anchor.path,
            };
            (report.base.as_ref()?, old_path)
        }
    };
    let (PullId { kind, forge, repository, .. }, path, first) = (pull, url_path(path), anchor.line);
    let last = if anchor.end_line > first { format!("-L{}", anchor.end_line) } else { "".into() };
    let extension = path.rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default();
    let (page, as_source) = match kind {
        ForgeKind::GitHub => ("blob", "?plain=1"),
        ForgeKind::Gitea => ("src/commit", "?display=source"),
    };
    let plain = if RENDERED.split(' ').any(|it| it == extension) { as_source } else { "" };
    Some(format!("{forge}/{repository}/{page}/{commit}/{path}{plain}#L{first}{last}"))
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
