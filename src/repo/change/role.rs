//! What a file is for, judged by its path.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::support::pattern::pattern;

/// Declared in the order in which a reviewer best reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Manifest,
    Source,
    Test,
    Ci,
    /// Settings, and whatever else is not code or prose.
    Config,
    Docs,
    Changelog,
    Lockfile,
    /// Written by a tool, or copied in from another project.
    Generated,
    /// Records, logs and snapshots, of which a model sees only a summary.
    Data,
}

const SOURCE_NAME: &str = r"\.(rs|pyi?|ipynb|[cm]?[jt]sx?|go|java|kts?|scala|groovy|php|[ch](pp|xx)?|cc|hh|cs|rb|swift|mm?|dart|exs?|erl|hs|ml|clj|lua|pl|r|zig|sh|bash|zsh|fish|ps1|sql|vue|svelte|astro|html?|s?css|less|proto|graphql|tf)$";

/// The first pattern that matches `/PATH` decides.
const PATTERNS: [(Role, &str); 12] = [
    (
        Role::Data,
        r"(?i-u)\.([ctp]sv|tab|jsonl|ndjson|geojson|arff|dat|dump|log|out|har|eml|mbox|vcf|ics|ldif|bak|snap|ambr|golden|(approved|received|verified)\.txt)(\.(old|orig|backup|copy|save|tmp|[0-9-]+))*~?$",
    ),
    (
        Role::Lockfile,
        r"(\.lock|\.lockfile|/package-lock\.json|/npm-shrinkwrap\.json|/pnpm-lock\.yaml|/go(\.work)?\.sum|/packages\.lock\.json)$",
    ),
    (
        Role::Generated,
        r"(\.min\.(js|css)|\.(js|css)\.map|\.pb\.(go|cc|h)|_pb2(_grpc)?\.pyi?|\.generated\.[a-z]+|\.g\.(cs|dart)|\.svg)$",
    ),
    (Role::Test, r"/(testdata|fixtures|__fixtures__|tests?/(.*/)?samples)/"),
    (
        Role::Manifest,
        r"(/(Cargo\.toml|package\.json|pyproject\.toml|Pipfile|go\.mod|pom\.xml|build\.gradle(\.kts)?|composer\.json|Gemfile)|\.versions\.toml|\.csproj|/[^/]*requirements[^/]*\.(txt|in)|/requirements/[^/]+\.(txt|in))$",
    ),
    (
        Role::Ci,
        r"^/(\.(github|gitea|forgejo)/(workflows|actions)/|\.circleci/|\.gitlab/(ci/.*|peerage)\.ya?ml$|\.travis\.yml$|Jenkinsfile$|azure-pipelines\.yml$)|/action\.ya?ml$|\.gitlab-ci\.ya?ml$",
    ),
    (
        Role::Changelog,
        r"(?i-u)/(change-?log|changes|history|news|release[-_]?notes|releases)([-_.][0-9][0-9.x]*)?(\.(md|rst|txt|adoc))?$|/(\.changeset|changelog\.d|newsfragments|changelogs/(fragments|unreleased))/",
    ),
    (
        Role::Docs,
        r"(?i-u)\.(mdx?|markdown|rst|adoc)$|/(readme|licen[cs]e|copying|notice|authors|contributing)(\.txt)?$",
    ),
    (
        Role::Test,
        r"/(tests?|specs?|__tests__|__mocks__|e2e|Tests)/|/(test_[^/]*\.py|conftest\.py|tests?\.(rs|py)|mock_[^/]*)$|[_.](test|tests|spec|mock)\.[a-z]+$|[a-z0-9](Tests?|IT)\.(java|kt|php|cs|swift|scala)$",
    ),
    (Role::Source, SOURCE_NAME),
    (Role::Docs, r"/docs?/.*\.txt$"),
    (Role::Config, ""),
];

impl Role {
    pub fn of(path: &str) -> Self {
        static SET: LazyLock<RegexSet> = LazyLock::new(|| {
            RegexSet::new(PATTERNS.map(|(_, pattern)| pattern)).expect("the patterns are valid")
        });
        let first = SET.matches(&format!("/{path}")).into_iter().next();
        first.map_or(Self::Config, |index| PATTERNS[index].0)
    }

    /// Whether its extension is that of a programming language, wherever it stands.
    pub(super) fn is_source_name(path: &str) -> bool {
        static NAME: LazyLock<Regex> = pattern!(SOURCE_NAME);
        NAME.is_match(path)
    }

    /// Whether people write such files, which makes them worth a model's reading.
    pub fn is_handwritten(self) -> bool {
        !matches!(self, Self::Lockfile | Self::Generated | Self::Data)
    }

    pub fn is_code(self) -> bool {
        matches!(self, Self::Source | Self::Test)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Manifest => "manifest",
            Self::Source => "source",
            Self::Test => "test",
            Self::Ci => "CI",
            Self::Config => "config",
            Self::Docs => "docs",
            Self::Changelog => "changelog",
            Self::Lockfile => "lockfile",
            Self::Generated => "generated",
            Self::Data => "data",
        }
    }
}

/// Whether a folder's name hints that the file is another project's. That may decide what comes
/// first, or keep a check quiet, but it never keeps code from being read.
pub fn seems_third_party(path: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1);
    folders.any(|folder| ["vendor", "third_party", "node_modules"].contains(&folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_give_roles() {
        for (path, role) in [
            ("src/history.rs", Role::Source),
            ("src/contest.py", Role::Source),
            ("pkg/a/client_test.go", Role::Test),
            ("web/app.spec.ts", Role::Test),
            ("src/main/java/Latest.java", Role::Source),
            ("src/UserTest.php", Role::Test),
            ("tests/fixtures/package.json", Role::Test),
            ("crates/a/Cargo.toml", Role::Manifest),
            ("requirements/dev.txt", Role::Manifest),
            ("go.sum", Role::Lockfile),
            ("app/controllers/vendor/payouts_controller.rb", Role::Source),
            ("tests/__snapshots__/cart.snap", Role::Data),
            (".github/workflows/ci.yml", Role::Ci),
            (".gitlab/ci/test.yml", Role::Ci),
            ("ci/lint.gitlab-ci.yml", Role::Ci),
            ("CHANGES.rst", Role::Changelog),
            (".changeset/red-cats.md", Role::Changelog),
            ("tests/README.md", Role::Docs),
            ("Dockerfile", Role::Config),
        ] {
            assert_eq!(Role::of(path), role, "{path}");
        }
    }
}
