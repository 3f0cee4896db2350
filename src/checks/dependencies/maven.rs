//! `pom.xml`.

use roxmltree::{Document, Node, ParsingOptions};

use super::manifest::{Dependency, Ecosystem, Index, Manifest, Scope};
use super::version::Pin;
use crate::checks::config_tree::ParseError;
use crate::repo::change::{Text, file_name};

pub static MAVEN: Ecosystem = Ecosystem::unlocked(|path| file_name(path) == "pom.xml", parse);

/// Properties may name one another, even in a circle.
const MAX_HOPS: usize = 5;

/// A dependency of Maven or Gradle. With no version, or a variable, it is decided elsewhere.
pub fn artifact(name: &str, version: &str, scope: Scope, line: usize) -> Dependency {
    let dependency = Dependency::new(name, version, scope, line);
    let is_settled = version.is_empty()
        || version.contains('$')
        || (version.starts_with('[') && !version.contains(','));
    if is_settled { Dependency { pin: Pin::Exact, ..dependency } } else { dependency }
}

fn parse(text: &Text) -> Result<Manifest, ParseError> {
    // A few entities can spell out gigabytes.
    let options =
        ParsingOptions { allow_dtd: !text.raw().contains("<!ENTITY"), ..ParsingOptions::default() };
    let document = Document::parse_with_options(text.raw(), options).map_err(|error| {
        ParseError { line: error.pos().row as usize, message: error.to_string() }
    })?;
    let properties = child(document.root_element(), "properties");
    // A field's value, and the line on which that is written.
    let field = |node, name| {
        let hops = std::iter::successors(child(node, name), |field| {
            child(properties?, content(*field).strip_prefix("${")?.strip_suffix('}')?)
        });
        hops.take(MAX_HOPS).last().map(|it| (content(it), text.line_at(it.range().start)))
    };

    let project = document.root_element();
    let inherited = |name| {
        let found = field(project, name).or_else(|| field(child(project, "parent")?, name));
        found.map_or("", |(value, _)| value)
    };
    let (own_group, own_version) = (inherited("groupId"), inherited("version"));
    let name = field(project, "artifactId").map(|(id, _)| format!("{own_group}:{id}"));
    let mut manifest = Manifest { name: name.unwrap_or_default(), ..Manifest::default() };
    for node in document.descendants() {
        let parent = node.parent().map_or("", |parent| parent.tag_name().name());
        match (parent, node.tag_name().name()) {
            ("repositories" | "pluginRepositories", _) => manifest
                .indexes
                .extend(field(node, "url").map(|(url, line)| Index { url: url.into(), line })),
            ("dependencies", "dependency") | ("plugins", "plugin") | ("project", "parent") => {
                let Some((id, line)) = field(node, "artifactId") else { continue };
                let group = field(node, "groupId").map_or("org.apache.maven.plugins", |it| it.0);
                let (version, version_line) = field(node, "version").unwrap_or(("", line));
                let is_tool = parent == "plugins"
                    || field(node, "scope").is_some_and(|(scope, _)| scope == "test");
                let scope = if is_tool { Scope::Development } else { Scope::Runtime };
                let mut dependency = artifact(&format!("{group}:{id}"), version, scope, line);
                dependency.lines.push(version_line);
                // The modules of one build share a group and a version, which a release moves.
                let is_in_step =
                    !version.is_empty() && (group, version) == (own_group, own_version);
                let is_own = is_in_step
                    || child(node, "version").is_some_and(|it| {
                        matches!(content(it), "${project.version}" | "${revision}")
                    });
                manifest.dependencies.push(if is_own { dependency.local() } else { dependency });
            }
            _ => {}
        }
    }
    Ok(manifest)
}

fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|child| child.tag_name().name() == name)
}

fn content<'a>(node: Node<'a, '_>) -> &'a str {
    node.text().unwrap_or_default().trim()
}
