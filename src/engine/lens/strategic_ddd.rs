//! The boundaries between a project's bounded contexts.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Assignment, Lead, Lens};
use crate::change::{FileChange, Role, Status, folder_of};
use crate::checks::{Context, Halt, any_among, some_of, words_of};
use crate::finding::Class::{Must, Optional, Question};
use crate::finding::{Rule, lens_id};
use crate::model::Tier;
use crate::prompt::PromptText;

pub static LENS: Lens = Lens {
    id: lens_id::STRATEGIC_DDD,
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
};

const OUTER_LAYERS: &[&str] = &["application", "infrastructure", "infra", "adapters", "ports"];
const TECHNOLOGIES: &[&str] =
    &["auth", "oauth", "cache", "queue", "http", "webhook", "webhooks", "logging", "encryption"];

/// A bounded context, by its path up to its layers: `src/Billing`, of `src/Billing/Domain/`
/// or `src/Billing.Domain/`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Module<'a>(&'a str);

impl<'a> Module<'a> {
    /// The module in which `path` belongs to one of `layers`.
    fn by_layer(path: &'a str, layers: &[&str]) -> Option<Self> {
        let folder = folder_of(path);
        let mut cuts = folder.match_indices(['/', '.']).map(|(at, _)| folder.split_at(at));
        let (module, _) =
            cuts.find(|(_, rest)| any_among(rest.split(['/', '.']).nth(1), layers))?;
        let is_product =
            !matches!(Role::of(path), Role::Test | Role::Docs | Role::Generated | Role::Data)
                && !crate::change::seems_third_party(path);
        is_product.then_some(Self(module.strip_suffix("/src").unwrap_or(module)))
    }

    /// Folders alone make no contexts: that takes two with a domain each, and a sign of layering.
    fn all(paths: &'a [String]) -> Option<BTreeSet<Self>> {
        let with = |layers| paths.iter().filter_map(move |path| Self::by_layer(path, layers));
        let modules: BTreeSet<_> = with(&["domain"]).collect();
        (modules.len() > 1 && with(OUTER_LAYERS).any(|m| modules.contains(&m))).then_some(modules)
    }

    fn name(self) -> &'a str {
        self.0.rsplit(['/', '.']).next().unwrap_or_default()
    }

    fn holds(self, path: &str) -> bool {
        path.strip_prefix(self.0).is_some_and(|rest| rest.starts_with(['/', '.']))
    }
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, Halt> {
    let (change, paths) = (context.change, context.code.paths()?);
    let modules = Module::all(paths)
        .ok_or(Halt::Skip("not applicable: the project is not divided into bounded contexts"))?;
    let map = format!("The bounded contexts: {}.", some_of(modules.iter().map(|m| m.0), 40));

    let is_added = |path: &String| change.file(path).is_some_and(|f| f.old_path().is_none());
    let technical = modules.iter().filter(|module| {
        any_among([module.name()], TECHNOLOGIES)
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
        leads.push(Lead { path: first.map(|file| file.path.clone()), ..Lead::general(note) });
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
            any_among([layer], &["domain", "infrastructure"]) && any_among([module], &others)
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
