//! The part that the stand-in plays when `.ci/github` holds it to GitHub's published descriptions.

use std::sync::LazyLock;
use std::{env, fs};

use apollo_compiler::validation::Valid;
use apollo_compiler::{ExecutableDocument, Schema, request};
use serde_json::{Value, json};

use super::{rest, serve};
use crate::http::{Request, Response};

static SCHEMA: LazyLock<Option<Valid<Schema>>> = LazyLock::new(|| {
    let path = env::var_os("GITHUB_GRAPHQL_SCHEMA")?;
    let schema = Schema::parse(fs::read_to_string(&path).unwrap(), &path).unwrap();
    Some(Valid::assume_valid(schema))
});

/// Checks a query and its variables against the schema, if one is named.
pub fn validate(query: &str, name: Option<&str>, variables: &Value) -> Result<(), String> {
    let Some(schema) = &*SCHEMA else { return Ok(()) };
    let document = ExecutableDocument::parse_and_validate(schema, query, "query.graphql")
        .map_err(|invalid| invalid.errors.to_string())?;
    let refused = |error: request::RequestError| error.message().to_string();
    let operation = document.operations.get(name).map_err(refused)?;
    let mut variables = variables.as_object().cloned().unwrap_or_default();
    variables.retain(|name, _| operation.variables.iter().any(|it| it.name == name.as_str()));
    let variables = serde_json::from_value(variables.into()).unwrap();
    request::coerce_variable_values(schema, operation, &variables).map(drop).map_err(refused)
}

/// Saves a REST exchange, if a folder is named.
pub fn record(request: &Request, response: &Response) {
    let Some(folder) = env::var_os("GITHUB_OPENAPI_REPLIES") else { return };
    let path = rest::by_name(request.target().0);
    if let (Some(path), Response::Whole { status, body, .. }) =
        (path.strip_prefix(serve::REST), response)
    {
        let exchange = json!({
            "method": request.method.to_lowercase(),
            "path": path,
            "request": request.json(),
            "status": status,
            "reply": serde_json::from_slice::<Value>(body).unwrap_or_default(),
        });
        let file = tempfile::NamedTempFile::with_prefix_in("exchange-", folder).unwrap();
        let (file, _) = file.keep().unwrap();
        serde_json::to_writer(std::io::BufWriter::new(file), &exchange).unwrap();
    }
}
