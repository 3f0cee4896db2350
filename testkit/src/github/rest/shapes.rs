//! The state as REST shows it, with every field that the OpenAPI description requires.

use serde_json::{Value, json};

use crate::github::account::{self, GHOST, is_bot};
use crate::github::serve::REST;
use crate::github::state::{Comment, FIRST_ID, PullRequest, Reaction, Review, World, time};
use crate::github::{COPILOT, DEFAULT_BRANCH, NAME, OWNER, REPOSITORY};

/// Gives an object fields that no client of ours reads. `names` are parted by spaces.
pub fn pad(object: &mut Value, names: &str, value: impl Into<Value>) {
    let value = value.into();
    names.split_whitespace().for_each(|name| object[name] = value.clone());
}

fn pad_urls(object: &mut Value, names: &str) {
    let url = object["url"].as_str().unwrap().to_owned();
    for name in names.split_whitespace() {
        object[format!("{name}_url")] = json!(format!("{url}/{name}"));
    }
}

fn pad_links(object: &mut Value, names: &str) {
    let link = json!({ "href": object["html_url"] });
    pad(&mut object["_links"], names, link);
}

impl World {
    pub fn api(&self, path: &str) -> String {
        format!("{}{REST}/repos/{REPOSITORY}/{path}", self.url)
    }

    pub fn rest_user(&self, login: &str) -> Value {
        let name = login.replace('[', "%5B").replace(']', "%5D");
        let mut user = json!({
            "login": login,
            "id": account::id(login),
            "node_id": format!("U_{}", account::id(login)),
            "type": if is_bot(login) { "Bot" } else if login == OWNER { "Organization" } else { "User" },
            "url": format!("{}{REST}/users/{name}", self.url),
            "html_url": format!("{}/{name}", self.url),
            "gravatar_id": "",
            "site_admin": false,
        });
        pad_urls(&mut user, "avatar events followers following gists organizations");
        pad_urls(&mut user, "received_events repos starred subscriptions");
        user
    }

    fn rest_author(&self, login: &str) -> Option<Value> {
        (login != GHOST).then(|| self.rest_user(login))
    }

    pub fn rest_profile(&self, login: &str) -> Value {
        let mut user = self.rest_user(login);
        pad(&mut user, "bio blog company email hireable location name", Value::Null);
        pad(&mut user, "followers following public_gists public_repos", 0);
        pad(&mut user, "created_at updated_at", time(FIRST_ID));
        user
    }

    pub fn rest_repository(&self, owner: &str) -> Value {
        let (full_name, html_url) = (format!("{owner}/{NAME}"), self.repository_url(owner));
        let mut it = json!({
            "id": account::id(&full_name),
            "node_id": format!("R_{owner}"),
            "name": NAME,
            "full_name": full_name,
            "owner": self.rest_user(owner),
            "private": self.private,
            "fork": owner != OWNER,
            "default_branch": DEFAULT_BRANCH,
            "url": format!("{}{REST}/repos/{full_name}", self.url),
            "html_url": html_url,
            "clone_url": format!("{html_url}.git"),
        });
        if owner != OWNER {
            it["parent"] = self.rest_repository(OWNER);
        }
        pad_urls(
            &mut it,
            "archive assignees blobs branches collaborators comments commits compare contents \
             contributors deployments downloads events forks git git_commits git_refs git_tags hooks \
             issue_comment issue_events issues keys labels languages merges milestones notifications \
             pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees",
        );
        pad(&mut it, "description homepage language license mirror_url", Value::Null);
        pad(&mut it, "archived disabled has_discussions has_downloads has_pages", false);
        pad(&mut it, "has_issues has_projects has_wiki", true);
        pad(&mut it, "forks forks_count network_count size", 0);
        let open = self.pulls.values().filter(|pull| owner == OWNER && pull.closed.is_none());
        pad(&mut it, "open_issues open_issues_count", open.count());
        pad(&mut it, "stargazers_count subscribers_count watchers watchers_count", 0);
        pad(&mut it, "created_at pushed_at updated_at", time(FIRST_ID));
        it
    }

    pub fn rest_pull(&self, pull: &PullRequest) -> Value {
        let end = |owner: &str, branch: &str, commit: &str| {
            let (user, repo) = (self.rest_user(owner), self.rest_repository(owner));
            let label = format!("{owner}:{branch}");
            json!({ "label": label, "ref": branch, "sha": commit, "user": user, "repo": repo })
        };
        let files = self.git.files(&pull.base, &pull.head);
        let mut it = json!({
            "id": pull.id,
            "node_id": format!("PR_{}", pull.id),
            "number": pull.number,
            "url": self.api(&format!("pulls/{}", pull.number)),
            "html_url": self.pull_url(pull.number),
            "state": if pull.closed.is_some() { "closed" } else { "open" },
            "draft": pull.draft,
            "title": pull.title,
            "body": (!pull.body.is_empty()).then_some(&pull.body),
            "user": self.rest_user(&pull.author),
            "author_association": self.association(&pull.author),
            "head": end(&pull.head_owner, &pull.head_branch, &pull.head),
            "base": end(OWNER, &pull.base_branch, &pull.base),
            "created_at": time(pull.id),
            "updated_at": pull.updated_at(),
            "closed_at": pull.closed.map(time),
            "merged_at": pull.closed.filter(|_| pull.merged).map(time),
            "merged": pull.merged,
            "merge_commit_sha": pull.merge,
            "mergeable": pull.merge.is_some(),
            "mergeable_state": if pull.merge.is_some() { "clean" } else { "dirty" },
            "commits": self.git.commits(&pull.base, &pull.head).len(),
            "changed_files": files.len(),
            "additions": files.iter().map(|file| file.additions).sum::<u64>(),
            "deletions": files.iter().map(|file| file.deletions).sum::<u64>(),
            "comments": pull.comments.len(),
            "review_comments": pull.threads.iter().map(|it| it.comments.len()).sum::<usize>(),
            "labels": [],
        });
        pad(&mut it, "assignee auto_merge merged_by milestone", Value::Null);
        pad(&mut it, "locked maintainer_can_modify", false);
        pad_urls(
            &mut it,
            "comments commits diff issue patch review_comment review_comments statuses",
        );
        pad_links(
            &mut it,
            "comments commits html issue review_comment review_comments self statuses",
        );
        it
    }

    /// What both kinds of comment have.
    fn rest_post(&self, number: u64, comment: &Comment, list: &str, prefix: &str) -> Value {
        json!({
            "id": comment.id,
            "node_id": format!("{prefix}_{}", comment.id),
            "url": self.api(&format!("{list}/comments/{}", comment.id)),
            "html_url": self.comment_url(number, comment),
            "user": self.rest_author(&comment.author),
            "author_association": self.association(&comment.author),
            "body": comment.body,
            "created_at": time(comment.id),
            "updated_at": time(comment.edited.unwrap_or(comment.id)),
        })
    }

    pub fn rest_comment(&self, number: u64, comment: &Comment) -> Value {
        let mut it = self.rest_post(number, comment, "issues", "IC");
        it["issue_url"] = json!(self.api(&format!("issues/{number}")));
        it
    }

    pub fn rest_review_comment(&self, pull: &PullRequest, comment: &Comment) -> Value {
        let mut threads = pull.threads.iter();
        let thread = threads.find(|it| it.comments.iter().any(|c| c.id == comment.id)).unwrap();
        let (original, current) = (thread.original, thread.current);
        let original_start = original.and_then(|lines| lines.start);
        let mut it = self.rest_post(pull.number, comment, "pulls", "PRRC");
        let place = json!({
            "pull_request_url": self.api(&format!("pulls/{}", pull.number)),
            "pull_request_review_id": comment.review,
            "path": thread.path,
            "diff_hunk": thread.hunk,
            "subject_type": if original.is_some() { "line" } else { "file" },
            "commit_id": if thread.is_outdated() { &thread.commit } else { &pull.head },
            "original_commit_id": thread.commit,
            "side": thread.side.name(),
            "start_side": original_start.map(|_| thread.side.name()),
            "line": current.map(|lines| lines.end),
            "start_line": current.and_then(|lines| lines.start),
            "original_start_line": original_start,
        });
        it.as_object_mut().unwrap().extend(place.as_object().unwrap().clone());
        if let Some(lines) = original {
            it["original_line"] = json!(lines.end);
        }
        if comment.author == COPILOT {
            it["user"]["login"] = json!("Copilot");
        }
        if comment.id != thread.id {
            it["in_reply_to_id"] = json!(thread.id);
        }
        pad_links(&mut it, "html pull_request self");
        it
    }

    pub fn rest_review(&self, number: u64, review: &Review) -> Value {
        let mut it = json!({
            "id": review.id,
            "node_id": format!("PRR_{}", review.id),
            "html_url": self.review_url(number, review),
            "pull_request_url": self.api(&format!("pulls/{number}")),
            "user": self.rest_author(&review.author),
            "author_association": self.association(&review.author),
            "state": review.state(),
            "commit_id": review.commit,
            "body": review.body,
        });
        if let Some(time) = review.submitted_at() {
            it["submitted_at"] = json!(time);
        }
        pad_links(&mut it, "html pull_request");
        it
    }

    pub fn rest_reaction(&self, reaction: &Reaction) -> Value {
        json!({
            "id": reaction.id,
            "node_id": format!("REA_{}", reaction.id),
            "user": self.rest_author(&reaction.author),
            "content": reaction.content,
            "created_at": time(reaction.id),
        })
    }
}
