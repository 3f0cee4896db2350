//! The examples in README.md and docs/.

use std::fs;

use clap::ArgMatches;
use testkit::Repo;
use testkit::docs::{blocks, root};

use crate::support::*;

fn pages() -> Vec<(String, String)> {
    let paths = files_in(&root().join("docs")).into_iter().chain([root().join("README.md")]);
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

/// The arguments of each call of peerage in the page's shell examples.
pub fn calls(page: &str) -> Vec<Vec<String>> {
    let arguments = |line: &str| {
        let line = line
            .replace("cargo run --no-default-features --", "peerage")
            .replace("<(", "")
            .replace(')', "");
        let words = shlex::split(&line)?;
        let start = words.iter().position(|word| word == "peerage")?;
        let before = start.checked_sub(1).map(|at| words[at].as_str());
        before
            .is_none_or(|it| it.contains('=') || ["|", "&&", "source"].contains(&it))
            .then_some(())?;
        let is_argument = |word: &String| !word.starts_with(['|', '>', '<', '&']);
        Some(words.into_iter().skip(start + 1).take_while(is_argument).collect())
    };
    blocks(page, "sh").concat().replace("\\\n", " ").lines().filter_map(arguments).collect()
}

#[track_caller]
pub fn parsed(args: &[String]) -> ArgMatches {
    let words = ["peerage"].into_iter().chain(args.iter().map(String::as_str));
    peerage::cli::command()
        .try_get_matches_from(words)
        .unwrap_or_else(|error| panic!("{args:?}\n{error}"))
}

/// Whether it needs no forge, model, service or labelled cases.
fn stands_alone(args: &[String]) -> bool {
    let matches = parsed(args);
    let (command, flags) = matches.subcommand().unwrap();
    let text = |name| flags.try_get_one::<String>(name).ok().flatten();
    !["respond", "resolve", "serve", "jobs", "eval"].contains(&command)
        && !args.iter().any(|arg| arg == "--post")
        && text("model").is_none_or(|model| model == "none")
        && text("named").is_none_or(|target| target.contains("..."))
}

/// With the files and branches that the examples name.
fn project() -> Repo {
    let repo = Repo::with_change(&[("sum.py", "total = 1\n")], &[("sum.py", "total = 2\n")]);
    repo.git(&["update-ref", "refs/remotes/origin/main", "topic"]);
    repo.write("example/change.patch", include_bytes!("../../example/change.patch"));
    repo.write("ruff.sarif", r#"{"version": "2.1.0", "runs": []}"#);
    repo.write("coverage.lcov", "SF:sum.py\nDA:1,1\nend_of_record\n");
    repo
}

#[test]
fn every_command_parses_and_those_that_stand_alone_succeed() {
    let mut ran = 0;
    for (path, page) in pages() {
        let alone: Vec<_> = calls(&page).into_iter().filter(|args| stands_alone(args)).collect();
        let mut repo = None;
        for args in alone {
            let mut command = repo.get_or_insert_with(project).peerage("");
            let Ran { code, stderr, .. } = Ran::of(command.args(&args));
            let may_find = args.iter().any(|arg| arg.starts_with("--fail-on"));
            assert!(code == Some(0) || may_find && code == Some(1), "{path}: {args:?}\n{stderr}");
            ran += 1;
        }
    }
    assert!(ran >= 15, "only {ran} examples were found");
}

#[test]
fn only_the_suggested_model_is_named() {
    let others =
        files_in(&root().join("docs/workflows")).into_iter().chain([root().join("action.yml")]);
    let others = others.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap()));
    for (path, text) in pages().into_iter().chain(others) {
        let rest = text.replace(peerage::model::SUGGESTED_MODEL, "");
        assert!(!rest.contains("anthropic/claude"), "{path} names a model that may be retired");
    }
}

#[test]
fn every_example_of_settings_loads() {
    let examples = pages().into_iter().flat_map(|(_, page)| blocks(&page, "toml"));
    let examples: Vec<_> = examples.collect();
    assert!(!examples.is_empty());
    for example in examples {
        let repo = Repo::new();
        match example.lines().next().is_some_and(|line| line.contains("config.toml")) {
            true => testkit::write(&repo.home().join(".config/peerage/config.toml"), example),
            false => repo.write(".peerage.toml", example),
        }
        repo.run("review --local --model none").exits(0);
    }
}

#[test]
fn the_example_of_a_rule_fires() {
    let repo = Repo::with_change(&[], &[]);
    let rule = blocks(include_str!("../../docs/settings.md"), "yaml").remove(0);
    repo.write(".peerage/rules/no-print.yml", rule);
    repo.write("src/a.py", "print(1)\n");
    let report = repo.run("review --local --only rules --format json").exits(0).json();
    assert_eq!(findings(&report), ["no-print src/a.py:1"]);
}

#[test]
fn a_call_is_found_however_it_is_written() {
    let page = "```sh\nA=b peerage one 'x y' \\\n  z | jq . # no\ncargo install peerage\n```\n\n    peerage two > file\n";
    assert_eq!(calls(page), [vec!["one", "x y", "z"], vec!["two"]]);
}
