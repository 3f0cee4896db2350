//! One `git cat-file`, which runs for as long as the repository is open.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::{self, JoinHandle};

use itertools::Itertools;

use super::Oid;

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
    stdout: BufReader<ChildStdout>,
    /// Read all the while, or git would stall once it had warned enough.
    stderr_reader: Option<JoinHandle<io::Result<Vec<u8>>>>,
}

impl ObjectReader {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (stdout, mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr_reader = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            stderr.read_to_end(&mut bytes).map(|_| bytes)
        })?;
        Ok(Self { child, stdout: BufReader::new(stdout), stderr_reader: Some(stderr_reader) })
    }

    pub fn read(&mut self, kind: &str, name: &str) -> io::Result<Blob> {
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

    pub fn id(&mut self, name: &str) -> io::Result<Option<Oid>> {
        Ok(self.ask("info", name)?.map(|(id, ..)| id))
    }

    /// The id, kind and size of the object, if there is one.
    fn ask(&mut self, command: &str, name: &str) -> io::Result<Option<(Oid, String, u64)>> {
        let stdin = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        stdin.write_all(format!("{command} {name}\n").as_bytes())?;
        let mut line = Vec::new();
        if self.stdout.read_until(b'\n', &mut line)? == 0 {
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
        self.stdout.read_exact(&mut bytes)?;
        self.stdout.read_exact(&mut [0]).map(|()| bytes)
    }

    /// Returns what git wrote to stderr.
    pub fn stop(&mut self) -> Vec<u8> {
        // It ends by itself once its input does, and whatever it still prints must have room.
        drop(self.child.stdin.take());
        io::copy(&mut self.stdout, &mut io::sink()).and_then(|_| self.child.wait()).ok();
        self.stderr_reader.take().and_then(|it| it.join().ok()?.ok()).unwrap_or_default()
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        self.stop();
    }
}
