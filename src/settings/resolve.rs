//! The `[resolve]` table: the commands by which a project tells a good change from a bad one.

use regex::Regex;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Resolve {
    /// `None` leaves them to be discovered.
    pub gates: Option<Vec<String>>,
    pub performance_gates: Vec<PerformanceGate>,
    /// A command that writes a picture to `$PEERAGE_SCREENSHOT`. Like a gate, it is shown first.
    pub screenshot: Option<String>,
    pub checklist_folder: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PerformanceGate {
    pub command: String,
    pub figure: Figure,
    pub max_growth_percent: f64,
}

/// A pattern whose first group captures a measurement.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Figure(Regex);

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
