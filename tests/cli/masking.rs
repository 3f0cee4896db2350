//! No secret reaches a model, the store or a comment, however it is written.

use std::collections::BTreeMap;
use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use peerage::repo::change::Text;
use peerage::support::redact::Redacted;
use serde_json::json;
use testkit::{Repo, ScriptedModel};

use crate::stage::Stage;
use crate::support::*;

/// A file's path and its content, in which `‹x›` stands for a secret of the kind `x` (see `secret`).
/// To add a form, add a file there.
const FORMS: &str = include_str!("masking/forms.txt");
/// The same, with `‹x›` for what is no secret.
const LEGIBLE: &str = include_str!("masking/legible.txt");

const ALNUM: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

fn secret(kind: &str, rng: &mut fastrand::Rng) -> String {
    let mut of = |alphabet: &str, length| -> String {
        (0..length)
            .map(|_| rng.choice(alphabet.as_bytes()).map(|&it| char::from(it)).unwrap())
            .collect()
    };
    let mut word = || (0..4).map(|_| of("bdlmnrst", 1) + &of("aeio", 1)).join("");
    match kind {
        "word" => word(),
        "phrase" => [word(), word(), word()].join(" "),
        "word64" => BASE64_STANDARD.encode(word()),
        "digits" => of("123456789", 8),
        "random" => of(ALNUM, 24),
        "signs" => (0..5)
            .map(|_| of(ALNUM, 4))
            .collect_vec()
            .iter()
            .zip("!#%^*".chars())
            .map(|(a, b)| format!("{a}{b}"))
            .join(""),
        "base64" => BASE64_STANDARD.encode(of(ALNUM, 32)),
        "uuid" => [8, 4, 4, 4, 12].map(|length| of("0123456789abcdef", length)).join("-"),
        _ => of("0123456789abcdef", kind.strip_prefix("hex").unwrap().parse().unwrap()),
    }
}

struct Form {
    path: String,
    content: String,
    secrets: Vec<String>,
}

/// Each form starts with `== PATH`, and gets a folder of its own.
fn forms(table: &str, seed: u64) -> Vec<Form> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let table = table.replace("\r\n", "\n");
    let form = |(number, form): (usize, &str)| {
        let (path, template) = form.split_once('\n').unwrap();
        let (mut content, mut secrets) = (String::new(), Vec::new());
        for (at, piece) in template.split(['‹', '›']).enumerate() {
            if at % 2 == 1 {
                secrets.push(secret(piece, &mut rng));
            }
            content += secrets.last().filter(|_| at % 2 == 1).map_or(piece, String::as_str);
        }
        Form { path: format!("f{number}/{path}"), content: content + "\n", secrets }
    };
    format!("\n{}", table.trim_end()).split("\n== ").skip(1).enumerate().map(form).collect()
}

/// The forms of which `text` holds eight characters of a secret in a row.
fn leaks<'a>(forms: &'a [Form], text: &str) -> Vec<&'a str> {
    let shows =
        |secret: &String| (0..=secret.len() - 8).any(|at| text.contains(&secret[at..at + 8]));
    forms.iter().filter(|form| form.secrets.iter().any(shows)).map(|form| &*form.content).collect()
}

fn shown(form: &Form) -> String {
    Text::new(&form.content).at(&form.path).redacted().to_string()
}

#[test]
fn every_form_is_masked_and_reads_the_same_when_it_is_quoted() {
    let mut faults = BTreeMap::new();
    for form in (0..25).flat_map(|seed| forms(FORMS, seed)) {
        let shown = shown(&form);
        let is_stable = Redacted::from(&*shown).as_str() == shown;
        if !leaks(std::slice::from_ref(&form), &shown).is_empty() || !is_stable {
            faults.insert(form.path, shown);
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn names_numbers_pins_and_expressions_stay_legible() {
    let mut masked = BTreeMap::new();
    for form in (0..5).flat_map(|seed| forms(LEGIBLE, seed)) {
        let shown = shown(&form);
        let lines = form.content.lines().zip(shown.lines()).enumerate();
        let changed = lines.filter(|(_, (raw, shown))| raw != shown);
        masked.extend(changed.map(|(at, (raw, _))| ((form.path.clone(), at), raw.to_owned())));
    }
    assert!(masked.is_empty(), "{:#?}", masked.values());
}

#[test]
fn no_secret_reaches_a_request_the_store_or_a_comment() {
    let forms = forms(FORMS, 100);
    assert!(forms.len() >= 60 && forms.iter().all(|form| !form.secrets.is_empty()));
    let files = forms.iter().map(|form| (&*form.path, &*form.content)).collect_vec();
    let stage = Stage::of(Repo::with_change(&[("README.md", "Shop\n")], &files));

    // It repeats every line that it is shown, in findings about the first files that it is shown.
    let first_lines =
        forms.iter().map(|it| (it.path.clone(), shown(it).lines().next().unwrap().to_owned()));
    let first_lines = first_lines.collect_vec();
    let model = ScriptedModel::start(move |call| {
        let added = call.prompt.lines().filter(|line| line.starts_with('+') && line.contains('|'));
        let (added, seen) =
            (added.collect_vec(), first_lines.iter().filter(|it| call.prompt.contains(&it.0)));
        let findings = added.chunks(30).zip(seen).map(|(lines, (path, quote))| {
            finding(
                path,
                quote,
                json!({ "title": format!("Echo of {path}"), "body": lines.join("\n") }),
            )
        });
        match is_for(call, "bugs") {
            true => answer(call, json!({ "findings": findings.collect_vec() })),
            false => answer(call, json!({})),
        }
    });
    let flags = format!("--only bugs,secrets,security {}", model_flags(&model));
    let preview = stage.run(&flags).exits(4);
    let digest = preview.json()["plan"]["digest"].as_str().unwrap().to_owned();
    stage.run(&format!("{flags} --approve {digest}")).exits(0);

    let requests = model.calls().iter().map(|call| call.prompt.clone()).join("\n");
    let comments = format!("{:?}", stage.github.take_writes());
    let stored = files_in(&stage.repo.home()).into_iter().map(|path| fs::read(path).unwrap());
    let stored = stored.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).join("\n");
    let unseen = forms.iter().filter(|form| !requests.contains(&form.path));
    assert_eq!(unseen.map(|form| &form.path).collect_vec(), [""; 0], "these prove nothing");
    for (place, text) in [
        ("request", requests),
        ("comment", comments),
        ("store", stored),
        ("report", preview.stdout),
    ] {
        assert!(text.contains("Echo of") && text.contains("[REDACTED"), "no {place} was made");
        assert_eq!(leaks(&forms, &text), [""; 0], "in a {place}");
    }
}
