//! Lists the pull requests that have changed lately, on any forge.

use std::time::SystemTime;

use serde::Deserialize;

use super::gitlab::GitLab;
use super::rest::{RestClient, read_pages};
use super::time::in_utc;
use super::{Error, Login, OpenPull, Repository, RetryPolicy};
use crate::repo::change::{ForgeKind, Timestamp};

#[derive(Deserialize)]
struct Listed {
    number: u64,
    #[serde(default)]
    draft: bool,
    #[serde(deserialize_with = "in_utc")]
    updated_at: Timestamp,
    head: Head,
    base: Base,
}

#[derive(Deserialize)]
struct Base {
    repo: Named,
}

#[derive(Deserialize)]
struct Named {
    full_name: String,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

impl Login {
    /// The open pull requests that are no drafts, and were updated at `since` or later. A repository
    /// that was renamed or given away has none under its old name.
    pub fn pulls_since(
        &self,
        repository: &Repository,
        since: SystemTime,
    ) -> Result<Vec<OpenPull>, Error> {
        let kind = repository.site.kind;
        let rest =
            RestClient::new(repository.clone(), self.transport(kind, RetryPolicy::Full), None);
        let since = humantime::format_rfc3339_seconds(since).to_string();
        // GitHub counts requests, so a short page is the last. A Gitea may be set to cut any page short.
        let (order, full) = match kind {
            ForgeKind::GitHub => ("sort=updated&direction=desc&per_page=100", 100),
            ForgeKind::Gitea => ("sort=recentupdate&limit=50", 1),
            ForgeKind::GitLab => return GitLab::new(rest).pulls_since(&since),
        };
        let name = repository.to_string();
        read_pages(|page| {
            let path = format!("/pulls?state=open&{order}&page={page}");
            let listed: Vec<Listed> = rest.fetch(&path, &name)?;
            let is_last = listed.len() < full || listed.iter().any(|it| it.updated_at < since);
            let here =
                listed.into_iter().filter(|it| it.base.repo.full_name.eq_ignore_ascii_case(&name));
            let due = here.filter(|it| !it.draft && it.updated_at >= since);
            Ok((due.map(|it| OpenPull { number: it.number, head: it.head.sha }).collect(), is_last))
        })
    }
}
