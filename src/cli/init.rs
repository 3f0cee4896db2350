//! `peerage init`. It only ever adds files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::args::Format;
use super::target::Checkout;
use super::terminal::Terminal;
use super::{Environment, Error, Exit, output};
use crate::checks::dependencies::ACTION_PLACEHOLDER;
use crate::repo::change::ForgeKind;
use crate::repo::git::Git;
use crate::report::render;
use crate::support::pattern::pattern;
use crate::support::{platform, settings};

pub const WORKFLOW: &str = ".github/workflows/peerage.yml";
pub const COMMANDS_WORKFLOW: &str = ".github/workflows/peerage-commands.yml";
const GITLAB_JOB: &str = ".gitlab/peerage.yml";

/// Most agents read the first, and Claude Code reads only the second.
const SKILL_FOLDERS: [&str; 2] = [".agents/skills", ".claude/skills"];
const SKILLS: [(&str, &str); 4] = [
    ("peerage-panel", include_str!("init/panel.md")),
    ("peerage-resolve", include_str!("init/resolve.md")),
    ("peerage-respond", include_str!("init/respond.md")),
    ("peerage-review", include_str!("init/review.md")),
];
/// The end of every skill.
const TASKS: &str = include_str!("init/tasks.md");

const HOOK_OPENING: &str = r#"#!/bin/sh
# To pass it by once: --no-verify
command -v peerage >/dev/null || { echo "Put peerage on your PATH, or delete $0." >&2; exit 1; }
"#;

/// Each hook with its command, as in `.pre-commit-hooks.yaml`.
const HOOKS: [(&str, &str); 2] = [
    (
        "pre-commit",
        "peerage hook pre-commit --model=none --fail-on=must --only=secrets,security,bugs,rules",
    ),
    ("pre-push", "peerage hook pre-push --model=none --fail-on=must --skip=description"),
];

#[derive(clap::Args)]
pub struct Flags {
    /// Where the workflows take peerage from, such as acme/peerage@v1.2.3 or a commit
    #[arg(long, value_name = "OWNER/REPO@REF", value_parser = action, conflicts_with_all = ["hooks", "skills"])]
    action: Option<String>,
    /// Have the workflows post each new finding on its line too
    #[arg(long, conflicts_with_all = ["hooks", "skills"])]
    inline: bool,
    /// Write a job for GitLab CI instead of the workflows [default: if the remote is on GitLab]
    #[arg(long, conflicts_with_all = ["hooks", "skills"])]
    gitlab: bool,
    /// Write git's pre-commit and pre-push hooks instead
    #[arg(long)]
    hooks: bool,
    /// Write four skills for a coding agent instead [default: in .agents/skills and .claude/skills]
    #[arg(long, value_name = "DIR")]
    skills: Option<Option<PathBuf>>,
}

struct NewFile {
    path: PathBuf,
    content: String,
    is_program: bool,
    /// What is left to do once it is written, and what if it was there already.
    if_written: Option<String>,
    if_kept: Option<String>,
}

pub fn run(flags: &Flags, format: Format, environment: &Environment) -> Result<Exit, Error> {
    let (mut lines, mut listed) = (Vec::new(), Vec::new());
    for file in files(flags, environment)? {
        let shown = file.path.strip_prefix(&environment.directory).unwrap_or(&file.path).display();
        let is_written = file.create().map_err(|error| {
            Error::failed(format!("cannot write {shown} ({error}); mend that and run this again"))
        })?;
        let (done, next) = match is_written {
            true => (format!("Wrote {shown}"), &file.if_written),
            false => (format!("Kept {shown}, which exists"), &file.if_kept),
        };
        lines.extend([done].into_iter().chain(next.iter().map(|next| format!("  {next}"))));
        listed.push(json!({ "path": shown.to_string(), "written": is_written, "next": next }));
    }
    output::result(&match format {
        Format::Json => render::printable_json(&json!({ "version": 1, "files": listed })),
        _ => render::printable(&lines.join("\n")).into_owned(),
    })?;
    Ok(Exit::Done)
}

pub fn placeholder_advice() -> String {
    format!("In {WORKFLOW}, replace {ACTION_PLACEHOLDER} with where you take peerage from.")
}

fn files(flags: &Flags, environment: &Environment) -> Result<Vec<NewFile>, Error> {
    let git = || Git::open(&environment.directory);
    let root = || {
        let root = git()?.work_tree().map(Path::to_owned);
        root.ok_or_else(|| {
            Error::bad_input("this repository has no work tree; name one with -C DIR")
        })
    };
    let mut files = match &flags.skills {
        Some(Some(folder)) => skills(&environment.directory.join(folder)).collect(),
        Some(None) => {
            let root = root()?;
            SKILL_FOLDERS.iter().flat_map(|folder| skills(&root.join(folder))).collect()
        }
        None if flags.hooks => Vec::new(),
        None if flags.gitlab || is_on_gitlab(git()?, environment)? => for_gitlab(&root()?, flags),
        None => basics(&root()?, flags),
    };
    if flags.hooks {
        files.extend(hooks(&git()?)?);
    }
    Ok(files)
}

fn is_on_gitlab(git: Git, environment: &Environment) -> Result<bool, Error> {
    let checkout = Checkout::new(git, &environment.forges()?);
    Ok(checkout.main_remote().is_some_and(|it| it.repository.site.kind == ForgeKind::GitLab))
}

fn for_gitlab(root: &Path, flags: &Flags) -> Vec<NewFile> {
    let terminal = Terminal::attached().filter(|_| !root.join(GITLAB_JOB).exists());
    let source = flags.action.clone().or_else(|| ask_for_action(terminal?));
    let text = include_str!("../../docs/workflows/peerage.gitlab-ci.yml")
        .replace(ACTION_PLACEHOLDER, source.as_deref().unwrap_or(ACTION_PLACEHOLDER))
        .replace("--post", if flags.inline { "--post --inline" } else { "--post" });
    let mut advice = format!(
        "In .gitlab-ci.yml, add `- local: {GITLAB_JOB}` under `include:`. The job needs a stage `test`, and your other jobs must run for merge requests too: see docs/gitlab.md."
    );
    if source.is_none() {
        advice +=
            &format!(" In the job, replace {ACTION_PLACEHOLDER} with where you take peerage from.");
    }
    let job = NewFile { if_written: Some(advice), ..NewFile::new(root.join(GITLAB_JOB), &text) };
    vec![settings_file(root), job]
}

fn settings_file(root: &Path) -> NewFile {
    NewFile::new(root.join(settings::FILE_NAME), include_str!("init/settings.toml"))
}

fn basics(root: &Path, flags: &Flags) -> Vec<NewFile> {
    let terminal =
        Terminal::attached().filter(|_| flags.action.is_none() && !root.join(WORKFLOW).exists());
    let action = flags.action.clone().or_else(|| ask_for_action(terminal?));
    let is_inline = flags.inline
        || terminal
            .is_some_and(|it| it.confirm("Also post each new finding as a comment on its line?"));
    let workflow = |path, template: &str| {
        let text =
            template.replace(ACTION_PLACEHOLDER, action.as_deref().unwrap_or(ACTION_PLACEHOLDER));
        NewFile::new(
            root.join(path),
            &text.replace("inline: false", &format!("inline: {is_inline}")),
        )
    };
    let advice = match action {
        Some(_) => {
            "To have a model read the code, uncomment the last three lines of each workflow."
                .to_owned()
        }
        None => format!(
            "{} Or delete it, and run `peerage init --action OWNER/REPO@REF`.",
            placeholder_advice()
        ),
    };
    let panel = workflow(WORKFLOW, include_str!("../../docs/workflows/peerage.yml"));
    let commands =
        workflow(COMMANDS_WORKFLOW, include_str!("../../docs/workflows/peerage-commands.yml"));
    [settings_file(root), NewFile { if_written: Some(advice), ..panel }]
        .into_iter()
        .chain(action.is_some().then_some(commands))
        .collect()
}

fn ask_for_action(terminal: Terminal) -> Option<String> {
    let question =
        "Where do you take peerage from? Give OWNER/REPO@REF, or nothing to fill it in later:";
    loop {
        match action(&terminal.line(question).filter(|answer| !answer.is_empty())?) {
            Ok(action) => return Some(action),
            Err(advice) => output::note(&format!("Please {advice}.")),
        }
    }
}

fn action(text: &str) -> Result<String, &'static str> {
    static ACTION: LazyLock<Regex> = pattern!(r"(?-u)^\w[\w.-]*/[\w./-]+@[\w./-]+$");
    let is_valid = ACTION.is_match(text) && text != ACTION_PLACEHOLDER;
    is_valid
        .then(|| text.to_owned())
        .ok_or("write a repository and a tag or commit, such as acme/peerage@v1.2.3")
}

fn skills(folder: &Path) -> std::array::IntoIter<NewFile, 4> {
    let skill = |(name, text)| {
        let text = format!("{text}\n{TASKS}");
        let file = NewFile::new(folder.join(name).join("SKILL.md"), &text);
        file.advise_unless_contains(
            &text,
            "It differs from this version's: delete it to get that one.",
        )
    };
    SKILLS.map(skill).into_iter()
}

fn hooks(git: &Git) -> Result<[NewFile; 2], Error> {
    // That folder may be another tool's, or serve all of the user's repositories.
    if let Some(folder) = git.other_hooks_folder() {
        let lines = HOOKS.iter().map(|(name, line)| format!("\n  {name}: {line}")).join("");
        return Err(Error::bad_input(format!(
            "core.hooksPath has git run the hooks in {folder}; add these lines to them yourself:{lines}"
        )));
    }
    Ok(HOOKS.map(|(name, line)| {
        let script = format!("{HOOK_OPENING}exec {line}\n");
        let file = NewFile::new(git.common_dir().join("hooks").join(name), &script);
        let advice = format!("To have it call peerage, add: {line} || exit");
        NewFile { is_program: true, ..file.advise_unless_contains("peerage hook", &advice) }
    }))
}

impl NewFile {
    fn new(path: PathBuf, content: &str) -> Self {
        let content = content.to_owned();
        Self { path, content, is_program: false, if_written: None, if_kept: None }
    }

    /// Gives `advice` about a file that is there already, and lacks `text`.
    fn advise_unless_contains(self, text: &str, advice: &str) -> Self {
        let holds = fs::read_to_string(&self.path).is_ok_and(|old| old.contains(text));
        Self { if_kept: (!holds).then(|| advice.to_owned()), ..self }
    }

    /// `false` if anything has its name, even a broken link.
    fn create(&self) -> io::Result<bool> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let mut options = File::options();
        if self.is_program {
            platform::executable(&mut options);
        }
        match options.write(true).create_new(true).open(&self.path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            file => file?.write_all(self.content.as_bytes()).map(|()| true),
        }
    }
}
