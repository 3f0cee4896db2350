//! Syntax that is known to let untrusted input do harm.

mod bidi;
mod syntax;
mod workflow;

use super::{Check, Checked, Context, NotRun};

pub static CHECK: Check = Check {
    rules: &[
        &workflow::INJECTION,
        &syntax::SQL,
        &syntax::SHELL,
        &syntax::DESERIALIZER,
        &syntax::TLS,
        &bidi::HIDDEN,
    ],
    run: check,
};

fn check(context: &Context) -> Result<Checked, NotRun> {
    if context.change.diffs().next().is_none() {
        return Err(NotRun::Skip("no text file changed"));
    }
    let mut checked = workflow::check(context);
    checked.findings.extend(syntax::check(context));
    checked.findings.extend(bidi::check(context));
    Ok(checked)
}
