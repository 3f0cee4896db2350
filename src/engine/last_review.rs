//! Builds on the last complete review, so that the readers get only what has changed since.

mod blocks;
mod kept;
mod names;
mod prompt;

use std::collections::{BTreeSet, HashMap};

use blocks::ComparedFile;
use itertools::Itertools;
use names::Names;
use serde::{Deserialize, Serialize};

use super::answer::{Assessment, ProposedSplit};
use super::batch::FileDiff;
use super::{Engine, IncrementalInputs, Outcome};
use crate::engine::conversation;
use crate::finding::{Candidate, Finding};
use crate::repo::change::{Content, Unread};
use crate::repo::prompt::PromptGate;
use crate::report::{Basis, Category, Effort, FileDigests, KeptFinding, Reread, Split};
use crate::support::state::{Collection, Record, digest};

/// The review before the latest is kept too. A rerun builds on that, as the latest did, so that it
/// puts the same questions and the store has every answer.
#[derive(Serialize, Deserialize)]
struct Reviews {
    latest: Basis,
    before: Option<Basis>,
}

impl Record for Reviews {
    const COLLECTION: Collection = Collection::Answers;
    const VERSION: u32 = 1;
}

/// The change as it is now, and the review that this one builds on.
pub struct LastReview {
    inputs: String,
    files: Vec<FileDigests>,
    names: Names,
    pub earlier: Option<EarlierReview>,
}

/// An earlier review, held against the change as it is now.
pub struct EarlierReview {
    basis: Basis,
    /// The files of which nothing is read again.
    unchanged: Vec<String>,
    /// The findings whose code is not read again. They stand unless the editor finds them mended.
    kept: Vec<Candidate>,
    /// The others, which stand only if a reader reports them again.
    reopened: Vec<KeptFinding>,
    lost_names: BTreeSet<String>,
}

impl LastReview {
    /// Also returns what is left to read of `file_diffs`.
    pub fn load<'a>(
        engine: &Engine<'_, 'a>,
        file_diffs: Vec<FileDiff<'a>>,
    ) -> (Self, Vec<FileDiff<'a>>) {
        let IncrementalInputs { inputs, posted, is_from_scratch } = &engine.incremental;
        let (release, models) = (env!("CARGO_PKG_VERSION"), engine.models.identity());
        let this = Self {
            inputs: digest(&[
                release,
                inputs,
                &models,
                &changes_without_lines(engine.context.gate()),
            ])[..16]
                .to_owned(),
            files: file_diffs.iter().map(blocks::digests).collect(),
            names: Names::of(&file_diffs, engine.context.code),
            earlier: None,
        };
        let bases = match engine.models.recall::<Reviews>(&this.inputs) {
            _ if *is_from_scratch => [None, None],
            Some(it) if it.latest.files == this.files => [it.before, None],
            stored => [stored.map(|it| it.latest), posted.clone()],
        };
        let ways =
            bases.into_iter().flatten().filter_map(|it| this.build_on(it, engine, &file_diffs));
        match ways.min_by_key(|(_, due)| due.iter().map(|it| it.lines.len()).sum::<usize>()) {
            Some((earlier, due)) => (Self { earlier: Some(earlier), ..this }, due),
            None => (this, file_diffs),
        }
    }

    /// `None` if everything has to be read.
    fn build_on<'a>(
        &self,
        basis: Basis,
        engine: &Engine<'_, 'a>,
        file_diffs: &[FileDiff<'a>],
    ) -> Option<(EarlierReview, Vec<FileDiff<'a>>)> {
        let now: HashMap<_, _> = self.files.iter().map(|it| (&it.path, it)).collect();
        // An edit that has left the change may be missed anywhere.
        let is_still_there = |file: &FileDigests| {
            now.get(&file.path).is_some_and(|now| blocks::has_edits(now, file))
        };
        if basis.inputs != self.inputs || !basis.files.iter().all(is_still_there) {
            return None;
        }

        let lost_names = self.names.lost(&basis.names);
        // With no editor, only a reader can tell that an edit elsewhere has mended a finding.
        let has_editor = engine.effort != Effort::Low;
        let has_finding = |path: &String| {
            basis.findings.iter().filter_map(|it| it.at.as_ref()).any(|at| at.path == *path)
        };
        let before: HashMap<_, _> = basis.files.iter().map(|it| (&it.path, it)).collect();
        let compared = file_diffs.iter().zip(&self.files).map(|(file_diff, now)| {
            let is_due =
                names::uses_any(file_diff, &lost_names) || !has_editor && has_finding(&now.path);
            let before = before.get(&now.path).copied().filter(|_| !is_due);
            ComparedFile::new(file_diff, now, before, engine.context.code)
        });
        let compared = compared.collect_vec();
        if compared.iter().all(ComparedFile::is_all_new) {
            return None;
        }

        let (mut kept, mut reopened) = (Vec::new(), Vec::new());
        for finding in &basis.findings {
            match has_editor.then(|| kept::restore(finding, &compared, engine)).flatten() {
                Some(candidate) => kept.push(candidate),
                None => reopened.push(finding.clone()),
            }
        }
        let (due, unchanged): (Vec<_>, Vec<_>) =
            compared.iter().map(|it| it.due().ok_or(it.path().to_owned())).partition_result();
        // With nothing to read there may be no reader, and so nobody to report a finding again.
        (unchanged.len() < compared.len() || reopened.is_empty())
            .then_some((EarlierReview { basis, unchanged, kept, reopened, lost_names }, due))
    }

    /// Adds what the earlier review found to the readers' `candidates`, and to their `outcome`.
    pub fn add_earlier(&self, candidates: &mut Vec<Candidate>, outcome: &mut Outcome) {
        let Some(EarlierReview { basis, unchanged, kept, .. }) = &self.earlier else { return };
        let is_known = |new: &Finding| kept.iter().flatten().any(|old| kept::repeats(new, old));
        candidates.retain(|it| !it.as_ref().is_ok_and(is_known));
        candidates.extend(kept.iter().cloned());

        outcome.read.extend(unchanged.iter().cloned());
        let of = self.files.len();
        outcome.reread = Some(Reread { files: of - unchanged.len(), of });

        // A reader who saw only the new edits can make the judgement stricter, but not milder.
        let Assessment { category, splits, mechanical, overview } = &mut outcome.assessment;
        *overview = std::mem::take(overview).or(&basis.overview);
        if *category != Some(Category::Mixed) {
            *category = basis.category.or(*category);
        }
        *mechanical = basis.mechanical && (*mechanical || unchanged.len() == of);
        if splits.is_empty() {
            let proposed = |Split { goal, paths }| ProposedSplit { goal, paths };
            splits.extend(basis.splits.iter().cloned().map(proposed));
        }
    }

    /// Stores what a complete review read and found, and returns it for the post.
    pub fn save(self, engine: &Engine, outcome: &Outcome) -> Basis {
        let Assessment { category, splits, mechanical, overview } = outcome.assessment.clone();
        let split = |it: ProposedSplit| Split { goal: it.goal, paths: it.paths };
        let latest = Basis {
            inputs: self.inputs,
            files: self.files,
            names: self.names.shared(),
            findings: outcome
                .candidates
                .iter()
                .filter_map(|it| kept::to_stored(it, engine.context.change))
                .collect(),
            category,
            splits: splits.into_iter().map(split).collect(),
            mechanical,
            overview,
        };
        let reviews = Reviews { latest, before: self.earlier.map(|it| it.basis) };
        engine.models.remember(&reviews.latest.inputs, &reviews);
        reviews.latest
    }
}

/// What the readers are told of the change besides its lines: renames, links, data and so on.
fn changes_without_lines(gate: PromptGate) -> String {
    let files = gate.change().files.iter().filter(|it| !it.is_new_and_empty());
    let unread = files.filter_map(|file| match &file.content {
        Content::Lines(_) | Content::Unread(Unread::Binary | Unread::LfsPointer) => None,
        Content::Unread(reason) => {
            Some(digest(&[&file.path, &file.status.key(), &reason.to_string()]))
        }
    });
    unread.chain([conversation::changed_data(gate).render()]).join("\n")
}

#[test]
fn reviews_of_earlier_releases_open() {
    crate::support::state::open_sample::<Reviews>("review-basis");
}
