//! Runs one check on a real repository, and describes the result for snapshots.

use itertools::Itertools;
use testkit::Repo;

use super::{Check, Context};
use crate::checks::import::Coverage;
use crate::checks::memory::Memory;
use crate::repo::change::{Account, AccountKind, Change, PullId, PullRequest, PullState, Target};
use crate::repo::code::{Code, TeamRules};
use crate::repo::git::Git;
use crate::support::settings::{self, KnownIds, Settings};

/// The change `main...HEAD` of a repository, with the settings on `main`.
pub struct Case {
    pub change: Change,
    pub memory: Memory,
    settings: Settings,
    team_rules: TeamRules,
    _repo: Repo,
}

impl Case {
    /// `before` is on `main`, and the change writes `after`.
    pub fn new(before: &[(&str, &str)], after: &[(&str, &str)]) -> Self {
        Self::of(Repo::with_change(before, after))
    }

    pub fn of(repo: Repo) -> Self {
        Self::against(repo, "main")
    }

    pub fn against(repo: Repo, base: &str) -> Self {
        let target = Target::Range { base: base.into(), head: "HEAD".into() };
        let change =
            Change::read(&Git::open(&repo.path()).unwrap(), &target, &|_, _| false).unwrap();
        let text = change.policy.read(settings::FILE_NAME).unwrap().unwrap_or_default();
        let team_rules = TeamRules::load(&change.policy).unwrap();
        let known = KnownIds { lenses: Vec::new(), rules: Vec::new() };
        let settings = Settings::parse(&text, settings::FILE_NAME, &known).unwrap();
        Self { change, memory: Memory::default(), settings, team_rules, _repo: repo }
    }

    pub fn described(self, title: &str, description: &str) -> Self {
        Self { change: self.change.described(Some(title), Some(description)), ..self }
    }

    /// The change's pull request, by `author` and seen by `viewer`. It is opened on first use.
    pub fn pull(&mut self) -> &mut PullRequest {
        let (base, head) = (self.change.base.clone().unwrap(), self.change.head.clone().unwrap());
        self.change.pull.get_or_insert_with(|| PullRequest {
            lacks: &[],
            id: PullId {
                kind: crate::repo::change::ForgeKind::GitHub,
                forge: String::new(),
                repository: "owner/name".into(),
                number: 1,
            },
            url: String::new(),
            state: PullState::Open,
            title: "".into(),
            body: "".into(),
            section_key: None,
            author: Some(Account { login: "author".into(), kind: AccountKind::Person }),
            viewer: Some(Account { login: "viewer".into(), kind: AccountKind::Person }),
            head,
            head_branch: "topic".into(),
            head_repository: Some("owner/name".into()),
            head_default_branch: Some("main".into()),
            base_tip: base.clone(),
            base_branch: "main".into(),
            default_tip: base,
            default_branch: "main".into(),
            is_draft: false,
            has_conflict: false,
            built_in_reviewer: None,
            comments: Vec::new(),
            reviews: Vec::new(),
            threads: Vec::new(),
            linked_issues: Vec::new(),
            force_pushes: Vec::new(),
            limitations: Vec::new(),
        })
    }

    pub fn with_context<R>(&self, run: impl FnOnce(&Context) -> R) -> R {
        let Self { change, memory, settings, team_rules, .. } = self;
        run(&Context {
            change,
            code: &Code::new(change),
            settings,
            memory,
            team_rules,
            coverage: &Coverage::default(),
        })
    }

    /// A line for each finding, fact and obstacle of the checks. Empty when they are quiet.
    pub fn checked(&self, check: &Check) -> String {
        let checked = match self.with_context(check.run) {
            Ok(checked) => checked,
            Err(reason) => return format!("skipped: {reason}"),
        };
        let findings = checked.findings.iter().map(|finding| {
            let is_the_teams = self.team_rules.ids.iter().any(|id| *id == finding.rule.id);
            assert!(
                is_the_teams || check.rules.contains(&&finding.rule),
                "{} is not listed",
                finding.rule.id
            );
            let place = finding.anchor.as_ref().map(|a| format!(" {}:{}", a.path, a.line));
            let (class, rule, title) = (finding.class, &finding.rule.id, &finding.title);
            format!("{class:?} {rule}{}: {title}", place.unwrap_or_default())
        });
        let facts = checked.facts.iter().map(|(topic, text)| format!("{topic}: {text}"));
        let obstacles = checked.obstacles.iter().map(|text| format!("obstacle: {text}"));
        findings.chain(facts).chain(obstacles).join("\n")
    }
}
