//! Files as people really save them give the clean file's result.

use serde_json::{Value, json};
use testkit::Repo;

use crate::support::*;

/// On the default branch.
const POLICY: [(&str, &str); 6] = [
    (
        ".peerage.toml",
        "[lenses]\nskip = ['craft']\n\n[ignore]\nrules = ['untested-function']\n\n[dependencies]\ntrusted_sources = ['git.example.org']\n",
    ),
    ("AGENTS.md", "# Rules\n\nNo global state, not even for the café.\n"),
    ("sgconfig.yml", "ruleDirs:\n  - lint\n"),
    (
        "lint/no-print.yml",
        "language: python\nseverity: error\nmessage: Log it\nrule:\n  pattern: print($TEXT)\nfix: log($TEXT)\n",
    ),
    (".peerage/memory/MEMORY.md", "- [Printing](print.md)\n"),
    (
        ".peerage/memory/print.md",
        "---\nmetadata:\n  type: feedback\n  rule: no-print\n  path: sum.py\n  effect: downgrade\n---\n\nIt is minor here.\n",
    ),
];

/// Each draws one `untrusted-source`.
const MANIFESTS: [(&str, &str); 9] = [
    ("a/requirements.txt", "left==1.0\nfmt @ git+https://a.example.net/fmt\n"),
    ("b/pyproject.toml", "[project]\ndependencies = ['fmt @ git+https://b.example.net/fmt']\n"),
    ("c/package.json", "{\n\"dependencies\": {\"fmt\": \"git+https://c.example.net/fmt\"}\n}\n"),
    ("d/.npmrc", "registry=https://d.example.net/\n"),
    ("e/Cargo.toml", "[dependencies]\nfmt = { git = 'https://e.example.net/fmt' }\n"),
    ("f/go.mod", "module shop\n\nreplace github.com/a/b => f.example.net/b v1.0.0\n"),
    ("g/build.gradle", "repositories {\n  maven { url 'https://g.example.net/' }\n}\n"),
    (
        "h/composer.json",
        "{\n\"repositories\": [{\"type\": \"vcs\", \"url\": \"https://h.example.net/b\"}]\n}\n",
    ),
    (
        "i/pom.xml",
        "<?xml version=\"1.0\"?>\n<project><repositories><repository>\n<url>https://i.example.net/</url>\n</repository></repositories></project>\n",
    ),
];

/// They agree, though an editor has left a space.
const LOCKED: [(&str, &str); 2] = [
    ("j/package.json", "{\"dependencies\": {\"left\": \"^1.2.0\"}}\n"),
    ("j/yarn.lock", "left@^1.2.0: \n  version \"1.2.0\"\n"),
];

const CODE: &str = "def total(prices):\n    net = sum(prices)\n    print(net)\n    return net\n";

/// Named by flags.
const INPUTS: [(&str, &str); 4] = [
    (
        "lint.sarif",
        r#"{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [
           {"ruleId": "R1", "message": {"text": "Naïve."}, "locations": [{"physicalLocation":
           {"artifactLocation": {"uri": "sum.py"}, "region": {"startLine": 2}}}]}]}]}
"#,
    ),
    ("lcov.info", "SF:sum.py\nDA:2,1\nDA:3,0\nend_of_record\n"),
    (
        "coverage.xml",
        "<?xml version=\"1.0\"?>\n<coverage><packages><class filename=\"sum.py\">\n<line number=\"4\" hits=\"0\"/>\n</class></packages></coverage>\n",
    ),
    ("a.patch", "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1,2 @@\n+a = 'é'\n+print(a)\n"),
];

/// What is found and asked, when every file has been saved with `save`.
fn result(save: impl Fn(&str) -> Vec<u8>) -> Value {
    let (repo, model) = (Repo::new(), model_finding(vec![]));
    POLICY.iter().for_each(|(path, text)| repo.write(path, save(text)));
    repo.commit("Start", &[]);
    MANIFESTS.iter().for_each(|(path, text)| repo.write(path, save(text)));
    LOCKED.iter().for_each(|(path, text)| repo.write(path, save(text)));
    repo.write("sum.py", CODE);
    INPUTS.iter().for_each(|(name, text)| testkit::write(&repo.scratch(name), save(text)));

    let reports = "--sarif ../lint.sarif --coverage ../lcov.info --coverage ../coverage.xml";
    let review = repo.report(&format!("review --local {reports} {}", model_flags(&model)));
    let prompts = String::from_iter(model.calls().into_iter().map(|call| call.prompt));
    let said = |it: &Value| {
        json!([it["rule"], it["class"], it["locations"], it["title"], it["suggestion"]])
    };
    json!({
        "findings": Value::from_iter(items(&review, "findings").map(said)),
        "of the patch": findings(&repo.report("review --diff ../a.patch --only rules")),
        "facts": review["facts"],
        "obstacles": review["obstacles"],
        "craft": lens(&review, "craft")["model"],
        "rule is sent": prompts.contains("not even for the café."),
    })
}

#[test]
fn line_ends_marks_and_letter_case_change_nothing() {
    let clean = result(|text| text.into());
    let count = |said: &str| clean.to_string().matches(said).count();
    assert!(MANIFESTS.iter().all(|(path, _)| count(path) == 1), "{clean:#}");
    assert_eq!((count("untrusted-source"), count("lockfile-mismatch")), (2, 0), "{clean:#}");
    for said in [r#""no-print","optional""#, "no-print new.py:2", "Naïve", "ran 1 of the 3"] {
        assert_eq!(count(said), 1, "no {said} in {clean:#}");
    }
    assert_eq!(json!([clean["craft"], clean["rule is sent"]]), json!(["skipped", true]));

    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let words =
        ["'craft", "'untested", ": python", ": error", "type: feedback", "effect: downgrade"];
    let shouted = |text: &str| {
        words.iter().fold(text.to_owned(), |text, it| text.replace(it, &it.to_uppercase()))
    };
    let utf16 = |text: &str| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(result(|text| windows(text).into()), clean, "CRLF and a BOM");
    assert_eq!(result(|text| text.trim_end().into()), clean, "no final newline");
    assert_eq!(result(|text| shouted(text).into()), clean, "capitals");
    assert_eq!(result(utf16), clean, "UTF-16, as PowerShell redirects");
}
