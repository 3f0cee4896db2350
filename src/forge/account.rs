//! Tells people from bots, by the names that each forge gives its bots.

use std::sync::LazyLock;

use regex::Regex;

use crate::repo::change::{Account, AccountKind, ForgeKind};
use crate::support::pattern::pattern;

pub fn account(forge: ForgeKind, login: &str) -> Account {
    // A note does not say that its author is a bot, but the accounts of tokens have names of a form.
    static GITLAB_BOT: LazyLock<Regex> =
        pattern!(r"(?-u)^((project|group)_\d+_bot\w*|service_account_\w+|GitLabDuo)$");
    let app = login.strip_suffix("[bot]");
    let kind = match (forge, app.unwrap_or(login)) {
        // Its login differs from one API to the next. The coding agent has yet another.
        (ForgeKind::GitHub, "copilot-pull-request-reviewer" | "Copilot") => {
            AccountKind::BuiltInReviewer
        }
        (ForgeKind::GitHub, "github-actions") if app.is_some() => AccountKind::Workflow,
        (ForgeKind::GitHub, _) if app.is_some() => AccountKind::Bot,
        (ForgeKind::GitLab, _) if GITLAB_BOT.is_match(login) => AccountKind::Bot,
        _ => AccountKind::Person,
    };
    Account { login: login.to_owned(), kind }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_means_something_only_on_its_own_forge() {
        use AccountKind::{Bot, BuiltInReviewer, Person, Workflow};
        for (login, kinds) in [
            ("Copilot", [BuiltInReviewer, Person, Person]),
            ("github-actions[bot]", [Workflow, Person, Person]),
            ("github-actions", [Person, Person, Person]),
            ("project_7_bot_a1", [Person, Bot, Person]),
        ] {
            let forges = [ForgeKind::GitHub, ForgeKind::GitLab, ForgeKind::Gitea];
            assert_eq!(forges.map(|it| account(it, login).kind), kinds, "{login}");
        }
    }
}
