//! Dangerous calls, found by their syntax.
//!
//! The ast-grep rules beside this file find the calls. They bind what is run as `$TEXT`, a part
//! of a query as `$CLAUSE` and what is loaded as `$DATA`, and [`findings`] says what that proves.

mod findings;
#[cfg(test)]
mod tests;
mod tls;

use std::sync::{LazyLock, OnceLock};

pub use findings::{DESERIALIZER, SHELL, SQL};
use regex::Regex;
pub use tls::TLS;

use crate::checks::Context;
use crate::checks::introduced::{Occurrence, introduced};
use crate::finding::Finding;
use crate::repo::change::{Role, Side, Text};
use crate::repo::code::{Grammar, SyntaxRule, Tracer, compile, documents, is_product};
use crate::support::pattern::pattern;

/// The rules for one grammar.
struct RuleSet {
    language: &'static str,
    yaml: &'static str,
    /// No rule matches a file without one of these or an SQL verb, so it is not even parsed.
    words: &'static str,
    rules: OnceLock<Vec<SyntaxRule>>,
}

const SCRIPT: &str = include_str!("syntax/javascript.yml");
const SCRIPT_WORDS: &str = "child_process node-serialize rejectUnauthorized strictSSL NODE_TLS_";
const C: &str = include_str!("syntax/c.yml");
const C_WORDS: &str = "system( popen( SSL_VERIFY verify_none";

#[rustfmt::skip]
static RULE_SETS: [RuleSet; 12] = [
    rule_set("rust", include_str!("syntax/rust.yml"), "Command::new danger_accept SslVerifyMode"),
    rule_set("python", include_str!("syntax/python.yml"), "os.system os.popen subprocess shell= ickle dill marshal yaml. verify CERT_NONE _unverified"),
    rule_set("go", include_str!("syntax/go.yml"), "exec.Command InsecureSkipVerify"),
    rule_set("javascript", SCRIPT, SCRIPT_WORDS),
    rule_set("typescript", SCRIPT, SCRIPT_WORDS),
    rule_set("tsx", SCRIPT, SCRIPT_WORDS),
    rule_set("java", include_str!("syntax/java.yml"), "getRuntime ProcessBuilder ObjectInputStream XMLDecoder Trust ostnameVerifier"),
    rule_set("php", include_str!("syntax/php.yml"), "exec( system( passthru( popen( proc_open( ` unserialize( SSL_VERIFY verify"),
    rule_set("c", C, C_WORDS),
    rule_set("cpp", C, C_WORDS),
    rule_set("csharp", include_str!("syntax/csharp.yml"), "Process Formatter NetDataContract TypeNameHandling ValidationCallback"),
    rule_set("ruby", include_str!("syntax/ruby.yml"), "#{ system exec spawn popen Open3 Marshal unsafe_load verify_"),
];

const fn rule_set(language: &'static str, yaml: &'static str, words: &'static str) -> RuleSet {
    RuleSet { language, yaml, words, rules: OnceLock::new() }
}

impl RuleSet {
    fn may_match(&self, source: &str) -> bool {
        // In lower case these are common names, so they count only where a string starts.
        static SQL_VERB: LazyLock<Regex> = pattern!(
            r#"(?x-u) (SELECT|INSERT|UPDATE|DELETE|DROP|ALTER|CREATE|TRUNCATE) \s
              | ["'`] \s* (?i: select|insert|update|delete|drop|alter|create|truncate) \s"#
        );
        self.words.split(' ').any(|word| source.contains(word)) || SQL_VERB.is_match(source)
    }

    fn compile(&self) -> Result<Vec<SyntaxRule>, String> {
        let rules = documents(self.yaml)?.into_iter().map(|mut rule| {
            rule["language"] = self.language.into();
            compile(rule, &Default::default())
        });
        rules.collect()
    }
}

/// Tests, examples and scripts are left alone: they meet no stranger's input.
pub fn check(context: &Context) -> Vec<Finding> {
    let is_in_test = |finding: &Finding| {
        let at = finding.anchor.as_ref()?;
        Some(context.code.outline(&at.path, Side::New)?.enclosing(at.line)?.is_test)
    };
    let is_generated =
        |finding: &Finding| Some(context.change.file(finding.path()?)?.role == Role::Generated);
    let mut findings = introduced(context.change, find_occurrences);
    findings.retain(|it| is_in_test(it) != Some(true) && is_generated(it) != Some(true));
    findings
}

fn find_occurrences(path: &str, text: &Text) -> Vec<Occurrence> {
    let mut occurrences = Vec::new();
    let grammar = Grammar::of(path).filter(|_| is_product(path, Role::of(path)));
    if let Some(grammar) = grammar
        && let Some(rule_set) =
            RULE_SETS.iter().find(|rule_set| rule_set.language == grammar.name())
        && rule_set.may_match(text.raw())
    {
        let rules = rule_set.rules.get_or_init(|| rule_set.compile().unwrap_or_default());
        grammar.scan(text, rules.iter().collect(), |matches| {
            let Some((_, first)) = matches.first() else { return };
            let document = first.get_doc();
            let mut tracer = Tracer::new(document.tree.root_node(), &document.src);
            let judged = matches
                .iter()
                .map(|(rule, it)| findings::of_match(&rule.id, it, text, &mut tracer));
            occurrences.extend(judged.flatten());
        });
    }
    occurrences
}
