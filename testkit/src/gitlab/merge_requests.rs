//! A merge request, its versions and its approvals.

use serde_json::{Value, json};

use super::call::{
    Answer, Call, created, forbidden, invalid, no_record, no_route, ok, refusal, unauthorized,
};
use super::state::{UPSTREAM, World};

impl World {
    pub fn list_merge_requests(&self, call: &Call, project: u64) -> Answer {
        let state = call.choice("state", &["all", "opened", "closed", "locked", "merged"])?;
        let all = self.proposals.iter().filter(|_| project == UPSTREAM);
        let in_state = all.filter(|mr| state == "all" || mr.state == state);
        let found = in_state.map(|mr| self.listed_json(mr)).filter(|mr| {
            let fits = |key: &&str| call.text(key).is_none_or(|value| mr[*key] == value);
            ["source_branch", "target_branch"].iter().all(fits)
        });
        call.sorted_page(found.collect(), &["created_at", "updated_at", "title", "merged_at"])
    }

    pub fn merge_request_route(&mut self, call: &Call, iid: u64, route: &[&str]) -> Answer {
        let mr = self.mr(iid);
        match (call.method.as_str(), route) {
            ("GET", []) => ok(self.merge_request_json(mr)),
            ("PUT", []) => self.update(call, iid),
            ("GET", ["versions"]) => {
                call.login()?;
                call.page(mr.versions.iter().rev().map(|it| self.version_json(mr, it)))
            }
            ("GET", ["versions", id]) => {
                call.login()?;
                let version = mr.versions.iter().find(|it| it.id.to_string() == *id);
                let version = version.ok_or_else(no_record)?;
                let mut json = self.version_json(mr, version);
                json["commits"] = self.commits_json(version).into();
                json["diffs"] = self.diffs_json(version).into();
                ok(json)
            }
            ("GET", ["diffs"]) => call.page(self.diffs_json(mr.version())),
            ("GET", ["commits"]) => call.page(self.commits_json(mr.version())),
            ("GET", ["closes_issues"]) => call.page([]),
            ("GET", ["reviewers"]) => call.page(mr.reviewers.iter().map(|(login, state)| {
                json!({"user": self.user_json(login), "state": state, "created_at": mr.created_at})
            })),
            ("GET", ["approvals"]) => ok(self.approvals_json(iid, call.login()?)),
            // Only the paid tiers have it.
("GET", ["approval_state"]) => Err(no_route()),
("POST", ["approve" | "unapprove"]) if !self.is_developer(call.login()?) => Err(forbidden()),
("POST", ["approve"]) => {
                let (login, head) = (call.login()?, &mr.version().head);
                if call.text("sha").is_some_and(|sha| sha != head) {
                    let message = format!("SHA does not match HEAD of source branch: {head}");
                    return Err(refusal(409, &message));
                }
                self.approve(iid, login)?;
                created(self.approvals_json(iid, login))
            }
            ("POST", ["unapprove"]) => {
                self.unapprove(iid, call.login()?)?;
                created(self.approvals_json(iid, call.login()?))
            }
            _ => self.note_route(call, iid, route),
        }
    }

    fn update(&mut self, call: &Call, iid: u64) -> Answer {
        let login = call.login()?;
        if call.text("description").or(call.text("title")).is_none() {
            return Err(invalid(
                "description, title are missing, at least one parameter must be provided",
            ));
        }
        if !self.may_update(iid, login) {
            return Err(forbidden());
        }
        if let Some(title) = call.text("title") {
            self.touch(iid).title = title.trim().to_owned();
        }
        if let Some(description) = call.text("description") {
            let description = self.run_quick_actions(iid, login, description).0;
            if description != self.mr(iid).description {
                self.touch(iid).description = description;
                self.system_note(iid, login, "changed the description");
            }
        }
        ok(self.merge_request_json(self.mr(iid)))
    }

    pub fn may_update(&self, iid: u64, login: &str) -> bool {
        self.is_developer(login) || self.mr(iid).author == login
    }

    fn has_approved(&self, iid: u64, login: &str) -> bool {
        self.mr(iid).approvals.iter().any(|(approver, _)| approver == login)
    }

    /// Without a paid tier's rules, an author may approve too.
    fn may_approve(&self, iid: u64, login: &str) -> bool {
        self.is_developer(login) && !self.has_approved(iid, login) && self.mr(iid).state != "merged"
    }

    pub fn approve(&mut self, iid: u64, login: &str) -> Answer<()> {
        if !self.may_approve(iid, login) {
            return Err(unauthorized());
        }
        let now = self.now();
        self.touch(iid).approvals.push((login.to_owned(), now));
        self.touch(iid).reviewers.entry(login.to_owned()).and_modify(|it| *it = "approved");
        self.system_note(iid, login, "approved this merge request");
        Ok(())
    }

    pub fn unapprove(&mut self, iid: u64, login: &str) -> Answer<()> {
        if !self.has_approved(iid, login) || self.mr(iid).state == "merged" {
            return Err(refusal(404, "404 Not Found"));
        }
        self.touch(iid).approvals.retain(|(approver, _)| approver != login);
        self.touch(iid).reviewers.entry(login.to_owned()).and_modify(|it| *it = "unapproved");
        self.system_note(iid, login, "unapproved this merge request");
        Ok(())
    }

    fn approvals_json(&self, iid: u64, viewer: &str) -> Value {
        let approvals = &self.mr(iid).approvals;
        let approval = |(login, at): &(String, String)| json!({"user": self.user_json(login), "approved_at": at});
        json!({
            "user_has_approved": self.has_approved(iid, viewer),
            "user_can_approve": self.may_approve(iid, viewer),
            "approved": !approvals.is_empty(),
            "approved_by": approvals.iter().map(approval).collect::<Value>(),
        })
    }
}
