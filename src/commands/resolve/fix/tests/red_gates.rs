//! Gates that fail before a fix, or only now and then.

use super::*;

/// It cannot be narrowed, and reports each file that says `bad`, with a time that varies.
const SUITE: &str = "echo 'FAIL old, after '$$'ms'; grep -l bad *.txt | sed 's/^/FAIL /'; exit 1";

/// Its agent does each of `edits` in turn.
fn with_gate(gate: &str, edits: &[&str]) -> Project {
    let mut project = Project::new(&[("a.txt", "good")]);
    project.gates = vec![Gate::new(gate, "--gate")];
    let turns = (1..).zip(edits).map(|(nth, edit)| format!("{nth}) {edit};;")).collect::<Vec<_>>();
    project.agent =
        Some(format!("echo >> ~/tries; case $(($(wc -l < ~/tries))) in {} esac", turns.join(" ")));
    project
}

#[test]
fn an_old_failure_costs_no_try_and_hides_no_new_one() {
    let project = with_gate(SUITE, &["echo bad > b.txt", "echo fine > c.txt"]);
    let (files, evidence) = project.committed(&request("Add a file"));
    assert_eq!((&*files, project.count("tries")), ("c.txt", 2));
    assert_has(&evidence, "failed before this commit too");
}

#[test]
fn a_defect_is_proved_by_a_gate_that_stays_red() {
    let gate =
        "echo FAIL old; . ./sum.sh; for t in tests/*.sh; do (. ./$t) || echo FAIL $t; done; exit 1";
    let test = "echo '[ $(add 2 2) = 4 ]' > tests/two.sh";
    let cure = format!("{test}; echo 'add() {{ expr $1 + $2; }}' > sum.sh");
    let project = with_gate(gate, &[&format!("{test}; echo >> sum.sh"), &cure]);
    let (files, evidence) = project.committed(&defect());
    assert_eq!((&*files, project.count("tries")), ("sum.sh tests/two.sh", 2));
    assert_has(&evidence, "has only the failures that it had before");
}

#[test]
fn a_flake_costs_no_try_and_hides_no_breakage() {
    let flaky = "echo >> ~/runs; [ $(($(wc -l < ~/runs) % 2)) = 0 ] && ! grep bad *.txt";
    let mut project = with_gate(flaky, &["echo bad > b.txt", "echo fine > c.txt; echo >> ~/runs"]);
    let server = project.script(&[sound()]);
    let (files, evidence) = project.committed(&request("Add a file"));
    assert_eq!((&*files, project.count("tries")), ("c.txt", 2));
    assert_has(&evidence, "passed only when it was run again");
    assert_has(&server.calls()[0].prompt, "A failure that did not recur");
}

#[test]
fn a_fix_that_makes_a_steady_gate_flaky_is_turned_down() {
    let gate = "! grep bad *.txt || { echo >> ~/runs; [ $(($(wc -l < ~/runs) % 3)) = 0 ]; }";
    let project = with_gate(gate, &["echo bad > b.txt", "echo fine > c.txt"]);
    assert_eq!(project.committed(&request("Add a file")).0, "c.txt");
}
