//! What flags and the user's config file may say about a model, besides its name.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Reasoning {
    Low,
    #[default]
    Medium,
    High,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cached: f64,
}

impl FromStr for Price {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let dollars = |part: &str| {
            let number = part.trim().trim_start_matches('$').parse().ok();
            number.filter(|it: &f64| it.is_finite() && *it >= 0.0)
        };
        match text.split(',').map(dollars).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[input, output]) => Ok(Self { input, output, cached: input / 10.0 }),
            Some(&[input, output, cached]) => Ok(Self { input, output, cached }),
            _ => {
                Err("give the dollars for a million tokens in and for a million out, such as 3,15")
            }
        }
    }
}

impl TryFrom<String> for Price {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
