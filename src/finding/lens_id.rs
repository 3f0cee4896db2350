//! The ids of the lenses that other layers single out.

pub const BUGS: &str = "bugs";
pub const FEEDBACK: &str = "feedback";
pub const HISTORY: &str = "history";
pub const RULES: &str = "rules";
pub const SCOPE: &str = "scope";
pub const SIZE: &str = "size";
pub const STRATEGIC_DDD: &str = "strategic-ddd";
pub const TACTICAL_DDD: &str = "tactical-ddd";
