//! What GitHub allows, and what follows from it. The API and the scenarios both go through here.

use super::OWNER;
use super::account::{ACTIONS, Scope, Viewer};
use super::refusal::Refusal;
use super::state::{
    Comment, ForcePush, Lines, PullRequest, REACTIONS, Reaction, Review, ReviewThread, World,
};
use super::write::{Event, Inline, Side};

const BODY_LIMIT: usize = 65_536;

pub struct NewReview<'a> {
    pub author: &'a str,
    pub event: Event,
    pub commit: &'a str,
    pub body: &'a str,
    pub comments: &'a [Inline],
}

impl World {
    pub fn comment(&mut self, number: u64, author: &str, body: &str) -> Result<Comment, Refusal> {
        check_body("IssueComment", body)?;
        let comment = self.new_comment(author, body, None);
        self.pull_mut(number).comments.push(comment.clone());
        Ok(comment)
    }

    pub fn edit_comment(&mut self, id: u64, body: &str) -> Result<Comment, Refusal> {
        check_body("IssueComment", body)?;
        let now = self.next_id();
        let comment = self.comment_mut(id);
        (comment.body, comment.edited) = (body.to_owned(), Some(now));
        Ok(comment.clone())
    }

    pub fn delete_comment(&mut self, number: u64, id: u64) {
        self.pull_mut(number).comments.retain(|comment| comment.id != id);
    }

    /// All of it is applied, or none.
    pub fn review(&mut self, number: u64, new: &NewReview) -> Result<Review, Refusal> {
        self.check_review(&self.pulls[&number], new)?;
        let review = self.record_review(number, new);
        if new.event != Event::Pending {
            self.pull_mut(number).requested.retain(|login| login != new.author);
        }
        for Inline { path, side, start_line, line, body } in new.comments {
            let lines = Lines { start: *start_line, end: *line };
            self.start_thread(number, &review, path, *side, Some(lines), body);
        }
        if new.commit != self.pulls[&number].head {
            self.move_threads(number);
        }
        Ok(review)
    }

    fn check_review(&self, pull: &PullRequest, new: &NewReview) -> Result<(), Refusal> {
        let refuse = |text| Err(Refusal::unprocessable(text));
        let own = new.author == pull.author;
        match new.event {
            _ if pull.has_draft_by(new.author) => {
                return refuse("User can only have one pending review per pull request");
            }
            Event::Approve if own => return refuse("Review Can not approve your own pull request"),
            Event::RequestChanges if own => {
                return refuse("Review Can not request changes on your own pull request");
            }
            Event::Approve if new.author == ACTIONS && !self.actions_may_approve => {
                return refuse("GitHub Actions is not permitted to approve pull requests.");
            }
            _ => {}
        }
        check_length("PullRequestReview", new.body)?;
        if !self.git.commits(&pull.base, &pull.head).iter().any(|commit| commit == new.commit) {
            return refuse("Start commit oid is not part of the pull request");
        }
        new.comments.iter().try_for_each(|comment| self.check_inline(pull, new.commit, comment))
    }

    fn check_inline(&self, pull: &PullRequest, head: &str, inline: &Inline) -> Result<(), Refusal> {
        check_body("PullRequestReviewComment", &inline.body)?;
        let files = self.git.files(&pull.base, head);
        let file = files.iter().find(|file| file.path == inline.path);
        let file = file.ok_or_else(|| Refusal::unprocessable("Path could not be resolved"))?;
        let hunks = self.git.hunks(&pull.base, head, file);
        let hunk = hunks.iter().find(|hunk| hunk.holds(inline.side, inline.line));
        let hunk = hunk.ok_or_else(|| Refusal::unprocessable("Line could not be resolved"))?;
        match inline.start_line {
            Some(start) if start >= inline.line => Err(Refusal::unprocessable(
                "Pull request review thread start line must precede the end line.",
            )),
            Some(start) if !hunk.holds(inline.side, start) => Err(Refusal::invalid(
                "PullRequestReviewComment",
                "pull_request_review_thread.start_line",
                "pull_request_review_thread.start_line must be part of the same hunk as the line.",
            )),
            _ => Ok(()),
        }
    }

    fn record_review(&mut self, number: u64, new: &NewReview) -> Review {
        let review = Review {
            id: self.next_id(),
            author: new.author.to_owned(),
            event: new.event,
            dismissed: false,
            commit: new.commit.to_owned(),
            body: new.body.to_owned(),
        };
        self.pull_mut(number).reviews.push(review.clone());
        review
    }

    /// The review without a body that a lone comment or a reply leaves behind.
    pub fn empty_review(&mut self, number: u64, author: &str) -> Review {
        let commit = &self.pulls[&number].head.clone();
        let new = NewReview { author, event: Event::Comment, commit, body: "", comments: &[] };
        self.record_review(number, &new)
    }

    pub fn start_thread(
        &mut self,
        number: u64,
        review: &Review,
        path: &str,
        side: Side,
        lines: Option<Lines>,
        body: &str,
    ) {
        let comment = self.new_comment(&review.author, body, Some(review.id));
        let base = &self.pulls[&number].base;
        let hunk = lines.map(|it| self.git.hunk_down_to(base, &review.commit, path, side, it.end));
        let thread = ReviewThread {
            id: comment.id,
            path: path.to_owned(),
            side,
            commit: review.commit.clone(),
            counted_in: self.shown_on(side, &self.pulls[&number], &review.commit),
            original: lines,
            current: lines,
            hunk: hunk.unwrap_or_default(),
            resolved_by: None,
            comments: vec![comment],
        };
        self.pull_mut(number).threads.push(thread);
    }

    /// The commit on one side of the diff.
    fn shown_on(&self, side: Side, pull: &PullRequest, head: &str) -> String {
        match side {
            Side::Left => self.git.merge_base(&pull.base, head),
            Side::Right => head.to_owned(),
        }
    }

    pub fn reply(
        &mut self,
        number: u64,
        root: u64,
        author: &str,
        body: &str,
    ) -> Result<Comment, Refusal> {
        let pull = &self.pulls[&number];
        if !pull.threads_for(author).any(|it| it.id == root && it.comments[0].id == root) {
            return Err(Refusal::new(404, "Parent comment not found"));
        }
        if pull.has_draft_by(author) {
            let text = "user_id can only have one pending review per pull request";
            return Err(Refusal::invalid("PullRequestReview", "user_id", text));
        }
        check_body("PullRequestReviewComment", body)?;
        let review = self.empty_review(number, author);
        let comment = self.new_comment(author, body, Some(review.id));
        self.pull_mut(number).thread_mut(root).comments.push(comment.clone());
        Ok(comment)
    }

    /// The reaction, and whether it is new.
    pub fn react(
        &mut self,
        id: u64,
        who: &str,
        content: &str,
    ) -> Result<(Reaction, bool), Refusal> {
        if !REACTIONS.iter().any(|(name, _)| *name == content) {
            return Err(Refusal::malformed(&format!("{content} is not a reaction.")));
        }
        let new = Reaction { id: self.next_id(), author: who.into(), content: content.into() };
        let reactions = &mut self.comment_mut(id).reactions;
        if let Some(old) = reactions.iter().find(|old| old.author == who && old.content == content)
        {
            return Ok((old.clone(), false));
        }
        reactions.push(new.clone());
        Ok((new, true))
    }

    pub fn may_resolve(&self, viewer: &Viewer, pull: &PullRequest) -> bool {
        let entitled = viewer.login == pull.author || self.has_access(&viewer.login);
        entitled && viewer.scope == Scope::Full
    }

    pub fn may_edit(&self, viewer: &Viewer, number: u64) -> bool {
        let entitled = viewer.login == self.pulls[&number].author || self.has_access(&viewer.login);
        entitled && viewer.scope > Scope::Read
    }

    pub fn edit_body(&mut self, number: u64, body: &str) -> Result<(), Refusal> {
        check_length("Issue", body)?;
        self.pull_mut(number).body = body.to_owned();
        Ok(())
    }

    pub fn move_branch(&mut self, branch: &str, commit: &str) {
        self.git.set(OWNER, &format!("refs/heads/{branch}"), Some(commit));
        self.bases.insert(branch.to_owned(), commit.to_owned());
        let open = self.pulls.values().filter(|pull| pull.closed.is_none());
        let onto_it = open.filter(|pull| pull.base_branch == branch).map(|pull| pull.number);
        for number in onto_it.collect::<Vec<_>>() {
            self.try_merge(number);
        }
    }

    pub fn move_head(&mut self, number: u64, head: &str) {
        let pull = &self.pulls[&number];
        self.git.set(&pull.head_owner, &format!("refs/heads/{}", pull.head_branch), Some(head));
        self.git.set(OWNER, &format!("refs/pull/{number}/head"), Some(head));
        let (before, base) = (pull.head.clone(), self.bases[&pull.base_branch].clone());
        if !self.git.is_ancestor(&before, head) {
            let push = ForcePush { id: self.next_id(), before, after: head.to_owned() };
            self.pull_mut(number).force_pushes.push(push);
        }
        let pull = self.pull_mut(number);
        (pull.head, pull.base, pull.lag) = (head.to_owned(), base, None);
        self.try_merge(number);
        self.move_threads(number);
    }

    fn try_merge(&mut self, number: u64) {
        let pull = &self.pulls[&number];
        let merge = self.git.merge(&self.bases[&pull.base_branch], &pull.head);
        self.git.set(OWNER, &format!("refs/pull/{number}/merge"), merge.as_deref());
        self.pull_mut(number).merge = merge;
    }

    fn move_threads(&mut self, number: u64) {
        let pull = &self.pulls[&number];
        let follow = |thread: &ReviewThread| {
            let now = self.shown_on(thread.side, pull, &pull.head);
            self.git.follow(&thread.counted_in, &now, &thread.path, thread.original?)
        };
        let moved: Vec<_> = pull.threads.iter().map(follow).collect();
        for (thread, lines) in self.pull_mut(number).threads.iter_mut().zip(moved) {
            thread.current = lines;
        }
    }
}

impl PullRequest {
    fn has_draft_by(&self, login: &str) -> bool {
        self.reviews.iter().any(|review| review.author == login && review.event == Event::Pending)
    }
}

fn check_body(resource: &str, body: &str) -> Result<(), Refusal> {
    if body.trim().is_empty() {
        return Err(Refusal::invalid(resource, "body", "Body cannot be blank"));
    }
    check_length(resource, body)
}

/// Counts bytes, the strictest reading of a limit that GitHub words in characters.
fn check_length(resource: &str, body: &str) -> Result<(), Refusal> {
    if body.len() > BODY_LIMIT {
        let text = format!("Body is too long (maximum is {BODY_LIMIT} characters)");
        return Err(Refusal::invalid(resource, "body", &text));
    }
    Ok(())
}
