//! How long a review takes and what it costs, beside two other reviewers and against our targets.
//!
//!     scripts/with-peers.sh cargo bench --bench review -- CASES.json [PART...]
//!
//! The cases are as for `peerage eval`, with each clone at `OWNER/NAME` beside the file. The parts
//! are `peers`, `latency`, `repository`, `growth` and `rerun`. `BENCH_RUNS` is the number of runs
//! behind each median, and `PEERAGE` names another binary. It needs GNU time.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

mod case;
mod reviewer;
mod script;

use std::env;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use case::{Case, Shape};
use reviewer::{Figures, Reviewer, medians};
use testkit::made_up;

/// Prints its table, and tells whether its targets are met.
type Part = fn(&[Case]) -> bool;

const PARTS: [(&str, Part); 5] = [
    ("peers", beside_peers),
    ("latency", with_a_slow_model),
    ("repository", in_a_large_repository),
    ("growth", as_the_change_grows),
    ("rerun", once_more),
];
const CALL: Duration = Duration::from_secs(2);

fn main() -> ExitCode {
    let args = Vec::from_iter(env::args().skip(1).filter(|arg| arg != "--bench"));
    let is_known = |name: &String| PARTS.iter().any(|(known, _)| known == name);
    let Some((file, named)) = args.split_first().filter(|(_, named)| named.iter().all(is_known))
    else {
        println!("Give CASES.json, and any of {:?}.", PARTS.map(|(name, _)| name));
        return ExitCode::from(2);
    };
    let cases = Case::listed_in(Path::new(file));
    let due =
        PARTS.iter().filter(|(name, _)| named.is_empty() || named.contains(&name.to_string()));
    let missed = Vec::from_iter(due.filter(|(_, part)| !part(&cases)).map(|(name, _)| name));
    if missed.is_empty() {
        println!("\nEvery target is met.");
        return ExitCode::SUCCESS;
    }
    println!("\nTargets are missed in {missed:?}.");
    ExitCode::FAILURE
}

fn table(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Every one is measured, whatever becomes of those before it.
fn all<T>(items: impl IntoIterator<Item = T>, is_met: impl FnMut(T) -> bool) -> bool {
    !Vec::from_iter(items.into_iter().map(is_met)).contains(&false)
}

fn beside_peers(cases: &[Case]) -> bool {
    table(
        "An instant model. The target is 0.7 of open-code-review's time, and 0.6 of its memory.",
        &["Case", "peerage", "open-code-review", "Ratio", "pr-agent", "Ratio"],
    );
    let model = script::finding_nothing(Duration::ZERO);
    all(cases, |case| {
        let reviewers = [Reviewer::Peerage, Reviewer::OpenCodeReview, Reviewer::PrAgent];
        let [ours, first, second] = medians(reviewers, &case.checked_out(), Some(&model));
        let [to_first, to_second] = [ours.over(first), ours.over(second)];
        println!("| {} | {ours} | {first} | {to_first} | {second} | {to_second} |", case.name);
        to_first.is_within(0.7, 0.6)
    })
}

fn with_a_slow_model(cases: &[Case]) -> bool {
    table(
        "A model that takes 2 s a call. The targets are 2 calls in a row, and 12 s.",
        &["Case", "Finding nothing", "With look-ups and verification"],
    );
    all(cases, |case| {
        let repo = case.cloned();
        let models = [script::finding_nothing(CALL), script::inquiring(CALL, &repo)];
        let [[idle], [busy]] =
            models.each_ref().map(|it| medians([Reviewer::Peerage], &repo, Some(it)));
        assert!(models[1].calls().iter().any(script::is_editors));
        let shown = |it: Figures| format!("{:.2} s, {} requests", it.seconds, it.requests);
        println!("| {} | {} | {} |", case.name, shown(idle), shown(busy));
        let call = CALL.as_secs_f64();
        idle.seconds < 3.0 * call && busy.seconds <= 6.0 * call
    })
}

fn in_a_large_repository(_: &[Case]) -> bool {
    table("Checks only. The target is 2 s and 200 MB.", &["Case", "peerage"]);
    let shape = Shape { files: 50_000, commits: 50_000, changed_files: 10, changed_lines: 500 };
    let [ours] = medians([Reviewer::Peerage], &shape.case().cloned(), None);
    println!("| 500 lines, among 50,000 files and 50,000 commits | {ours} |");
    ours.seconds < 2.0 && ours.megabytes < 200.0
}

fn as_the_change_grows(_: &[Case]) -> bool {
    table(
        "An instant model. The target is a ratio of at most 12.",
        &["Case", "At first", "Ten times as many", "Ratio"],
    );
    let steps = [
        ("100 files", [(100, 2_000), (1_000, 20_000)]),
        ("10,000 lines", [(20, 10_000), (20, 100_000)]),
    ];
    all(steps, |(name, sizes)| {
        let [[small], [large]] = sizes.map(|(changed_files, changed_lines)| {
            let shape = Shape { files: 1_000, commits: 100, changed_files, changed_lines };
            let model = script::finding_nothing(Duration::ZERO);
            medians([Reviewer::Peerage], &shape.case().cloned(), Some(&model))
        });
        println!("| {name} | {small} | {large} | {} |", large.over(small));
        large.over(small).is_within(12.0, 12.0)
    })
}

fn once_more(_: &[Case]) -> bool {
    table(
        "A change of 40 files. The targets are no request, and a quarter of the tokens.",
        &["Run", "Requests", "Input tokens", "Share"],
    );
    let shape = Shape { files: 1_000, commits: 100, changed_files: 40, changed_lines: 2_000 };
    let (repo, model) = (shape.case().checked_out(), script::finding_nothing(Duration::ZERO));
    let run = || Reviewer::Peerage.run(&repo, Some(&model));
    let (first, unchanged) = (run(), run());
    repo.commit("Add one more", &[(&made_up::path(0), &made_up::source(0, 1..9))]);
    let edited = run();
    for (name, it) in
        [("first", first), ("nothing changed", unchanged), ("one file edited", edited)]
    {
        let share = 100 * it.tokens / first.tokens;
        println!("| {name} | {} | {} | {share}% |", it.requests, it.tokens);
    }
    unchanged.requests == 0 && 4 * edited.tokens <= first.tokens
}
