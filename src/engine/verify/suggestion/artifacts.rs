//! What a model leaves in a replacement that belongs to its answer or its prompt, and not to the
//! file. Each sign is harmless where the old lines show it too.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::target::Target;
use crate::repo::prompt::CUT;
use crate::support::pattern::pattern;

pub fn is_in(target: &Target, new: &str) -> bool {
    let old = &target.old_code();
    is_wrapped(target, old, new)
        || has_line_numbers(target, old, new)
        || is_a_diff(target, old, new)
        || is_a_placeholder(target, old, new)
        || has_a_blank(target, old, new)
        || has_an_elision(target, old, new)
        || is_garbled(target, old, new)
}

fn has_more_matches(sign: &Regex, old: &str, new: &str) -> bool {
    sign.find_iter(new).count() > sign.find_iter(old).count()
}

fn is_wrapped(target: &Target, old: &str, new: &str) -> bool {
    static FENCE: LazyLock<Regex> = pattern!(r"(?m)^[ \t]*(```|~~~)");
    static TICKS: LazyLock<Regex> = pattern!(r"(?m)^[ \t]*(```|~~~[a-z]*$)|^[^/#*\n]*```[ \t]*$");
    static SPAN: LazyLock<Regex> = pattern!(r"(?i)\A\s*(`[^`]*`\s*\z|<(code|pre|replacement)>)");
    /// A fence around Markdown itself, and not around code that is to be shown in it.
    static AROUND_TEXT: LazyLock<Regex> =
        pattern!(r"(?i)\A\s*(```+|~~~+) *(markdown|mdx?|text|txt|diff|suggestion)?\s*\n");
    if has_more_matches(&SPAN, old, new) {
        return true;
    } else if !target.is_markdown() {
        return has_more_matches(&TICKS, old, new);
    }
    let [above, was, is] =
        [&target.above.join("\n"), old, new].map(|text| FENCE.find_iter(text).count());
    let starts_with_one = FENCE.is_match(old.trim_start().lines().next().unwrap_or_default());
    let is_in_a_block = above % 2 == 1 && was == 0;
    is % 2 != was % 2
        || is > was && (is_in_a_block || AROUND_TEXT.is_match(new) && !starts_with_one)
        || new.lines().tuple_windows().any(|(a, b)| FENCE.is_match(a) && FENCE.is_match(b))
            && is > was
}

fn has_line_numbers(target: &Target, old: &str, new: &str) -> bool {
    static OURS: LazyLock<Regex> = pattern!(r"(?m)^[ \t]*[+-]?[0-9]+ ?\|");
    static ANY: LazyLock<Regex> = pattern!(r"\A\s*[+-]?L?([0-9]+)(?:[:\t→]|  )");
    let first = (target.above.len() + 1).to_string();
    let is_numbered = |code| ANY.captures(code).is_some_and(|found| found[1] == first);
    OURS.is_match(new) && !OURS.is_match(old) || is_numbered(new) && !is_numbered(old)
}

fn is_a_diff(target: &Target, old: &str, new: &str) -> bool {
    static HEADER: LazyLock<Regex> =
        pattern!(r"(?m)^\s*(@@( |$)|diff --git |--- a/|\+\+\+ \S|<{7}|>{7}|\*\*\* Begin Patch)");
    static ADDED: LazyLock<Regex> = pattern!(r"(?m)^\+([^+]|$)");
    static SIGNED: LazyLock<Regex> = pattern!(r"(?m)^[ \t]*\+([^+]|$)");
    let is_removed = |line: &str| {
        let rest = line.trim_start().strip_prefix('-').map(str::trim);
        target.old.iter().any(|old| !old.trim().is_empty() && Some(old.trim()) == rest)
    };
    let has_removal = new.lines().any(is_removed);
    let has_lists = target.is_prose() || target.is("yml yaml");
    let starts_signed = SIGNED.is_match(new.lines().next().unwrap_or_default());
    has_more_matches(&HEADER, old, new)
        || has_removal && (!has_lists || has_more_matches(&SIGNED, old, new))
        || !SIGNED.is_match(old) && (starts_signed || ADDED.is_match(new))
}

/// A word for "no replacement". Some are also values, and can take the place of a value.
fn is_a_placeholder(target: &Target, old: &str, new: &str) -> bool {
    static NOTHING: LazyLock<Regex> = pattern!(
        r"(?ix)\A\W*( n/?a | null | none | nil | undefined | nothing | empty | blank | todo | tbd | same
            | unchanged | string | replacement | not\ (applicable|needed|available)
            | no\ (\w+\ )?(changes?|replacement|fix|code|suggestion)(\ \w+){0,2}
            | see\ (the\ )?(above|below|fix|description)
            | (remove|delete)d?(\ th(is|e|ese))?(\ lines?)? )[^\w,;:{(]*\z"
    );
    let is_null = match new.trim() {
        "null" => target.is("json jsonc json5 js jsx mjs cjs ts tsx java kt cs php dart sql tf"),
        "NULL" => target.is("sql c h cpp r"),
        "None" => target.is("py rs scala ml fs"),
        "nil" => target.is("rb lua swift ex exs clj"),
        "undefined" => target.is("js jsx mjs cjs ts tsx"),
        _ => false,
    };
    let is_only_a_sign = ["-", "--", "—", "?", "\"\"", "''"].contains(&new.trim());
    (NOTHING.is_match(new) || is_only_a_sign) && !(is_null && target.skeleton(old).is_a_value())
}

/// A gap that the reader is to fill in, such as `<commit-sha>` or `YOUR_VALUE_HERE`.
fn has_a_blank(target: &Target, old: &str, new: &str) -> bool {
    static NAMED: LazyLock<Regex> = pattern!(
        r"(?x-u) \b( (?i: your[_-]\w+ | (insert|put|add|\w+_goes)[_-](\w+[_-])*here | (change|replace|fill)[_-]?me | v?x\.y\.z )
            | [A-Z_]+_HERE | PLACEHOLDER )\b | <(?i:your|insert)[\x20_-]"
    );
    /// A type's parameters follow a name, or `::`, and so are not taken for one.
    static ANGLED: LazyLock<Regex> = pattern!(
        r#"(?mx-u) (^|[\s@=/"'(\[,]|\w:) < ([a-z][a-z0-9\x20_.,'/-]+[a-z0-9] | [A-Z][A-Z0-9\x20_-]{2,} | [A-Z][a-z]+([\x20-][a-z]+)+) > ($|[\s"',;)\]/.@])"#
    );
    static NO_VALUE: LazyLock<Regex> =
        pattern!(r#"(?m)([:=]|\breturn)[ \t]*((?i:n/a|tbd)|TODO|FIXME|XXX+|\?\?+)[,;]?[ \t]*$"#);
    let has_tags = target.is_prose()
        || target.is("html htm xml svg jsx tsx vue svelte astro")
        || [target.content, new].iter().any(|it| it.contains("</"));
    let code = |text: &str| {
        text.lines()
            .filter(|it| {
                !it.trim_start().starts_with(['#', '*']) && !it.trim_start().starts_with("//")
            })
            .join("\n")
    };
    let (old, new) = (&code(old), &code(new));
    NAMED.find_iter(new).any(|it| !target.content.contains(it.as_str()))
        || !has_tags && has_more_matches(&ANGLED, old, new)
        || !target.is_prose() && has_more_matches(&NO_VALUE, old, new)
}

fn has_an_elision(target: &Target, old: &str, new: &str) -> bool {
    static ALONE: LazyLock<Regex> = pattern!(r"(?m)^[ \t]*[(\[]?(\.\.\.|…)[)\],;]?[ \t]*$");
    static AMID: LazyLock<Regex> =
        pattern!(r"(?m)…|(^|[{;=:][ \t]*)\.\.\.([ \t]|\}|$)|[^,\s][ \t]\.\.\.$");
    static IN_A_CALL: LazyLock<Regex> = pattern!(r"[(,][ \t]*\.\.\.[ \t]*\)");
    static REMARK: LazyLock<Regex> = pattern!(
        r"(?ix) \A[^\w.…]*(\.\.\.|…)(\s|\W*\z)
            | \b(rest|remainder)\ of\ (the\ |this\ |your\ )?
                (code|file|function|method|class|body|block|logic|impl|config|section|doc|test|script)
            | \A\W*(keep\ |the\ |your\ )*(existing|remaining|other|previous|original|more|rest)
                (\ \w+){1,3}\ ?(\.\.\.|…)
            | \A\W*(keep\ |the\ |your\ )*(existing|remaining|other|previous|original|more)
                \ (code|lines|logic|methods|fields|imports|content|cases|settings|steps)(\ here)?\W*\z
            | \b(unchanged|unmodified|omitted|as\ (before|above)|(stays?|remains?)\ the\ same)\W*\z
            | \b(for\ brevity|code\ (goes\ )?here|lines\ are\ not\ shown) | \A\W*(snip|etc)\W*\z"
    );
    static ASIDE: LazyLock<Regex> =
        pattern!(r"\A\s*(\.\.\.|…|//|#|--|;|/\*|<!--|[(\[][^,]*[)\]]\z)");
    let (was, is) = (target.skeleton(old), target.skeleton(new));
    // A model may write such a remark in another language's way, too.
    let is_heading =
        |line: &str| target.is_markdown() && line.starts_with('#') && !line.contains("...");
    let asides = new.lines().filter(|line| ASIDE.is_match(line) && !is_heading(line));
    let comments = is.comments.iter().map(String::as_str).filter(|_| !target.is_prose());
    let mut remarks = asides.chain(comments);
    let has_dots = target.is("pyi c h cpp cc cxx hpp m mm lua r php");
    remarks.any(|it| {
        REMARK.is_match(it) && !old.contains(it.trim()) && !(target.is("pyi") && it.trim() == "...")
    }) || !target.is("pyi") && has_more_matches(&ALONE, old, new)
        || !target.is_prose()
            && !has_dots
            && [&AMID, &IN_A_CALL].iter().any(|sign| has_more_matches(sign, &was.code, &is.code))
}

/// It holds our masks, or was escaped once too often, or hides something from the reader.
fn is_garbled(target: &Target, old: &str, new: &str) -> bool {
    static MASK: LazyLock<Regex> = pattern!(r"REDACTED|(?i)[\[<](redacted|masked)");
    static UNSEEN: LazyLock<Regex> =
        pattern!(r"[\p{Cc}\p{Bidi_Control}\u{200B}\u{FEFF}\u{FFFD}\u{E0000}-\u{E007F}--\n\t]");
    static ESCAPED: LazyLock<Regex> = pattern!(r"\\n( {2,}|\\t|\t)|&(lt|gt|amp|quot);");
    let is_escaped = || ESCAPED.is_match(&target.skeleton(new).code);
    let is_markup = || target.is_prose() || target.content.contains("</");
    has_more_matches(&MASK, old, new)
        || has_more_matches(&UNSEEN, old, new)
        || new.lines().any(|line| line.ends_with(CUT))
        || is_escaped() && !is_markup() && !ESCAPED.is_match(old)
}
