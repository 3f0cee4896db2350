//! Reads objects through one `git cat-file`, which runs for as long as the repository is open.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::thread::{self, JoinHandle};

use itertools::Itertools;

use super::{Error, Git, Oid};
use crate::support::pool::lock;

/// Files above this size are listed and not read.
pub const MAX_FILE_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blob {
    Bytes(Vec<u8>),
    TooLarge,
    Missing,
}

impl Blob {
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::TooLarge | Self::Missing => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct ObjectReader {
    child: Child,
    answers: BufReader<ChildStdout>,
    /// Read all the while, or git would stall once it had warned enough.
    complaints: Option<JoinHandle<io::Result<Vec<u8>>>>,
}

impl Git {
    /// One blob for each name, which is an id or `COMMIT:PATH`. Links inside the tree are followed.
    pub fn blobs(&self, names: &[String]) -> Result<Vec<Blob>, Error> {
        self.each_blob(names).collect()
    }

    /// Like [`Self::blobs`], but they are read as they are asked for.
    pub fn each_blob(
        &self,
        names: &[String],
    ) -> impl Iterator<Item = Result<Blob, Error>> + use<'_> {
        // Requests are lines, so a name that holds a newline is replaced by one that is missing.
        let names = names.iter().map(|name| if name.contains(['\n', '\0']) { "?" } else { name });
        let names = names.map(str::to_owned).collect_vec();
        if self.is_partial && !names.is_empty() {
            // The reader never waits for the network. What this cannot fetch, it reports as missing.
            let fetch = self.call(["cat-file", "--batch-check", "--follow-symlinks"]);
            fetch.input(names.join("\n")).fetching().probe();
        }
        names.into_iter().map(|name| self.object("blob", &name))
    }

    /// The headers of a commit as it is stored, each with its value.
    pub(super) fn commit_headers(&self, commit: &Oid) -> Result<Vec<(String, String)>, Error> {
        let bytes = self.object("commit", commit.as_str())?.into_bytes();
        let bytes =
            bytes.ok_or_else(|| Error::failed("cat-file", format!("cannot read {commit}")))?;
        let text = String::from_utf8_lossy(&bytes);
        let headers = text.lines().take_while(|line| !line.is_empty());
        let headers = headers.filter_map(|line| line.split_once(' '));
        Ok(headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    fn object(&self, kind: &str, name: &str) -> Result<Blob, Error> {
        let mut kept = lock(&self.objects);
        let mut reader = match kept.take() {
            Some(reader) => reader,
            None => ObjectReader::start(self).map_err(Error::Spawn)?,
        };
        match reader.read(kind, name) {
            Ok(blob) => {
                *kept = Some(reader);
                Ok(blob)
            }
            Err(_) => Err(Error::printed("cat-file", &reader.stop(), self.is_partial)),
        }
    }
}

impl ObjectReader {
    fn start(git: &Git) -> io::Result<Self> {
        let mut command = git.call(["cat-file", "--batch-command", "--follow-symlinks"]).command;
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (stdout, mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let complaints = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            stderr.read_to_end(&mut bytes).map(|_| bytes)
        })?;
        Ok(Self { child, answers: BufReader::new(stdout), complaints: Some(complaints) })
    }

    fn read(&mut self, kind: &str, name: &str) -> io::Result<Blob> {
        let id = match self.ask("info", name)?.filter(|(_, found, _)| found == kind) {
            None => return Ok(Blob::Missing),
            Some((.., size)) if size > MAX_FILE_BYTES => return Ok(Blob::TooLarge),
            Some((id, ..)) => id,
        };
        Ok(match self.ask("contents", id.as_str())? {
            Some((.., size)) => Blob::Bytes(self.body(size)?),
            None => Blob::Missing,
        })
    }

    /// The id, kind and size of the object, if there is one.
    fn ask(&mut self, command: &str, name: &str) -> io::Result<Option<(Oid, String, u64)>> {
        let stdin = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(format!("{command} {name}\n").as_bytes())?;
        let mut line = Vec::new();
        if self.answers.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(&line);
        Ok(match line.trim_end().split(' ').collect_vec()[..] {
            // A link that leads to no object is followed by where it points.
            ["symlink" | "dangling" | "loop" | "notdir", size] => {
                size.parse().ok().map(|size| self.body(size)).transpose()?;
                None
            }
            [id, kind, size] => {
                Oid::parse(id).zip(size.parse().ok()).map(|(id, size)| (id, kind.to_owned(), size))
            }
            _ => None,
        })
    }

    fn body(&mut self, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(size).map_err(io::Error::other)?];
        self.answers.read_exact(&mut bytes)?;
        self.answers.read_exact(&mut [0]).map(|()| bytes)
    }

    /// What git had to say.
    fn stop(&mut self) -> Vec<u8> {
        // It ends by itself once its input does, and whatever it still prints must have room.
        drop(self.child.stdin.take());
        io::copy(&mut self.answers, &mut io::sink()).and_then(|_| self.child.wait()).ok();
        self.complaints.take().and_then(|it| it.join().ok()?.ok()).unwrap_or_default()
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        self.stop();
    }
}
