//! GitLab's replies, as far as we read them.

use serde::Deserialize;

use crate::forge::rest::oid;
use crate::forge::time::in_utc;
use crate::forge::{OpenPull, account};
use crate::repo::change::{Account, ForgeKind, PullState, Side, Timestamp};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

pub const THUMBS_UP: &str = "thumbsup";
const DEVELOPER: u32 = 30;

#[derive(Clone, Deserialize)]
pub struct Project {
    pub id: u64,
    pub path_with_namespace: String,
    pub web_url: String,
    pub default_branch: Option<String>,
    pub forked_from_project: Option<Parent>,
    pub only_allow_merge_if_pipeline_succeeds: Option<bool>,
    pub allow_merge_on_skipped_pipeline: Option<bool>,
    permissions: Option<Permissions>,
}

#[derive(Clone, Deserialize)]
struct Permissions {
    project_access: Option<Role>,
    group_access: Option<Role>,
}

#[derive(Clone, Deserialize)]
struct Role {
    access_level: u32,
}

#[derive(Clone, Deserialize)]
pub struct Parent {
    pub path_with_namespace: String,
}

#[derive(Deserialize)]
pub struct MergeRequest {
    pub web_url: String,
    state: String,
    #[serde(default)]
    pub draft: bool,
    pub title: Redacted,
    // Without this, a reply that lacks the field would read as an empty description.
    #[serde(deserialize_with = "Option::deserialize")]
    pub description: Option<String>,
    pub author: Option<User>,
    pub source_branch: String,
    pub target_branch: String,
    pub source_project_id: Option<u64>,
    pub diff_refs: Option<DiffRefs>,
    #[serde(default)]
    pub has_conflicts: bool,
    pub detailed_merge_status: Option<String>,
    pub head_pipeline: Option<Pipeline>,
}

#[derive(Deserialize)]
pub struct DiffRefs {
    base_sha: Option<String>,
    head_sha: Option<String>,
}

#[derive(Deserialize)]
pub struct Listed {
    pub iid: u64,
    pub title: Redacted,
    #[serde(default)]
    pub draft: bool,
    sha: Option<String>,
    pub source_project_id: Option<u64>,
    #[serde(default)]
    pub user_notes_count: u64,
    #[serde(deserialize_with = "in_utc")]
    pub updated_at: Timestamp,
}

#[derive(Clone, Deserialize)]
pub struct User {
    pub id: u64,
    username: String,
}

#[derive(Deserialize)]
pub struct Member {
    pub id: u64,
    pub username: String,
    state: Option<String>,
    access_level: u32,
}

#[derive(Deserialize)]
pub struct Discussion {
    pub id: String,
    /// A lone comment, which cannot be resolved until someone replies.
    pub individual_note: bool,
    pub notes: Vec<Note>,
}

#[derive(Deserialize)]
pub struct Note {
    pub id: u64,
    /// Not masked yet.
    pub body: String,
    pub author: User,
    #[serde(deserialize_with = "in_utc")]
    pub created_at: Timestamp,
    pub system: bool,
    /// Only members may read it.
    pub internal: Option<bool>,
    pub resolved: Option<bool>,
    pub resolved_by: Option<User>,
    pub position: Option<Position>,
}

#[derive(Deserialize)]
pub struct Position {
    pub head_sha: Option<String>,
    old_path: Option<String>,
    new_path: Option<String>,
    #[serde(flatten)]
    pub line: Line,
    pub line_range: Option<LineRange>,
}

/// An added line has only a new number, and a removed one only an old.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct Line {
    pub old_line: Option<usize>,
    pub new_line: Option<usize>,
}

#[derive(Deserialize)]
pub struct LineRange {
    pub start: Option<Line>,
    pub end: Option<Line>,
}

#[derive(Deserialize)]
pub struct Version {
    pub id: u64,
    pub head_commit_sha: Option<String>,
    pub base_commit_sha: Option<String>,
    pub start_commit_sha: Option<String>,
    #[serde(deserialize_with = "in_utc")]
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct VersionDiffs {
    pub diffs: Vec<FileDiff>,
}

#[derive(Deserialize)]
pub struct FileDiff {
    pub old_path: String,
    pub new_path: String,
    /// Empty if it is too large.
    pub diff: String,
}

#[derive(Deserialize)]
pub struct Approvals {
    pub approved_by: Vec<Approval>,
}

#[derive(Deserialize)]
pub struct Approval {
    pub user: User,
}

#[derive(Deserialize)]
pub struct Reviewer {
    pub user: User,
    state: String,
}

#[derive(Deserialize)]
pub struct Emoji {
    pub name: String,
    pub user: User,
}

#[derive(Deserialize)]
pub struct Branch {
    pub commit: Commit,
}

#[derive(Deserialize)]
pub struct Commit {
    #[serde(deserialize_with = "oid")]
    pub id: Oid,
    pub parent_ids: Option<Vec<String>>,
}

/// One in another tracker has no `iid`.
#[derive(Deserialize)]
pub struct Issue {
    pub iid: Option<u64>,
    pub project_id: Option<u64>,
    pub title: Redacted,
    pub description: Option<Redacted>,
    pub confidential: Option<bool>,
}

#[derive(Deserialize)]
pub struct Pipeline {
    pub id: u64,
    pub project_id: u64,
    #[serde(deserialize_with = "oid")]
    pub sha: Oid,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub status: String,
    pub web_url: Option<String>,
}

/// A job, or what another system has reported.
#[derive(Deserialize)]
pub struct Status {
    pub id: u64,
    pub name: Redacted,
    pub status: String,
    pub allow_failure: Option<bool>,
    pub pipeline_id: Option<u64>,
    pub target_url: Option<String>,
    pub description: Option<Redacted>,
}

#[derive(Deserialize)]
pub struct Job {
    pub id: u64,
    pub allow_failure: Option<bool>,
    /// Only of a job that starts one.
    pub downstream_pipeline: Option<Downstream>,
}

#[derive(Deserialize)]
pub struct Downstream {
    pub id: u64,
    pub project_id: Option<u64>,
}

impl Project {
    /// Whether our own account may. `None` if it has no role here, or has one through an invited group.
    pub fn can_push(&self) -> Option<bool> {
        let roles = self.permissions.iter().flat_map(|it| [&it.project_access, &it.group_access]);
        roles.flatten().map(|it| it.access_level >= DEVELOPER).max()
    }
}

impl MergeRequest {
    pub fn state(&self) -> PullState {
        match &*self.state {
            "merged" => PullState::Merged,
            "closed" => PullState::Closed,
            _ => PullState::Open,
        }
    }

    /// `None` just after it was opened.
    pub fn head(&self) -> Option<Oid> {
        Oid::parse(self.diff_refs.as_ref()?.head_sha.as_deref()?)
    }

    pub fn merge_base(&self) -> Option<Oid> {
        Oid::parse(self.diff_refs.as_ref()?.base_sha.as_deref()?)
    }
}

impl Listed {
    pub fn open_pull(self) -> Option<OpenPull> {
        Some(OpenPull { number: self.iid, head: self.sha? })
    }
}

impl User {
    pub fn account(&self) -> Account {
        account(ForgeKind::GitLab, &self.username)
    }
}

impl Member {
    pub fn can_push(&self) -> bool {
        self.access_level >= DEVELOPER && self.state.as_deref().is_none_or(|it| it == "active")
    }
}

impl Reviewer {
    pub fn objects(&self) -> bool {
        self.state == "requested_changes"
    }
}

impl Position {
    pub fn path(&self) -> Option<&str> {
        self.new_path.as_deref().or(self.old_path.as_deref())
    }
}

impl Line {
    pub fn side(self) -> Side {
        if self.new_line.is_none() && self.old_line.is_some() { Side::Old } else { Side::New }
    }

    pub fn on(self, side: Side) -> Option<usize> {
        if side == Side::Old { self.old_line } else { self.new_line }
    }
}
