//! The state as GraphQL shows it. A connection is a plain list here.
//!
//! A cheap field is a key of its object. One that takes arguments, is costly or would make a cycle
//! is an arm of [`Graph::resolve`].

use serde_json::{Value, json};

use super::Error;
use crate::github::account::{self, GHOST, Scope, Viewer, is_bot};
use crate::github::git::ChangedFile;
use crate::github::state::{
    Comment, ForcePush, Issue, PullRequest, REACTIONS, Review, ReviewThread, World, time,
};
use crate::github::write::{Event, Write};
use crate::github::{DEFAULT_BRANCH, NAME, OWNER};

const FILE_LIMIT: usize = 3000;

pub struct Graph<'a> {
    pub world: &'a mut World,
    pub viewer: &'a Viewer,
}

pub fn thread_id(id: u64) -> String {
    format!("PRRT_{id}")
}

/// Whether a fragment on `kind` applies to an object.
pub fn is_a(object: &Value, kind: &str) -> bool {
    let field = match kind {
        "Node" => "id",
        "Actor" | "RepositoryOwner" => "login",
        "Comment" => "authorAssociation",
        "Reactable" => "reactionGroups",
        "GitObject" => "oid",
        // Connections and the like bear no name here, since only one type fits their place.
        _ => return object.get("__typename").is_none_or(|name| name == kind),
    };
    object.get(field).is_some()
}

impl Graph<'_> {
    /// None for a field that the stand-in lacks.
    pub fn resolve(
        &mut self,
        of: &Value,
        field: &str,
        args: &Value,
    ) -> Option<Result<Value, Error>> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let owner = text(&of["owner"]["login"]);
        let pull = of["__pull"].as_u64().map(|number| &self.world.pulls[&number]);
        let id = of["__id"].as_u64();
        Some(match (of["__typename"].as_str()?, field) {
            ("Query", "viewer") => Ok(user("User", &self.viewer.login)),
            ("Query", "node") => self.node(&text(&args["id"])),
            ("Query", "repository") => {
                self.find_repository(&text(&args["owner"]), &text(&args["name"]))
            }
            ("Mutation", "resolveReviewThread") => self.resolve_thread(&args["input"]),
            ("Mutation", "requestReviewsByLogin") => self.request_reviews(&args["input"]),
            ("Repository", "pullRequest") => {
                let pull = self.pulls(&owner).find(|pull| args["number"] == pull.number);
                let what = format!("a PullRequest with the number of {}", args["number"]);
                pull.map(|pull| self.pull(pull)).ok_or_else(|| not_found(&what))
            }
            ("Repository", "pullRequests") => Ok(self.list_pulls(&owner, args)),
            ("Repository", "object") => {
                let oid = text(&args["oid"]);
                Ok(json!(self.world.git.has(&oid).then(|| commit(&oid))))
            }
            ("Commit", "statusCheckRollup") => {
                let checks = self.world.ci.checks.get(&text(&of["oid"]));
                Ok(json!(checks.map(|checks| json!({ "contexts": checks }))))
            }
            ("Commit", "checkSuites") => {
                Ok(json!(self.world.ci.suites.get(&text(&of["oid"])).unwrap_or(&Vec::new())))
            }
            ("PullRequest", _) => Ok(self.pull_list(pull?, field, args)?),
            ("PullRequestReviewThread", "comments") => {
                let (pull, thread) = (pull?, pull?.thread(id?)?);
                Ok(thread.comments.iter().map(|it| self.thread_comment(pull, thread, it)).collect())
            }
            ("PullRequestReview", "comments") => Ok(self.review_comments(pull?, id)),
            (_, "pullRequest") => Ok(self.pull(pull?)),
            _ => return None,
        })
    }

    fn node(&self, id: &str) -> Result<Value, Error> {
        let mut pulls = self.pulls(OWNER);
        let pull = pulls.find(|pull| id == format!("PR_{}", pull.id)).map(|pull| self.pull(pull));
        pull.map_or_else(|| self.find_thread(id).map(|(pull, it)| self.thread(pull, it)), Ok)
    }

    fn find_thread(&self, id: &str) -> Result<(&PullRequest, &ReviewThread), Error> {
        let found = self.pulls(OWNER).find_map(|pull| {
            Some((pull, pull.threads_for(&self.viewer.login).find(|it| thread_id(it.id) == id)?))
        });
        found.ok_or_else(|| not_found(&format!("a node with the global id of '{id}'")))
    }

    fn resolve_thread(&mut self, input: &Value) -> Result<Value, Error> {
        let id = input["threadId"].as_str().unwrap_or_default();
        let (pull, thread) = self.find_thread(id)?;
        if !self.world.may_resolve(self.viewer, pull) {
            return Err(Error { kind: "FORBIDDEN", message: self.viewer.not_accessible() });
        }
        if thread.resolved_by.is_none() {
            let (number, thread, login) = (pull.number, thread.id, self.viewer.login.clone());
            self.world.pull_mut(number).thread_mut(thread).resolved_by = Some(login);
            self.world.writes.push(Write::Resolved { thread });
        }
        Ok(json!({
            "__typename": "ResolveReviewThreadPayload",
            "clientMutationId": input["clientMutationId"],
            "thread": self.node(id)?,
        }))
    }

    fn request_reviews(&mut self, input: &Value) -> Result<Value, Error> {
        let pull = self.node(input["pullRequestId"].as_str().unwrap_or_default())?;
        let number = pull["number"].as_u64().unwrap();
        if !self.world.may_edit(self.viewer, number) {
            return Err(Error { kind: "FORBIDDEN", message: self.viewer.not_accessible() });
        }
        let lists = ["userLogins", "botLogins"].map(|list| input[list].as_array());
        let logins: Vec<_> =
            lists.into_iter().flatten().flatten().filter_map(Value::as_str).collect();
        let asked = self.world.request_reviews(number, &logins, input["union"] == true);
        asked.map_err(|login| not_found(&format!("a reviewer with the login of '{login}'")))?;
        Ok(json!({ "clientMutationId": input["clientMutationId"] }))
    }

    fn find_repository(&self, owner: &str, name: &str) -> Result<Value, Error> {
        let what = format!("a Repository with the name '{owner}/{name}'");
        let shown = self.world.shows(self.viewer, owner, name);
        shown.then(|| self.repository(owner)).ok_or_else(|| not_found(&what))
    }

    fn repository(&self, owner: &str) -> Value {
        let login = &self.viewer.login;
        let permission = if owner == login {
            "ADMIN"
        } else if owner == OWNER && self.world.has_access(login) {
            "WRITE"
        } else {
            "READ"
        };
        json!({
            "__typename": "Repository",
            "id": format!("R_{owner}"),
            "name": NAME,
            "nameWithOwner": format!("{owner}/{NAME}"),
            "owner": actor(owner),
            "url": self.world.repository_url(owner),
            "isPrivate": self.world.private,
            "isFork": owner != OWNER,
            "parent": (owner != OWNER).then(|| self.repository(OWNER)),
            "defaultBranchRef": self.branch(DEFAULT_BRANCH),
            "viewerPermission": (!is_bot(login)).then_some(permission),
        })
    }

    fn branch(&self, name: &str) -> Option<Value> {
        let tip = self.world.bases.get(name)?;
        Some(json!({ "__typename": "Ref", "name": name, "target": commit(tip) }))
    }

    /// A fork has none.
    fn pulls(&self, owner: &str) -> impl Iterator<Item = &PullRequest> + use<'_> {
        let shown = owner == OWNER && self.world.shows(self.viewer, OWNER, NAME);
        self.world.pulls.values().filter(move |_| shown)
    }

    fn list_pulls(&self, owner: &str, args: &Value) -> Value {
        let wanted = |pull: &&PullRequest| {
            allows(&args["states"], state(pull))
                && allows(&args["headRefName"], &pull.head_branch)
                && allows(&args["baseRefName"], &pull.base_branch)
        };
        let mut pulls: Vec<_> = self.pulls(owner).filter(wanted).collect();
        if args["orderBy"]["field"] == "UPDATED_AT" {
            pulls.sort_by_key(|pull| pull.updated());
        }
        if args["orderBy"]["direction"] == "DESC" {
            pulls.reverse();
        }
        pulls.into_iter().map(|pull| self.pull(pull)).collect()
    }

    /// What pull requests, reviews and comments all have.
    fn post(&self, kind: &str, prefix: &str, id: u64, author: &str, body: &str) -> Value {
        json!({
            "__typename": kind,
            "__id": id,
            "id": format!("{prefix}_{id}"),
            "fullDatabaseId": id.to_string(),
            "author": actor(author),
            "authorAssociation": self.world.association(author),
            "viewerDidAuthor": author == self.viewer.login,
            "body": body,
            "createdAt": time(id),
        })
    }

    fn pull(&self, pull: &PullRequest) -> Value {
        let own = json!({
            "__pull": pull.number,
            "number": pull.number,
            "url": self.world.pull_url(pull.number),
            "title": pull.title,
            "state": state(pull),
            "isDraft": pull.draft,
            "closed": pull.closed.is_some(),
            "merged": pull.merged,
            "updatedAt": time(pull.updated()),
            "closedAt": pull.closed.map(time),
            "mergedAt": pull.closed.filter(|_| pull.merged).map(time),
            "repository": self.repository(OWNER),
            "isCrossRepository": pull.head_owner != OWNER,
            "headRefName": pull.head_branch,
            "headRefOid": pull.lag.as_ref().map_or(&pull.head, |lag| &lag.head),
            "mergeable": if pull.merge.is_some() { "MERGEABLE" } else { "CONFLICTING" },
            "headRepository": self.repository(&pull.head_owner),
            "headRepositoryOwner": actor(&pull.head_owner),
            "baseRefName": pull.base_branch,
            "baseRefOid": pull.base,
            "baseRef": self.branch(&pull.base_branch),
        });
        joined(self.post("PullRequest", "PR", pull.id, &pull.author, &pull.body), own)
    }

    fn pull_list(&self, pull: &PullRequest, field: &str, args: &Value) -> Option<Value> {
        let login = &self.viewer.login;
        Some(match field {
            "comments" => pull.comments.iter().map(|it| self.comment(pull, it)).collect(),
            "reviewThreads" => pull.threads_for(login).map(|it| self.thread(pull, it)).collect(),
            "reviews" => {
                let wanted = |review: &&Review| {
                    allows(&args["states"], review.state())
                        && allows(&args["author"], &review.author)
                };
                pull.reviews_for(login).filter(wanted).map(|it| self.review(pull, it)).collect()
            }
            "reviewRequests" => {
                pull.requested.iter().map(|it| json!({ "requestedReviewer": actor(it) })).collect()
            }
            "files" => {
                let files = self.world.git.files(&pull.base, &pull.head);
                files.iter().take(FILE_LIMIT).map(file).collect()
            }
            "closingIssuesReferences" => pull.issues.iter().map(|it| self.issue(it)).collect(),
            // The only kind of event that is kept.
            "timelineItems" if args["itemTypes"] == json!(["HEAD_REF_FORCE_PUSHED_EVENT"]) => {
                pull.force_pushes.iter().map(force_push).collect()
            }
            _ => return None,
        })
    }

    fn issue(&self, issue: &Issue) -> Value {
        let Issue { repository, number, title, body } = issue;
        json!({
            "__typename": "Issue", "number": number, "title": title, "body": body,
            "url": format!("{}/{repository}/issues/{number}", self.world.url),
            "repository": { "__typename": "Repository", "nameWithOwner": repository },
        })
    }

    fn review(&self, pull: &PullRequest, review: &Review) -> Value {
        let own = json!({
            "__pull": pull.number,
            "url": self.world.review_url(pull.number, review),
            "state": review.state(),
            "commit": commit(&review.commit),
            "submittedAt": review.submitted_at(),
            "reactionGroups": [],
        });
        joined(self.post("PullRequestReview", "PRR", review.id, &review.author, &review.body), own)
    }

    fn review_comments(&self, pull: &PullRequest, review: Option<u64>) -> Value {
        let all = pull.threads.iter().flat_map(|it| it.comments.iter().map(move |one| (it, one)));
        let own = all.filter(|(_, comment)| comment.review == review);
        own.map(|(thread, comment)| self.thread_comment(pull, thread, comment)).collect()
    }

    fn thread(&self, pull: &PullRequest, thread: &ReviewThread) -> Value {
        let resolved = thread.resolved_by.is_some();
        let own = json!({
            "__typename": "PullRequestReviewThread",
            "__pull": pull.number,
            "__id": thread.id,
            "id": thread_id(thread.id),
            "diffSide": thread.side.name(),
            "startDiffSide": thread.original.and_then(|it| it.start).map(|_| thread.side.name()),
            "isOutdated": thread.is_outdated(),
            "isResolved": resolved,
            // The field's type is User, so a bot keeps its suffix, as it does in `viewer`.
            "resolvedBy": thread.resolved_by.as_ref().filter(|it| *it != GHOST).map(|it| user("User", it)),
            "viewerCanResolve": !resolved && self.world.may_resolve(self.viewer, pull),
            "viewerCanReply": self.viewer.scope > Scope::Read,
        });
        joined(place(thread), own)
    }

    fn comment(&self, pull: &PullRequest, comment: &Comment) -> Value {
        let group = |(rest, content): (&str, &str)| {
            let reactions = comment.reactions.iter().filter(|reaction| reaction.content == rest);
            let reacted = reactions.clone().any(|reaction| reaction.author == self.viewer.login);
            let users: Value = reactions.map(|reaction| actor(&reaction.author)).collect();
            json!({ "content": content, "viewerHasReacted": reacted, "users": users, "reactors": users })
        };
        let own = json!({
            "__pull": pull.number,
            "url": self.world.comment_url(pull.number, comment),
            "updatedAt": time(comment.edited.unwrap_or(comment.id)),
            "lastEditedAt": comment.edited.map(time),
            "includesCreatedEdit": comment.edited.is_some(),
            "isMinimized": false,
            "minimizedReason": null,
            "reactionGroups": REACTIONS.map(group),
        });
        let (kind, prefix) = match comment.review {
            Some(_) => ("PullRequestReviewComment", "PRRC"),
            None => ("IssueComment", "IC"),
        };
        joined(self.post(kind, prefix, comment.id, &comment.author, &comment.body), own)
    }

    fn thread_comment(
        &self,
        pull: &PullRequest,
        thread: &ReviewThread,
        comment: &Comment,
    ) -> Value {
        let review = pull.review_of(comment);
        let own = json!({
            "state": if review.event == Event::Pending { "PENDING" } else { "SUBMITTED" },
            "pullRequestReview": self.review(pull, review),
            "replyTo": (comment.id != thread.id).then(|| json!({ "id": format!("PRRC_{}", thread.id) })),
            "originalCommit": commit(&thread.commit),
            "diffHunk": thread.hunk,
            "outdated": thread.is_outdated(),
        });
        joined(joined(self.comment(pull, comment), place(thread)), own)
    }
}

fn place(thread: &ReviewThread) -> Value {
    json!({
        "path": thread.path,
        "subjectType": if thread.original.is_some() { "LINE" } else { "FILE" },
        "line": thread.current.map(|lines| lines.end),
        "startLine": thread.current.and_then(|lines| lines.start),
        "originalLine": thread.original.map(|lines| lines.end),
        "originalStartLine": thread.original.and_then(|lines| lines.start),
    })
}

fn state(pull: &PullRequest) -> &'static str {
    match pull.closed {
        None => "OPEN",
        Some(_) if pull.merged => "MERGED",
        Some(_) => "CLOSED",
    }
}

fn file(file: &ChangedFile) -> Value {
    json!({ "path": file.path, "additions": file.additions, "deletions": file.deletions })
}

fn force_push(push: &ForcePush) -> Value {
    json!({
        "__typename": "HeadRefForcePushedEvent",
        "createdAt": time(push.id),
        "beforeCommit": commit(&push.before),
        "afterCommit": commit(&push.after),
    })
}

fn commit(oid: &str) -> Value {
    json!({ "__typename": "Commit", "oid": oid })
}

/// A bot goes by its slug alone.
fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(slug) => user("Bot", slug),
        None if login == GHOST => Value::Null,
        None if login == OWNER => user("Organization", login),
        None => user("User", login),
    }
}

fn user(kind: &str, login: &str) -> Value {
    let id = format!("U_{}", account::id(login));
    json!({ "__typename": kind, "id": id, "login": login, "name": null })
}

/// Whether a filter, which may be absent, one value or a list, lets `value` through.
fn allows(filter: &Value, value: &str) -> bool {
    let listed = filter.as_array().is_some_and(|all| all.iter().any(|one| one == value));
    filter.is_null() || filter == value || listed
}

fn joined(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn not_found(what: &str) -> Error {
    Error { kind: "NOT_FOUND", message: format!("Could not resolve to {what}.") }
}
