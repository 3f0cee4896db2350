//! The syntax of unified diffs, as `git diff`, `git format-patch` and `diff -u` write them.

use std::iter::{Peekable, Zip};
use std::ops::RangeFrom;
use std::str::Lines;

use crate::repo::change::limits::MAX_FILE_LINES;
use crate::repo::change::{Side, Status, Unread};

/// Each costs more memory than its few bytes.
const MAX_LINES: usize = 4_000_000;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum ParseError {
    #[error("it has no `diff --git` or `---` and `+++` lines")]
    NoFiles,
    #[error("line {0} is not a hunk header of the form `@@ -1,2 +1,3 @@`")]
    BadHeader(usize),
    #[error("the hunk at line {0} does not have as many lines as its header says")]
    BadLength(usize),
    #[error("the hunk at line {0} overlaps the one before it")]
    OutOfOrder(usize),
    #[error("the file at line {0} has no name, or nothing follows its name")]
    Unfinished(usize),
    #[error("it holds terminal colours, which `--no-color` turns off")]
    Coloured,
    #[error("line {0} starts the combined diff of a merge")]
    Combined(usize),
    #[error("it has over {MAX_LINES} lines")]
    TooLong,
}

#[derive(Debug, Default)]
pub struct Patch {
    /// From the mail headers of `git format-patch`, or empty.
    pub subject: String,
    pub message: String,
    /// Every line outside the diffs, and so the messages of a whole series.
    pub prose: String,
    pub files: Vec<FilePatch>,
}

#[derive(Debug)]
pub struct FilePatch {
    pub path: String,
    pub status: Status,
    /// The old blob's id, perhaps shortened.
    pub old_id: Option<String>,
    pub unread: Option<Unread>,
    pub hunks: Vec<PatchHunk>,
}

#[derive(Debug)]
pub struct PatchHunk {
    old_start: usize,
    new_start: usize,
    /// Each line with the one side that has it, or `None` if both do.
    pub lines: Vec<(Option<Side>, String)>,
}

impl FilePatch {
    pub fn old_path(&self) -> &str {
        self.status.source().unwrap_or(&self.path)
    }
}

impl PatchHunk {
    pub fn start(&self, side: Side) -> usize {
        if side == Side::Old { self.old_start } else { self.new_start }
    }

    /// Lines before a hunk are filled in, so a made-up line number must not cost memory.
    pub fn is_within_limits(&self) -> bool {
        self.old_start.max(self.new_start).max(self.lines.len() / 2) <= MAX_FILE_LINES
    }

    pub fn lines_on(&self, side: Side) -> impl Iterator<Item = &str> {
        let lines = self.lines.iter().filter(move |(only, _)| only.is_none_or(|only| only == side));
        lines.map(|(_, line)| line.as_str())
    }
}

type Cursor<'a> = Peekable<Zip<RangeFrom<usize>, Lines<'a>>>;

pub fn parse(text: &str) -> Result<Patch, ParseError> {
    if text.lines().nth(MAX_LINES).is_some() {
        return Err(ParseError::TooLong);
    }
    // A patch of CRLF files that is then saved with CRLF has two carriage returns a line.
    let text = text.replace("\r\r\n", "\n");
    let mut lines: Cursor = (1..).zip(text.lines()).peekable();
    let (mut files, mut preamble, mut prose) = (Vec::new(), Vec::new(), String::new());
    while let Some(&(number, line)) = lines.peek() {
        if line.starts_with("diff --cc ") || line.starts_with("diff --combined ") {
            return Err(ParseError::Combined(number));
        } else if line.starts_with('\x1b') && line.contains("mdiff --git ") {
            return Err(ParseError::Coloured);
        } else if line.starts_with("diff --git ") || starts_plain_file(&lines) {
            files.push(file(&mut lines, number)?);
        } else if line.starts_with("@@ -") {
            return Err(if files.is_empty() {
                ParseError::NoFiles
            } else {
                ParseError::BadHeader(number)
            });
        } else {
            preamble.extend(files.is_empty().then_some(line));
            prose.extend([line, "\n"]);
            lines.next();
        }
    }
    if files.is_empty() && !text.trim().is_empty() {
        return Err(ParseError::NoFiles);
    }
    let (subject, message) = mail(&preamble).unwrap_or_default();
    Ok(Patch { subject, message, prose, files })
}

fn starts_plain_file(lines: &Cursor) -> bool {
    let mut ahead = lines.clone().map(|(_, line)| line);
    ["--- ", "+++ "].iter().all(|start| ahead.next().is_some_and(|line| line.starts_with(start)))
}

fn mail(preamble: &[&str]) -> Option<(String, String)> {
    let text = preamble.join("\n") + "\n";
    let (headers, body) = text.split_once("\n\n")?;
    let unfolded = headers.replace("\n ", " ");
    let subject = unfolded.lines().find_map(|line| line.strip_prefix("Subject: "))?;
    let untagged = subject.strip_prefix('[').and_then(|rest| Some(rest.split_once("] ")?.1));
    let message: Vec<_> = body.lines().take_while(|line| *line != "---").collect();
    Some((untagged.unwrap_or(subject).to_owned(), message.join("\n").trim().to_owned()))
}

fn file(lines: &mut Cursor, start: usize) -> Result<FilePatch, ParseError> {
    let git_header = lines.next_if(|(_, line)| line.starts_with("diff --git "));
    let mut path = git_header.and_then(|(_, line)| same_path_twice(&line["diff --git ".len()..]));
    let (mut status, mut old_id, mut unread) = (Status::Modified, None, None);
    let (mut old_name, mut needs_hunks) = (None, true);
    while let Some(&(_, line)) = lines.peek() {
        let after = |start| line.strip_prefix(start);
        if let Some(from) = after("rename from ") {
            (status, needs_hunks) = (Status::Renamed { from: unquote(from) }, false);
        } else if let Some(from) = after("copy from ") {
            (status, needs_hunks) = (Status::Copied { from: unquote(from) }, false);
        } else if let Some(to) = after("rename to ").or(after("copy to ")) {
            path = Some(unquote(to));
        } else if let Some(name) = after("--- ") {
            old_name = file_name(name);
        } else if let Some(name) = after("+++ ") {
            let new_name = file_name(name);
            match (&old_name, &new_name) {
                (None, _) => status = Status::Added,
                (_, None) => status = Status::Deleted,
                _ => {}
            }
            (path, needs_hunks) = (path.or_else(|| without_prefix(old_name, new_name)), true);
            lines.next();
            break;
        } else if line.starts_with("Binary files ") || line == "GIT binary patch" {
            (unread, needs_hunks) = (Some(Unread::Binary), false);
        } else if let Some(ids) = after("index ") {
            let id = ids.split("..").next().filter(|id| id.bytes().all(|b| b.is_ascii_hexdigit()));
            old_id = id.map(str::to_owned);
        } else if after("new file mode ").is_some() {
            (status, needs_hunks) = (Status::Added, false);
        } else if after("deleted file mode ").is_some() {
            (status, needs_hunks) = (Status::Deleted, false);
        } else if after("old mode ").or(after("new mode ")).is_some() {
            needs_hunks = false;
        } else if after("similarity index ").or(after("dissimilarity index ")).is_none() {
            break;
        }
        match line
            .rsplit_once(' ')
            .filter(|_| line.starts_with("index ") || line.contains(" mode "))
        {
            Some((_, "120000")) => unread = Some(Unread::Symlink),
            Some((_, "160000")) => unread = Some(Unread::Submodule),
            _ => {}
        }
        lines.next();
    }
    let hunks = hunks(lines)?;
    let path = path.filter(|path| !(path.is_empty() || needs_hunks && hunks.is_empty()));
    Ok(FilePatch {
        path: path.ok_or(ParseError::Unfinished(start))?,
        status,
        old_id,
        unread,
        hunks,
    })
}

fn hunks(lines: &mut Cursor) -> Result<Vec<PatchHunk>, ParseError> {
    let mut hunks = Vec::new();
    let (mut old_end, mut new_end) = (0, 0);
    while let Some((number, header)) = lines.next_if(|(_, line)| line.starts_with("@@")) {
        let [(old_start, mut old_left), (new_start, mut new_left)] =
            ranges(header).ok_or(ParseError::BadHeader(number))?;
        if old_start < old_end || new_start < new_end {
            return Err(ParseError::OutOfOrder(number));
        }
        (old_end, new_end) = (old_start + old_left, new_start + new_left);
        let mut hunk = PatchHunk { old_start, new_start, lines: Vec::new() };
        // The header's counts say where the hunk ends, so content may look like diff syntax.
        while old_left + new_left > 0 {
            let mut chars = lines.next().ok_or(ParseError::BadLength(number))?.1.chars();
            let only = match chars.next() {
                Some('+') if new_left > 0 => Some(Side::New),
                Some('-') if old_left > 0 => Some(Side::Old),
                // Editors strip the space of an empty context line.
                Some(' ') | None if old_left > 0 && new_left > 0 => None,
                Some('\\') => continue,
                _ => return Err(ParseError::BadLength(number)),
            };
            old_left -= usize::from(only != Some(Side::New));
            new_left -= usize::from(only != Some(Side::Old));
            let start = if only == Some(Side::Old) { old_start } else { new_start };
            let bom = if start == 1 { "\u{feff}" } else { "" };
            hunk.lines.push((only, chars.as_str().trim_start_matches(bom).to_owned()));
        }
        lines.next_if(|(_, line)| line.starts_with('\\'));
        let is_content = |line: &str| line.starts_with(['+', '-']) && line.trim_end() != "--";
        if lines.peek().is_some_and(|(_, line)| is_content(line)) && !starts_plain_file(lines) {
            return Err(ParseError::BadLength(number));
        }
        hunks.push(hunk);
    }
    Ok(hunks)
}

/// The first line and the length of each side.
fn ranges(header: &str) -> Option<[(usize, usize); 2]> {
    let (old, new) = header.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        let number = |text: &str| text.parse::<u32>().ok().map(|number| number as usize);
        let (start, length) = (number(start)?, number(length)?);
        // An empty side names the line before it.
        Some((if length == 0 { start + 1 } else { start.max(1) }, length))
    };
    Some([range(old)?, range(new)?])
}

/// The path in `a/PATH b/PATH`. Only its being there twice tells where one with spaces ends.
fn same_path_twice(names: &str) -> Option<String> {
    let (old, new) = names.split_at_checked(names.len() / 2)?;
    let (old, new) = (unquote(old), unquote(new.strip_prefix(' ')?));
    if old == new {
        return Some(new);
    }
    let (old, new) = (old.split_once('/')?.1, new.split_once('/')?.1);
    (old == new).then(|| new.to_owned())
}

/// The name after `---` or `+++`, without the time that `diff -u` adds.
fn file_name(text: &str) -> Option<String> {
    // A tab ends a name that holds spaces. Without one, spaces at the end came from pasting.
    let name = text.split_once('\t').map_or(text.trim_end(), |(name, _)| name);
    Some(unquote(name)).filter(|name| name != "/dev/null")
}

fn without_prefix(old: Option<String>, new: Option<String>) -> Option<String> {
    let name = new.as_ref().or(old.as_ref())?;
    let tail = |name: &String| name.split_once('/').map(|(_, tail)| tail.to_owned());
    let has_prefix = match (&old, &new) {
        (Some(old), Some(new)) => old != new && tail(old) == tail(new),
        _ => name.starts_with("a/") || name.starts_with("b/"),
    };
    Some(tail(name).filter(|_| has_prefix).unwrap_or(name.trim_start_matches("./").to_owned()))
}

/// Undoes the C-style quoting that git gives to unusual names.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.to_owned();
    };
    let mut bytes = quoted.bytes();
    let mut unquoted = Vec::new();
    while let Some(byte) = bytes.next() {
        unquoted.push(match if byte == b'\\' { bytes.next() } else { None } {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                let digits = [first].into_iter().chain(bytes.by_ref().take(2));
                digits.fold(0, |value, digit| value << 3 | digit & 7)
            }
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b'a') => 7,
            Some(b'b') => 8,
            Some(b'v') => 11,
            Some(b'f') => 12,
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&unquoted).into_owned()
}
