//! Where a forge takes a comment: inside the hunks of git's own diff, which may not be ours.

use std::collections::HashMap;
use std::ops::Range;

use super::{Change, Side, patch};

#[derive(Debug, Default)]
pub struct ForgeHunks(HashMap<(String, Side), Vec<Range<usize>>>);

impl ForgeHunks {
    /// The hunks of `paths`. What cannot be read has none, so its findings go into the body.
    pub fn of<'a>(change: &Change, paths: impl Iterator<Item = &'a str>) -> Self {
        let files = paths.filter_map(|path| change.file(path));
        let names: Vec<_> =
            files.flat_map(|file| file.old_path().into_iter().chain([&*file.path])).collect();
        let read = || {
            let (git, base, head) =
                (change.git.as_ref()?, change.base.as_ref()?, change.head.as_ref()?);
            let format =
                ["-p", "-U3", "-M", "--indent-heuristic", "--no-ext-diff", "--no-textconv"];
            let range = [base.as_str(), head.as_str(), "--"];
            let args = [&["diff-tree", "-r"][..], &format, &range, &names].concat();
            patch::parse(&git.call(args).probe()?).ok()
        };
        let mut hunks = HashMap::new();
        for file in (!names.is_empty()).then(read).flatten().unwrap_or_default().files {
            for side in [Side::Old, Side::New] {
                let starts =
                    file.hunks.iter().map(|it| (it.start(side), it.lines_on(side).count()));
                let lines = starts.map(|(start, length)| start..start + length);
                hunks.insert((file.path.clone(), side), lines.collect());
            }
        }
        Self(hunks)
    }

    /// Whether one hunk holds both lines.
    pub fn contains(&self, path: &str, side: Side, line: usize, end_line: usize) -> bool {
        let mut hunks = self.0.get(&(path.to_owned(), side)).into_iter().flatten();
        hunks.any(|hunk| hunk.contains(&line) && hunk.contains(&end_line))
    }
}
