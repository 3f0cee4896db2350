//! Reads the files that flags name, within a limit on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{Environment, Error};
use crate::checks::import::Input;

const MAX_PATCH_BYTES: u64 = 64 << 20;
const MAX_REPORT_BYTES: u64 = 256 << 20;

/// `-` is stdin.
pub fn read_patch(path: &Path, environment: &Environment) -> Result<Input, Error> {
    let advice = "review the change as a range of commits instead";
    if path == Path::new("-") {
        return read("stdin".into(), Ok(io::stdin()), "--diff", MAX_PATCH_BYTES, advice);
    }
    let file = File::open(environment.directory.join(path));
    read(path.display().to_string(), file, "--diff", MAX_PATCH_BYTES, advice)
}

/// Another tool's report, which `flag` has named.
pub fn read_report(path: &Path, flag: &str, environment: &Environment) -> Result<Input, Error> {
    let advice = "have the tool report on the changed files only";
    let file = File::open(environment.directory.join(path));
    read(path.display().to_string(), file, flag, MAX_REPORT_BYTES, advice)
}

fn read(
    name: String,
    source: io::Result<impl Read>,
    flag: &str,
    max_bytes: u64,
    if_too_large: &str,
) -> Result<Input, Error> {
    let mut bytes = Vec::new();
    let problem = match source.and_then(|it| it.take(max_bytes + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= max_bytes => return Ok(Input { name, bytes }),
        Ok(_) => format!("{name} is larger than {} MiB; {if_too_large}", max_bytes >> 20),
        Err(error) => format!("cannot read {name} ({error}); check the path after {flag}"),
    };
    Err(Error::bad_input(problem))
}
