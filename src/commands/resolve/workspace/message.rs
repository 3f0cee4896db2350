//! The messages of our commits.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::repo::git::{Error, Git, Oid};
use crate::report::render::printable;
use crate::support::redact::{Redacted, without_personal_data};

const TRAILER: &str = "Peerage-Item";
const MAX_SUBJECT: usize = 72;

/// What a forge or a CI system would act on, and how to say the same harmlessly.
const TRIGGERS: [(&str, &str); 6] = [
    (r"\B@+(\w)", "$1"),
    (
        r"(?i)\b((?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)\b[\s:]*)((?:issues? +)?(?:[\w./-]*#\d+|gh-\d+|https?://\S+/(?:issues|pull|work_items)/\d+))",
        "$1(see $2)",
    ),
    // A key of Jira's. It may as well be `UTF-8`, so the words must still read the same.
    (
        r"\b((?i:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?):? +)([A-Z][A-Z0-9_]+-\d[\w-]*)",
        "$1`$2`",
    ),
    (r"(?i)\[+((?:skip|no)[ _-]\w+|\w+[ _-]skip)\]+", "($1)"),
    (r"\*{3,}(NO_CI)\*{3,}", "($1)"),
    (r"(?im)^[ \t]*(skip-checks|[a-z-]+-by|peerage-item)[ :]*:", "($1)"),
];

pub fn compose(item: &str, subject: &str, body: &str) -> String {
    let subject = neutralized(&subject.split_whitespace().join(" "));
    let subject = match subject.trim() {
        "" => "Address review feedback".to_owned(),
        subject => shortened(subject),
    };
    let trailer = format!("{TRAILER}: {}\n", item.split_whitespace().join(" "));
    // A forge reads on from the subject's last word into the body.
    format!("{}\n\n{trailer}", neutralized(&format!("{subject}\n\n{}", body.trim())).trim_end())
}

/// The items that our commits in `base..tip` are for, oldest first.
pub fn items_in(git: &Git, base: &Oid, tip: &Oid) -> Result<Vec<(String, Oid)>, Error> {
    let format =
        format!("--format=%H%x00%(trailers:key={TRAILER},valueonly,unfold,separator=%x00)");
    let args = [
        "rev-list",
        "--no-commit-header",
        "--topo-order",
        "--reverse",
        &format,
        &format!("{base}..{tip}"),
        "--",
    ];
    let listing = git.call_with(&["trailer.separators=:"], args).text()?;
    let commits = listing.lines().filter_map(|line| {
        let (id, items) = line.split_once('\0')?;
        let commit = Oid::parse(id)?;
        Some(items.split_terminator('\0').map(move |item| (item.to_owned(), commit.clone())))
    });
    Ok(commits.flatten().collect())
}

fn neutralized(text: &str) -> String {
    static PATTERNS: LazyLock<[(Regex, &str); 6]> = LazyLock::new(|| {
        TRIGGERS.map(|(pattern, replacement)| {
            (Regex::new(pattern).expect("the pattern is valid"), replacement)
        })
    });
    let text = without_personal_data(&printable(&Redacted::from(text)));
    PATTERNS.iter().fold(text, |text, (trigger, replacement)| {
        trigger.replace_all(&text, *replacement).into_owned()
    })
}

fn shortened(subject: &str) -> String {
    if subject.chars().count() <= MAX_SUBJECT {
        return subject.to_owned();
    }
    let start: String = subject.chars().take(MAX_SUBJECT - 1).collect();
    format!("{}…", start.rsplit_once(' ').map_or(&*start, |(words, _)| words))
}

#[cfg(test)]
mod tests {
    use testkit::foreign;

    use super::*;

    #[test]
    fn no_phrase_closes_an_issue_on_gitlab() {
        let message = super::compose("item", "Implement #12", "Fixes issue #3, closing a/b/c#4.");
        assert!(
            message
                .starts_with("Implement (see #12)\n\nFixes (see issue #3), closing (see a/b/c#4)."),
            "{message}"
        );
        let message = super::compose("item", "Fix UTF-16LE decoding", "Closes SHOP-12.");
        assert!(message.starts_with("Fix `UTF-16LE` decoding\n\nCloses `SHOP-12`."), "{message}");
    }

    #[test]
    fn no_text_makes_a_message_that_a_forge_or_ci_acts_on() {
        let active =
            r"(?im)\B@\w|\b(fixes|closes)[\s:]*(o/r#1|#1|gh-1)|\[skip ci\]|^signed-off-by:";
        let active = Regex::new(active).unwrap();
        for seed in 0..3000 {
            let message = compose("1", &foreign::text(seed), &foreign::text(seed + 3000));
            foreign::assert_printable(&message);
            assert!(!active.is_match(&message), "{message:?}");
            let trailers = message.lines().filter(|line| line.starts_with("Peerage-Item:"));
            assert!(trailers.eq(["Peerage-Item: 1"]), "{message:?}");
            assert_eq!(message.lines().nth(1), Some(""));
        }
    }
}
