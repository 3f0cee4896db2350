//! What the craft lens looks for. Each summary is the model's whole instruction for its pattern.

use crate::finding::Class::{self, Must, Optional, Question};
use crate::finding::{Kind, Rule};

const fn convention(id: &'static str, class: Class, summary: &'static str) -> Rule {
    Rule::model(id, class, summary).of_kind(Kind::Convention)
}

#[rustfmt::skip]
pub const RULES: &[&Rule] = &[
    &Rule::design("extract-for-clarity", Optional, "A dense condition, or a long or repeated block, would read better under a name."),
    &Rule::design("unclear-name", Optional, "A name tells the mechanism, not the business meaning; a test's set-up helper does not say what it arranges."),
    &Rule::design("duplicated-logic", Optional, "The same logic now stands in two places, or the project or its standard library already has it."),
    &Rule::design("magic-value", Optional, "A literal or sentinel carries a meaning that only its author knows, or must be kept equal to another by hand."),
    &Rule::design("needless-code", Optional, "A check, variable, parameter, branch or debugging line has no effect or no use."),
    &Rule::design("unlike-its-siblings", Optional, "It handles errors, logs, names or shapes things differently from the comparable code beside it, for no reason."),
    &Rule::design("unhelpful-message", Optional, "An error or log message names the wrong thing, or drops what its reader needs."),
    &Rule::design("boolean-mode-switch", Must, "A boolean parameter makes one function do two jobs."),
    &Rule::design("ill-fitting-interface", Must, "An interface member makes no sense for some implementers, which stub it or throw."),
    &Rule::design("misnamed-pattern", Must, "Something called a factory, builder, repository or the like is not one."),
    &Rule::design("logic-in-entry-point", Must, "A controller or console command makes business decisions."),
    &convention("command-returns-value", Must, "A command handler returns data, where commands and queries are kept apart."),
    &Rule::design("split-aggregate-operation", Must, "One operation on an aggregate takes several calls, which callers must get right."),
    &Rule::design("untyped-result", Must, "A result of fixed shape is passed on as nested arrays or maps."),
    &Rule::design("oversized-argument", Must, "A function takes a whole object to read a field or two, and so depends on all of it."),
    &Rule::design("vague-event-name", Must, "An event's name does not say what happened."),
    &Rule::design("validation-outside-domain", Must, "A business rule is checked only at an entry point, so other callers escape it."),
    &Rule::design("symptom-patched", Must, "A guard or workaround hides a fault whose cause stays in place."),
    &Rule::design("value-accepts-invalid", Must, "A value object is built without validation, or repairs bad input instead of refusing it."),
    &Rule::design("value-lacks-context", Must, "A value's name omits its unit or meaning, or its timezone, locale or currency travels apart from it."),
    &Rule::design("value-exposes-mutator", Must, "A value object can be altered from outside."),
    &Rule::design("value-lacks-tests", Must, "A new value object has no unit test of its own."),
    &convention("mock-over-fake", Must, "A test scripts a mock where the project uses fakes."),
    &Rule::design("branching-test", Must, "A test branches, so it may pass without asserting what it claims."),
    &Rule::design("undated-temporary-code", Optional, "Temporary code does not record when it began, when it goes, and its ticket."),
    &Rule::design("non-idempotent-command", Optional, "A command that may be run again does its work twice."),
    &Rule::design("unexplained-complexity", Question, "A suppressed warning or a roundabout construction has no evident reason."),
    &Rule::design("unexplained-crossing", Question, "Code reaches into another module for no evident reason."),
    &Rule::design("repeated-query", Question, "A query runs once for each item, or again for the same data."),

    &Rule::design("php-empty", Must, "`empty()` stands in for the exact comparison that is meant.").opt_in(),
    &Rule::design("php-named-arguments", Must, "A call passes two or more scalars without naming them.").opt_in(),
    &convention("php-override-attribute", Must, "A method that overrides or implements another lacks `#[Override]`.").opt_in(),
    &convention("php-final-readonly", Must, "A class with no changing state and no subclass is not `final readonly`.").opt_in(),
    &convention("php-strict-comparison", Must, "A comparison is loose: `==`, `!=`, or `in_array` without strict.").opt_in(),
    &Rule::design("php-reassignment", Must, "A variable or parameter is overwritten, where a second name would do.").opt_in(),
    &Rule::design("php-bare-suppression", Must, "A linter or coverage suppression gives no reason.").opt_in(),
    &Rule::design("php-redundant-docblock", Must, "A docblock only repeats the declared types.").opt_in(),
    &Rule::design("php-swallowed-external-error", Must, "An outside system's error is swallowed anywhere but in a gateway that documents it.").opt_in(),
    &convention("php-static-method", Must, "A method that never uses `$this` is not static.").opt_in(),
    &Rule::design("php-multibyte-length", Must, "`strlen` measures text that may be multibyte, which needs `mb_strlen`.").opt_in(),
    &Rule::design("php-deprecated-test-base", Must, "A test extends a deprecated base class.").opt_in(),
    &Rule::design("php-prophecy", Must, "A new test double is made with Prophecy.").opt_in(),
    &Rule::design("php-exception-message", Must, "A test asserts an exception's message, where its type would do.").opt_in(),
    &Rule::design("php-unnamed-data-set", Must, "A data provider's cases have no names.").opt_in(),
    &Rule::design("php-map-over-loop", Optional, "A loop only transforms one array into another, as `array_map` would.").opt_in(),
    &Rule::design("php-enum-over-constants", Optional, "String constants form a closed set, which an enum would enforce.").opt_in(),
];
