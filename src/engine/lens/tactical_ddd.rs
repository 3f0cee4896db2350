//! How the domain layer models its business.

use itertools::Itertools;

use super::{Assignment, Lead, Lens};
use crate::change::{FileChange, Role, Status, folder_of};
use crate::checks::{Context, Halt, any_among, some_of};
use crate::finding::Class::Must;
use crate::finding::{Rule, lens_id};
use crate::model::Tier;

pub static LENS: Lens = Lens {
    id: lens_id::TACTICAL_DDD,
    title: "Tactical DDD",
    rules: &[
        &Rule::design(
            "invariant-leak",
            Must,
            "A business rule is enforced outside its owner, in two places, or can be bypassed.",
        ),
        &Rule::design(
            "anaemic-model",
            Must,
            "An entity only holds data while others decide for it, often through a run of setters.",
        ),
        &Rule::design(
            "weak-value-object",
            Must,
            "A domain value is a bare primitive, or is mutable, unvalidated, compared by identity, vaguely named or untested.",
        ),
        &Rule::design(
            "aggregate-breach",
            Must,
            "An aggregate's root is bypassed, it is oversized, it holds another by reference and not by id, or one transaction spans several.",
        ),
        &Rule::design(
            "leaky-repository",
            Must,
            "A repository's interface exposes queries, rows or other storage details.",
        ),
        &Rule::design(
            "domain-event-misuse",
            Must,
            "An event carries whole entities, has business rules in its handler, drives a synchronous sequence, or is missing where its peers raise one.",
        ),
        &Rule::design(
            "domain-flag",
            Must,
            "A boolean picks between domain operations, or is handed down through three or more layers.",
        ),
        &Rule::design(
            "framework-in-domain",
            Must,
            "The domain imports a framework or infrastructure, other than ORM mapping attributes.",
        ),
    ],
    check: None,
    assign,
    brief: include_str!("tactical_ddd.md"),
    is_investigated: false,
    tier: Tier::Main,
};

const MODEL_FOLDERS: &[&str] = &[
    "domain",
    "aggregate",
    "aggregates",
    "valueobject",
    "valueobjects",
    "value_objects",
    "value-objects",
];
const OUTER_FOLDERS: &[&str] = &[
    "infrastructure",
    "infra",
    "adapters",
    "persistence",
    "migrations",
    "controller",
    "controllers",
    "http",
    "cli",
    "console",
    "worker",
    "workers",
    "config",
];

fn is_domain(file: &FileChange) -> bool {
    // Dots part the layers in .NET, as in `Shop.Domain/`, and suffixes do in `shop-domain/`.
    let folders = || folder_of(&file.path).split(['/', '.']);
    let suffixes = folders().filter_map(|folder| folder.rsplit(['-', '_']).next());
    file.role == Role::Source
        && file.status != Status::Deleted
        && any_among(folders().chain(suffixes), MODEL_FOLDERS)
        && !any_among(folders(), OUTER_FOLDERS)
        && !file.name().to_lowercase().contains("controller")
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, Halt> {
    let mut leads = Vec::new();
    for (file, _) in context.change.diffs().filter(|(file, _)| is_domain(file)) {
        let folder = folder_of(&file.path);
        let is_sibling =
            |path: &&String| folder_of(path) == folder && Role::of(path) == Role::Source;
        let siblings = context.gate().paths()?.filter(is_sibling);
        let unchanged = siblings.filter(|path| context.change.file(path).is_none()).collect_vec();
        if !unchanged.is_empty() {
            let text = format!("Siblings to compare with: {}.", some_of(unchanged, 6));
            leads.push(Lead::about(&file.path, text));
        }
    }
    context.assign_files(is_domain, leads, "no file of a domain layer changed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::testing::Case;

    #[test]
    fn only_the_domain_layer_is_read_beside_its_siblings() {
        let after = [
            "src/Billing/Domain/Invoice.php",
            "Shop.Domain/Order.cs",
            "crates/shop-domain/src/order.rs",
            "src/Billing/Domain/Http/Client.php",
            "src/Billing/Domain/InvoiceController.php",
            "src/Infrastructure/Domain/Mapper.php",
            "tests/Domain/InvoiceTest.php",
        ];
        let case =
            Case::new(&[("src/Billing/Domain/Money.php", "m")], &after.map(|path| (path, path)));
        insta::assert_snapshot!(case.assigned(&LENS), @r"
        files: Shop.Domain/Order.cs, crates/shop-domain/src/order.rs, src/Billing/Domain/Invoice.php
        Siblings to compare with: `src/Billing/Domain/Money.php`.
        ");
    }

    #[test]
    fn a_file_that_is_merely_called_domain_is_not_a_layer() {
        let case = Case::new(&[], &[("src/dns/domain.go", "a"), ("src/subdomain/a.go", "b")]);
        assert_eq!(case.assigned(&LENS), "skipped: no file of a domain layer changed");
    }
}
