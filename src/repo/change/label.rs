//! What was compared, in words.

use crate::repo::git::Oid;
use crate::support::redact::Redacted;

/// `main...topic`, `commit 1a2b3c4d5`, `uncommitted changes`.
#[derive(Clone, Debug, Default)]
pub struct Label {
    full: Redacted,
    short: Redacted,
    /// The commits that it names by their ids.
    commits: Vec<Oid>,
}

impl Label {
    pub fn words(words: impl Into<Redacted>) -> Self {
        let words = words.into();
        Self { full: words.clone(), short: words, commits: Vec::new() }
    }

    pub fn commit(id: &Oid) -> Self {
        Self { commits: vec![id.clone()], ..Self::words(format!("commit {}", id.short())) }
    }

    /// Each end is a revision as the user wrote it, with the commit that it stands for.
    pub fn range(base: (&str, &Oid), head: (&str, &Oid)) -> Self {
        let ((base, base_id), (head, head_id)) = (base, head);
        let ids = [base_id, head_id];
        let shortened = |end: &str| {
            ids.iter().fold(end.to_owned(), |end, id| end.replace(id.as_str(), id.short()))
        };
        let is_named = |id: &&Oid| base.contains(id.short()) || head.contains(id.short());
        Self {
            full: format!("{base}...{head}").into(),
            short: format!("{}...{}", shortened(base), shortened(head)).into(),
            commits: ids.into_iter().filter(is_named).cloned().collect(),
        }
    }

    pub fn and_uncommitted(self) -> Self {
        let extended = |words: Redacted| format!("{words} and uncommitted changes").into();
        Self { full: extended(self.full), short: extended(self.short), commits: self.commits }
    }

    /// With revisions as they were written. Stored answers and reviews are found by this.
    pub fn full(&self) -> &str {
        &self.full
    }

    /// With ids shortened, for people to read.
    pub fn short(&self) -> &str {
        &self.short
    }

    pub fn names(&self, commit: &Oid) -> bool {
        self.commits.contains(commit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_names_only_the_commits_that_were_given_by_id() {
        let [base, head] = ["a1", "b2"].map(|pair| Oid::parse(&pair.repeat(20)).unwrap());
        let label = Label::range(("main", &base), (head.as_str(), &head)).and_uncommitted();
        assert_eq!(label.short(), "main...b2b2b2b2b and uncommitted changes");
        assert!(label.names(&head) && !label.names(&base));
    }
}
