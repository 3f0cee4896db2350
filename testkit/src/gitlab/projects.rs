//! A project, its members and its repository.

use serde_json::{Value, json};

use super::DEFAULT_BRANCH;
use super::call::{Answer, Call, no_record, not_found, number, ok};
use super::state::{UPSTREAM, World};

impl World {
    pub fn project_route(&mut self, call: &Call, project: u64, route: &[&str]) -> Answer {
        match (call.method.as_str(), route) {
            ("GET", []) => ok(self.project_json(project, call.viewer.as_deref())),
            ("GET", ["members", "all"]) => self.list_members(call, project),
            ("GET", ["members", "all", id]) => {
                call.login()?;
                let id = number(&json!(id), "user_id")?;
                ok(self
                    .members(project)
                    .find(|it| it["id"].as_u64() == id)
                    .ok_or_else(no_record)?)
            }
            ("GET", ["repository", "branches", name]) => {
                let tip = self.tip(project, name).ok_or_else(|| not_found("Branch"))?;
                let can_push = call.viewer.as_ref().and_then(|it| self.access_level(project, it));
                ok(json!({
                    "name": name,
                    "commit": self.commit_json(project, tip),
                    "merged": false,
                    "protected": false,
                    "default": *name == DEFAULT_BRANCH,
                    "can_push": can_push.is_some(),
                    "web_url": format!("{}/-/tree/{name}", self.web_url(project)),
                }))
            }
            ("GET", ["repository", "commits", name]) => {
                ok(self.commit_json(project, &self.commit(project, name)?))
            }
            ("GET", ["repository", "commits", name, "statuses"]) => {
                self.commit(project, name)?;
                self.list_statuses(call, project, name)
            }
            ("GET", ["pipelines" | "jobs", ..]) => self.pipeline_route(call, project, route),
            ("GET", ["merge_requests"]) => self.list_merge_requests(call, project),
            (_, ["merge_requests", iid, rest @ ..]) => {
                let iid = number(&json!(iid), "merge_request_iid")?;
                let mr =
                    self.proposals.iter().find(|mr| project == UPSTREAM && Some(mr.iid) == iid);
                self.merge_request_route(call, mr.ok_or_else(no_record)?.iid, rest)
            }
            _ => Err(self.unknown()),
        }
    }

    fn commit(&self, project: u64, name: &str) -> Answer<String> {
        let is_id = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let by_id = || (is_id && self.git.has(name)).then(|| name.to_owned());
        self.tip(project, name).cloned().or_else(by_id).ok_or_else(|| not_found("Commit"))
    }

    fn members(&self, project: u64) -> impl Iterator<Item = Value> {
        self.users.iter().filter_map(move |user| {
            let mut member = self.user_json(&user.login);
            member["access_level"] = self.access_level(project, &user.login)?.into();
            member["expires_at"] = Value::Null;
            Some(member)
        })
    }

    fn list_members(&self, call: &Call, project: u64) -> Answer {
        call.login()?;
        let ids: Vec<Value> = match &call.params["user_ids"] {
            Value::Array(ids) => ids.clone(),
            Value::String(ids) => ids.split(',').map(Value::from).collect(),
            _ => Vec::new(),
        };
        let ids = ids.iter().map(|id| number(id, "user_ids")).collect::<Answer<Vec<_>>>()?;
        let query = call.text("query").unwrap_or_default().to_lowercase();
        call.page(self.members(project).filter(|member| {
            let login = member["username"].as_str().unwrap().to_lowercase();
            (ids.is_empty() || ids.contains(&member["id"].as_u64())) && login.contains(&query)
        }))
    }
}
