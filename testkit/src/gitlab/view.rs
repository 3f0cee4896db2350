//! Things as the API shows them.

use serde_json::{Value, json};

use super::pipelines::Pipeline;
use super::position::sha1;
use super::state::{Award, Draft, Proposal, Remark, UPSTREAM, Version, World};
use super::{DEFAULT_BRANCH, PROJECT};
use crate::github::git::ChangedFile;

impl World {
    pub fn user_json(&self, login: &str) -> Value {
        json!({
            "id": self.user(login).id,
            "username": login,
            "name": login,
            "state": "active",
            "locked": false,
            "avatar_url": null,
            "web_url": format!("{}/{login}", self.url),
        })
    }

    pub fn project_json(&self, id: u64, viewer: Option<&str>) -> Value {
        let (path, url) = (self.path(id), self.web_url(id));
        let mut json = json!({
            "id": id,
            "name": "widgets",
            "path": "widgets",
            "path_with_namespace": path,
            "default_branch": DEFAULT_BRANCH,
            "web_url": url,
            "http_url_to_repo": format!("{url}.git"),
            "ssh_url_to_repo": format!("git@127.0.0.1:{path}.git"),
        });
        let Some(viewer) = viewer else { return json };
        let access = self.access_level(id, viewer).map(|level| json!({"access_level": level}));
        json["visibility"] = "public".into();
        json["archived"] = false.into();
        json["permissions"] = json!({"project_access": access, "group_access": null});
        json["only_allow_merge_if_pipeline_succeeds"] =
            (id == UPSTREAM && self.requires_pipeline).into();
        json["only_allow_merge_if_all_discussions_are_resolved"] = false.into();
        if id != UPSTREAM {
            json["forked_from_project"] = self.project_json(UPSTREAM, None);
        }
        json
    }

    pub fn commit_json(&self, project: u64, commit: &str) -> Value {
        let format = "--format=%H%x00%P%x00%an%x00%ae%x00%ad%x00%cn%x00%ce%x00%cd%x00%B";
        let date = "--date=format:%Y-%m-%dT%H:%M:%S.000%z";
        let shown = self.git.ask(&["show", "--no-patch", format, date, commit]);
        let fields: Vec<_> = shown.splitn(9, '\0').collect();
        // Git's offset has no colon.
        let time = |text: &str| format!("{}:{}", &text[..text.len() - 2], &text[text.len() - 2..]);
        json!({
            "id": fields[0],
            "short_id": &fields[0][..8],
            "created_at": time(fields[7]),
            "parent_ids": fields[1].split_whitespace().collect::<Value>(),
            "title": fields[8].lines().next(),
            "message": format!("{}\n", fields[8]),
            "author_name": fields[2],
            "author_email": fields[3],
            "authored_date": time(fields[4]),
            "committer_name": fields[5],
            "committer_email": fields[6],
            "committed_date": time(fields[7]),
            "web_url": format!("{}/-/commit/{}", self.web_url(project), fields[0]),
        })
    }

    pub fn merge_request_url(&self, iid: u64) -> String {
        format!("{}/-/merge_requests/{iid}", self.web_url(UPSTREAM))
    }

    /// A list leaves out the pipeline and the diff's commits.
    pub fn listed_json(&self, mr: &Proposal) -> Value {
        json!({
            "id": mr.id,
            "iid": mr.iid,
            "project_id": UPSTREAM,
            "title": mr.title,
            "description": mr.description,
            "state": mr.state,
            "created_at": mr.created_at,
            "updated_at": mr.updated_at,
            "target_branch": DEFAULT_BRANCH,
            "source_branch": mr.branch,
            "user_notes_count": mr.notes.iter().filter(|note| !note.is_system).count(),
            "author": self.user_json(&mr.author),
            "assignees": [],
            "reviewers": mr.reviewers.keys().map(|it| self.user_json(it)).collect::<Value>(),
            "source_project_id": mr.source,
            "target_project_id": UPSTREAM,
            "labels": [],
            "draft": mr.is_draft(),
            "detailed_merge_status": self.merge_status(mr),
            "sha": mr.version().head,
            "merge_commit_sha": mr.merge_commit,
            "squash_commit_sha": null,
            "discussion_locked": null,
            "references": {"short": format!("!{}", mr.iid), "full": format!("{PROJECT}!{}", mr.iid)},
            "web_url": self.merge_request_url(mr.iid),
            "has_conflicts": self.has_conflicts(mr),
            "blocking_discussions_resolved": mr.is_all_resolved(),
        })
    }

    pub fn merge_request_json(&self, mr: &Proposal) -> Value {
        let (mut json, Version { base, start, head, .. }) = (self.listed_json(mr), mr.version());
        json["changes_count"] = self.git.files(base, head).len().to_string().into();
        json["head_pipeline"] = self.head_pipeline(mr).map(|it| self.pipeline_json(it)).into();
        json["diff_refs"] = json!({"base_sha": base, "head_sha": head, "start_sha": start});
        json
    }

    fn has_conflicts(&self, mr: &Proposal) -> bool {
        let (target, version) = (self.tip(UPSTREAM, DEFAULT_BRANCH).unwrap(), mr.version());
        mr.state == "opened"
            && *target != version.base
            && self.git.merge(target, &version.head).is_none()
    }

    fn merge_status(&self, mr: &Proposal) -> &'static str {
        let pipeline = self.head_pipeline(mr).map(Pipeline::status);
        match pipeline {
            _ if mr.state != "opened" => "not_open",
            _ if mr.is_draft() => "draft_status",
            Some("running" | "pending" | "created") if self.requires_pipeline => "ci_still_running",
            _ if self.requires_pipeline && pipeline != Some("success") => "ci_must_pass",
            _ if mr.reviewers.values().any(|it| *it == "requested_changes") => "requested_changes",
            _ if self.has_conflicts(mr) => "conflict",
            _ => "mergeable",
        }
    }

    pub fn version_json(&self, mr: &Proposal, version: &Version) -> Value {
        json!({
            "id": version.id,
            "head_commit_sha": version.head,
            "base_commit_sha": version.base,
            "start_commit_sha": version.start,
            "created_at": version.created_at,
            "merge_request_id": mr.id,
            "state": "collected",
            "real_size": self.git.files(&version.base, &version.head).len().to_string(),
            "patch_id_sha": sha1(&self.git.ask(&["diff", &version.base, &version.head])),
        })
    }

    /// Newest first.
    pub fn commits_json(&self, version: &Version) -> Vec<Value> {
        let commits = self.git.commits(&version.start, &version.head);
        commits.iter().map(|commit| self.commit_json(UPSTREAM, commit)).collect()
    }

    pub fn diffs_json(&self, Version { base, head, .. }: &Version) -> Vec<Value> {
        let diff = |ChangedFile { path, old_path, .. }| {
            let patch = self.git.ask(&["diff", "-M", base, head, "--", &old_path, &path]) + "\n";
            let (header, hunks) =
                patch.split_at(patch.find("\n@@").map_or(patch.len(), |at| at + 1));
            json!({
                "diff": hunks,
                "new_path": path,
                "old_path": old_path,
                "new_file": header.contains("\nnew file mode"),
                "renamed_file": path != old_path,
                "deleted_file": header.contains("\ndeleted file mode"),
            })
        };
        self.git.files(base, head).into_iter().map(diff).collect()
    }

    pub fn discussion_json(&self, mr: &Proposal, id: &str) -> Value {
        json!({
            "id": id,
            "individual_note": mr.thread(id).all(|note| note.kind.is_none()),
            "notes": mr.thread(id).map(|note| self.note_json(mr, note)).collect::<Value>(),
        })
    }

    pub fn note_json(&self, mr: &Proposal, note: &Remark) -> Value {
        let mut json = json!({
            "id": note.id,
            "type": note.kind,
            "body": note.body,
            "author": self.user_json(&note.author),
            "created_at": note.created_at,
            "updated_at": note.updated_at,
            "system": note.is_system,
            "noteable_id": mr.id,
            "noteable_type": "MergeRequest",
            "noteable_iid": mr.iid,
            "project_id": UPSTREAM,
            "resolvable": note.is_resolvable(),
            "confidential": false,
            "internal": false,
        });
        if let Some(position) = &note.position {
            json["position"] = position.clone();
        }
        if note.is_resolvable() {
            let resolved = note.resolved.as_ref();
            json["resolved"] = resolved.is_some().into();
            json["resolved_by"] = resolved.map(|(login, _)| self.user_json(login)).into();
            json["resolved_at"] = resolved.map(|(_, time)| time.as_str()).into();
        }
        json
    }

    pub fn award_json(&self, note: u64, award: &Award) -> Value {
        json!({
            "id": award.id,
            "name": award.name,
            "user": self.user_json(&award.user),
            "created_at": award.created_at,
            "updated_at": award.created_at,
            "awardable_id": note,
            "awardable_type": "Note",
        })
    }

    pub fn draft_json(&self, mr: &Proposal, draft: &Draft) -> Value {
        json!({
            "id": draft.id,
            "author_id": self.user(&draft.author).id,
            "merge_request_id": mr.id,
            "resolve_discussion": false,
            "discussion_id": null,
            "note": draft.body,
            "commit_id": null,
            "line_code": null,
        })
    }
}
