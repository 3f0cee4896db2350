//! What a project's own pages say of its domain model.

use crate::checks::words_of;
use crate::repo::change::Text;
use crate::repo::git::{self, Tree};

const PAGES: [&str; 8] = [
    "README.md",
    "ARCHITECTURE.md",
    "CONTRIBUTING.md",
    "AGENTS.md",
    "CLAUDE.md",
    ".github/copilot-instructions.md",
    "docs/architecture.md",
    "docs/ARCHITECTURE.md",
];
const STYLES: [&str; 7] = [
    "domain-driven",
    "domain driven",
    "aggregate root",
    "clean architecture",
    "hexagonal architecture",
    "onion architecture",
    "ports and adapters",
];
const DIVISIONS: [&str; 2] = ["bounded context", "modular monolith"];
const MODEL: [&str; 3] = ["domain model", "domain layer", "domain logic"];

#[derive(Default)]
pub struct ProjectClaims {
    /// It names a style of design that has a domain model.
    pub has_model: bool,
    pub has_contexts: bool,
    /// What stands in backticks in a sentence about the model.
    folders: Vec<String>,
}

impl ProjectClaims {
    pub fn read(policy: &Tree) -> Result<Self, git::Error> {
        let mut claims = Self::default();
        for page in policy.read_all(&PAGES)?.into_iter().filter_map(|it| Text::decode(&it?)) {
            claims.take(page.raw());
        }
        Ok(claims)
    }

    fn take(&mut self, page: &str) {
        let lower = page.to_ascii_lowercase();
        let says = |text: &str, phrases: &[&str]| phrases.iter().any(|it| text.contains(it));
        // Alone, `DDD` is also the day of the year in a date's format.
        let says_ddd = lower.contains("domain") && words_of(page).any(|word| word == "DDD");
        self.has_contexts |= says(&lower, &DIVISIONS);
        self.has_model |= self.has_contexts || says_ddd || says(&lower, &STYLES);
        if says(&lower, &MODEL) {
            let sentences = page.lines().flat_map(|line| line.split(". "));
            let about_it = sentences.filter(|it| says(&it.to_ascii_lowercase(), &MODEL));
            let quoted = about_it.flat_map(|it| it.split('`').skip(1).step_by(2));
            let folders = quoted.map(|it| it.trim_start_matches("./").trim_matches(['/', '*']));
            self.folders.extend(folders.map(str::to_owned));
        }
    }

    /// The folder of the model that `path` is said to be in.
    pub fn folder_with<'p>(&self, path: &'p str) -> Option<&'p str> {
        let holds = |it: &&String| path.strip_prefix(*it).is_some_and(|rest| rest.starts_with('/'));
        path.get(..self.folders.iter().find(holds)?.len())
    }
}
