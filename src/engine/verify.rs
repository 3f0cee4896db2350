//! Holds findings against the repository before anyone sees them.

mod placing;
mod prevalence;
mod suggestion;
mod verifier;

pub use placing::{Claim, Mention, Placed};
pub use prevalence::prevalence;
pub use suggestion::{
    ReplacementError, is_broken, try_replacement, try_together, withdraw_unfit_fixes,
};
pub use verifier::Verifier;
