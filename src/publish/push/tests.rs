use testkit::Repo;

use super::*;
use crate::repo::git::{Branch, Git, RemoteRoute, Tips};

/// A clone whose `main` is in the bare `upstream`, and whose `topic` is in `fork`, its `origin`.
struct Stage {
    repo: Repo,
    lease: Oid,
    fix: Oid,
}

impl Stage {
    fn new() -> Self {
        let repo = Repo::with_change(&[("a", "a")], &[("b", "b")]);
        for name in ["../upstream", "../fork"] {
            repo.git(&["clone", "--quiet", "--bare", ".", name]);
        }
        repo.git(&["remote", "add", "origin", "../fork"]);
        repo.git(&["fetch", "--quiet", "--no-write-fetch-head", "origin"]);
        let lease = Oid::parse(&repo.git(&["rev-parse", "HEAD"])).unwrap();
        let fix = Oid::parse(&repo.commit("Fix", &[("b", "fixed")])).unwrap();
        Self { repo, lease, fix }
    }

    fn remote(&self, git: Git, own_address: &str) -> Remote {
        let token_url = "http://127.0.0.1:1/unused".to_owned();
        let own = RemoteRoute { remote: "origin".into(), address: own_address.into(), token_url };
        let branch = |name: &str, folder, own| {
            let url = format!("file://{}", self.repo.scratch(folder).display());
            Branch { name: name.into(), own, url, credentials: String::new() }
        };
        Remote::new(
            git,
            branch("main", "upstream", None),
            Some(branch("topic", "fork", Some(own))),
            None,
        )
    }

    fn push_by(&self, own_address: &str) -> Result<Pushed, Error> {
        let remote = self.remote(Git::open(&self.repo.path()).unwrap(), own_address);
        push(&remote, &Destination::unless_shared("topic", []).unwrap(), &self.fix, &self.lease)
    }

    fn push(&self) -> Result<Pushed, Error> {
        self.push_by("../fork")
    }

    fn git_in(&self, folder: &str, args: &[&str]) -> String {
        self.repo.git(&[&["-C", &format!("../{folder}")], args].concat())
    }

    /// A colleague's commit.
    fn advance(&self, folder: &str, branch: &str) -> Oid {
        let commit = self
            .git_in(folder, &["commit-tree", "-p", branch, "-m", "More", &format!("{branch}:")]);
        self.git_in(folder, &["update-ref", &format!("refs/heads/{branch}"), &commit]);
        Oid::parse(&commit).unwrap()
    }

    fn tip(&self) -> String {
        self.git_in("fork", &["rev-parse", "topic"])
    }
}

#[test]
fn only_the_branch_is_pushed_whatever_the_settings() {
    let stage = Stage::new();
    stage.repo.git(&["tag", "--annotate", "--message", "Private", "private"]);
    for (key, value) in [
        ("push.followTags", "true"),
        ("push.pushOption", "ci.skip"),
        ("remote.origin.pushurl", "../upstream"),
    ] {
        stage.repo.git(&["config", key, value]);
    }
    let refs = || (stage.repo.git(&["for-each-ref"]), stage.git_in("upstream", &["for-each-ref"]));
    let before = refs();
    assert_eq!(stage.push().unwrap(), Pushed::Done);
    assert_eq!((stage.tip(), stage.git_in("fork", &["tag"])), (stage.fix.to_string(), "".into()));
    assert_eq!(refs(), before);
}

#[test]
fn a_push_that_arrived_is_done_even_under_a_colleagues() {
    let stage = Stage::new();
    assert_eq!(
        [stage.push_by("../unreachable").unwrap(), stage.push().unwrap()],
        [Pushed::Done; 2]
    );
    let theirs = stage.advance("fork", "topic");
    assert_eq!((stage.push().unwrap(), stage.tip()), (Pushed::Done, theirs.to_string()));
}

#[test]
fn a_branch_that_moved_either_way_or_is_gone_loses_the_lease() {
    let stage = Stage::new();
    let theirs = stage.advance("fork", "topic");
    assert_eq!((stage.push().unwrap(), stage.tip()), (Pushed::LeaseLost, theirs.to_string()));
    stage.git_in("fork", &["update-ref", "refs/heads/topic", "main"]);
    assert_eq!(stage.push().unwrap(), Pushed::LeaseLost);
    stage.git_in("fork", &["update-ref", "-d", "refs/heads/topic"]);
    assert_eq!(stage.push().unwrap(), Pushed::LeaseLost);
    assert_eq!(stage.git_in("fork", &["branch", "--list", "topic"]), "");
}

#[test]
fn a_refusal_is_an_error_with_its_reason() {
    let stage = Stage::new();
    stage.git_in("fork", &["config", "receive.maxInputSize", "1"]);
    let error = stage.push().unwrap_err().to_string();
    assert!(error.contains("remote rejected") && error.contains("may push to topic"), "{error}");
}

#[test]
fn no_shared_branch_is_a_destination() {
    for branch in ["main", "Master", "develop", "stable"] {
        assert!(Destination::unless_shared(branch, [&"stable".to_owned()]).is_err());
    }
}

#[test]
fn a_fetch_leaves_only_objects_and_deepens_only_a_shallow_clone() {
    let stage = Stage::new();
    // More than the first fetch of a shallow clone brings.
    (0..70).for_each(|_| drop(stage.advance("fork", "topic")));
    let tips = Tips {
        head: Some(stage.advance("fork", "topic")),
        base: stage.advance("upstream", "main"),
    };
    let fork = format!("file://{}", stage.repo.scratch("fork").display());
    stage.repo.git(&["clone", "--quiet", "--depth=1", &fork, "../shallow"]);
    for folder in ["repo", "shallow"] {
        let git = Git::open(&stage.repo.scratch(folder)).unwrap();
        let before = stage.git_in(folder, &["for-each-ref"]);
        assert_eq!(stage.remote(git.clone(), "").fetch().unwrap(), tips);
        assert!(git.merge_base(tips.head.as_ref().unwrap(), &tips.base).is_some());
        assert_eq!(stage.git_in(folder, &["for-each-ref"]), before);
        assert!(
            !git.common_dir().join("FETCH_HEAD").exists()
                && (folder == "shallow" || !git.is_shallow())
        );
    }
}
