//! Splits lines of any language into words, strings and signs.

use std::ops::Range;

use crate::support::redact::format::MARK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A string that ends on its line, and its quote.
    Quoted(u8),
    Sign,
    /// A mask of ours.
    Mask,
    Newline,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Of a string, what is between its quotes.
    pub text: &'a str,
    /// Where `text` starts.
    pub start: usize,
    /// Whether a space or the start of the line comes before it.
    pub is_spaced: bool,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_quoted(&self) -> bool {
        matches!(self.kind, Kind::Quoted(_))
    }

    /// Whether it is one of the signs or words of a list that is parted by spaces, in any case.
    /// A line break can be one of the signs.
    pub fn is(&self, list: &str) -> bool {
        !self.is_quoted() && self.reads(list)
    }

    /// Like [`Self::is`], with or without quotes.
    pub fn reads(&self, list: &str) -> bool {
        self.text.len() <= 24 && list.split(' ').any(|it| it.eq_ignore_ascii_case(self.text))
    }
}

/// Signs of several characters, longest first.
const OPERATORS: [&str; 20] = [
    "\"\"\"", "'''", "===", "!==", "||=", "??=", "==", "!=", ":=", "=>", "?=", "+=", "<-", "->",
    "::", "||", "??", "?:", "</", "<<",
];

pub fn tokens(text: &str, region: Range<usize>) -> Vec<Token<'_>> {
    let (text, bytes) = (&text[..region.end], &text.as_bytes()[..region.end]);
    let (mut tokens, mut at, mut is_spaced) = (Vec::new(), region.start, true);
    while let Some(&byte) = bytes.get(at) {
        if matches!(byte, b' ' | b'\t' | b'\r') {
            (at, is_spaced) = (at + 1, true);
            continue;
        }
        let rest = &text[at..];
        let word = rest.bytes().take_while(|&byte| is_in_word(byte)).count();
        let operator = || OPERATORS.iter().find(|it| rest.starts_with(**it)).map(|it| it.len());
        let (kind, length) = match byte {
            b'\n' => (Kind::Newline, 1),
            b'-' if rest.starts_with("->") => (Kind::Sign, 2),
            _ if word > 0 => {
                (Kind::Word, word - usize::from(rest.as_bytes()[word - 1..].starts_with(b"->")))
            }
            b'[' if rest.starts_with(MARK) => {
                let close =
                    rest.bytes().take(80).take_while(|&it| it != b'\n').position(|it| it == b']');
                (Kind::Mask, close.map_or(MARK.len(), |close| close + 1))
            }
            b'\\' if rest[1..].starts_with(['"', '\'', '\\']) => (Kind::Sign, 2),
            b'"' | b'\'' | b'`' if operator().is_none() => {
                let is_apostrophe = !is_spaced && tokens.last().is_some_and(is_no_prefix);
                match (!is_apostrophe).then(|| quoted(rest.as_bytes())).flatten() {
                    Some(length) => (Kind::Quoted(byte), length),
                    None => (Kind::Sign, 1),
                }
            }
            _ => (Kind::Sign, operator().unwrap_or(1)),
        };
        let quote = usize::from(matches!(kind, Kind::Quoted(_)));
        let start = at + quote;
        // `b"…"` is one string.
        if quote == 1
            && let Some(prefix) = tokens.pop_if(|it| !is_spaced && it.is(PREFIXES))
        {
            is_spaced = prefix.is_spaced;
        }
        tokens.push(Token { kind, text: &text[start..at + length - quote], start, is_spaced });
        (at, is_spaced) = (at + length, kind == Kind::Newline);
    }
    tokens
}

const PREFIXES: &str = "b r u f n e l br rb u8 @ $";

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | 0x80..)
}

fn is_no_prefix(token: &Token) -> bool {
    token.kind == Kind::Word && !token.is(PREFIXES) && !token.text.starts_with('-')
}

/// The length of the string that opens `rest`, with its quotes.
fn quoted(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\n' => return None,
            b'\\' if rest.get(at + 1) != Some(&b'\n') => at += 2,
            // A quote before a letter opens a string, so this one closed another.
            quote if quote == rest[0] => {
                return (!rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric))
                    .then_some(at + 1);
            }
            _ => at += 1,
        }
    }
}

/// A string's content without its escapes, and where each of its bytes and its end were.
pub fn unescaped(content: &str) -> (String, Vec<usize>) {
    let (mut plain, mut places) = (String::new(), Vec::new());
    let mut letters = content.char_indices();
    while let Some((at, letter)) = letters.next() {
        let letter = match (letter == '\\').then(|| letters.next()).flatten() {
            None => letter,
            Some((_, 'n')) => '\n',
            Some((_, 'r')) => '\r',
            Some((_, 't')) => '\t',
            Some((_, 'b' | 'f')) => '\u{1}',
            Some((_, 'u')) => {
                let digits = content.get(at + 2..at + 6);
                let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
                code.inspect(|_| _ = letters.nth(3)).and_then(char::from_u32).unwrap_or('u')
            }
            Some((_, escaped)) => escaped,
        };
        plain.push(letter);
        places.resize(plain.len(), at);
    }
    places.push(content.len());
    (plain, places)
}
