//! `go.mod` and `go.sum`.

use std::collections::HashSet;

use itertools::Itertools;

use super::manifest::{Dependency, Ecosystem, Lock, Lockfile, Locking, Manifest, Scope};
use super::version::is_commit;
use crate::checks::config_tree::ParseError;
use crate::repo::change::{Text, file_name};

pub static GO: Ecosystem = Ecosystem {
    owns: |path| file_name(path) == "go.mod",
    parse,
    lockfiles: &[Lockfile { name: "go.sum", parse: |text| Ok(sums(text)), refresh: "go mod tidy" }],
    admits: |required, version| (!is_commit(required)).then_some(required == version),
};

fn parse(text: &Text) -> Result<Manifest, ParseError> {
    let mut manifest = Manifest::default();
    let mut block = None;
    for (line, content) in text.lines() {
        let (code, comment) = content.split_once("//").unwrap_or((content, ""));
        let code = code.replace('"', "").replace('(', " ( ").replace(')', " ) ");
        let mut words = code.split_whitespace().collect_vec();
        match (words.as_slice(), &block) {
            ([] | [_, "(", ")"], _) => continue,
            ([verb, "("], None) => {
                block = Some((verb.to_string(), line));
                continue;
            }
            ([")"], _) => {
                block = None;
                continue;
            }
            (_, Some((verb, _))) => words.insert(0, verb),
            // A patch may begin inside a block.
            ([module, _], None) if !text.is_whole() && module.contains('.') => {
                words.insert(0, "require");
            }
            _ => {}
        }
        let is_indirect = comment.trim_start().starts_with("indirect");
        let scope = if is_indirect { Scope::Indirect } else { Scope::Runtime };
        match words.as_slice() {
            ["module", name] => manifest.name = name.to_string(),
            ["require", module, version] => {
                // An indirect module may be needed only to choose versions, and never be compiled.
                let locking = if is_indirect { Locking::Always } else { Locking::WithCode };
                let required = Dependency::new(module, version, scope, line);
                manifest.dependencies.push(Dependency { locking, ..required });
            }
            ["replace", module, .., "=>", _] => {
                let replacement = Dependency::new(module, "", Scope::Override, line);
                manifest.dependencies.push(replacement.local());
            }
            ["replace", module, .., "=>", target, version] => {
                let replacement = Dependency::new(module, version, Scope::Override, line);
                let is_fork = module != target;
                let replacement =
                    if is_fork { replacement.fetched_from(target) } else { replacement };
                manifest.dependencies.push(replacement);
            }
            ["require" | "replace", ..] | ["<<<<<<<", ..] if text.is_whole() => {
                return Err(ParseError {
                    line,
                    message: "expected a module and its version".into(),
                });
            }
            _ => {}
        }
    }
    match block.filter(|_| text.is_whole()) {
        Some((verb, line)) => {
            Err(ParseError { line, message: format!("`{verb} (` is never closed") })
        }
        None => Ok(manifest),
    }
}

fn sums(text: &Text) -> Lock {
    let mut lock = Lock::default();
    let sums = text.lines().filter_map(|(_, line)| line.split_whitespace().next_tuple());
    let sums: Vec<(&str, &str)> = sums.collect();
    let listed: HashSet<_> = sums.iter().copied().collect();
    for (module, entry) in sums {
        let version = entry.trim_end_matches("/go.mod");
        let has_code = listed.contains(&(module, version));
        if !has_code {
            lock.without_code.insert((module.to_owned(), version.to_owned()));
        }
        if entry == version || !has_code {
            lock.add(module, version);
        }
    }
    lock
}
