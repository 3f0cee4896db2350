//! The boundaries between a project's bounded contexts.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::domain_model::{DomainModel, GROUPS, Layer, OUTER_LAYERS, holds, is_own_code};
use super::{Assignment, Lead, Lens};
use crate::checks::{Context, NotRun, any_word_in, short_code_list, words_of};
use crate::finding::Class::{Must, Optional, Question};
use crate::finding::Rule;
use crate::model::Tier;
use crate::repo::change::{FileChange, Role, Status, folder_of};
use crate::repo::prompt::PromptText;
use crate::report::{LensProperties, LensSection};

pub static LENS: Lens = Lens {
    id: "strategic-ddd",
    title: "Strategic DDD",
    rules: &[
        &Rule::design(
            "cross-module-leak",
            Must,
            "One module uses another's internals, and not its published interface.",
        ),
        &Rule::design(
            "ubiquitous-language",
            Optional,
            "A name is generic (Manager, Handler, Processor, Helper, Utils) or at odds with its module's vocabulary.",
        ),
        &Rule::design(
            "technical-module-name",
            Question,
            "A new module is named for a technology, and not for a part of the business.",
        ),
        &Rule::design(
            "context-erosion",
            Must,
            "A module takes on concepts or rules that another one owns.",
        ),
        &Rule::design(
            "missing-anti-corruption-layer",
            Must,
            "An outside system's or another module's model enters the domain untranslated.",
        ),
        &Rule::design(
            "module-boundary-breach",
            Must,
            "A module constructs another's classes, uses tables that it does not own, or closes a dependency cycle.",
        ),
    ],
    check: None,
    assign,
    brief: include_str!("strategic_ddd.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties {
        section: Some(LensSection::StrategicDesign),
        ..LensProperties::NONE
    },
};

/// The folders in which projects keep their contexts.
const CONTEXT_FOLDERS: &[&str] =
    &["modules", "contexts", "apps", "internal", "services", "packages", "components"];
const INNER_LAYERS: &[&str] =
    &["domain", "infrastructure", "core", "model", "models", "entity", "entities"];
const TECHNOLOGIES: &[&str] =
    &["auth", "oauth", "cache", "queue", "http", "webhook", "webhooks", "logging", "encryption"];

/// A bounded context, by its path up to its layers: `src/Billing`, of `src/Billing/Domain/`
/// or `src/Billing.Domain/`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Module<'a>(&'a str);

impl<'a> Module<'a> {
    /// Folders alone make no contexts: that takes two with a model each, or the project's word.
    fn all(model: &DomainModel<'a>, paths: &'a [String]) -> Option<BTreeSet<Self>> {
        let layers = paths.iter().filter_map(|path| model.layer_of(path));
        let (evident, inferred): (Vec<_>, Vec<_>) = layers.partition(|layer| layer.is_evident());
        let modules = |layers: Vec<Layer<'a>>| {
            let modules = layers.into_iter().map(|layer| Self(layer.module));
            modules.filter(|module| !module.0.is_empty()).collect::<BTreeSet<_>>()
        };
        let (mut all, mut others) = (modules(evident), modules(inferred));
        others.retain(|it| !any_word_in([it.name()], GROUPS));
        // Many an application has a package for each feature, and means no boundary by it.
        others.retain(|it| {
            model.claims.has_model || is_context_folder(folder_of(it.0)) || it.is_layered(paths)
        });
        // A `domain` may be that of DNS, so it takes a sign of layering.
        if !model.claims.has_model && !all.iter().any(|it| it.is_layered(paths)) {
            all.clear();
        }
        if model.claims.has_contexts {
            others.extend(paths.iter().filter_map(|path| Self::in_context_folder(path)));
        }
        // One that stands alone in its folder is more likely a program of its own.
        let neighbours = all.union(&others).map(|it| folder_of(it.0)).counts();
        let is_one_of_several = |it: &Self| neighbours.get(folder_of(it.0)) > Some(&1);
        let is_nested = |it: &Self| {
            let mut around = it.0.match_indices('/').map(|(at, _)| Self(&it.0[..at]));
            around.any(|it| is_one_of_several(&it) && (all.contains(&it) || others.contains(&it)))
        };
        let others = others.iter().filter(|it| is_one_of_several(it) && !is_nested(it));
        Some(all.iter().chain(others).copied().collect::<BTreeSet<_>>()).filter(|it| it.len() > 1)
    }

    fn in_context_folder(path: &'a str) -> Option<Self> {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        let (_, module) = folders.tuple_windows().find(|(outer, _)| is_context_folder(outer))?;
        (Role::of(path) == Role::Source && is_own_code(path)).then_some(Self(module))
    }

    fn is_layered(self, paths: &[String]) -> bool {
        paths.iter().filter(|path| self.holds(path)).any(|path| {
            let folders = folder_of(&path[self.0.len()..]).split(['/', '.', '-']);
            any_word_in(folders.filter(|it| *it != "src").nth(1), OUTER_LAYERS) && is_own_code(path)
        })
    }

    fn name(self) -> &'a str {
        self.0.rsplit(['/', '.']).next().unwrap_or_default()
    }

    fn holds(self, path: &str) -> bool {
        holds(self.0, path)
    }
}

fn is_context_folder(folder: &str) -> bool {
    any_word_in(folder.rsplit('/').next(), CONTEXT_FOLDERS)
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let (change, paths) = (context.change, context.code.paths()?);
    let modules = Module::all(&DomainModel::of(context)?, paths)
        .ok_or(NotRun::Skip("not applicable: the project is not divided into bounded contexts"))?;
    let map =
        format!("The bounded contexts: {}.", short_code_list(modules.iter().map(|m| m.0), 40));

    let is_added = |path: &String| change.file(path).is_some_and(|f| f.old_path().is_none());
    let technical = modules.iter().filter(|module| {
        any_word_in([module.name()], TECHNOLOGIES)
            && paths.iter().filter(|path| module.holds(path)).all(is_added)
    });
    let technical = technical
        .map(|module| (module, format!("`{}` is a new module with a technical name.", module.0)))
        .collect_vec();

    let is_inside = |file: &FileChange| {
        file.role == Role::Source
            && file.status != Status::Deleted
            && modules.iter().any(|module| module.holds(&file.path))
    };
    let files = change.diffs().map(|(file, _)| file).filter(|file| is_inside(file)).collect_vec();
    if files.is_empty() && !technical.is_empty() {
        // A scaffold of empty folders has no lines to put in a batch.
        let notes = technical.into_iter().map(|(_, note)| note);
        let leads = [map].into_iter().chain(notes).map(Lead::general).chain(context.memory_leads());
        return Ok(Assignment::Whole(PromptText::join(
            leads.map(|it| it.text(context.gate())),
            "\n",
        )));
    }
    let mut leads = vec![Lead::general(map)];
    for (module, note) in technical {
        let first = files.iter().find(|file| module.holds(&file.path));
        leads.push(match first {
            Some(file) => Lead::about(&file.path, note),
            None => Lead::general(note),
        });
    }
    leads.extend(files.iter().filter_map(|file| crossings(file, &modules)));
    leads.extend(context.memory_leads());
    context.assign_files(is_inside, leads, "no source file of a bounded context changed")
}

/// The added lines that name another module together with one of its inner layers.
fn crossings(file: &FileChange, modules: &BTreeSet<Module>) -> Option<Lead> {
    let others = modules.iter().filter(|m| !m.holds(&file.path)).map(|m| m.name()).collect_vec();
    let crosses = |line: &str| {
        words_of(line).tuple_windows().any(|(module, layer)| {
            any_word_in([layer], INNER_LAYERS) && any_word_in([module], &others)
        })
    };
    let lines = file.diff()?.added().filter(|(_, line)| crosses(line));
    let numbers = lines.map(|(number, _)| number).take(10).join(", ");
    let text = format!("`{}` may reach inside another module, at line {numbers}.", file.path);
    (!numbers.is_empty()).then(|| Lead::about(&file.path, text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::Case;

    const SHOP: [(&str, &str); 3] = [
        ("src/Billing/Domain/Invoice.php", "invoice"),
        ("src/Billing/Application/Pay.php", "pay"),
        ("src/Shipping/Domain/Parcel.php", "parcel"),
    ];

    #[test]
    fn folders_and_a_single_domain_are_not_bounded_contexts() {
        for paths in [
            ["modules/a/x.ts", "modules/b/x.ts", "src/contexts/theme/x.ts"],
            ["src/domain/a.ts", "src/application/a.ts", "tests/domain/a.ts"],
            ["dns/domain/a.go", "cdn/domain/a.go", "cdn/api.go"],
        ] {
            let assigned = Case::new(&[], &paths.map(|path| (path, path))).assigned(&LENS);
            assert!(assigned.starts_with("skipped: not applicable"), "{paths:?}");
        }
    }

    #[test]
    fn contexts_are_found_under_other_names() {
        let map = |paths: &str, readme| {
            let files = paths.split(' ').map(|path| (path, path)).collect_vec();
            let assigned = Case::new(&[("README.md", readme)], &files).assigned(&LENS);
            assigned.lines().nth(1).map(|line| line.replace("The bounded contexts: ", ""))
        };
        let nest = "m/a/a.entity.ts m/a/a.repository.ts m/b/b.entity.ts m/b/b.repository.ts";
        assert_eq!(map(nest, ""), None);
        let nest = &nest.replace("m/", "apps/");
        assert_eq!(map(nest, "").unwrap(), "`apps/a`, `apps/b`.");
        assert_eq!(map(&nest.replace("repository", "view"), ""), None);
        assert_eq!(map(&nest.replace("apps/b", "sample/apps/b"), ""), None);
        assert_eq!(map("db/models/a.ts service/business/a.ts", "Clean Architecture"), None);
        assert_eq!(map("clients/a/model/a.js clients/b/model/b.js", "Clean Architecture"), None);
        let crates = "pay-domain/a.rs pay-infra/a.rs ship-domain/a.rs";
        assert_eq!(map(crates, "").unwrap(), "`pay`, `ship`.");
        let plain = "internal/a/a.go internal/b/b.go cmd/c/main.go";
        assert_eq!(map(plain, "A modular monolith.").unwrap(), "`internal/a`, `internal/b`.");
        assert_eq!(map(plain, "A server."), None);
    }

    #[test]
    fn the_model_gets_the_map_and_the_crossings() {
        let uses = "use App\\Billing\\Domain\\Invoice;\nuse App\\Shipping\\Domain\\Parcel;\n";
        let after = [(SHOP[1].0, uses), ("src/Cache.Domain/Key.cs", "key"), ("bin/run.php", "run")];
        insta::assert_snapshot!(Case::new(&SHOP, &after).assigned(&LENS), @r"
        files: src/Billing/Application/Pay.php, src/Cache.Domain/Key.cs
        The bounded contexts: `src/Billing`, `src/Cache`, `src/Shipping`.
        `src/Cache` is a new module with a technical name.
        `src/Billing/Application/Pay.php` may reach inside another module, at line 2.
        ");
    }

    #[test]
    fn an_empty_scaffold_is_still_asked_about_its_name() {
        let scaffold = |path| Case::new(&SHOP, &[(path, "")]).assigned(&LENS);
        assert!(
            scaffold("src/OAuth/Domain/.gitkeep")
                .ends_with("`src/OAuth` is a new module with a technical name.")
        );
        assert!(scaffold("src/Returns/Domain/.gitkeep").starts_with("skipped"));
    }
}
