//! Runs ast-grep rules, ours and a team's alike, on the grammars that we have.

use std::borrow::Cow;
use std::error::Error;
use std::iter::successors;

use ast_grep_config::{CombinedScan, GlobalRules, RuleConfig};
use ast_grep_core::matcher::PatternBuilder;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_core::{AstGrep, NodeMatch, PatternError};
use itertools::Itertools;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tree_sitter::Tree;

use super::language::Language;
use super::outline::parse;
use crate::repo::change::Text;

/// Some matchers recurse, so a deeper tree could overflow the stack.
const MAX_DEPTH: u32 = 500;

pub type SyntaxRule = RuleConfig<Grammar>;
pub type SyntaxMatch<'a> = NodeMatch<'a, StrDoc<Grammar>>;

/// One of our languages, as ast-grep sees it.
#[derive(Clone, Copy)]
pub struct Grammar(&'static Language);

impl Grammar {
    /// By any of the names that ast-grep has for it.
    pub fn named(name: &str) -> Option<Self> {
        Language::named(name).map(Self)
    }

    pub fn of(path: &str) -> Option<Self> {
        Language::of(path).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Hands `take` each match of `rules` that no `ast-grep-ignore` comment covers. There are
    /// none in a text that cannot be parsed.
    pub fn scan(
        self,
        text: &Text,
        rules: Vec<&SyntaxRule>,
        take: impl FnOnce(&[(&SyntaxRule, &SyntaxMatch)]),
    ) {
        let Some(tree) = parse(&self.get_ts_language(), text).filter(is_shallow) else {
            return;
        };
        let document = AstGrep::doc(StrDoc { src: text.raw().to_owned(), lang: self, tree });
        let scan = CombinedScan::new(rules);
        let by_rule = scan.scan(&document, false).matches;
        let all = by_rule.iter().flat_map(|(rule, found)| found.iter().map(move |it| (*rule, it)));
        take(&all.sorted_by_key(|(rule, it)| (it.range().start, &rule.id)).collect_vec());
    }
}

/// The documents of a YAML file.
pub fn documents(yaml: &str) -> Result<Vec<Value>, String> {
    ast_grep_config::from_multiple(yaml).map_err(|error| error_chain(&error))
}

pub fn compile(document: Value, utilities: &GlobalRules) -> Result<SyntaxRule, String> {
    let rule = serde_json::from_value(document).map_err(|error| error_chain(&error))?;
    RuleConfig::try_from(rule, utilities).map_err(|error| error_chain(&error))
}

/// An error and what led to it, on one line.
pub(super) fn error_chain(error: &(dyn Error + 'static)) -> String {
    let said = successors(Some(error), |error| (*error).source()).map(ToString::to_string);
    said.map(|it| it.lines().next().unwrap_or_default().trim_end_matches('.').to_owned()).join(": ")
}

fn is_shallow(tree: &Tree) -> bool {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    while depth <= MAX_DEPTH {
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return true;
            }
            depth -= 1;
        }
    }
    false
}

impl ast_grep_core::Language for Grammar {
    /// What stands for the `$` of a metavariable, which most grammars allow in no name.
    fn expando_char(&self) -> char {
        match self.name() {
            "java" | "javascript" | "typescript" | "tsx" => '$',
            "c" | "cpp" => '\u{10000}',
            _ => 'µ',
        }
    }

    fn pre_process_pattern<'q>(&self, pattern: &'q str) -> Cow<'q, str> {
        let runs = pattern.chars().dedup_with_count().chain([(0, ' ')]).tuple_windows();
        let respelt = runs.flat_map(|((count, letter), (_, next))| {
            let is_sigil = letter == '$' && (count == 3 || matches!(next, 'A'..='Z' | '_'));
            std::iter::repeat_n(if is_sigil { self.expando_char() } else { letter }, count)
        });
        respelt.collect()
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.get_ts_language().id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.get_ts_language().field_id_for_name(field).map(u16::from)
    }

    fn build_pattern(
        &self,
        builder: &PatternBuilder,
    ) -> Result<ast_grep_core::Pattern, PatternError> {
        builder.build(|source| StrDoc::try_new(source, *self))
    }
}

impl LanguageExt for Grammar {
    fn get_ts_language(&self) -> tree_sitter::Language {
        match self.name() {
            // A pattern has no `<?php`, so the usual grammar would take it for markup.
            "php" => tree_sitter_php::LANGUAGE_PHP_ONLY.into(),
            _ => (self.0.grammar)(),
        }
    }
}

impl<'de> Deserialize<'de> for Grammar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = || Language::names().join(", ");
        Self::named(&name).ok_or_else(|| {
            D::Error::custom(format!("the language `{name}` is not among {}", known()))
        })
    }
}

impl PartialEq for Grammar {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Grammar {}
