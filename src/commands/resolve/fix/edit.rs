//! A model's edits, and writing them to the worktree.

use std::fs;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::job::{AttemptError, Job, reject};
use crate::commands::edits::{Refusal, ending, read};
use crate::repo::git::Oid;
use crate::support::redact::Verbatim;

/// `old` is empty for a whole file, and a `new` of null deletes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    path: String,
    old: Verbatim,
    new: Option<Verbatim>,
}

impl Edit {
    /// The file's content after the edit, from the one before. `None` stands for no file.
    fn applied_to(&self, content: Option<&str>) -> Result<Option<String>, &'static str> {
        if self.new.iter().chain([&self.old]).any(Verbatim::has_mask) {
            return Err("it holds a secret or a redaction mark; leave such lines alone");
        }
        let old = self.old.replace("\r\n", "\n");
        let new = self.new.as_ref().map(|new| new.replace("\r\n", "\n"));
        match (content, old.as_str(), new) {
            (None | Some(""), "", new @ Some(_)) | (Some(_), "", new @ None) => Ok(new),
            (None, ..) => Err("there is no such file"),
            (Some(_), "", _) => Err("the file exists, so `old` must say what to replace"),
            (Some(content), old, new) => replaced(content, old, &new.unwrap_or_default()).map(Some),
        }
    }
}

/// New lines end as the line does in which they are put.
fn replaced(content: &str, old: &str, new: &str) -> Result<String, &'static str> {
    let forms = [old.replace('\n', "\r\n"), old.to_owned()];
    let found = forms.iter().find_map(|old| Some((content.split_once(old)?, content.rfind(old)?)));
    let ((above, below), last) = found.ok_or("`old` is not in the file; copy it exactly")?;
    if last != above.len() {
        return Err("`old` is in the file more than once; take in more lines");
    }
    let lines = content.get(last..).unwrap_or_default().split_inclusive('\n').take(1);
    let ending = lines.chain(above.split_inclusive('\n')).find_map(ending).unwrap_or("\n");
    Ok([above, &new.replace('\n', ending), below].concat())
}

impl Job<'_> {
    /// Makes the edits in order, and gives the tree that they come to.
    pub fn edit(&self, edits: &[Edit]) -> Result<Oid, AttemptError> {
        let mut tree = self.fixer.workspace.snapshot()?;
        for edit in edits {
            let path = edit.path.trim_start_matches("./");
            let content = self.content(&tree, path)?;
            tree = match edit.applied_to(content.as_deref()) {
                Ok(content) => self.write(path, content.as_deref())?,
                Err(why) => return reject(format!("an edit of {path:?} was refused: {why}")),
            };
        }
        Ok(tree)
    }

    fn content(&self, tree: &Oid, path: &str) -> Result<Option<String>, AttemptError> {
        match read(self.fixer.workspace.path(), path) {
            Ok(content) if self.holds(tree, path) => Ok(Some(content)),
            Ok(_) => reject(format!("{path:?} is not tracked by git, so it cannot be edited")),
            Err(Refusal::Changed) => Ok(None),
            Err(refusal) => reject(format!("{path:?} cannot be edited: {refusal}")),
        }
    }

    /// Writes or removes one file, and gives the resulting tree.
    pub fn write(&self, path: &str, content: Option<&str>) -> Result<Oid, AttemptError> {
        let workspace = self.fixer.workspace;
        if let Err(refusal @ Refusal::Outside) = read(workspace.path(), path) {
            return reject(format!("{path:?} cannot be written: {refusal}"));
        }
        let file = workspace.path().join(path);
        let written = match content {
            None => fs::remove_file(&file),
            Some(content) => (file.parent().map_or(Ok(()), fs::create_dir_all))
                .and_then(|()| fs::write(&file, content)),
        };
        written.or_else(|error| reject(format!("{path:?} cannot be written: {}", error.kind())))?;
        let tree = workspace.snapshot()?;
        // The gates would see an ignored file, and the commit would lack it.
        if content.is_some() && !self.holds(&tree, path) {
            let _ = fs::remove_file(&file);
            return reject(format!("{path:?} is ignored by git, so it cannot be committed"));
        }
        Ok(tree)
    }

    fn holds(&self, tree: &Oid, path: &str) -> bool {
        let name = format!("{tree}:{path}");
        self.fixer.workspace.git().call(["cat-file", "-t", &name]).probe().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_is_exact_and_keeps_the_files_form() {
        let file = "\u{feff}a\r\nb\r\nc";
        assert_eq!(replaced(file, "a\nb", "x\ny").unwrap(), "\u{feff}x\r\ny\r\nc");
        assert_eq!(replaced(file, "\nc", "\nx").unwrap(), "\u{feff}a\r\nb\r\nx");
        assert_eq!(replaced(file, "c", "x\ny").unwrap(), "\u{feff}a\r\nb\r\nx\r\ny");
        assert!(replaced(file, "A", "").unwrap_err().contains("not in the file"));
        assert!(replaced("aaa", "aa", "").unwrap_err().contains("more than once"));
    }
}
