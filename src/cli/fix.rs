//! The offer to apply a review's exact fixes.

use super::terminal::Terminal;
use super::{Error, output};
use crate::commands::edits::Proposal;
use crate::finding::Finding;
use crate::repo::change::Change;

/// Shows the fixes, and applies them if `is_requested`, which `--apply-fixes` sets, or if the person agrees.
pub fn offer(
    findings: &[Finding],
    change: &Change,
    is_requested: bool,
    terminal: Option<Terminal>,
) -> Result<(), Error> {
    if !is_requested && terminal.is_none() {
        return Ok(());
    }
    let work_tree = change.git.as_ref().and_then(|git| git.work_tree());
    let proposal = work_tree.map(|root| Proposal::new(findings, change, root));
    let Proposal { patches, skipped } = proposal.unwrap_or_default();
    // Whoever reviews code that they have not checked out expects no offer.
    if patches.is_empty() && !is_requested {
        return Ok(());
    }
    patches.iter().for_each(|patch| output::diff(&patch.path, &patch.diff()));
    for (finding, refusal) in skipped {
        let (title, path) = (&finding.title, finding.path().unwrap_or_default());
        output::note(&format!("Skipped the fix for “{title}” in {path}: {refusal}."));
    }
    let count = patches.iter().map(|patch| patch.fixes).sum();
    if count == 0 {
        output::note("There is no exact fix to apply to the work tree.");
    } else if is_requested
        || terminal.is_some_and(|t| t.confirm(&format!("Apply {}?", fixes(count))))
    {
        let mut failures = Vec::new();
        for patch in &patches {
            match patch.apply() {
                Ok(()) => {
                    output::note(&format!("Applied {} to {}.", fixes(patch.fixes), patch.path))
                }
                Err(refusal) => failures.push(format!("{} was not fixed: {refusal}", patch.path)),
            }
        }
        if !failures.is_empty() {
            return Err(Error::failed(failures.join("\n")));
        }
    }
    Ok(())
}

fn fixes(count: usize) -> String {
    format!("{count} {}", if count == 1 { "fix" } else { "fixes" })
}
