//! A change is read whole if it fits. If not, it is divided along its own references.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

use super::risk::risk;
use crate::checks::words_of;
use crate::engine::conversation::{abridge, file_block, fitting, tokens};
use crate::finding::Anchor;
use crate::repo::change::{Change, Edit, FileChange, Side, Status};
use crate::repo::code::Code;
use crate::repo::prompt::{PromptGate, PromptText};

pub const CONTEXT_LINES: usize = 3;
/// A changed function up to this long is shown whole.
pub const MAX_FUNCTION_LINES: usize = 40;
/// Of a deleted file, the start says enough.
const DELETED_FILE_TOKENS: usize = 1_500;
/// A name that more files define, such as `new`, ties nothing together.
const MAX_DEFINING_FILES: usize = 3;
/// Stands in a diff for the lines that are not read again.
pub const READ_BEFORE: &str = "... (as at the last review)";

#[derive(Clone, Default)]
pub struct Batch<'a> {
    file_diffs: Vec<FileDiff<'a>>,
}

/// A file's diff, or some of one that is too large for a batch.
#[derive(Clone)]
pub struct FileDiff<'a> {
    pub file: &'a FileChange,
    pub lines: Vec<PromptText>,
}

impl<'a> FileDiff<'a> {
    /// All that its file defines.
    pub fn defined_names(&self, code: &Code) -> Vec<String> {
        let outline = code.outline(&self.file.path, Side::New);
        outline.iter().flat_map(|it| &it.definitions).map(|it| it.name.clone()).collect()
    }

    pub fn of(gate: PromptGate, file: &'a FileChange) -> Option<Self> {
        let mut lines = gate.diff(file, window(file, gate.code()))?;
        if file.status == Status::Deleted {
            abridge(&mut lines, DELETED_FILE_TOKENS);
        }
        Some(Self { file, lines })
    }
}

impl<'a> Batch<'a> {
    pub fn files(&self) -> impl Iterator<Item = &'a FileChange> {
        self.file_diffs.iter().map(|file_diff| file_diff.file)
    }

    /// Whether it has the edits of that place's file, or after a push the place itself.
    pub fn shows(&self, at: &Anchor) -> bool {
        self.file_diffs.iter().filter(|file_diff| file_diff.file.path == at.path).any(
            |FileDiff { lines, .. }| {
                lines.iter().all(|line| line.as_str() != READ_BEFORE)
                    || lines.iter().any(|line| number(line, at.side) == Some(at.line))
            },
        )
    }

    /// The changed files that it does not hold, by their roles.
    pub fn others<'c>(&self, change: &'c Change) -> Vec<&'c FileChange> {
        let shown: HashSet<_> = self.files().map(|file| &file.path).collect();
        // A file that the shell has just made for our own output must not change the prompt.
        let is_other = |file: &&FileChange| !shown.contains(&file.path) && !file.is_new_and_empty();
        change.files.iter().filter(is_other).sorted_by_key(|it| it.role).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.files().map(|file| file.path.clone()).collect()
    }

    pub fn text(&self, gate: PromptGate) -> PromptText {
        PromptText::join(
            self.file_diffs.iter().map(|it| file_block(gate, it.file, &it.lines)),
            "\n",
        )
    }

    pub fn tokens(&self) -> usize {
        self.file_diffs.iter().map(|file_diff| tokens(&file_diff.lines)).sum()
    }

    /// The same content in two batches, for a model whose window it overflowed.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let halves = match self.file_diffs.as_slice() {
            [] => return None,
            [FileDiff { lines, .. }] if lines.len() < 20 => return None,
            [FileDiff { file, lines }] => {
                let (first, second) = lines.split_at(lines.len() / 2);
                [first, second].map(|lines| vec![FileDiff { file, lines: lines.to_vec() }])
            }
            file_diffs => {
                let (first, second) = file_diffs.split_at(file_diffs.len() / 2);
                [first.to_vec(), second.to_vec()]
            }
        };
        Some(halves.map(|file_diffs| Self { file_diffs }))
    }
}

/// At least one batch, and the riskiest first.
pub fn divide<'a>(
    gate: PromptGate,
    mut file_diffs: Vec<FileDiff<'a>>,
    max_tokens: usize,
) -> Vec<Batch<'a>> {
    file_diffs.sort_by_key(|it| it.file.role);
    let sizes = file_diffs.iter().map(|file_diff| tokens(&file_diff.lines)).collect_vec();
    if sizes.iter().sum::<usize>() <= max_tokens {
        return vec![Batch { file_diffs }];
    }
    let groups = groups(&sizes, references(&file_diffs, gate.code()), max_tokens).into_iter();
    let groups = groups
        .sorted_by_cached_key(|it| Reverse(it.iter().map(|&n| risk(file_diffs[n].file)).max()));
    // Each with the room that it has left.
    let mut batches = Vec::<(Batch, usize)>::new();
    for group in groups {
        let size: usize = group.iter().map(|&n| sizes[n]).sum();
        let members = group.iter().map(|&n| file_diffs[n].clone());
        match (batches.iter_mut().find(|(_, room)| size <= *room), max_tokens.checked_sub(size)) {
            (Some((batch, room)), _) => {
                batch.file_diffs.extend(members);
                *room -= size;
            }
            (None, Some(room)) => batches.push((Batch { file_diffs: members.collect() }, room)),
            (None, None) => {
                batches.extend(
                    members
                        .flat_map(|file_diff| split_file(&file_diff, max_tokens))
                        .map(|it| (it, 0)),
                );
            }
        }
    }
    batches.into_iter().map(|(batch, _)| batch).collect()
}

/// For each pair of diffs, how many of the names that one defines the other uses.
fn references(file_diffs: &[FileDiff], code: &Code) -> HashMap<(usize, usize), usize> {
    let defined = file_diffs.iter().enumerate().flat_map(|(index, file_diff)| {
        let names = file_diff.defined_names(code).into_iter();
        let stem = file_diff.file.name().split('.').next().unwrap_or_default().to_owned();
        names.chain([stem]).unique().map(move |name| (name, index))
    });
    let mut defined_in = defined.into_group_map();
    defined_in.retain(|name, defined_in| name.len() > 3 && defined_in.len() <= MAX_DEFINING_FILES);
    let uses = file_diffs.iter().enumerate().flat_map(|(user, file_diff)| {
        let lines = file_diff.lines.iter().map(PromptText::as_str);
        let words: HashSet<_> = lines.flat_map(words_of).collect();
        let used = words.into_iter().filter_map(|word| defined_in.get(word)).flatten();
        used.filter(move |&&definer| definer != user)
            .map(move |&definer| (user.min(definer), user.max(definer)))
    });
    uses.counts()
}

/// Joins diffs along their strongest references first, while they fit together. Only a group of
/// one can be too large.
fn groups(
    sizes: &[usize],
    references: HashMap<(usize, usize), usize>,
    max_tokens: usize,
) -> Vec<Vec<usize>> {
    let mut group_of = (0..sizes.len()).collect_vec();
    let mut groups = sizes.iter().enumerate().map(|(n, &size)| (size, vec![n])).collect_vec();
    for ((one, other), _) in
        references.into_iter().sorted_by_key(|&(pair, count)| (Reverse(count), pair))
    {
        let (kept, gone) = (group_of[one].min(group_of[other]), group_of[one].max(group_of[other]));
        if kept != gone && groups[kept].0 + groups[gone].0 <= max_tokens {
            let (size, members) = std::mem::take(&mut groups[gone]);
            members.iter().for_each(|&member| group_of[member] = kept);
            groups[kept].0 += size;
            groups[kept].1.extend(members);
        }
    }
    groups.into_iter().map(|(_, members)| members).filter(|it| !it.is_empty()).collect()
}

/// The lines to show around an edit: its function where we can find one of a readable length.
fn window(file: &FileChange, code: &Code) -> impl Fn(&Edit) -> Range<usize> + use<> {
    let is_new = file.diff().is_none_or(|diff| diff.old.line_count() == 0);
    let outline = (!is_new).then(|| code.outline(&file.path, Side::New)).flatten();
    move |edit| {
        let near = edit.new.start.saturating_sub(CONTEXT_LINES)..edit.new.end + CONTEXT_LINES;
        let functions = [edit.new.start, edit.new.end.saturating_sub(1).max(edit.new.start)]
            .into_iter()
            .filter_map(|line| outline.as_ref()?.enclosing(line))
            .filter(|f| f.is_function && f.lines.clone().count() <= MAX_FUNCTION_LINES);
        functions.fold(near, |it, f| it.start.min(*f.lines.start())..it.end.max(f.lines.end() + 1))
    }
}

/// `None` unless the line of a diff is numbered as on that side.
pub fn number(line: &PromptText, side: Side) -> Option<usize> {
    let signs: &[char] = if side == Side::Old { &['-'] } else { &['+', ' '] };
    line.as_str().split_once('|')?.0.strip_prefix(signs)?.parse().ok()
}

fn split_file<'a>(file_diff: &FileDiff<'a>, max_tokens: usize) -> Vec<Batch<'a>> {
    let (mut rest, mut batches) = (file_diff.lines.as_slice(), Vec::new());
    while !rest.is_empty() {
        let fits = fitting(rest, max_tokens).max(1);
        // A cut between hunks is better than one through a function, if it is not much earlier.
        let gap = rest[..fits].iter().rposition(|line| line.as_str() == "...").map(|gap| gap + 1);
        let end = gap.filter(|&gap| fits < rest.len() && gap > fits / 2).unwrap_or(fits);
        batches.push(Batch {
            file_diffs: vec![FileDiff { file: file_diff.file, lines: rest[..end].to_vec() }],
        });
        rest = &rest[end..];
    }
    batches
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::repo::code::tests::with_code;
    use crate::support::settings::Settings;

    #[test]
    fn a_helper_stays_with_its_callers_wherever_they_are() {
        let filler = "x = 1\n".repeat(100);
        let [helper, caller] =
            ["def round_cents(): pass\n", "round_cents()\n"].map(|it| filler.clone() + it);
        let after = [
            ("a/money.py", &*helper),
            ("b/one.py", &filler),
            ("c/two.py", &filler),
            ("d/cart.py", &caller),
        ];
        with_code(&[], &after, |code| {
            let settings = Settings::default();
            let gate = PromptGate::new(code, &settings);
            let file_diffs = || code.change().files.iter().filter_map(|it| FileDiff::of(gate, it));
            let paths = |tokens| {
                divide(gate, file_diffs().collect(), tokens).iter().map(Batch::paths).collect_vec()
            };
            assert_eq!(paths(10_000).len(), 1);
            assert_eq!(paths(900), [["a/money.py", "d/cart.py"], ["b/one.py", "c/two.py"]]);
        });
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_piece_is_in_one_group_that_fits(
            sizes in prop::collection::vec(1..600_usize, 20),
            references in prop::collection::hash_map((0..20_usize, 0..20_usize), 1..5_usize, 0..40),
        ) {
            let groups = groups(&sizes, references, 1_000);
            prop_assert!(groups.iter().flatten().copied().sorted().eq(0..sizes.len()));
            for group in groups {
                prop_assert!(group.iter().map(|&n| sizes[n]).sum::<usize>() <= 1_000);
            }
        }
    }
}
