//! GET for check runs, their logs, and the checks that a branch requires.

use serde_json::{Value, json};

use super::shapes::pad;
use super::{Answer, Call, id};
use crate::github::refusal::Refusal;
use crate::http::Response;

impl Call<'_> {
    pub(super) fn read_ci(&self, route: &[&str]) -> Answer {
        let ci = &self.world.ci;
        Ok(match *route {
            ["check-runs", run] => self.one(&self.check_run(id(run)?)?),
            ["check-runs", run, "annotations"] => {
                self.page(ci.annotations.get(&id(run)?).into_iter().flatten(), Value::clone)
            }
            ["actions", "jobs", job, "logs"] if ci.logs.contains_key(&id(job)?) => {
                Response::empty(302).header("location", &format!("{}/{job}?sig=1", ci.storage_url))
            }
            ["branches", name] => self.one(&self.branch(&name.replace("%2F", "/"))?),
            ["rules", "branches", _] => self.page(&ci.ruled, |name| {
                let parameters = json!({
                    "required_status_checks": [{ "context": name }],
                    "strict_required_status_checks_policy": false,
                });
                json!({ "type": "required_status_checks", "parameters": parameters })
            }),
            _ => return Err(Refusal::not_found()),
        })
    }

    fn check_run(&self, id: u64) -> Result<Value, Refusal> {
        let found = self.world.ci.checks.iter().find_map(|(commit, checks)| {
            Some((commit, checks.iter().find(|check| check["databaseId"] == id)?))
        });
        let (commit, run) = found.ok_or_else(Refusal::not_found)?;
        let lowercase = |field: &str| run[field].as_str().map(str::to_lowercase);
        let url = self.world.api(&format!("check-runs/{id}"));
        let mut it = json!({
            "id": id,
            "node_id": format!("CR_{id}"),
            "head_sha": commit,
            "name": run["name"],
            "url": url,
            "status": lowercase("status"),
            "conclusion": lowercase("conclusion"),
            "output": {
                "title": run["title"],
                "summary": run["summary"],
                "text": null,
                "annotations_count": self.world.ci.annotations.get(&id).map_or(0, Vec::len),
                "annotations_url": format!("{url}/annotations"),
            },
            "pull_requests": [],
        });
        pad(&mut it, "details_url html_url", run["detailsUrl"].clone());
        pad(&mut it, "app check_suite completed_at external_id started_at", Value::Null);
        Ok(it)
    }

    fn branch(&self, name: &str) -> Result<Value, Refusal> {
        let tip = self.world.bases.get(name).ok_or_else(Refusal::not_found)?;
        let (url, contexts) =
            (self.world.api(&format!("branches/{name}")), &self.world.ci.protected);
        let mut inner = json!({ "url": url, "message": "", "comment_count": 0, "tree": { "sha": tip, "url": url } });
        pad(&mut inner, "author committer", Value::Null);
        let mut commit =
            json!({ "sha": tip, "node_id": format!("C_{tip}"), "commit": inner, "parents": [] });
        pad(&mut commit, "author committer", Value::Null);
        pad(&mut commit, "comments_url html_url url", url.as_str());
        let level = if contexts.is_empty() { "off" } else { "everyone" };
        let required = json!({ "enforcement_level": level, "contexts": contexts, "checks": [] });
        Ok(json!({
            "name": name,
            "commit": commit,
            "_links": { "html": url, "self": url },
            "protected": !contexts.is_empty(),
            "protection": { "required_status_checks": required },
            "protection_url": format!("{url}/protection"),
        }))
    }
}
