//! What makes a definition public, or a test, in each language.

use std::iter::successors;

use tree_sitter::Node;

use super::node::text_of;
use super::{Definition, find_word};

/// A definition, as a language's rules see it.
pub(super) struct Declaration<'a> {
    pub path: &'a str,
    pub node: Node<'a>,
    pub source: &'a str,
    /// All of the node that stands before its name, annotations too.
    pub preamble: &'a str,
    /// The `private` or the like that it comes after in its class.
    pub section: Option<&'a str>,
    pub definition: &'a Definition,
    pub parent: Option<&'a Definition>,
}

impl Declaration<'_> {
    /// Whether it is a test wherever it stands: by an attribute, a base class or a macro.
    pub fn is_marked_as_test(&self) -> bool {
        const ANNOTATIONS: &str = "Test ParameterizedTest RepeatedTest TestFactory Fact Theory \
                                   TestMethod TestCase TestClass TestFixture";
        const BASES: [&str; 3] = ["TestCase", "Minitest::Test", "testing::Test"];
        let Definition { name, signature, is_function, .. } = self.definition;
        let is_annotation = |name| {
            find_word(self.preamble, name).any(|at| self.preamble[..at].ends_with(['@', '[']))
        };
        let is_base = |base| find_word(signature, base).any(|at| at > "class ".len() + name.len());
        ANNOTATIONS.split(' ').any(is_annotation)
            || (!is_function && self.says("class") && BASES.into_iter().any(is_base))
            || ["TEST(", "TEST_F(", "TEST_P("].iter().any(|it| signature.starts_with(it))
            || (self.path.ends_with(".rs") && self.has_test_attribute())
    }

    /// Whether `#[tokio::test]`, `#[cfg(test)]` or the like stands before it.
    fn has_test_attribute(&self) -> bool {
        let marks = |attribute: &str| match attribute.split_once('(') {
            Some(("#[cfg", _)) => attribute.contains("(test") && !attribute.contains("not(test"),
            Some((name, _)) => name.ends_with("test") || name.ends_with("test_case"),
            None => attribute.ends_with("test]") || attribute == "#[bench]",
        };
        successors(self.node.prev_named_sibling(), Node::prev_named_sibling)
            .take_while(|node| matches!(node.kind(), "attribute_item" | "line_comment"))
            .any(|node| node.kind() == "attribute_item" && marks(text_of(node, self.source)))
    }

    fn says(&self, keyword: &str) -> bool {
        says(self.definition, keyword)
    }

    fn around(&self) -> impl Iterator<Item = Node<'_>> {
        successors(self.node.parent(), Node::parent)
    }

    fn is_in_anonymous_class(&self) -> bool {
        let kind = self.around().nth(1).map(|node| node.kind());
        matches!(kind, Some("object_creation_expression" | "anonymous_class" | "enum_constant"))
    }
}

/// Whether `keyword` is among the words that open its signature.
fn says(definition: &Definition, keyword: &str) -> bool {
    let mut words = definition.signature.split(' ').take_while(|word| !word.contains('('));
    words.any(|word| word.trim_start_matches('@') == keyword)
}

/// Rust.
pub fn has_pub(Declaration { definition, parent, .. }: &Declaration) -> bool {
    definition.is_extension
        || definition.signature.starts_with("pub ")
        || parent.is_some_and(|parent| parent.signature.starts_with("pub trait "))
}

/// Python.
pub fn lacks_underscore(Declaration { definition, .. }: &Declaration) -> bool {
    !definition.name.starts_with('_') || definition.name == "__init__"
}

/// Go.
pub fn is_capitalised(Declaration { definition, .. }: &Declaration) -> bool {
    let mut names = definition.owner.iter().chain([&definition.name]);
    names.all(|name| name.starts_with(char::is_uppercase))
}

/// JavaScript and TypeScript.
pub fn is_exported(it: &Declaration) -> bool {
    let mut around = it.around().take(2).map(|node| node.kind());
    let is_hidden = it.definition.name.starts_with(['_', '#'])
        || ["private ", "protected "].iter().any(|word| it.definition.signature.starts_with(word));
    match it.node.kind() {
        _ if is_hidden => false,
        "assignment_expression" => around.any(|kind| kind == "program"),
        _ => it.parent.is_some() || around.any(|kind| kind == "export_statement"),
    }
}

/// Java and C#, where an interface's members and an enum's constants need not say so.
pub fn says_public(it: &Declaration) -> bool {
    let is_in_interface = it.parent.is_some_and(|parent| says(parent, "interface"));
    (it.says("public")
        || matches!(it.node.kind(), "enum_constant" | "enum_member_declaration")
        || (is_in_interface && !it.says("private")))
        && !it.is_in_anonymous_class()
}

/// PHP.
pub fn lacks_private(it: &Declaration) -> bool {
    let is_call = it.node.kind() == "function_call_expression";
    !(is_call || it.says("private") || it.says("protected") || it.is_in_anonymous_class())
}

/// C and C++: what a header offers, and the free functions that other files can link to.
pub fn is_linkable(it: &Declaration) -> bool {
    let is_header = it.path.rsplit('.').next().is_some_and(|kind| kind.starts_with('h'));
    let is_internal = |node: Node| {
        let name = node.child_by_field_name("name").map(|name| text_of(name, it.source));
        node.kind() == "namespace_definition"
            && name.is_none_or(|name| ["detail", "internal"].iter().any(|it| name.ends_with(it)))
    };
    let is_offered = match (it.parent, it.section) {
        (Some(_), Some(section)) => section.starts_with("public"),
        (Some(parent), None) => !says(parent, "class"),
        // A member that is defined outside its class is as public as its declaration says.
        (None, _) if it.definition.owner.is_some() => false,
        (None, _) if is_header => true,
        (None, _) => {
            it.node.kind() == "function_definition"
                && it.definition.is_function
                && it.definition.name != "main"
                && !it.says("static")
        }
    };
    is_offered && !it.around().any(is_internal)
}

/// Ruby.
pub fn is_in_public_section(it: &Declaration) -> bool {
    let follows_private = it.around().nth(1).is_some_and(|call| {
        call.kind() == "call"
            && ["private", "protected"]
                .iter()
                .any(|word| text_of(call, it.source).starts_with(word))
    });
    match it.node.kind() {
        "call" if it.definition.is_function => false,
        "method" | "call" => !follows_private && it.section.is_none_or(|word| word == "public"),
        _ => !follows_private,
    }
}
