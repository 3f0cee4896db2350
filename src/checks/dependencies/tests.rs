mod ecosystems;
mod lockfiles;
mod sources;
mod versions;

use insta::assert_snapshot;
use proptest::prelude::*;

use super::changes::ECOSYSTEMS;
use super::trust::Address;
use super::{CHECK, version};
use crate::checks::testing::Case;
use crate::repo::change::Text;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The base holds `manifest` and `others`, and the change turns `from` into `to` in the manifest.
pub fn edit((path, text): (&str, &str), from: &str, to: &str, others: Files) -> Case {
    assert!(text.contains(from));
    Case::new(&[&[(path, text)], others].concat(), &[(path, &text.replacen(from, to, 1))])
}

/// The findings alone, as `rule path:line`.
fn found(case: &Case) -> Vec<String> {
    let checked = case.checked(&CHECK);
    let findings = checked.lines().filter(|it| it.starts_with("Must") || it.starts_with("Opt"));
    findings.map(|it| it.split_once(' ').unwrap().1.split(": ").next().unwrap().into()).collect()
}

/// Each row is an edit and the one finding that it gives, as a rule and a line, or none.
fn expect(manifest: (&str, &str), others: Files, rows: &[(&str, &str, &str)]) {
    for (from, to, finding) in rows {
        let finding = finding.replace(':', &format!(" {}:", manifest.0));
        assert_eq!(found(&edit(manifest, from, to, others)).join("\n"), finding, "{to}");
    }
}

pub const CARGO: (&str, &str) =
    ("app/Cargo.toml", "[package]\nname = \"app\"\n[dependencies]\nlog = \"1.4\"\n#\n");
const CARGO_LOCK: (&str, &str) = (
    "Cargo.lock",
    "[[package]]\nname = \"app\"\nversion = \"0.1.0\"\n\
     [[package]]\nname = \"log\"\nversion = \"1.5.0\"\nsource = \"registry\"\n",
);
const GO: (&str, &str) = (
    "go.mod",
    "module a.dev/m\nrequire (\n\tb.dev/term v0.40.0\n\tb.dev/sys v0.1.0 // indirect\n)\n//.\n",
);

#[test]
fn facts_are_said_once_and_fixtures_are_not_read() {
    let paths = ["a/requirements.txt", "b/requirements.txt"];
    let case =
        Case::new(&paths.map(|it| (it, "a==1.0\nb==1\n")), &paths.map(|it| (it, "a==1.1\n")));
    assert_snapshot!(case.checked(&CHECK), @"
    Dependencies: removed `b`
    Dependencies: changed `a ==1.0 → ==1.1`
    ");
    let fixture = edit(("tests/fixtures/package.json", "{}"), "}", "", &[]);
    assert_eq!(fixture.checked(&CHECK), "skipped: no manifest changed");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn odd_text_is_survived(text in r#"[-av019é@:/.,|^~<>=*#\[\](){}"' \n]{0,30}"#) {
        for ecosystem in ECOSYSTEMS {
            (ecosystem.admits)(&text, "1.2.3");
            (ecosystem.admits)("^1", &text);
            let manifest = (ecosystem.parse)(&Text::new(&text)).unwrap_or_default();
            prop_assert!(manifest.dependencies.iter().all(|it| !it.lines.contains(&0)));
        }
        Address::of(&text);
        prop_assert!(!version::is_downgrade(&text, &text) && !version::is_major_jump(&text, &text));
    }
}
