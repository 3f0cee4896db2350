//! What an edit may not do, whoever made it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::repo::change::{Change, Content, Diff, FileChange, Role, Status, Text, Unread};
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;

/// Files that decide what the gates check, or what git does with the other files.
const SETTINGS: &str = r"(?x) (^|/) (
      \.peerage\.toml | \.gitattributes | \.gitmodules | CODEOWNERS | \.pre-commit-config\.ya?ml
    | (GNU)?[Mm]akefile | \.?[Jj]ustfile | (gradle|mvn)w | \.?codecov\.ya?ml | \.golangci\.\w+
    | \.?(clippy|rustfmt|deny|nextest|ruff)\.toml | rust-toolchain(\.toml)? | \.cargo/config(\.toml)?
    | \.?(pytest|tox|mypy)\.ini | setup\.cfg | noxfile\.py | \.flake8 | \.coveragerc
    | \.(eslint|prettier|mocha)(rc|ignore)(\.\w+)? | (eslint|jest|vitest)\.config\.\w+ | tsconfig\.json | biome\.jsonc?
    | \.(husky|githooks)/.+
)$";

/// The parts of manifests that do the same.
const MANIFEST_SETTINGS: [(&str, &[&str]); 4] = [
    ("composer.json", &["/scripts"]),
    ("package.json", &["/scripts", "/jest", "/eslintConfig"]),
    (
        "pyproject.toml",
        &["/tool/pytest", "/tool/ruff", "/tool/mypy", "/tool/coverage", "/tool/tox"],
    ),
    ("Cargo.toml", &["/lints", "/workspace/lints"]),
];

/// Says why `edit` is refused. `asked` is the request's text and path: only a file that it names
/// may have its CI or gate settings changed.
pub fn guard(edit: &Change, asked: &str) -> Result<(), Redacted> {
    let faults = edit.files.iter().filter_map(|file| Some((&file.path, fault(file, asked)?)));
    let faults: Vec<_> =
        faults.map(|(path, fault)| format!("the edit of {path} {fault}")).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ").into()) }
}

/// What `new` holds that `old` did not, and no file may gain.
pub fn leak(old: &Text, new: &Text) -> Option<&'static str> {
    let is_known = |fingerprint| old.secrets().iter().any(|hit| hit.fingerprint == fingerprint);
    if !new.secrets().iter().all(|hit| is_known(hit.fingerprint)) {
        return Some("a secret");
    }
    (Redacted::masks_in(new.raw()) > Redacted::masks_in(old.raw())).then_some("a redaction mark")
}

fn fault(file: &FileChange, asked: &str) -> Option<String> {
    let mut paths = file.old_path().into_iter().chain([&*file.path]);
    if paths.clone().flat_map(|path| path.split('/')).any(|part| part.eq_ignore_ascii_case(".git"))
    {
        return Some("touches .git".into());
    }
    let in_manifest = file.diff().is_some_and(|diff| changes_settings(file.name(), diff));
    if paths.any(|path| (in_manifest || is_settings(path)) && !is_named(path, asked)) {
        return Some("changes CI or gate settings, and the request does not name that file".into());
    }
    match &file.content {
        _ if file.status == Status::Deleted => None,
        Content::Lines(diff) => leak(&diff.old, &diff.new).map(|leak| format!("adds {leak}")),
        Content::Unread(Unread::Symlink) => Some("makes a symbolic link".into()),
        Content::Unread(Unread::Submodule) => Some("adds or moves a submodule".into()),
        Content::Unread(Unread::TooLarge | Unread::Missing | Unread::PastLimit) => {
            Some("cannot be searched for secrets".into())
        }
        Content::Unread(_) => None,
    }
}

fn is_settings(path: &str) -> bool {
    static PATTERN: LazyLock<Regex> = pattern!(SETTINGS);
    Role::of(path) == Role::Ci || PATTERN.is_match(path)
}

fn changes_settings(name: &str, diff: &Diff) -> bool {
    let Some((_, parts)) = MANIFEST_SETTINGS.iter().find(|(manifest, _)| *manifest == name) else {
        return false;
    };
    let [old, new] = [&diff.old, &diff.new].map(|text| match name.ends_with(".json") {
        true => serde_json::from_str::<Value>(text.raw()).unwrap_or_default(),
        false => toml::from_str(text.raw()).unwrap_or_default(),
    });
    parts.iter().any(|part| old.pointer(part) != new.pointer(part))
}

/// By its path, or by an end of it such as its name.
fn is_named(path: &str, asked: &str) -> bool {
    let words = asked.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
    let mut words = words.map(|word| word.trim_end_matches('.').trim_start_matches("./"));
    let path = format!("/{}", path.to_lowercase());
    words.any(|word| path.ends_with(&format!("/{}", word.to_lowercase())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::resolve::testing::{Fixture, made_up_token};

    fn verdict(fixture: &Fixture, asked: &str) -> String {
        let edit = fixture.workspace.pending(&fixture.tip).unwrap();
        guard(&edit, asked).err().map(String::from).unwrap_or_default()
    }

    #[test]
    fn an_edit_may_not_leak_or_loosen_the_gates_unasked() {
        let (token, workflow) = (made_up_token(), ".github/workflows/ci.yml");
        let package = r#"{"scripts": {"test": "jest"}}"#;
        let fixture = Fixture::new(&[("old.txt", &token), ("package.json", package)], &[]);
        for (path, content, asked, fault) in [
            ("a.txt", &*token, "a.txt", "adds a secret"),
            ("old.txt", &format!("moved\n{token}"), "", ""),
            ("old.txt", &Redacted::from(&*token), "", "adds a redaction mark"),
            (workflow, "on: push", "Fix CI, or see other-ci.yml", "does not name"),
            (workflow, "on: push", "Pin the action in `ci.yml`.", ""),
            ("sub/Makefile", "test:", "", "does not name"),
            ("package.json", &package.replace("jest", "true"), "", "does not name"),
            ("package.json", &package.replacen('{', r#"{"name": "a", "#, 1), "", ""),
            ("Cargo.toml", "[lints.rust]\nunused = 'allow'", "", "does not name"),
        ] {
            fixture.write(&[(path, content)]);
            let verdict = verdict(&fixture, asked);
            assert!(
                verdict.contains(fault) && verdict.is_empty() == fault.is_empty(),
                "{path}: {verdict}"
            );
            fixture.workspace.restore(&fixture.tip).unwrap();
        }
    }

    #[test]
    fn an_edit_of_a_filtered_file_has_no_lines_to_show() {
        let fixture =
            Fixture::new(&[(".gitattributes", "*.key filter=crypt\n"), ("a.key", "x\n")], &[]);
        fixture.write(&[("a.key", "plain\n"), ("b.txt", "plain\n")]);
        let edit = fixture.workspace.pending(&fixture.tip).unwrap();
        assert_eq!(
            edit.files.iter().map(FileChange::is_kept_back).collect::<Vec<_>>(),
            [true, false]
        );
    }

    #[cfg(unix)]
    #[test]
    fn links_submodules_and_settings_moved_away_are_refused() {
        let fixture = Fixture::new(&[("justfile", "test:\n")], &[]);
        std::os::unix::fs::symlink("..", fixture.workspace.path().join("link")).unwrap();
        fixture.inside(&["clone", "--quiet", fixture.repo.path().to_str().unwrap(), "nested"]);
        fixture.inside(&["mv", "justfile", "off"]);
        insta::assert_snapshot!(verdict(&fixture, ""), @"the edit of link makes a symbolic link; the edit of nested adds or moves a submodule; the edit of off changes CI or gate settings, and the request does not name that file");
    }
}
