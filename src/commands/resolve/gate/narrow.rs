//! Tells a gate that was narrowed to some of its tests from any other command.

use super::Gate;

/// Options that pick tests or change what is printed, in the usual runners.
const OPTIONS: &str = "-- -k -t -g -q -v -x -run -count --run --test --tests --lib --bin --doc \
    --package --exact --nocapture --quiet --verbose --grep --filter --testNamePattern \
    --test-name-pattern";

/// After these, another word is something more to build, fetch or remove.
const WIDENED_BY_WORDS: &str = "make gmake just rake task tox nox gradle gradlew mvn mvnw \
    install ci add rm cp mv tee git curl wget";

impl Gate {
    /// Whether `command` is this gate or one simple command of it, with at most narrowing added.
    pub fn allows(&self, command: &str) -> bool {
        let parts = self.command.split("&&").flat_map(|part| part.split("||"));
        let parts: Vec<_> = parts.flat_map(|part| part.split([';', '\n'])).map(str::trim).collect();
        let simple = parts.iter().filter(|part| words(part).is_some()).map(|&part| (part, part));
        // What follows the whole gate goes to its last command.
        let whole = parts.last().map(|&last| (self.command.as_str(), last));
        simple.chain(whole).any(|(start, last)| match command.strip_prefix(start) {
            Some("") => true,
            Some(added) => added.starts_with(' ') && narrows(last, added).unwrap_or(false),
            None => false,
        })
    }
}

fn narrows(command: &str, added: &str) -> Option<bool> {
    let (command, added) = (words(command)?, words(added)?);
    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let is_inside = |word: &str| {
        !word.starts_with('/') && !word.contains('=') && word.split('/').all(|part| part != "..")
    };
    let is_cargo = command.first()? == "cargo";
    let is_narrowing = |word: &String| match word.split_once('=').unwrap_or((word, "")) {
        // Pytest's `-p` loads a plugin.
        ("-p", value) => is_cargo && is_inside(value),
        (option, value) if option.starts_with('-') => is_in(OPTIONS, option) && is_inside(value),
        _ => is_inside(word),
    };
    let mut names = command.iter().filter_map(|word| word.rsplit('/').next());
    Some(!names.any(|name| is_in(WIDENED_BY_WORDS, name)) && added.iter().all(is_narrowing))
}

/// `None` if the line is empty, or the shell would do more with it than split it into words.
fn words(line: &str) -> Option<Vec<String>> {
    let is_plain = |c: char| c.is_alphanumeric() || " _-./:=,+^$[]'\"".contains(c);
    // A `$` may only end a pattern.
    let expands = |word: &String| word.strip_suffix('$').unwrap_or(word).contains('$');
    let words = shlex::split(line).filter(|_| line.chars().all(is_plain))?;
    (!words.is_empty() && !words.iter().any(expands)).then_some(words)
}
