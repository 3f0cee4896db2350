//! The bodies of webhooks, which name things otherwise than the API does.

use serde_json::{Value, json};

use super::DEFAULT_BRANCH;
use super::state::{Proposal, UPSTREAM, World};

impl World {
    pub fn merge_request_event(&self, iid: u64, action: &str) -> Value {
        let mr = self.mr(iid);
        let mut attributes = self.hook_attributes(mr);
        attributes["action"] = action.into();
        if action == "update" {
            let before = mr.versions.iter().rev().nth(1);
            attributes["oldrev"] = before.map_or(&*mr.version().base, |it| &it.head).into();
        }
        json!({
            "object_kind": "merge_request",
            "event_type": "merge_request",
            "user": self.hook_user(&mr.author),
            "project": self.hook_project(UPSTREAM),
            "object_attributes": attributes,
            "labels": [],
            "changes": {},
        })
    }

    pub fn note_event(&self, iid: u64, id: u64) -> Value {
        let (mr, note) = (self.mr(iid), self.note(iid, id));
        json!({
            "object_kind": "note",
            "event_type": "note",
            "user": self.hook_user(&note.author),
            "project_id": UPSTREAM,
            "project": self.hook_project(UPSTREAM),
            "object_attributes": {
                "id": id,
                "note": note.body,
                "noteable_type": "MergeRequest",
                "noteable_id": mr.id,
                "author_id": self.user(&note.author).id,
                "project_id": UPSTREAM,
                "discussion_id": note.discussion,
                "type": note.kind,
                "position": note.position,
                "system": note.is_system,
                "created_at": note.created_at,
                "updated_at": note.updated_at,
                "action": "create",
                "url": format!("{}#note_{id}", self.merge_request_url(iid)),
            },
            "merge_request": self.hook_attributes(mr),
        })
    }

    fn hook_attributes(&self, mr: &Proposal) -> Value {
        json!({
            "id": mr.id,
            "iid": mr.iid,
            "title": mr.title,
            "description": mr.description,
            "state": mr.state,
            "draft": mr.is_draft(),
            "author_id": self.user(&mr.author).id,
            "source_branch": mr.branch,
            "source_project_id": mr.source,
            "source": self.hook_project(mr.source),
            "target_branch": DEFAULT_BRANCH,
            "target_project_id": UPSTREAM,
            "target": self.hook_project(UPSTREAM),
            "last_commit": {"id": mr.version().head},
            "created_at": mr.created_at,
            "updated_at": mr.updated_at,
            "url": self.merge_request_url(mr.iid),
        })
    }

    fn hook_user(&self, login: &str) -> Value {
        json!({"id": self.user(login).id, "name": login, "username": login, "email": "[REDACTED]"})
    }

    fn hook_project(&self, id: u64) -> Value {
        json!({
            "id": id,
            "name": "widgets",
            "web_url": self.web_url(id),
            "git_http_url": format!("{}.git", self.web_url(id)),
            "visibility_level": 20,
            "path_with_namespace": self.path(id),
            "default_branch": DEFAULT_BRANCH,
        })
    }
}
