//! Manifests against their lockfiles.

use super::*;

#[test]
fn a_lockfile_that_was_stale_or_is_another_packages_is_left_alone() {
    let stale = CARGO_LOCK.1.replace("1.5.0", "1.0.0");
    let unsupported = CARGO_LOCK.1.replace("app", "other");
    for lock in [stale, unsupported] {
        expect(CARGO, &[("Cargo.lock", &lock)], &[("1.4", "1.6", "")]);
    }
}

#[test]
fn a_lockfile_that_falls_behind_by_itself_is_reported() {
    let case = edit(CARGO_LOCK, "1.5.0", "1.0.0", &[("Cargo.toml", CARGO.1)]);
    assert_eq!(found(&case), ["lockfile-mismatch Cargo.lock:6"]);
}

#[test]
fn a_shared_entry_must_be_locked_only_once_a_member_uses_it() {
    let root = ("Cargo.toml", "[workspace.dependencies]\n");
    let shared = ("Cargo.toml", "[workspace.dependencies]\nitoa = \"1\"\n");
    let member = CARGO.1.replace('#', "itoa.workspace = true");
    let after = |files| found(&Case::new(&[root, CARGO, CARGO_LOCK], files));
    let (unused, used) = ([shared], [shared, (CARGO.0, &member)]);
    assert!(after(&unused[..]).is_empty());
    assert_eq!(after(&used[..]), ["lockfile-mismatch Cargo.toml:2"]);
}

#[test]
fn a_direct_go_requirement_needs_the_sum_of_its_code_outside_a_workspace() {
    let sums = "b.dev/term v0.40.0 h1:x\nb.dev/term v0.40.0/go.mod h1:x\n\
                b.dev/term v0.41.0/go.mod h1:x\nb.dev/sys v0.1.0/go.mod h1:x\n\
                b.dev/sys v0.2.0/go.mod h1:x\nc.dev/x v1.0.0/go.mod h1:x\n";
    let rows = [
        ("v0.40.0", "v0.41.0", "lockfile-mismatch:3"),
        (" // indirect", "", "lockfile-mismatch:4"),
        ("//.", "require c.dev/x v1.0.0", "lockfile-mismatch:6"),
        ("v0.1.0", "v0.2.0", ""),
    ];
    expect(GO, &[("go.sum", sums)], &rows);
    expect(GO, &[("go.sum", sums), ("tools/go.work", "use .\n")], &rows);
    expect(GO, &[("go.sum", sums), ("go.work", "use .\n")], &rows.map(|it| (it.0, it.1, "")));
}

#[test]
fn a_pnpm_catalog_is_held_to_the_lockfile() {
    let workspace = (
        "pnpm-workspace.yaml",
        "catalog:\n  a: ^1.2.0\n  unused: ^1.0.0\n#\ncatalogs:\n  old:\n    b: ~2.0.0\n",
    );
    let lock = "catalogs:\n  default:\n    a: {specifier: ^1.2.0, version: 1.2.0}\n  \
                old:\n    b: {specifier: ~2.0.0, version: 2.0.1}\n\
                importers:\n  web:\n    dependencies:\n      a: {specifier: 1.9.0, version: 1.9.0}\n";
    let before = [workspace, ("pnpm-lock.yaml", lock), ("web/package.json", "{}")];
    expect(
        workspace,
        &before[1..],
        &[
            ("^1.2.0", "^1.3.0", "lockfile-mismatch:2"),
            ("~2.0.0", "~2.1.0", "lockfile-mismatch:7"),
            ("^1.0.0", "^1.1.0", ""),
            ("#", "  c: ^1.0.0", ""),
        ],
    );
    let (raised, refreshed) = (workspace.1.replace("1.2", "1.3"), lock.replace("1.2", "1.3"));
    let after = [(workspace.0, &*raised), ("pnpm-lock.yaml", &refreshed)];
    assert_eq!(found(&Case::new(&before, &after)), [""; 0]);

    let added = workspace.1.replace('#', "  c: ^1.0.0");
    let user = ("web/package.json", r#"{"dependencies": {"c": "catalog:"}}"#);
    let case = Case::new(&before, &[(workspace.0, &added), user]);
    assert_eq!(found(&case), ["lockfile-mismatch pnpm-workspace.yaml:4"]);
}
