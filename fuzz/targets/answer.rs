//! What a model says is refused, or gives an answer that holds no secret and can be stored.
#![no_main]

use std::sync::LazyLock;

use peerage::finding::Class;
use peerage::model::{read_answer, schema_of};
use peerage::support::redact::redact;

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Answer {
    #[serde(default)]
    findings: Vec<Finding>,
}

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Finding {
    body: String,
    class: Option<Class>,
    line: Option<usize>,
}

libfuzzer_sys::fuzz_target!(|said: &str| {
    static SCHEMA: LazyLock<serde_json::Value> = LazyLock::new(schema_of::<Answer>);
    let read = |text: &str| read_answer::<Answer>(text, &SCHEMA);
    let Ok((answer, stored)) = read(said) else { return };
    assert!(said.contains("findings") || said.contains("\\u"), "silence passed for an answer");
    for Finding { body, .. } in &answer.findings {
        assert_eq!(redact(body).1, []);
    }

    let stored = stored.to_string();
    for text in [stored.clone(), format!("<think>{{}}</think>Here:\r\n```json\r\n{stored}\r\n```")]
    {
        assert_eq!(read(&text).map(|(again, _)| again).as_ref(), Ok(&answer));
    }
    // A cut that leaves a whole object inside must not pass that off as the answer.
    assert!(read(&stored[..stored.floor_char_boundary(said.len() % stored.len())]).is_err());
});
