//! The lines that are to be replaced, amid the rest of their file.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::skeleton::{CommentStyle, Skeleton};

const MARKDOWN: &str = "md markdown mdx mdc qmd rmd";
const OTHER_PROSE: &str = "rst adoc asciidoc org tex txt text readme license notice changelog";

pub struct Target<'a> {
    pub path: &'a str,
    /// Its extension, or its name if it has none, in lower case.
    kind: String,
    pub content: &'a str,
    /// Whether `content` is more than a patch's hunks.
    pub is_whole: bool,
    pub above: Vec<&'a str>,
    /// Never empty.
    pub old: Vec<&'a str>,
    pub below: Vec<&'a str>,
}

impl<'a> Target<'a> {
    /// `None` for lines that are not there, and for a notebook, which is reviewed by its cells.
    pub fn new(
        path: &'a str,
        content: &'a str,
        is_whole: bool,
        lines: RangeInclusive<usize>,
    ) -> Option<Self> {
        let kind = path.rsplit(['/', '.']).next()?.to_lowercase();
        let all = content.split('\n').collect_vec();
        let (upper, below) = all.split_at_checked(*lines.end())?;
        let (above, old) = upper.split_at_checked(lines.start().checked_sub(1)?)?;
        let (above, old, below) = (above.to_vec(), old.to_vec(), below.to_vec());
        let target = Self { path, kind, content, is_whole, above, old, below };
        (!target.old.is_empty() && !target.is("ipynb")).then_some(target)
    }

    /// Whether the file is of one of these kinds, which spaces separate.
    pub fn is(&self, kinds: &str) -> bool {
        kinds.split(' ').any(|kind| kind == self.kind)
    }

    pub fn is_markdown(&self) -> bool {
        self.is(MARKDOWN)
    }

    pub fn is_prose(&self) -> bool {
        let name = self.path.rsplit('/').next().unwrap_or_default().to_lowercase();
        let is_for_a_tool = ["cmakelists", "requirements", "constraints", "robots"]
            .iter()
            .any(|start| name.starts_with(start) && self.is("txt"));
        self.is_markdown() || self.is(OTHER_PROSE) && !is_for_a_tool
    }

    pub fn old_code(&self) -> String {
        self.old.join("\n")
    }

    /// The file with `new` in the place of the old lines.
    pub fn with(&self, new: &str) -> String {
        self.above.iter().copied().chain([new]).chain(self.below.iter().copied()).join("\n")
    }

    pub fn skeleton(&self, code: &str) -> Skeleton {
        Skeleton::of(code, CommentStyle::of(&self.kind))
    }

    /// Whether `new` starts with the lines above, or ends with those below, as the old did not.
    pub fn is_repeated_by(&self, new: &str) -> bool {
        fn written<'l>(lines: impl Iterator<Item = &'l str>) -> Vec<&'l str> {
            lines.map(str::trim_end).filter(|line| !line.is_empty()).collect()
        }
        let (above, below) =
            (written(self.above.iter().copied()), written(self.below.iter().copied()));
        let overlap = |lines: Vec<&str>| {
            let (starts, ends) = (1..=lines.len(), 0..lines.len());
            let starts = starts.filter_map(|n| lines.get(..n)).filter(|it| above.ends_with(it));
            let ends = ends.filter_map(|n| lines.get(n..)).filter(|it| below.starts_with(it));
            (starts.count(), ends.count())
        };
        let (was, is) = (overlap(written(self.old.iter().copied())), overlap(written(new.lines())));
        is.0 > was.0 || is.1 > was.1
    }
}
