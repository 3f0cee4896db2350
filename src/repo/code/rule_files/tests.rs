use insta::assert_snapshot;
use proptest::prelude::*;
use testkit::Repo;

use super::*;
use crate::repo::change::Target;
use crate::repo::git::Git;

type Files<'a> = &'a [(&'a str, &'a str)];

const CHANGED: Files = &[("api/a.go", "a"), ("api/a_test.go", "t"), ("web/ui/b.tsx", "b")];

fn read(before: Files, after: Files) -> Vec<RuleFile> {
    let repo = Repo::with_change(before, after);
    let target = Target::Range { base: "main".into(), head: "HEAD".into() };
    let change = Change::read(&Git::open(&repo.path()).unwrap(), &target, &|_, _| false).unwrap();
    RuleFile::all_for(&change, |path| path.starts_with("private/")).unwrap()
}

fn listed(before: Files) -> String {
    let line =
        |it: &RuleFile| format!("{}, for {}: {}", it.path, it.reach, it.applies_to.join(" "));
    read(before, CHANGED).iter().map(line).join("\n")
}

#[test]
fn each_assistants_files_are_read_for_the_paths_that_they_name() {
    assert_snapshot!(listed(&[
        (".claude/CLAUDE.md", "A"),
        (".claude/rules/all.md", "B"),
        (".claude/rules/deep/go.md", "---\npaths:\n  - \"api/**/*.go\"\n  - '!*_test.go'\n---\nC"),
        (".claude/rules/sql.md", "---\npaths: [\"**/*.sql\"]\n---\nD"),
        (".claude/commands/ship.md", "E"),
        (".cursor/rules/always.mdc", "---\nglobs: *.py\nalwaysApply: true\n---\nF"),
        (".cursor/rules/asked.mdc", "---\ndescription:\nglobs:\nalwaysApply: false\n---\nG"),
        (".cursor/rules/money.mdc", "---\ndescription: Money\nglobs: []\n---\nH"),
        (".cursor/rules/web.mdc", "\u{feff}---\r\nglobs: *.css,*.{ts,tsx}\r\n---\r\nI"),
        (".github/copilot-instructions.md", "J"),
        (".github/instructions/t.instructions.md", "---\napplyTo: \"[,**/*_test.go\"\n---\nK"),
        (".github/instructions/x.instructions.md", "---\napplyTo: '**'\nexcludeAgent: \"code-review\"\n---\nL"),
        (".github/instructions/README.md", "M"),
        ("api/.claude/CLAUDE.md", "N"),
        ("api/NOTCLAUDE.md", "O"),
        ("web/.cursor/rules/ui.mdc", "---\nglobs: [ui/**, '*.go']\n---\nP"),
    ]), @"
    .claude/CLAUDE.md, for the whole repository: api/a.go api/a_test.go web/ui/b.tsx
    .claude/rules/all.md, for the whole repository: api/a.go api/a_test.go web/ui/b.tsx
    .claude/rules/deep/go.md, for the files that match `api/**/*.go`, `!*_test.go`: api/a.go
    .cursor/rules/always.mdc, for the whole repository: api/a.go api/a_test.go web/ui/b.tsx
    .cursor/rules/web.mdc, for the files that match `*.css`, `*.{ts,tsx}`: web/ui/b.tsx
    .github/copilot-instructions.md, for the whole repository: api/a.go api/a_test.go web/ui/b.tsx
    .github/instructions/t.instructions.md, for the files that match `[`, `**/*_test.go`: api/a_test.go
    api/.claude/CLAUDE.md, for the files under `api/`: api/a.go api/a_test.go
    web/.cursor/rules/ui.mdc, for the files under `web/` that match `ui/**`, `*.go`: web/ui/b.tsx
    .cursor/rules/money.mdc, for the whole repository, where their subject comes up: api/a.go api/a_test.go web/ui/b.tsx
    ");
}

#[test]
fn imports_are_followed_only_to_prose_that_the_repository_may_show() {
    let importer = "See @../docs/code_style.md. Not `@no.md`, me@no.md, @/no.md, @~/no.md,\n\
                    @../../no.md, @.env, @../private/a.md or @gone.md\n```\n@no.md\n```\n";
    assert_snapshot!(listed(&[
        ("web/CLAUDE.md", importer),
        ("web/no.md", "No"),
        ("web/.env", "A=b"),
        ("no.md", "No"),
        ("private/a.md", "No"),
        ("docs/code_style.md", "- **@names.md**"),
        ("docs/names.md", "Back to @code_style.md and @../web/CLAUDE.md"),
    ]), @"
    web/CLAUDE.md, for the files under `web/`: web/ui/b.tsx
    docs/code_style.md, for the files under `web/`: web/ui/b.tsx
    docs/names.md, for the files under `web/`: web/ui/b.tsx
    ");
}

#[test]
fn a_change_cannot_add_edit_or_narrow_its_own_rules() {
    let rule = ".claude/rules/a.md";
    let before = [(rule, "---\npaths: '*.go'\n---\n@b.md"), ("b.md", "Old")];
    let after =
        [(rule, "---\npaths: x\n---\n"), ("b.md", "New"), (".cursorrules", "New"), ("a.go", "a")];
    let files = read(&before, &after);
    assert_eq!(files.iter().map(|it| it.text.raw()).collect_vec(), ["@b.md", "Old"]);
    assert!(files.iter().all(|it| it.governs("a.go") && !it.governs("b.md")));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn front_matter_takes_only_the_start_of_any_text(
        text in r#"(---\n)?(paths:|---|[-\n \[\]{},"'!*#é/\\]){0,30}"#,
    ) {
        let (fields, body) = front_matter::split(&text);
        prop_assert!(text.ends_with(body));
        let reach = reach::RuleLocation::of("é/.claude/rules/a.md").unwrap().reach(&fields).unwrap();
        prop_assert!(!reach.matching(["é/a", "b"].into_iter()).contains(&"b".to_owned()));
    }
}
