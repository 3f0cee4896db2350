//! The published form of `resolve`'s result.

use super::result::Resolution;
use crate::report::render::printable_json;

pub fn resolution_json(resolution: &Resolution) -> String {
    printable_json(&serde_json::json!(resolution))
}

#[test]
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Resolution>("resolution");
}
