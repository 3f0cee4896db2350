//! Runs a line in the shell: for a limited time and output, and leaving no process behind.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

use crate::support::net::Env;
use crate::support::platform::{Job, shell};

pub struct Shell<'a> {
    pub folder: &'a Path,
    /// All that the command inherits.
    pub env: &'a Env,
    pub timeout: Duration,
    /// The most that it may write to one stream.
    pub max_bytes: u64,
    /// Whether errors go to `stdout` too, in the order of their writing.
    pub merges_stderr: bool,
}

/// A command that is over, with what it had written by then.
pub struct Output {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Copy)]
pub enum End {
    Exited(ExitStatus),
    OutputTooLarge,
    TimedOut,
}

impl Shell<'_> {
    /// The three streams are nameless files, not pipes, so neither side can block the other.
    pub fn run(&self, line: &str, input: &str) -> io::Result<Output> {
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;

        let mut command = shell(line);
        command.current_dir(self.folder).env_clear().envs(self.env);
        let errors = if self.merges_stderr { &stdout } else { &stderr };
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(errors.try_clone()?);
        let mut job = Job::start(command)?;
        let started = Instant::now();
        let end = loop {
            let status = job.child.try_wait()?;
            if stdout.metadata()?.len().max(stderr.metadata()?.len()) > self.max_bytes {
                break End::OutputTooLarge;
            } else if let Some(status) = status {
                break End::Exited(status);
            } else if started.elapsed() > self.timeout {
                break End::TimedOut;
            }
            thread::sleep(Duration::from_millis(5));
        };
        drop(job);
        Ok(Output { end, stdout: self.read(stdout)?, stderr: self.read(stderr)? })
    }

    fn read(&self, mut file: File) -> io::Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(self.max_bytes).read_to_end(&mut bytes)?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }
}

/// For the user's own agent, which needs its model's key.
pub fn without_forge_tokens(env: &Env) -> Env {
    without(env, is_ours)
}

/// For the repository's code.
pub fn without_tokens(env: &Env) -> Env {
    let providers = ["ANTHROPIC_", "CLAUDE_", "OPENAI_", "CODEX_", "GEMINI_", "OLLAMA_"];
    let is_key = |name: &str| name.ends_with("_API_KEY") || is_token(name, &providers);
    without(env, |name| {
        is_ours(name) || is_key(name) || is_cloud_credential(name) || is_gem_login(name)
    })
}

/// For an installer, which also runs the scripts of strangers' packages. A registry's token goes too.
pub fn without_any_tokens(env: &Env) -> Env {
    let words = ["TOKEN", "SECRET", "PASSWORD", "_AUTH"];
    // A dependency may be fetched over SSH, and this variable holds only a socket's path.
    without(&without_tokens(env), |name| {
        name != "SSH_AUTH_SOCK" && words.iter().any(|it| name.contains(it))
    })
}

/// Bundler keeps a host's login under that host's name, as in `BUNDLE_GITHUB__COM`.
fn is_gem_login(name: &str) -> bool {
    let group = name.strip_prefix("BUNDLE_").and_then(|rest| rest.split_once("__"));
    group.is_some_and(|(group, _)| !["BUILD", "LOCAL", "MIRROR"].contains(&group))
}

/// Also what points to one. Regions and projects stay, since tests may need them.
fn is_cloud_credential(name: &str) -> bool {
    let clouds = ["AWS_", "AZURE_", "GOOGLE_", "CLOUDSDK_"];
    let words = ["KEY", "SECRET", "TOKEN", "CRED", "PASSWORD", "CERTIFICATE", "AWS_PROFILE"];
    clouds.iter().any(|cloud| name.starts_with(cloud)) && words.iter().any(|it| name.contains(it))
}

fn without(env: &Env, is_withheld: impl Fn(&str) -> bool) -> Env {
    let mut env = env.clone();
    env.retain(|name, _| !is_withheld(&name.to_uppercase()));
    env
}

/// Forge and CI credentials, our own settings, and pointers back to the repository.
fn is_ours(name: &str) -> bool {
    is_token(name, &["GH_", "GITHUB_", "GITEA_", "FORGEJO_", "GITLAB_", "GL_", "GLAB_", "CI_"])
        // A job of GitLab CI has its token in these too.
        || name.starts_with("CI_") && (name.ends_with("_PASSWORD") || name.contains("_JWT"))
        || ["CI_REPOSITORY_URL", "OAUTH_TOKEN"].contains(&name)
        || ["PEERAGE_", "ACTIONS_", "INPUT_", "GIT_"].iter().any(|p| name.starts_with(p))
        || ["PWD", "OLDPWD"].contains(&name)
}

fn is_token(name: &str, owners: &[&str]) -> bool {
    owners.iter().any(|owner| name.starts_with(owner))
        && ["TOKEN", "_PAT", "KEY", "SECRET"].iter().any(|end| name.ends_with(end))
}
