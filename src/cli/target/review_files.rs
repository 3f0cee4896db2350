//! The files in the work tree that are about a review, and so no part of the change.

use std::path::{Path, PathBuf};

use crate::cli::Environment;
use crate::report::render;

#[derive(Default)]
pub struct ReviewFiles {
    /// Other tools' reports, by their canonical paths.
    inputs: Vec<PathBuf>,
}

impl ReviewFiles {
    pub fn new<'a>(inputs: impl Iterator<Item = &'a PathBuf>, environment: &Environment) -> Self {
        let inputs = inputs.filter_map(|path| environment.directory.join(path).canonicalize().ok());
        Self { inputs: inputs.collect() }
    }

    /// Exchange files are told by their names, so those of an earlier run's folder stay out too.
    pub fn contains(&self, path: &Path, content: &[u8]) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let id = name.strip_suffix(".task.json").or(name.strip_suffix(".answer.json"));
        id.is_some_and(|id| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            || render::is_report(content)
            || path.canonicalize().is_ok_and(|path| self.inputs.contains(&path))
    }
}
