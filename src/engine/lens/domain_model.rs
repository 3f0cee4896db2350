//! Where a project keeps its domain model, whatever it calls the folders.
//!
//! A folder named `domain` speaks for itself. Any project may have a `core` or a `models`, so those
//! count only beside other signs of such a design, or where the project says that it has one.

mod claims;

use std::cell::RefCell;
use std::collections::HashMap;

pub use claims::ProjectClaims;
use itertools::Itertools;

use crate::checks::{Context, any_word_in, words_of};
use crate::repo::change::{FileChange, Role, folder_of, seems_third_party};
use crate::repo::git;

/// The names of folders that may hold a model, and how many signs each needs beside it.
const FOLDERS: [(usize, &[&str]); 3] = [
    (0, &["domain", "valueobject", "valueobjects"]),
    (2, &["model", "models", "entity", "entities", "aggregate", "aggregates"]),
    (3, &["core", "business", "usecase", "usecases"]),
];
/// How the name of a model's file ends, where a module has no folders.
const FILES: &[&str] = &["model", "models", "entity", "entities", "aggregate", "domain"];

/// Each row is one sign, among the names of folders and files. The first `STRONG_SIGNS` are rare
/// elsewhere.
const SIGNS: [&[&str]; 6] = [
    &["repository", "repositories", "repo"],
    &["usecase", "usecases", "interactor", "interactors"],
    &["aggregateroot", "valueobject", "valueobjects", "domainevent", "domainevents"],
    &["entity", "entities", "aggregate", "aggregates"],
    &["service", "services"],
    OUTER_LAYERS,
];
const STRONG_SIGNS: usize = 3;
pub const OUTER_LAYERS: &[&str] =
    &["application", "infrastructure", "infra", "adapters", "ports", "persistence"];

/// Folders that only group, so that the signs for what is in them may stand further up.
pub const GROUPS: &[&str] = &["src", "lib", "app", "internal", "pkg", "db", "service", "services"];

pub struct DomainModel<'a> {
    /// Of every file, sorted.
    paths: &'a [String],
    pub claims: ProjectClaims,
    signs_by_scope: RefCell<HashMap<&'a str, usize>>,
}

/// The place of a file in the model.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    /// Up to the layer's name: `src/Billing/Domain`, `Shop.Core` or `orders/models.py`.
    pub path: &'a str,
    /// What it is a layer of: `src/Billing`, `Shop` or `orders`.
    pub module: &'a str,
    signs_needed: usize,
}

impl Layer<'_> {
    /// Whether its name alone says what it is.
    pub fn is_evident(self) -> bool {
        self.signs_needed == 0
    }
}

impl<'a> DomainModel<'a> {
    pub fn of(context: &Context<'a>) -> Result<Self, git::Error> {
        let claims = ProjectClaims::read(&context.change.policy)?;
        Ok(Self { paths: context.code.paths()?, claims, signs_by_scope: RefCell::default() })
    }

    /// The outermost layer of the model that `path` is in.
    pub fn layer_of(&self, path: &'a str) -> Option<Layer<'a>> {
        let layers = named_layers(path).filter(|layer| self.is_confirmed(*layer));
        layers.min_by_key(|layer| !layer.is_evident()).filter(|_| is_own_code(path))
    }

    /// The folder or file by which a changed file is part of the model, and whether that is evident.
    pub fn layer_path_of(&self, file: &'a FileChange) -> Option<(&'a str, bool)> {
        let named = self.layer_of(&file.path).map(|layer| (layer.path, layer.is_evident()));
        let stated = || self.claims.folder_with(&file.path);
        let declared =
            || declared_layer(file).filter(|it| self.is_confirmed(*it)).map(|it| it.path);
        named.or_else(|| Some((stated().or_else(declared)?, false)))
    }

    /// The `models` of a client are those of some other system.
    fn is_confirmed(&self, layer: Layer<'a>) -> bool {
        let is_foreign = || any_word_in(layer.module.split('/'), &["clients", "repositories"]);
        let has_signs = || self.signs_around(layer.module) >= layer.signs_needed;
        layer.is_evident() || (!is_foreign() && (self.claims.has_model || has_signs()))
    }

    /// None count without a strong one.
    fn signs_around(&self, module: &'a str) -> usize {
        let mut scope = module;
        while GROUPS.iter().any(|group| scope.rsplit('/').next() == Some(group)) {
            scope = folder_of(scope);
        }
        *self.signs_by_scope.borrow_mut().entry(scope).or_insert_with(|| {
            let from = self.paths.partition_point(|path| path.as_str() < scope);
            let near = self.paths[from..].iter().take_while(|path| path.starts_with(scope));
            let near = near.filter(|path| holds(scope, path)).collect_vec();
            let is_shown = |names: &[&str]| {
                near.iter().any(|path| {
                    let mut parts = path[scope.len()..].split(['/', '.']);
                    parts.any(|part| ends_in_any(part, names).is_some())
                        && Role::of(path) == Role::Source
                        && !seems_third_party(path)
                })
            };
            let (strong, common) = SIGNS.split_at(STRONG_SIGNS);
            match strong.iter().filter(|names| is_shown(names)).count() {
                0 => 0,
                count => count + common.iter().filter(|names| is_shown(names)).count(),
            }
        })
    }
}

/// Dots part the layers in .NET, as in `Shop.Domain/`, and hyphens do in `shop-domain/`.
pub fn holds(module: &str, path: &str) -> bool {
    let is_inside = |rest: &str| module.is_empty() || rest.starts_with(['/', '.', '-']);
    path.strip_prefix(module).is_some_and(is_inside)
}

pub fn is_own_code(path: &str) -> bool {
    !matches!(Role::of(path), Role::Test | Role::Docs | Role::Generated | Role::Data)
        && !seems_third_party(path)
}

/// The layers that the names in `path` suggest, from the outside in.
fn named_layers(path: &str) -> impl Iterator<Item = Layer<'_>> {
    let folder = folder_of(path);
    let mut start = 0;
    let folders = folder.split(['/', '.']).filter_map(move |part| {
        let (at, end) = (start, start + part.len());
        start = end + 1;
        let (signs_needed, stem) = FOLDERS.iter().find_map(|(signs, names)| {
            let stem = ends_in_any(part, names)?;
            // `ViewModels` and `CustomDomain` are no layers.
            let is_apart = stem.is_empty() || stem.ends_with(['-', '_']);
            (is_apart || part.ends_with("Aggregate")).then_some((*signs, stem.len()))
        })?;
        let module = path[..at + stem].trim_end_matches(['/', '.', '-', '_']);
        let module = if part.ends_with("Aggregate") { folder_of(&path[..end]) } else { module };
        let module = module.strip_suffix("/src").unwrap_or(module);
        Some(Layer { path: &path[..end], module, signs_needed })
    });
    let name = path[folder.len()..].trim_start_matches('/');
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let last = stem.rsplit('.').next().unwrap_or_default();
    let is_named = ends_in_any(last, FILES).is_some_and(|it| it.is_empty() || it.ends_with('_'))
        || ends_in_any(last, &["entity", "aggregate"]).is_some();
    folders.chain(is_named.then_some(Layer { path, module: folder, signs_needed: 2 }))
}

/// By the types that the file declares, as in `class Order extends AggregateRoot`.
fn declared_layer(file: &FileChange) -> Option<Layer<'_>> {
    let signs_needed = |line: &str| {
        let words = words_of(line).collect_vec();
        let is = |keywords: &[&str]| words.iter().any(|word| keywords.contains(word));
        let names = |ending| words.iter().any(|word| word.ends_with(ending));
        if !line.starts_with('@') && !is(&["class", "struct", "record", "interface", "trait"]) {
            None
        } else if names("AggregateRoot") || names("ValueObject") {
            Some(0)
        } else {
            let is_port = names("Repository") && is(&["interface", "trait"]);
            (is_port || names("Aggregate")).then_some(3)
        }
    };
    let lines = file.diff()?.new.raw().lines().map(str::trim_start);
    let lines = lines
        .filter(|line| line.starts_with(|first: char| first.is_alphabetic() || first == '@'))
        .filter(|line| {
            ["Aggregate", "ValueObject", "Repository"].iter().any(|it| line.contains(it))
        });
    let signs_needed = lines.filter_map(signs_needed).min()?;
    Some(Layer { path: &file.path, module: folder_of(folder_of(&file.path)), signs_needed })
}

/// What comes before one of `words` at the end of `name`, in any letter case and with any joints.
fn ends_in_any<'n>(name: &'n str, words: &[&str]) -> Option<&'n str> {
    words.iter().find_map(|word| {
        let stem = word.chars().rev().try_fold(name, |rest, letter| {
            let rest = rest.trim_end_matches(['-', '_']);
            rest.strip_suffix(|last: char| last.eq_ignore_ascii_case(&letter))
        })?;
        let starts_a_word = stem.is_empty()
            || stem.ends_with(['-', '_'])
            || name[stem.len()..].starts_with(char::is_uppercase);
        starts_a_word.then_some(stem)
    })
}
