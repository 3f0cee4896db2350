//! GET, with paging and ETags.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use url::form_urlencoded;

use super::{Answer, Call, by_id, id};
use crate::github::refusal::Refusal;
use crate::github::state::PullRequest;
use crate::http::Response;

impl Call<'_> {
    pub(super) fn read(&self, route: &[&str]) -> Answer {
        let (world, login) = (&*self.world, &self.viewer.login);
        Ok(match *route {
            ["pulls"] => self.page(self.pulls(), |pull| world.rest_pull(pull)),
            ["pulls", "comments", comment] => {
                let (pull, comment) = self.review_comment(comment)?;
                self.one(&world.rest_review_comment(pull, comment))
            }
            ["issues", "comments", comment] => {
                let (number, comment) = self.issue_comment(comment)?;
                self.one(&world.rest_comment(number, comment))
            }
            ["pulls", "comments", comment, "reactions"] => {
                self.page(&self.review_comment(comment)?.1.reactions, |it| world.rest_reaction(it))
            }
            ["issues", "comments", comment, "reactions"] => {
                self.page(&self.issue_comment(comment)?.1.reactions, |it| world.rest_reaction(it))
            }
            ["pulls", number] => self.one(&world.rest_pull(self.pull(number)?)),
            ["issues", number, "comments"] => {
                let pull = self.pull(number)?;
                self.page(&pull.comments, |comment| world.rest_comment(pull.number, comment))
            }
            ["pulls", number, "reviews"] => {
                let pull = self.pull(number)?;
                self.page(pull.reviews_for(login), |review| world.rest_review(pull.number, review))
            }
            ["pulls", number, "reviews", review] => {
                let (pull, id) = (self.pull(number)?, id(review)?);
                let review = pull.reviews_for(login).find(|review| review.id == id);
                self.one(&world.rest_review(pull.number, review.ok_or_else(Refusal::not_found)?))
            }
            ["pulls", number, "comments"] => {
                let pull = self.pull(number)?;
                let mut all: Vec<_> = pull.threads_for(login).flat_map(|it| &it.comments).collect();
                all.sort_by_key(|comment| comment.id);
                self.page(all, |comment| world.rest_review_comment(pull, comment))
            }
            ["collaborators", who, "permission"] => {
                if !world.has_access(login) {
                    let message = "Must have push access to view collaborator permission.";
                    return Err(Refusal::new(403, message));
                }
                let role = if world.writers.contains(who) { "write" } else { "read" };
                let mut user = world.rest_user(who);
                user["role_name"] = role.into();
                self.one(&json!({ "permission": role, "role_name": role, "user": user }))
            }
            _ => return self.read_ci(route),
        })
    }

    /// Newest first, or the last updated.
    fn pulls(&self) -> impl Iterator<Item = &PullRequest> {
        let mut all: Vec<_> = self.world.pulls.values().collect();
        if self.parameter("sort").is_some_and(|order| order == "updated") {
            all.sort_by_key(|pull| pull.updated_at());
        }
        let state = self.parameter("state").unwrap_or("open".into());
        let (head, base) = (self.parameter("head"), self.parameter("base"));
        all.into_iter().rev().filter(move |pull| {
            let label = format!("{}:{}", pull.head_owner, pull.head_branch);
            (state == "all" || (state == "closed") == pull.closed.is_some())
                && head.as_ref().is_none_or(|head| *head == label)
                && base.as_ref().is_none_or(|base| *base == pull.base_branch)
        })
    }

    fn parameters(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.request.target().1.as_bytes())
    }

    fn parameter(&self, name: &str) -> Option<String> {
        self.parameters().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub(super) fn one(&self, body: &Value) -> Response {
        let mut hasher = DefaultHasher::new();
        (body.to_string(), &self.viewer.login).hash(&mut hasher);
        let etag = format!("W/\"{:x}\"", hasher.finish());
        let unchanged = self.request.header("if-none-match") == Some(&etag);
        let response = if unchanged { Response::empty(304) } else { Response::json(200, body) };
        response.header("etag", &etag)
    }

    pub(super) fn page<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        shape: impl Fn(T) -> Value,
    ) -> Response {
        let number = |name| self.parameter(name)?.parse::<usize>().ok().filter(|it| *it > 0);
        let (size, page) = (number("per_page").unwrap_or(30).min(100), number("page").unwrap_or(1));
        let items: Vec<_> = items.into_iter().collect();
        let last = items.len().div_ceil(size);
        let body = items.into_iter().skip((page - 1) * size).take(size).map(shape).collect();
        let links = [
            ("prev", page - 1, page > 1),
            ("next", page + 1, page < last),
            ("last", last, page < last),
            ("first", 1, page > 1),
        ];
        let links = links.into_iter().filter(|(_, _, applies)| *applies);
        let links: Vec<_> = links.map(|(relation, page, _)| self.link(relation, page)).collect();
        let response = self.one(&body);
        if links.is_empty() { response } else { response.header("link", &links.join(", ")) }
    }

    fn link(&self, relation: &str, page: usize) -> String {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(self.parameters().filter(|(key, _)| key != "page"))
            .append_pair("page", &page.to_string())
            .finish();
        let path = by_id(self.request.target().0);
        format!("<{}{path}?{query}>; rel=\"{relation}\"", self.world.url)
    }
}
