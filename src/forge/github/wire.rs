//! What the queries return, and what it means. Enums are read as text, since GitHub adds values.

use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::copilot;
use crate::forge::account;
use crate::forge::rest::oid;
use crate::repo::change::{
    self, Account, ForgeKind, Gap, PullId, PullRequest, PullState, ReviewState, Side,
};
use crate::repo::git::Oid;
use crate::report::marker::Section;
use crate::support::redact::redact_hunk;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    #[serde(default)]
    page_info: PageInfo,
    nodes: Vec<Option<T>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn has_more(&self) -> bool {
        self.page_info.has_next_page
    }

    pub fn cursor(&self) -> Option<&str> {
        self.page_info.end_cursor.as_deref()
    }

    pub fn append(&mut self, next: Self) {
        self.nodes.extend(next.nodes);
        // A page past the end has no cursor, and none would mean the start again.
        let end_cursor = next.page_info.end_cursor.or(self.page_info.end_cursor.take());
        self.page_info = PageInfo { end_cursor, ..next.page_info };
    }

    pub fn items(self) -> impl Iterator<Item = T> {
        self.nodes.into_iter().flatten()
    }
}

#[derive(Deserialize)]
pub struct Snapshot {
    viewer: Option<Actor>,
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    name_with_owner: String,
    default_branch_ref: Branch,
    pull_request: Pull,
}

#[derive(Deserialize)]
struct Branch {
    name: String,
    target: Commit,
}

#[derive(Deserialize)]
struct Commit {
    #[serde(deserialize_with = "oid")]
    oid: Oid,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    url: String,
    state: String,
    is_draft: bool,
    title: String,
    body: Option<String>,
    author: Option<Actor>,
    head_ref_name: String,
    #[serde(deserialize_with = "oid")]
    head_ref_oid: Oid,
    head_repository: Option<HeadRepository>,
    base_ref_name: String,
    #[serde(deserialize_with = "oid")]
    base_ref_oid: Oid,
    base_ref: Option<Branch>,
    mergeable: Option<String>,
    review_requests: Option<Page<ReviewRequest>>,
    comments: Page<Post>,
    reviews: Page<Post>,
    review_threads: Option<Page<Thread>>,
    closing_issues_references: Option<Page<Issue>>,
    timeline_items: Option<Page<ForcePush>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeadRepository {
    name_with_owner: String,
    default_branch_ref: Option<Branch>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewRequest {
    requested_reviewer: Option<Requested>,
}

#[derive(Deserialize)]
struct Requested {
    /// A team has none.
    login: Option<String>,
}

#[derive(Deserialize)]
struct Actor {
    #[serde(rename = "__typename", default)]
    kind: String,
    login: String,
}

/// A comment of either kind, or a review.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Post {
    #[serde(deserialize_with = "big_int")]
    full_database_id: Option<u64>,
    url: String,
    author: Option<Actor>,
    author_association: String,
    body: String,
    #[serde(default)]
    state: String,
    #[serde(alias = "submittedAt")]
    created_at: Option<String>,
    reaction_groups: Option<Vec<Reactions>>,
    reply_to: Option<IgnoredAny>,
    commit: Option<Commit>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reactions {
    content: String,
    viewer_has_reacted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub id: String,
    path: String,
    line: Option<usize>,
    start_line: Option<usize>,
    original_line: Option<usize>,
    diff_side: String,
    subject_type: String,
    is_outdated: bool,
    is_resolved: bool,
    resolved_by: Option<Actor>,
    viewer_can_resolve: bool,
    opening: Option<Page<Opening>>,
    pub comments: Page<Post>,
}

/// Every reply repeats the hunk, so it is asked of the first comment alone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    diff_hunk: String,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    title: String,
    body: Option<String>,
    repository: IssueRepository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssueRepository {
    name_with_owner: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ForcePush {
    created_at: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PastPull {
    pub number: u64,
    pub review_threads: Page<PastThread>,
}

#[derive(Deserialize)]
pub struct PastThread {
    pub path: String,
    pub comments: Page<Post>,
}

fn big_int<'de, D: Deserializer<'de>>(source: D) -> Result<Option<u64>, D::Error> {
    let Some(value) = Option::<Value>::deserialize(source)? else { return Ok(None) };
    let parsed = value.as_str().and_then(|text| text.parse().ok());
    parsed.or(value.as_u64()).map(Some).ok_or_else(|| D::Error::custom("not an id"))
}

pub fn is_maintainer(association: &str) -> bool {
    ["OWNER", "MEMBER", "COLLABORATOR"].contains(&association)
}

pub fn side(name: &str) -> Side {
    if name == "LEFT" { Side::Old } else { Side::New }
}

impl Snapshot {
    /// The variables that ask for the next page of every list, unless all have ended.
    pub fn cursors(&self) -> Option<Vec<(&'static str, Option<String>)>> {
        let pull = &self.repository.pull_request;
        let lists = [
            ("comments", Some(&pull.comments.page_info)),
            ("reviews", Some(&pull.reviews.page_info)),
            ("threads", pull.review_threads.as_ref().map(|page| &page.page_info)),
            ("issues", pull.closing_issues_references.as_ref().map(|page| &page.page_info)),
            ("pushes", pull.timeline_items.as_ref().map(|page| &page.page_info)),
        ];
        let lists = lists.into_iter().filter_map(|(name, info)| Some((name, info?)));
        let has_more = lists.clone().any(|(_, info)| info.has_next_page);
        has_more.then(|| lists.map(|(name, info)| (name, info.end_cursor.clone())).collect())
    }

    pub fn append(&mut self, next: Self) {
        fn append<T>(list: &mut Option<Page<T>>, next: Option<Page<T>>) {
            *list = list.take().zip(next).map(|(mut list, next)| {
                list.append(next);
                list
            });
        }
        let (pull, next) = (&mut self.repository.pull_request, next.repository.pull_request);
        pull.comments.append(next.comments);
        pull.reviews.append(next.reviews);
        append(&mut pull.review_threads, next.review_threads);
        append(&mut pull.closing_issues_references, next.closing_issues_references);
        append(&mut pull.timeline_items, next.timeline_items);
    }

    /// `None` if the list is missing.
    pub fn threads(&mut self) -> Option<impl Iterator<Item = &mut Thread>> {
        Some(self.repository.pull_request.review_threads.as_mut()?.nodes.iter_mut().flatten())
    }

    pub fn into_pull(self, forge: &str, number: u64) -> PullRequest {
        let Repository { name_with_owner, default_branch_ref, pull_request: pull } =
            self.repository;
        let state = match pull.state.as_str() {
            "OPEN" => PullState::Open,
            "MERGED" => PullState::Merged,
            _ => PullState::Closed,
        };
        // `baseRefOid` lags behind the branch, which is right only once the pull request has ended.
        let current_base = pull.base_ref.filter(|_| state == PullState::Open);
        let issues = pull.closing_issues_references.into_iter().flat_map(Page::items);
        // The token may see another repository's issue, which this one's readers may not.
        let issues = issues.filter(|it| it.repository.name_with_owner == name_with_owner);
        let linked_issues = issues.map(Issue::issue).collect();
        let threads = pull.review_threads.into_iter().flat_map(Page::items);
        let pushes = pull.timeline_items.into_iter().flat_map(Page::items);
        let requests = pull.review_requests.into_iter().flat_map(Page::items);
        let mut requested = requests.filter_map(|request| request.requested_reviewer?.login);
        let is_requested =
            requested.any(|it| account(ForgeKind::GitHub, &it).is_built_in_reviewer());
        let reviews: Vec<_> = pull.reviews.items().map(Post::review).collect();
        let (body, section_key) = Section::take(&pull.body.unwrap_or_default());
        let (head_repository, head_default) =
            pull.head_repository.map(|it| (it.name_with_owner, it.default_branch_ref)).unzip();
        PullRequest {
            lacks: &[],
            id: PullId {
                kind: ForgeKind::GitHub,
                forge: forge.to_owned(),
                repository: name_with_owner,
                number,
            },
            url: pull.url,
            state,
            title: pull.title.into(),
            body: body.into(),
            section_key,
            author: pull.author.map(Actor::account),
            viewer: self.viewer.map(Actor::account),
            head: pull.head_ref_oid,
            head_branch: pull.head_ref_name,
            head_repository,
            head_default_branch: head_default.flatten().map(|branch| branch.name),
            base_tip: current_base.map_or(pull.base_ref_oid, |branch| branch.target.oid),
            base_branch: pull.base_ref_name,
            default_tip: default_branch_ref.target.oid,
            default_branch: default_branch_ref.name,
            is_draft: pull.is_draft,
            has_conflict: pull.mergeable.as_deref() == Some("CONFLICTING"),
            built_in_reviewer: Some(copilot::reviewer(is_requested, &reviews)),
            comments: pull.comments.items().filter_map(Post::published_comment).collect(),
            reviews,
            threads: threads.filter_map(Thread::into_thread).collect(),
            linked_issues,
            force_pushes: pushes.filter_map(|push| push.created_at).collect(),
            limitations: Vec::new(),
        }
    }
}

impl Actor {
    fn account(self) -> Account {
        // GraphQL leaves off the ending that REST gives a bot's login.
        let suffix =
            if self.kind == "Bot" && !self.login.ends_with("[bot]") { "[bot]" } else { "" };
        account(ForgeKind::GitHub, &(self.login + suffix))
    }
}

impl Post {
    /// `None` for a draft in a pending review, which nobody else can see.
    pub fn published_comment(self) -> Option<change::Comment> {
        let mut reactions = self.reaction_groups.iter().flatten();
        let has_our_thumbs_up = reactions.any(|r| r.content == "THUMBS_UP" && r.viewer_has_reacted);
        (self.state != "PENDING").then(|| change::Comment {
            is_by_maintainer: is_maintainer(&self.author_association),
            id: self.full_database_id.unwrap_or_default(),
            url: self.url,
            author: self.author.map(Actor::account),
            body: self.body.into(),
            created: self.created_at.unwrap_or_default(),
            has_our_thumbs_up,
        })
    }

    fn review(self) -> change::Review {
        change::Review {
            is_by_maintainer: is_maintainer(&self.author_association),
            id: self.full_database_id.unwrap_or_default(),
            url: self.url,
            author: self.author.map(Actor::account),
            state: match self.state.as_str() {
                "APPROVED" => ReviewState::Approved,
                "CHANGES_REQUESTED" => ReviewState::ChangesRequested,
                "DISMISSED" => ReviewState::Dismissed,
                "PENDING" => ReviewState::Pending,
                _ => ReviewState::Commented,
            },
            body: self.body.into(),
            commit: self.commit.map(|commit| commit.oid),
            submitted: self.created_at,
        }
    }
}

impl Thread {
    pub fn into_thread(self) -> Option<change::Thread> {
        let first = self.comments.nodes.first()?.as_ref();
        let has_root =
            first.is_some_and(|it| it.full_database_id.is_some() && it.reply_to.is_none());
        let mut comments = self.comments.items().filter_map(Post::published_comment);
        let is_on_lines = self.subject_type != "FILE";
        let line = self.line.filter(|_| is_on_lines && !self.is_outdated);
        let opening = self.opening.and_then(|page| page.items().next());
        Some(change::Thread {
            id: self.id,
            hunk: opening.map(|it| redact_hunk(&it.diff_hunk, &self.path)).unwrap_or_default(),
            path: Some(self.path),
            line,
            start_line: self.start_line.filter(|start| Some(*start) < line),
            original_line: self.original_line.filter(|_| is_on_lines),
            side: side(&self.diff_side),
            is_outdated: self.is_outdated,
            is_resolved: self.is_resolved,
            resolver: self.resolved_by.map(Actor::account),
            can_resolve: self.viewer_can_resolve,
            root: comments.next()?,
            replies: comments.collect(),
            gap: (!has_root).then_some(Gap::NoRoot),
        })
    }
}

impl Issue {
    fn issue(self) -> change::Issue {
        let body = self.body.unwrap_or_default().into();
        change::Issue { number: self.number, title: self.title.into(), body }
    }
}
