//! Trouble on this machine: a second run, a full disk, a read-only home, damage, a closed pipe.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::*;

/// After `trouble`, each run still ends as it does when nothing goes wrong.
/// A quick run has only `respond`, which plans, journals and writes.
fn survives(trouble: impl Fn(&PendingRun)) {
    type Prepare = fn() -> PendingRun;
    static CLEAN: LazyLock<Vec<(Prepare, Vec<String>)>> = LazyLock::new(|| {
        let due: &[Prepare] =
            if testkit::is_exhaustive() { &PENDING_RUNS } else { &[PendingRun::respond] };
        due.iter().map(|prepare| (*prepare, prepare().finish())).collect()
    });
    for (prepare, expected) in &*CLEAN {
        let pending = prepare();
        trouble(&pending);
        assert_eq!(&pending.finish(), expected);
    }
}

/// Short of success, the run names what is wrong.
#[track_caller]
fn succeeds_or_names(ran: Ran, cause: &str) {
    let ran = ran.ends_well_or_says_why();
    let words = (ran.stdout.clone() + &ran.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(ran.code == Some(0) || words.contains(cause), "{ran:#?}");
}

#[test]
fn two_runs_at_once() {
    survives(|pending| {
        let start =
            || pending.command().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        for run in [start(), start()] {
            succeeds_or_names(run.wait_with_output().unwrap().into(), "another run");
        }
    });
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more() {
    survives(|pending| {
        let full = ["sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"];
        succeeds_or_names(Ran::of(&mut under(&full, &pending.command())), "File too large");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_home_that_is_read_only() {
    survives(|pending| {
        let repo = &pending.stage.repo;
        let chmod = |mode| repo.command("chmod").args(["-R", mode]).arg(repo.home()).status();
        let can_write = |wrapper| {
            let touch =
                Ran::of(under(wrapper, &repo.command("touch")).arg(repo.home().join("probe")));
            touch.code == Some(0)
        };
        chmod("a-w").unwrap();
        // Modes bind root only once it has given up its leave to ignore them.
        let unprivileged = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"];
        let wrapper = if can_write(&["env"][..]) { &unprivileged[..] } else { &["env"] };
        fs::remove_file(repo.home().join("probe")).ok();
        assert!(!can_write(wrapper));
        succeeds_or_names(Ran::of(&mut under(wrapper, &pending.command())), "Permission denied");
        chmod("u+w").unwrap();
    });
}

#[test]
fn output_that_nobody_reads() {
    survives(|pending| {
        let closed = || std::io::pipe().unwrap().1;
        let status = pending.command().stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(0));
    });
}

/// Cuts every stored entry in half, but for those in the `spared` collections, and returns them.
fn damage(pending: &PendingRun, spared: &[&str]) -> Vec<PathBuf> {
    let mut entries = files_in(&pending.stage.repo.home());
    entries.retain(|path| {
        path.extension().is_some_and(|extension| extension == "json")
            && !spared.iter().any(|collection| path.parent().unwrap().ends_with(collection))
    });
    for entry in &entries {
        let whole = fs::read(entry).unwrap();
        fs::write(entry, &whole[..whole.len() / 2]).unwrap();
    }
    entries
}

#[test]
fn damage_to_every_stored_entry() {
    survives(|pending| {
        if let Some(planning) = &pending.planning {
            damage(pending, &[]);
            pending.run().fails(2, "run with --post alone");
            Ran::of(&mut pending.command_with(planning)).exits(4);
        }
        pending.kill(GitHub::after, On::write());
        damage(pending, &["plans", "responses", "checkpoints"]);
    });
}

#[test]
fn a_damaged_checkpoint_is_named_and_nothing_is_pushed_again_without_it() {
    let pending = PendingRun::resolve();
    pending.kill(GitHub::after, On::write());
    let entries = damage(&pending, &[]);
    let refusal = pending.run().exits(3).stderr;
    let named = entries.iter().find(|entry| refusal.contains(entry.to_str().unwrap()));
    fs::remove_file(named.expect(&refusal)).unwrap();
    // The suggestion no longer fits the code, and only a model could tell that it has been applied.
    succeeds_or_names(pending.run(), "name one with --model");
    assert_eq!(pending.stage.github.take_pushes().len(), 1);
    let _ = pending.stage.github.take_writes();
}

#[test]
fn entries_of_a_newer_release_stop_the_run_and_stay_as_they_are() {
    for prepare in [PendingRun::review, PendingRun::respond, PendingRun::resolve] {
        let pending = prepare();
        pending.kill(GitHub::after, On::write());
        let _ = pending.effects();
        let mut entries = files_in(&pending.stage.repo.home());
        entries.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        let newer = r#"{"version": 99, "unheard_of": []}"#;
        entries.iter().for_each(|entry| fs::write(entry, newer).unwrap());
        succeeds_or_names(pending.run().exits(3), "is from a newer peerage and was left alone");
        assert!(entries.iter().all(|entry| fs::read_to_string(entry).unwrap() == newer));
        assert!(pending.effects().is_empty());
    }
}
