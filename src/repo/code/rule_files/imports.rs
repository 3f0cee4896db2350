//! The pages that a rule file takes in by writing `@docs/conventions.md`.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use super::is_rule_file;
use crate::repo::change::{Role, joined};

/// Only prose that is `present` in the repository: `@.env` and `@~/notes.md` bring nothing.
/// A name is looked for in each of `folders`.
pub fn of<'p>(markdown: &str, folders: [&str; 2], present: &'p BTreeSet<String>) -> Vec<&'p str> {
    let is_prose =
        |path: &&str| Role::of(path) == Role::Docs || path.ends_with(".mdc") || is_rule_file(path);
    let resolved =
        |name: String| folders.into_iter().find_map(|folder| present.get(&joined(folder, &name)?));
    let paths = names(markdown).into_iter().filter_map(resolved);
    paths.map(String::as_str).filter(is_prose).collect()
}

/// Code spans and blocks import nothing.
fn names(markdown: &str) -> Vec<String> {
    let (mut names, mut is_in_code) = (Vec::new(), false);
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Text(text) if !is_in_code => {
                let words = text.split_whitespace().map(|word| word.trim_start_matches('('));
                let named = words.filter_map(|word| word.strip_prefix('@')?.split('#').next());
                let named = named.filter(|name| !name.starts_with(['/', '~']));
                let ends_a_clause = ['.', ',', ';', ':', ')', '!', '?'];
                names.extend(named.map(|name| name.trim_end_matches(ends_a_clause).to_owned()));
            }
            _ => {}
        }
    }
    names
}
