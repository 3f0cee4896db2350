//! The samples of stored formats in `tests/stored`.

use serde_json::Value;

pub fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/stored/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// All that `earlier` holds is in `today`, which may have gained fields.
#[track_caller]
pub fn assert_keeps(today: &Value, earlier: &Value) {
    match (today, earlier) {
        (Value::Object(today), Value::Object(earlier)) => {
            for (name, value) in earlier {
                assert!(today.contains_key(name), "`{name}` is lost");
                assert_keeps(&today[name], value);
            }
        }
        (Value::Array(today), Value::Array(earlier)) if today.len() == earlier.len() => {
            today.iter().zip(earlier).for_each(|(today, earlier)| assert_keeps(today, earlier));
        }
        _ => assert_eq!(today, earlier),
    }
}
