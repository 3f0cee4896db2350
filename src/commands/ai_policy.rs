//! Finds a project's policy on what models write, so that the approval question can point to it.

use crate::repo::git::Tree;

const POLICIES: [&str; 4] = ["AI_POLICY.md", ".github/AI_POLICY.md", "docs/AI_POLICY.md", "AI.md"];
const GUIDES: [&str; 3] = ["CONTRIBUTING.md", ".github/CONTRIBUTING.md", "docs/CONTRIBUTING.md"];
const MENTIONS: [&str; 8] = [
    "ai-generated",
    "ai generated",
    "ai-assisted",
    "generative ai",
    "ai policy",
    "ai tools",
    "llms",
    "llm-generated",
];

/// The path of the policy, or of a contributors' guide that has one.
pub fn find(tree: &Tree) -> Option<String> {
    let paths = [&POLICIES[..], &GUIDES].concat();
    let is_policy = |(path, content): &(&str, Option<Vec<u8>>)| {
        let text = content.as_ref().map(|bytes| encoding_rs::UTF_8.decode(bytes).0.to_lowercase());
        text.is_some_and(|text| {
            POLICIES.contains(path) || MENTIONS.iter().any(|words| text.contains(words))
        })
    };
    let contents = tree.read_all(&paths).ok()?;
    paths.into_iter().zip(contents).find(is_policy).map(|(path, _)| path.to_owned())
}
