//! The one mutation that has no counterpart in REST.

use serde_json::json;

use super::PROJECT;
use super::call::{Answer, Call, ok};
use super::state::World;

const FIELD: &str = "mergeRequestRequestChanges";

impl World {
    /// Its refusals come with status 200.
    pub fn graphql(&mut self, call: &Call) -> Answer {
        let refusal = |message: String| ok(json!({ "errors": [{ "message": message }] }));
        if !call.required("query")?.contains(FIELD) {
            return Err(self.unknown());
        } else if self.lacks_mutations {
            return refusal(format!("Field '{FIELD}' doesn't exist on type 'Mutation'"));
        }
        let argument = |name: &str| {
            let (_, rest) = call.text("query")?.split_once(&format!("{name}: $"))?;
            call.params["variables"][rest.split(|c: char| !c.is_alphanumeric()).next()?].as_str()
        };
        let login = call.login()?;
        let iid = argument("iid").filter(|_| argument("projectPath") == Some(PROJECT));
        let mr = self.proposals.iter().find(|it| Some(&*it.iid.to_string()) == iid);
        let Some(iid) = mr.map(|it| it.iid).filter(|&iid| self.may_update(iid, login)) else {
            return refusal("The resource does not exist, or you lack permission".into());
        };
        self.request_changes(iid, login);
        ok(json!({ "data": { FIELD: { "errors": [] } } }))
    }

    /// This takes back their approval.
    pub fn request_changes(&mut self, iid: u64, login: &str) {
        let mr = self.touch(iid);
        mr.approvals.retain(|(approver, _)| approver != login);
        mr.reviewers.insert(login.to_owned(), "requested_changes");
        self.system_note(iid, login, "requested changes");
    }
}
