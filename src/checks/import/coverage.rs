//! LCOV and Cobertura reports.

use std::collections::BTreeMap;

use itertools::Itertools;
use roxmltree::{Document, Node, ParsingOptions};
use serde::Serialize;

use super::paths::{Paths, is_absolute};
use crate::repo::change::Change;
use crate::support::redact::Redacted;

/// For each changed file that was measured, the lines that can run, and whether any test ran them.
#[derive(Debug, Default, Serialize)]
pub struct Coverage(BTreeMap<String, BTreeMap<usize, bool>>);

/// One file of a report.
struct Record {
    /// What the report may mean, the likeliest first.
    paths: Vec<String>,
    lines: Vec<(usize, bool)>,
}

impl Coverage {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn lines(&self, path: &str) -> impl Iterator<Item = (usize, bool)> {
        self.0.get(path).into_iter().flatten().map(|(&line, &ran)| (line, ran))
    }

    /// `None` if none of `lines` was measured.
    pub fn ran_any(&self, path: &str, lines: impl Iterator<Item = usize>) -> Option<bool> {
        let measured = self.0.get(path)?;
        lines.filter_map(|line| measured.get(&line).copied()).max()
    }

    /// Returns the obstacles: what of the report could not be used, and why.
    pub(super) fn add_report(
        &mut self,
        name: &str,
        text: &str,
        paths: &Paths,
        change: &Change,
    ) -> Result<Vec<Redacted>, String> {
        let text = text.trim_start();
        let records = if text.starts_with('<') { cobertura(text)? } else { lcov(text)? };
        let readings = records.iter().map(|it| it.paths.len()).max().unwrap_or_default();
        let resolve = |nth: usize| {
            paths.resolve(records.iter().filter_map(|it| it.paths.get(nth)).map(String::as_str))
        };
        let readings = (0..readings).map(resolve).collect_vec();
        let meant = |record: &Record| {
            record
                .paths
                .iter()
                .zip(&readings)
                .find_map(|(path, meant)| meant.get(path.as_str()).copied())
        };
        let (mut obstacles, mut is_of_use) = (Vec::new(), false);
        for record in &records {
            let Some(path) = meant(record) else { continue };
            let Some(diff) = change.file(path).and_then(|file| file.diff()) else { continue };
            is_of_use = true;
            // Some tools count the empty line after the last.
            if diff.new.is_whole() && record.lines.iter().any(|it| it.0 > diff.new.line_count() + 1)
            {
                let note = format!(
                    "{name} measured a longer version of `{path}`, so that file was left out."
                );
                obstacles.push(note.into());
                continue;
            }
            let lines = self.0.entry(path.to_owned()).or_default();
            for &(line, ran) in &record.lines {
                *lines.entry(line).or_default() |= ran;
            }
        }
        if !is_of_use {
            let why = match records.first().and_then(|it| it.paths.last()) {
                None => "it lists no file".to_owned(),
                Some(_) if records.iter().any(|it| meant(it).is_some()) => {
                    "it covers only others".to_owned()
                }
                Some(path) => {
                    format!("its paths, such as `{path}`, fit no one file of the repository")
                }
            };
            obstacles
                .push(format!("The coverage in {name} matches no changed file: {why}.").into());
        }
        Ok(obstacles)
    }
}

fn lcov(text: &str) -> Result<Vec<Record>, String> {
    let mut records = Vec::new();
    let mut open = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(path) = line.strip_prefix("SF:") {
            records
                .extend(open.replace(Record { paths: vec![path.to_owned()], lines: Vec::new() }));
        } else if let Some(fields) = line.strip_prefix("DA:") {
            let count = fields.split(',').next_tuple().and_then(|(line, hits)| counted(line, hits));
            let (record, count) = (open.as_mut().zip(count)).ok_or_else(|| {
                format!("line {number} is not `DA:LINE,COUNT` in a file's record")
            })?;
            record.lines.push(count);
        } else if line == "end_of_record" {
            records.extend(open.take());
        }
    }
    match open {
        Some(_) => Err("it is cut off before `end_of_record`".to_owned()),
        None if records.is_empty() => Err("it has no `SF:` record".to_owned()),
        None => Ok(records),
    }
}

fn cobertura(text: &str) -> Result<Vec<Record>, String> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(text, options).map_err(|it| it.to_string())?;
    let root = document.root_element();
    if !root.has_tag_name("coverage") || !root.children().any(|it| it.has_tag_name("packages")) {
        return Err("it has no `<packages>` in a `<coverage>`".to_owned());
    }
    let named = |name: &'static str| root.descendants().filter(move |it| it.has_tag_name(name));
    let sources = named("source").filter_map(|it| it.text()).map(str::trim).collect_vec();
    let record = |class: Node| {
        let place = || document.text_pos_at(class.range().start).row;
        let file = (class.attribute("filename"))
            .ok_or_else(|| format!("the class on line {} has no `filename`", place()))?;
        let sources = sources.iter().filter(|_| !is_absolute(file));
        let paths = sources.map(|source| format!("{source}/{file}")).chain([file.to_owned()]);
        let lines = class.descendants().filter(|it| it.has_tag_name("line"));
        let lines = lines.map(|it| counted(it.attribute("number")?, it.attribute("hits")?));
        let lines = (lines.collect::<Option<_>>()).ok_or_else(|| {
            format!("the class on line {} has a line without `number` and `hits`", place())
        })?;
        Ok(Record { paths: paths.collect(), lines })
    };
    named("class").map(record).collect()
}

/// Counts overflow into negative numbers, and grow into exponents.
fn counted(line: &str, hits: &str) -> Option<(usize, bool)> {
    Some((line.trim().parse().ok()?, hits.trim().parse::<f64>().ok()? != 0.0))
}
