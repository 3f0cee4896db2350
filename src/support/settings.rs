//! A repository's `.peerage.toml`, and the user's own config file.
//!
//! The comments on their fields become docs/reference/settings.md.

mod globs;
mod model;
mod resolve;
mod syntax;
mod user;

pub use globs::Globs;
pub use model::{Price, Reasoning};
pub use resolve::{PerformanceGate, Resolve};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use syntax::ParseError;
pub use syntax::{Error, nearest};
use toml::Spanned;
pub use user::UserConfig;

pub const FILE_NAME: &str = ".peerage.toml";
pub const DEFAULT_CONFIDENCE_CUT: u8 = 80;

/// The names that settings may use. Lenses live in a higher layer, which hands them down.
pub struct KnownIds<'a> {
    pub lenses: Vec<&'a str>,
    pub rules: Vec<&'a str>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The format of this file.
    #[schemars(with = "i64", extend("default" = 1))]
    version: syntax::Version,
    /// The language that a model writes its findings in. Checks write English.
    pub language: Option<String>,
    pub lenses: Lenses,
    ignore: Ignore,
    pub thresholds: Thresholds,
    pub dependencies: Dependencies,
    pub review: Review,
    pub feedback: Feedback,
    pub resolve: Resolve,
    paths: Vec<ForPaths>,
    /// What other versions of the file ignore.
    #[serde(skip)]
    withheld: Vec<Globs>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lenses {
    /// Run just these lenses. `--only` replaces this and `lenses.skip`.
    #[schemars(with = "Vec<String>")]
    only: Names,
    /// Leave these lenses out. `--skip` adds to it.
    #[schemars(with = "Vec<String>")]
    skip: Names,
    /// Whether `craft` holds PHP files to its PHP patterns.
    pub php_patterns: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Ignore {
    /// Drop the findings of these rules. Each finding names its rule.
    #[schemars(with = "Vec<String>")]
    rules: Names,
    /// List changes to these files, but let no check or model read them.
    paths: Globs,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// Cut a model's findings below this, from 0 to 100.
    #[serde(deserialize_with = "syntax::percentage")]
    pub confidence: u8,
    /// The changed source lines to aim for.
    pub size_target: usize,
    /// Above this, the change should be split.
    pub size_limit: usize,
    /// How many of a model's suggestions to show besides its defects. The rest are folded away.
    pub suggestions: usize,
    /// The most tokens of a change that a model reads at once, at least 500. A larger one is divided.
    pub batch_tokens: BatchTokens,
}

/// The most of a change that is read at once. A tiny one would cost a call for every line.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(try_from = "usize")]
pub struct BatchTokens(pub usize);

impl TryFrom<usize> for BatchTokens {
    type Error = &'static str;

    fn try_from(tokens: usize) -> Result<Self, Self::Error> {
        (tokens >= 500).then_some(Self(tokens)).ok_or("expected 500 tokens or more")
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Dependencies {
    /// Hosts, or hosts with the start of a path, that dependencies may come from, beside the public
    /// registries and the sources that the base uses.
    pub trusted_sources: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// Whether a terminal asks before a model is paid to read a change that is over the size limit.
    pub discipline_gate: bool,
    /// Whether a question in a posted review requests changes.
    pub questions_block: bool,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Feedback {
    /// Review bots whose comments `resolve` treats like Copilot's, such as `coderabbitai[bot]`.
    pub bots: Vec<String>,
    /// More accounts that post the panel's comment, such as your App's. Your own account,
    /// `github-actions[bot]` and people with write access need not be named.
    pub panel_accounts: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ForPaths {
    /// The files that this `[[paths]]` entry is about.
    #[serde(rename = "match")]
    globs: Globs,
    /// A rule in your own words, which the `rules` lens holds those files to.
    instructions: Option<String>,
    /// Drop these rules' findings in those files.
    #[schemars(with = "Vec<String>")]
    #[serde(default)]
    ignore_rules: Names,
}

type Names = Vec<Spanned<String>>;

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            confidence: DEFAULT_CONFIDENCE_CUT,
            size_target: 200,
            size_limit: 400,
            batch_tokens: BatchTokens(100_000),
            suggestions: 3,
        }
    }
}

impl Default for Review {
    fn default() -> Self {
        Self { discipline_gate: true, questions_block: true }
    }
}

impl Settings {
    /// `origin` names the file in errors.
    pub fn parse(bytes: &[u8], origin: &str, known: &KnownIds) -> Result<Self, Error> {
        syntax::parse(bytes, origin, |settings: &Self| {
            let lenses = settings.lenses.only.iter().chain(&settings.lenses.skip);
            let by_path = settings.paths.iter().flat_map(|paths| &paths.ignore_rules);
            let rules = settings.ignore.rules.iter().chain(by_path);
            // Which rules a linter has is not ours to know.
            let rules = rules.filter(|name| !name.get_ref().contains('/'));
            let lenses = lenses.map(|name| ("lens", name, &known.lenses));
            let mut names = lenses.chain(rules.map(|name| ("rule", name, &known.rules)));
            let is_among =
                |name: &str, known: &[&str]| known.iter().any(|it| it.eq_ignore_ascii_case(name));
            match names.find(|(_, name, known)| !is_among(name.get_ref(), known)) {
                Some(("rule", name, _)) if is_among(name.get_ref(), &known.lenses) => {
                    Err(ParseError::misplaced(name, "a lens; list it in `skip` under [lenses]"))
                }
                Some(("lens", name, _)) if is_among(name.get_ref(), &known.rules) => {
                    Err(ParseError::misplaced(name, "a rule; list it in `rules` under [ignore]"))
                }
                Some((what, name, known)) => Err(ParseError::unknown(what, name, known)),
                None => Ok(()),
            }
        })
    }

    pub fn selects_lens(&self, id: &str) -> bool {
        let Lenses { only, skip, .. } = &self.lenses;
        (only.is_empty() || is_listed(only, id)) && !is_listed(skip, id)
    }

    pub fn ignores_path(&self, path: &str) -> bool {
        self.ignore.paths.matches(path)
    }

    /// Keeps from a model what another version of the file ignores. Checks still read it.
    pub fn withhold_as(&mut self, other_version: &[u8]) {
        self.withheld.extend(globs::ignored_paths(other_version));
    }

    pub fn keeps_from_model(&self, path: &str) -> bool {
        self.ignores_path(path) || self.withheld.iter().any(|globs| globs.matches(path))
    }

    pub fn keeps_any_from_model(&self) -> bool {
        !self.ignore.paths.is_empty() || !self.withheld.is_empty()
    }

    pub fn ignores_rule(&self, id: &str, path: Option<&str>) -> bool {
        let mut for_path = path.into_iter().flat_map(|path| self.for_path(path));
        is_listed(&self.ignore.rules, id)
            || for_path.any(|paths| is_listed(&paths.ignore_rules, id))
    }

    pub fn instructions_for<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        self.for_path(path).filter_map(|paths| paths.instructions.as_deref())
    }

    fn for_path<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a ForPaths> {
        self.paths.iter().filter(move |paths| paths.globs.matches(path))
    }
}

fn is_listed(list: &Names, name: &str) -> bool {
    list.iter().any(|listed| listed.get_ref().eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings, String> {
        let known = KnownIds { lenses: vec!["bugs", "craft"], rules: vec!["conflict-marker"] };
        Settings::parse(text.as_bytes(), FILE_NAME, &known).map_err(|error| error.to_string())
    }

    #[test]
    fn mistakes_are_named_with_their_line_and_the_nearest_name() {
        let errors = [
            "\n[thresholds]\nconfidense = 70",
            "[lenses]\nskip = [\n  \"bug\",\n]",
            "[[paths]]\nmatch = [\"a\"]\nignore_rules = [\"conflict_marker\"]",
            "model = \"openai/gpt\"",
            "[thresholds]\nconfidence = 180",
            "[ignore]\npaths = [\"a[\"]",
            "version = 2\nnew_key = true",
            "language = ",
            "thresholds.batch_tokens = 0",
            "ignore.paths = ['docs/', '!docs/api.md']",
        ]
        .map(|text| parse(text).unwrap_err());
        insta::assert_snapshot!(errors.join("\n"));
    }

    #[test]
    fn paths_match_as_in_gitignore() {
        let settings = parse("ignore.paths = ['*.gen.ts', 'build/', '/docs/*.md']").unwrap();
        for path in ["a.gen.ts", "web/a.gen.ts", "build/a", "web/build/b/c", "docs/a.md"] {
            assert!(settings.ignores_path(path), "{path}");
        }
        for path in ["a.ts", "builder/a", "docs/deep/a.md", "web/docs/a.md"] {
            assert!(!settings.ignores_path(path), "{path}");
        }
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let settings = parse("\u{feff}[lenses]\r\nskip = [\"craft\"]").unwrap();
        assert!(settings.selects_lens("bugs") && !settings.selects_lens("craft"));
    }
}
