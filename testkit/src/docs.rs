//! Reads the manual's examples, and keeps its generated pages current.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// Of the repository.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// Checks that the generated file at `path` holds `text`.
#[track_caller]
pub fn assert_current(path: &str, text: &str) {
    let file = root().join(path);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        crate::write(&file, text);
    }
    let is_current = fs::read_to_string(file).is_ok_and(|published| published == text);
    assert!(
        is_current,
        "{path} is stale; run the tests with INSTA_UPDATE=always to write it again"
    );
}

/// The code blocks in this language. An indented one counts as `sh`.
pub fn blocks(markdown: &str, language: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                let named = if let CodeBlockKind::Fenced(name) = &kind { &**name } else { "sh" };
                open = (named == language).then(String::new);
            }
            Event::Text(text) => open.iter_mut().for_each(|block| block.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}
