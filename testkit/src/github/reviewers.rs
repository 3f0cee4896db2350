//! Requests for a review.

use super::GitHub;
use super::state::{PullRequest, World};
use super::write::Write;

/// As the author of a review. REST calls it `Copilot` on a comment, and GraphQL drops the suffix.
pub const COPILOT: &str = "copilot-pull-request-reviewer[bot]";

impl GitHub {
    /// The next `count` requests for a review, by either API, succeed and request nobody.
    pub fn ignore_review_requests(&self, count: usize) {
        self.shared.world().requests_to_ignore = count;
    }
}

impl World {
    /// Unless `is_union`, they replace those who were asked before. `Err` is one who cannot be asked.
    pub fn request_reviews(
        &mut self,
        pull: u64,
        logins: &[&str],
        is_union: bool,
    ) -> Result<(), String> {
        let logins = logins.iter().copied().filter(|login| *login != "Copilot");
        let can_review = |login: &str| match login {
            COPILOT => self.actors.copilot.is_some(),
            _ => self.writers.contains(login) && login != self.pulls[&pull].author,
        };
        if let Some(unknown) = logins.clone().find(|login| !can_review(login)) {
            return Err(unknown.to_owned());
        }
        if let Some(fewer) = self.requests_to_ignore.checked_sub(1) {
            self.requests_to_ignore = fewer;
            return Ok(());
        }
        if !is_union {
            self.pull_mut(pull).requested.clear();
        }
        for login in logins {
            self.pull_mut(pull).request(login);
            self.writes.push(Write::ReviewRequested { pull, reviewer: login.to_owned() });
        }
        Ok(())
    }
}

impl PullRequest {
    pub fn request(&mut self, login: &str) {
        if login == COPILOT {
            self.copilot_polls = 0;
        }
        if !self.requested.iter().any(|asked| asked == login) {
            self.requested.push(login.to_owned());
        }
    }
}
