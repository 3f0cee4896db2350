use super::{Halt, Lens};
use crate::model::Tier;

pub static LENS: Lens = Lens {
    id: "strategic-ddd",
    title: "strategic_ddd",
    rules: &[],
    checks: None,
    assign: |_| Err(Halt::Skip("not built yet")),
    brief: "",
    tier: Tier::Main,
};
