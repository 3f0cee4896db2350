//! The ast-grep rules that a repository keeps.

use std::path::Path;

use ast_grep_config::{DeserializeEnv, GlobalRules, RuleCollection};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;

use super::ast_grep::{Grammar, SyntaxRule, compile, documents, error_chain};
use crate::repo::change::Text;
use crate::repo::git::{self, Tree};
use crate::repo::path::stem;
use crate::support::redact::Redacted;
use crate::support::state::digest;

const FOLDER: &str = ".peerage/rules";
const PROJECT_FILES: [&str; 2] = ["sgconfig.yml", "sgconfig.yaml"];

#[derive(Default)]
pub struct TeamRules {
    files: Vec<(String, RuleCollection<Grammar>)>,
    project: Project,
    /// Of every rule, also those that do not run.
    pub ids: Vec<String>,
    /// The languages of the project's rules that we have no grammar for.
    pub other_languages: Vec<String>,
    pub faults: Vec<RuleFault>,
    /// Of all the files. Empty where there are none.
    pub digest: String,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct RuleFault {
    pub path: String,
    pub cause: Redacted,
}

/// What we use of `sgconfig.yml`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Project {
    rule_dirs: Vec<String>,
    util_dirs: Vec<String>,
}

impl TeamRules {
    pub fn load(tree: &Tree) -> Result<Self, git::Error> {
        Self::read(&tree.paths()?, |paths| Text::read_all(tree, paths))
    }

    /// From a version of the repository that has `paths`. A faulty file is noted and left out.
    pub fn read(
        paths: &[String],
        read_all: impl Fn(&[&str]) -> Result<Vec<Option<Text>>, git::Error>,
    ) -> Result<Self, git::Error> {
        let read = |wanted: &dyn Fn(&str) -> bool| {
            let paths = paths.iter().map(String::as_str).filter(|it| wanted(it)).collect_vec();
            let texts = if paths.is_empty() { Vec::new() } else { read_all(&paths)? };
            let files = paths.into_iter().zip(texts).filter_map(|(path, text)| Some((path, text?)));
            Ok::<_, git::Error>(files.collect_vec())
        };
        let mut this = Self::default();
        for (path, text) in read(&|path| PROJECT_FILES.contains(&path))? {
            let project =
                ast_grep_config::from_str(text.raw()).map_err(|error| error_chain(&error));
            this.project = this.or_record_fault(path, project).unwrap_or_default();
        }
        let files = read(&|path| this.is_read_from(path) && !PROJECT_FILES.contains(&path))?;
        if !files.is_empty() {
            this.digest =
                digest(&files.iter().flat_map(|(path, it)| [*path, it.raw()]).collect_vec());
        }
        let (utilities, rules): (Vec<_>, Vec<_>) =
            files.iter().partition(|(path, _)| is_in(&this.project.util_dirs, path));
        let utilities = this.utilities(&utilities);
        for (path, text) in rules {
            let rules = this.rules_in(path, text, &utilities);
            let file = this.or_record_fault(path, rules).map(|rules| ((*path).to_owned(), rules));
            this.files.extend(file);
        }
        Ok(this)
    }

    /// Whether a file at `path` has, or would have, a say in the rules.
    pub fn is_read_from(&self, path: &str) -> bool {
        let Project { rule_dirs, util_dirs } = &self.project;
        let is_placed = is_in(&[FOLDER], path) || is_in(rule_dirs, path) || is_in(util_dirs, path);
        PROJECT_FILES.contains(&path)
            || (is_placed && (path.ends_with(".yml") || path.ends_with(".yaml")))
    }

    /// The rules that their language, `files` and `ignores` apply to `path`.
    pub fn for_file(&self, path: &str, grammar: Grammar) -> Vec<&SyntaxRule> {
        let files = self.files.iter();
        files.flat_map(|(_, rules)| rules.get_rule_from_lang(Path::new(path), grammar)).collect()
    }

    /// The file that holds a rule.
    pub fn path_of(&self, id: &str) -> Option<&str> {
        let file = self.files.iter().find(|(_, rules)| rules.get_rule(id).is_some());
        file.map(|(path, _)| path.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    fn rules_in(
        &mut self,
        path: &str,
        text: &Text,
        utilities: &GlobalRules,
    ) -> Result<RuleCollection<Grammar>, String> {
        let mut rules = Vec::new();
        for mut document in documents(text.raw())? {
            let fields = document.as_object_mut().ok_or("a rule must be a mapping")?;
            if let Some(Value::String(severity)) = fields.get_mut("severity") {
                severity.make_ascii_lowercase();
            }
            let id = fields.entry("id").or_insert_with(|| stem(path).into());
            let id = id.as_str().unwrap_or_default().to_owned();
            self.ids.push(id.clone());
            match other_language(&document) {
                // These were written for ast-grep itself, which knows more languages.
                Some(name) if !is_in(&[FOLDER], path) => self.other_languages.push(name),
                _ => rules
                    .push(compile(document, utilities).map_err(|it| format!("rule `{id}`: {it}"))?),
            }
        }
        RuleCollection::try_new(rules).map_err(|error| error_chain(&error))
    }

    /// The rules that others refer to with `matches`.
    fn utilities(&mut self, files: &[&(&str, Text)]) -> GlobalRules {
        let mut all = Vec::new();
        for (path, text) in files {
            let parsed = documents(text.raw()).and_then(|documents| {
                let ours = documents.into_iter().filter(|it| other_language(it).is_none());
                ours.map(serde_json::from_value).try_collect().map_err(|error| error_chain(&error))
            });
            all.append(&mut self.or_record_fault(path, parsed).unwrap_or_default());
        }
        let compiled = DeserializeEnv::<Grammar>::parse_global_utils(all);
        let folders = self.project.util_dirs.join(", ");
        self.or_record_fault(&folders, compiled.map_err(|error| error_chain(&error)))
            .unwrap_or_default()
    }

    fn or_record_fault<T>(&mut self, path: &str, result: Result<T, String>) -> Option<T> {
        let note =
            |cause: String| self.faults.push(RuleFault { path: path.into(), cause: cause.into() });
        result.map_err(note).ok()
    }
}

fn is_in(folders: &[impl AsRef<str>], path: &str) -> bool {
    let holds = |folder: &str| Path::new(path).starts_with(folder.trim_start_matches("./"));
    folders.iter().any(|folder| holds(folder.as_ref()))
}

fn other_language(document: &Value) -> Option<String> {
    let name = document.get("language")?.as_str()?;
    Grammar::named(name).is_none().then(|| name.to_lowercase())
}
