//! Runs one git command.

use std::ffi::OsStr;
use std::io::{self, Read, Seek, Write};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use tempfile::tempfile;
use wait_timeout::ChildExt;

use super::{Error, Oid};
use crate::support::net;

const MAX_WAIT: Duration = Duration::from_secs(15 * 60);

/// A git command that is ready to run.
#[must_use]
pub struct Call {
    pub(super) command: Command,
    pub(super) name: String,
    input: Vec<u8>,
    is_partial: bool,
    /// How long it may take, if it may wait for the network or a signer.
    pub(super) limit: Option<Duration>,
}

impl Call {
    pub(super) fn new(command: Command, name: String, is_partial: bool) -> Self {
        Self { command, name, input: Vec::new(), is_partial, limit: None }
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub(super) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets a partial clone fetch the objects that the command needs.
    pub fn fetching(mut self) -> Self {
        self.command.env_remove("GIT_NO_LAZY_FETCH");
        if self.is_partial { self.online() } else { self }
    }

    /// Takes attributes from `commit`, or from the work tree.
    pub fn attributes_from(mut self, commit: Option<&Oid>) -> Self {
        match commit {
            Some(commit) => self.command.env("GIT_ATTR_SOURCE", commit.as_str()),
            None => self.command.env_remove("GIT_ATTR_SOURCE"),
        };
        self
    }

    /// What the command printed and how it ended, for commands whose failure is an answer.
    pub fn output(mut self) -> Result<Output, Error> {
        if let Some(limit) = self.limit {
            return self.output_within(limit);
        }
        if self.input.is_empty() {
            return self.command.stdin(Stdio::null()).output().map_err(Error::Spawn);
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(Error::Spawn)?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(&self.input)));
            child.wait_with_output().map_err(Error::Spawn)
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>, Error> {
        let (command, is_partial) = (self.name.clone(), self.is_partial);
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(Error::from_stderr(&command, &output.stderr, is_partial))
    }

    /// What the command printed, without the last newline.
    pub fn text(self) -> Result<String, Error> {
        let bytes = self.bytes()?;
        Ok(String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned())
    }

    pub fn run(self) -> Result<(), Error> {
        self.bytes().map(drop)
    }

    /// The id that the command printed.
    pub fn id(self) -> Result<Oid, Error> {
        let command = self.name.clone();
        Oid::parse(&self.text()?).ok_or_else(|| Error::failed(&command, "it printed no id"))
    }

    /// The text, or `None` if the command failed or printed nothing.
    pub fn probe(self) -> Option<String> {
        self.text().ok().filter(|text| !text.is_empty())
    }

    /// Bounds a command that uses the network.
    pub(super) fn online(mut self) -> Self {
        self.command.envs([
            ("GCM_INTERACTIVE", "never"),
            ("GIT_HTTP_LOW_SPEED_LIMIT", "1"),
            ("GIT_HTTP_LOW_SPEED_TIME", "60"),
        ]);
        Self { limit: Some(MAX_WAIT), ..self }
    }

    fn output_within(mut self, limit: Duration) -> Result<Output, Error> {
        // A pipe would stay open for as long as an SSH master that git started.
        let mut run = || -> io::Result<Option<Output>> {
            let (mut stdin, mut stdout, mut stderr) = (tempfile()?, tempfile()?, tempfile()?);
            stdin.write_all(&self.input).and_then(|()| stdin.rewind())?;
            self.command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
            let mut child = self.command.spawn()?;
            let Some(status) = child.wait_timeout(limit)? else {
                return child.kill().and_then(|()| child.wait()).map(|_| None);
            };
            let mut printed = Vec::new();
            stdout.rewind().and_then(|()| stdout.read_to_end(&mut printed))?;
            stderr.rewind()?;
            let words = net::excerpt(&net::read_capped(stderr, 1 << 20)?.unwrap_or_default());
            Ok(Some(Output { status, stdout: printed, stderr: words.into() }))
        };
        run().map_err(Error::Spawn)?.ok_or_else(|| {
            Error::failed(&self.name, format!("it took over {}", humantime::format_duration(limit)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::git::Git;

    #[test]
    fn a_lazy_fetch_is_bounded() {
        let repo = testkit::Repo::new();
        repo.git(&["config", "remote.origin.promisor", "true"]);
        let git = Git::open(&repo.path()).unwrap();
        let call = git.call(["stripspace"]).input("text  \n").fetching();
        assert_eq!((call.limit, call.text().unwrap()), (Some(MAX_WAIT), "text".into()));

        let stuck = git.call(["-c", "alias.hang=!sleep 5", "hang"]);
        let error = stuck.output_within(Duration::from_millis(1)).unwrap_err();
        assert!(error.to_string().contains("took over 1ms"));
    }
}
