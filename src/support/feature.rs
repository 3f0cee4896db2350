//! The error for what a build without the `full` feature lacks.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0} is not available, because this binary was built with --no-default-features; build it again without that flag"
)]
pub struct NotBuilt(pub String);
