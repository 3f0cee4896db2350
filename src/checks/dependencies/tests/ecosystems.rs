//! Each ecosystem's own files.

use super::*;

#[test]
fn cargo() {
    expect(
        CARGO,
        &[CARGO_LOCK],
        &[
            ("1.4", "1.5", ""),
            ("1.4", "1.6", "lockfile-mismatch:4"),
            ("1.4", "1.2", "dependency-downgrade:4"),
            ("\"1.4\"", "\"1.4", "broken-manifest:4"),
            ("log = \"1.4\"", "trace = { package = \"log\", version = \"1.4\" }", ""),
            ("#", "[target.'cfg(unix)'.dev-dependencies]\nnix = \"1\"", "lockfile-mismatch:6"),
            ("#", "core = { path = \"../core\" }\nitoa.workspace = true", ""),
        ],
    );
    expect(
        CARGO,
        &[],
        &[
            ("1.4", "2", "major-version-jump:4"),
            ("#", "itoa = \"1\"", ""),
            ("#", "itoa = \"*\"", "unpinned-dependency:5"),
        ],
    );
}

#[test]
fn npm_workspaces_under_each_lockfile() {
    let manifest = (
        "web/package.json",
        "{\n\t\"name\": \"web\",\n\t\"dependencies\": {\n\t\t\"@a/b\": \"^1.2.0\"\n\t}\n}",
    );
    for lock in [
        (
            "package-lock.json",
            r#"{"packages": {"web": {}, "node_modules/@a/b": {"version": "1.3.0"}}}"#,
        ),
        (
            "pnpm-lock.yaml",
            "importers:\n  web:\n    dependencies:\n      '@a/b':\n        version: 1.3.0(c@1.0.0)\n",
        ),
        ("yarn.lock", "\"@a/b@^1.2.0\":\n  version \"1.3.0\"\n"),
        (
            "yarn.lock",
            "\"@a/b@npm:^1.2.0\":\n  version: 1.3.0\n\n\"web@workspace:web\":\n  version: 0.0.0\n",
        ),
    ] {
        expect(
            manifest,
            &[lock],
            &[("1.2.0", "1.3.0", ""), ("1.2.0", "1.4.0", "lockfile-mismatch:4")],
        );
    }
    expect(
        manifest,
        &[],
        &[
            ("^1.2.0", "workspace:*", ""),
            ("^1.2.0", "^0.9 || ^1.2.0", ""),
            ("^1.2.0", "git+ssh://git@example.com:a/b.git#main", "untrusted-source:4"),
            ("0\"", "0\",", "broken-manifest:5"),
        ],
    );
}

#[test]
fn requirements() {
    expect(
        ("requirements.txt", "Flask==2.0.1\nrich[jupyter]==13.0 ; os_name == 'nt'\n#\n"),
        &[],
        &[
            ("#", "httpx==0.27.0  # a client\n-e .\n-r base.txt", ""),
            ("#", "httpx>=0.27", "unpinned-dependency:3"),
            ("#", "-i https://pypi.org/simple", ""),
            ("#", "--extra-index-url=https://example.com/simple\ninner", "untrusted-source:3"),
            ("#", "-e git+https://github.com/a/b.git@main#egg=b", "untrusted-source:3"),
            ("Flask==2.0.1", "flask==3.0.0", "major-version-jump:1"),
            ("Flask==2.0.1", "flask==3.0.0\n    # via quart", ""),
        ],
    );
}

#[test]
fn pyproject() {
    let lock = "[[package]]\nname = \"my-lib\"\nversion = \"1.5\"\n";
    expect(
        ("pyproject.toml", "[project]\ndependencies = [\"My_Lib>=1.2\"]\n#\n"),
        &[("uv.lock", lock)],
        &[
            (">=1.2", "~=1.4", ""),
            (">=1.2", ">=1.6,<2", "lockfile-mismatch:2"),
            ("#", "[dependency-groups]\ndev = [\"ruff\"]", "lockfile-mismatch:4"),
            (
                "#",
                "[tool.uv.sources]\nmy-lib.git = \"https://example.com/a\"",
                "untrusted-source:4",
            ),
        ],
    );
    expect(
        ("pyproject.toml", "[tool.poetry.dependencies]\nmy-lib = \"^1.2\"\n"),
        &[("poetry.lock", lock)],
        &[("^1.2", "^1.5", ""), ("^1.2", "~1.2", "lockfile-mismatch:2")],
    );
}

#[test]
fn go() {
    let sums = ("go.sum", "b.dev/term v0.40.0 h1:x\nb.dev/term v0.40.0/go.mod h1:x\n");
    let case = edit(GO, "v0.40.0\n\tb.dev/sys v0.1.0", "v0.39.0\n\tb.dev/sys v0.2.0", &[sums]);
    assert_snapshot!(case.checked(&CHECK), @"
    Must lockfile-mismatch go.mod:3: `go.sum` does not satisfy `b.dev/term v0.39.0`
    Optional dependency-downgrade go.mod:3: Downgrade: `b.dev/term v0.40.0 → v0.39.0`
    Dependencies: changed `b.dev/term v0.40.0 → v0.39.0`
    Dependencies: 1 indirect changed
    ");
    let workspace = [sums, ("go.work", "use ./sub\n"), ("sub/go.mod", "module a.dev/m/sub\n")];
    expect(
        GO,
        &workspace,
        &[
            ("//.", "require a.dev/m/sub v0.1.0", ""),
            ("//.", "require c.dev/x v0.1.0\nreplace c.dev/x => ../x", ""),
            ("//.", "replace b.dev/term => github.com/fork/term v0.1.0", "untrusted-source:6"),
            (")\n", "", "broken-manifest:2"),
        ],
    );
    expect(GO, &[], &[("term v0.40.0", "term/v2 v2.0.0", "major-version-jump:3")]);
}

#[test]
fn maven_and_gradle() {
    let pom = "<project>\n<properties><v>1.0</v></properties>\n<dependencies><dependency>\
        <groupId>g</groupId><artifactId>a</artifactId><version>${v}</version>\
        </dependency></dependencies>\n<!---->\n</project>";
    let repository = "<repository><url>https://example.com/m2</url></repository>";
    expect(
        ("pom.xml", pom),
        &[],
        &[
            ("1.0", "2.0", "major-version-jump:2"),
            (
                "<!---->",
                &format!("<repositories>{repository}</repositories>"),
                "untrusted-source:4",
            ),
            (
                "<!---->",
                &format!("<distributionManagement>{repository}</distributionManagement>"),
                "",
            ),
            ("<!---->", "<build>", "broken-manifest:5"),
        ],
    );
    expect(
        ("build.gradle.kts", "dependencies {\n  api(\"g:a:1.0\")\n  //\n}\n//.\n"),
        &[],
        &[
            ("1.0", "2.0", "major-version-jump:2"),
            ("//", "api group: 'g', name: 'b', version: '1.+'", "unpinned-dependency:3"),
            ("//", "api(\"g:managed\")", ""),
            ("//.", "repositories { maven(\"https://example.com\") }", "untrusted-source:5"),
            ("//.", "publishing { repositories { maven(\"https://example.com\") } }", ""),
        ],
    );
    let catalog =
        "[versions]\nv = \"2.1\"\n[libraries]\na = { module = \"g:a\", version.ref = \"v\" }\n";
    expect(
        ("gradle/libs.versions.toml", catalog),
        &[],
        &[("2.1", "2.0", "dependency-downgrade:2")],
    );
}

#[test]
fn composer() {
    let lock = ("composer.lock", r#"{"packages": [{"name": "a/b", "version": "v1.5.0"}]}"#);
    expect(
        ("composer.json", "{\"require\": {\n\"a/b\": \"^1.2\"\n}}"),
        &[lock],
        &[
            ("^1.2", "~1.3|^2.0", ""),
            ("^1.2", "~1.3.0", "lockfile-mismatch:2"),
            ("\n}", ", \"ext-json\": \"*\"}", ""),
            (
                "\n}",
                "},\n\"repositories\": [{\"url\": \"git@github.com:c/b\"}]",
                "untrusted-source:3",
            ),
        ],
    );
}

#[test]
fn actions() {
    let workflow =
        "jobs:\n  a:\n    steps:\n      - uses: a/b@v4\n      - uses: a/c@v1\n      - run: x\n";
    let path = ".github/workflows/ci.yml";
    expect(
        (path, workflow),
        &[],
        &[
            ("run: x", "uses: httpie/e@v2", ""),
            ("run: x", "uses: d/e@main", "unpinned-dependency:6"),
            ("run: x", "run: 'uses: d/e@main'", ""),
        ],
    );
    let pinned = workflow.replace('@', &format!("@{} # ", "1a".repeat(20)));
    expect((path, &pinned), &[], &[("run: x", "uses: d/e@v2", "unpinned-dependency:6")]);
}
