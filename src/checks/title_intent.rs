//! What kind of change a title announces.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Fix,
    Feature,
    /// Nothing that a user would notice: a refactoring, a typo, a release.
    Maintenance,
    Other,
}

impl Intent {
    /// Reads `Fix a crash`, `fix(cli): a crash`, `cli: fix a crash` and `fix/crash` alike.
    pub fn of(title: &str) -> Self {
        const FIX: &str = "fix fixes fixed bugfix hotfix";
        const FEATURE: &str = "feat feature add adds added support allow implement deprecate";
        const MAINTENANCE: &str = "chore refactor refactoring cleanup style ci build test tests doc \
                              docs document deps bump release";
        const MINOR_EDITS: &str = "typo typos spelling lint lints linter linters linting clippy \
                               formatting docstring docstrings documentation typing mypy pyright \
                               annotations";
        let title = title.to_lowercase();
        let parts = title.splitn(2, ':').map(|part| part.split(|it: char| !it.is_alphanumeric()));
        let words = parts.map(|words| words.filter(|word| !word.is_empty()));
        let is_among = |list: &str, word: &str| list.split(' ').any(|it| it == word);
        let leads_with =
            |list| words.clone().flat_map(|it| it.take(1)).any(|it| is_among(list, it));
        if leads_with(MAINTENANCE)
            || words.clone().flatten().any(|word| is_among(MINOR_EDITS, word))
        {
            Self::Maintenance
        } else if leads_with(FIX) {
            Self::Fix
        } else if leads_with(FEATURE) {
            Self::Feature
        } else {
            Self::Other
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_give_intents() {
        for (title, intent) in [
            ("fix(cli): exit with 2", Intent::Fix),
            ("printer: Fix a panic", Intent::Fix),
            ("fix/empty-input", Intent::Fix),
            ("Fix typos", Intent::Maintenance),
            ("ci: fix the cache", Intent::Maintenance),
            ("Add fixed-width output", Intent::Feature),
            ("Add type annotations", Intent::Maintenance),
            ("Extract the parser", Intent::Other),
            ("", Intent::Other),
        ] {
            assert_eq!(Intent::of(title), intent, "{title}");
        }
    }
}
