//! Linux, macOS and their kin.

use std::ffi::OsStr;
use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const PYTHON: &str = "python3";
/// The folder of a virtual environment that has its programs.
pub const VENV_PROGRAMS: &str = "bin";

/// Only the user may enter the folders that it makes.
pub fn private(folders: &mut DirBuilder) -> &mut DirBuilder {
    folders.mode(0o700)
}

pub fn private_file(file: &mut OpenOptions) {
    file.mode(0o600);
}

pub fn executable(file: &mut OpenOptions) {
    file.mode(0o777);
}

/// A name as git prints it, which may be no text.
pub fn path_of(name: &[u8]) -> PathBuf {
    OsStr::from_bytes(name).into()
}

/// The real path, in a form that other programs accept too.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// A variable's name as the system compares it.
pub fn variable_name(name: String) -> String {
    name
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// Ends when the system asks us to stop.
#[cfg(feature = "full")]
pub fn termination() -> io::Result<impl Future> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut signal = signal(SignalKind::terminate())?;
    Ok(async move { signal.recv().await })
}

/// A running command that ends, with all that it started, when this is dropped or we are killed.
pub struct Job {
    pub child: Child,
    /// Leads the process group, and kills it once our end of its stdin closes.
    guard: Child,
}

impl Job {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let mut guard = shell("read -r _; kill -s KILL 0");
        guard.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = guard.process_group(0).spawn()?;
        let child = command.process_group(guard.id().cast_signed()).spawn()?;
        Ok(Self { child, guard })
    }
}

impl Drop for Job {
    /// An error here means that the process is gone already.
    fn drop(&mut self) {
        let _ = self.guard.wait();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
