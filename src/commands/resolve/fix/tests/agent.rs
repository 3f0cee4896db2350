//! The user's own agent as the editor.

use super::*;

const CURE: &str = "echo 'add() { expr $1 + $2; }' > sum.sh";

fn employing(files: &[(&str, &str)], script: &str) -> Project {
    Project { agent: Some(format!("echo >> ~/calls; {script}")), ..Project::new(files) }
}

#[test]
fn its_tests_fail_on_the_old_code_and_its_work_is_replayed() {
    let script = format!(
        "tee ~/prompt; env > ~/env; {CURE}; echo '{}' > tests/sum.sh; git commit -qam mine; echo 'Summary: Add up'",
        TEST.trim()
    );
    let mut project = employing(&[], &script);
    project.env.extend(["GH_TOKEN", "OPENAI_API_KEY"].map(|name| (name.into(), "x".into())));
    for _ in 0..2 {
        let (files, evidence) = project.committed(&defect());
        assert_eq!((&*files, project.count("calls")), ("sum.sh tests/sum.sh", 1));
        assert_has(&evidence, "`sh check.sh` failed without the fix");
        assert_has(&evidence, "No fresh review");
    }
    assert_eq!(project.git(&["log", "-1", "--format=%s"]), "Add up");
    let observed = |name| fs::read_to_string(project.repo.home().join(name)).unwrap();
    assert_has(&observed("prompt"), "> add subtracts");
    assert!(observed("env").contains("OPENAI_API_KEY") && !observed("env").contains("GH_TOKEN"));
}

#[test]
fn tests_inside_a_source_file_are_tried_without_the_fix_beside_them() {
    let old = "fn f() -> u8 {\n    1\n}\n";
    let script = r"printf 'fn f() -> u8 {\n    2\n}\n#[test]\nfn two() {}\n' > lib.rs";
    let mut project = employing(&[("lib.rs", old)], script);
    project.gates = vec![Gate::new("! grep two lib.rs || grep 2 lib.rs", "--gate")];
    assert_has(&project.committed(&defect()).1, "failed without the fix");
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn its_edits_are_held_to_the_same_rules() {
    let failing = [("tests/sum.sh", TEST), ("notes.md", "a\r\n")];
    for (files, script, why) in [
        (&[][..], CURE, "no command fails"),
        (&failing, "rm tests/sum.sh", "no model is named to judge"),
        (&failing, "echo true > check.sh", "no command fails"),
        (&failing, "echo b > notes.md", "line endings of notes.md"),
        (&failing, "ln -s sum.sh link", "link"),
        (&failing, "true", "nothing was changed"),
        (&failing, "echo Already done: yes", "no code that is there is quoted"),
    ] {
        let project = employing(files, script);
        assert_has(&project.blocked(&defect()), why);
        assert_eq!(project.count("calls"), 5);
    }
}

#[test]
fn it_may_show_that_nothing_is_to_be_done() {
    let project = employing(&[], "echo 'Already done: sum.sh: add() {'");
    let reply = "The code does this already, at `sum.sh:1`.";
    assert_eq!(project.fix(&request("Call it add")).unwrap(), Fixed::NothingToDo(reply.into()));
}

#[test]
fn a_failing_gate_is_its_own_proof() {
    let mut project = employing(&[("tests/sum.sh", TEST)], CURE);
    let server = project.script(&[sound()]);
    let run = project.fixer().run_gates(&project.tip, &project.tip).unwrap().remove(0);
    let task = Task::for_gate("G1".into(), &run);
    assert!(!project.committed(&task).1.contains("No fresh review"));
    assert_eq!(server.calls().len(), 1);

    project.tip = project.workspace.head().unwrap();
    assert!(matches!(project.fix(&task), Ok(Fixed::NothingToDo(_))));
}

#[test]
fn a_failing_gate_is_not_mended_by_gutting_it() {
    let project = employing(&[("tests/sum.sh", TEST)], "echo true > check.sh");
    let run = project.fixer().run_gates(&project.tip, &project.tip).unwrap().remove(0);
    assert_has(&project.blocked(&Task::for_gate("G1".into(), &run)), "is rewritten");
}

#[test]
fn its_own_failure_is_not_replayed() {
    let project = employing(&[], "touch half; echo not signed in; exit 1");
    for calls in 1..=2 {
        let result = project.fix(&defect());
        assert!(matches!(&result, Err(StepError::Failed(why)) if why.contains("not signed in")));
        assert_eq!((project.count("calls"), &*project.git(&["status", "-s"])), (calls, ""));
    }
}

#[test]
fn it_resolves_a_conflict_in_a_copy_of_the_file() {
    let project = employing(&[], "grep -v '^[<|=>]' list.txt > new; mv new list.txt");
    assert_eq!(project.fixer().resolve_conflict(&conflict()).unwrap(), "top\r\na\r\nb\r\nend\n");
}
