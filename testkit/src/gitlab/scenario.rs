//! What other people do to a merge request, and what a test reads from it.

use std::mem;

use serde_json::Value;

use super::notes::Place;
use super::state::{Draft, Proposal, UPSTREAM};
use super::{DEFAULT_BRANCH, Shared};
use crate::Repo;

#[derive(Clone)]
pub struct MergeRequest {
    pub iid: u64,
    shared: Shared,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub discussion: String,
    pub path: Option<String>,
    pub is_resolved: bool,
    pub emoji: Vec<String>,
}

impl MergeRequest {
    pub(super) fn open(
        shared: &Shared,
        repo: &Repo,
        source: u64,
        author: &str,
        title: &str,
        description: &str,
    ) -> Self {
        let branch = repo.branch();
        let mut world = shared.world();
        let (base, head) = (world.git.upload(repo, DEFAULT_BRANCH), world.git.upload(repo, "HEAD"));
        world.move_branch(UPSTREAM, DEFAULT_BRANCH, &base, author);
        world.move_branch(source, DEFAULT_BRANCH, &base, author);
        world.move_branch(source, &branch, &head, author);
        let iid = world.proposals.len() as u64 + 1;
        let mr = Proposal {
            id: world.next_id(),
            iid,
            author: author.to_owned(),
            title: title.to_owned(),
            description: description.to_owned(),
            state: "opened",
            source,
            branch,
            created_at: world.now(),
            ..Proposal::default()
        };
        world.proposals.push(mr);
        world.add_version(iid, &head);
        Self { iid, shared: shared.clone() }
    }

    fn read<T>(&self, read: impl FnOnce(&Proposal) -> T) -> T {
        read(self.shared.world().mr(self.iid))
    }

    pub fn url(&self) -> String {
        self.shared.world().merge_request_url(self.iid)
    }

    pub fn head(&self) -> String {
        self.read(|mr| mr.version().head.clone())
    }

    pub fn description(&self) -> String {
        self.read(|mr| mr.description.clone())
    }

    /// The author pushes `HEAD`, by force.
    pub fn push(&self, repo: &Repo) {
        let (source, branch, author) =
            self.read(|mr| (mr.source, mr.branch.clone(), mr.author.clone()));
        let mut world = self.shared.world();
        let commit = world.git.upload(repo, "HEAD");
        world.move_branch(source, &branch, &commit, &author);
    }

    /// Gives the note's id, as the next three do.
    pub fn comment(&self, login: &str, body: &str) -> u64 {
        self.shared.world().add_note(self.iid, login, body, Place::Alone)
    }

    pub fn start_thread(&self, login: &str, body: &str) -> u64 {
        self.shared.world().add_note(self.iid, login, body, Place::Thread(None))
    }

    pub fn comment_on(&self, login: &str, path: &str, new_line: u64, body: &str) -> u64 {
        let mut world = self.shared.world();
        let position = world.position_of(self.iid, path, new_line);
        assert!(position.is_some(), "{path}:{new_line} is not in the diff");
        world.add_note(self.iid, login, body, Place::Thread(position))
    }

    pub fn reply(&self, login: &str, note: u64, body: &str) -> u64 {
        let mut world = self.shared.world();
        let thread = world.note(self.iid, note).discussion.clone();
        world.add_note(self.iid, login, body, Place::Reply(&thread))
    }

    pub fn resolve(&self, login: &str, note: u64) {
        let mut world = self.shared.world();
        let thread = world.note(self.iid, note).discussion.clone();
        assert!(world.resolve(self.iid, login, &thread, true).is_ok(), "{login} cannot resolve it");
    }

    pub fn draft(&self, login: &str, body: &str) {
        let mut world = self.shared.world();
        let author = world.user(login).login.clone();
        let draft = Draft { id: world.next_id(), author, body: body.to_owned() };
        world.touch(self.iid).drafts.push(draft);
    }

    /// The bodies of everybody's.
    pub fn drafts(&self) -> Vec<String> {
        self.read(|mr| mr.drafts.iter().map(|draft| draft.body.clone()).collect())
    }

    pub fn approve(&self, login: &str) {
        assert!(self.shared.world().approve(self.iid, login).is_ok(), "{login} cannot approve");
    }

    pub fn unapprove(&self, login: &str) {
        assert!(self.shared.world().unapprove(self.iid, login).is_ok(), "{login} has not approved");
    }

    pub fn approvers(&self) -> Vec<String> {
        self.read(|mr| mr.approvals.iter().map(|(login, _)| login.clone()).collect())
    }

    pub fn request_changes(&self, login: &str) {
        self.shared.world().request_changes(self.iid, login);
    }

    /// Makes them a reviewer who has yet to review, or removes them as one.
    pub fn set_reviewer(&self, login: &str, is_asked: bool) {
        let mut world = self.shared.world();
        let reviewers = &mut world.touch(self.iid).reviewers;
        reviewers.remove(login);
        reviewers.extend(is_asked.then(|| (login.to_owned(), "unreviewed")));
    }

    /// Who has requested changes, once for each time.
    pub fn objections(&self) -> Vec<String> {
        self.read(|mr| {
            let all = mr.notes.iter().filter(|it| it.is_system && it.body == "requested changes");
            all.map(|it| it.author.clone()).collect()
        })
    }

    /// Adds a job to the pipeline that runs on the result of merging the present head.
    pub fn set_merged_job(&self, name: &str, status: &str) {
        self.shared.world().add_merged_job(self.iid, name, status);
    }

    pub fn merge(&self) {
        let (head, author) = (self.head(), self.read(|mr| mr.author.clone()));
        let mut world = self.shared.world();
        let target = world.tip(UPSTREAM, DEFAULT_BRANCH).unwrap();
        let commit = world.git.merge(target, &head).expect("there is no conflict");
        let mr = world.touch(self.iid);
        assert_eq!(mem::replace(&mut mr.state, "merged"), "opened");
        mr.merge_commit = Some(commit.clone());
        world.move_branch(UPSTREAM, DEFAULT_BRANCH, &commit, &author);
    }

    /// Oldest first, without the system's.
    pub fn notes(&self) -> Vec<Note> {
        let world = self.shared.world();
        let written = world.mr(self.iid).notes.iter().filter(|note| !note.is_system);
        let notes = written.map(|note| Note {
            id: note.id,
            author: note.author.clone(),
            body: note.body.clone(),
            discussion: note.discussion.clone(),
            path: note.position.as_ref().and_then(|it| it["new_path"].as_str()).map(str::to_owned),
            is_resolved: note.resolved.is_some(),
            emoji: note.awards.iter().map(|award| award.name.clone()).collect(),
        });
        notes.collect()
    }

    /// The body of a Merge Request Hook. An `update` is of the code, so it has `oldrev`.
    pub fn event(&self, action: &str) -> Value {
        self.shared.world().merge_request_event(self.iid, action)
    }

    /// The body of a Note Hook.
    pub fn note_event(&self, note: u64) -> Value {
        self.shared.world().note_event(self.iid, note)
    }
}
