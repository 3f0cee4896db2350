//! Runs `aws`, `az` or `gcloud`.

use std::time::Duration;

use crate::support::net::{Env, excerpt};
use crate::support::shell::{End, Output, Shell};

pub const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs a cloud's own tool, which knows every way to sign in to it, far from the reviewed code.
pub fn output_of(line: &str, env: &Env) -> Result<String, String> {
    let program = line.split(' ').next().unwrap_or_default();
    let ran = tempfile::tempdir().and_then(|folder| {
        let (folder, timeout) = (folder.path(), SIGN_IN_TIMEOUT);
        Shell { folder, env, timeout, max_bytes: 1 << 20, merges_stderr: false }.run(line, "")
    });
    match ran.map_err(|error| format!("`{program}` could not be run: {error}"))? {
        Output { end: End::Exited(status), stdout, .. } if status.success() => {
            Ok(stdout.trim().into())
        }
        Output { end: End::TimedOut, .. } => Err(format!("`{program}` did not finish in a minute")),
        Output { stderr, .. } => {
            Err(format!("`{program}` gave no credentials: {}", excerpt(&stderr)))
        }
    }
}
