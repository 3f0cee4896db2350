//! The code that a finding is about, with its lines marked.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::Style;
use itertools::Itertools;
use textwrap::core::display_width;

use super::style::FAINT;
use crate::finding::Finding;
use crate::report::render::one_line;

const CONTEXT_LINES: usize = 1;
const MOST_LINES: usize = 10;

/// Empty when the finding has no code to show.
pub fn lines(finding: &Finding, style: Style, width: usize) -> Vec<String> {
    let (Some(anchor), Some(excerpt)) = (&finding.anchor, &finding.excerpt) else {
        return Vec::new();
    };
    let is_worth_starting_at = |(number, line): &(usize, &str)| {
        *number >= anchor.line || number + CONTEXT_LINES >= anchor.line && !line.trim().is_empty()
    };
    let mut numbered = (excerpt.first_line..).zip(excerpt.text.lines());
    let Some((first, _)) = numbered.find(is_worth_starting_at) else { return Vec::new() };
    let count = (anchor.end_line + CONTEXT_LINES + 1).saturating_sub(first).min(MOST_LINES);
    let shown = excerpt.text.lines().skip(first - excerpt.first_line).take(count);
    let shown = shown.map(|line| one_line(&line.trim_end().replace('\t', "    "))).join("\n");

    let gutter = (first + count).to_string().len() + " | / ".len();
    let (mut source, mut marked) = (String::new(), None);
    for (number, line) in (first..).zip(textwrap::dedent(&shown).lines()) {
        let line = cut(line, width.saturating_sub(gutter));
        if (anchor.line..=anchor.end_line).contains(&number) {
            let end = source.len() + line.len();
            marked.get_or_insert(end - line.trim_start().len()..end).end = end;
        }
        source.extend([&line, "\n"]);
    }
    let Some(marked) = marked else { return Vec::new() };

    let snippet = Snippet::source(source.trim_end_matches('\n')).line_start(first).fold(false);
    let marked = marked.start.min(source.trim_end().len())..marked.end.min(source.trim_end().len());
    let snippet = snippet.annotation(AnnotationKind::Primary.span(marked));
    let renderer = Renderer::styled().error(style).line_num(FAINT);
    let drawn = renderer.render(&[Group::with_level(Level::ERROR).element(snippet)]);
    let is_padding = |line: &&str| anstream::adapter::strip_str(line).to_string().trim() == "|";
    drawn.lines().filter(|line| !is_padding(line)).map(str::to_owned).collect()
}

fn cut(line: &str, width: usize) -> String {
    if display_width(line) <= width {
        return line.to_owned();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += display_width(character.encode_utf8(&mut [0; 4]));
        used < width
    };
    line.chars().take_while(fits).chain(['…']).collect()
}
