//! What other tools found: linters' results in SARIF, and the lines that tests ran.

mod coverage;
mod imported;
mod paths;
mod sarif;

use std::path::Path;

pub use coverage::Coverage;
pub use imported::Imported;
use paths::Paths;

use crate::repo::change::Change;
use crate::repo::code::Code;
use crate::repo::git::{self, Git};

/// A file that another tool wrote.
pub struct Input {
    /// As the user named it.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error("{name} is not SARIF 2.1.0: {fault}; have the tool write that format")]
    Sarif { name: String, fault: String },
    #[error("{name} is not LCOV or Cobertura XML: {fault}; have the tool write one of those")]
    Coverage { name: String, fault: String },
}

impl Imported {
    pub fn read(sarif: &[Input], coverage: &[Input], change: &Change) -> Result<Self, Error> {
        let mut imported = Self::default();
        if sarif.is_empty() && coverage.is_empty() {
            return Ok(imported);
        }
        let code = Code::new(change);
        let root = change.git.as_ref().and_then(Git::work_tree).and_then(Path::to_str);
        let paths = Paths::new(code.paths()?, root);
        for Input { name, bytes } in sarif {
            let read =
                imported.add_sarif(name, &encoding_rs::UTF_8.decode(bytes).0, &paths, change);
            read.map_err(|fault| Error::Sarif { name: name.clone(), fault })?;
        }
        for Input { name, bytes } in coverage {
            let text = encoding_rs::UTF_8.decode(bytes).0;
            let read = imported.coverage.add_report(name, &text, &paths, change);
            let obstacles = read.map_err(|fault| Error::Coverage { name: name.clone(), fault })?;
            imported.obstacles.extend(obstacles);
        }
        Ok(imported)
    }
}
