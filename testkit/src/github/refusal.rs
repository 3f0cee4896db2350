//! The shapes of GitHub's REST errors.

use serde_json::{Value, json};

use crate::http::Response;

#[derive(Debug)]
pub struct Refusal {
    status: u16,
    message: String,
    error: Option<Box<Value>>,
    needs: Option<&'static str>,
}

impl Refusal {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), error: None, needs: None }
    }

    pub fn not_found() -> Self {
        Self::new(404, "Not Found")
    }

    pub fn forbidden(message: String, needs: &'static str) -> Self {
        Self { needs: Some(needs), ..Self::new(403, message) }
    }

    /// A 422 whose errors are strings.
    pub fn unprocessable(text: &str) -> Self {
        Self { error: Some(json!(text).into()), ..Self::new(422, "Unprocessable Entity") }
    }

    /// A 422 whose errors are objects.
    pub fn invalid(resource: &str, field: &str, text: &str) -> Self {
        let error =
            json!({ "resource": resource, "code": "custom", "field": field, "message": text });
        Self { error: Some(error.into()), ..Self::new(422, "Validation Failed") }
    }

    /// A 422 with no errors, for a body of the wrong shape.
    pub fn malformed(detail: &str) -> Self {
        Self::new(422, format!("Invalid request.\n\n{detail}"))
    }

    pub fn response(self) -> Response {
        let mut body = json!({
            "message": self.message,
            "documentation_url": "https://docs.github.com/rest",
            "status": self.status.to_string(),
        });
        if let Some(error) = self.error {
            body["errors"] = json!([*error]);
        }
        let response = Response::json(self.status, &body);
        match self.needs {
            Some(needs) => response.header("x-accepted-github-permissions", needs),
            None => response,
        }
    }
}
