//! What an author does to a pull request: asking for a review, and editing its body.

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::GitHub;
use crate::forge::{Error, RawBody, Route, Shepherd};

const REQUEST: &str = include_str!("request.graphql");
/// Of its logins only this one works: without the suffix it is refused, and `Copilot` is accepted
/// and requests nobody.
const COPILOT: &str = "copilot-pull-request-reviewer[bot]";

#[derive(Deserialize)]
struct Pull {
    node_id: String,
    body: Option<String>,
}

impl GitHub {
    fn raw_pull(&self, number: u64) -> Result<Pull, Error> {
        self.fetch(&self.url(&format!("/pulls/{number}")), &self.subject(number))
    }
}

impl Shepherd for GitHub {
    fn request_copilot(&self, pull: u64, route: Route) -> Result<(), Error> {
        match route {
            Route::Rest => {
                let path = format!("/pulls/{pull}/requested_reviewers");
                self.write(Method::POST, &path, Some(json!({ "reviewers": [COPILOT] })))?
            }
            Route::GraphQl => {
                let variables = json!({ "pull": self.raw_pull(pull)?.node_id, "bot": COPILOT });
                self.transport.write(&self.graphql(REQUEST, variables, "Copilot"))?
            }
        };
        Ok(())
    }

    fn body(&self, pull: u64) -> Result<RawBody, Error> {
        Ok(RawBody(self.raw_pull(pull)?.body.unwrap_or_default()))
    }

    fn edit_body(&self, pull: u64, RawBody(body): &RawBody) -> Result<(), Error> {
        self.write(Method::PATCH, &format!("/pulls/{pull}"), Some(json!({ "body": body })))
            .map(drop)
    }
}
