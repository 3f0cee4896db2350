//! The `command` route: the user's own program reads the prompt and prints the answer.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::answer::Fault;
use super::breaker::Breaker;
use super::meter::Meter;
use super::{MAX_REPLY_BYTES, Question, Said, Unanswered, excerpt, read_capped};

pub struct Program {
    line: String,
    env: BTreeMap<String, String>,
    timeout: Duration,
    breaker: Breaker,
}

enum End {
    Exited { status: ExitStatus, stdout: String, stderr: String },
    Flooded,
    TimedOut,
}

impl Program {
    pub fn new(line: &str, env: &BTreeMap<String, String>, timeout: Duration) -> Self {
        let mut env = env.clone();
        env.retain(|name, _| !is_withheld(&name.to_uppercase()));
        Self { line: line.to_owned(), env, timeout, breaker: Breaker::default() }
    }

    pub fn ask(&self, question: Question, meter: &Meter) -> Result<Said, Unanswered> {
        let prompt = question.text(true);
        let _permit = meter.admit(&prompt)?;
        self.breaker.check()?;
        let end = self.run(&prompt).map_err(|error| {
            self.breaker.trip(format!("--model-command could not be run: {error}"))
        })?;
        let printed = if let End::Exited { stdout, .. } = &end { stdout.as_str() } else { "" };
        meter.record_estimate(&prompt, printed);

        match end {
            End::Exited { status, stdout, .. } if status.success() => {
                self.breaker.succeeded();
                Ok(Ok(stdout))
            }
            End::Exited { status, stdout, stderr } => {
                let last_words = [&stderr, &stdout].map(|text| text.trim_end().lines().last());
                Err(self.breaker.strike(format!(
                    "--model-command failed ({status}): {}; it runs in an empty folder, so try it there and name files by their full path",
                    excerpt(last_words.into_iter().flatten().next().unwrap_or("no output"))
                )))
            }
            End::Flooded => Ok(Err(Fault::Oversized)),
            End::TimedOut => Err(self.breaker.strike(format!(
                "--model-command did not finish in {}; raise --model-timeout if it needs longer",
                humantime::format_duration(self.timeout)
            ))),
        }
    }

    /// The three streams are nameless files, not pipes, so neither side can block the other.
    fn run(&self, prompt: &str) -> io::Result<End> {
        let folder = tempfile::tempdir()?;
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(prompt.as_bytes())?;
        stdin.rewind()?;

        let mut command = shell(&self.line);
        command.current_dir(&folder).env_clear().envs(&self.env);
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut job = Job::start(command)?;
        let started = Instant::now();
        let status = loop {
            if let Some(status) = job.child.try_wait()? {
                break status;
            } else if stdout.metadata()?.len().max(stderr.metadata()?.len()) > MAX_REPLY_BYTES {
                return Ok(End::Flooded);
            } else if started.elapsed() > self.timeout {
                return Ok(End::TimedOut);
            }
            thread::sleep(Duration::from_millis(5));
        };
        drop(job);

        let read = |mut file: File| file.rewind().and_then(|()| read_capped(file));
        Ok(match (read(stdout)?, read(stderr)?) {
            (Some(stdout), Some(stderr)) => End::Exited { status, stdout, stderr },
            _ => End::Flooded,
        })
    }
}

/// Forge and CI credentials, our own settings, and pointers back to the repository.
fn is_withheld(name: &str) -> bool {
    let forge = ["GH_", "GITHUB_", "GITEA_", "FORGEJO_"].iter().any(|p| name.starts_with(p));
    (forge && ["TOKEN", "_PAT", "KEY", "SECRET"].iter().any(|end| name.ends_with(end)))
        || ["PEERAGE_", "ACTIONS_", "INPUT_", "GIT_"].iter().any(|p| name.starts_with(p))
        || ["PWD", "OLDPWD"].contains(&name)
}

fn shell(line: &str) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, line]);
    command
}

/// A running command that ends, with all that it started, when this is dropped or we are killed.
struct Job {
    child: Child,
    /// Leads the process group, and kills it once our end of its stdin closes.
    #[cfg(unix)]
    guard: Child,
}

impl Job {
    #[cfg(unix)]
    fn start(mut command: Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        let mut guard = shell("read -r _; kill -s KILL 0");
        guard.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = guard.process_group(0).spawn()?;
        let child = command.process_group(guard.id().cast_signed()).spawn()?;
        Ok(Self { child, guard })
    }

    #[cfg(not(unix))]
    fn start(mut command: Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }
}

impl Drop for Job {
    /// An error here means that the process is gone already.
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = self.guard.wait();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
