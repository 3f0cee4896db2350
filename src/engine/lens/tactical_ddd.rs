//! How the domain layer models its business.

use std::collections::HashSet;

use itertools::Itertools;

use super::domain_model::DomainModel;
use super::{Assignment, Lead, Lens};
use crate::checks::{Context, NotRun, any_word_in, short_code_list};
use crate::finding::Class::Must;
use crate::finding::Rule;
use crate::model::Tier;
use crate::repo::change::{FileChange, Role, Status, folder_of};
use crate::report::{LensProperties, LensSection};

pub static LENS: Lens = Lens {
    id: "tactical-ddd",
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
    properties: LensProperties {
        section: Some(LensSection::TacticalDesign),
        ..LensProperties::NONE
    },
};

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

const NO_MODEL: &str = "no file of a domain layer changed";

fn may_be_model(file: &FileChange) -> bool {
    file.role == Role::Source
        && file.status != Status::Deleted
        && !any_word_in(folder_of(&file.path).split(['/', '.']), OUTER_FOLDERS)
        && !file.name().to_lowercase().contains("controller")
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let files = context.change.diffs().map(|(file, _)| file);
    let files = files.filter(|file| may_be_model(file)).collect_vec();
    if files.is_empty() {
        return Err(NotRun::Skip(NO_MODEL));
    }
    let model = DomainModel::of(context)?;
    let (mut leads, mut in_model) = (Vec::new(), HashSet::new());
    for file in files {
        let Some((part, is_evident)) = model.layer_path_of(file) else { continue };
        in_model.insert(&file.path);
        if !is_evident {
            leads.push(Lead::about(&file.path, format!("`{part}` is of the domain layer.")));
        }
        let folder = folder_of(&file.path);
        let is_sibling =
            |path: &&String| folder_of(path) == folder && Role::of(path) == Role::Source;
        let siblings = context.gate().paths()?.filter(is_sibling);
        let unchanged = siblings.filter(|path| context.change.file(path).is_none()).collect_vec();
        if !unchanged.is_empty() {
            let text = format!("Siblings to compare with: {}.", short_code_list(unchanged, 6));
            leads.push(Lead::about(&file.path, text));
        }
    }
    context.assign_files(|file| in_model.contains(&file.path), leads, NO_MODEL)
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

    /// What the model is told when `changed` is added beside the files that `others` lists.
    fn beside(others: &str, readme: &str, changed: (&str, &str)) -> String {
        let others = others.split_whitespace().map(|path| (path, path));
        let before = others.chain([("README.md", readme)]).collect_vec();
        Case::new(&before, &[changed]).assigned(&LENS)
    }

    #[test]
    fn another_name_counts_only_beside_signs_of_a_model() {
        for (changed, part, signs) in [
            ("internal/entity/order.go", "internal/entity", "internal/usecase/pay.go"),
            (
                "Shop.Core/Order.cs",
                "Shop.Core",
                "Shop.UseCases/Pay.cs Shop.Infrastructure/EfRepository.cs",
            ),
            ("src/OrderAggregate/Line.cs", "src/OrderAggregate", "src/data/OrderRepository.cs"),
            ("api/db/models/order.ts", "api/db/models", "api/repositories/a.ts api/services/a.ts"),
            ("modules/a/order.entity.ts", "modules/a/order.entity.ts", "modules/a/a.repository.ts"),
            ("apps/a/models.py", "apps/a/models.py", "apps/a/use_cases.py apps/a/services.py"),
        ] {
            let told = format!("files: {changed}\n`{part}` is of the domain layer.");
            assert!(beside(signs, "", (changed, "a")).starts_with(&told), "{changed}");
            assert!(beside("", "", (changed, "a")).starts_with("skipped"), "{changed}");
        }
    }

    #[test]
    fn names_that_any_project_has_are_no_signs() {
        for (changed, others) in [
            ("lib/core/request.js", "lib/adapters/http.js lib/services/a.js"),
            ("src/core/a.rs", "src/repository.rs src/service.rs"),
            ("game/entities/orc.cs", "game/services/audio.cs game/application/main.cs"),
            ("web/models/a.ts", "api/repositories/a.ts api/services/a.ts"),
            ("src/models/a.py", "tests/repositories/a.py src/services/a.py"),
            ("src/ViewModels/A.cs", "src/Repositories/A.cs src/Services/A.cs"),
            ("src/identity.go", "src/repository.go src/service.go"),
        ] {
            assert!(beside(others, "", (changed, "a")).starts_with("skipped"), "{changed}");
        }
    }

    #[test]
    fn the_projects_own_word_counts_as_the_base_has_it() {
        let is_assigned = |readme, path| beside("", readme, (path, "a")).starts_with("files");
        assert!(is_assigned("We follow Domain-Driven Design.", "src/core/a.rs"));
        assert!(!is_assigned("We follow Domain-Driven Design.", "src/web/a.rs"));
        assert!(!is_assigned("`DDD` is the day of the year.", "src/core/a.rs"));
        let placed = "The domain model is in `src/ledger/`. Pages are in `src/web`.";
        assert!(is_assigned(placed, "src/ledger/a.rs") && !is_assigned(placed, "src/web/a.rs"));
        let case = Case::new(&[], &[("README.md", placed), ("src/ledger/a.rs", "a")]);
        assert!(case.assigned(&LENS).starts_with("skipped"));
    }

    #[test]
    fn a_declared_building_block_counts_anywhere() {
        let is_assigned =
            |readme, code| beside("", readme, ("shop/a.ts", code)).starts_with("files");
        assert!(is_assigned("", "export class Order extends AggregateRoot {}"));
        assert!(!is_assigned(
            "",
            "// A class such as AggregateRoot\nimport { ValueObject } from 'a'"
        ));
        assert!(is_assigned("Clean Architecture", "interface OrderRepository {}"));
        assert!(!is_assigned("", "interface OrderRepository {}\nclass SumAggregate {}"));
    }

    #[test]
    fn a_file_that_is_merely_called_domain_is_not_a_layer() {
        let case = Case::new(&[], &[("src/dns/domain.go", "a"), ("src/subdomain/a.go", "b")]);
        assert_eq!(case.assigned(&LENS), "skipped: no file of a domain layer changed");
    }
}
