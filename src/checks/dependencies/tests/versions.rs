//! Jumps, downgrades, pinning and toolchains.

use super::*;

#[test]
fn a_tool_may_jump_in_a_change_that_updates_tools() {
    let jump =
        |path, title| found(&edit((path, "tox==1.0\n"), "1.0", "2.0", &[]).described(title, ""));
    assert!(jump("requirements/dev.txt", "Fix the build with tox 2").is_empty());
    assert!(jump("requirements/dev.txt", "Update the tools").is_empty());
    assert_eq!(jump("requirements/dev.txt", "Fix a typo").len(), 1);
    assert_eq!(jump("requirements.txt", "Update the tools").len(), 1);
}

#[test]
fn a_new_file_is_pinned_as_the_project_pins() {
    let workflow = |version: &str, actions: &[&str]| {
        let steps = actions.iter().map(|it| format!("      - uses: {it}@{version}\n"));
        format!("jobs:\n  a:\n    steps:\n{}", steps.collect::<String>())
    };
    let beside = |version: &str| {
        let (old, new) = (workflow(version, &["a/b", "a/c"]), workflow("v1", &["a/d"]));
        found(&Case::new(
            &[(".github/workflows/a.yml", &old)],
            &[(".github/workflows/b.yml", &new)],
        ))
    };
    assert_eq!(beside(&"a1".repeat(20)), ["unpinned-dependency .github/workflows/b.yml:4"]);
    assert!(beside("v2").is_empty());
}

#[test]
fn builds_that_a_rising_minimum_leaves_behind() {
    const CI: &str = ".github/workflows/ci.yml";
    let go = (("go.mod", "module a\ngo 1.24.0\n"), "24", "25");
    let rust = (("Cargo.toml", "[package]\nrust-version = \"1.80\"\n"), "80", "85");
    let python = (("pyproject.toml", "[project]\nrequires-python = \">=3.9\"\n"), "9", "10");
    let node = (("package.json", "{\n\"engines\": { \"node\": \">= 18\" } }"), "18", "20");
    let php = (("composer.json", "{\n\"require\": { \"php\": \"^7.4 || ^8\" } }"), "7.4 || ^", "");
    for ((manifest, from, to), build, is_behind) in [
        (go, (CI, "go-version: ['1.25', '1.24']"), true),
        (go, ("cmd/Dockerfile", "FROM golang:1.24-alpine AS build"), true),
        (go, (".tool-versions", "golang 1.24.3"), true),
        (go, (CI, "go-version: [1.25, 1.x] # was 1.24\nname: Go 1.24\nmongo: 1.24"), false),
        (go, (CI, "go-version: 1.20"), false),
        (go, ("docs/install.md", "FROM golang:1.24"), false),
        (rust, (CI, "- uses: dtolnay/rust-toolchain@1.80.0"), true),
        (rust, ("rust-toolchain.toml", "[toolchain]\nchannel = \"1.84\""), true),
        (python, (CI, "python-version:\n  - '3.10'\n  - '3.9'"), true),
        (python, (CI, "python-version:\n  - '3.10'\nother:\n  - '3.9'"), false),
        (node, (".nvmrc", "v18.20.1"), true),
        (node, (CI, "node-version: 20.x"), false),
        (php, (CI, "php: ['7.4', '8.0']"), true),
    ] {
        let expected = is_behind.then(|| format!("outdated-toolchain {}:2", manifest.0));
        assert_eq!(
            found(&edit(manifest, from, to, &[build])),
            Vec::from_iter(expected),
            "{build:?}"
        );
    }
    let apart = [("tool/go.mod", "module b\ngo 1.24\n"), ("tool/Dockerfile", "FROM golang:1.24")];
    assert_eq!(
        edit(go.0, "24", "25", &apart).checked(&CHECK),
        "Minimum toolchain: Go 1.24.0 → 1.25.0"
    );
    assert_eq!(edit(go.0, "24", "23", &[(CI, "go-version: 1.22")]).checked(&CHECK), "");
}

#[test]
fn an_announced_downgrade_is_quiet() {
    let described = |text| found(&edit(CARGO, "1.4", "1.2", &[]).described("Fix the build", text));
    assert!(described("Go back to log 1.2, which builds on old compilers.").is_empty());
    assert_eq!(described("Revert the new parser.").len(), 1);
}

#[test]
fn a_release_moves_the_projects_own_modules_up_or_down_without_remark() {
    let module = "<project><parent><groupId>g</groupId><artifactId>all</artifactId>\
        <version>2.0-SNAPSHOT</version></parent><artifactId>web</artifactId><dependencies>\n\
        <dependency><groupId>other</groupId><artifactId>a</artifactId><version>3.1</version>\
        </dependency></dependencies></project>";
    expect(
        ("web/pom.xml", module),
        &[],
        &[("2.0-SNAPSHOT", "1.9.1", ""), ("3.1", "3.0", "dependency-downgrade:2")],
    );
    let released = |version: &str| {
        let (core, web) =
            (r#"{"name": "core", "version": "%"}"#, r#"{"dependencies": {"core": "%"}}"#);
        [core, web].map(|manifest| manifest.replace('%', version))
    };
    for version in ["1.9.1", "3.0.0"] {
        let ([core, web], [new_core, new_web]) = (released("2.0.0-next"), released(version));
        let before = [("core/package.json", &*core), ("web/package.json", &web)];
        let after = [("core/package.json", &*new_core), ("web/package.json", &new_web)];
        assert_eq!(found(&Case::new(&before, &after)), [""; 0]);
        assert_eq!(found(&Case::new(&before, &after[1..])).len(), 1);
    }
}
