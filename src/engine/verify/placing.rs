//! Finds the lines that a model's finding is about.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Verifier, try_replacement};
use crate::engine::conversation;
use crate::finding::{Candidate, Class, Dropped, Finding, Kind, Location, Reason, Spot, locate};
use crate::model::{Models, Tier, Unanswered};
use crate::repo::change::{Change, CodeView, Side};
use crate::repo::prompt::{Prompt, text};
use crate::support::redact::Redacted;

const MAX_MENTIONS: usize = 3;
/// A doubtful MUST is worth a call, since the editor may yet confirm it.
const MIN_CONFIDENCE: u8 = 50;
const CODE_TOKENS: usize = 8_000;

/// A model's finding, with the place that it names not yet checked.
#[derive(Clone)]
pub struct Claim {
    pub finding: Finding,
    pub path: Option<String>,
    pub line: Option<usize>,
    pub side: Side,
    pub quote: String,
    pub also: Vec<Mention>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Mention {
    path: String,
    line: usize,
    quote: String,
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    path: String,
    line: Option<usize>,
    side: Side,
    quote: String,
}

pub struct Placed {
    pub candidate: Candidate,
    /// Why a finding that would block has no place. The review is incomplete without it.
    pub failure: Option<Unanswered>,
}

impl Verifier<'_> {
    /// Anchors a claim on the code that it quotes, which models get right more often than numbers.
    /// Where that fails for one that would block, the model is asked again.
    pub fn place(&self, claim: &Claim, models: &Models) -> Placed {
        if let Some(candidate) = self.anchored(claim) {
            return Placed { candidate, failure: None };
        }
        let path = claim.path.as_deref().unwrap_or_default().trim_start_matches("./");
        let finding = claim.finding.clone().at(path, claim.line.unwrap_or(1).max(1));
        let dropped =
            Err(Box::new(Dropped { finding: finding.clone(), reason: Reason::NotInTheCode }));
        if !self.admit(finding).is_ok_and(|finding| self.would_block(&finding)) {
            return Placed { candidate: dropped, failure: None };
        }
        let placed = models.ask(Tier::Main, &self.prompt_for_place(claim)).map(|place: Place| {
            let Place { path, line, side, quote } = place;
            // Its replacement was written for other lines.
            let finding = Finding { replacement: None, ..claim.finding.clone() };
            self.anchored(&Claim { finding, path: Some(path), line, side, quote, ..claim.clone() })
        });
        let failure = match placed {
            Ok(Some(candidate)) => return Placed { candidate, failure: None },
            Ok(None) => Unanswered::Failed(
                format!(
                    "the model reported “{}” in {path}, but could not point to the code; look at that yourself, or ask afresh with `review --force`",
                    claim.finding.title
                )
                .into(),
            ),
            Err(unanswered) => unanswered,
        };
        Placed { candidate: dropped, failure: Some(failure) }
    }

    fn would_block(&self, finding: &Finding) -> bool {
        let cut = self.settings.thresholds.confidence;
        match finding.class {
            Class::Must => {
                finding.rule.kind == Kind::Secret || finding.confidence >= MIN_CONFIDENCE.min(cut)
            }
            Class::Question => self.settings.review.questions_block && finding.confidence >= cut,
            Class::Optional => false,
        }
    }

    /// `None` if the place that it names is not there.
    fn anchored(&self, claim: &Claim) -> Option<Candidate> {
        let Claim { finding, path, line, quote, also, .. } = claim;
        let Some(named) = path else {
            return Some(self.admit(Finding { replacement: None, ..finding.clone() }));
        };
        let paths = meant_paths(self.change, named);
        // A file without lines, such as a binary one, can still be the subject of a finding.
        let is_lineless =
            |path: &&String| self.change.file(path).is_some_and(|it| it.diff().is_none());
        let Some((path, side, spot)) = paths.iter().find_map(|path| self.spot_in(path, claim))
        else {
            let body = format!("`{}`: {}", paths.iter().find(is_lineless)?, finding.body).into();
            return Some(self.admit(Finding { body, replacement: None, ..finding.clone() }));
        };
        // A number alone shows nothing: it may do for a remark on a changed line, but not to block.
        let is_changed = |line| {
            let diff = self.change.file(path).and_then(|file| file.diff());
            diff.is_some_and(|diff| side == Side::Old || diff.is_added(line))
        };
        if quote.trim().is_empty() && (self.would_block(finding) || !line.is_none_or(is_changed)) {
            return None;
        }

        let is_own = |at: &Location| {
            (&*at.path, side) == (path, Side::New) && (spot.line..=spot.end_line).contains(&at.line)
        };
        let others = also.iter().take(MAX_MENTIONS).filter_map(|it| self.mentioned(it));
        let finding = Finding {
            replacement: finding.replacement.clone().filter(|_| spot.is_exact),
            locations: others.filter(|at| !is_own(at)).collect(),
            ..finding.clone()
        };
        Some(self.admit(finding.spanning(path, spot.line, spot.end_line, side)).map(|placed| {
            let tried = self.with_text(path, side, |text| try_replacement(&placed, text)).flatten();
            Finding { replacement: tried.map(Redacted::from), ..placed }
        }))
    }

    /// On the side that the claim names, or else on the other.
    fn spot_in<'p>(&self, path: &'p str, claim: &Claim) -> Option<(&'p str, Side, Spot)> {
        let first_edit = self.change.file(path).and_then(|file| file.diff()?.edits.first());
        let found_on = |side| {
            let edit =
                first_edit.map(|e| if side == Side::Old { e.old.start } else { e.new.start });
            let near = claim.line.filter(|&line| line > 0).or(edit).unwrap_or(1);
            Some((path, side, self.spot(path, side, near, &claim.quote)?))
        };
        let other_side = if claim.side == Side::Old { Side::New } else { Side::Old };
        found_on(claim.side).or_else(|| found_on(other_side))
    }

    /// In the file as the model saw it.
    fn spot(&self, path: &str, side: Side, near: usize, quote: &str) -> Option<Spot> {
        self.with_text(path, side, |text| {
            let Some(view) = CodeView::of(path, text) else { return locate(text, near, quote) };
            let in_view =
                (1..=view.text.line_count()).min_by_key(|&n| view.origin(n).abs_diff(near))?;
            let Some(Spot { line, end_line, .. }) = locate(&view.text, in_view, quote) else {
                // A diff also shows the few rows that it edits.
                return locate(text, near, quote).map(|spot| Spot { is_exact: false, ..spot });
            };
            let line = view.origin(line);
            Some(Spot { line, end_line: view.origin(end_line).max(line), is_exact: false })
        })?
    }

    fn mentioned(&self, Mention { path, line, quote }: &Mention) -> Option<Location> {
        meant_paths(self.change, path).into_iter().find_map(|path| {
            let line = self.spot(&path, Side::New, *line, quote)?.line;
            Some(Location { path, line })
        })
    }

    fn prompt_for_place(&self, Claim { finding, path, line, quote, .. }: &Claim) -> Prompt {
        let (gate, path) = (self.gate(), path.as_deref().unwrap_or_default());
        let meant = meant_paths(self.change, path);
        let files = self.change.diffs().map(|(file, _)| file).filter(|it| it.role.is_handwritten());
        let (named, others): (Vec<_>, Vec<_>) = files.partition(|file| meant.contains(&file.path));
        let task = text![
            text![include_str!("placing.md"), "\n# The change\n\n"],
            text![
                conversation::excerpts(gate, named, CODE_TOKENS),
                "\n",
                conversation::excerpts(gate, others, CODE_TOKENS)
            ],
            text![
                "\n\n# The finding\n\n",
                gate.prose(format!("{}\n{}", finding.title, finding.body)).quoted()
            ],
            text!["\n\nIt names ", gate.path(path), line.map(|line| text![", line ", line])],
            text![", and quotes:\n", gate.prose(&**quote).clipped(2_000).quoted()],
        ];
        Prompt::new("", task).paid_by(["verification"]).shown_as("Placing a finding")
    }
}

/// What a model may mean by a path, the likeliest first: it may copy a diff's `b/`, add a line
/// number, give only the end of a changed file's path, or its name before it was renamed.
fn meant_paths(change: &Change, named: &str) -> Vec<String> {
    let bare = named.trim().trim_matches(['`', '"', '\'']).replace('\\', "/");
    let bare = bare
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')
        .strip_suffix(':')
        .unwrap_or(&bare);
    let bare = bare.trim_start_matches("./").trim_start_matches('/');
    let unprefixed = bare.strip_prefix("a/").or(bare.strip_prefix("b/")).unwrap_or(bare);

    let ending = format!("/{}", unprefixed.to_lowercase());
    let is_alike = |path: &str| {
        let path = format!("/{}", path.to_lowercase());
        path.ends_with(&ending) || (named.starts_with('/') && ending.ends_with(&path))
    };
    let alike =
        change.files.iter().filter(|it| is_alike(&it.path) || it.old_path().is_some_and(is_alike));
    let only = alike.exactly_one().ok().map(|file| file.path.as_str());
    let paths = [named.trim_start_matches("./"), bare, unprefixed].into_iter().chain(only);
    paths.filter(|path| !path.is_empty()).unique().map(str::to_owned).collect()
}
