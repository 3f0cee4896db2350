//! Pipelines, their jobs, and those jobs as a commit's statuses.

use serde_json::{Value, json};

use super::DEFAULT_BRANCH;
use super::call::{Answer, Call, no_record, ok};
use super::state::{Proposal, UPSTREAM, World};
use crate::http::Response;

/// A pipeline has the first of these that one of its jobs has.
const STATUSES: [&str; 11] = [
    "running",
    "waiting_for_resource",
    "preparing",
    "pending",
    "created",
    "scheduled",
    "canceled",
    "failed",
    "success",
    "manual",
    "skipped",
];

pub struct Pipeline {
    id: u64,
    project: u64,
    commit: String,
    branch: String,
    /// The job that started it, if it is a child pipeline.
    trigger: Option<u64>,
    jobs: Vec<Job>,
}

struct Job {
    id: u64,
    name: String,
    status: String,
    log: String,
    created_at: String,
}

impl Pipeline {
    /// Without those that were retried.
    fn latest(&self) -> impl Iterator<Item = &Job> {
        let jobs = self.jobs.iter();
        jobs.filter(|job| !self.jobs.iter().any(|it| it.name == job.name && it.id > job.id))
    }

    pub fn status(&self) -> &'static str {
        let has = |status: &str| self.latest().any(|job| job.status == status);
        match STATUSES.into_iter().find(|status| has(status)).unwrap() {
            "pending" | "created" if has("success") || has("failed") => "running",
            status => status,
        }
    }
}

impl World {
    /// To the pipeline of the commit's branch. Gives the job's id.
    pub fn add_job(&mut self, commit: &str, name: &str, status: &str, log: &str) -> u64 {
        let mr = self.proposals.iter().find(|mr| mr.version().head == commit);
        let project = mr.map_or(UPSTREAM, |mr| mr.source);
        let branch = mr.map_or(DEFAULT_BRANCH, |mr| &mr.branch).to_owned();
        let pipeline = self.pipeline(project, commit, branch, None);
        self.add_job_to(pipeline, name, status, log)
    }

    /// To the pipeline that runs on the result of merging the head.
    pub fn add_merged_job(&mut self, iid: u64, name: &str, status: &str) {
        let target = self.tip(UPSTREAM, DEFAULT_BRANCH).unwrap();
        let merge = self.git.merge(target, &self.mr(iid).version().head).unwrap();
        let pipeline = self.pipeline(UPSTREAM, &merge, merge_ref(iid), None);
        self.add_job_to(pipeline, name, status, "");
    }

    /// To the child pipeline that the job `trigger` starts. Gives the job's id.
    pub fn add_child_job(&mut self, trigger: u64, name: &str, status: &str, log: &str) -> u64 {
        let parent = self.pipelines.iter().find(|it| it.jobs.iter().any(|job| job.id == trigger));
        let Pipeline { project, commit, branch, .. } = parent.unwrap();
        let pipeline = self.pipeline(*project, &commit.clone(), branch.clone(), Some(trigger));
        self.add_job_to(pipeline, name, status, log)
    }

    /// Its index. It is made if there is none.
    fn pipeline(
        &mut self,
        project: u64,
        commit: &str,
        branch: String,
        trigger: Option<u64>,
    ) -> usize {
        let found =
            self.pipelines.iter().position(|it| it.commit == commit && it.trigger == trigger);
        found.unwrap_or_else(|| {
            let (id, commit) = (self.next_id(), commit.to_owned());
            self.pipelines.push(Pipeline {
                id,
                project,
                commit,
                branch,
                trigger,
                jobs: Vec::new(),
            });
            self.pipelines.len() - 1
        })
    }

    fn add_job_to(&mut self, pipeline: usize, name: &str, status: &str, log: &str) -> u64 {
        assert!(STATUSES.contains(&status), "GitLab has no status {status}");
        let (id, created_at) = (self.next_id(), self.now());
        let job = Job { id, name: name.into(), status: status.into(), log: log.into(), created_at };
        self.pipelines[pipeline].jobs.push(job);
        id
    }

    /// After a push it is that of an earlier head, until a newer one starts.
    pub fn head_pipeline(&self, mr: &Proposal) -> Option<&Pipeline> {
        let mut own = self.pipelines.iter().filter(|it| it.trigger.is_none());
        let on_merge = own.clone().rfind(|it| it.branch == merge_ref(mr.iid));
        on_merge.or_else(|| own.find(|it| it.commit == mr.version().head))
    }

    fn child_of(&self, job: &Job) -> Option<&Pipeline> {
        self.pipelines.iter().find(|it| it.trigger == Some(job.id))
    }

    pub fn pipeline_route(&mut self, call: &Call, project: u64, route: &[&str]) -> Answer {
        let all = || self.pipelines.iter().filter(|it| it.project == project);
        let pipeline = |id: &str| all().find(|it| it.id.to_string() == id).ok_or_else(no_record);
        let job = |id: &str| {
            let mut jobs = all().flat_map(|it| it.jobs.iter().map(move |job| (it, job)));
            // A job that starts a pipeline is listed only as a bridge.
            let found = jobs.find(|(_, job)| job.id.to_string() == id);
            found.filter(|(_, job)| self.child_of(job).is_none()).ok_or_else(no_record)
        };
        match route {
            ["pipelines"] => {
                let found = all()
                    .filter(|it| it.trigger.is_none())
                    .map(|it| self.pipeline_json(it))
                    .filter(|it| {
                        let fits =
                            |key: &&str| call.text(key).is_none_or(|value| it[*key] == value);
                        ["sha", "ref", "status"].iter().all(fits)
                    });
                call.sorted_page(found.collect(), &["id", "status", "ref", "updated_at"])
            }
            ["pipelines", id] => ok(self.pipeline_json(pipeline(id)?)),
            ["pipelines", id, kind @ ("jobs" | "bridges")] => {
                let (pipeline, scopes) = (pipeline(id)?, call.params["scope"].as_array());
                let is_wanted = |job: &&Job| {
                    self.child_of(job).is_some() == (*kind == "bridges")
                        && scopes.is_none_or(|it| it.contains(&json!(job.status)))
                };
                let jobs =
                    pipeline.latest().filter(is_wanted).map(|job| self.job_json(pipeline, job));
                call.sorted_page(jobs.collect(), &["id"])
            }
            ["jobs", id] => job(id).and_then(|(pipeline, job)| ok(self.job_json(pipeline, job))),
            ["jobs", id, "trace"] => {
                call.login()?;
                Ok(Response::text(200, &job(id)?.1.log))
            }
            _ => Err(self.unknown()),
        }
    }

    pub fn list_statuses(&self, call: &Call, project: u64, commit: &str) -> Answer {
        call.login()?;
        let (wanted, with_retried) = (call.number("pipeline_id")?, call.flag("all")? == Some(true));
        let found = self.pipelines.iter().find(|it| it.project == project && it.commit == commit);
        let Some(pipeline) = found.filter(|it| wanted.is_none_or(|id| id == it.id)) else {
            return call.page([]);
        };
        let is_shown = |job: &&Job| with_retried || pipeline.latest().any(|it| it.id == job.id);
        call.page(pipeline.jobs.iter().filter(is_shown).map(|job| {
            json!({
                "id": job.id,
                "sha": commit,
                "ref": pipeline.branch,
                "status": job.status,
                "name": job.name,
                "target_url": null,
                "description": null,
                "created_at": job.created_at,
                "allow_failure": job.status == "manual",
                "pipeline_id": pipeline.id,
            })
        }))
    }

    pub fn pipeline_json(&self, pipeline: &Pipeline) -> Value {
        json!({
            "id": pipeline.id,
            "project_id": pipeline.project,
            "sha": pipeline.commit,
            "ref": pipeline.branch,
            "status": pipeline.status(),
            "source": "push",
            "created_at": pipeline.jobs[0].created_at,
            "updated_at": pipeline.jobs.last().unwrap().created_at,
            "web_url": format!("{}/-/pipelines/{}", self.web_url(pipeline.project), pipeline.id),
        })
    }

    fn job_json(&self, pipeline: &Pipeline, job: &Job) -> Value {
        json!({
            "id": job.id,
            "name": job.name,
            "status": job.status,
            "stage": "test",
            "ref": pipeline.branch,
            "allow_failure": job.status == "manual",
            "created_at": job.created_at,
            "pipeline": self.pipeline_json(pipeline),
            "downstream_pipeline": self.child_of(job).map(|it| self.pipeline_json(it)),
            "web_url": format!("{}/-/jobs/{}", self.web_url(pipeline.project), job.id),
        })
    }
}

fn merge_ref(iid: u64) -> String {
    format!("refs/merge-requests/{iid}/merge")
}
