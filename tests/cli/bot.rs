//! The panel as a team's bot: comments on lines, commands and replies.

mod action;
mod commands;
mod inline;
mod reading;
mod replies;

use std::process::Command;

use serde_json::{Value, json};
use testkit::github::{ACTIONS, Event, Thread, Write};

use crate::stage::*;
use crate::support::*;

/// A pull request whose author has no write access, and whose panel runs with a workflow's token.
pub struct Bot(pub Stage);

impl std::ops::Deref for Bot {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.0
    }
}

impl Bot {
    pub fn new() -> Self {
        let mut stage = Stage::new();
        stage.token = stage.github.actions();
        stage.github.user("maintainer");
        stage.github.outsider("author");
        stage.github.outsider("stranger");
        stage.model_finds(&[bug(json!({}))]);
        Self(stage)
    }

    /// With the bug in the comment, and in a thread if `flags` say so.
    pub fn reviewed(flags: &str) -> Self {
        let bot = Self::new();
        bot.writes(flags);
        bot
    }

    fn panel(&self, flags: &str) -> Command {
        let model =
            if flags.contains("--model") { String::new() } else { model_flags(&self.model) };
        let args = format!("panel {} --post --only bugs,secrets {model} {flags}", self.pr.url());
        let mut command = self.repo.peerage(&args);
        command.envs(self.github.env(&self.token));
        command
    }

    #[track_caller]
    pub fn writes(&self, flags: &str) -> Vec<Write> {
        Ran::of(&mut self.panel(flags)).exits(0);
        self.github.take_writes()
    }

    /// The exit code of `--fail-on must`, on a machine that has stored nothing.
    fn gate(&self) -> Option<i32> {
        let home = tempfile::tempdir().unwrap();
        let code = Ran::of(self.panel("--fail-on must").env("HOME", home.path())).code;
        drop(self.github.take_writes());
        code
    }

    /// What `--answer` writes after this comment.
    #[track_caller]
    fn after(&self, who: &str, comment: &str) -> Vec<Write> {
        self.pr.comment(who, comment);
        self.writes("--answer")
    }

    fn summary(&self) -> String {
        let comments = self.pr.comments();
        visible(&comments.iter().find(|it| it.body.starts_with("## peerage panel")).unwrap().body)
    }

    /// That of the first finding in the comment.
    pub fn id(&self) -> String {
        self.summary().split_once("id `").unwrap().1.split('`').next().unwrap().to_owned()
    }

    fn thread(&self) -> Thread {
        self.pr.threads().remove(0)
    }

    /// The model goes on finding the bug, and answers with `fields`.
    pub fn will_say(&self, mut fields: Value) {
        fields["findings"] = json!([bug(json!({}))]);
        self.model_says(fields);
    }
}

/// The text of the one new comment or reply.
#[track_caller]
fn answer_in(writes: &[Write]) -> String {
    let texts = writes.iter().filter_map(|write| match write {
        Write::CommentCreated { body, .. } | Write::Reply { body, .. } => Some(visible(body)),
        _ => None,
    });
    itertools::Itertools::exactly_one(texts).unwrap_or_else(|_| panic!("{writes:#?}"))
}
