//! Trouble on this machine: a second run, a full disk, a read-only home, damage, a closed pipe.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::*;

/// After `trouble`, each errand still ends as it does when nothing goes wrong.
fn survives(trouble: impl Fn(&Errand)) {
    static CLEAN: LazyLock<[Vec<String>; 4]> = LazyLock::new(|| ERRANDS.map(|it| it().finish()));
    for (prepare, expected) in ERRANDS.iter().zip(&*CLEAN) {
        let errand = prepare();
        trouble(&errand);
        assert_eq!(&errand.finish(), expected);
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
    survives(|errand| {
        let start =
            || errand.command().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        for run in [start(), start()] {
            succeeds_or_names(run.wait_with_output().unwrap().into(), "another run");
        }
    });
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more() {
    survives(|errand| {
        let full = ["sh", "-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"];
        succeeds_or_names(Ran::of(&mut under(&full, &errand.command())), "File too large");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_home_that_is_read_only() {
    survives(|errand| {
        let repo = &errand.stage.repo;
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
        succeeds_or_names(Ran::of(&mut under(wrapper, &errand.command())), "Permission denied");
        chmod("u+w").unwrap();
    });
}

#[test]
fn output_that_nobody_reads() {
    survives(|errand| {
        let closed = || std::io::pipe().unwrap().1;
        let status = errand.command().stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(0));
    });
}

/// Cuts every stored entry in half, but for those in the `spared` collections, and returns them.
fn damage(errand: &Errand, spared: &[&str]) -> Vec<PathBuf> {
    let mut entries = files_in(&errand.stage.repo.home());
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
    survives(|errand| {
        if let Some(planning) = &errand.planning {
            damage(errand, &[]);
            errand.run().fails(2, "run with --post alone");
            Ran::of(&mut errand.command_with(planning)).exits(4);
        }
        errand.kill(GitHub::after, On::write());
        damage(errand, &["plans", "responses", "checkpoints"]);
    });
}

#[test]
fn a_damaged_checkpoint_is_named_and_nothing_is_pushed_again_without_it() {
    let errand = Errand::resolve();
    errand.kill(GitHub::after, On::write());
    let entries = damage(&errand, &[]);
    let refusal = errand.run().exits(3).stderr;
    let named = entries.iter().find(|entry| refusal.contains(entry.to_str().unwrap()));
    fs::remove_file(named.expect(&refusal)).unwrap();
    // The suggestion no longer fits the code, and only a model could tell that it has been applied.
    succeeds_or_names(errand.run(), "name one with --model");
    assert_eq!(errand.stage.github.take_pushes().len(), 1);
    let _ = errand.stage.github.take_writes();
}

#[test]
fn entries_of_a_newer_release_stop_the_run_and_stay_as_they_are() {
    for prepare in [Errand::review, Errand::respond, Errand::resolve] {
        let errand = prepare();
        errand.kill(GitHub::after, On::write());
        let _ = errand.effects();
        let mut entries = files_in(&errand.stage.repo.home());
        entries.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        let newer = r#"{"version": 99, "unheard_of": []}"#;
        entries.iter().for_each(|entry| fs::write(entry, newer).unwrap());
        succeeds_or_names(errand.run().exits(3), "is from a newer peerage and was left alone");
        assert!(entries.iter().all(|entry| fs::read_to_string(entry).unwrap() == newer));
        assert!(errand.effects().is_empty());
    }
}
