//! Runs a reviewer on `main...topic`, and measures it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;
use std::{env, fmt, fs};

use testkit::{Repo, ScriptedModel, http};

#[derive(Clone, Copy, Debug)]
pub enum Reviewer {
    Peerage,
    OpenCodeReview,
    PrAgent,
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub seconds: f64,
    /// The peak resident size of its largest process, which may be git.
    pub megabytes: f64,
    pub requests: usize,
    pub tokens: usize,
}

#[derive(Clone, Copy)]
pub struct Ratio {
    time: f64,
    memory: f64,
}

/// The reviewers take turns, each time with an empty home and so an empty store.
pub fn medians<const N: usize>(
    reviewers: [Reviewer; N],
    repo: &Repo,
    model: Option<&ScriptedModel>,
) -> [Figures; N] {
    let runs = env::var("BENCH_RUNS").map_or(5, |runs| runs.parse().unwrap());
    let cold = |reviewer: Reviewer| {
        fs::remove_dir_all(repo.home()).and_then(|()| fs::create_dir(repo.home())).unwrap();
        reviewer.run(repo, model)
    };
    let rounds = Vec::from_iter((0..runs).map(|_| reviewers.map(cold)));
    std::array::from_fn(|nth| {
        let median = |figure: fn(&Figures) -> f64| {
            let mut all = Vec::from_iter(rounds.iter().map(|round| figure(&round[nth])));
            all.sort_by(f64::total_cmp);
            all[all.len() / 2]
        };
        let (seconds, megabytes) = (median(|it| it.seconds), median(|it| it.megabytes));
        Figures { seconds, megabytes, ..rounds[0][nth] }
    })
}

impl Reviewer {
    pub fn run(self, repo: &Repo, model: Option<&ScriptedModel>) -> Figures {
        let (mut command, peak) = (repo.command("time"), repo.scratch("peak"));
        command.args(["--format=%M", "--output"]).arg(&peak);
        // Whatever a reviewer tries to reach beyond the model, it fails at once.
        command.env("NO_PROXY", "127.0.0.1");
        command.envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, http::closed_url())));
        self.add_to(&mut command, model.map(ScriptedModel::url));

        let calls = || model.map(ScriptedModel::calls).unwrap_or_default();
        let (earlier, started) = (calls().len(), Instant::now());
        let output = command.output().expect("GNU time should be on the PATH");
        let seconds = started.elapsed().as_secs_f64();
        let calls = calls().split_off(earlier);
        let has_worked = matches!(self, Self::Peerage) || !calls.is_empty();
        assert!(output.status.success() && has_worked, "{self:?}: {output:?}");
        // pr-agent leaves its review in the work tree.
        repo.git(&["clean", "--quiet", "--force"]);

        let kibibytes: f64 = fs::read_to_string(peak).unwrap().trim().parse().unwrap();
        let tokens = calls.iter().map(|call| call.prompt.len() / 4).sum();
        Figures { seconds, megabytes: kibibytes * 1.024e-3, requests: calls.len(), tokens }
    }

    fn add_to(self, command: &mut Command, url: Option<String>) {
        let peers = || env::var("BENCH_PEERS").expect("run this through scripts/with-peers.sh");
        let peer = |path: &str| PathBuf::from(peers()).join(path);
        match self {
            Self::Peerage => {
                let binary = env::var("PEERAGE").unwrap_or(env!("CARGO_BIN_EXE_peerage").into());
                command.args([&binary, "review", "main...topic", "--format", "json"]);
                if let Some(url) = url {
                    command.args(["--model", "openai/gpt-4o", "--model-url", &url]);
                    // The largest made-up change is beyond the default budget.
                    command.args(["--budget", "none"]);
                }
            }
            Self::OpenCodeReview => {
                command.arg(peer("opencodereview"));
                command.args(["review", "--from", "main", "--to", "topic", "--format", "json"]);
                command.envs([
                    ("OCR_NO_UPDATE", "1"),
                    ("OCR_ENABLE_TELEMETRY", "0"),
                    ("OCR_USE_ANTHROPIC", "false"),
                    ("OCR_LLM_TOKEN", "none"),
                    ("OCR_LLM_MODEL", "gpt-4o"),
                    ("OCR_LLM_URL", &format!("{}/chat/completions", url.unwrap())),
                ]);
            }
            Self::PrAgent => {
                let litellm = peer("python/lib/python3.12/site-packages/litellm");
                command.arg(peer("python/bin/pr-agent")).args(["--pr_url", "main", "review"]);
                command.env("TIKTOKEN_CACHE_DIR", litellm.join("litellm_core_utils/tokenizers"));
                command.envs([
                    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
                    ("CONFIG__GIT_PROVIDER", "local"),
                    ("CONFIG__MODEL", "gpt-4o"),
                    ("CONFIG__FALLBACK_MODELS", "[]"),
                    ("OPENAI__KEY", "none"),
                    ("OPENAI__API_BASE", &url.unwrap()),
                ]);
            }
        }
    }
}

impl Figures {
    pub fn over(self, other: Self) -> Ratio {
        Ratio { time: self.seconds / other.seconds, memory: self.megabytes / other.megabytes }
    }
}

impl Ratio {
    pub fn is_within(self, time: f64, memory: f64) -> bool {
        self.time <= time && self.memory <= memory
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} s, {:.0} MB", self.seconds, self.megabytes)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}, {:.2}", self.time, self.memory)
    }
}
