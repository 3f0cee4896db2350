//! Showing that a defect was there and is gone.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::job::{AttemptError, Draft, Job, reject};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::GateRun;
use crate::repo::git::Oid;
use crate::report::render::inert::code_span;
use crate::support::pattern::pattern;

const MAX_SCREENSHOT_BYTES: usize = 5 << 20;

/// What test runners say when they never got as far as a test.
static NEVER_RAN: LazyLock<Regex> = pattern!(
    r"could not compile|\[(build|setup) failed\]|errors? during collection|Test suite failed to run|Failed to import test module|no test target named|no tests ran|No test(s| files) found"
);

/// Where the pictures are kept: beside the worktree that is in `folder`.
pub fn screenshots_in(folder: &Path) -> PathBuf {
    folder.join("screenshots")
}

#[derive(Default)]
pub struct Proof {
    /// One command, without the fix and with it.
    pub runs: Option<(GateRun, GateRun)>,
    /// The names of the pictures before and after.
    pub screenshots: Option<[String; 2]>,
}

impl Proof {
    pub fn notes(&self) -> Vec<String> {
        let runs = self.runs.iter().map(|(before, after)| {
            let (command, was, is) = (code_span(&before.command), &before.result, &after.result);
            match after.passed {
                true => {
                    format!("{command} failed without the fix ({was}) and passes with it ({is}).")
                }
                false => {
                    format!("With the fix, {command} has only the failures that it had before.")
                }
            }
        });
        let screenshots = self.screenshots.iter().map(|[before, after]| {
            format!(
                "The screenshots `{before}` and `{after}` differ; a person should compare them."
            )
        });
        runs.chain(screenshots).collect()
    }
}

impl Job<'_> {
    pub fn prove(&self, draft: &Draft) -> Result<Proof, AttemptError> {
        let command = draft.command.as_deref().map(str::trim).filter(|line| !line.is_empty());
        let mut proof = Proof::default();
        if let Some(before) = self.gate_on(&self.start)? {
            proof.runs = self.gate_on(&draft.fixed)?.map(|after| (before, after));
        } else if self.task.is_defect {
            if draft.is_visual {
                proof.screenshots = Some(self.screenshots(&draft.fixed)?);
            }
            if command.is_some() || !draft.is_visual {
                let before = self.fail_first(&draft.unfixed, command)?;
                let after = self.fixer.run(&draft.fixed, &before.command)?;
                proof.runs = Some((before, after));
            }
        }
        match &proof.runs {
            Some((before, after)) if !self.is_cured(before, after)? => {
                reject(format!("the fix does not cure {after}"))
            }
            _ => Ok(proof),
        }
    }

    /// A gate that cannot be narrowed may go on failing for its old reasons, but not for the new test's.
    fn is_cured(&self, before: &GateRun, after: &GateRun) -> Result<bool, StepError> {
        let is_whole_gate = self.gate_commands().any(|command| command == after.command);
        if after.passed || self.task.gate.is_some() || !is_whole_gate {
            return Ok(after.passed);
        }
        let at_start = self.fixer.run(&self.start, &after.command)?;
        Ok(before.is_worse_than(after) && !after.is_worse_than(&at_start))
    }

    fn fail_first(&self, unfixed: &Oid, command: Option<&str>) -> Result<GateRun, AttemptError> {
        let run = match command {
            Some(command) if !self.may_run(command)? => {
                return reject(format!(
                    "{} is not a gate with narrowing arguments, and the user did not allow it",
                    code_span(&command.replace('\n', " "))
                ));
            }
            Some(command) => Some(self.fixer.run(unfixed, command)?),
            None => self.failing_gate(unfixed)?,
        };
        let Some(run) = run.filter(|run| !run.passed) else {
            return reject("no command fails without the fix, so the defect is not shown");
        };
        // Code that did not build to begin with is a defect like any other.
        let never_ran = run.cannot_run() && !run.has_timed_out()
            || (*unfixed != self.start && NEVER_RAN.is_match(&run.output));
        match never_ran {
            true => reject(format!("the test must build and run without the fix, but see {run}")),
            false => Ok(run),
        }
    }

    /// The first gate that the new tests add a failure to, or else one that was red already.
    fn failing_gate(&self, unfixed: &Oid) -> Result<Option<GateRun>, StepError> {
        let mut already_red = None;
        for command in self.gate_commands() {
            let run = self.fixer.run(unfixed, command)?;
            if !run.passed && run.is_worse_than(&self.fixer.run(&self.start, command)?) {
                return Ok(Some(run));
            }
            already_red = already_red.or((!run.passed).then_some(run));
        }
        Ok(already_red)
    }

    fn may_run(&self, command: &str) -> Result<bool, StepError> {
        let fixer = self.fixer;
        Ok(fixer.gates.iter().any(|gate| gate.allows(command))
            || fixer.cached(&["may run", command], || Ok((fixer.may_run)(command)))?)
    }

    pub fn screenshots(&self, fixed: &Oid) -> Result<[String; 2], AttemptError> {
        let Some(command) = &self.fixer.settings.resolve.screenshot else {
            return Err(StepError::blocked(
                "a visual bug needs pictures before and after; set `screenshot` under [resolve], or fix it by hand",
            )
            .into());
        };
        let (before, old) = self.screenshot(command, &self.start)?.map_err(|run| {
            StepError::blocked(format!(
                "`{command}` gave no picture ({}); it must write a PNG of at most 5 MiB to $PEERAGE_SCREENSHOT",
                run.result
            ))
        })?;
        match self.screenshot(command, fixed)? {
            Err(run) => reject(format!("with the edits there is no picture from {run}")),
            Ok((_, new)) if new == old => reject("the screenshots before and after are the same"),
            Ok((after, _)) => Ok([before, after]),
        }
    }

    /// A picture's name and content, or the run that made none.
    fn screenshot(
        &self,
        command: &str,
        tree: &Oid,
    ) -> Result<Result<(String, Vec<u8>), GateRun>, StepError> {
        let folder = screenshots_in(self.fixer.workspace.folder());
        let name = format!("{}.png", tree.short());
        let file = folder.join(&name);
        let run = self.fixer.cached(&["screenshot", tree.as_str(), command], || {
            fs::create_dir_all(&folder).map_err(|error| {
                StepError::failed(format!(
                    "cannot make {} ({error}); check its permissions",
                    folder.display()
                ))
            })?;
            let _ = fs::remove_file(&file);
            let variable = ("PEERAGE_SCREENSHOT", &*file.to_string_lossy());
            Ok(self.fixer.run_on(tree, command, Some(variable))?.0)
        })?;
        let is_fit = |bytes: &Vec<u8>| (1..=MAX_SCREENSHOT_BYTES).contains(&bytes.len());
        let Some(picture) = fs::read(&file).ok().filter(|bytes| run.passed && is_fit(bytes)) else {
            return Ok(Err(run));
        };
        (self.fixer.status)(&format!("Kept a screenshot as {}", file.display()));
        Ok(Ok((name, picture)))
    }
}
