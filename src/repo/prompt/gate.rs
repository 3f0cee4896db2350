//! The one way into a prompt. It keeps back ignored and filtered files, summarises data, and masks
//! secrets.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use aho_corasick::{AhoCorasick, MatchKind};
use itertools::Itertools;

use super::{PromptText, text};
use crate::repo::change::{
    Change, CodeView, Content, Diff, Edit, FileChange, Line, MAX_LINE_BYTES, Role, Text, data,
    file_name,
};
use crate::repo::code::Code;
use crate::repo::git::{self, Tree};
use crate::support::redact::Redacted;
use crate::support::settings::Settings;

/// A shorter line of an ignored file, such as `return None`, stands in every other file too.
const MIN_DISTINCTIVE_BYTES: usize = 12;
const MAX_NAMED_FILES: usize = 50;

#[derive(Clone, Copy)]
pub struct PromptGate<'a> {
    code: &'a Code<'a>,
    settings: &'a Settings,
}

/// What a model may see of a file.
pub enum FileView {
    /// With their numbers. In a notebook, several lines may share one.
    Lines(Vec<(usize, PromptText)>),
    /// Words that stand in for its content: a summary of data, or why it is kept back.
    Notice(PromptText),
    Missing,
}

impl<'a> PromptGate<'a> {
    pub fn new(code: &'a Code<'a>, settings: &'a Settings) -> Self {
        Self { code, settings }
    }

    /// For finding things. To show what is found, ask the gate for its lines.
    pub fn code(self) -> &'a Code<'a> {
        self.code
    }

    pub fn change(self) -> &'a Change {
        self.code.change()
    }

    pub fn settings(self) -> &'a Settings {
        self.settings
    }

    /// Whether a model may be told of this file.
    pub fn admits(self, path: &str) -> bool {
        !self.settings.keeps_from_model(path)
    }

    /// The paths that a model may be told of, sorted.
    pub fn paths(self) -> Result<impl Iterator<Item = &'a String>, git::Error> {
        Ok(self.code.paths()?.iter().filter(move |path| self.admits(path)))
    }

    /// The `wanted` lines of a file of the reviewed version.
    pub fn file(self, path: &str, wanted: RangeInclusive<usize>) -> Result<FileView, git::Error> {
        let path = path.trim_start_matches("./");
        // Only a path that the tree lists is read, since `a//b` or a link would get past a pattern.
        if self.code.paths()?.binary_search_by(|listed| listed.as_str().cmp(path)).is_err() {
            return Ok(FileView::Missing);
        }
        let changed = self.change().file(path);
        let notice = match changed.map(|file| (file, &file.content)) {
            _ if !self.admits(path) => IGNORED.into(),
            _ if self.code.is_link(path)? => {
                "This is a symbolic link, which is not followed.".into()
            }
            Some((file, _)) if file.is_kept_back() => FILTERED.into(),
            Some((file, Content::Lines(diff))) if file.role == Role::Data => {
                self.summary(file, &diff.new)
            }
            _ => {
                let Some(text) = self.code.read(path)? else { return Ok(FileView::Missing) };
                return Ok(match changed.and_then(FileChange::diff) {
                    Some(_) => FileView::Lines(lines_of(path, &text, wanted)),
                    None => self.text(path, &text, wanted),
                });
            }
        };
        Ok(FileView::Notice(notice))
    }

    /// What was read from `path` on the side that the change cannot alter, such as a rule file.
    pub fn policy_text(self, path: &str, text: &Text) -> Result<Option<PromptText>, git::Error> {
        // `CLAUDE.md` is often a link to `AGENTS.md`, so links are followed, and both ends judged.
        let real = self.change().policy.real_path(path)?.filter(|_| self.admits(path));
        Ok(real
            .and_then(|real| self.text(&real, &text.clone().at(&real), 1..=usize::MAX).content()))
    }

    /// The `wanted` lines of a version of the file at `path` that git holds.
    pub fn text(self, path: &str, text: &Text, wanted: RangeInclusive<usize>) -> FileView {
        if !self.admits(path) {
            FileView::Notice(IGNORED.into())
        } else if data::is_committed_data(path, text) {
            FileView::Notice(self.prose(data::summary(path, text)))
        } else {
            FileView::Lines(lines_of(path, text, wanted))
        }
    }

    /// A file's edits, each with the unchanged lines in its `window`, and `...` between hunks.
    /// Every line has its sign and number, so that none can pass for our own markup.
    pub fn diff(
        self,
        file: &FileChange,
        window: impl Fn(&Edit) -> Range<usize>,
    ) -> Option<Vec<PromptText>> {
        let diff = file.diff().filter(|_| self.admits(&file.path))?;
        if file.role == Role::Data {
            let latest = if diff.new.line_count() == 0 { &diff.old } else { &diff.new };
            let (added, removed) = (diff.added().count(), diff.removed().count());
            let extent = text![" Lines added: ", added, ", removed: ", removed, "."];
            return Some(vec![text![self.summary(file, latest), extent]]);
        }
        let Some([old, new]) = CodeView::of_both(file) else {
            return Some(diff_lines(diff, window, |number| number, |number| number));
        };
        let code = Diff::between(old.text.clone(), new.text.clone());
        Some(match code.edits.is_empty() {
            true => vec!["(Only its data or outputs change, and they are not shown.)".into()],
            false => {
                diff_lines(&code, window, |number| old.origin(number), |number| new.origin(number))
            }
        })
    }

    /// The lines of a hunk that a forge quotes from some version of the file at `path`.
    pub fn hunk(self, path: &str, hunk: &str) -> Option<Vec<PromptText>> {
        let sign =
            |line: &str| ["+", "-", " "].into_iter().find(|it| line.starts_with(it)).unwrap_or("");
        // Without its signs it is masked as the file would be.
        let text =
            Text::new(&hunk.lines().map(|line| &line[sign(line).len()..]).join("\n")).at(path);
        let role = self.change().file(path).map_or(Role::of(path), |file| file.role);
        let is_code = role != Role::Data && CodeView::of(path, &text).is_none();
        let lines =
            hunk.lines().zip(1..).map(|(raw, number)| text![sign(raw), line(&text, number)]);
        (is_code && self.admits(path)).then(|| lines.collect())
    }

    /// Words from anywhere else: a description, a comment, a commit, a page, a log, a finding.
    /// Where they name an ignored file, as a traceback does, the lines of that file are taken out.
    pub fn prose(self, words: impl Into<Redacted>) -> PromptText {
        self.prose_about("", words)
    }

    /// Like [`Self::prose`], for words that may quote the file at `path` without naming it.
    pub fn prose_about(self, path: &str, words: impl Into<Redacted>) -> PromptText {
        let words = words.into();
        let shown = PromptText::masked(&words, words.marks().iter().cloned());
        let Some(ignored) = self.ignored_lines(&[path, &words]) else { return shown };
        let (mut kept, mut done) = (PromptText::default(), 0);
        for found in ignored.find_iter(shown.as_str()) {
            kept.push(text![shown.slice(done..found.start()), "[a line of an ignored file]"]);
            done = found.end();
        }
        text![kept, shown.slice(done..words.len())]
    }

    /// A path, an id or a name, kept on one line.
    pub fn name(self, name: &str) -> PromptText {
        let name = Redacted::from(name);
        PromptText::masked(&name.escape_debug().to_string().replace("\\'", "'"), []).clipped(1_000)
    }

    /// A path in double quotes.
    pub fn path(self, path: &str) -> PromptText {
        text!["\"", self.name(path), "\""]
    }

    fn summary(self, file: &FileChange, text: &Text) -> PromptText {
        match file.is_untracked {
            true => "Untracked data, which is not shown.".into(),
            false => self.prose(data::summary(&file.path, text)),
        }
    }

    /// Finds the lines of the ignored files that `texts` name. `None` if they name none.
    fn ignored_lines(self, texts: &[&str]) -> Option<AhoCorasick> {
        if !self.settings.keeps_any_from_model() {
            return None;
        }
        let is_in_path = |c: char| c.is_alphanumeric() || "._-/@+".contains(c);
        let words = texts.iter().flat_map(|text| text.split(|c| !is_in_path(c)));
        let words = words.map(|word| word.trim_end_matches('.').trim_start_matches("./"));
        let named = words.filter(|word| word.contains(['.', '/'])).chain(texts.first().copied());
        let named = named.unique().into_group_map_by(|word| file_name(word));
        let is_named = |path: &&String| {
            let ends = |long: &str, short: &str| {
                long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            };
            let mut words = named.get(file_name(path)).into_iter().flatten();
            words.any(|word| ends(word, path) || ends(path, word)) && !self.admits(path)
        };
        let change = self.change();
        let paths = self.code.paths().ok()?.iter().chain(change.files.iter().map(|it| &it.path));
        let paths = paths.filter(is_named).unique().take(MAX_NAMED_FILES).collect_vec();
        let git = change.git.as_ref().filter(|_| !paths.is_empty())?;

        let mut lines = HashSet::new();
        let head = match &change.head {
            Some(head) => Tree::at(git, Some(head)),
            None => Tree::on_disk_or(git, None),
        };
        for tree in [change.base_tree(), head] {
            for bytes in tree.read_all(&paths).ok()?.into_iter().flatten() {
                // The words have been masked, so the file must be too.
                let text = Redacted::from(&*encoding_rs::UTF_8.decode(&bytes).0);
                let distinctive =
                    text.lines().map(str::trim).filter(|it| it.len() >= MIN_DISTINCTIVE_BYTES);
                lines.extend(distinctive.map(str::to_owned));
            }
        }
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(lines).ok()
    }
}

const IGNORED: &str = "The project's settings keep this file from you.";
const FILTERED: &str = "This file has a git filter, so it is kept from you.";

impl FileView {
    /// Each line after its number, or the notice.
    pub fn numbered(self) -> Vec<PromptText> {
        match self {
            Self::Lines(lines) => {
                lines.into_iter().map(|(n, line)| numbered(" ", n, line)).collect()
            }
            Self::Notice(notice) => vec![notice],
            Self::Missing => Vec::new(),
        }
    }

    /// Its lines as one text, if they may be shown.
    pub fn content(self) -> Option<PromptText> {
        match self {
            Self::Lines(lines) => Some(PromptText::join(lines.into_iter().map(|(_, it)| it), "\n")),
            Self::Notice(_) | Self::Missing => None,
        }
    }
}

fn lines_of(path: &str, text: &Text, wanted: RangeInclusive<usize>) -> Vec<(usize, PromptText)> {
    let Some(view) = CodeView::of(path, text) else {
        let numbers = *wanted.start().max(&1)..=text.line_count().min(*wanted.end());
        return numbers.filter_map(|number| Some((number, line(text, number)?))).collect();
    };
    let numbers = (1..=view.text.line_count()).filter(|&n| wanted.contains(&view.origin(n)));
    numbers.filter_map(|n| Some((view.origin(n), line(&view.text, n)?))).collect()
}

fn line(text: &Text, number: usize) -> Option<PromptText> {
    Some(PromptText::masked(text.redacted_line(number)?, text.marks_on(number)))
}

fn numbered(sign: &'static str, number: usize, line: PromptText) -> PromptText {
    text![sign, number, "|", line.clipped(MAX_LINE_BYTES)]
}

fn diff_lines(
    diff: &Diff,
    window: impl Fn(&Edit) -> Range<usize>,
    old_origin: impl Fn(usize) -> usize,
    new_origin: impl Fn(usize) -> usize,
) -> Vec<PromptText> {
    let shown = |it: Line| match it {
        Line::Context(n) => numbered(" ", new_origin(n), line(&diff.new, n).into()),
        Line::Added(n) => numbered("+", new_origin(n), line(&diff.new, n).into()),
        Line::Removed(n) => numbered("-", old_origin(n), line(&diff.old, n).into()),
    };
    let hunks = diff.hunks_within(window).into_iter();
    let hunks = hunks.map(|hunk| hunk.into_iter().map(shown).collect_vec());
    Itertools::intersperse(hunks, vec!["...".into()]).flatten().collect()
}
