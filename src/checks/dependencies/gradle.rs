//! Gradle's build scripts and version catalogs.
//!
//! A script is a program, so only the usual literal forms are read, and it never counts as broken.

use std::sync::LazyLock;

use regex::Regex;

use super::manifest::{Ecosystem, Index, Manifest, Scope};
use super::maven::artifact;
use crate::checks::config_tree::{Node, ParseError};
use crate::repo::change::Text;

pub static SCRIPT: Ecosystem = Ecosystem::unlocked(
    |path| path.trim_end_matches(".kts").ends_with(".gradle"),
    |text| Ok(script(text)),
);

pub static CATALOG: Ecosystem =
    Ecosystem::unlocked(|path| path.ends_with(".versions.toml"), catalog);

fn script(text: &Text) -> Manifest {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r#"([A-Za-z]+)[ (]+(?:[A-Za-z]+\()?'([^' :/]+):([^' :/]+):?([^':@]*)[^']*'"#,
            r#"([A-Za-z]+)[ (]+group *[:=] *'([^']+)', *name *[:=] *'([^']+)'(?:, *version *[:=] *')?([^']*)"#,
            r#"id[ (]+'([^']+)'\)? +version[ (]+'([^']+)'"#,
            r#"(?:url|setUrl|maven)[ =(]+(?:uri\()?'(https?://[^']+)'"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
    });
    let [coordinates, named, plugin, repository] = &*PATTERNS;
    let mut manifest = Manifest::default();
    let mut blocks: Vec<String> = Vec::new();
    for (line, content) in text.lines_ending_at_cr() {
        let content = content.trim().replace('"', "'");
        if content.starts_with("//") || content.starts_with(['*', '/']) {
            continue;
        }
        blocks.extend(content.rsplit('{').skip(1).map(str::to_owned));
        let inside = |name: &str| blocks.iter().any(|block| block.contains(name));
        if let Some(found) = coordinates.captures(&content).or_else(|| named.captures(&content))
            && (inside("dependencies") || !text.is_whole())
        {
            let (_, [configuration, group, id, version]) = found.extract();
            let is_tool =
                configuration == "classpath" || configuration.to_lowercase().contains("test");
            let scope = if is_tool { Scope::Development } else { Scope::Runtime };
            manifest.dependencies.push(artifact(&format!("{group}:{id}"), version, scope, line));
        } else if let Some((_, [id, version])) = plugin.captures(&content).map(|it| it.extract()) {
            manifest.dependencies.push(artifact(id, version, Scope::Development, line));
        } else if let Some((_, [url])) = repository.captures(&content).map(|it| it.extract())
            && inside("repositories")
            && !inside("publishing")
        {
            manifest.indexes.push(Index { url: url.to_owned(), line });
        }
        blocks.truncate(blocks.len().saturating_sub(content.matches('}').count()));
    }
    manifest
}

fn catalog(text: &Text) -> Result<Manifest, ParseError> {
    let root = Node::toml(text)?;
    let libraries = root.get("libraries").iter().map(|node| (node, Scope::Runtime));
    let plugins = root.get("plugins").iter().map(|node| (node, Scope::Development));
    let dependencies = libraries.chain(plugins).map(|(node, scope)| {
        let name_parts = if scope == Scope::Runtime { 2 } else { 1 };
        if node.children.is_empty() {
            let at = node.text.match_indices(':').nth(name_parts - 1);
            let (name, version) = node.text.split_at(at.map_or(node.text.len(), |(at, _)| at));
            return artifact(name, version.trim_start_matches(':'), scope, node.line);
        }
        let name = node.any(&["module", "id"]).map_or_else(
            || format!("{}:{}", node.get("group").text, node.get("name").text),
            |name| name.text.clone(),
        );
        let version = node.get("version");
        let version =
            version.any(&["ref"]).map_or(version, |it| root.get("versions").get(&it.text));
        let version = version.any(&["strictly", "require", "prefer"]).unwrap_or(version);
        let mut dependency = artifact(&name, &version.text, scope, node.line);
        dependency.lines.push(version.line);
        dependency
    });
    Ok(Manifest { dependencies: dependencies.collect(), ..Manifest::default() })
}
