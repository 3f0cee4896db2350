//! What the set-up installs is there for every command, and in no commit.

use super::*;

const INSTALL: &str =
    "echo >> ~/installs; mkdir -p deps; cp package.json deps/; touch 'made [1]'; echo >> sum.sh";

fn installing() -> Project {
    let mut project = Project::new(&[("package.json", "{}")]);
    project.setup.commands = vec![Gate::new(INSTALL, "--setup")];
    project.gates.push(Gate::new("cmp package.json deps/package.json && ls made*", "--gate"));
    project
}

fn committed_files(project: &Project) -> String {
    let Fixed::Commit { commit, .. } = project.fix(&request("Go on")).unwrap() else { panic!() };
    project.git(&["diff", "--name-only", project.tip.as_str(), commit.as_str()]).replace('\n', " ")
}

#[test]
fn it_runs_once_and_not_even_an_agent_can_commit_its_files() {
    let mut project = installing();
    project.agent = Some("echo a > a.txt; git add --all --force; git commit -qm All".into());
    assert_eq!((committed_files(&project), project.count("installs")), ("a.txt".into(), 1));
    assert_eq!(
        (project.read("deps/package.json"), project.read("sum.sh")),
        ("{}".into(), BUGGY.into())
    );
}

#[test]
fn it_runs_again_for_an_edit_of_a_manifest() {
    let mut project = installing();
    project.agent = Some("echo '{ }' > package.json".into());
    assert_eq!((committed_files(&project), project.count("installs")), ("package.json".into(), 2));
}

#[test]
fn a_file_that_the_project_comes_to_track_is_the_projects() {
    let mut project = installing();
    project.fixer().try_gates(&project.tip).unwrap();
    project.tip = Oid::parse(&project.repo.commit("Vendor", &[("deps/own.txt", "own")])).unwrap();
    project.agent = Some("echo more >> deps/own.txt".into());
    assert_eq!(committed_files(&project), "deps/own.txt");
}

#[test]
fn what_a_killed_one_leaves_is_not_rescued_as_work() {
    let mut project = installing();
    project.workspace.reset(&project.tip).unwrap();
    project.workspace.begin_set_up().unwrap();
    testkit::write(&project.workspace.path().join("deps/half"), "");
    let git = Git::open(&project.repo.path()).unwrap();
    project.workspace = Workspace::open(&git, &project.repo.scratch("work"), "pr-1").unwrap();
    assert!(project.fixer().try_gates(&project.tip).unwrap().1.iter().all(|run| run.passed));
    assert_eq!(project.git(&["for-each-ref", "refs/peerage/pr-1/rescued"]), "");
}

#[test]
fn it_gets_no_token_of_any_kind() {
    let mut project = Project::new(&[]);
    let names = ["GH_TOKEN", "NPM_TOKEN", "COMPOSER_AUTH", "BUNDLE_A__COM", "PIP_TARGET", "OWN"];
    project.env.extend(names.map(|name| (name.into(), "sesame".into())));
    project.setup.commands = vec![Gate::new("env | grep sesame; exit 1", "--setup")];
    let (failure, runs) = project.fixer().try_gates(&project.tip).unwrap();
    assert_eq!((&*failure.unwrap().output, runs), ("OWN=sesame", vec![]));
}

#[test]
fn what_it_builds_is_never_stale() {
    let mut project = Project::new(&[("source.txt", "good")]);
    let build = vec![Gate::new("cp source.txt built.txt", "--setup")];
    project.setup = SetUp { commands: build, builds: true, ..SetUp::default() };
    project.gates = vec![Gate::new("grep good built.txt", "--gate")];
    project.agent = Some("echo bad > source.txt".into());
    assert!(project.fix(&request("Go on")).is_err());
}

#[test]
fn its_ignored_files_stay_out_and_a_file_beside_its_folder_goes_in() {
    let mut project = Project::new(&[(".gitignore", "made\n")]);
    let install = "mkdir -p vendor/gems; touch made vendor/gems/a vendor/gems/b";
    project.setup.commands = vec![Gate::new(install, "--setup")];
    project.fixer().try_gates(&project.tip).unwrap();
    project.agent = Some("echo other > .gitignore; echo own > vendor/own.txt".into());
    assert_eq!(committed_files(&project), ".gitignore vendor/own.txt");
}

#[test]
fn it_leaves_the_users_hooks_as_they_were() {
    let mut project = Project::new(&[]);
    let hooks = project.repo.path().join(".git/hooks");
    testkit::write(&hooks.join("pre-push"), "mine");
    let install = "git config core.hooksPath x; cd $(git rev-parse --git-common-dir)/hooks; echo > pre-push; echo > new";
    project.setup.commands = vec![Gate::new(install, "--setup")];
    assert_eq!(project.fixer().try_gates(&project.tip).unwrap().0, None);
    assert_eq!(std::fs::read_to_string(hooks.join("pre-push")).unwrap(), "mine");
    assert!(!hooks.join("new").exists());
    assert!(!project.repo.git(&["config", "--local", "--list"]).contains("hookspath"));
}

#[test]
fn a_discovered_one_follows_the_tree_and_skips_what_no_gate_needs() {
    let mut project = Project::new(&[("go.mod", "module a\n"), ("Gemfile", "(")]);
    project.gates = vec![Gate::new("true", "Cargo.toml")];
    let stale = vec![Gate::new("exit 1", "go.mod")];
    project.setup = SetUp { commands: stale, is_discovered: true, ..SetUp::default() };
    assert_eq!(project.fixer().try_gates(&project.tip).unwrap().0, None);
}
