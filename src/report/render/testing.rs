//! For the tests of each published form.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

/// The schema in docs/schema, after checking that it is that of `T`.
pub fn published_schema<T: JsonSchema>(name: &str) -> serde_json::Value {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let schema = generator.into_root_schema_for::<T>().to_value();
    testkit::docs::assert_current(
        &format!("docs/schema/{name}.json"),
        &super::printable_json(&schema),
    );
    schema
}
