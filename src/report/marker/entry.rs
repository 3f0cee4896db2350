//! The pair of hidden lines around a finding's entry in the panel's comment.
//!
//! A marker has no room for explanations. These let a later run take the entry as it stands.

use super::encoding::END;

pub(super) const ENTRY_START: &str = "<!-- peerage:finding ";
const VERSION: &str = "v1";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The finding's line, in the head that it was raised on.
    pub line: Option<usize>,
    /// Markdown, as people see it.
    pub text: String,
}

impl Entry {
    pub fn enclosed(&self, id: &str) -> String {
        let line = self.line.map(|line| format!(" {line}")).unwrap_or_default();
        format!("{ENTRY_START}{VERSION} {id}{line}{END}\n{}\n{ENTRY_START}end{END}", self.text)
    }

    /// The entry of the finding `id` in a comment. One from a later release counts as none.
    pub fn find(comment: &str, id: &str) -> Option<Self> {
        fn tag(line: &str) -> Option<&str> {
            line.trim_end().strip_prefix(ENTRY_START)?.strip_suffix(END)
        }
        let mut lines = comment.lines();
        let line = lines.find_map(|line| {
            let mut words = tag(line)?.split(' ');
            let is_it = (words.next(), words.next()) == (Some(VERSION), Some(id));
            is_it.then(|| words.next().and_then(|number| number.parse().ok()))
        })?;
        let mut text = Vec::new();
        for next in lines {
            match tag(next) {
                None => text.push(next),
                Some(tag) => return (tag == "end").then(|| Self { line, text: text.join("\n") }),
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_found_by_its_whole_id_and_only_with_both_of_its_lines() {
        let one = Entry { line: Some(7), text: "- One\n\n  More".into() };
        let two = Entry { line: None, text: "- Two".into() };
        let comment = format!("Top\n\n{}\n\n{}\n\nEnd", one.enclosed("ab"), two.enclosed("a"));
        let in_a_browser = comment.replace('\n', "\r\n");
        assert_eq!(
            ["ab", "a", "b"].map(|id| Entry::find(&in_a_browser, id)),
            [Some(one), Some(two), None]
        );
        assert_eq!(
            Entry::find(&comment.replacen("<!-- peerage:finding end -->", "", 1), "ab"),
            None
        );
    }
}
