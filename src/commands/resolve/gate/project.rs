//! Questions about the files in a project's root, from which its set-up and its gates follow.

use serde_json::Value;

use crate::repo::code::Code;

pub struct Project<'a>(pub &'a Code<'a>);

/// The package manager of a JavaScript project.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeTool {
    Npm,
    Pnpm,
    YarnClassic,
    Yarn,
}

impl Project<'_> {
    pub fn text(&self, path: &str) -> Option<String> {
        Some(self.0.read(path).ok()??.raw().to_owned())
    }

    pub fn json(&self, path: &str) -> Option<Value> {
        serde_json::from_str(&self.text(path)?).ok()
    }

    pub fn toml(&self, path: &str) -> Option<Value> {
        toml::from_str(&self.text(path)?).ok()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.paths().unwrap_or_default().iter().map(String::as_str)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.paths().any(|path| names.contains(&path))
    }

    pub fn mentions(&self, paths: &[&str], words: &str) -> bool {
        paths.iter().filter_map(|path| self.text(path)).any(|text| text.contains(words))
    }

    /// The one that `manifest` declares, or else the one whose files are there.
    pub fn node_tool(&self, manifest: &Value) -> NodeTool {
        let declared = manifest["packageManager"].as_str().and_then(|it| it.split_once('@'));
        match declared {
            Some(("npm", _)) => NodeTool::Npm,
            Some(("pnpm", _)) => NodeTool::Pnpm,
            Some(("yarn", version)) if version.starts_with("1.") => NodeTool::YarnClassic,
            Some(("yarn", _)) => NodeTool::Yarn,
            _ if self.has(&["pnpm-lock.yaml", "pnpm-workspace.yaml"]) => NodeTool::Pnpm,
            _ if self.has(&[".yarnrc.yml"]) => NodeTool::Yarn,
            _ if self.has(&["yarn.lock"]) => NodeTool::YarnClassic,
            _ => NodeTool::Npm,
        }
    }
}

impl NodeTool {
    pub fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::YarnClassic | Self::Yarn => "yarn",
        }
    }
}
