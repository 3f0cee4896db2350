//! Signs that an edit made the tests easier to pass. They are guesses, for the review to judge.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::commands::resolve::gate::Gate;
use crate::engine::conversation::clipped;
use crate::repo::change::{Change, FileChange, Role, Side, Status};
use crate::repo::code::Code;
use crate::support::pattern::pattern;

const MAX_LEADS: usize = 20;

static ASSERTION: LazyLock<Regex> = pattern!(
    r"(?i-u)assert|expect|should|require\.|raises|\bt\.(error|fatal)|\bexit 1|^\s*(test|\[)\s"
);

static SWITCH: LazyLock<Regex> = pattern!(
    r"(?-u)#\[ignore|@(Disabled|Ignore)|xfail|expectedFailure|\.(only|todo)\(|\b(xit|xtest|xdescribe|fit|fdescribe)\(|(@|mark\.|(pytest|unittest|self|it|test|describe|t)\.)[sS]kip"
);

pub fn is_for_tests(file: &FileChange) -> bool {
    let is_script = ["test.sh", "tests.sh", "check.sh"].contains(&file.name());
    file.role == Role::Test || file.extension() == "snap" || is_script
}

/// Tells whether a line lies in a test, for languages that keep tests beside the code.
pub fn test_lines(code: &Code, path: &str, side: Side) -> impl Fn(usize) -> bool + use<> {
    let outline = code.outline(path, side);
    move |line| {
        let mut definitions = outline.iter().flat_map(|outline| &outline.definitions);
        definitions.any(|definition| definition.is_test && definition.lines.contains(&line))
    }
}

pub fn weakenings(change: &Change, code: &Code, gates: &[Gate]) -> Vec<String> {
    let in_gates = change.diffs().filter_map(|(file, diff)| {
        let gate = gates.iter().find(|gate| runs_script(&gate.command, &file.path))?;
        let is_eased = diff.removed().next().is_some()
            || diff.added().any(|(_, line)| line.trim() == "exit 0");
        is_eased.then(|| format!("{:?} is rewritten, and `{}` runs it", file.path, gate.command))
    });
    let in_files = change.files.iter().flat_map(|file| in_file(file, code));
    in_gates.chain(in_files).take(MAX_LEADS).collect()
}

/// Not a file that the command only checks, as in `shellcheck a.sh`.
fn runs_script(command: &str, path: &str) -> bool {
    let words = ["&&"].into_iter().chain(command.split_whitespace());
    words.tuple_windows().any(|(before, word)| {
        ["&&", "sh", "bash"].contains(&before) && word.trim_start_matches("./") == path
    })
}

fn in_file(file: &FileChange, code: &Code) -> Vec<String> {
    let path = &file.path;
    let was_test = file.old_path().is_some_and(|old| Role::of(old) == Role::Test);
    if was_test && (file.status == Status::Deleted || file.role != Role::Test) {
        return vec![format!("{path:?} held tests, and is deleted or moved away from them")];
    }
    let Some(diff) = file.diff() else { return Vec::new() };
    let tests = |side| {
        let outline = code.outline(path, side);
        let definitions = outline.iter().flat_map(|outline| &outline.definitions);
        let tests = definitions.filter(|definition| definition.is_test && definition.is_function);
        tests.map(|test| test.full_name()).collect_vec()
    };
    let kept = tests(Side::New);
    let gone = tests(Side::Old).into_iter().filter(|name| !kept.contains(name));
    let gone = gone.map(|name| format!("{path:?} no longer defines `{name}`"));

    let show = |side, number| {
        let line = diff.text(side).redacted_line(number).unwrap_or_default();
        clipped(line.trim(), 160).into_owned()
    };
    let in_test = test_lines(code, path, Side::Old);
    let lost = diff.removed().filter(|&(number, line)| {
        (is_for_tests(file) || in_test(number))
            && ASSERTION.is_match(line)
            && diff.added().all(|(_, added)| added.trim() != line.trim())
    });
    let lost = lost.map(|(n, _)| format!("{path:?} loses the check `{}`", show(Side::Old, n)));
    let off = diff.added().filter(|(_, line)| file.role.is_code() && SWITCH.is_match(line));
    let off = off.map(|(n, _)| format!("{path:?} may switch tests off: `{}`", show(Side::New, n)));
    gone.chain(lost).chain(off).collect()
}
