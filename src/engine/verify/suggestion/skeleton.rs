//! Code without its comments and the contents of its strings, in any language. It needs no grammar,
//! so it is only good for comparing two versions of the same lines.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::pattern::pattern;

/// How a language writes comments.
#[derive(Clone, Copy)]
pub struct CommentStyle {
    to_line_end: &'static [&'static str],
    enclosed: &'static [(&'static str, &'static str)],
    /// Whether `'` quotes only one character, and else marks a lifetime, a symbol or a name.
    has_lone_ticks: bool,
}

const STARRED: (&str, &str) = ("/*", "*/");
const ANGLED: (&str, &str) = ("<!--", "-->");
const HASHED: &str = "py pyi rb rake sh bash zsh fish ps1 pl pm r jl ex exs nim cr yml yaml toml mk \
    makefile dockerfile cmake env gitignore bzl bazel gemfile txt";
const SLASHED: &str = "rs go js jsx mjs cjs ts tsx mts cts java kt kts scala swift dart c h cpp cc \
    cxx hpp cs m mm zig groovy gradle proto sol css scss less json jsonc json5";

impl CommentStyle {
    pub fn of(kind: &str) -> Self {
        let is = |kinds: &str| kinds.split(' ').any(|it| it == kind);
        let (to_line_end, enclosed): (&[_], &[_]) = match kind {
            _ if is(HASHED) => (&["#"], &[]),
            _ if is(SLASHED) => (&["//"], &[STARRED]),
            _ if is("sql lua hs elm vhd adb") => (&["--"], &[STARRED, ("{-", "-}")]),
            _ if is("clj cljs edn el lisp scm rkt asm ini cfg") => (&[";", "# "], &[]),
            _ if is("erl hrl tex") => (&["%"], &[]),
            _ if is("ml mli fs pas") => (&["//"], &[("(*", "*)")]),
            _ => (&["//", "#"], &[STARRED, ANGLED]),
        };
        let has_lone_ticks = is("rs scala hs elm ml mli fs clj cljs el lisp scm rkt vhd adb");
        Self { to_line_end, enclosed, has_lone_ticks }
    }
}

pub struct Skeleton {
    /// Each string is `""`, on the line where it starts. A quote that nothing closes stays.
    pub code: String,
    pub comments: Vec<String>,
    /// Whether it ends inside a comment or a string of several lines.
    pub is_open: bool,
}

impl Skeleton {
    pub fn of(text: &str, style: CommentStyle) -> Self {
        let mut skeleton = Self { code: String::new(), comments: Vec::new(), is_open: false };
        let (mut rest, mut previous) = (text, '\n');
        while let Some(next) = rest.chars().next() {
            let length = skeleton.take(rest, previous, style).unwrap_or_else(|| {
                skeleton.code.push(next);
                next.len_utf8()
            });
            let (taken, left) = rest.split_at_checked(length).unwrap_or((rest, ""));
            (rest, previous) = (left, taken.chars().next_back().unwrap_or(next));
        }
        skeleton
    }

    /// The lines that hold code, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = &str> + Clone {
        self.code.lines().map(str::trim).filter(|line| !line.is_empty())
    }

    /// Whether it is one name or literal, and nothing else.
    pub fn is_a_value(&self) -> bool {
        static VALUE: LazyLock<Regex> = pattern!(r#"\A(-?[\w./*-]+|""|\[\]|\{\}|Some\(.*\)),?\z"#);
        VALUE.is_match(self.code.trim())
    }

    /// Takes the comment or string that `rest` starts with, and gives its length.
    fn take(&mut self, rest: &str, previous: char, style: CommentStyle) -> Option<usize> {
        // Inside a word, as in an address or a pattern, these signs start no comment.
        let is_apart = previous.is_whitespace() || ";,{}()".contains(previous);
        let enclosed = style.enclosed.iter().find(|(start, _)| rest.starts_with(start));
        let length = if let Some((start, end)) = enclosed.filter(|_| is_apart) {
            self.enclosed(rest, start, end)
        } else if is_apart && style.to_line_end.iter().any(|start| rest.starts_with(start)) {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            let long = ["\"\"\"", "'''"].into_iter().find(|quote| rest.starts_with(quote));
            let length = match long {
                Some(quote) => self.enclosed(rest, quote, quote),
                None if previous == '\\' => return None,
                None => string_length(rest, style)?,
            };
            self.code += "\"\"";
            return Some(length);
        };
        self.comments.extend(rest.get(..length)?.lines().map(str::to_owned));
        Some(length)
    }

    fn enclosed(&mut self, rest: &str, start: &str, end: &str) -> usize {
        let inner = rest.strip_prefix(start).and_then(|inner| inner.find(end));
        self.is_open = inner.is_none();
        inner.map_or(rest.len(), |inner| start.len() + inner + end.len())
    }
}

/// Of a string that ends on its own line.
fn string_length(rest: &str, style: CommentStyle) -> Option<usize> {
    let mut characters = rest.char_indices().take_while(|(_, character)| *character != '\n');
    let (_, quote) = characters.next().filter(|(_, quote)| "\"'`".contains(*quote))?;
    let is_short = quote == '\'' && style.has_lone_ticks && !rest.starts_with("'\\");
    let mut characters = characters.take(if is_short { 2 } else { usize::MAX });
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Some(at + 1);
        } else if character == '\\' {
            characters.next();
        }
    }
    None
}
