//! Stands in for `serve` and `jobs` in a build without the `full` feature.

use super::{Environment, Error, Exit, args};
use crate::support::feature::NotBuilt;

pub mod jobs {
    pub use super::{Flags, run};
}

pub const VARIABLES: &str = "This binary was built with --no-default-features, and cannot serve.";

#[derive(clap::Args)]
pub struct Flags {
    // Takes any flags, so that the user is told what is missing and not which flag is wrong.
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    ignored: Vec<String>,
}

pub fn run(_: &Flags, _: &args::Global, _: &Environment) -> Result<Exit, Error> {
    Err(Error::bad_input(NotBuilt("the service (`serve` and `jobs`)".into())))
}
