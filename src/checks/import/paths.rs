//! Which file of the repository a tool means, though it ran in another folder or on another machine.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use crate::repo::change::file_name;

pub struct Paths<'a> {
    by_name: HashMap<&'a str, Vec<&'a str>>,
    /// The work tree, with its last slash.
    root: Option<String>,
}

/// One way to read a reported path: without the folder `cut`, and under the folder `added`.
struct Interpretation<'r, 'a> {
    cut: &'r str,
    added: &'a str,
    path: &'a str,
}

impl<'a> Paths<'a> {
    pub fn new(paths: &'a [String], root: Option<&str>) -> Self {
        let by_name = paths.iter().map(String::as_str).into_group_map_by(|path| file_name(path));
        Self { by_name, root: root.map(|root| format!("{}/", normalised(root))) }
    }

    /// The file that each path of one report means. A tool ran in one checkout, so the reading
    /// that explains the most paths holds for all. One that stays ambiguous has no entry.
    pub fn resolve<'r>(
        &self,
        reported: impl Iterator<Item = &'r str>,
    ) -> HashMap<&'r str, &'a str> {
        let reported = reported.unique().map(|it| (it, self.relative(it))).collect_vec();
        let fits = reported.iter().map(|(_, path)| self.fits(path)).collect_vec();
        let cuts = fits.iter().flat_map(|fits| fits.iter().map(|it| it.cut).unique()).counts();
        let cuts = cuts.into_iter().filter(|(cut, _)| !cut.is_empty());
        let cut = cuts.max_by_key(|&(cut, votes)| (votes, Reverse((cut.len(), cut))));
        let is_possible =
            |it: &&Interpretation| it.cut.is_empty() || cut.is_some_and(|(cut, _)| cut == it.cut);
        let votes = fits.iter().flatten().filter(is_possible).counts_by(|it| (it.cut, it.added));

        let choices = reported.iter().zip(&fits).filter_map(|((reported, _), fits)| {
            let rank = |it: &&Interpretation| {
                (it.cut.is_empty(), votes.get(&(it.cut, it.added)).copied(), it.added.is_empty())
            };
            let best = fits.iter().filter(is_possible).max_set_by_key(rank);
            Some((*reported, best.into_iter().exactly_one().ok()?.path))
        });
        choices.collect()
    }

    fn relative(&self, reported: &str) -> String {
        let path = normalised(reported);
        let inside = self.root.as_ref().and_then(|root| path.strip_prefix(root));
        inside.unwrap_or(&path).to_owned()
    }

    fn fits<'r>(&self, reported: &'r str) -> Vec<Interpretation<'r, 'a>> {
        let fit = |&path: &&'a str| {
            let shared = path.rsplit('/').zip(reported.rsplit('/')).take_while(|(a, b)| a == b);
            let shared = shared.map(|(part, _)| part).collect_vec();
            let bytes = shared.iter().map(|part| part.len() + 1).sum::<usize>().checked_sub(1)?;
            let (cut, added) = (&reported[..reported.len() - bytes], &path[..path.len() - bytes]);
            // A checkout elsewhere, or a Go module's name. `build/index.js` is not `index.js`.
            let start = cut.split('/').next().unwrap_or_default();
            let is_checkout =
                start.is_empty() || start.trim_start_matches('.').contains(['.', ':']);
            let is_foreign = cut.contains("node_modules/");
            let is_plausible =
                cut.is_empty() || shared.len() > 1 || (added.is_empty() && is_checkout);
            (is_plausible && !is_foreign).then_some(Interpretation { cut, added, path })
        };
        self.by_name.get(file_name(reported)).into_iter().flatten().filter_map(fit).collect()
    }
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\'])
        || path.split(['/', '\\']).next().is_some_and(|it| it.ends_with(':'))
}

/// With forward slashes, and without `.` and `..`.
fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let start = if path.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{start}{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_is_read_from_the_one_place_that_explains_it() {
        let repository =
            ["index.js", "api/src/a.js", "web/src/a.js", "web/src/b.js", "src/pkg/core.py"];
        let repository = repository.map(String::from);
        let paths = Paths::new(&repository, Some("/here/repo"));
        for (reported, meant) in [
            ("./index.js /here/repo/web/src/a.js", "index.js web/src/a.js"),
            (r"D:\a\repo\web\src\a.js D:\a\repo\index.js", "web/src/a.js index.js"),
            ("/ci/web/src/b.js /ci/index.js /usr/lib/index.js", "web/src/b.js index.js -"),
            ("example.com/team/repo/index.js", "index.js"),
            ("src/a.js src/b.js ../index.js", "web/src/a.js web/src/b.js index.js"),
            ("src/a.js", "-"),
            (".tox/site-packages/pkg/core.py", "src/pkg/core.py"),
            ("build/index.js /here/repo/dist/index.js /ci/node_modules/x/index.js", "- - -"),
        ] {
            let found = paths.resolve(reported.split(' '));
            let found = reported.split(' ').map(|it| found.get(it).unwrap_or(&"-")).join(" ");
            assert_eq!(found, meant, "{reported}");
        }
    }
}
