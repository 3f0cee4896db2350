//! Windows. `unix.rs` says what each name is for.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub const PYTHON: &str = "python";
/// The folder of a virtual environment that has its programs.
pub const VENV_PROGRAMS: &str = "Scripts";

/// A folder inherits the profile's access list, which is private already.
pub fn private(folders: &mut DirBuilder) -> &mut DirBuilder {
    folders
}

pub fn private_file(_: &mut OpenOptions) {}

/// git runs a hook by its first line.
pub fn executable(_: &mut OpenOptions) {}

/// git prints names in UTF-8.
pub fn path_of(name: &[u8]) -> PathBuf {
    String::from_utf8_lossy(name).into_owned().into()
}

/// The system's own starts with `\\?\`, which git and `cmd` refuse.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let plain = real.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map(|rest| {
        rest.strip_prefix(r"UNC\").map_or_else(|| rest.to_owned(), |share| format!(r"\\{share}"))
    });
    Ok(plain.map_or(real, PathBuf::from))
}

pub fn variable_name(name: String) -> String {
    name.to_ascii_uppercase()
}

/// `cmd` does not undo the usual quoting of arguments; with `/S` it strips just the outer quotes.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

#[cfg(feature = "full")]
pub fn termination() -> io::Result<impl Future> {
    let mut signal = tokio::signal::windows::ctrl_shutdown()?;
    Ok(async move { signal.recv().await })
}

/// What it started ends only if this is dropped while the command still runs.
pub struct Job {
    pub child: Child,
}

impl Job {
    pub fn start(mut command: Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }
}

impl Drop for Job {
    /// An error here means that the process is gone already.
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let mut kill = Command::new("taskkill");
            kill.args(["/F", "/T", "/PID", &self.child.id().to_string()]);
            let _ = kill.stdout(Stdio::null()).stderr(Stdio::null()).status();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
