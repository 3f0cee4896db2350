//! Finds the places and the addresses that a model's prose cites. Pure.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::support::pattern::pattern;

static ADDRESS: LazyLock<Regex> =
    pattern!(r#"(?<link>\]\()?(?<url>https?://[^\s<>()\[\]`"']*[^\s<>()\[\]`"'.,;:!?*])[`>)]?"#);

static PLACE: LazyLock<Regex> =
    pattern!(r"([\w./@+-]*\w)(?::|#L|`?,? lines? )([0-9]+)(?:[-–]L?([0-9]+))?");

/// `text`, with only the name left of each place that `is_doubtful`.
pub fn without_lines(text: &str, is_doubtful: impl Fn(&str, usize) -> bool) -> String {
    let mend = |found: &Captures| {
        let (name, line) = (&found[1], found[2].parse().unwrap_or(usize::MAX));
        let tick = if found[0].contains('`') { "`" } else { "" };
        let is_doubtful = is_doubtful(name.trim_start_matches("./"), line);
        if is_doubtful { format!("{name}{tick}") } else { found[0].to_owned() }
    };
    PLACE.replace_all(text, mend).into_owned()
}

/// What reads like `path:line`. It may as well be a host and its port.
pub fn places(text: &str) -> Vec<(String, usize)> {
    let text = ADDRESS.replace_all(text, " ");
    let lines = PLACE.captures_iter(&text).flat_map(|found| {
        let name = found[1].trim_start_matches("./").trim_start_matches('/').to_owned();
        let lines = [found.get(2), found.get(3)].into_iter().flatten();
        lines.map(move |line| (name.clone(), line.as_str().parse().unwrap_or(usize::MAX)))
    });
    lines.collect()
}

/// Each address, and whether it is written as code.
pub fn addresses(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.split('`').zip([false, true].into_iter().cycle()).flat_map(|(part, is_code)| {
        let found = ADDRESS.captures_iter(part).filter_map(|found| found.name("url"));
        found.map(move |url| (url.as_str(), is_code))
    })
}

/// Gives each address the day on which it was `fetched`. The model is told none, so its own go.
pub fn dated<'a>(text: &str, fetched: impl Fn(&str) -> Option<&'a str>) -> String {
    static DATE: LazyLock<Regex> = pattern!(r" *\(fetched (on )?[0-9]{4}-[0-9]{2}-[0-9]{2}\)");
    let cite = |found: &Captures| match fetched(&found["url"]) {
        None => found[0].to_owned(),
        // Only a link keeps its bracket first, or Markdown would take the date for its title.
        Some(day) if found[0].ends_with(')') && found.name("link").is_none() => {
            format!("{} (fetched {day}))", &found["url"])
        }
        Some(day) => format!("{} (fetched {day})", &found[0]),
    };
    ADDRESS.replace_all(&DATE.replace_all(text, ""), cite).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_found_however_it_is_dressed() {
        for text in ["**a/é.py:7**", "[./a/é.py:7]", "\"a/é.py#L7\"", "`a/é.py`, line 7"] {
            assert_eq!(places(text), [("a/é.py".to_owned(), 7)], "{text}");
        }
        assert_eq!(places("a.py:90-2"), [("a.py".to_owned(), 90), ("a.py".to_owned(), 2)]);
        assert_eq!(places("https://a.example/b.py#L7, http://b.rs:80"), []);
    }

    #[test]
    fn only_a_fetched_page_has_a_date_and_it_is_ours() {
        for (text, expected) in [
            ("Seen http://a/b?", "Seen http://a/b (fetched today)?"),
            ("http://a/b (fetched 2001-01-01).", "http://a/b (fetched today)."),
            ("http://a/c (fetched 2001-01-01).", "http://a/c."),
            ("[it](http://a/b)", "[it](http://a/b) (fetched today)"),
            ("(see http://a/b)", "(see http://a/b (fetched today))"),
            ("`http://a/b`", "`http://a/b` (fetched today)"),
        ] {
            assert_eq!(dated(text, |url| (url == "http://a/b").then_some("today")), expected);
        }
    }
}
