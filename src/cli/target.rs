//! Reads the change that the flags name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{Error, Machine, args};
use crate::change::{Change, Target};
use crate::git::Git;
use crate::render;

const MAX_PATCH_BYTES: u64 = 64 << 20;

pub fn read(flags: &args::Target, machine: &Machine) -> Result<Change, Error> {
    let git = Git::open(&machine.directory);
    if let Some(path) = &flags.diff {
        let (name, bytes) = read_patch(path, machine)?;
        return Ok(Change::from_patch(git.ok().as_ref(), &name, &bytes)?);
    }
    let target = match flags {
        args::Target { local: true, .. } => Target::Local,
        args::Target { commit: Some(revision), .. } => Target::Commit(revision.clone()),
        args::Target { named: Some(name), .. } => range(name)?,
        _ => Target::Detect,
    };
    Ok(Change::read(&git?, &target, &is_ours)?)
}

fn range(name: &str) -> Result<Target, Error> {
    let (base, head) = name.split_once("...").or(name.split_once("..")).ok_or_else(|| {
        Error::bad_input(format!(
            "`{name}` is not a range; write {name}...HEAD for what you added to it, or --commit {name} for that commit"
        ))
    })?;
    let or_head = |end: &str| if end.is_empty() { "HEAD" } else { end }.to_owned();
    Ok(Target::Range { base: or_head(base), head: or_head(head) })
}

/// Exchange files are told by their names, so those of an earlier run's folder stay out too.
fn is_ours(path: &Path, content: &[u8]) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let id = name.strip_suffix(".task.json").or(name.strip_suffix(".answer.json"));
    id.is_some_and(|id| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        || render::is_report(content)
}

fn read_patch(path: &Path, machine: &Machine) -> Result<(String, Vec<u8>), Error> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "stdin".to_owned() } else { path.display().to_string() };
    let read = || -> io::Result<Vec<u8>> {
        let source: Box<dyn Read> = match is_stdin {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(machine.directory.join(path))?),
        };
        let mut bytes = Vec::new();
        source.take(MAX_PATCH_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    match read() {
        Ok(bytes) if bytes.len() as u64 <= MAX_PATCH_BYTES => Ok((name, bytes)),
        Ok(_) => Err(Error::bad_input(format!(
            "{name} is larger than {} MiB; review the change as a range of commits instead",
            MAX_PATCH_BYTES >> 20
        ))),
        Err(error) => Err(Error::bad_input(format!(
            "cannot read {name} ({error}); check the path after --diff"
        ))),
    }
}
