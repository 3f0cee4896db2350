//! The flags that several commands share.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::PossibleValuesParser;

use crate::commands::Selection;
use crate::engine::lens;
use crate::model::DEFAULT_BUDGET;
use crate::report::Effort;
use crate::support::settings::{Price, Reasoning};

#[derive(clap::Args)]
pub struct ChangeFlags {
    #[command(flatten)]
    pub target: Target,
    /// Post the result on the pull request
    #[arg(long)]
    pub post: bool,
    /// Tell the requests and tokens that this would take, and ask and post nothing
    #[arg(long)]
    pub estimate: bool,
    /// The change's title [default: from the branch or its commit]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub title: Option<String>,
    /// What a pull request's description would say [default: the commit messages]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,
    #[command(flatten)]
    pub lens_flags: LensFlags,
    /// Bring in a linter's results on the changed lines; may be repeated
    #[arg(long, value_name = "FILE")]
    pub sarif: Vec<PathBuf>,
    /// An LCOV or Cobertura report, for the changed lines that no test ran; may be repeated
    #[arg(long, value_name = "FILE")]
    pub coverage: Vec<PathBuf>,
    /// Also show the findings that were cut, each with the reason
    #[arg(long)]
    pub show_dropped: bool,
}

#[derive(clap::Args)]
pub struct LensFilter {
    /// Use only these lenses
    #[arg(long, value_name = "LENS", value_delimiter = ',', value_parser = lens_id())]
    only: Vec<String>,
    /// Leave out these lenses
    #[arg(long, value_name = "LENS", value_delimiter = ',', value_parser = lens_id(), hide_possible_values = true)]
    skip: Vec<String>,
}

#[derive(clap::Args)]
pub struct LensFlags {
    #[command(flatten)]
    lenses: LensFilter,
    /// How many readers a review is worth
    #[arg(long, default_value = "normal")]
    pub effort: Effort,
}

impl LensFlags {
    pub fn selection(&self) -> Selection {
        Selection { effort: self.effort, ..self.lenses.selection() }
    }
}

impl LensFilter {
    pub fn selection(&self) -> Selection {
        Selection { only: self.only.clone(), skip: self.skip.clone(), ..Selection::default() }
    }
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Target {
    /// A pull request (123, OWNER/REPO#123 or its URL), or BASE...HEAD
    ///
    /// [default: uncommitted changes, else the branch's pull request, else the branch, else the last commit]
    #[arg(value_name = "TARGET")]
    pub named: Option<String>,
    /// Review what is staged, unstaged and untracked
    #[arg(long)]
    pub local: bool,
    /// Review one commit
    #[arg(long, value_name = "REV")]
    pub commit: Option<String>,
    /// Review a patch; `-` reads it from stdin
    #[arg(long, value_name = "FILE")]
    pub diff: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Global {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// How to print the result
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
    /// Exit with 1 if there is a required change, or any finding
    #[arg(long, global = true, value_name = "LEVEL")]
    pub fail_on: Option<FailOn>,
    #[command(flatten)]
    pub model: Model,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct Model {
    /// PROVIDER/NAME, `command`, `host` or `none`
    ///
    /// The providers are anthropic, openai, gemini, ollama, openrouter, azure, bedrock and vertex.
    /// Without a model, only the checks run and no code leaves this machine.
    #[arg(long, global = true, env = "PEERAGE_MODEL")]
    pub model: Option<String>,
    /// A cheaper model for the simpler lenses [default: --model]
    #[arg(long, global = true, env = "PEERAGE_FAST_MODEL", value_name = "MODEL")]
    pub fast_model: Option<String>,
    /// A compatible server, such as http://localhost:8080/v1
    #[arg(
        long,
        global = true,
        env = "PEERAGE_MODEL_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    pub model_url: Option<String>,
    /// For `--model command`: a program that reads a prompt and prints the answer
    #[arg(
        long,
        global = true,
        env = "PEERAGE_MODEL_COMMAND",
        hide_env_values = true,
        value_name = "CMD"
    )]
    pub model_command: Option<String>,
    /// For `--model host`: the folder of tasks and answers
    #[arg(long, global = true, value_name = "DIR")]
    pub exchange: Option<PathBuf>,
    /// How long the model thinks before it answers [default: medium]
    #[arg(long, global = true, env = "PEERAGE_REASONING", value_name = "LEVEL")]
    pub reasoning: Option<Reasoning>,
    /// Dollars for a million tokens, such as 3,15, so that a run can tell its cost
    #[arg(long, global = true, env = "PEERAGE_MODEL_PRICE", value_name = "IN,OUT[,CACHED]")]
    pub model_price: Option<Price>,
    /// The same for --fast-model
    #[arg(long, global = true, env = "PEERAGE_FAST_MODEL_PRICE", value_name = "IN,OUT[,CACHED]")]
    pub fast_model_price: Option<Price>,
    /// The most tokens to spend, or `none`; a review that needs more is incomplete
    #[arg(long, global = true, value_name = "TOKENS", default_value_t = TokenBudget(Some(DEFAULT_BUDGET)))]
    pub budget: TokenBudget,
    /// How many calls to make at once
    #[arg(long, global = true, value_name = "N", default_value_t = 16)]
    pub jobs: usize,
    /// How long a server may be silent, or --model-command may run
    #[arg(long, global = true, value_name = "DURATION", default_value = "10m", value_parser = humantime::parse_duration)]
    pub model_timeout: Duration,
}

/// `None` is no limit.
#[derive(Clone, Copy)]
pub struct TokenBudget(pub Option<u64>);

impl FromStr for TokenBudget {
    type Err = &'static str;

    fn from_str(value: &str) -> Result<Self, Self::Err> {
        match value.eq_ignore_ascii_case("none") {
            true => Ok(Self(None)),
            false => value
                .parse()
                .map(|tokens| Self(Some(tokens)))
                .or(Err("give a number of tokens, such as 2000000, or `none`")),
        }
    }
}

impl fmt::Display for TokenBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(tokens) => tokens.fmt(f),
            None => f.write_str("none"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Sarif,
    #[value(name = "codequality")]
    CodeQuality,
}

impl Format {
    /// Whether it holds a list of findings and nothing else.
    pub fn is_for_scanners(self) -> bool {
        matches!(self, Self::Sarif | Self::CodeQuality)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Must,
    Any,
}

fn lens_id() -> PossibleValuesParser {
    PossibleValuesParser::new(lens::ALL.iter().map(|lens| lens.id))
}

pub fn id_and_text(value: &str) -> Result<(String, String), &'static str> {
    let pair = value.split_once('=').filter(|(_, text)| !text.trim().is_empty());
    pair.map(|(id, text)| (id.to_owned(), text.trim().to_owned())).ok_or("write it as ID=TEXT")
}

pub fn some_text(value: &str) -> Result<String, &'static str> {
    Some(value.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("write some text")
}

pub fn line_and_text(value: &str) -> Result<((String, usize), String), &'static str> {
    let mut splits = value.match_indices('=').map(|(at, _)| (&value[..at], &value[at + 1..]));
    let found =
        splits.find_map(|(place, text)| Some((path_and_line(place)?, some_text(text).ok()?)));
    found.ok_or("write it as PATH:LINE=TEXT")
}

pub fn path_and_line(value: &str) -> Option<(String, usize)> {
    let (path, line) = value.rsplit_once(':')?;
    Some((path.trim_start_matches("./").to_owned(), line.parse().ok()?))
}
