use super::{Halt, Lens};
use crate::model::Tier;

pub static LENS: Lens = Lens {
    id: "craft",
    title: "craft",
    rules: &[],
    checks: None,
    assign: |_| Err(Halt::Skip("not built yet")),
    brief: "",
    tier: Tier::Main,
};
