use itertools::Itertools;
use testkit::Repo;

use crate::support::*;

#[test]
fn a_rule_is_explained() {
    insta::assert_snapshot!(Repo::new().run("rules conflict-marker").exits(0).stdout);
}

#[test]
fn an_id_means_one_rule_or_one_lens() {
    let repo = Repo::new();
    let all = repo.report("rules");
    let lenses = items(&all, "rules").map(|rule| &rule["lens"]).dedup();
    assert!(
        items(&all, "rules")
            .map(|rule| &rule["id"])
            .chain(lenses)
            .map(|id| id.as_str())
            .all_unique()
    );
    let secrets = items(&all, "rules").filter(|rule| rule["lens"] == "secrets").collect_vec();
    assert!(secrets.len() > 1 && items(&repo.report("rules secrets"), "rules").eq(secrets));
}

#[test]
fn the_repository_s_own_are_listed_and_suggested_too() {
    let repo = Repo::new();
    let rule = "id: no-print\nlanguage: python\nrule: { pattern: print($A) }\n";
    repo.write(".peerage/rules/print.yml", rule);
    assert_eq!(repo.report("rules no-print")["own"][0]["path"], ".peerage/rules/print.yml");
    repo.run("rules noprint").fails(2, "did you mean `no-print`?");
    repo.run("rules secret_tokens").fails(2, "did you mean `secret-token`?");
    Ran::of(repo.peerage("rules").current_dir(repo.home())).exits(0);
}
