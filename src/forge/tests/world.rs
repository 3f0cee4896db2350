//! One pull request from a fork, on any forge, and what people can do there by hand.

use std::sync::Arc;

use testkit::Repo;
use testkit::gitea::{self, Project};
use testkit::github::{self as stand_in, Event, Inline};
use testkit::gitlab::{self, GitLab, MergeRequest};

use crate::forge::{Commits, Forge, Login, Place, Repository, RetryPolicy, Site, Token};
use crate::repo::change::PullRequest;
use crate::support::net::Env;
use crate::support::state::FileStore;

pub const FILE: &str = "src/a b.txt";

pub struct World {
    pub repo: Repo,
    pub repository: Repository,
    pub number: u64,
    /// Who has no access but to their fork.
    pub author: Person,
    /// Who may write, and administers nothing.
    pub reviewer: Person,
    pub by_hand: Box<dyn Participants>,
}

pub struct Person {
    pub login: String,
    pub token: String,
}

/// The author pushes and replies, and the reviewer does the rest.
pub trait Participants {
    fn push(&self, repo: &Repo);
    fn reply(&self, root: u64, body: &str);
    fn resolve(&self, root: u64);
    fn draft(&self, body: &str);
    fn dismiss(&self, review: u64);
    fn set_status(&self, commit: &str, name: &str, state: &str);
    /// Gives the name of the check that is then required.
    fn require_check(&self, name: &str) -> String;
    fn merge(&self);
}

/// Forty lines, with `tenth` in the place of line 10.
pub fn text(tenth: &str) -> String {
    (1..=40).map(|n| if n == 10 { format!("{tenth}\n") } else { format!("line {n}\n") }).collect()
}

fn change() -> Repo {
    Repo::with_change(&[(FILE, &text("old"))], &[(FILE, &text("new"))])
}

impl World {
    pub fn github() -> Self {
        let (repo, github) = (change(), stand_in::GitHub::start());
        let pull = github.open_pull_from_fork(&repo, "author", "Renew it", "It was old.");
        github.copilot(|_, _| (String::new(), Vec::new()));
        let site = Site::at(&github.url()).unwrap();
        Self {
            repo,
            repository: Repository::named(&site, stand_in::REPOSITORY).unwrap(),
            number: pull.number,
            author: Person { login: "author".into(), token: github.outsider("author") },
            reviewer: Person { login: "reviewer".into(), token: github.user("reviewer") },
            by_hand: Box::new(OnGitHub { github, pull }),
        }
    }

    pub fn gitea() -> Self {
        let (repo, gitea) = (change(), gitea::Gitea::connect());
        let [owner, author, reviewer] = ["owner", "author", "reviewer"].map(|it| gitea.user(it));
        let project = Project::create(&owner, &repo);
        project.add_writer(&reviewer);
        let pull =
            project.open_pull(&repo, &project.fork(&author), &author, "Renew it", "It was old.");
        let person = |it: &gitea::User| Person { login: it.login.clone(), token: it.token.clone() };
        Self {
            repo,
            repository: Repository::named(&Site::gitea(gitea.url()).unwrap(), &project.name())
                .unwrap(),
            number: pull.number,
            author: person(&author),
            reviewer: person(&reviewer),
            by_hand: Box::new(OnGitea { pull, author, reviewer }),
        }
    }

    pub fn gitlab() -> Self {
        Self::on_gitlab().0
    }

    pub fn on_gitlab() -> (Self, GitLab, MergeRequest) {
        let (repo, gitlab) = (change(), GitLab::start());
        let mr = gitlab.open_from_fork(&repo, "author", "Renew it", "It was old.");
        let world = Self {
            repo,
            repository: Repository::named(&Site::gitlab(&gitlab.url()).unwrap(), gitlab::PROJECT)
                .unwrap(),
            number: mr.iid,
            author: Person { login: "author".into(), token: gitlab.outsider("author") },
            reviewer: Person { login: "reviewer".into(), token: gitlab.user("reviewer") },
            by_hand: Box::new(OnGitLab { gitlab: gitlab.clone(), mr: mr.clone() }),
        };
        (world, gitlab, mr)
    }

    pub fn open(&self, repository: &Repository, token: &str) -> Arc<dyn Forge> {
        let cache = Arc::new(FileStore::new(&self.repo.scratch("cache"), ""));
        let login = Login::new(&repository.site, Token::new(token.into()), &Env::new(), cache);
        login.unwrap().open(repository, RetryPolicy::Full)
    }

    pub fn forge(&self, person: &Person) -> Arc<dyn Forge> {
        self.open(&self.repository, &person.token)
    }

    /// As the reviewer sees it.
    pub fn pull(&self) -> PullRequest {
        self.forge(&self.reviewer).pull(self.number).unwrap()
    }

    pub fn commits(&self) -> Commits {
        Commits {
            repository: self.repository.clone(),
            number: self.number,
            token: Token::new(self.reviewer.token.clone()),
            place: Place::Cache(self.repo.scratch("clone")),
        }
    }

    /// Returns the new head.
    pub fn push(&self, content: &str) -> String {
        let head = self.repo.commit("Go on", &[(FILE, content)]);
        self.by_hand.push(&self.repo);
        head
    }
}

struct OnGitHub {
    github: stand_in::GitHub,
    pull: stand_in::Pull,
}

impl OnGitHub {
    fn thread(&self, root: u64) -> stand_in::Thread {
        self.pull.threads().into_iter().find(|thread| thread.id == root).unwrap()
    }
}

/// The clauses judge a write by reading it back, as they must on a real server.
impl Drop for OnGitHub {
    fn drop(&mut self) {
        let _ = self.github.take_writes();
    }
}

impl Participants for OnGitHub {
    fn push(&self, repo: &Repo) {
        self.pull.push(repo);
    }

    fn reply(&self, root: u64, body: &str) {
        self.thread(root).reply("author", body);
    }

    fn resolve(&self, root: u64) {
        self.thread(root).resolve("reviewer");
    }

    fn draft(&self, body: &str) {
        self.pull.review("reviewer", Event::Pending, body, &[Inline::new(FILE, 10, body)]);
    }

    fn dismiss(&self, review: u64) {
        self.pull.dismiss(review);
    }

    fn set_status(&self, commit: &str, name: &str, state: &str) {
        self.github.set_status(commit, name, state);
    }

    fn require_check(&self, name: &str) -> String {
        self.github.require_check(name);
        name.into()
    }

    fn merge(&self) {
        self.pull.merge();
    }
}

struct OnGitea {
    pull: gitea::Pull,
    author: gitea::User,
    reviewer: gitea::User,
}

impl Participants for OnGitea {
    fn push(&self, repo: &Repo) {
        self.pull.push(repo);
    }

    fn reply(&self, root: u64, body: &str) {
        self.pull.reply(&self.author, root, body);
    }

    fn resolve(&self, root: u64) {
        self.pull.resolve(&self.reviewer, root);
    }

    fn draft(&self, body: &str) {
        self.pull.review(&self.reviewer, "PENDING", body, &[(FILE, 10, body)]);
    }

    fn dismiss(&self, review: u64) {
        self.pull.dismiss(review);
    }

    fn set_status(&self, commit: &str, name: &str, state: &str) {
        self.pull.base.set_status(commit, name, state);
    }

    fn require_check(&self, name: &str) -> String {
        self.pull.base.require_check(name);
        name.into()
    }

    fn merge(&self) {
        self.pull.merge();
    }
}

struct OnGitLab {
    gitlab: GitLab,
    mr: MergeRequest,
}

impl Participants for OnGitLab {
    fn push(&self, repo: &Repo) {
        self.mr.push(repo);
    }

    fn reply(&self, root: u64, body: &str) {
        self.mr.reply("author", root, body);
    }

    fn resolve(&self, root: u64) {
        self.mr.resolve("reviewer", root);
    }

    fn draft(&self, body: &str) {
        self.mr.draft("reviewer", body);
    }

    fn dismiss(&self, _: u64) {
        self.mr.unapprove("reviewer");
    }

    fn set_status(&self, commit: &str, name: &str, state: &str) {
        self.gitlab.set_job(commit, name, if state == "error" { "failed" } else { state }, "");
    }

    fn require_check(&self, _: &str) -> String {
        self.gitlab.require_pipeline();
        "pipeline".into()
    }

    fn merge(&self) {
        self.mr.merge();
    }
}
