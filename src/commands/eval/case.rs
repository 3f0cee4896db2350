//! The file of cases, and the changes that are made of it.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;

use super::result::{CaseKind, ScoredLabel};
use crate::engine::conversation;
use crate::finding::Anchor;
use crate::repo::change::{self, Change, Side};
use crate::repo::code::Code;
use crate::repo::git::{self, Git, NewFile, Oid, Tree};
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::support::redact::Redacted;
use crate::support::settings::Settings;

const FIX_TOKENS: usize = 4_000;

/// An entry of the file. Unknown fields are the labeller's own notes.
#[derive(Deserialize)]
struct Entry {
    repo: Option<String>,
    pr: Option<u64>,
    base: Option<String>,
    head: Option<String>,
    title: Option<String>,
    description: Option<String>,
    #[serde(default)]
    valid: Vec<Comment>,
    #[serde(default)]
    invalid: Vec<Comment>,
    fix: Option<String>,
    path: Option<String>,
}

#[derive(Deserialize)]
struct Comment {
    path: String,
    #[serde(default)]
    side: LabelSide,
    lines: (usize, usize),
    note: String,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LabelSide {
    #[default]
    #[serde(alias = "right", alias = "RIGHT")]
    New,
    #[serde(alias = "left", alias = "LEFT")]
    Old,
}

pub struct Case {
    pub name: String,
    repo: Option<String>,
    source: Source,
}

enum Source {
    Labelled { base: String, head: String, purpose: [Option<String>; 2], labels: Vec<Label> },
    Fix { commit: String, path: String },
}

/// One change to review, and what is known of it.
pub struct EvalCase {
    pub name: String,
    pub kind: CaseKind,
    pub change: Change,
    pub(super) labels: Vec<Label>,
}

#[derive(Clone)]
pub(super) struct Label {
    pub scored: ScoredLabel,
    /// `None` for a known bug, which may be reported on any line.
    pub place: Option<Anchor>,
    /// All that the judge is told.
    pub text: Redacted,
}

#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    #[error("{0}; it should be a JSON list of cases, as in docs/eval.md")]
    Syntax(String),
    #[error("case {0} needs either `base` and `head`, or `fix` and `path`")]
    Shape(usize),
    #[error("two cases are both `{0}`; remove one")]
    Twice(String),
    #[error("no clone has the commits of `{case}`; clone its repository to {}, or name the folder of clones with --repos", expected.display())]
    NoClone { case: String, expected: PathBuf },
    #[error("`{0}` is no fix that can be reversed: it needs a parent, and must edit its `path`")]
    NoFix(String),
    #[error(transparent)]
    Change(#[from] change::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
}

pub fn read_cases(bytes: &[u8]) -> Result<Vec<Case>, CaseError> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let entries: Vec<Entry> =
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text))
            .map_err(|error| CaseError::Syntax(error.to_string()))?;
    let cases =
        entries.into_iter().zip(1..).map(|(it, nth)| it.into_case().ok_or(CaseError::Shape(nth)));
    let cases: Vec<Case> = cases.try_collect()?;
    match cases.iter().map(|case| &case.name).duplicates().next() {
        Some(name) => Err(CaseError::Twice(name.clone())),
        None => Ok(cases),
    }
}

impl Entry {
    fn into_case(self) -> Option<Case> {
        let short =
            |commit: &str| Oid::parse(commit).map_or(commit.into(), |id| id.short().to_owned());
        let (what, source) = match (self.base, self.head, self.fix, self.path) {
            (Some(base), Some(head), None, _) => {
                let valid = self.valid.into_iter().map(|comment| comment.into_label(true));
                let invalid = self.invalid.into_iter().map(|comment| comment.into_label(false));
                let what = self.pr.map_or(format!("@{}", short(&head)), |pr| format!("#{pr}"));
                let (purpose, labels) =
                    ([self.title, self.description], valid.chain(invalid).collect());
                (what, Source::Labelled { base, head, purpose, labels })
            }
            (None, None, Some(commit), Some(path)) => {
                (format!("@{}:{path}", short(&commit)), Source::Fix { commit, path })
            }
            _ => return None,
        };
        let name = format!("{}{what}", self.repo.as_deref().unwrap_or_default());
        Some(Case { name, repo: self.repo, source })
    }
}

impl Comment {
    fn into_label(self, is_valid: bool) -> Label {
        let Self { path, side, lines: (one, other), note } = self;
        let side = match side {
            LabelSide::New => Side::New,
            LabelSide::Old => Side::Old,
        };
        let (lines, note) = ((one.min(other), one.max(other)), Redacted::from(note));
        let place = Some(Anchor { path: path.clone(), line: lines.0, end_line: lines.1, side });
        let (text, line) = (note.clone(), Some(lines.0));
        Label { scored: ScoredLabel { path, line, note, is_valid, is_found: false }, place, text }
    }
}

impl Case {
    /// The first that has its commit, of `clones/OWNER/NAME`, `clones/NAME` and `here`.
    pub fn find_clone(&self, clones: &Path, here: &Path) -> Result<Git, CaseError> {
        let (Source::Labelled { head: commit, .. } | Source::Fix { commit, .. }) = &self.source;
        let named =
            self.repo.iter().flat_map(|repo| [repo, repo.rsplit('/').next().unwrap_or(repo)]);
        let folders = named.map(|name| clones.join(name)).chain([here.to_owned()]).collect_vec();
        let mut opened = folders.iter().filter_map(|folder| Git::open(folder).ok());
        opened.find(|git| git.resolve(commit).is_some()).ok_or_else(|| CaseError::NoClone {
            case: self.name.clone(),
            expected: folders.first().cloned().unwrap_or_default(),
        })
    }

    /// A labelled change, or a reversed fix and its control. Those are built in `scratch`, so that
    /// nothing is written to the clone.
    pub fn trials(&self, clone: &Git, scratch: &Path) -> Result<Vec<EvalCase>, CaseError> {
        let resolve = |name: &String| {
            clone.resolve(name).ok_or_else(|| change::Error::UnknownRevision(name.clone()))
        };
        // Today's settings, so that a change to them can be measured.
        let policy = |base: &Oid| Tree::on_disk_or(clone, Some(base));
        match &self.source {
            Source::Labelled { base, head, purpose: [title, description], labels } => {
                let (base, head) = (resolve(base)?, resolve(head)?);
                let change = Change::branch(clone, &base, &head, None, policy(&base))?
                    .described(title.as_deref(), description.as_deref());
                let (name, labels) = (self.name.clone(), labels.clone());
                Ok(vec![EvalCase { name, kind: CaseKind::Labelled, change, labels }])
            }
            Source::Fix { commit, path } => {
                let no_fix = || CaseError::NoFix(self.name.clone());
                let fix = clone.log(&["-1", resolve(commit)?.as_str(), "--"])?.pop();
                let fix = fix.ok_or_else(no_fix)?;
                let parent = fix.parents.first().ok_or_else(no_fix)?;
                let content = Tree::at(clone, Some(&fix.id)).read(path)?.ok_or_else(no_fix)?;

                let git = clone.borrowed_by(scratch)?;
                let broken = git.tree_of(parent)?;
                let mode = git.mode_of(parent, path).ok_or_else(no_fix)?;
                let fixed = git.tree_with(&broken, vec![NewFile { path, mode: &mode, content }])?;
                if broken == fixed {
                    return Err(no_fix());
                }
                // History or a telling message would give the answer away.
                let between = |old, new| -> Result<Change, CaseError> {
                    let base = git.anonymous_commit(None, old, "Initial commit")?;
                    let head = git.anonymous_commit(Some(&base), new, &format!("Update {path}"))?;
                    Ok(Change::branch(&git, &base, &head, None, policy(parent))?)
                };
                let (bug, control) = (between(&fixed, &broken)?, between(&broken, &fixed)?);

                let (code, settings) = (Code::new(&control), Settings::default());
                let diff = conversation::excerpts(
                    PromptGate::new(&code, &settings),
                    &control.files,
                    FIX_TOKENS,
                );
                let text = format!("{}\n\n{}\n\n{}", fix.subject, fix.body, diff.as_str()).into();
                let (path, note) = (path.clone(), fix.subject);
                let scored =
                    ScoredLabel { path, line: None, note, is_valid: true, is_found: false };
                let trial = |kind, change, labels| EvalCase {
                    name: self.name.clone(),
                    kind,
                    change,
                    labels,
                };
                Ok(vec![
                    trial(CaseKind::Bug, bug, vec![Label { scored, place: None, text }]),
                    trial(CaseKind::Control, control, Vec::new()),
                ])
            }
        }
    }
}

pub(super) fn author_description(gate: PromptGate) -> PromptText {
    let purpose = &gate.change().purpose;
    let said = text![gate.prose(&purpose.title), "\n\n", gate.prose(&purpose.description)];
    conversation::quoted_section("What the author says of it", said.trimmed())
}
