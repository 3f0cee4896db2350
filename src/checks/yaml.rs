//! YAML that a stranger wrote. The loader recurses and copies, so a file is measured first.

use std::collections::HashMap;

use saphyr::{LoadableYamlNode, MarkedYaml, ScanError};
use saphyr_parser::{Event, Parser};

const MAX_DEPTH: usize = 64;
/// Of what anchors and aliases copy.
const MAX_COPIED_BYTES: usize = 16 << 20;
/// About what a loaded node takes, beside its text.
const NODE_BYTES: usize = 150;

/// The measures of a node, with its aliases spelt out.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    depth: usize,
}

pub fn load(text: &str) -> Result<Vec<MarkedYaml<'_>>, ScanError> {
    let (mut open, mut anchored, mut copied) = (Vec::new(), HashMap::new(), 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event?;
        let node = |length: usize| Extent { bytes: NODE_BYTES + length, depth: 1 };
        let is_alias = matches!(event, Event::Alias(_));
        let (anchor, whole) = match event {
            Event::SequenceStart(anchor, ..) | Event::MappingStart(anchor, ..) => {
                open.push((anchor, node(0)));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop().unwrap_or_default(),
            Event::Scalar(text, _, anchor, _) => (anchor, node(text.len())),
            Event::Alias(anchor) => (0, anchored.get(&anchor).copied().unwrap_or_default()),
            _ => continue,
        };
        if anchor > 0 {
            anchored.insert(anchor, whole);
        }
        copied += if anchor > 0 || is_alias { whole.bytes } else { 0 };
        if open.len() + whole.depth > MAX_DEPTH {
            return Err(ScanError::new(span.start, format!("it nests over {MAX_DEPTH} deep")));
        } else if copied > MAX_COPIED_BYTES {
            return Err(ScanError::new_str(span.start, "its aliases repeat too much"));
        } else if let Some((_, parent)) = open.last_mut() {
            parent.bytes += whole.bytes;
            parent.depth = parent.depth.max(whole.depth + 1);
        }
    }
    MarkedYaml::load_from_str(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_are_followed_until_they_nest_or_repeat_too_much() {
        let documents = load("a: &a [1, 2]\nb: *a").unwrap();
        assert_eq!(documents[0].data["b"].data.as_sequence().unwrap().len(), 2);

        let chain: String = (0..100).map(|n| format!("- &a{} [*a{n}]\n", n + 1)).collect();
        for (text, fault) in [
            ("- ".repeat(100_000), "nests"),
            (format!("- &a0 x\n{chain}"), "nests"),
            (format!("- &a {}\n{}", "x".repeat(10_000), "- *a\n".repeat(2000)), "repeat"),
        ] {
            assert!(load(&text).unwrap_err().info().contains(fault), "{fault}");
        }
    }
}
