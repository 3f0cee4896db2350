//! What other people do on a pull request, and what can be seen there. None of it counts as a write.

use super::rules::NewReview;
use super::state::{Comment, Issue, PullRequest, Review, ReviewThread};
use super::write::{Event, Inline, Side};
use super::{DEFAULT_BRANCH, Shared};
use crate::Repo;

#[derive(Clone)]
pub struct Pull {
    pub number: u64,
    pub(super) shared: Shared,
}

impl Pull {
    pub(super) fn open(
        shared: &Shared,
        repo: &Repo,
        head_owner: &str,
        author: &str,
        title: &str,
        body: &str,
    ) -> Self {
        let mut world = shared.world();
        let base = world.git.upload(repo, DEFAULT_BRANCH);
        let tip = world.bases.get(DEFAULT_BRANCH);
        if !tip.is_some_and(|tip| world.git.is_ancestor(&base, tip)) {
            world.move_branch(DEFAULT_BRANCH, &base);
        }
        let (number, head) = (world.next_number(), world.git.upload(repo, "HEAD"));
        let pull = PullRequest {
            id: world.next_id(),
            number,
            author: author.to_owned(),
            title: title.to_owned(),
            body: body.to_owned(),
            head_owner: head_owner.to_owned(),
            head_branch: repo.branch(),
            head: head.clone(),
            base_branch: DEFAULT_BRANCH.to_owned(),
            ..PullRequest::default()
        };
        world.pulls.insert(number, pull);
        world.move_head(number, &head);
        Self { number, shared: shared.clone() }
    }

    fn with<T>(&self, act: impl FnOnce(&mut PullRequest) -> T) -> T {
        act(self.shared.world().pull_mut(self.number))
    }

    pub fn url(&self) -> String {
        self.shared.world().pull_url(self.number)
    }

    pub fn head(&self) -> String {
        self.with(|pull| pull.head.clone())
    }

    pub fn body(&self) -> String {
        self.with(|pull| pull.body.clone())
    }

    pub fn requested_reviewers(&self) -> Vec<String> {
        self.with(|pull| pull.requested.clone())
    }

    pub fn request_review(&self, login: &str) {
        self.with(|pull| pull.request(login));
    }

    /// The conversation, oldest first.
    pub fn comments(&self) -> Vec<Comment> {
        self.with(|pull| pull.comments.clone())
    }

    /// With the empty ones that replies leave.
    pub fn reviews(&self) -> Vec<Review> {
        self.with(|pull| pull.reviews.clone())
    }

    pub fn threads(&self) -> Vec<Thread> {
        let handle = |thread: &ReviewThread| Thread { id: thread.id, pull: self.clone() };
        self.with(|pull| pull.threads.iter().map(handle).collect())
    }

    /// Makes the repository's `HEAD` the head, by force if need be.
    pub fn push(&self, repo: &Repo) {
        self.push_later(repo)();
    }

    /// A push of today's `HEAD`, to hand to a hook.
    pub fn push_later(&self, repo: &Repo) -> impl FnOnce() + Send + use<> {
        let (pull, head) = (self.clone(), self.shared.world().git.upload(repo, "HEAD"));
        move || pull.shared.world().move_head(pull.number, &head)
    }

    /// Pushes a branch and makes it the base, as for a stacked pull request.
    pub fn retarget(&self, repo: &Repo, branch: &str) {
        let head = self.head();
        let mut world = self.shared.world();
        let base = world.git.upload(repo, branch);
        world.move_branch(branch, &base);
        world.pull_mut(self.number).base_branch = branch.to_owned();
        world.move_head(self.number, &head);
    }

    pub fn edit(&self, title: &str, body: &str) {
        self.with(|pull| (pull.title, pull.body) = (title.to_owned(), body.to_owned()));
    }

    pub fn set_draft(&self, draft: bool) {
        self.with(|pull| pull.draft = draft);
    }

    /// Opens an issue that merging will close, and returns its number.
    pub fn link_issue(&self, title: &str, body: &str) -> u64 {
        self.link_issue_of(super::REPOSITORY, title, body)
    }

    pub fn link_issue_of(&self, repository: &str, title: &str, body: &str) -> u64 {
        let number = self.shared.world().next_number();
        let [repository, title, body] = [repository, title, body].map(str::to_owned);
        self.with(|pull| pull.issues.push(Issue { repository, number, title, body }));
        number
    }

    pub fn close(&self) {
        let now = self.shared.world().next_id();
        self.with(|pull| pull.closed = Some(now));
    }

    pub fn merge(&self) {
        self.close();
        let (branch, merge) = self.with(|pull| {
            pull.merged = true;
            (pull.base_branch.clone(), pull.merge.clone())
        });
        self.shared.world().move_branch(&branch, &merge.expect("there is a conflict"));
    }

    /// Adds to the conversation, and returns the comment's id.
    pub fn comment(&self, who: &str, body: &str) -> u64 {
        self.shared.world().comment(self.number, who, body).unwrap().id
    }

    /// Of the conversation or of a thread.
    pub fn edit_comment(&self, id: u64, body: &str) {
        self.shared.world().edit_comment(id, body).unwrap();
    }

    /// Of the conversation.
    pub fn delete_comment(&self, id: u64) {
        self.shared.world().delete_comment(self.number, id);
    }

    /// Reacts to a comment of either kind, with such as `+1`.
    pub fn react(&self, who: &str, comment: u64, content: &str) {
        self.shared.world().react(comment, who, content).unwrap();
    }

    /// Reviews the head under GitHub's rules, and returns the review's id.
    pub fn review(&self, who: &str, event: Event, body: &str, comments: &[Inline]) -> u64 {
        let new = NewReview { author: who, event, commit: &self.head(), body, comments };
        self.shared.world().review(self.number, &new).unwrap().id
    }

    pub fn pending_review(&self, who: &str) -> u64 {
        self.review(who, Event::Pending, "A draft.", &[])
    }

    pub fn dismiss(&self, review: u64) {
        self.with(|pull| {
            pull.reviews.iter_mut().find(|it| it.id == review).unwrap().dismissed = true;
        });
    }

    /// Starts a thread on a line of the new file, which must be in the diff.
    pub fn thread(&self, who: &str, path: &str, line: u64, body: &str) -> Thread {
        self.review(who, Event::Comment, "", &[Inline::new(path, line, body)]);
        self.threads().pop().unwrap()
    }

    /// Starts a thread about a whole file.
    pub fn file_thread(&self, who: &str, path: &str, body: &str) -> Thread {
        let review = self.shared.world().empty_review(self.number, who);
        self.shared.world().start_thread(self.number, &review, path, Side::Right, None, body);
        self.threads().pop().unwrap()
    }
}

#[derive(Clone)]
pub struct Thread {
    /// That of its first comment.
    pub id: u64,
    pull: Pull,
}

impl Thread {
    fn with<T>(&self, act: impl FnOnce(&mut ReviewThread) -> T) -> T {
        self.pull.with(|pull| act(pull.thread_mut(self.id)))
    }

    /// That of its first comment.
    pub fn url(&self) -> String {
        let first = self.comments().remove(0);
        self.pull.shared.world().comment_url(self.pull.number, &first)
    }

    /// Its id in GraphQL.
    pub fn node_id(&self) -> String {
        super::graphql::thread_id(self.id)
    }

    pub fn path(&self) -> String {
        self.with(|thread| thread.path.clone())
    }

    /// Where it is at the head. None when it is outdated, or about the whole file.
    pub fn line(&self) -> Option<u64> {
        self.with(|thread| thread.current.map(|lines| lines.end))
    }

    pub fn comments(&self) -> Vec<Comment> {
        self.with(|thread| thread.comments.clone())
    }

    pub fn is_resolved(&self) -> bool {
        self.with(|thread| thread.resolved_by.is_some())
    }

    /// Returns the reply's id.
    pub fn reply(&self, who: &str, body: &str) -> u64 {
        self.pull.shared.world().reply(self.pull.number, self.id, who, body).unwrap().id
    }

    pub fn resolve(&self, who: &str) {
        self.with(|thread| thread.resolved_by = Some(who.to_owned()));
    }

    /// Deletes its first comment, and leaves the replies.
    pub fn delete_root(&self) {
        self.with(|thread| thread.comments.remove(0));
    }

    pub fn delete_last_reply(&self) {
        self.with(|thread| thread.comments.pop());
    }

    pub fn unresolve(&self) {
        self.with(|thread| thread.resolved_by = None);
    }
}
