//! The fields between two `---` lines at the top of a rule file.
//!
//! They look like YAML, but Cursor writes `globs: *.ts, *.tsx`, which no YAML parser takes.

#[derive(Default)]
pub struct Fields<'a>(&'a str);

/// The fields, and the text after them.
pub fn split(text: &str) -> (Fields<'_>, &str) {
    let is_fence = |line: &str| line.trim_end() == "---";
    let parts = text.trim_start().split_once('\n').filter(|(first, _)| is_fence(first));
    let parts = parts.and_then(|(_, rest)| {
        let lines = rest.split_inclusive('\n').take_while(|line| !is_fence(line));
        let (fields, rest) = rest.split_at_checked(lines.map(str::len).sum())?;
        let body = rest.split_once('\n').map_or("", |(_, body)| body);
        (!rest.is_empty()).then_some((Fields(fields), body))
    });
    parts.unwrap_or((Fields::default(), text))
}

impl<'a> Fields<'a> {
    /// A field's items, whether they stand between commas, in brackets or on lines of their own.
    pub fn list(&self, key: &str) -> Vec<&'a str> {
        let mut lines = self.0.lines();
        let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'));
        let more = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
        let lines = first.into_iter().chain(more.map(|it| it.trim().trim_start_matches("- ")));
        let lines = lines.map(|line| line.split(" #").next().unwrap_or(line).trim());
        let items = lines.filter(|line| !line.starts_with('#')).flat_map(items);
        items.filter(|item| !matches!(*item, "" | "|" | "|-" | ">" | ">-" | "~" | "null")).collect()
    }
}

/// The commas of `*.{ts,tsx}` divide nothing, and the brackets of `*.[ch]` close no list.
fn items(line: &str) -> impl Iterator<Item = &str> {
    let line = match line.strip_prefix('[') {
        Some(list) => list.strip_suffix(']').unwrap_or(list),
        None if line.contains('[') => line,
        None => line.trim_end_matches(']'),
    };
    let mut depth = 0_usize;
    let parts = line.split(move |it| {
        depth = (depth + usize::from(it == '{')).saturating_sub(usize::from(it == '}'));
        it == ',' && depth == 0
    });
    parts.map(|item| item.trim_matches([' ', '\t', '"', '\'']))
}
