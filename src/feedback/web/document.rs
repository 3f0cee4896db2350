//! A page as readable text, and the part of it that is shown.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::support::redact::Redacted;

pub const MAX_SHOWN: usize = 12_000;

const SKIPPED_TAGS: &str =
    "button footer iframe nav noscript script select style svg template title";
/// Their end tags are never left out, so we can tell where a hidden one stops.
const CONTAINERS: &str = "aside div form header section span ul";
const BLOCKS: &str = "article aside blockquote br dd details div dt h1 h2 h3 h4 h5 h6 header hr li \
    main p pre section summary table tr";

#[derive(Serialize, Deserialize)]
pub struct Document {
    url: String,
    text: Redacted,
    /// The line on which the page's own content starts.
    main: usize,
    /// The line that each fragment names.
    anchors: Vec<(String, usize)>,
}

impl Document {
    pub fn from_text(url: &Url, text: &str) -> Self {
        let mut writer = Writer { preformatted: 1, ..Writer::default() };
        writer.write(text);
        writer.finish(url)
    }

    pub fn from_html(url: &Url, html: &str) -> Self {
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let mut writer = Writer::default();
        for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
            match token {
                Token::StartTag(tag) => writer.open(&tag),
                Token::EndTag(tag) => writer.close(&String::from_utf8_lossy(&tag.name)),
                Token::String(text) => writer.write(&String::from_utf8_lossy(&text)),
                _ => {}
            }
        }
        writer.finish(url)
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The URL to cite, and the text from that fragment on, or else from the content's start.
    pub fn part(&self, fragment: &str) -> (String, Redacted) {
        let wanted = percent_decode_str(fragment).decode_utf8_lossy();
        let anchor = self.anchors.iter().find(|(name, _)| *name == wanted);
        let (url, line) = match (anchor, Url::parse(&self.url)) {
            (Some((_, line)), Ok(mut url)) => {
                url.set_fragment(Some(fragment));
                (url.into(), *line)
            }
            _ => (self.url.clone(), self.main),
        };
        let rest = self.text.lines().skip(line).join("\n");
        let (shown, cut) = rest.split_at(rest.floor_char_boundary(MAX_SHOWN));
        let note = if cut.is_empty() { "" } else { "\n[The page goes on.]" };
        (url, format!("{}{note}", shown.trim()).into())
    }
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    line: String,
    main: Option<usize>,
    anchors: Vec<(String, usize)>,
    /// The element that is being left out, and how many of its name are open.
    skipped: Option<(String, usize)>,
    preformatted: usize,
}

impl Writer {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name);
        if let Some((skipped, depth)) = &mut self.skipped {
            *depth += usize::from(*skipped == name && !tag.self_closing);
            return;
        }
        let attribute =
            |name: &str| tag.attributes.get(name.as_bytes()).map(|v| String::from_utf8_lossy(v));
        let role = attribute("role").unwrap_or_default();
        let is_aside = role == "navigation" || attribute("hidden").is_some();
        if is_among(SKIPPED_TAGS, &name) || is_aside && is_among(CONTAINERS, &name) {
            self.skipped = (!tag.self_closing).then(|| (name.into_owned(), 1));
            return;
        }
        self.separate(&name);
        self.preformatted += usize::from(name == "pre");
        if name == "main" || role == "main" {
            self.main.get_or_insert(self.lines.len());
        }
        let anchor = attribute("id").or_else(|| attribute("name").filter(|_| name == "a"));
        let anchor = anchor.filter(|anchor| !anchor.is_empty());
        self.anchors.extend(anchor.map(|anchor| (anchor.into_owned(), self.lines.len())));
    }

    fn close(&mut self, name: &str) {
        if let Some((skipped, depth)) = &mut self.skipped {
            *depth -= usize::from(skipped == name);
            self.skipped.take_if(|(_, depth)| *depth == 0);
            return;
        }
        self.separate(name);
        self.preformatted = self.preformatted.saturating_sub(usize::from(name == "pre"));
    }

    fn separate(&mut self, element: &str) {
        if is_among(BLOCKS, element) && !self.line.is_empty() {
            self.end_line();
        } else if matches!(element, "td" | "th") {
            self.write(" ");
        }
    }

    fn write(&mut self, text: &str) {
        if self.skipped.is_some() {
            return;
        }
        for c in text.chars() {
            match c {
                '\n' if self.preformatted > 0 => self.end_line(),
                ' ' | '\t' if self.preformatted > 0 => self.line.push(c),
                c if c.is_whitespace() && !self.line.is_empty() && !self.line.ends_with(' ') => {
                    self.line.push(' ');
                }
                c if c.is_whitespace() || c.is_control() => {}
                c => self.line.push(c),
            }
        }
    }

    fn end_line(&mut self) {
        self.lines.push(self.line.trim_end().to_owned());
        self.line.clear();
    }

    fn finish(mut self, url: &Url) -> Document {
        self.end_line();
        let (text, main) = (self.lines.join("\n").into(), self.main.unwrap_or_default());
        Document { url: url.to_string(), text, main, anchors: self.anchors }
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').contains(&name)
}
