//! Whether a value that looks like a credential is one.

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::secrets::{Added, CHECK, added};
use crate::checks::{Context, NotRun};
use crate::finding::{Class, Kind, Rule};
use crate::model::Tier;
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "secrets",
    title: "Secrets",
    rules: &[&CREDENTIAL],
    check: Some(&CHECK),
    assign,
    brief: include_str!("secrets.md"),
    is_investigated: true,
    tier: Tier::Fast,
    properties: LensProperties::NONE,
};

static CREDENTIAL: Rule = Rule::model(
    "hard-coded-credential",
    Class::Must,
    "CWE-798 Use of hard-coded credentials: a masked value is a working password, key or token.",
)
.under_standard("CWE-798 Use of hard-coded credentials")
.of_kind(Kind::Secret);

/// How many guesses the model is shown, and how much of each of their lines.
const MAX_LEADS: usize = 60;
const MAX_LINE_CHARS: usize = 240;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let mut guesses = added(context.change);
    guesses.retain(|secret| secret.hit.format.is_guess() && secret.file.role.is_handwritten());
    guesses.retain(|secret| context.gate().admits(&secret.file.path));
    if guesses.is_empty() {
        return Err(NotRun::Skip("no added value looks like a credential"));
    }
    guesses.sort_by_key(|secret| secret.hit.format.kind);
    let (shown, rest) = guesses.split_at(guesses.len().min(MAX_LEADS));
    let rest = rest.iter().map(|secret| &secret.file.path).unique();
    let gate = context.gate();
    let rest =
        rest.map(|path| text![gate.name(path), " has more masked values than are shown here."]);
    Ok(Assignment::Whole(PromptText::join(
        shown.iter().map(|it| lead(gate, it)).chain(rest),
        "\n\n",
    )))
}

fn lead(gate: PromptGate, &Added { file, diff, line, hit }: &Added) -> PromptText {
    let around = gate.text(&file.path, &diff.new, line.saturating_sub(2)..=line + 2).numbered();
    let around = around.into_iter().map(|line| line.clipped(MAX_LINE_CHARS));
    let (path, role, mask) = (&file.path, file.role.name(), hit.format.mask());
    let heading = gate.name(&format!("{path}:{line} ({role}): {mask} hides {}", hit.shape));
    text![heading, "\n", PromptText::join(around, "\n")]
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::checks::testing::Case;
    use crate::support::redact::testing::{ALNUM, github_token, private_key, random};

    #[test]
    fn added_secrets_are_reported_in_every_kind_of_file() {
        let url = format!("url = \"https://ci:{}@mirror.io/a\"", random(ALNUM, 16, 1));
        let key = |seed| private_key("EC PRIVATE KEY", seed).join("\n");
        let case = Case::new(
            &[("rotated.pem", &key(10))],
            &[
                ("new.pem", &key(20)),
                ("poetry.lock", &url),
                ("rotated.pem", &key(30)),
                ("tests/a.py", &format!("\nlogin('{}')", github_token(2))),
            ],
        );
        assert_snapshot!(case.checked(&CHECK), @r"
        Must private-key new.pem:1: Hard-coded private key
        Must url-password poetry.lock:1: Hard-coded URL password
        Must private-key rotated.pem:2: Hard-coded private key
        Must secret-token tests/a.py:2: Hard-coded GitHub token
        ");
        assert_eq!(case.assigned(&LENS), "skipped: no added value looks like a credential");
    }

    #[test]
    fn a_guess_is_only_a_lead() {
        let code = format!("import db\npassword = '{}'\n", random(ALNUM, 20, 1));
        let case = Case::new(&[], &[("app.py", &code)]);
        assert_eq!(case.checked(&CHECK), "");
        assert_snapshot!(case.assigned(&LENS), @r"
        app.py:2 (source): [REDACTED possible-secret] hides 20 characters, random-looking: small letters, capitals, digits
         1|import db
         2|password = '[REDACTED possible-secret]'
        ");
    }
}
