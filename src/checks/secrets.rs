//! Credentials that the change gives away.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Check, Checked, Context, NotRun};
use crate::finding::{Class, Excerpt, Finding, Kind, Rule};
use crate::repo::change::{Change, Diff, FileChange, RemovedSecret, SecretLocation};
use crate::support::redact::{Format, Hit, Redacted, SecretKind};

pub static CHECK: Check = Check {
    rules: &[&TOKEN, &PRIVATE_KEY, &URL_PASSWORD, &STORED, &IN_HISTORY, &IN_MESSAGE],
    run: check,
};

static TOKEN: Rule = leak("secret-token", "A token in a vendor's format is added.");
static PRIVATE_KEY: Rule = leak("private-key", "A private key is added.");
static URL_PASSWORD: Rule = leak("url-password", "A URL with a password in it is added.");
static STORED: Rule = leak(
    "secrets-file",
    "A random password or key is added to a file that exists to hold secrets, such as `.env`.",
);
static IN_HISTORY: Rule =
    leak("secret-in-history", "A secret is gone from the files, but still committed or staged.");
static IN_MESSAGE: Rule =
    leak("secret-in-message", "The title, the description or a commit message holds a secret.");

const fn leak(id: &'static str, summary: &'static str) -> Rule {
    Rule::check(id, Class::Must, summary).of_kind(Kind::Secret)
}

/// A secret on an added line.
pub struct Added<'a> {
    pub file: &'a FileChange,
    pub diff: &'a Diff,
    pub line: usize,
    pub hit: &'a Hit,
}

fn check(context: &Context) -> Result<Checked, NotRun> {
    let change = context.change;
    let added = added(change).into_iter().filter(|secret| !secret.hit.format.is_guess());
    let buried = change.removed_secrets.iter().filter(|secret| !secret.hit.format.is_guess());
    let findings = added.map(in_file).chain(buried.map(in_history)).chain(in_messages(change));
    Ok(findings.collect_vec().into())
}

/// Leaves out the secrets that the old side of any changed file already had.
pub fn added(change: &Change) -> Vec<Added<'_>> {
    let mut added = Vec::new();
    for (file, diff) in change.diffs() {
        added.extend(diff.new.secrets().iter().filter_map(|hit| {
            let line = (hit.line..=hit.end_line).find(|&line| diff.is_added(line))?;
            Some(Added { file, diff, line, hit })
        }));
    }
    if !added.is_empty() {
        let old = change.diffs().flat_map(|(_, diff)| diff.old.secrets());
        let old: HashSet<_> = old.map(|hit| hit.fingerprint).collect();
        added.retain(|secret| !old.contains(&secret.hit.fingerprint));
    }
    added
}

fn in_file(Added { file, line, hit, .. }: Added) -> Finding {
    let rule = match hit.format.kind {
        SecretKind::PrivateKey => &PRIVATE_KEY,
        SecretKind::UrlPassword => &URL_PASSWORD,
        SecretKind::Stored => &STORED,
        _ => &TOKEN,
    };
    let name = hit.format.name;
    let body =
        format!("The {name} here is written out in full, and does not look like a placeholder.");
    explained(rule.finding(format!("Hard-coded {name}"), body), hit.format)
        .at(&file.path, line)
        .fixed_by(format!(
            "Revoke the {name}, and read its replacement from the environment or a secret store. \
             Once it is committed, deleting the line leaves it in the history."
        ))
}

fn in_history(RemovedSecret { location, path, hit, line }: &RemovedSecret) -> Finding {
    let name = hit.format.name;
    let (title, body, remedy) = match location {
        SecretLocation::Commit(commit) => (
            format!("Removed {name} is still in the history"),
            format!(
                "Commit {:.7} added it to `{path}`. It is gone from the file, but not from that commit.",
                commit.to_string()
            ),
            format!("Revoke the {name}, then rewrite the branch so that no commit holds it."),
        ),
        SecretLocation::Patch => (
            format!("Removed {name} is still in the patches"),
            format!("One patch of the series adds it to `{path}`, and a later one takes it out."),
            format!("Revoke the {name}, then rewrite the series so that no patch holds it."),
        ),
        SecretLocation::Filtered => (
            format!("Git stores the {name} unfiltered"),
            format!("`{path}` has a git filter, but what git stores of it can still be read."),
            format!(
                "Remove the {name} or mend the filter, and revoke it if it has left this machine."
            ),
        ),
        SecretLocation::Index => (
            format!("Removed {name} is still staged"),
            format!("It is gone from `{path}` on disk, but the next commit would include it."),
            format!("Stage the file again, and revoke the {name} if it has left this machine."),
        ),
    };
    let finding = explained(IN_HISTORY.finding(title, body), hit.format);
    let excerpt = (!line.is_empty()).then(|| Excerpt { first_line: hit.line, text: line.clone() });
    Finding { excerpt, ..finding.at(path, hit.line).fixed_by(remedy) }
}

fn in_messages(change: &Change) -> Vec<Finding> {
    let purpose = &change.purpose;
    let mut texts: Vec<(String, &Redacted)> = Vec::new();
    texts.extend(purpose.title_is_stated.then(|| ("the title".into(), &purpose.title)));
    texts.extend(
        purpose.description_is_stated.then(|| ("the description".into(), &purpose.description)),
    );
    texts.push(("the patch's message".into(), &change.patch_messages));
    texts.extend(change.masked_paths.iter().map(|path| (format!("the name of `{path}`"), path)));
    for commit in &change.commits {
        let place = format!("the message of commit {:.7}", commit.id.to_string());
        texts.extend([(place.clone(), &commit.subject), (place, &commit.body)]);
    }
    let leaks = texts.iter().flat_map(|(place, text)| {
        text.masked_formats().filter(|format| !format.is_guess()).map(move |format| (place, format))
    });
    let finding = |(place, format): (&String, &Format)| {
        let name = format.name;
        let body = format!("The {name} is masked in this review, but readable in {place}.");
        explained(IN_MESSAGE.finding(format!("Exposed {name} in {place}"), body), format)
            .fixed_by(format!("Revoke the {name}, then take it out of {place}."))
    };
    leaks.dedup().map(finding).collect()
}

fn explained(finding: Finding, format: &Format) -> Finding {
    let citation = match format.kind {
        SecretKind::PrivateKey => "CWE-321 Use of hard-coded cryptographic key",
        _ => "CWE-798 Use of hard-coded credentials",
    };
    finding
        .because(
            "Whoever can read the repository, a fork or a clone can use it until it is revoked.",
        )
        .citing(citation)
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use insta::assert_snapshot;
    use testkit::Repo;

    use super::*;
    use crate::checks::testing::Case;
    use crate::support::redact::testing::{ALNUM, github_token, private_key, random};

    #[test]
    fn a_public_key_a_placeholder_or_a_tokens_prefix_is_no_secret() {
        let key = private_key("PUBLIC KEY", 10).join("\n");
        let code = "url = 'https://ci:${PASSWORD}@mirror.io/a'\nprefix = 'ghp_'\n";
        assert_eq!(Case::new(&[], &[("a.pem", &key), ("a.py", code)]).checked(&CHECK), "");
    }

    #[test]
    fn a_secrets_file_blocks_only_for_a_random_credential() {
        let entry = |name: &str, seed| format!("{name}={}\n", random(ALNUM, 20, seed));
        let harmless =
            entry("BUILD", 2) + &entry("NEXT_PUBLIC_API_KEY", 3) + "PASSWORD=postgres1\n";
        let case = Case::new(
            &[],
            &[
                (".env", &(harmless + &entry("DB_PASSWORD", 1))),
                (".env.example", &entry("DB_PASSWORD", 4)),
                ("tests/.env", &entry("DB_PASSWORD", 5)),
            ],
        );
        assert_snapshot!(case.checked(&CHECK), @"Must secrets-file .env:4: Hard-coded credential");
    }

    #[test]
    fn base64_hides_nothing() {
        let pem = |label, seed| BASE64_STANDARD.encode(private_key(label, seed).join("\n"));
        let wrapped = pem("PRIVATE KEY", 10)
            .chars()
            .chunks(76)
            .into_iter()
            .map(String::from_iter)
            .join("\n  ");
        let material = random(ALNUM, 32, 1);
        let bare = [
            b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20",
            material.as_bytes(),
        ];
        let case = Case::new(
            &[],
            &[
                (
                    "a.yml",
                    &format!(
                        "tls.crt: {}\ntls.key: {}\n",
                        pem("CERTIFICATE", 20),
                        pem("PRIVATE KEY", 30)
                    ),
                ),
                ("b.yml", &format!("data: |\n  {wrapped}\n")),
                ("c.py", &format!("x = '{}'\n", BASE64_STANDARD.encode(bare.concat()))),
                ("d.py", &format!("x = '{}'\n", BASE64_STANDARD.encode(github_token(1)))),
            ],
        );
        assert_snapshot!(case.checked(&CHECK), @r"
        Must private-key a.yml:2: Hard-coded private key
        Must private-key b.yml:2: Hard-coded private key
        Must private-key c.py:1: Hard-coded private key
        Must secret-token d.py:1: Hard-coded GitHub token
        ");
    }

    #[test]
    fn made_up_hosts_and_firebase_apps_block_nothing() {
        let url = |host: &str, seed| format!("'pg://app:{}@{host}/a'\n", random(ALNUM, 12, seed));
        let key = |seed| format!("AIza{}", random(ALNUM, 35, seed));
        let app =
            format!("f({{ apiKey: '{}', authDomain: 'a.b' }})\ngeminiKey = '{}'\n", key(1), key(2));
        let case = Case::new(
            &[],
            &[
                ("app.js", &app),
                ("db.go", &(url("db.example", 1) + &url("models.internal", 2))),
                (
                    "db_test.go",
                    &(url("db.example", 3) + &url("models.internal", 4) + &url("db.io", 5)),
                ),
            ],
        );
        assert_snapshot!(case.checked(&CHECK), @r"
        Must secret-token app.js:2: Hard-coded Google API key
        Must url-password db.go:2: Hard-coded URL password
        Must url-password db_test.go:3: Hard-coded URL password
        ");
    }

    #[test]
    fn a_secret_that_stays_or_moves_is_not_new() {
        let (kept, moved) = (github_token(1), github_token(2));
        let case = Case::new(
            &[("a.py", &format!("{kept}\n{moved}\n"))],
            &[("a.py", &format!("{kept}\nmore\n")), ("b.py", &format!("x = '{moved}'\n"))],
        );
        assert_eq!(case.checked(&CHECK), "");
    }

    #[test]
    fn history_and_messages_give_secrets_away_too() {
        let draft = format!("\n{}\nPASSWORD=kite42\n", github_token(1));
        let repo = Repo::with_change(&[], &[("a.env", &draft)]);
        repo.commit(&format!("Drop {}", github_token(1)), &[("a.env", "\n")]);
        let case = Case::of(repo).described("Log in", &format!("Try `{}`", github_token(2)));
        let commit = format!("{:.7}", case.change.commits[1].id.to_string());
        assert_snapshot!(case.checked(&CHECK).replace(&commit, "ID"), @r"
        Must secret-in-history a.env:2: Removed GitHub token is still in the history
        Must secret-in-message: Exposed GitHub token in the description
        Must secret-in-message: Exposed GitHub token in the message of commit ID
        ");
    }

    #[test]
    fn a_message_that_quotes_a_mask_holds_no_secret() {
        let message = "Print [REDACTED github-token] in the log";
        let repo = Repo::with_change(&[], &[]);
        repo.commit(message, &[("a.py", "a\n")]);
        assert_eq!(Case::of(repo).described(message, message).checked(&CHECK), "");
    }

    #[test]
    fn a_description_that_arrives_masked_is_still_reported() {
        let (mut case, body) = (Case::new(&[], &[]), Redacted::from(github_token(1)));
        case.change = case.change.described(None, Some(&body));
        assert!(case.checked(&CHECK).contains("GitHub token in the description"));
    }
}
