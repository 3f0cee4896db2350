use insta::assert_snapshot;
use testkit::Repo;

use super::CHECK;
use crate::checks::testing::Case;

pub const PRICE: &str = "pub fn price(n: u32) -> u32 {\n    let net = n * 3;\n    let tax = net / 5;\n    net + tax\n}\n";

fn checked(after: &[(&str, &str)]) -> String {
    Case::new(&[], after).checked(&CHECK)
}

#[test]
fn a_new_public_function_wants_a_test() {
    assert_snapshot!(checked(&[("src/a.rs", &format!("/// Gross.\n{PRICE}"))]), @"Optional untested-function src/a.rs:2: New public function `price` has no test");
}

#[test]
fn tested_private_short_and_example_functions_do_not() {
    let inline = format!("{PRICE}#[cfg(test)]\nmod tests {{\n    #[rstest]\n    fn a() {{}}\n}}\n");
    assert_eq!(checked(&[("src/a.rs", &inline)]), "");
    assert_eq!(checked(&[("src/a.rs", PRICE), ("tests/a.rs", "fn a() {}\n")]), "");
    assert_eq!(checked(&[("src/a.rs", &PRICE.replace("pub", "pub(crate)"))]), "");
    assert_eq!(checked(&[("src/a.rs", "pub fn one() -> u8 {\n    1\n}\n")]), "");
    assert_eq!(checked(&[("examples/a.rs", PRICE), ("src/store_mock.rs", PRICE)]), "");
}

#[test]
fn a_renamed_or_moved_function_is_not_new() {
    let (before, renamed) = ([("src/a.rs", PRICE)], PRICE.replace("price", "cost"));
    assert_eq!(Case::new(&before, &[("src/a.rs", &renamed)]).checked(&CHECK), "");
    let moved =
        [("src/a.rs", "mod b;\n"), ("src/b.rs", &format!("{}{PRICE}", "use x;\n".repeat(40)))];
    assert_eq!(Case::new(&before, &moved).checked(&CHECK), "");
    let private = PRICE.replace("pub ", "").replace("net", "sum");
    assert_eq!(Case::new(&[("src/a.rs", &private)], &before).checked(&CHECK), "");
}

#[test]
fn history_tells_where_tests_live_and_what_goes_untested() {
    let advice = |path| {
        let repo = Repo::new();
        repo.commit("Start", &[("README.md", "Hi\n")]);
        for code in (0..9).map(|n| format!("limit = {n}\n")) {
            repo.commit("Raise it", &[("shop/cart.py", &code), ("tests/test_buying.py", &code)]);
            repo.commit("Show it", &[("screens/cart.py", &code)]);
        }
        repo.git(&["checkout", "--quiet", "-b", "topic"]);
        repo.commit("Fix it", &[(path, "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n")]);
        let mut findings = Case::of(repo).with_context(super::check).unwrap().findings;
        findings.pop().map(|finding| finding.fix.unwrap().to_string())
    };
    assert!(advice("shop/cart.py").unwrap().ends_with("tests go in `tests/test_buying.py`."));
    assert_eq!(advice("shop/new.py").unwrap(), "Add a test that fails without the fix.");
    assert_eq!(advice("screens/cart.py"), None);
}

#[test]
fn a_fix_of_some_size_wants_a_test() {
    let fix = |title, code| Case::new(&[], &[("a.rb", code)]).described(title, "").checked(&CHECK);
    let code = "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\n";
    assert_snapshot!(fix("Fix the rounding", code), @"Optional untested-fix a.rb:1: The fix has no regression test");
    assert_eq!(fix("Fix typos", code), "");
    assert_eq!(fix("Fix the rounding", "import a\n@b(c=1)\n}\nd = 4\ne = 5\n"), "");
    assert_eq!(fix("Fix the rounding", "# a\n# b\n# c\n\nd = 4\ne = 5\n"), "");
}

#[test]
fn only_unconditional_skips_are_reported() {
    let go = "package a\nfunc TestA(t *testing.T) {\n\tt.Skip(\"later\")\n}\nfunc TestB(t *testing.T) {\n\
              \tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n";
    let python = "@pytest.mark.skip\ndef test_a(): pass\n@pytest.mark.skipif(WINDOWS)\ndef test_b():\n  \
                  run('''\n@pytest.mark.skip\n''')\n";
    let script = "it.only('a', f);\ntest.skip(isSafari, 'b');\nxit('c', f);\n// it.only('d', f);\n";
    let rust = "#[test]\n#[ignore]\nfn a() {}\n#[cfg_attr(miri, ignore)]\nfn b() {}\n";
    let java = "@Disabled\nvoid a() {}\n@DisabledOnOs(MAC)\nvoid b() {}\n";
    let files = [
        ("a_test.go", go),
        ("test_a.py", python),
        ("a.test.js", script),
        ("a.rs", rust),
        ("MyTest.java", java),
    ];
    assert_snapshot!(Case::new(&[("a.rs", "#[test]\nfn a() {}\n")], &files).checked(&CHECK), @"
    Optional skipped-test MyTest.java:1: A test is switched off
    Optional skipped-test a.rs:2: A test is switched off
    Must focused-test a.test.js:1: A focused test is left in
    Optional skipped-test a.test.js:3: A test is switched off
    Optional skipped-test a_test.go:3: A test is switched off
    Optional skipped-test test_a.py:1: A test is switched off
    ");
}

#[test]
fn a_skip_that_is_declared_in_a_branch_is_conditional() {
    let suite =
        |guard| format!("describe('a', () => {{\n{guard}\n    it.skip('b', f);\n  }}\n}});\n");
    for guard in ["  if (!url) {", "  if (\n    !url\n  ) {", "  if (url) {\n  } else {"] {
        assert_eq!(checked(&[("a.test.ts", &suite(guard))]), "", "{guard}");
    }
    let after_a_branch = suite("  if (url) {\n  }\n  for (const it of all) {");
    assert!(checked(&[("a.test.ts", &after_a_branch)]).contains("skipped-test"));
}

#[test]
fn a_reason_excuses_a_skip_only_on_a_new_test() {
    let after = [("a.rs", "#[test]\n#[ignore = \"needs a server\"]\nfn a() {}\n")];
    assert_eq!(checked(&after), "");
    let ran_before = Case::new(&[("a.rs", "#[test]\nfn a() {}\n")], &after);
    assert_snapshot!(ran_before.checked(&CHECK), @"Optional skipped-test a.rs:2: A test is switched off");
}

#[test]
fn a_new_test_that_is_run_on_request_is_not_switched_off() {
    for (path, skipped, running) in [
        ("a.rs", "#[test]\n#[ignore]\n#[serial]\nfn saves() {}\n", "#[test]\nfn saves() {}\n"),
        (
            "a_test.go",
            "func TestSaves(t *testing.T) {\n\tt.Skip(\"needs a database\")\n}\n",
            "func TestSaves(t *testing.T) {\n}\n",
        ),
        (
            "a.test.js",
            "it.skip('saves', () => {\n  postgres.connect();\n});\n",
            "it('saves', () => {\n  postgres.connect();\n});\n",
        ),
        ("StoreTest.java", "// Run manually.\n@Disabled\nvoid saves() {}\n", "void saves() { }\n"),
    ] {
        assert_eq!(checked(&[(path, skipped)]), "", "{path}");
        let ran_before = Case::new(&[(path, running)], &[(path, skipped)]).checked(&CHECK);
        assert!(ran_before.contains("skipped-test"), "{path}");
    }
}
