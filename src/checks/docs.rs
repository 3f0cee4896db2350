//! Changes to the public interface, and documentation that is plainly broken.

mod audience;
mod fences;
mod incompatible;
mod interface;
mod paths;
mod signature;
#[cfg(test)]
pub mod tests;

pub use audience::is_page;
pub use interface::{described, public_interface};

use super::{Check, Checked, Context, NotRun};
use crate::repo::change::Role;

pub static CHECK: Check = Check {
    rules: &[&fences::UNCLOSED, &paths::DANGLING, &incompatible::INCOMPATIBLE],
    run: check,
};

fn check(context: &Context) -> Result<Checked, NotRun> {
    let mut checked = paths::check(context)?;
    checked.findings.extend(context.change.diffs_of(Role::Docs).filter_map(fences::check));
    let interface = public_interface(context);
    checked.findings.extend(incompatible::check(context, &interface)?);
    let facts = described(&interface).into_iter();
    checked.facts.extend(facts.map(|fact| ("Public interface", fact.into())));
    Ok(checked)
}
