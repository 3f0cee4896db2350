//! Requests to a project. They name it by its id, since a moved project takes no writes by its old path.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::Method;

use super::{GitLab, wire};
use crate::forge::Error;
use crate::forge::rest::{PAGE_SIZE, or_default, read_pages};
use crate::forge::transport::{HttpRequest, decode};
use crate::repo::change::Account;
use crate::support::net;

/// While GitLab works out what a push has changed.
const PAUSES: [Duration; 3] =
    [Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

impl GitLab {
    pub(super) fn name(&self) -> String {
        self.rest.repository.to_string()
    }

    pub(super) fn project(&self) -> Result<&wire::Project, Error> {
        if let Some(known) = self.project.get() {
            return Ok(known);
        }
        let project = self.rest.fetch("", &self.name())?;
        Ok(self.project.get_or_init(|| project))
    }

    /// `None` if it is gone, or hidden.
    pub(super) fn source(&self, id: Option<u64>) -> Result<Option<wire::Project>, Error> {
        let here = self.project()?;
        match id {
            Some(id) if id != here.id => or_default(self.get_in(id, "")),
            id => Ok(id.map(|_| here.clone())),
        }
    }

    pub(super) fn viewer(&self) -> Option<Account> {
        self.rest.viewer(None)
    }

    pub(super) fn is_viewer(&self, user: &wire::User) -> bool {
        self.viewer().is_some_and(|it| it.login.eq_ignore_ascii_case(&user.account().login))
    }

    pub(super) fn note_url(&self, pull: u64, note: u64) -> Result<String, Error> {
        Ok(format!("{}/-/merge_requests/{pull}#note_{note}", self.project()?.web_url))
    }

    pub(super) fn merge_request(&self, number: u64) -> Result<wire::MergeRequest, Error> {
        self.get(&format!("/merge_requests/{number}")).map_err(|error| match error {
            Error::NotFound(_) => {
                Error::NotFound(format!("the merge request {}!{number}", self.name()).into())
            }
            other => other,
        })
    }

    /// As it is once `is_ready`, or after some seconds.
    pub(super) fn merge_request_when(
        &self,
        number: u64,
        is_ready: impl Fn(&wire::MergeRequest) -> bool,
    ) -> Result<wire::MergeRequest, Error> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let request = self.merge_request(number)?;
            match pauses.next().filter(|_| !is_ready(&request)) {
                Some(pause) => thread::sleep(pause),
                None => return Ok(request),
            }
        }
    }

    pub(super) fn discussions(&self, pull: u64) -> Result<Vec<wire::Discussion>, Error> {
        self.list(&format!("/merge_requests/{pull}/discussions"))
    }

    /// Newest first.
    pub(super) fn versions(&self, pull: u64) -> Result<Vec<wire::Version>, Error> {
        self.list(&format!("/merge_requests/{pull}/versions"))
    }

    pub(super) fn diffs(&self, pull: u64, version: u64) -> Result<Arc<Vec<wire::FileDiff>>, Error> {
        if let Some(known) = self.cached().diffs.get(&version) {
            return Ok(known.clone());
        }
        let wire::VersionDiffs { diffs } =
            self.get(&format!("/merge_requests/{pull}/versions/{version}"))?;
        Ok(self.cached().diffs.entry(version).or_insert(diffs.into()).clone())
    }

    pub(super) fn approvers(&self, pull: u64) -> Result<Vec<wire::User>, Error> {
        let wire::Approvals { approved_by } =
            self.get(&format!("/merge_requests/{pull}/approvals"))?;
        Ok(approved_by.into_iter().map(|it| it.user).collect())
    }

    pub(super) fn has_reacted(&self, pull: u64, note: u64, name: &str) -> Result<bool, Error> {
        let path = format!("/merge_requests/{pull}/notes/{note}/award_emoji");
        let all: Vec<wire::Emoji> = or_default(self.list(&path))?;
        Ok(all.iter().any(|it| it.name == name && self.is_viewer(&it.user)))
    }

    /// Asks only about these users, since a group may have thousands of members.
    pub(super) fn learn_roles(&self, users: impl Iterator<Item = u64>) -> Result<(), Error> {
        let unknown = users.unique().filter(|it| !self.cached().is_developer.contains_key(it));
        for ids in unknown.collect_vec().chunks(PAGE_SIZE) {
            let filter = ids.iter().map(|id| format!("user_ids%5B%5D={id}")).join("&");
            let members: Vec<wire::Member> =
                or_default(self.list(&format!("/members/all?{filter}")))?;
            let role = |&id| (id, members.iter().any(|it| it.id == id && it.can_push()));
            self.cached().is_developer.extend(ids.iter().map(role));
        }
        Ok(())
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        self.get_in(self.project()?.id, path)
    }

    pub(super) fn get_in<T: DeserializeOwned>(&self, project: u64, path: &str) -> Result<T, Error> {
        decode(
            self.rest
                .transport
                .read(&HttpRequest::get(&self.url(project, path), &self.subject(path)))?,
        )
    }

    pub(super) fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>, Error> {
        self.list_in(self.project()?.id, path)
    }

    /// A page may be short, or even empty, and yet not be the last.
    pub(super) fn list_in<T: DeserializeOwned>(
        &self,
        project: u64,
        path: &str,
    ) -> Result<Vec<T>, Error> {
        let separator = if path.contains('?') { '&' } else { '?' };
        read_pages(|page| {
            let url =
                format!("{}{separator}per_page={PAGE_SIZE}&page={page}", self.url(project, path));
            let reply = self.rest.transport.reply(&HttpRequest::get(&url, &self.subject(path)))?;
            let has_next =
                net::header(&reply.headers, "link").is_some_and(|it| it.contains(r#"rel="next""#));
            Ok((decode(reply.body)?, !has_next))
        })
    }

    pub(super) fn write(
        &self,
        method: Method,
        path: &str,
        body: impl Into<Option<Value>>,
    ) -> Result<Value, Error> {
        let (url, subject) = (&self.url(self.project()?.id, path), &self.subject(path));
        self.rest.transport.write(&HttpRequest { method, url, body: body.into(), subject })
    }

    fn url(&self, project: u64, path: &str) -> String {
        format!("{}/projects/{project}{path}", self.rest.repository.site.api)
    }

    fn subject(&self, path: &str) -> String {
        self.name() + path.split('?').next().unwrap_or_default()
    }
}
