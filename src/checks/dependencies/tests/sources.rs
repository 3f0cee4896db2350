//! Where code may come from.

use super::*;

#[test]
fn a_new_untrusted_git_dependency_gives_one_finding() {
    let case = edit(CARGO, "#", "pad = { git = \"https://github.com/some/pad\" }", &[CARGO_LOCK]);
    assert_snapshot!(case.checked(&CHECK), @"
    Must untrusted-source app/Cargo.toml:5: `pad` comes from an untrusted source, `github.com/some`
    Dependencies: added `pad (github.com/some/pad)`
    ");
}

#[test]
fn trust_comes_from_the_base_by_owner_and_from_the_settings() {
    let base = [
        ("web/package.json", r#"{"dependencies": {"a": "acme/a"}}"#),
        (".peerage.toml", "[dependencies]\ntrusted_sources = [\"git.example.com/team\"]\n"),
    ];
    expect(
        CARGO,
        &base,
        &[
            ("#", "b.git = \"ssh://git@github.com/Acme/b.git\"", "git-dependency:5"),
            ("#", "b.git = \"https://git.example.com/team/b\"", "git-dependency:5"),
            ("#", "b.git = \"https://git.example.com/team-two/b\"", "untrusted-source:5"),
            ("#", "b.git = \"https://github.com/acme/../other/b\"", "untrusted-source:5"),
            (
                "#",
                "[patch.crates-io.log]\ngit = \"https://github.com/b/log\"",
                "untrusted-source:6",
            ),
        ],
    );
}

#[test]
fn registries_in_tool_settings() {
    expect(
        (".npmrc", "#\n"),
        &[],
        &[
            ("#", "registry=https://registry.npmjs.org/\n# registry=https://example.com", ""),
            ("#", "@a:registry = https://example.com", "untrusted-source:1"),
        ],
    );
    expect(
        (".cargo/config.toml", "#\n"),
        &[],
        &[
            ("#", "source.vendored.directory = 'vendor'", ""),
            ("#", "registries.a.index = 'sparse+https://example.com/'", "untrusted-source:1"),
        ],
    );
}

#[test]
fn a_git_dependency_is_remarked_on_once() {
    let git = "pad = { git = \"https://github.com/some/pad\", rev = \"a\" }";
    let manifest = CARGO.1.replace('#', git);
    assert!(found(&edit((CARGO.0, &manifest), "\"a\"", "\"b\"", &[])).is_empty());
}
