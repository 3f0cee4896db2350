//! A linter's results on the changed lines, as findings.

mod wire;

use itertools::Itertools;
use wire::{Level, Log, Outcome, Region, Run};

use super::Imported;
use super::paths::Paths;
use crate::finding::{Class, Finding, IMPORTED, Kind, Rule};
use crate::repo::change::{Change, FileChange, Side, Status};
use crate::support::redact::Redacted;

/// Of one run. More would bury the review.
const MAX_FINDINGS: usize = 100;
const MAX_TITLE_BYTES: usize = 140;
const MAX_TEXT_BYTES: usize = 2_000;

impl Imported {
    pub(super) fn add_sarif(
        &mut self,
        name: &str,
        text: &str,
        paths: &Paths,
        change: &Change,
    ) -> Result<(), String> {
        let mut json = serde_json::Deserializer::from_str(text);
        let log: Log = serde_path_to_error::deserialize(&mut json).map_err(|it| it.to_string())?;
        json.end().map_err(|it| it.to_string())?;
        if log.runs.is_empty() {
            self.obstacles.push(format!("{name} holds no run of any tool.").into());
        }
        log.runs.iter().for_each(|run| self.add_run(name, run, paths, change));
        Ok(())
    }

    fn add_run(&mut self, name: &str, run: &Run, paths: &Paths, change: &Change) {
        let tool = prefix(run);
        let active = run.results.iter().flatten().filter(|it| it.is_active());
        let active = active.map(|it| (it, run.path(it))).collect_vec();
        let meant = paths.resolve(active.iter().filter_map(|(_, path)| path.as_deref()));
        let placed =
            active.iter().filter_map(|(it, path)| Some((*it, *meant.get(path.as_deref()?)?)));
        let in_change = placed.clone().filter_map(|(it, path)| Some((it, change.file(path)?)));
        let findings = in_change.clone().filter_map(|(outcome, file)| {
            let (first, last) = changed_lines(outcome.region(), file)?;
            Some(finding(run, outcome).spanning(&file.path, first, last, Side::New))
        });
        let mut findings = findings.sorted_by_key(|finding| finding.class).collect_vec();

        let (shown, total) = (findings.len(), active.len());
        let fact = match in_change.count() {
            _ if total == 0 => "no results".to_owned(),
            0 => format!("no result is in a changed file ({total} elsewhere)"),
            _ => format!("results on changed lines: {shown} of {total}"),
        };
        self.facts.push(format!("`{tool}`, {fact}").into());

        let paths = active.iter().filter_map(|(_, path)| path.as_deref());
        let stray = paths.filter(|path| !meant.contains_key(path)).min();
        let example = stray.map(|path| format!(", such as `{path}`")).unwrap_or_default();
        let unplaced = total - placed.count();
        let gaps = [
            (!run.has_finished()).then(|| "the tool did not finish".to_owned()),
            (unplaced > 0)
                .then(|| format!("{unplaced} of them fit no one file of the repository{example}")),
            (shown > MAX_FINDINGS).then(|| format!("only the first {MAX_FINDINGS} are shown")),
        ];
        let gaps = gaps.into_iter().flatten().join("; ");
        if gaps.is_empty() {
            self.tools.push(format!("{tool}/"));
        } else {
            self.obstacles
                .push(format!("Results of `{tool}` in {name} are missing: {gaps}.").into());
        }
        findings.truncate(MAX_FINDINGS);
        self.findings.append(&mut findings);
    }
}

/// The tool's name, as the ids of its rules start.
fn prefix(run: &Run) -> String {
    Rule::foreign(run.tool().trim(), Class::Optional, "").id.to_lowercase()
}

/// The first run of added lines in the region. A result on a whole file counts if the file is new.
fn changed_lines(region: Option<&Region>, file: &FileChange) -> Option<(usize, usize)> {
    let diff = file.diff()?;
    let by_offset = |region: &Region| {
        let (at, _) = diff.new.raw().char_indices().nth(region.char_offset?.try_into().ok()?)?;
        Some(diff.new.line_at(at))
    };
    let Some(start) =
        region.and_then(|it| it.start_line.filter(|&line| line > 0).or_else(|| by_offset(it)))
    else {
        return (file.status == Status::Added).then_some((1, 1));
    };
    let end = region.and_then(|it| it.end_line).unwrap_or(start).max(start);
    let mut lines = start..=end.min(diff.new.line_count());
    let first = lines.find(|&line| diff.is_added(line))?;
    Some((first, lines.take_while(|&line| diff.is_added(line)).last().unwrap_or(first)))
}

fn finding(run: &Run, outcome: &Outcome) -> Finding {
    let descriptor = run.rule(outcome);
    let id = outcome.rule_id().or(descriptor.map(|it| &*it.id)).unwrap_or("result");
    let (class, severity) = match run.level(outcome) {
        Level::Error => (Class::Must, "an error"),
        Level::Warning => (Class::Optional, "a warning"),
        Level::Note => (Class::Optional, "a note"),
    };
    let summary = descriptor.and_then(|it| it.short_description.as_ref()?.text.as_deref());
    let summary = shortened(summary.unwrap_or(id), MAX_TITLE_BYTES);
    let rule =
        Rule::foreign(&format!("{}/{id}", prefix(run)), class, &*summary).of_kind(Kind::Imported);

    let message = run.message(outcome).filter(|it| !it.trim().is_empty());
    let message = shortened(&message.unwrap_or(summary), MAX_TEXT_BYTES);
    let title = shortened(message.lines().next().unwrap_or(id), MAX_TITLE_BYTES);
    let rest = if title == message { "" } else { &message };
    let body = format!("Reported by `{}` as {severity}.\n\n{rest}", rule.id);
    let link = descriptor.and_then(|it| it.help_uri.as_deref()).filter(|it| it.starts_with("http"));
    Finding {
        lenses: [IMPORTED].into(),
        fix: outcome.fix().map(|fix| shortened(fix, MAX_TEXT_BYTES).into()),
        citation: link.map(|link| shortened(link, MAX_TEXT_BYTES).into()),
        ..rule.finding(title.trim_end_matches('.'), body.trim_end())
    }
}

/// Secrets are masked first, since half of one would pass.
fn shortened(text: &str, max_bytes: usize) -> String {
    let text = Redacted::from(text.trim());
    match text.len() > max_bytes {
        true => format!("{}…", &text[..text.floor_char_boundary(max_bytes)]),
        false => text.to_string(),
    }
}
