//! Tells advice about the lines, or a fragment of them, from lines to take their place. Many formats
//! parse a sentence without complaint, so their grammars cannot tell.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::skeleton::Skeleton;
use super::target::Target;
use crate::checks::words_of;
use crate::support::pattern::pattern;

/// Words that start a statement which may hold nothing but words.
const KEYWORDS: &str = "return break continue pass raise throw yield await assert del import from \
    exit end else fi done esac next redo retry defer go goto fallthrough super true false echo \
    commit rollback begin";

pub fn is_in(target: &Target, new: &str) -> bool {
    static ORDER: LazyLock<Regex> = pattern!(
        r#"(?ix) \A\s*( (replace|change)\ (it|this|that|[`"'“].*)\ (with|to)\b
            | (remove|delete|drop|reword|rewrite|rephrase|update|fix|change|replace|correct)
                \ (this|these|that|the)\ (\w+\ )?(lines?|sentences?|paragraph|heading|typo)\b
            | (use|put|insert|add|write|give|name|specify|provide|mention|link\ to)
                \ (the|an?)\ (correct|right|proper|actual|appropriate|real)\b
            | (use|put|insert|add|write|mention|describe|explain|document)\ .*\ here\.?\s*\z
            | (clarify|mention|reword|rephrase)\ (that|this|the|how|why|what|which)\b
            | here(\ is|'s)\ the\ (fix|correct|updat) | (it\ |this\ )?should\ (be|read|say):?\ [`"'“] )"#
    );
    let old = target.old_code();
    if ORDER.is_match(new) && !ORDER.is_match(&old) {
        return true;
    } else if target.is_prose() {
        return false;
    }
    let (was, is) = (target.skeleton(&old), target.skeleton(new));
    if was.lines().next().is_none() {
        // A comment that loses its sign becomes code.
        return is.lines().any(|line| is_a_sentence(line) || is_only_words(line));
    } else if is.lines().next().is_none() {
        // A comment in the place of code is a remark on it, unless it is that code, switched off.
        return !target.old.iter().all(|line| new.contains(line.trim()));
    }
    // These are lines of a comment, a string or a page.
    if was.lines().any(is_a_sentence) || target.skeleton(&target.above.join("\n")).is_open {
        return false;
    }
    let is_foreign = |line: &str| {
        let word = words_of(line).next().unwrap_or_default();
        let starts_so = |line: &str| line.trim_start().starts_with(word);
        let mut known = target.content.lines().filter(|line| starts_so(line));
        !KEYWORDS.split(' ').any(|it| it.eq_ignore_ascii_case(word))
            && !known.any(|line| words_of(line).next() == Some(word))
    };
    let is_unrelated = || !words_of(&is.code).any(|word| words_of(&was.code).contains(&word));
    is.lines().any(|line| is_a_sentence(line) && is_foreign(line))
        || is.lines().all(|line| is_only_words(line) && is_foreign(line))
            && !was.is_a_value()
            && is_unrelated()
        || is_a_fragment(target, &was, is.code.trim())
        || is.lines().any(|line| is_a_foreign_comment(target, line))
}

fn is_a_sentence(line: &str) -> bool {
    static SENTENCE: LazyLock<Regex> = pattern!(
        r#"(?x) \A(
            (Use|Replace|Change|Add|Remove|Delete|Consider|This|The|Here|You|Please|Just|Should|Instead
                |Move|Wrap|Make|See|It|We|I|Set|Try|Do|Check|Ensure|Rename|Swap|Pass|Call|Fix|Update)
                \ [^=(){<:|\s]
          | (Fix|Fixed|Note|Suggestion|Replacement|Corrected|Before|After|Explanation|Or)(\ code)?:(\ |\z)
          | \p{Lu}\p{Ll}+(,?\ [\p{L}'’-]+){2,}[.!:]?\z
          | \p{Lu}\p{Ll}+\ \p{Ll}+\ .*[\p{L}")]\.\z
          | \p{Ll}+\ ([^=;{}|&:]*\ )?(instead|rather\ than|the\ \p{Ll}+|th(is|ese)\ lines?)\b[^=;{}|&]*\z
          | \p{Lu}\p{Ll}+\ ([^=;{}|&()<>]*\ )?(and|the|against|before|with|so|to|if|when|for|in)(\ \p{Ll}+){2}[^=;{}|&()<>]*\z
          | (should|just|please|consider)\ \p{Ll}
          | (replace|change)\ .*\ (with|to)\ 
          | [^=:;{}<>]*\p{Lo}{4}[^=:;{}<>]*\z )"#
    );
    SENTENCE.is_match(line)
}

fn is_only_words(line: &str) -> bool {
    static WORDS: LazyLock<Regex> =
        pattern!(r"\A[(\[<]?[\p{L}'’-]+(,? [\p{L}'’-]+)*[.!]?[)\]>]?\z");
    WORDS.is_match(line)
}

/// A remark in another language's way, which this file would take for code.
fn is_a_foreign_comment(target: &Target, line: &str) -> bool {
    let is_known = |sign: &str| target.content.lines().any(|it| it.trim_start().starts_with(sign));
    ["# ", "// ", "<!-- "].iter().any(|sign| line.starts_with(sign) && !is_known(sign))
}

/// Only the part that changes, such as `30` for `timeout = 5`, or the line within quotes.
fn is_a_fragment(target: &Target, was: &Skeleton, new: &str) -> bool {
    static SUM: LazyLock<Regex> = pattern!(r#"\A(-?[\w.]+|"")( ?[-+*/%] ?([\w.]+|""))*\z"#);
    static STATEMENT: LazyLock<Regex> = pattern!(r#"\A[^=\n]*[\w\]"] ?(:?=[^=]|: )"#);
    let old = was.code.trim();
    // In these, a function's last expression is its result.
    let needs_return = !target.is("rs rb scala kt swift groovy jl r cr pl");
    let is_statement = STATEMENT.is_match(old) || needs_return && old.starts_with("return ");
    new == "\"\"" && !was.is_a_value()
        || is_statement && SUM.is_match(new) && !KEYWORDS.split(' ').contains(&new)
}
