//! Ways for untrusted input to do harm.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::{RegexSet, RegexSetBuilder};

use super::{Assignment, Lead, Lens};
use crate::checks::security::CHECK;
use crate::checks::{Context, NotRun};
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::{Diff, FileChange, Role};
use crate::report::LensProperties;

/// A blocking rule, whose summary starts with the name that a standard gives to the weakness.
macro_rules! weakness {
    ($id:literal, $standard:literal, $meaning:literal) => {
        Rule::model($id, Class::Must, concat!($standard, ": ", $meaning)).under_standard($standard)
    };
}

pub static LENS: Lens = Lens {
    id: "security",
    title: "Security",
    rules: &[
        &weakness!(
            "vulnerability",
            "OWASP Insecure Design",
            "an exploitable weakness that no rule below names; cite its CWE."
        ),
        &weakness!(
            "sql-injection",
            "CWE-89 SQL injection",
            "input becomes part of a query's text."
        ),
        &weakness!(
            "command-injection",
            "CWE-78 OS command injection",
            "input reaches a shell, or a program's options."
        ),
        &weakness!(
            "code-injection",
            "CWE-94 Code injection",
            "input is evaluated as code or as a template."
        ),
        &weakness!(
            "cross-site-scripting",
            "CWE-79 Cross-site scripting",
            "input reaches a page unescaped."
        ),
        &weakness!(
            "unsafe-deserialization",
            "CWE-502 Deserialization of untrusted data",
            "input chooses what objects are built."
        ),
        &weakness!(
            "path-traversal",
            "CWE-22 Path traversal",
            "a name or an archive's entry escapes its folder."
        ),
        &weakness!(
            "request-forgery",
            "CWE-918 Server-side request forgery",
            "input chooses the host that a server calls."
        ),
        &weakness!(
            "broken-access-control",
            "OWASP Broken Access Control",
            "a check of identity, ownership or origin is missing or can be passed by."
        ),
        &weakness!(
            "weak-cryptography",
            "OWASP Cryptographic Failures",
            "unverified certificates or signatures, guessable tokens, weak hashes or ciphers."
        ),
        &weakness!(
            "data-exposure",
            "CWE-200 Exposure of sensitive information",
            "credentials or personal data reach a log, an error or a response."
        ),
        &weakness!(
            "resource-exhaustion",
            "CWE-400 Uncontrolled resource consumption",
            "a small input costs unbounded memory or time."
        ),
        &weakness!(
            "insecure-configuration",
            "OWASP Security Misconfiguration",
            "settings or CI grant strangers access, or run their code with secrets."
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("security.md"),
    is_investigated: true,
    tier: Tier::Main,
    properties: LensProperties::NONE,
};

/// What a line may do, and the words that suggest it. Words prove nothing, so these are leads.
#[rustfmt::skip]
const DANGERS: [(&str, &str); 9] = [
    ("evaluate text as code", r"(^|[^\w.>:])(eval|exec)\(|\bnew Function\(|render_template_string\("),
    ("run a shell", r#"shell ?[=:] ?[Tt]rue|\bos\.(system|popen)\(|\b(execSync|shell_exec|passthru)\(|child_process\.exec\(|sh["']\)?(, ?\[?|\.arg\()["']-c"#),
    ("deserialize arbitrary objects", r"\b(pickle|marshal|Marshal|dill)\.loads?\(|\byaml\.(unsafe_)?load\(|\bunserialize\(|ObjectInputStream|BinaryFormatter"),
    ("build SQL from strings", r#"(?i)\b(select .+ from|insert into|update \S+ set|delete from) .*(["'`] ?[+%] |["'] \. |\{[\w$]*\}|\$\{|%[sv].*", |\.format\()"#),
    ("write unescaped HTML", r"\.(inner|outer)HTML ?\+?= |dangerouslySetInnerHTML|\bv-html\b|\{@html|\bmark_safe\(|\btemplate\.HTML\(|\| ?safe\b"),
    ("skip verification", r"InsecureSkipVerify|InsecureIgnoreHostKey|\bverify ?= ?False|rejectUnauthorized: ?false|danger_accept_invalid|\bCERT_NONE|csrf_exempt"),
    ("use a broken hash or cipher", r"\b(md5|sha1)\.(New|Sum)|hashlib\.(md5|sha1)\(|MODE_ECB|/ECB/"),
    ("unpack an archive outside its folder", r"\.extractall\("),
    ("give a stranger's code the repository's secrets", r"\b(pull_request_target|workflow_run)\b|permissions: write-all"),
];

/// How many lines a lead names.
const MAX_LINES: usize = 10;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let is_read = |file: &FileChange| {
        matches!(file.role, Role::Source | Role::Ci | Role::Config | Role::Manifest)
    };
    let files = context.change.diffs().filter(|(file, _)| is_read(file));
    let leads = files.flat_map(|(file, diff)| leads(&file.path, diff)).collect();
    context.assign_files(is_read, leads, "no source, CI, config or manifest file changed")
}

fn leads(path: &str, diff: &Diff) -> Vec<Lead> {
    static WORDS: LazyLock<RegexSet> = LazyLock::new(|| {
        let set = RegexSetBuilder::new(DANGERS.map(|(_, words)| words)).unicode(false).build();
        set.expect("the patterns are valid")
    });
    let dangers = diff.added().flat_map(|(number, line)| {
        WORDS.matches(line.as_bytes()).into_iter().map(move |danger| (danger, number))
    });
    let lead = |(danger, lines): (usize, Vec<usize>)| {
        let lines = lines.iter().take(MAX_LINES).join(", ");
        Lead::about(path, format!("{path}:{lines} may {}.", DANGERS[danger].0))
    };
    dangers.into_group_map().into_iter().sorted().map(lead).collect()
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use super::*;
    use crate::checks::testing::Case;

    #[test]
    fn dangerous_words_on_added_lines_are_leads() {
        let old = "eval(old)\n";
        let new = r#"eval(old)
    run(command, shell=True)
    db.execute("SELECT a FROM t WHERE id = " + id)
    db.execute(f"DELETE FROM t WHERE id = {id}")
    db.execute("SELECT a FROM t WHERE id = ?", [id])
    pattern.exec(text); model.eval(); yaml.safe_load(text)
    "#;
        let case = Case::new(&[("a.py", old)], &[("a.py", new), ("test_a.py", new)]);
        assert_snapshot!(case.assigned(&LENS), @r"
        files: a.py
        a.py:2 may run a shell.
        a.py:3, 4 may build SQL from strings.
        ");
    }

    #[test]
    fn prose_is_not_read() {
        let case = Case::new(&[], &[("README.md", "eval(text)\n")]);
        assert_eq!(case.assigned(&LENS), "skipped: no source, CI, config or manifest file changed");
    }

    #[test]
    fn every_rule_of_the_model_starts_with_its_citation() {
        for rule in LENS.rules {
            let (citation, _) = rule.summary.split_once(": ").unwrap();
            assert!(citation.starts_with("CWE-") || citation.starts_with("OWASP "), "{citation}");
        }
    }
}
