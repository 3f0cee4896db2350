//! The changed lines that, by the coverage reports, no test ran.

use itertools::Itertools;

use crate::checks::text::{FEW, short_list};
use crate::checks::{Context, short_code_list};
use crate::repo::change::FileChange;
use crate::repo::code::is_product;

/// The added lines of one file that a report has a count for.
pub struct Measured<'a> {
    pub path: &'a str,
    runnable: usize,
    not_run: usize,
    /// Such as `3-5` and `9`.
    pub spans: Vec<String>,
}

pub fn facts(context: &Context) -> Vec<String> {
    if context.coverage.is_empty() {
        return Vec::new();
    }
    let files = measured(context);
    let runnable: usize = files.iter().map(|it| it.runnable).sum();
    let ran = runnable - files.iter().map(|it| it.not_run).sum::<usize>();
    let share = match runnable {
        0 => "no changed line is one that a test can run".to_owned(),
        _ => format!("tests ran {ran} of the {runnable} changed lines that can run"),
    };
    let with_gaps = files.iter().filter(|it| it.not_run > 0);
    let places = with_gaps.map(|it| format!("`{}` ({})", it.path, short_list(&it.spans, FEW)));
    let absent = sources(context).filter(|file| !context.coverage.has(&file.path));
    let absent = absent.filter(|file| !context.code.added_code(&file.path).is_empty());
    let lists = [
        ("no test ran", short_list(places, FEW)),
        ("not measured:", short_code_list(absent.map(|file| &file.path), FEW)),
    ];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    [share].into_iter().chain(lists.map(|(label, list)| format!("{label} {list}"))).collect()
}

fn sources<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a FileChange> {
    context.change.files.iter().filter(|file| is_product(&file.path, file.role))
}

pub fn measured<'a>(context: &Context<'a>) -> Vec<Measured<'a>> {
    let measure = |file: &'a FileChange| {
        let diff = file.diff()?;
        let counted = context.coverage.lines(&file.path);
        let counted = counted.map(|(line, ran)| (line, diff.is_added(line), ran)).collect_vec();
        let added = || counted.iter().filter(|(_, is_added, _)| *is_added);
        // A span goes on over the lines that cannot run, such as comments.
        let runs = counted.chunk_by(|one, next| (one.1, one.2) == (next.1, next.2));
        let spans = runs.filter_map(|run| match *run {
            [(only, true, false)] => Some(only.to_string()),
            [(first, true, false), .., (last, ..)] => Some(format!("{first}-{last}")),
            _ => None,
        });
        let (runnable, not_run) = (added().count(), added().filter(|(.., ran)| !ran).count());
        (runnable > 0).then(|| Measured {
            path: &file.path,
            runnable,
            not_run,
            spans: spans.collect(),
        })
    };
    sources(context).filter_map(measure).collect()
}
