//! Whether code belongs to an application, whose public names are public only to itself.
//!
//! That takes a sign in the nearest manifest or beside it. Without one, the code may be a library's.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value as Json;
use toml::{Table, Value as Toml};

use crate::repo::change::{FileChange, Role, Text, file_name, folder_of, seems_third_party};
use crate::repo::code::{Code, is_product};
use crate::repo::git;

const MAX_CRATES: usize = 200;

pub fn is_application(code: &Code, file: &FileChange) -> Result<bool, git::Error> {
    let manifests: &[&str] = match file.extension() {
        "rs" => &["Cargo.toml"],
        "go" => &["go.mod"],
        "py" | "pyi" => &["setup.py", "pyproject.toml", "Pipfile", "requirements.txt"],
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => &["package.json"],
        "java" => &["pom.xml", "build.gradle", "build.gradle.kts"],
        "php" => &["composer.json"],
        "cs" => &[".csproj"],
        "rb" => &[".gemspec", "Gemfile"],
        _ => &[],
    };
    let Some(package) = Package::around(code, &file.path, manifests)? else { return Ok(false) };
    let has = |names: &[&str]| names.iter().any(|name| package.has(name));
    let says = |phrases: &[&str]| {
        let text = package.text.raw().split_whitespace().join("").to_lowercase();
        phrases.iter().any(|phrase| text.contains(phrase))
    };
    Ok(match file_name(package.manifest) {
        "Cargo.toml" => package.is_rust_application()?,
        "go.mod" => package.is_go_application()?,
        "package.json" => is_npm_application(package.text.raw()),
        "setup.py" | "pyproject.toml" if says(&["private::", "package-mode=false"]) => true,
        "pyproject.toml" => {
            let is_run = has(&["main.py", "app.py", "Dockerfile"]) && !says(&["[build-system]"]);
            is_run || has(&["manage.py"]) || says(&["[tool.uv]package=false"])
        }
        "Pipfile" | "requirements.txt" => !has(&["setup.cfg"]),
        "pom.xml" => says(&["spring-boot-maven-plugin", "<packaging>war", "deploy.skip>true"]),
        "build.gradle" | "build.gradle.kts" => {
            says(&["android.application", "mainclass", "org.springframework.boot"])
                && !says(&["publish", "java-library"])
        }
        "composer.json" => says(&[r#""type":"project""#]),
        "Gemfile" => has(&["config.ru"]),
        _ => says(&["exe</outputtype>", "<ispackable>false", "microsoft.net.sdk.web"]),
    })
}

/// Whether a file is a page of the project's own documentation.
pub fn is_page(path: &str) -> bool {
    Role::of(path) == Role::Docs
        && !path.to_lowercase().contains("licen")
        && !seems_third_party(path)
}

fn is_npm_application(manifest: &str) -> bool {
    let Ok(manifest) = serde_json::from_str::<Json>(manifest) else { return false };
    let has = |pointer: &&str| manifest.pointer(pointer).is_some();
    // Not `main`, which `npm init` writes for everyone.
    let is_imported = ["/exports", "/types", "/typings", "/module", "/peerDependencies"];
    let is_run = ["/bin", "/scripts/start", "/engines/vscode"];
    let is_packed = ["/files", "/publishConfig"].iter().any(has) && !has(&"/bin");
    manifest.get("private") == Some(&Json::Bool(true))
        || (is_run.iter().any(has) && !is_imported.iter().any(has) && !is_packed)
}

struct Package<'c> {
    code: &'c Code<'c>,
    paths: &'c [String],
    manifest: &'c str,
    text: Arc<Text>,
}

impl<'c> Package<'c> {
    /// The nearest one above `path`. Of `manifests`, one that starts with a dot is an ending.
    fn around(
        code: &'c Code<'c>,
        path: &str,
        manifests: &[&str],
    ) -> Result<Option<Self>, git::Error> {
        let paths = code.paths()?;
        let ranked = paths.iter().filter_map(|manifest| {
            let name = file_name(manifest);
            let is_it = |it: &&str| name == *it || (it.starts_with('.') && name.ends_with(it));
            let (rank, folder) = (manifests.iter().position(is_it)?, manifest.strip_suffix(name)?);
            path.starts_with(folder).then_some((std::cmp::Reverse(folder.len()), rank, manifest))
        });
        let Some((.., manifest)) = ranked.min() else { return Ok(None) };
        Ok(code.read(manifest)?.map(|text| Self { code, paths, manifest, text }))
    }

    /// The paths of its files, from its folder.
    fn files(&self) -> impl Iterator<Item = &'c str> + use<'c> {
        let folder = self.manifest.strip_suffix(file_name(self.manifest)).unwrap_or_default();
        self.paths.iter().filter_map(move |path| path.strip_prefix(folder))
    }

    fn has(&self, name: &str) -> bool {
        self.files().contains(&name)
    }

    /// Whether the documentation has one of these ways to take it as a dependency.
    fn is_advertised(&self, phrases: &[String]) -> Result<bool, git::Error> {
        // Notes for contributors and their assistants import the project's own packages too.
        let is_for_users = |path: &&str| {
            let is_manual = |folder: &str| folder.contains("doc") || folder.ends_with("book");
            let is_readme = file_name(path).to_lowercase().starts_with("readme")
                && ["", folder_of(self.manifest)].contains(&folder_of(path));
            (is_readme || folder_of(path).split('/').any(is_manual)) && is_page(path)
        };
        let pages = self.paths.iter().map(String::as_str).filter(is_for_users).collect_vec();
        let found =
            self.code.search_in(&pages, &phrases.iter().map(String::as_str).collect_vec())?;
        let stands_alone = |line: &str, phrase: &String| {
            line.match_indices(phrase).any(|(at, _)| {
                let is_in_name = |it: char| it.is_alphanumeric() || it == '-' || it == '_';
                let goes_on = phrase.ends_with(is_in_name)
                    && line[at + phrase.len()..].starts_with(is_in_name);
                !goes_on && !line[..at].ends_with(is_in_name)
            })
        };
        Ok(found.iter().any(|it| phrases.iter().any(|phrase| stands_alone(&it.text, phrase))))
    }

    /// A module that is a command, or that has commands and nothing at its root to import.
    fn is_go_application(&self) -> Result<bool, git::Error> {
        let is_command = |path: &str| path.starts_with("cmd/") && path.ends_with(".go");
        let is_at_root = |path: &str| !path.contains('/') && path.ends_with(".go");
        let is_in_program = self.paths.iter().any(|path| path == "main.go");
        if self.has("main.go") {
            return Ok(true);
        } else if !is_in_program && (!self.files().any(is_command) || self.files().any(is_at_root))
        {
            return Ok(false);
        }
        let module = self.text.lines().find_map(|(_, line)| line.strip_prefix("module "));
        let module = module.unwrap_or_default().trim();
        Ok(!self.is_advertised(&[format!("\"{module}"), format!("go get {module}")])?)
    }

    /// Cargo makes a program publish its parts, so publishing alone does not make a library. A
    /// part shares its program's version, and nobody is invited to depend on it.
    fn is_rust_application(&self) -> Result<bool, git::Error> {
        let manifest = Crate::of(&self.text);
        let Some(name) = manifest.name() else { return Ok(false) };
        let is_unpublished = match manifest.inherits("publish") {
            true => self.workspace()?.is_some_and(|workspace| workspace.is_unpublished()),
            false => manifest.is_unpublished(),
        };
        if is_unpublished {
            return Ok(true);
        }
        let is_listed = ["keywords", "categories"].iter().any(|it| manifest.field(it).is_some());
        let has_examples =
            self.files().any(|it| folder_of(it) == "examples" && it.ends_with(".rs"));
        let is_part = match manifest.is_program(self.manifest, self.paths) {
            true => !has_examples,
            false => {
                manifest.inherits("version")
                    && !is_listed
                    && !has_examples
                    && self.is_used_by_a_program(name)?
            }
        };
        let phrases =
            [format!("cargo add {name}"), format!("{name} = \""), format!("{name} = {{ version")];
        Ok(is_part && !self.is_advertised(&phrases)?)
    }

    /// The settings that the members of the nearest workspace inherit.
    fn workspace(&self) -> Result<Option<Crate>, git::Error> {
        let folders = self.manifest.rmatch_indices('/').map(|(at, _)| &self.manifest[..=at]);
        let manifests = folders.chain([""]).map(|it| format!("{it}Cargo.toml")).collect_vec();
        let texts = self.code.read_all(&manifests.iter().map(String::as_str).collect_vec())?;
        let shared = |text: &Arc<Text>| Crate::of(text).0.remove("workspace")?.try_into().ok();
        Ok(texts.iter().flatten().find_map(shared).map(Crate))
    }

    /// Directly, or through other crates that share its version.
    fn is_used_by_a_program(&self, name: &str) -> Result<bool, git::Error> {
        let manifests = self.paths.iter().map(String::as_str);
        let manifests = manifests.filter(|path| file_name(path) == "Cargo.toml");
        let manifests = manifests.filter(|path| is_product(path, Role::Source));
        let manifests = manifests.take(MAX_CRATES).collect_vec();
        let crates = manifests.iter().zip(self.code.read_all(&manifests)?);
        let crates = crates.filter_map(|(path, text)| Some((*path, Crate::of(&*text?))));
        let (mut users, mut others): (Vec<_>, Vec<_>) = crates
            .filter(|(_, it)| it.inherits("version") && !it.is_unpublished())
            .partition(|(path, it)| it.is_program(path, self.paths));
        while let Some((_, user)) = users.pop() {
            if user.uses(name) {
                return Ok(true);
            }
            users
                .extend(others.extract_if(.., |(_, it)| it.name().is_some_and(|it| user.uses(it))));
        }
        Ok(false)
    }
}

/// A `Cargo.toml`, which is empty if it does not parse.
struct Crate(Table);

impl Crate {
    fn of(text: &Text) -> Self {
        Self(text.raw().parse().unwrap_or_default())
    }

    fn field(&self, name: &str) -> Option<&Toml> {
        self.0.get("package")?.get(name)
    }

    fn name(&self) -> Option<&str> {
        self.field("name")?.as_str()
    }

    fn uses(&self, name: &str) -> bool {
        self.0.get("dependencies").is_some_and(|it| it.get(name).is_some())
    }

    /// Not for a tool in `src/bin` alone, which many a library has.
    fn is_program(&self, path: &str, paths: &[String]) -> bool {
        let main = format!("{}src/main.rs", path.trim_end_matches("Cargo.toml"));
        let mut declared = self.0.get("bin").and_then(Toml::as_array).into_iter().flatten();
        let is_main = |it: &Toml| {
            it.get("path").and_then(Toml::as_str).is_some_and(|it| file_name(it) == "main.rs")
        };
        paths.binary_search(&main).is_ok() || declared.any(is_main)
    }

    fn inherits(&self, name: &str) -> bool {
        self.field(name).is_some_and(|field| field.get("workspace").is_some())
    }

    fn is_unpublished(&self) -> bool {
        self.field("publish").is_some_and(|registries| {
            registries.as_bool() == Some(false) || registries.as_array().is_some_and(Vec::is_empty)
        })
    }
}
