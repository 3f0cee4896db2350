use proptest::prelude::*;

use super::*;
use crate::finding::{Class, Excerpt, Rule};

static RULE: Rule = Rule::model("logic-error", Class::Must, "");
const CODE: &str = "def add(a, b):\n    return a - b\n";

/// A file's path and content, in which `»` starts each line that is replaced.
type File = (&'static str, &'static str);

const PYTHON: File = ("a.py", "def add(a, b):\n    log(a)\n»    return a - b\n\nx = 1\n");
const RUBY: File = ("a.rb", "def add(a, b)\n  log(a)\n»  total = a - b\nend\n");
const KOTLIN: File = ("a.kt", "fun add(a: Int): Int {\n    log(a)\n»    return f(a) - b\n}\n");
const SHELL: File = ("a.sh", "set -e\nif true; then\n»  rm -rf $DIR/\nfi\n");
const SQL: File = ("a.sql", "SELECT\n»  price - tax AS total,\n  name\nFROM items;\n");
const YAML: File = ("a.yml", "server:\n  port: 80\n»  timeout: 5\nname: x\n");
const JSON: File = ("a.json", "{\n»  \"a\": 1,\n  \"b\": 2\n}\n");
const INI: File = ("a.ini", "[server]\n»timeout = 5\n");
const MARKDOWN: File = ("a.md", "# Use\n\n»Run teh tests.\n\nThen push.\n");
const IN_A_FENCE: File = ("a.md", "```sh\n»npm instal\n```\n");

fn tried((path, marked): (&str, &str), code: &str) -> Option<String> {
    let lines = marked.lines().positions(|line| line.starts_with('»')).collect_vec();
    let text = Text::new(&marked.replace('»', ""));
    let fitted = fit(path, &text, lines[0] + 1..=lines[lines.len() - 1] + 1, code);
    if let Some(new) = &fitted {
        let again = fit(path, &text, lines[0] + 1..=lines[lines.len() - 1] + 1, new);
        assert_eq!(again, fitted, "what is offered must be applied as it is");
    }
    fitted
}

#[track_caller]
fn assert_refused(cases: &[(File, &str)]) {
    let taken = cases.iter().filter(|(file, code)| tried(*file, code).is_some());
    let taken = taken.map(|((path, _), code)| (path, code)).collect_vec();
    assert!(taken.is_empty(), "{taken:#?}");
}

fn fix(path: &str, text: &Text, line: usize, replacement: &str) -> Finding {
    Finding {
        replacement: Some(replacement.into()),
        excerpt: Some(Excerpt { first_line: line, text: text.line(line).unwrap().into() }),
        ..RULE.finding("", "").at(path, line)
    }
}

#[test]
fn what_is_no_code_is_refused_in_every_format() {
    let with_a_fix = [
        (PYTHON, "    return a + b"),
        (RUBY, "  total = a + b"),
        (KOTLIN, "    return f(a) + b"),
        (SHELL, "  rm -rf \"${DIR:?}/\""),
        (SQL, "  price + tax AS total,"),
        (YAML, "  timeout: 30"),
        (JSON, "  \"a\": 2,"),
        (INI, "timeout = 30"),
        (MARKDOWN, "Run the tests."),
        (IN_A_FENCE, "npm install"),
    ];
    #[rustfmt::skip]
    let anywhere = [
        "```\nNEW\n```", "```text\nNEW\n```", "```NEW```", "`NEW`", "+2|NEW", " 3|NEW", "-OLD\n+NEW",
        "+NEW", "@@ -1 +1 @@\nNEW", "N/A", "n/a.", "null", "None", "(none)", "No change needed.",
        "<remove this line>", "-", "NEW\n// ... rest unchanged", "NEW\n# ... existing code ...",
        "...\nNEW", "NEW\n<!-- rest of the file -->", "NEW [REDACTED token]", "NEW [cut]",
        "NEW\u{202e}", "Replace `OLD` with `NEW`", "Here is the fix:\nNEW", "OLD",
    ];
    #[rustfmt::skip]
    let in_code = [
        "Use addition instead", "add them instead of subtracting", "Verwende hier die Addition.",
        "这里应该使用加法", "NEW\nThis adds the two.", "Addition", "# TODO: mend this", "\"NEW\"",
        "Change the sign to +", "NEW\n{ ... }",
    ];
    let mut taken = Vec::new();
    for (file, new) in with_a_fix {
        assert_eq!(tried(file, new).as_deref(), Some(new));
        let old = file.1.lines().find_map(|line| line.strip_prefix('»')).unwrap();
        let forms = anywhere.iter().chain(in_code.iter().filter(|_| file.0 != "a.md"));
        let forms = forms.map(|form| form.replace("OLD", old).replace("NEW", new));
        let is_quotable = |code: &String| !(new.contains('"') && code.starts_with('"'));
        let forms = forms.filter(is_quotable).filter(|code| tried(file, code).is_some());
        taken.extend(forms.map(|code| (file.0, code)));
    }
    assert!(taken.is_empty(), "{taken:#?}");
}

#[test]
fn a_scrap_or_a_repeat_of_the_neighbours_is_refused() {
    assert_refused(&[
        (PYTHON, "a + b"),
        (INI, "30"),
        (PYTHON, "    log(a)\n    return a + b"),
        (PYTHON, "log(a)\nreturn a + b"),
        (PYTHON, "    return a + b\n\nx = 1"),
        (RUBY, "  total = a + b\nend"),
        (KOTLIN, "    return f(a) + b\n}"),
        (SQL, "  price + tax AS total,\n  name"),
        (MARKDOWN, "Run the tests.\n\nThen push."),
    ]);
}

#[test]
fn a_margin_is_restored_only_where_that_is_sure() {
    assert_eq!(tried(PYTHON, "    return a + b\r\n").unwrap(), "    return a + b");
    assert_eq!(tried(YAML, "timeout: 30").unwrap(), "  timeout: 30");
    assert_eq!(tried(PYTHON, "c = a + b\n\nreturn c").unwrap(), "    c = a + b\n\n    return c");
    let make = ("Makefile", "all:\n»\tcc a.c\n");
    assert_eq!(tried(make, "cc -O2 a.c").unwrap(), "\tcc -O2 a.c");
    assert_refused(&[
        (PYTHON, "c = a + b\n    return c"),
        (PYTHON, "    c = a + b\nreturn c"),
        (PYTHON, "if b:\nreturn a"),
        (PYTHON, "  return a + b"),
        (PYTHON, "  return a - b"),
        (PYTHON, "        return a + b"),
        (PYTHON, "    c = a + b\n        return c"),
        (make, "    cc -O2 a.c"),
        (("a.yml", "»a:\n»  b: 1\n"), "a:\nb: 2"),
        (("a.yml", "a:\n  b:\n»    c: 1\n"), "  c: 2"),
    ]);
}

#[test]
fn what_breaks_the_file_is_refused() {
    let commented = ("tsconfig.json", "{\n  // Why.\n»  \"a\": 1,\n  \"b\": 2,\n}\n");
    assert_refused(&[
        (PYTHON, "    return (a + b"),
        (("a.py", "def (:\n\ndef f():\n»    return 1\n"), "    return (2"),
        (KOTLIN, "    return f(a + b"),
        (KOTLIN, "    return f(\"a) + b"),
        (KOTLIN, "    /* why\n    return f(a) + b"),
        (SHELL, "  if [ -n \"$DIR\" ]; then\n    rm -rf \"$DIR\""),
        (SQL, "  price + tax AS total"),
        (YAML, "  timeout: [30"),
        (YAML, "  timeout: a: b"),
        (YAML, "  port: 81"),
        (JSON, "  \"a\": 2"),
        (JSON, "  \"b\": 3,"),
        (commented, "  \"a\": one,"),
        (("a.toml", "[a]\n»b = 1\n"), "b = one"),
        (("pom.xml", "<a>\n»  <b>1</b>\n</a>\n"), "  <b>2</c>"),
        (("a.html", "<p>\n»  <div>1</div>\n</p>\n"), "  <div>2"),
        (("a.lua", "»x = 1\n"), "if y then\n  x = 2"),
        (("chart.yaml", "{{- if .a }}\n»b: {{ .b }}\n{{- end }}\n"), "b: {{ .c }"),
        (("a.md", "»```sh\n»ls\n»```\n"), "```sh\nls -l"),
        (("a.ipynb", "{\n»  \"a\": 1\n}\n"), "  \"a\": 2"),
    ]);
}

#[test]
fn real_replacements_survive() {
    let cases: &[(File, &str)] = &[
        (MARKDOWN, "Run the tests:\n\n```sh\ncargo test\n```"),
        (MARKDOWN, "```sh\ncargo test\n```"),
        (MARKDOWN, "- Run teh tests."),
        (MARKDOWN, "Use `cargo test` instead... or not."),
        (("a.md", "»```\n»ls\n»```\n"), "```sh\nls\n```"),
        (("a.md", "»1|a\n"), "1|b"),
        (("a.json", "[\n  1,\n»  2\n]\n"), "  null"),
        (("a.json", "{\n  \"a\":\n»    \"b\"\n}\n"), "    null"),
        (("a.json", "{\n  // Why.\n»  \"a\": 1,\n}\n"), "  \"a\": null,"),
        (("a.json", "{\n»  \"a\": 1\n  \"b\": 2\n}\n"), "  \"a\": 1,"),
        (("a.rs", "fn f() -> Option<u8> {\n»    Some(0)\n}\n"), "    None"),
        (("a.rs", "fn f(a: u8) -> u8 {\n»    return a - 1;\n}\n"), "    a + 1"),
        (
            ("a.rs", "»/// Adds teh two.\nfn f() {}\n"),
            "/// Adds the two.\n/// ```\n/// f()\n/// ```",
        ),
        (PYTHON, "    # The sum is wanted here.\n    return a + b"),
        (PYTHON, "    return (a\n            + b)"),
        (PYTHON, "    if b is None:\n        return a\n    return a + b"),
        (PYTHON, "    raise ValueError(\"Use the other one instead...\")"),
        (PYTHON, "    pass"),
        (PYTHON, "    return None"),
        (("a.py", "»x: tuple[int] = ()\n"), "x: tuple[int, ...] = ()"),
        (("a.py", "def f():\n    for x in y:\n        g(x)\n»        return 1\n"), "    return 1"),
        (("a.py", "def f():\n    \"\"\"\n»    x: int\n    \"\"\"\n"), "    The x is a number."),
        (("a.js", "f({\n»  a,\n});\n"), "  a,\n  ...rest,"),
        (("a.js", "function f() {\n»  g();\n}\n"), "  if (a) {\n    g();\n  }"),
        (("a.js", "function f() {\n  g();\n»}\n"), "  h();\n}"),
        (("a.js", "»debug();\n"), "// debug();"),
        (("a.c", "»int f(int a);\n"), "int f(int a, ...);"),
        (("a.go", "package a\nfunc f() {\n»\tg(a)\n}\n"), "\tg(a...)"),
        (KOTLIN, "    /* Both count. */\n    return f(a) + b // It's a sum :)"),
        (("a.kt", "fun f() {\n»    g(a\n}\n"), "    g(a)"),
        (SHELL, "  if [ -n \"$DIR\" ]; then\n    rm -rf \"$DIR\"/*\n  fi"),
        (SHELL, "  exit 1"),
        (("a.sql", "SELECT\n»  a,\nFROM b;\n"), "  a"),
        (YAML, "  timeout: null"),
        (YAML, "  timeout: 5\n  note: Use the long one instead"),
        (("a.yml", "steps:\n»  - run: a\n"), "  - run: a\n  - run: b"),
        (("Dockerfile", "FROM a\n»USER root\n"), "USER app"),
        (("requirements.txt", "»flask\n"), "flask==3.0.0"),
        ((".gitignore", "»build\n"), "dist"),
        (("a.html", "<p>\n»  Click teh button\n</p>\n"), "  Use the button instead."),
        (("a.css", "a {\n»  color: red;\n}\n"), "  color: #fff;"),
        (("pom.xml", "<a>\n»  <b>1</b>\n</a>\n"), "  <b>1 &amp; 2</b>"),
    ];
    let lost = cases.iter().filter(|(file, code)| tried(*file, code).as_deref() != Some(*code));
    let lost = lost.collect_vec();
    assert!(lost.is_empty(), "{lost:#?}");
}

#[test]
fn nothing_unseen_is_written_over_and_no_secret_is_written() {
    let line = format!("return '{}'", testkit::foreign::token());
    assert_eq!(tried(PYTHON, &line), None);
    let long = format!("return [{}]", "1, ".repeat(MAX_LINE_BYTES));
    for unseen in [&line, &long, "return 'caf\u{FFFD}'"] {
        let marked = PYTHON.1.replace("return a - b", unseen);
        assert_eq!(tried(("a.py", &marked), "    return a"), None);
    }
}

#[test]
fn a_fix_is_for_the_lines_that_it_quotes() {
    let text = Text::new(CODE);
    let finding = fix("a.py", &text, 2, "return a + b");
    assert!(try_replacement(&finding, &text).is_some());
    assert_eq!(try_replacement(&finding, &Text::new(&CODE.replace('-', "*"))), None);
}

#[test]
fn fixes_that_are_each_fine_may_clash() {
    let text = Text::new("a = 1\nb = 2\nc = 3\nd = 4\n");
    let fixes = [(1, "a = 1\nnew = 1"), (3, "c = 3\nnew = 2"), (1, "a = 2"), (4, "d = 5")];
    let fixes = fixes.map(|(line, code)| fix("a.toml", &text, line, code));
    assert!(fixes.iter().all(|fix| try_replacement(fix, &text).is_some()));
    let tried = try_together(&fixes.each_ref(), &text).into_iter().map(Result::err).collect_vec();
    assert_eq!(
        tried,
        [None, Some(ReplacementError::Clashes), Some(ReplacementError::Overlaps), None]
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_is_judged(
        kind in prop::sample::select(&["py", "kt", "md", "yml", "json", "xml", "sh", "hs"][..]),
        content in r#"([ \t\n"'`#/*\\{(:,é]|<!--|"""|a){0,30}"#,
        code in r#"([ \t\n"'`#/*\\})+|.é]|-->|'''|b){0,30}"#,
        (first, last) in (0..4_usize, 0..4_usize),
    ) {
        let fitted = fit(&format!("a.{kind}"), &Text::new(&content), first..=last, &code);
        prop_assert!(fitted.is_none_or(|new| !new.trim().is_empty() && first <= last));
    }
}

#[test]
fn a_blank_to_fill_in_and_advice_are_refused() {
    assert_refused(&[
        (("a.yml", "steps:\n»  - uses: a/b@main\n"), "  - uses: a/b@<commit-sha>"),
        (("Dockerfile", "FROM a\n»USER root\n"), "USER <non-root user>"),
        (("requirements.txt", "a==1\n»b\n"), "b==X.Y.Z"),
        (YAML, "  timeout: <a positive number>"),
        (YAML, "  timeout: N/A"),
        (JSON, "  \"a\": \"<API_KEY>\","),
        (PYTHON, "    return YOUR_VALUE_HERE"),
        (SHELL, "  Quote $DIR and guard against empty"),
        (MARKDOWN, "Use the correct command name here."),
    ]);
    for (file, code) in [
        (("a.cpp", "»#include <list>\n"), "#include <vector>"),
        (("a.rs", "fn f() {\n»    let a = b.sum();\n}\n"), "    let a = b.sum::<usize>();"),
        (MARKDOWN, "Use `make test` to run the tests."),
    ] {
        assert!(tried(file, code).is_some(), "{code}");
    }
}
