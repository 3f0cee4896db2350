//! The parts of SARIF 2.1.0 that we read, and how they refer to one another.

use std::collections::HashMap;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Regex};
use serde::Deserialize;

use crate::checks::import::paths::is_absolute;
use crate::support::pattern::pattern;

/// Bases may name one another in a circle.
const MAX_BASES: usize = 8;

#[derive(Deserialize)]
pub struct Log {
    pub runs: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    tool: Tool,
    /// Absent if the tool did not get as far as looking.
    pub results: Option<Vec<Outcome>>,
    invocations: Option<Vec<Invocation>>,
    artifacts: Option<Vec<Artifact>>,
    original_uri_base_ids: Option<HashMap<String, Address>>,
}

#[derive(Deserialize)]
struct Tool {
    driver: Component,
    extensions: Option<Vec<Component>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Component {
    name: String,
    rules: Option<Vec<Descriptor>>,
    global_message_strings: Option<HashMap<String, Message>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
}

#[derive(Deserialize)]
struct Artifact {
    location: Option<Address>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub id: String,
    pub help_uri: Option<String>,
    pub short_description: Option<Message>,
    default_configuration: Option<Configuration>,
    message_strings: Option<HashMap<String, Message>>,
}

#[derive(Deserialize)]
struct Configuration {
    level: Option<Level>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Error,
    Warning,
    #[serde(alias = "none")]
    Note,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Fail,
    #[serde(alias = "open")]
    Review,
    #[serde(alias = "notApplicable", alias = "informational")]
    Pass,
}

/// What SARIF calls a result.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    rule: Option<Reference>,
    kind: Option<Kind>,
    level: Option<Level>,
    message: Message,
    locations: Option<Vec<Location>>,
    suppressions: Option<Vec<Suppression>>,
    baseline_state: Option<String>,
    fixes: Option<Vec<Fix>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    id: Option<String>,
    index: Option<i64>,
    tool_component: Option<Box<Reference>>,
}

#[derive(Deserialize)]
pub struct Message {
    pub text: Option<String>,
    id: Option<String>,
    arguments: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: Option<Place>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Place {
    artifact_location: Option<Address>,
    region: Option<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    uri: Option<String>,
    uri_base_id: Option<String>,
    index: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub start_line: Option<usize>,
    pub end_line: Option<usize>,
    pub char_offset: Option<i64>,
}

#[derive(Deserialize)]
struct Suppression {
    status: Option<String>,
}

#[derive(Deserialize)]
struct Fix {
    description: Option<Message>,
}

impl Run {
    pub fn tool(&self) -> &str {
        &self.tool.driver.name
    }

    pub fn has_finished(&self) -> bool {
        let mut invocations = self.invocations.iter().flatten();
        self.results.is_some() && invocations.all(|it| it.execution_successful != Some(false))
    }

    pub fn rule(&self, outcome: &Outcome) -> Option<&Descriptor> {
        let reference = outcome.rule.as_ref();
        let extension = reference.and_then(|it| it.tool_component.as_ref()?.index);
        let component = nth(&self.tool.extensions, extension).unwrap_or(&self.tool.driver);
        nth(&component.rules, outcome.rule_index.or(reference.and_then(|it| it.index))).or_else(
            || component.rules.iter().flatten().find(|rule| Some(&*rule.id) == outcome.rule_id()),
        )
    }

    pub fn level(&self, outcome: &Outcome) -> Level {
        let of_rule = || self.rule(outcome)?.default_configuration.as_ref()?.level;
        match outcome.kind {
            None | Some(Kind::Fail) => outcome.level.or_else(of_rule).unwrap_or(Level::Warning),
            Some(_) => Level::Note,
        }
    }

    /// With its arguments filled in, and without the links to other places in the log.
    pub fn message(&self, outcome: &Outcome) -> Option<String> {
        static PLACEHOLDER: LazyLock<Regex> = pattern!(r"(?-u)\{\{|\}\}|\{(\d+)\}");
        static LINK: LazyLock<Regex> = pattern!(r"(^|[^\w\]])\[([^\[\]]+)\]\([0-9]+\)");
        let Message { text, id, arguments } = &outcome.message;
        let of_rule = self.rule(outcome).and_then(|rule| rule.message_strings.as_ref());
        let mut tables = of_rule.into_iter().chain(&self.tool.driver.global_message_strings);
        let template =
            text.as_ref().or_else(|| tables.find_map(|it| it.get(id.as_ref()?)?.text.as_ref()))?;
        // Tools that use no arguments do not double their braces either.
        let filled =
            PLACEHOLDER.replace_all(template, |found: &Captures| match (arguments, found.get(1)) {
                (None, _) => found[0].to_owned(),
                (Some(_), None) => found[0][..1].to_owned(),
                (_, Some(index)) => nth(arguments, index.as_str().parse().ok())
                    .map_or(&found[0], |it| it)
                    .to_owned(),
            });
        Some(LINK.replace_all(&filled, "$1$2").into_owned())
    }

    /// The file's path as the tool saw it.
    pub fn path(&self, outcome: &Outcome) -> Option<String> {
        let mut address = outcome.place()?.artifact_location.as_ref()?;
        if address.uri.is_none() {
            address = nth(&self.artifacts, address.index)?.location.as_ref()?;
        }
        let base_of =
            |it: &&Address| self.original_uri_base_ids.as_ref()?.get(it.uri_base_id.as_ref()?);
        let addresses = std::iter::successors(Some(address), base_of).take(MAX_BASES);
        let parts = addresses.filter_map(|it| it.uri.as_deref()).map(|uri| {
            percent_decode_str(uri.strip_prefix("file:").unwrap_or(uri))
                .decode_utf8_lossy()
                .into_owned()
        });
        parts.reduce(|path, base| if is_absolute(&path) { path } else { format!("{base}/{path}") })
    }
}

impl Outcome {
    pub fn rule_id(&self) -> Option<&str> {
        self.rule_id.as_deref().or_else(|| self.rule.as_ref()?.id.as_deref())
    }

    /// Whether it reports a problem that is new, and that nobody has waved through.
    pub fn is_active(&self) -> bool {
        let is_granted = |it: &Suppression| matches!(it.status.as_deref(), None | Some("accepted"));
        !matches!(self.kind, Some(Kind::Pass))
            && !matches!(self.baseline_state.as_deref(), Some("unchanged" | "absent"))
            && !self.suppressions.iter().flatten().any(is_granted)
    }

    pub fn region(&self) -> Option<&Region> {
        self.place()?.region.as_ref()
    }

    pub fn fix(&self) -> Option<&str> {
        self.fixes.iter().flatten().find_map(|fix| fix.description.as_ref()?.text.as_deref())
    }

    fn place(&self) -> Option<&Place> {
        self.locations.iter().flatten().find_map(|it| it.physical_location.as_ref())
    }
}

/// SARIF writes -1 for no index.
fn nth<T>(items: &Option<Vec<T>>, index: Option<i64>) -> Option<&T> {
    items.as_ref()?.get(usize::try_from(index?).ok()?)
}
