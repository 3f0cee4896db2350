use insta::assert_snapshot;
use testkit::Repo;

use super::CHECK;
use crate::checks::testing::Case;

fn edited(before: &str, after: &str) -> String {
    Case::new(&[("README.md", before)], &[("README.md", after)]).checked(&CHECK)
}

#[test]
fn a_fence_left_open_is_reported() {
    let closed = "```sh\na\n```\nText\n```go\nb\n```\n";
    assert_snapshot!(edited(closed, "```sh\na\nc\nText\n```go\nb\n```\n"), @"Optional unclosed-fence README.md:3: A code fence is left open");
    assert_snapshot!(edited(closed, &format!("{closed}~~~\nc\n")), @"Optional unclosed-fence README.md:8: A code fence is left open");
}

#[test]
fn nested_quoted_and_already_open_fences_are_not() {
    assert_eq!(
        edited("", "````md\n```sh\na\n```\n````\n- a\n  ```\n  b\n  ```\n> ```\n> c\n> ```"),
        ""
    );
    assert_eq!(edited("```sh\na\n", "```sh\nb\n"), "");
}

#[test]
fn paths_that_are_gone_are_resolved_from_the_naming_file() {
    let before = [
        ("deps/dev.txt", "pytest\n"),
        ("docs/old.md", "A page\n"),
        ("docs/index.md", "[a](old.md#top)\n[b](https://example.com/docs/old.md)\nbold.md\n"),
        ("other/index.md", "[c](old.md)\n[d](../docs/old.md).\n"),
        (".dev/setup.sh", "pip install -r deps/dev.txt\n"),
        ("app/run.sh", "pip install -r deps/dev.txt\n"),
        ("app/deps/dev.txt", "ruff\n"),
        ("CHANGELOG.md", "Added docs/old.md\n"),
    ];
    let repo = Repo::with_change(&before, &[]);
    repo.git(&["rm", "--quiet", "deps/dev.txt"]);
    repo.git(&["mv", "docs/old.md", "docs/new.md"]);
    repo.commit("Tidy up", &[]);
    let checked = Case::of(repo).with_context(|context| super::check(context).unwrap());
    let bodies: Vec<_> = checked.findings.iter().map(|it| it.body.as_str()).collect();
    assert!(checked.findings.iter().all(|it| it.rule.id == "dangling-path"));
    assert_snapshot!(bodies.join("\n"), @"
    It is deleted in this change, and still named at `.dev/setup.sh:1`.
    It is renamed to `docs/new.md` in this change, and still named at `docs/index.md:1`, `other/index.md:2`.
    ");
}

pub fn redesigned() -> Case {
    let before =
        "def fetch(url): pass\ndef close(): pass\ndef keep(a, b): pass\nFLAGS = ['--dry-run']\n";
    let after = "def fetch(url, retries): pass\ndef keep(\n  a,\n  b,\n): pass\nFLAGS = []\n\
                 @overload\ndef keep(a): pass\nclass Pool:\n  def get(self): pass\ndef _hidden(): pass\n";
    let readme = ("README.md", "Call `fetch(url)`.\nTry `--dry-run`.\nIt is enclosed.\n");
    let internal = ("internal/a.go", "package a\nfunc A() {}\n");
    Case::new(&[("api.py", before), readme], &[("api.py", after), internal])
}

#[test]
fn changes_to_the_public_interface_are_stated() {
    assert_snapshot!(redesigned().checked(&CHECK), @"
    Optional incompatible-interface api.py:1: `fetch` no longer fits its callers
    Public interface: Removed: `close`
    Public interface: Signature changed: `fetch` from `(url)` to `(url, retries)`
    Public interface: Added: `Pool`
    ");
}

fn is_incompatible(case: Case) -> bool {
    case.checked(&CHECK).contains("incompatible-interface")
}

#[test]
fn a_signature_is_incompatible_only_where_a_call_must_fail() {
    let go = ("a/a.go", "package a\nfunc (c *Client) Get(%) {}\n");
    let go_results = ("a/a.go", "package a\ntype Store interface {\n  Get() %\n}\n");
    let python = ("a/__init__.py", "def get(%): pass\n");
    let rust = ("src/lib.rs", "pub fn get<F: Fn(u8) -> u8>(%) {}\n");
    let script = ("index.ts", "export function get(%) {}\n");
    for ((path, code), old, new, breaks) in [
        (go, "a, b int", "a int, b string", true),
        (go, "a int", "a, b int", true),
        (go, "a, b int, c interface{}", "x int, y int, z any", false),
        (go, "f func(a int)", "f func(b int), more ...Option", false),
        (go_results, "error", "(int64, error)", true),
        (go_results, "(int, error)", "(n int, err error)", false),
        (python, "a", "a, b", true),
        (python, "a, b=1", "a", true),
        (python, "a, **rest", "a", true),
        (python, "a", "a: dict[str, int], *, b=(1, 2), **rest", false),
        (rust, "f: F", "f: F, n: u8", true),
        (rust, "f: F, n: Map<u8>", "f: F, n: impl Into<Map<u8, u8>>", false),
        (script, "a?: string", "a: string", true),
        (script, "a: string", "a: string, b?: (n: number) => void", false),
    ] {
        let [before, after] = [old, new].map(|it| code.replace('%', it));
        assert_eq!(
            is_incompatible(Case::new(&[(path, &before)], &[(path, &after)])),
            breaks,
            "{after}"
        );
    }
}

#[test]
fn a_new_name_for_a_type_and_a_move_to_a_base_class_break_nobody() {
    let aliased = "package a\ntype Name = string\nfunc Get(a Name) {}\n";
    let before = [("a/a.go", "package a\nfunc Get(a string) {}\n")];
    assert!(!is_incompatible(Case::new(&before, &[("a/a.go", aliased)])));

    let base = "# App\n".repeat(30) + "class Base:\n  def run(self): pass\n";
    let before = [("a/__init__.py", "class App:\n  def run(self): pass\n")];
    let after = [("a/__init__.py", "class App(Base):\n  pass\n"), ("a/base.py", base.as_str())];
    assert!(!is_incompatible(Case::new(&before, &after)));
}

#[test]
fn a_crate_that_hides_its_library_offers_nothing() {
    let removed_under = |root| {
        let before = [("src/lib.rs", root), ("src/net/get.rs", "pub fn get() {}\n")];
        Case::new(
            &[&before[..], &[("README.md", "Call `get`.\n")]].concat(),
            &[("src/net/get.rs", "\n")],
        )
    };
    assert!(is_incompatible(removed_under("pub mod net;\n")));
    assert!(!is_incompatible(removed_under("#![doc(hidden)]\npub mod net;\n")));
    assert!(!is_incompatible(removed_under("mod net;\npub use net::Client;\n")));
    assert!(is_incompatible(removed_under("mod net;\npub use net::*;\n")));
}

#[test]
fn a_removal_is_incompatible_unless_it_is_announced_moved_or_of_no_concern_to_others() {
    const OLD: &str = "package a\nfunc Get() {}\n";
    let removed = |path, old, others: &[(&str, &str)]| {
        Case::new(&[(path, old)], &[&[(path, "package a\n")], others].concat())
    };
    assert!(
        removed("a/a.go", OLD, &[])
            .checked(&CHECK)
            .starts_with("Optional incompatible-interface a/a.go:2: Public `Get` is removed")
    );
    assert!(is_incompatible(
        removed("a/a.go", OLD, &[]).described("Tidy", "- [ ] Breaking change")
    ));
    for quiet in [
        removed("a/a.go", OLD, &[]).described("feat!: tidy up", ""),
        removed("a/a.go", OLD, &[]).described("Tidy", "This removes `Get`."),
        removed("a/a.go", OLD, &[("CHANGELOG.md", "`Get` is gone\n")]),
        removed("a/a.go", OLD, &[("a/b.go", "package a\nvar Get = fetch\n")]),
        removed("a/a.go", "package a\n// Deprecated: use Fetch.\nfunc Get() {}\n", &[]),
        removed("internal/a.go", OLD, &[]),
        removed("examples/a.go", OLD, &[]),
        removed("a/mock_a.go", OLD, &[]),
        Case::new(&[("src/util.rs", "pub fn get() {}\n")], &[("src/util.rs", "\n")]),
    ] {
        assert!(!is_incompatible(quiet));
    }
}

#[test]
fn an_applications_own_code_breaks_nobody_but_a_librarys_does() {
    let script = ("src/index.ts", "export function get(a: string) {}\n");
    let rust = ("core/src/lib.rs", "pub fn get(a: u8) {}\n");
    let python = ("shop/__init__.py", "def get(a): pass\n");
    let go = ("store/a.go", "package store\nfunc Get(a int) {}\n");
    let php = ("src/a.php", "<?php\nfunction get($a) {}\n");
    let npm = |fields| ("package.json", fields);
    let core = |fields| ("core/Cargo.toml", fields);
    let part = core("[package]\nname = 'core'\nversion.workspace = true\n");
    let program = "[package]\nname = 'cli'\nversion.workspace = true\n[dependencies]\ncore = '1'\n";
    let (program, main) = (("cli/Cargo.toml", program), ("cli/src/main.rs", "fn main() {}\n"));
    let between = ("lib/Cargo.toml", program.1);
    let declared = "[package]\nversion.workspace = true\n[dependencies]\ncli = '1'\n\
                    [[bin]]\npath = 'src/app/main.rs'\n";
    let declared = ("app/Cargo.toml", declared);
    let workspace = ("Cargo.toml", "[workspace.package]\npublish = false\n");
    let (module, command) = (("go.mod", "module a.dev/m\n"), ("cmd/m/serve.go", "package main\n"));
    let page = ("README.md", "Call `get()`.\n");
    let cases: &[(_, &[_], _)] = &[
        (script, &[npm(r#"{"main": "index.js", "scripts": {"start": "node ."}}"#)], false),
        (script, &[npm(r#"{"private": true, "exports": "./a.js"}"#)], false),
        (script, &[npm(r#"{"bin": "a.js", "files": ["dist"]}"#)], false),
        (script, &[npm(r#"{"bin": "a.js", "types": "a.d.ts"}"#)], true),
        (script, &[npm(r#"{"files": ["dist"], "scripts": {"start": "vite"}}"#)], true),
        (script, &[npm(r#"{"private": true}"#), ("src/package.json", "{}")], true),
        (rust, &[core("[package]\nname = 'core'\npublish = false\n")], false),
        (rust, &[core("[package]\nname = 'core'\npublish.workspace = true\n"), workspace], false),
        (rust, &[part, ("core/src/main.rs", "fn main() {}\n")], false),
        (rust, &[part, program, main], false),
        (rust, &[part, between, declared], false),
        (rust, &[part, between], true),
        (rust, &[part, program, main, ("README.md", "cargo add core-sdk\n")], false),
        (rust, &[part, program, main, ("README.md", "cargo add core\n")], true),
        (rust, &[core("[package]\nname = 'core'\nversion = '1.0.0'\n"), program, main], true),
        (rust, &[part, workspace], true),
        (python, &[("requirements.txt", "flask\n")], false),
        (python, &[("pyproject.toml", "[project]\n"), ("manage.py", "\n")], false),
        (python, &[("pyproject.toml", "[project]\n"), ("requirements.txt", "flask\n")], true),
        (go, &[module, ("main.go", "package main\n")], false),
        (go, &[module, command, ("AGENTS.md", "import \"a.dev/m/store\"\n")], false),
        (go, &[module, command, ("README.md", "import \"a.dev/m/store\"\n")], true),
        (go, &[module, command, ("m.go", "package m\n")], true),
        (php, &[page, ("composer.json", r#"{"type": "project"}"#)], false),
        (php, &[page, ("composer.json", r#"{"type": "library"}"#)], true),
    ];
    for &((path, code), others, breaks) in cases {
        let case = Case::new(&[&[(path, code)], others].concat(), &[(path, "\n")]);
        assert_eq!(is_incompatible(case), breaks, "{others:?}");
    }
}
