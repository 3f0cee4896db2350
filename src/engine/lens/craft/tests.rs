use itertools::Itertools;

use super::*;
use crate::checks::testing::Case;
use crate::engine::lens::ALL;

/// The catalogue of 51 review patterns: their numbers, then the lens and the rule that carries
/// them, or words of its brief in quotes.
const CATALOGUE: &str = r#"
    1 craft php-empty
    2 craft php-named-arguments
    3 craft php-override-attribute
    4 craft php-final-readonly
    5 craft php-strict-comparison
    6 craft php-reassignment
    7 craft php-bare-suppression
    8 craft php-redundant-docblock
    9 craft php-swallowed-external-error
    10 craft php-static-method
    11 craft php-multibyte-length
    12 craft boolean-mode-switch
    13 craft ill-fitting-interface
    14 craft misnamed-pattern
    15 craft logic-in-entry-point
    16 craft command-returns-value
    17 craft split-aggregate-operation
    18 craft untyped-result
    19 craft oversized-argument
    20 craft vague-event-name
    21 craft validation-outside-domain
    22 craft symptom-patched
    23,24 craft value-accepts-invalid
    25,27 craft value-lacks-context
    26 craft value-exposes-mutator
    28 craft value-lacks-tests
    29 craft "their own copy of a value object"
    30 craft php-deprecated-test-base
    31 craft php-prophecy
    32 craft mock-over-fake
    33 tests missing-test
    34 craft php-exception-message
    35 craft php-unnamed-data-set
    36 craft branching-test
    37 size change-too-large
    38 scope frontend-with-backend
    39 description vague-title
    40 description missing-what-or-why
    41 description unchecked-ai-output
    42 feedback force-push-in-review
    43 craft extract-for-clarity
    44 craft unclear-name
    45 craft undated-temporary-code
    46 craft non-idempotent-command
    47 craft php-map-over-loop
    48 craft php-enum-over-constants
    49 craft unexplained-complexity
    50 craft unexplained-crossing
    51 craft repeated-query"#;

#[test]
fn every_pattern_of_the_catalogue_is_carried() {
    let mut numbers = Vec::new();
    for row in CATALOGUE.trim().lines() {
        let (listed, lens, carrier) = row.trim().splitn(3, ' ').collect_tuple().unwrap();
        numbers.extend(listed.split(',').map(|number| number.parse::<u8>().unwrap()));
        let lens = ALL.iter().find(|known| known.id == lens).unwrap();
        if carrier.starts_with('"') {
            assert!(lens.brief.contains(carrier.trim_matches('"')), "{row}");
        } else {
            assert!(lens.all_rules().any(|rule| rule.id == carrier), "{row}");
        }
    }
    assert!(numbers.into_iter().sorted().eq(1..=51));
}

#[test]
fn php_rules_are_named_only_for_php_files_and_on_request() {
    let on = [(".peerage.toml", "lenses.php_patterns = true")];
    let php = [("a.php", "a"), ("b.go", "b"), ("README.md", "c")];
    assert_eq!(Case::new(&[], &php).assigned(&LENS), "files: a.php, b.go");
    assert_eq!(Case::new(&on, &php[1..]).assigned(&LENS), "files: b.go");
    assert_eq!(Case::new(&on, &php[2..]).assigned(&LENS), "skipped: no code was added or edited");
    let assigned = Case::new(&on, &php).assigned(&LENS);
    let mut php_rules = LENS.rules.iter().filter(|rule| rule.id.starts_with("php-"));
    assert!(php_rules.all(|rule| assigned.contains(&*rule.summary)));
}
