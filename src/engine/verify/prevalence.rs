//! Whether a convention that a model cites is one that similar files keep.

use itertools::Itertools;

use crate::finding::{Finding, Kind, Prevalence};
use crate::repo::change::{Change, Role};
use crate::repo::code::Code;

const SAMPLE: usize = 10;
/// Fewer files than this show no habit either way.
const MIN_SAMPLE: usize = 3;

/// `None` unless the finding rests on a convention that can be searched for, in enough files.
pub fn prevalence(finding: &Finding, change: &Change, code: &Code) -> Option<Prevalence> {
    let marker = finding.marker.as_ref().filter(|_| finding.rule.kind == Kind::Convention)?;
    let unchanged = code.paths().ok()?.iter().filter(|path| change.file(path).is_none());
    let sample = siblings(finding.path()?, unchanged.map(String::as_str));
    let texts = code.read_all(&sample).ok()?.into_iter().flatten().collect_vec();
    let following = texts.iter().filter(|text| text.raw().contains(marker.as_str())).count();
    (texts.len() >= MIN_SAMPLE).then_some(Prevalence { following, sampled: texts.len() })
}

/// Files of the same kind in the same folder, or in its twin in another module: one whose path
/// differs in one folder other than the last. The nearest come first.
fn siblings<'a>(path: &str, paths: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let parts = |path: &str| {
        let mut folders = path.split('/').map(str::to_owned).collect_vec();
        let name = folders.pop().unwrap_or_default();
        (folders, name.rsplit('.').next().unwrap_or_default().to_owned())
    };
    let ((folders, extension), role) = (parts(path), Role::of(path));
    let distance = |other: &str| {
        let (others, other_extension) = parts(other);
        let differing = folders.iter().zip(&others).filter(|(a, b)| a != b).count();
        let is_alike = others.len() == folders.len() && others.last() == folders.last();
        (is_alike && differing <= 1 && other_extension == extension && Role::of(other) == role)
            .then_some(differing)
    };
    let alike = paths.filter_map(|other| Some((distance(other)?, other)));
    alike.sorted().take(SAMPLE).map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn siblings_are_neighbours_then_twins_in_other_modules() {
        let paths = [
            "src/billing/domain/Invoice.php",
            "src/billing/http/Controller.php",
            "src/orders/domain/Line.php",
            "src/orders/domain/LineTest.php",
            "src/orders/domain/notes.md",
        ];
        assert_eq!(
            super::siblings("src/orders/domain/Order.php", paths.into_iter()),
            ["src/orders/domain/Line.php", "src/billing/domain/Invoice.php"]
        );
    }
}
