use testkit::Repo;

use crate::support::*;

const EXAMPLE: &[u8] = include_bytes!("../../example/change.patch");

fn review(args: &str) -> Ran {
    let repo = Repo::new();
    repo.write("change.patch", EXAMPLE);
    repo.run(&format!("{args} --diff change.patch"))
}

#[test]
fn the_example_has_real_findings() {
    insta::assert_snapshot!(review("review").exits(0).stdout);
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let repo = Repo::new();
    repo.write("change.patch", EXAMPLE);
    let mut command = repo.peerage("review --diff change.patch");
    let coloured = Ran::of(command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1")).stdout;
    assert!(coloured.contains('\x1b'));
    let terminal = anstyle_svg::Term::new()
        .palette(anstyle_svg::WIN10_CONSOLE)
        .fg_color(anstyle::AnsiColor::BrightWhite.into());
    testkit::docs::assert_current("docs/review.svg", &terminal.render_svg(&coloured));
}

#[test]
fn fail_on_turns_findings_into_exit_1() {
    review("review --fail-on must").exits(1);
    review("panel --fail-on must --only tests").exits(0);
    review("panel --fail-on any --only tests").exits(1);
}

#[test]
fn every_lens_is_accounted_for() {
    let report = review("review --skip security --format json").json();
    assert_eq!(items(&report, "lenses").count(), peerage::engine::lens::ALL.len());
    assert_eq!(report["complete"], true);
    assert_eq!(lens(&report, "security")["checks"], "skipped");
    assert!(lens(&report, "feedback")["reason"].as_str().unwrap().contains("pull request"));
    assert!(items(&report, "lenses").all(|lens| lens["model"] == "skipped"));
}
