//! Finds and splits names in text, without a grammar.

/// Where `word` stands in `text` without being part of a longer name.
pub fn find_word<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(word).map(|(at, _)| at).filter(move |&at| {
        !text[..at].ends_with(is_in_name) && !text[at + word.len()..].starts_with(is_in_name)
    })
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// `a::Type::name()` is `name`, of `Type`.
pub fn split(name: &str) -> (Option<&str>, &str) {
    let name = name.split(['(', '<']).next().unwrap_or(name);
    let mut parts = name.rsplit(|letter| !is_in_name(letter)).filter(|part| !part.is_empty());
    let last = parts.next().unwrap_or_default();
    (parts.next(), last)
}

/// Whether `word` is in a list that spaces separate.
pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}
