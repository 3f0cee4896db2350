//! What an author does to a pull request: asking for a review, and editing its body.

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::GitHub;
use crate::forge::{AuthorActions, Error, RawBody, Route};

const REQUEST: &str = include_str!("request.graphql");
/// Of its logins only this one works: without the suffix it is refused, and `Copilot` is accepted
/// and requests nobody.
const COPILOT: &str = "copilot-pull-request-reviewer[bot]";

#[derive(Deserialize)]
struct Pull {
    node_id: String,
}

impl AuthorActions for GitHub {
    fn request_copilot(&self, pull: u64, route: Route) -> Result<(), Error> {
        match route {
            Route::Rest => {
                let path = format!("/pulls/{pull}/requested_reviewers");
                self.rest.write(Method::POST, &path, Some(json!({ "reviewers": [COPILOT] })))?
            }
            Route::GraphQl => {
                let Pull { node_id } =
                    self.rest.fetch(&format!("/pulls/{pull}"), &self.rest.subject(pull))?;
                let variables = json!({ "pull": node_id, "bot": COPILOT });
                self.rest.transport.write(&self.graphql(REQUEST, variables, "Copilot"))?
            }
        };
        Ok(())
    }

    fn body(&self, pull: u64) -> Result<RawBody, Error> {
        self.rest.body(pull)
    }

    fn edit_body(&self, pull: u64, body: &RawBody) -> Result<(), Error> {
        self.rest.edit_body(pull, body)
    }
}
