//! States that a change is stacked on another.

use super::{Check, Checked, Context, NotRun};
use crate::repo::change::Stack;

pub static CHECK: Check = Check { rules: &[], run: check };

fn check(context: &Context) -> Result<Checked, NotRun> {
    let stack = context.change.stack.as_ref().ok_or(NotRun::Skip("the change is not stacked"))?;
    let Stack { base_branch, default_branch, commits } = stack;
    let ahead = if commits.len() == 1 { "commit" } else { "commits" };
    let fact = format!(
        "Stacked on `{base_branch}`, which is {} {ahead} ahead of `{default_branch}`. Only what comes after that was reviewed.",
        commits.len()
    );
    Ok(Checked { facts: vec![("Stack", fact.into())], ..Checked::default() })
}
