//! Markdown code blocks that a change leaves open.

use std::ops::RangeInclusive;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Diff, FileChange, Text};

pub static UNCLOSED: Rule =
    Rule::check("unclosed-fence", Class::Optional, "A Markdown code block is left open.");

pub fn check((file, diff): (&FileChange, &Diff)) -> Option<Finding> {
    if !matches!(file.extension(), "md" | "mdx" | "markdown") || !diff.new.is_whole() {
        return None;
    }
    let block = open_block(&diff.new).filter(|_| open_block(&diff.old).is_none())?;
    let start = *block.start();
    let body = format!(
        "The block that opens on line {start} has no closing fence, so all up to line {} is shown as code.",
        block.end()
    );
    let finding = UNCLOSED.finding("A code fence is left open", body);
    let finding = finding.fixed_by("Close the block where its code ends.");
    Some(
        finding
            .at(&file.path, block.into_iter().find(|&line| diff.is_added(line)).unwrap_or(start)),
    )
}

/// The first block that runs to the end of the file, or swallows the fence that opens the next.
fn open_block(text: &Text) -> Option<RangeInclusive<usize>> {
    Parser::new(text.raw()).into_offset_iter().find_map(|(event, bytes)| {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event else { return None };
        let (block, rest) = (text.raw().get(bytes.clone())?, text.raw().get(bytes.end..)?);
        let (first, inside) = block.split_once('\n').unwrap_or((block, ""));
        let first = first.trim_start();
        let mark = first.chars().next()?;
        let fence = first.strip_suffix(first.trim_start_matches(mark))?;
        // What follows each fence that is long enough to close the block: nothing, if it does.
        let mut labels = inside.lines().filter_map(|line| {
            let label = line.trim_start_matches([' ', '\t', '>']).strip_prefix(fence)?;
            Some(label.trim_start_matches(mark).trim())
        });
        let is_open = match labels.next() {
            Some(label) => label.starts_with(char::is_alphabetic) && !label.contains(mark),
            None => rest.trim().is_empty(),
        };
        is_open.then(|| text.line_at(bytes.start)..=text.line_at(bytes.end.saturating_sub(1)))
    })
}
