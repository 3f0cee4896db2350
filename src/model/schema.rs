//! JSON Schema in the subset that every provider accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// Inlined, with every field required and every object closed; no `oneOf`, bounds or formats.
/// The subset has no way to say recursive types, maps or tuples.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|s| s.inline_subschemas = true);
    portable(settings.into_generator().into_root_schema_for::<T>().as_value())
}

fn portable(schema: &Value) -> Value {
    let variants = schema["oneOf"].as_array().or(schema["anyOf"].as_array());
    let mut notes: Vec<String> = description(schema).map(str::to_owned).into_iter().collect();
    let mut result = match (variants, names(schema)) {
        (Some(variants), _) => match variants.iter().map(names).collect::<Option<Vec<_>>>() {
            Some(groups) => {
                notes.extend(variants.iter().zip(&groups).filter_map(|(variant, names)| {
                    Some(format!("{}: {}", names.first()?, description(variant)?))
                }));
                choice(groups.concat())
            }
            None => json!({ "anyOf": variants.iter().map(portable).collect::<Value>() }),
        },
        (None, Some(names)) => choice(names),
        (None, None) => plain(schema),
    };
    if !notes.is_empty() {
        result["description"] = notes.join("\n").into();
    }
    result
}

fn plain(schema: &Value) -> Value {
    let mut result = json!({});
    if let Some(kind) = schema.get("type") {
        result["type"] = kind.clone();
    }
    if let Some(items) = schema.get("items") {
        result["items"] = portable(items);
    }
    if let Some(fields) = schema["properties"].as_object() {
        let closed: Map<_, _> = fields.iter().map(|(k, v)| (k.clone(), portable(v))).collect();
        result["properties"] = closed.into();
        result["required"] = fields.keys().cloned().collect();
        result["additionalProperties"] = false.into();
    }
    result
}

/// Null stands beside the `enum`, since some providers refuse one of mixed types.
fn choice(names: Vec<Value>) -> Value {
    let (nulls, names): (Vec<_>, Vec<_>) = names.into_iter().partition(Value::is_null);
    let choice = json!({ "type": "string", "enum": names });
    if nulls.is_empty() { choice } else { json!({ "anyOf": [choice, { "type": "null" }] }) }
}

/// The values of a schema that lists them.
fn names(schema: &Value) -> Option<Vec<Value>> {
    schema["enum"].as_array().cloned().or_else(|| Some(vec![schema.get("const")?.clone()]))
}

fn description(schema: &Value) -> Option<&str> {
    schema["description"].as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
#[expect(dead_code, reason = "only the types' schemas are used")]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    enum Class {
        /// Blocks.
        Must,
        Optional,
    }

    #[derive(JsonSchema)]
    enum Side {
        Old,
    }

    #[derive(JsonSchema)]
    struct Finding {
        /// Counted from 1.
        line: Option<u32>,
        class: Class,
        /// A field may be named like a keyword.
        format: Option<Side>,
    }

    #[derive(JsonSchema)]
    struct Answer {
        findings: Vec<Finding>,
    }

    #[test]
    fn a_schema_stays_in_the_subset() {
        let finding = json!({
            "type": "object",
            "properties": {
                "line": { "type": ["integer", "null"], "description": "Counted from 1." },
                "class": { "type": "string", "enum": ["Optional", "Must"], "description": "\"Must\": Blocks." },
                "format": {
                    "anyOf": [{ "type": "string", "enum": ["Old"] }, { "type": "null" }],
                    "description": "A field may be named like a keyword.",
                },
            },
            "required": ["line", "class", "format"],
            "additionalProperties": false,
        });
        let answer = json!({
            "type": "object",
            "properties": { "findings": { "type": "array", "items": finding } },
            "required": ["findings"],
            "additionalProperties": false,
        });
        assert_eq!(schema_of::<Answer>(), answer);
    }
}
