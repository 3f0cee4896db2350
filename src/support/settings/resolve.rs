//! The `[resolve]` table: the commands that a change must pass.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resolve {
    /// Commands that install what the gates need. Unset, they are discovered; `[]` means none.
    /// `--setup` replaces them.
    pub setup: Option<Vec<String>>,
    /// Commands that must exit 0. Unset, they are discovered; `[]` means none. `--gate` replaces them.
    pub gates: Option<Vec<String>>,
    pub performance_gates: Vec<PerformanceGate>,
    /// A command that writes a PNG of at most 5 MiB to `$PEERAGE_SCREENSHOT`. Like a gate, it is shown
    /// first. It runs before and after the fix of a visual bug, which is blocked without it.
    pub screenshot: Option<String>,
    /// A folder of the repository that gets a ticked entry for each fix, in the fix's commit.
    pub checklist_folder: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PerformanceGate {
    /// Is run on the base and on the candidate before a push.
    pub command: String,
    /// A regular expression whose first group captures a number in the output, where lower is
    /// better. The last match counts, and none is a failure.
    pub figure: Figure,
    /// How far the figure may exceed the base's.
    pub max_growth_percent: f64,
}

/// A pattern whose first group captures a measurement.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Figure(#[schemars(with = "String")] Regex);

impl TryFrom<String> for Figure {
    type Error = &'static str;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        let regex = Regex::new(&pattern).ok().filter(|regex| regex.captures_len() > 1);
        regex.map(Self).ok_or(
            "expected a regular expression with the number in a group, such as 'took ([0-9.]+) ms'",
        )
    }
}

impl Figure {
    pub fn pattern(&self) -> &str {
        self.0.as_str()
    }

    /// The last one, since warm-ups come first.
    pub fn find_in(&self, output: &str) -> Option<f64> {
        let number = self.0.captures_iter(output).last()?.get(1)?.as_str();
        number.replace([',', '_'], "").parse().ok().filter(|number: &f64| number.is_finite())
    }
}
