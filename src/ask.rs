//! One question to a model: how code is shown to it, and the look-ups that it may ask for.

mod view;

pub use view::{excerpts, quoted};
