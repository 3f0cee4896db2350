//! Holds a replacement to the indentation of the lines that it replaces.

use itertools::Itertools;

/// `code`, with the indentation that all its lines share if it was left out, as it often is. `None` if
/// indentation is lost in a way that cannot be undone for sure.
pub fn restore(old: &[&str], code: &str) -> Option<String> {
    let (was, is) = (written(old.iter().copied()), written(code.lines()));
    let (first, least) = (indent_of(is.first()?), narrowest(&is));
    let Some(wanted) = was.first().map(|line| indent_of(line)) else {
        return Some(code.to_owned());
    };
    if is_flattened(&was, &is) {
        return None;
    } else if first.is_empty() && !wanted.is_empty() {
        // Else only the first line may lack it, or some lines may be meant to.
        let do_all_lack_it = narrowest(&was) == wanted
            && (is.len() == 1 || is.iter().skip(1).any(|line| indent_of(line).is_empty()));
        let indent = |line: &str| format!("{}{line}", if line.is_empty() { "" } else { wanted });
        return do_all_lack_it.then(|| code.lines().map(indent).join("\n"));
    }
    let is_only_moved = was.iter().map(|line| line.trim()).eq(is.iter().map(|line| line.trim()))
        && !(wanted.starts_with('\t') && first.starts_with(' '));
    // What is put before the end of a block stands deeper than that end.
    let starts_right = first == wanted || first.starts_with(wanted) && least == narrowest(&was);
    let stays_inside = is.iter().all(|line| line.starts_with(narrowest(&was)));
    (is_only_moved || starts_right && stays_inside).then(|| code.to_owned())
}

pub fn indent_of(line: &str) -> &str {
    line.strip_suffix(line.trim_start()).unwrap_or_default()
}

fn written<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    lines.filter(|line| !line.trim().is_empty()).collect()
}

fn narrowest<'a>(lines: &[&'a str]) -> &'a str {
    lines.iter().map(|line| indent_of(line)).min_by_key(|it| it.len()).unwrap_or_default()
}

/// Whether all lines stand alike, though one opens a block or the same lines did not.
fn is_flattened(old: &[&str], new: &[&str]) -> bool {
    let is_flat = |lines: &[&str]| lines.iter().map(|line| indent_of(line)).all_equal();
    let opens = |lines: &[&str]| {
        lines.iter().map(|line| line.trim()).tuple_windows().any(|(line, next)| {
            let is_opener = [":", "{", " do", " then"].iter().any(|end| line.ends_with(end));
            let is_outdented = ["}", "- ", "case ", "```"].iter().any(|it| next.starts_with(it));
            is_opener && !is_outdented && !line.starts_with(['#', '/', '*'])
        })
    };
    let was_deeper = !is_flat(old) && old.len() == new.len();
    is_flat(new) && (was_deeper || opens(new) && !(is_flat(old) && opens(old)))
}
