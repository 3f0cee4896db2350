//! What can be checked of a change that prepares a release. Nothing here tags or publishes.

use crate::repo::change::{Change, Role};
use crate::repo::code::Code;
use crate::support::redact::Redacted;

/// A sentence for each version that the change sets. Empty if it is no release.
pub fn check(change: &Change) -> Vec<Redacted> {
    let code = Code::new(change);
    let changelogs =
        code.paths().unwrap_or_default().iter().filter(|path| Role::of(path) == Role::Changelog);
    let changelogs = code
        .read_all(&changelogs.map(String::as_str).take(50).collect::<Vec<_>>())
        .unwrap_or_default();
    let bumps = change.diffs_of(Role::Manifest).filter_map(|(file, diff)| {
        let (old, new) = (version_in(diff.old.raw())?, version_in(diff.new.raw())?);
        (old != new).then_some((file, old, new))
    });
    let sentences = bumps.map(|(file, old, new)| {
        let heading = changelogs
            .iter()
            .flatten()
            .flat_map(|text| text.lines())
            .find(|(_, line)| names(line, new));
        let entry = match heading {
            _ if changelogs.is_empty() => "there is no changelog",
            None => "no changelog names it",
            Some((_, line)) if line.to_lowercase().contains("unreleased") => {
                "its changelog entry still says unreleased"
            }
            Some(_) => "it has a changelog entry",
        };
        let is_tag = |name: String| {
            change.git.as_ref().and_then(|git| git.resolve(&format!("refs/tags/{name}"))).is_some()
        };
        let tag = if [format!("v{new}"), new.to_owned()].into_iter().any(is_tag) {
            ", and its tag exists already"
        } else {
            ""
        };
        format!("Release: `{}` goes from {old} to {new}; {entry}{tag}.", file.path).into()
    });
    sentences.collect()
}

/// As a whole, and not as a part of a longer version.
fn names(line: &str, version: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c));
    words.any(|word| {
        word.trim_start_matches(|c: char| !c.is_numeric()).trim_end_matches('.') == version
    })
}

/// The package's own version, which Cargo, npm, Python and Composer manifests give first.
fn version_in(manifest: &str) -> Option<&str> {
    let value = manifest
        .lines()
        .find_map(|line| line.trim_start().trim_start_matches('"').strip_prefix("version"))?;
    value
        .trim_start_matches(['"', ' ', ':', '=', '\''])
        .split(['"', '\''])
        .next()
        .filter(|it| it.starts_with(char::is_numeric))
}

#[cfg(test)]
mod tests {
    use testkit::Repo;

    use super::*;
    use crate::repo::change::Target;
    use crate::repo::git::Git;

    #[test]
    fn a_version_bump_is_held_against_the_changelog_and_the_tags() {
        let manifest = |version| format!("{{\n  \"version\": \"{version}\"\n}}\n");
        let repo = Repo::with_change(
            &[
                ("package.json", &manifest("1.0.0")),
                ("CHANGELOG.md", "## 1.0.0\n- Bump foo to 11.1.0 and bar to 1.1.0-rc.1\n"),
            ],
            &[],
        );
        let checked = || {
            let range = Target::Range { base: "main".into(), head: "HEAD".into() };
            check(&Change::read(&Git::open(&repo.path()).unwrap(), &range, &|_, _| false).unwrap())
        };
        assert!(checked().is_empty());
        repo.commit("Release", &[("package.json", &manifest("1.1.0"))]);
        repo.git(&["tag", "v1.1.0"]);
        assert!(
            checked()[0].ends_with(
                "from 1.0.0 to 1.1.0; no changelog names it, and its tag exists already."
            )
        );
        repo.commit("Log it", &[("CHANGELOG.md", "## [v1.1.0] - 2020-01-01\n")]);
        assert!(checked()[0].contains("it has a changelog entry"));
    }
}
