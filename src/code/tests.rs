use insta::assert_snapshot;
use itertools::Itertools;
use testkit::Repo;

use super::*;
use crate::change::Target;
use crate::git::Git;

fn outlined(path: &str, source: &str) -> String {
    let outline = Outline::of(path, &Text::new(source)).unwrap();
    let line = |it: &Definition| {
        let flags = [(it.is_function, " fn"), (it.is_public, " public"), (it.is_test, " test")];
        let flags = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word).join("");
        format!("{:?} {}{flags}: {}", it.lines, it.full_name(), it.signature)
    };
    outline.definitions.iter().map(line).join("\n")
}

fn with_code<R>(files: &[(&str, &str)], run: impl FnOnce(&Code) -> R) -> R {
    let repo = Repo::with_change(files, &[("README.md", "Call total.\n")]);
    let target = Target::Range { base: "main".into(), head: "HEAD".into() };
    let change = Change::read(&Git::open(&repo.path()).unwrap(), &target, &|_, _| false).unwrap();
    run(&Code::new(&change))
}

#[test]
fn rust_is_outlined() {
    let source = "pub struct A<T>(T);\nimpl<T> A<T> {\n  pub fn new() -> Vec<T> {\n    const N: u8 = 1;\n  }\n  \
        pub(crate) fn inner() {}\n}\n#[cfg(test)]\nmod tests {\n  pub fn helper() {}\n}\n\
        #[cfg(not(test))]\npub trait B { fn b(); }\n#[tokio::test]\nasync fn runs() {}\n";
    assert_snapshot!(outlined("a.rs", source), @"
    1..=1 A public: pub struct A<T>
    2..=7 A public: impl<T> A<T>
    3..=5 A.new fn public: pub fn new() -> Vec<T>
    6..=6 A.inner fn: pub(crate) fn inner()
    9..=11 tests test: mod tests
    10..=10 tests.helper fn test: pub fn helper()
    13..=13 B public: pub trait B
    13..=13 B.b fn public: fn b()
    15..=15 runs fn test: async fn runs()
    ");
    let outline = Outline::of("a.rs", &Text::new(source)).unwrap();
    let names = [4, 7, 8].map(|line| outline.enclosing(line).map(|it| it.name.as_str()));
    assert_eq!(names, [Some("new"), Some("A"), None]);
}

#[test]
fn python_is_outlined() {
    let source = "LIMIT = 3\nclass A:\n  @property\n  def size(self) -> int: # type: ignore\n    def local(): pass\n  \
        def _hidden(self): pass\nclass _B:\n  def run(self): pass\n";
    assert_snapshot!(outlined("a.py", source), @"
    1..=1 LIMIT public: LIMIT
    2..=6 A public: class A
    4..=5 A.size fn public: def size(self) -> int
    5..=5 size.local fn: def local()
    6..=6 A._hidden fn: def _hidden(self)
    7..=8 _B: class _B
    8..=8 _B.run fn: def run(self)
    ");
}

#[test]
fn go_is_outlined() {
    let source = "package a\ntype A[T any] interface {\n  Get() T\n}\nfunc (s *Store[T]) Put(v T) error {\n  \
        var n int\n}\nfunc (s store) Put() {}\nconst Max = 1\n";
    assert_snapshot!(outlined("a.go", source), @"
    2..=4 A public: A[T any] interface
    3..=3 A.Get fn public: Get() T
    5..=7 Store.Put fn public: func (s *Store[T]) Put(v T) error
    8..=8 store.Put fn: func (s store) Put()
    9..=9 Max public: Max
    ");
}

#[test]
fn javascript_and_typescript_are_outlined() {
    let source = "export const add = (a, b) => a + b;\nfunction late() { let x; }\nfunction hidden() {}\n\
        app.use = function (f) {};\napp.size = 1;\nmodule.exports = { late };\nit('adds', () => {});\n";
    assert_snapshot!(outlined("a.js", source), @"
    1..=1 add fn public: add = (a, b)
    2..=2 late fn public: function late()
    3..=3 hidden fn: function hidden()
    4..=4 use fn public: app.use = function (f)
    7..=7 'adds' fn: it('adds', () => {})
    ");
    let source = "export class A {\n  private a() {}\n  b = (n: number): void => {};\n}\ninterface B { c(): void }\n";
    assert_eq!(outlined("a.ts", source), outlined("a.tsx", source));
    assert_snapshot!(outlined("a.ts", source), @"
    1..=4 A public: class A
    2..=2 A.a fn: private a()
    3..=3 A.b fn public: b = (n: number): void
    5..=5 B: interface B
    5..=5 B.c fn: c(): void
    ");
}

#[test]
fn deep_nesting_is_survived_and_huge_files_are_left_alone() {
    let deep = format!("def a(): return {}1{}\n", "(".repeat(20_000), ")".repeat(20_000));
    assert_eq!(outlined("a.py", &deep), "1..=1 a fn public: def a()");
    assert!(Outline::of("a.py", &Text::new(&"a = 1\n".repeat(100_000))).is_none());
}

#[test]
fn definitions_and_callers_are_told_apart() {
    let python = "class Cart:\n  def total(self):\n    '''The total.'''\n    return subtotal\nCart().total()\nx = 1 # total\n";
    let java = "class Bill {\n  // total() is slow\n  int total(int n) {\n    return total(n - 1);\n  }\n}\n";
    with_code(&[("cart.py", python), ("Bill.java", java)], |code| {
        let all = [("Bill.java".to_owned(), 3..=5), ("cart.py".to_owned(), 2..=4)];
        assert_eq!(code.definitions("total").unwrap(), all);
        assert_eq!(code.definitions("Cart::total").unwrap(), all[1..]);
        let callers = code.callers("cart.total()").unwrap();
        let callers = callers.iter().map(|it| format!("{}:{}", it.path, it.line)).join(" ");
        assert_eq!(callers, "Bill.java:4 cart.py:5");
        assert!(code.callers("").unwrap().is_empty());
    });
}
