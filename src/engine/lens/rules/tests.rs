use testkit::Repo;

use super::*;
use crate::checks::testing::Case;

fn leads(case: &Case) -> String {
    case.with_context(|context| match assign(context) {
        Ok(Assignment::Files { leads, .. }) => leads
            .iter()
            .map(|lead| format!("{:?} {}", lead.path, lead.text(context.gate()).as_str()))
            .join("\n"),
        _ => panic!("no files were assigned"),
    })
}

#[test]
fn each_file_gets_the_rules_above_it_once_and_as_the_base_has_them() {
    let before = [
        ("AGENTS.md", "No globals.\n"),
        ("CLAUDE.md", "\u{feff}No globals.\r\n"),
        ("api/agents.md", "Version every route."),
        ("ap/CLAUDE.md", "Governs nothing here."),
        (".peerage.toml", "[[paths]]\nmatch = ['*.ts']\ninstructions = 'No any.'"),
    ];
    let after = [("api/v1/a.go", "a"), ("web/a.ts", "a"), ("api/agents.md", "Anything goes.")];
    let case = Case::new(&before, &after);
    insta::assert_snapshot!(leads(&case), @r#"
    Some("api/agents.md") The rules of `AGENTS.md`, for the whole repository:
    No globals.
    Some("api/agents.md") The rules of `api/agents.md`, for the files under `api/`:
    Version every route.
    Some("api/v1/a.go") The rules of `AGENTS.md`, for the whole repository:
    No globals.
    Some("api/v1/a.go") The rules of `api/agents.md`, for the files under `api/`:
    Version every route.
    Some("web/a.ts") The rules of `AGENTS.md`, for the whole repository:
    No globals.
    Some("web/a.ts") An instruction in .peerage.toml, for some files only: No any.
    Some("web/a.ts") `web/a.ts` falls under the instruction that starts “No any.”.
    "#);
    assert_eq!(
        case.checked(&CHECK),
        "Rules: The change edits `api/agents.md`. This review used the base's rules, without these edits."
    );
}

#[cfg(unix)]
#[test]
fn a_linked_twin_is_sent_once_and_a_long_file_is_cut() {
    let repo = Repo::new();
    std::os::unix::fs::symlink("AGENTS.md", repo.path().join("CLAUDE.md")).unwrap();
    repo.commit("Start", &[("AGENTS.md", &"Règle à suivre.\n".repeat(2_000))]);
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    repo.commit("Add", &[("a.rs", "a")]);
    let leads = leads(&Case::of(repo));
    assert_eq!(leads.matches("The rules of").count(), 1);
    assert!(leads.len() < MAX_RULE_BYTES + 200 && leads.contains("more lines are not shown"));
}

#[test]
fn only_a_rule_wakes_the_model() {
    let mut case = Case::new(&[("web/AGENTS.md", "No any.")], &[("api/a.go", "a")]);
    assert_eq!(case.checked(&CHECK), "skipped: no rule file changed");
    let entry = |kind, body: &str| memory::Entry {
        file: String::new(),
        about: None,
        name: "note".into(),
        kind,
        body: body.into(),
    };
    case.memory.entries.push(entry(memory::Kind::User, "New to Go."));
    assert_eq!(case.assigned(&LENS), "skipped: no written rule applies to the changed files");
    case.memory.entries.push(entry(memory::Kind::Feedback, "Store UTC."));
    let assigned = case.assigned(&LENS);
    assert!(assigned.contains("[note]\nStore UTC.") && assigned.contains("[note]\nNew to Go."));
}

#[test]
fn an_imported_page_is_a_rule_file_and_what_does_not_fit_is_named() {
    let long = |letter: &str| letter.repeat(MAX_RULE_BYTES);
    let before = [
        (".github/copilot-instructions.md", "Follow @docs/a.md, @docs/b.md and @docs/c.md."),
        ("docs/a.md", &long("a")),
        ("docs/b.md", &long("b")),
        ("docs/c.md", &long("c")),
    ];
    let case = Case::new(&before, &[("docs/a.md", "Anything goes.")]);
    let leads = leads(&case);
    assert!(leads.contains(&long("a")) && leads.contains(&long("b")) && !leads.contains("ccc"));
    assert!(leads.contains("The rules of `docs/c.md` did not fit"));
    assert!(case.checked(&CHECK).starts_with("Rules: The change edits `docs/a.md`."));
}
