//! Gates and suggestions, which need no editor.

use super::*;

fn suggesting(code: &str) -> Task {
    let body = format!("```suggestion\n{code}\n```");
    Task { suggestion: Suggestion::new("sum.sh", 1, 1, &body, &Text::new(BUGGY)), ..request(&body) }
}

#[test]
fn a_suggestion_is_committed_with_its_checklist_entry_and_no_litter() {
    let mut project = Project::new(&[("sum.sh", &format!("# moved down\n{BUGGY}"))]);
    project.set("resolve.checklist_folder = 'fixes/'");
    let source = Some("https://forge.example/1#r2".to_owned());
    let (files, _) = project.committed(&Task { source, ..suggesting("add() { expr $1 + $2; }") });
    assert_eq!(project.read("sum.sh"), "# moved down\nadd() { expr $1 + $2; }\n");
    let entry = project.read(files.strip_suffix(" sum.sh").unwrap());
    assert_eq!(
        entry,
        "- [x] Apply the suggestion for sum.sh\n  - Source: https://forge.example/1#r2\n"
    );
    assert_has(&project.git(&["log", "-1", "--format=%b"]), "Source: https://forge.example/1#r2\n");
}

#[test]
fn a_suggestion_that_is_stale_or_breaks_a_gate_is_blocked() {
    let project = Project::new(&[]);
    assert_has(&project.blocked(&suggesting("add() { echo 0; }")), "break the gate `sh check.sh`");
    assert_has(&project.blocked(&defect()), "--model");
    assert!(matches!(project.fix(&suggesting(BUGGY.trim())), Ok(Fixed::NothingToDo(_))));
    let changed = Project::new(&[("sum.sh", "add() { echo $1; }\n")]);
    assert_has(&changed.blocked(&suggesting("add() { echo 2; }")), "its lines have changed");
}

#[test]
fn a_gate_that_failed_before_is_not_held_against_a_fix() {
    let mut project = Project::new(&[]);
    project.gates.push(Gate::new("false", "--gate"));
    let (_, evidence) = project.committed(&suggesting("add() { expr $1 + $2; }"));
    assert_eq!(evidence, "`false` failed before this commit too.");
}

#[test]
fn gates_run_once_on_exactly_the_commit_with_a_time_limit_and_no_tokens() {
    let mut project = Project::new(&[]);
    let names = ["GH_TOKEN", "GOOGLE_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OWN"];
    project.env.extend(names.map(|name| (name.into(), "sesame".into())));
    project.gates.push(Gate::new("ls; env | grep sesame >&2; pwd; exit 3", "--gate"));
    fs::write(project.workspace.path().join("stray"), "").unwrap();
    let run = |fixer: Fixer| fixer.run_gates(&project.tip, &project.tip).unwrap();

    let runs = run(project.fixer());
    assert_eq!((runs[0].passed, runs[1].passed, &*runs[1].result), (true, false, "exit 3"));
    assert_eq!(&*runs[1].output, "check.sh\nsum.sh\ntests\nOWN=sesame\n.");
    assert_eq!((run(project.fixer()), project.count("runs")), (runs, 1));
    run(Fixer { epoch: 1, ..project.fixer() });
    assert_eq!(project.count("runs"), 2);

    let (gates, gate_timeout) = (&[Gate::new("sleep 600", "--gate")], Duration::from_millis(50));
    let slow = run(Fixer { gates, gate_timeout, ..project.fixer() }).remove(0);
    assert_eq!((slow.passed, &*slow.result), (false, "stopped after 50ms"));
}

#[test]
fn a_performance_gate_compares_the_base_and_can_be_the_task() {
    let mut project = Project::new(&[("cost", "took 1,200 ms\n")]);
    project.set("[[resolve.performance_gates]]\ncommand = 'cat cost || echo took 1000 ms'\nfigure = 'took (.+) ms'\nmax_growth_percent = 5");
    let performance = project.settings.resolve.performance_gates.pop().unwrap();
    project.gates = vec![Gate::new(&performance.command, "")];
    project.gates[0].performance = Some(performance);
    let base = project.workspace.git().resolve("main").unwrap();

    let run = project.fixer().run_gates(&project.tip, &base).unwrap().remove(0);
    assert!(!run.passed);
    assert_eq!(run.result, "1000 on the base, 1200 on the candidate: +20.0%, with +5% allowed");

    project.agent = Some("echo took 1010 ms > cost".into());
    assert_has(&project.committed(&Task::for_gate("G1".into(), &run)).1, "+1.0%");
}
