//! What the user has chosen about how a report is shown.

#[derive(Clone, Debug)]
pub struct Options {
    pub show_dropped: bool,
    /// The terminal's columns.
    pub width: usize,
    /// The user's own command with a model flag added, for them to copy.
    pub with_model: String,
}
