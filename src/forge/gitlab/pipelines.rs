//! A commit's checks are the jobs of its pipeline.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{GitLab, wire};
use crate::forge::rest::or_default;
use crate::forge::{Error, log};
use crate::repo::change::{Check, CheckState};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

/// The check that stands for the pipeline as a whole, which is all that a project can require.
const WHOLE: &str = "pipeline";
/// GitLab's own limit.
const MAX_CHILD_DEPTH: usize = 2;

impl GitLab {
    pub(super) fn required(&self) -> Result<Vec<String>, Error> {
        Ok(Vec::from_iter(self.requires_pipeline()?.then(|| WHOLE.to_owned())))
    }

    fn requires_pipeline(&self) -> Result<bool, Error> {
        Ok(self.project()?.only_allow_merge_if_pipeline_succeeds == Some(true))
    }

    pub(super) fn jobs(&self, commit: &Oid) -> Result<Vec<Check>, Error> {
        let of_each = self.pipelines(commit)?.into_iter().map(|it| self.jobs_of(it));
        let mut checks: Vec<Check> = of_each.flatten_ok().try_collect()?;
        checks.sort_by(|one, other| str::cmp(&one.name, &other.name));
        Ok(checks)
    }

    fn jobs_of(&self, pipeline: wire::Pipeline) -> Result<Vec<Check>, Error> {
        let wire::Pipeline { id, project_id, sha, .. } = &pipeline;
        let all: Vec<wire::Status> = self.list_in(
            *project_id,
            &format!("/repository/commits/{sha}/statuses?pipeline_id={id}"),
        )?;
        // An older server ignores the filter.
        let own = all.into_iter().filter(|it| it.pipeline_id.is_none_or(|its| its == *id));
        let newest = own.sorted_by_key(|it| Reverse(it.id)).unique_by(|it| it.name.to_string());
        let mut checks = newest.map(check).collect_vec();
        self.cached()
            .jobs
            .extend(checks.iter().filter_map(|it| Some((it.id?, (*project_id, *id)))));

        // A pipeline can fail or wait with no job to show for it: for its file, or for a child pipeline.
        let is_refused = pipeline.status == "skipped"
            && self.requires_pipeline()?
            && self.project()?.allow_merge_on_skipped_pipeline != Some(true);
        let state = if is_refused { CheckState::Awaiting } else { state(&pipeline.status, false) };
        let is_explained = checks.iter().any(|it| it.state == state);
        if !is_explained || self.requires_pipeline()? && state != CheckState::Failed {
            let summary = format!("The pipeline's status is {}.", pipeline.status).into();
            checks.push(Check {
                id: None,
                name: WHOLE.into(),
                url: pipeline.web_url,
                state,
                summary,
            });
        }
        Ok(checks)
    }

    /// A merge request's own, which may run in its fork or on a merge of its head, and its branch's.
    /// A project may have its tests in either.
    fn pipelines(&self, commit: &Oid) -> Result<Vec<wire::Pipeline>, Error> {
        let (path, pull) =
            (format!("/pipelines?sha={commit}"), self.cached().pulls.get(commit).copied());
        let Some(request) = pull.map(|number| self.merge_request(number)).transpose()? else {
            let newest_first: Vec<wire::Pipeline> = self.get(&path)?;
            return Ok(newest_first.into_iter().take(1).collect());
        };
        let mut found = Vec::new();
        if let Some(own) = request.head_pipeline
            && (own.sha == *commit || self.is_on_merge_of(&own, commit)?)
        {
            found.push(own);
        }
        let at_source = request.source_project_id.map(|id| or_default(self.get_in(id, &path)));
        let newest_first: Vec<wire::Pipeline> = at_source.transpose()?.unwrap_or_default();
        found.extend(
            newest_first
                .into_iter()
                .find(|it| it.reference.as_ref() == Some(&request.source_branch)),
        );
        Ok(found.into_iter().unique_by(|it| it.id).collect())
    }

    fn is_on_merge_of(&self, pipeline: &wire::Pipeline, commit: &Oid) -> Result<bool, Error> {
        let is_on_merge =
            |name: &str| name.starts_with("refs/merge-requests/") && !name.ends_with("/head");
        if !pipeline.reference.as_deref().is_some_and(is_on_merge) {
            return Ok(false);
        }
        let merge: wire::Commit =
            self.get_in(pipeline.project_id, &format!("/repository/commits/{}", pipeline.sha))?;
        Ok(merge.parent_ids.iter().flatten().any(|it| it == commit.as_str()))
    }

    pub(super) fn log(&self, check: &Check) -> Redacted {
        let job = check.id.and_then(|id| Some((id, *self.cached().jobs.get(&id)?)));
        let trace = job.map(|(id, (project, pipeline))| match self.trace(project, id) {
            Err(Error::NotFound(_)) => self.trace_below(project, pipeline, id),
            trace => trace,
        });
        let log = match trace {
            Some(Ok(trace)) => format!(
                "Log:\n{}",
                log::end(trace.as_bytes(), "ERROR: Job failed").unwrap_or_default()
            ),
            None | Some(Err(Error::NotFound(_))) => {
                "The forge keeps no log of this check.".to_owned()
            }
            Some(Err(error)) => format!("Log: not available, as {error}"),
        };
        format!("{}\n\n{log}", log::start(&check.summary, log::PART_BYTES)).trim().into()
    }

    fn trace(&self, project: u64, job: u64) -> Result<String, Error> {
        self.get_in(project, &format!("/jobs/{job}/trace"))
    }

    /// The log of what failed in the child pipeline that the job `trigger` started. Another project's
    /// pipeline is not followed, since it may be private.
    fn trace_below(&self, project: u64, mut pipeline: u64, trigger: u64) -> Result<String, Error> {
        let failed = |pipeline: u64, kind: &str| {
            let path = format!("/pipelines/{pipeline}/{kind}?scope%5B%5D=failed");
            let all: Vec<wire::Job> = self.list_in(project, &path)?;
            Ok::<_, Error>(all.into_iter().filter(|it| it.allow_failure != Some(true)))
        };
        for depth in 0..MAX_CHILD_DEPTH {
            let bridge = failed(pipeline, "bridges")?.find(|it| depth > 0 || it.id == trigger);
            let child = bridge.and_then(|it| it.downstream_pipeline);
            let Some(child) = child.filter(|it| it.project_id == Some(project)) else { break };
            if let Some(job) = failed(child.id, "jobs")?.next() {
                return self.trace(project, job.id);
            }
            pipeline = child.id;
        }
        Err(Error::NotFound("the log".into()))
    }
}

fn check(job: wire::Status) -> Check {
    Check {
        id: Some(job.id),
        state: state(&job.status, job.allow_failure == Some(true)),
        name: job.name,
        url: job.target_url,
        summary: job.description.unwrap_or_default(),
    }
}

fn state(status: &str, may_fail: bool) -> CheckState {
    match status {
        "success" | "skipped" => CheckState::Passed,
        "failed" | "canceled" | "manual" if may_fail => CheckState::Passed,
        "failed" | "canceled" => CheckState::Failed,
        "manual" => CheckState::Awaiting,
        _ => CheckState::Pending,
    }
}
