//! The library's files, and which of them uses which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// A module's path below the crate, such as `["model", "wire"]`.
pub type Module = Vec<String>;

/// The code of each module, without comments and tests.
pub fn modules() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let tests = Regex::new(r"#\[cfg\(test\)\]\n(#.*\n)?(pub\S* )?mod tests \{").unwrap();
    let ignored = Regex::new(r"(?m)^\s*//.*$|#\[cfg\(test\)\]\n(#.*\n)?.*;$").unwrap();
    let mut modules = BTreeMap::new();
    for path in WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        let inside = path.strip_prefix(&root).unwrap().with_extension("");
        let module: Module = inside.iter().map(|part| part.to_str().unwrap().into()).collect();
        let is_test = module.iter().any(|part| part == "tests" || part == "testing");
        let is_root = module == ["lib"] || module == ["main"];
        if path.extension().is_some_and(|extension| extension == "rs") && !is_test && !is_root {
            let text = fs::read_to_string(&path).unwrap();
            let code = tests.split(&text).next().unwrap();
            modules.insert(module, ignored.replace_all(code, "").into_owned());
        }
    }
    modules
}

/// For each module, those that define what it names. A re-export is followed, and is no use itself.
pub fn uses(modules: &BTreeMap<Module, String>) -> BTreeMap<Module, BTreeSet<Module>> {
    let statement = Regex::new(r"(?m)^\s*(pub\S* )?use ([^;]+);").unwrap();
    let path = Regex::new(r"\w+(::\w+)*").unwrap();
    let (mut imports, mut named) = (BTreeMap::new(), BTreeMap::new());
    for (module, code) in modules {
        let body = statement.replace_all(code, "");
        let mut paths = Vec::from_iter(path.find_iter(&body).map(|path| segments(path.as_str())));
        let mut by_name = BTreeMap::new();
        for statement in statement.captures_iter(code) {
            for import in flatten(&statement[2]) {
                let (path, alias) = import.split_once(" as ").unzip();
                let path = segments(path.unwrap_or(&import).trim_end_matches("::self"));
                if statement.get(1).is_none() {
                    paths.push(path.clone());
                }
                by_name.insert(alias.unwrap_or(path.last().unwrap()).to_owned(), path);
            }
        }
        imports.insert(module.clone(), by_name);
        named.insert(module.clone(), paths);
    }
    let used = |(module, paths): (Module, Vec<Vec<String>>)| {
        let homes = paths.iter().filter_map(|path| home(&imports, module.clone(), path));
        let homes = homes.filter(|home| *home != module).collect();
        (module, homes)
    };
    named.into_iter().map(used).collect()
}

fn segments(path: &str) -> Vec<String> {
    path.split("::").map(str::to_owned).collect()
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn flatten(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']).trim();
        if piece.ends_with('{') {
            prefixes.push(text);
        } else if !text.is_empty() {
            paths.push(prefixes.concat() + text);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// The module that defines the item which `path` means in `module`, if it is one of ours.
fn home(
    imports: &BTreeMap<Module, BTreeMap<String, Vec<String>>>,
    mut module: Module,
    path: &[String],
) -> Option<Module> {
    for (index, segment) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if imports.contains_key(&child) => module = child,
            _ => {
                return match imports.get(&module)?.get(segment).filter(|to| to[0] != *segment) {
                    Some(to) => home(imports, module, &[to, &path[index + 1..]].concat()),
                    None => Some(module),
                };
            }
        }
    }
    None
}
