//! Whether a new dependency is needed, and is what it seems to be.

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::dependencies::{CHECK, ManifestChanges, Scope, describe};
use crate::checks::text::short_list;
use crate::checks::{Context, NotRun};
use crate::engine::conversation;
use crate::finding::Class::{Must, Optional};
use crate::finding::Rule;
use crate::model::Tier;
use crate::repo::change::Role;
use crate::repo::prompt::text;
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "dependencies",
    title: "Dependencies",
    rules: &[
        &Rule::model(
            "needless-dependency",
            Optional,
            "A new dependency that nothing uses, or that does the job of one the project has.",
        ),
        &Rule::model(
            "lookalike-dependency",
            Must,
            "A new dependency's name imitates that of a well-known package.",
        ),
        &Rule::model(
            "misplaced-dependency",
            Optional,
            "A tool for development is among the runtime dependencies, or the reverse.",
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("dependencies.md"),
    is_investigated: false,
    tier: Tier::Fast,
    properties: LensProperties::NONE,
};

/// Beyond this many, a change is a new project or a migration, and the model sees the first.
const MAX_ASSIGNED: usize = 30;
const MAX_MENTIONS: usize = 3;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let changes = ManifestChanges::of(context)?;
    let notable = changes
        .changed_dependencies()
        .filter(|it| it.now.scope != Scope::Indirect && (it.is_new || it.is_major_jump()))
        .filter(|it| context.gate().admits(&it.file.path))
        .unique_by(|it| &it.now.name)
        .take(MAX_ASSIGNED)
        .collect_vec();
    if notable.is_empty() && changes.unsupported.is_empty() {
        return Err(NotRun::Skip("no dependency was added or moved to a new major version"));
    }

    let spellings = |name: &str| [name.to_owned(), name.replace('-', "_")];
    let needles = notable.iter().flat_map(|it| spellings(&it.now.name)).unique().collect_vec();
    let mut matches = context.code.search(&needles.iter().map(String::as_str).collect_vec())?;
    matches.retain(|found| {
        let role = Role::of(&found.path);
        (role.is_code() || matches!(role, Role::Ci | Role::Config))
            && context.gate().admits(&found.path)
    });
    let entries = notable.iter().map(|it| {
        let names = spellings(&it.now.name);
        let mentions = matches.iter().filter(|m| names.iter().any(|name| m.text.contains(name)));
        let mentions = mentions.map(|m| &m.path).dedup().take(MAX_MENTIONS).join(", ");
        let mentions = if mentions.is_empty() { "no code or configuration" } else { &mentions };
        let (path, line, scope) = (&it.file.path, it.file.line_of(it.now), it.now.scope);
        format!("- {} ({scope:?}) at {path}:{line}; named in {mentions}", describe(it))
    });
    let files = notable.iter().map(|it| it.file).unique_by(|file| &file.path).collect_vec();
    let others = files.iter().flat_map(|file| &file.old.dependencies);
    let others = others.filter(|other| other.scope != Scope::Indirect).map(|other| &other.name);
    let material = format!(
        "Added, or on a new major version:\n{}\n\nThese manifests already had: {}",
        entries.format("\n"),
        short_list(others, 150),
    );
    let unsupported = (!changes.unsupported.is_empty()).then(|| {
        text![
            "\n\nAlso judge what these add: ",
            conversation::paths(context.gate(), changes.unsupported.iter().copied())
        ]
    });
    Ok(Assignment::Whole(text![context.gate().prose(material), unsupported]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::dependencies::tests::{CARGO, edit};
    use crate::checks::testing::Case;

    #[test]
    fn a_manifest_of_another_kind_is_named_and_left_to_the_model() {
        let case = Case::new(&[("Gemfile", "")], &[("Gemfile", "gem 'left_pad'\n")]);
        assert_eq!(
            case.checked(&CHECK),
            "obstacle: The checks cannot read the dependencies in Gemfile."
        );
        assert!(case.assigned(&LENS).ends_with("these add: \"Gemfile\""));
    }

    #[test]
    fn the_model_is_asked_only_about_additions_and_jumps() {
        assert!(edit(CARGO, "1.4", "1.5", &[]).assigned(&LENS).starts_with("skipped"));
        let code = [("app/src/lib.rs", "use left_pad::pad;\n")];
        let material = edit(CARGO, "#", "left-pad = \"1\"\nidle = \"2\"", &code).assigned(&LENS);
        for line in [
            "- `left-pad 1` (Runtime) at app/Cargo.toml:5; named in app/src/lib.rs",
            "- `idle 2` (Runtime) at app/Cargo.toml:6; named in no code or configuration",
            "These manifests already had: log",
        ] {
            assert!(material.contains(line), "{material}");
        }
    }
}
