use insta::assert_snapshot;

use super::*;
use crate::repo::code::tests::with_code;
use crate::support::settings::Settings;

/// What each look-up gives, without its frame.
fn served(files: &[(&str, &str)], asked: &[(Kind, &str)]) -> String {
    with_code(files, &[("README.md", "Call total.\n")], |code| {
        let serve = |&(kind, target): &(Kind, &str)| {
            let lookup = Lookup { kind, target: target.into(), from_line: None, to_line: None };
            lookup
                .serve(PromptGate::new(code, &Settings::default()))
                .render()
                .replace("\n</lookup>", "")
        };
        asked.iter().map(serve).join("\n")
    })
}

#[test]
fn callers_name_their_function_in_every_language() {
    let files = [
        ("a.rs", "use b::total;\nimpl A { fn total() {}\n fn pay() { total() } } // total\n"),
        ("a.py", "class A:\n  def total(): '''The total.'''\n  def pay(): total(subtotal)\n"),
        ("a.go", "package a\nfunc (a A) total() {}\nfunc (a *A) pay() { a.total() }\n"),
        ("a.js", "class A { total() {}\n pay() { this.total() } }\n"),
        ("a.ts", "const total = () => 1;\nfunction pay(): number { return total() }\n"),
        ("A.java", "class A {\n @Pure\n int total() {}\n void pay() { total(); } }\n"),
        ("a.php", "<?php class A { function total() {}\n function pay() { $this->total(); } }\n"),
        ("a.c", "int total(void);\nint\ntotal(void) {}\nvoid pay(void) { total(); }\n"),
        ("a.cc", "int A::total() {}\nvoid A::pay() { int sum = total(); }\n"),
        ("A.cs", "class A { int total() => 1;\n void Pay() { total(); } }\n"),
        ("a.rb", "class A\n  def total?; end\n  def pay = total?\nend\n"),
        ("a.kt", "fun total() = 1\nfun pay() = total()\n"),
    ];
    assert_snapshot!(served(&files, &[(Kind::Callers, "total()"), (Kind::Callers, "")]), @r#"
    <lookup kind="callers" target="total()">
    A.cs:2 in A.Pay|void Pay() { total(); } }
    A.java:4 in A.pay|void pay() { total(); } }
    a.c:4 in pay|void pay(void) { total(); }
    a.cc:2 in A.pay|void A::pay() { int sum = total(); }
    a.go:3 in A.pay|func (a *A) pay() { a.total() }
    a.js:2 in A.pay|pay() { this.total() } }
    a.kt:2|fun pay() = total()
    a.php:2 in A.pay|function pay() { $this->total(); } }
    a.py:3 in A.pay|def pay(): total(subtotal)
    a.rb:3 in A.pay|def pay = total?
    a.rs:3 in A.pay|fn pay() { total() } } // total
    a.ts:2 in pay|function pay(): number { return total() }
    <lookup kind="callers" target="">
    Nothing found.
    "#);
    let defining = with_code(&files, &[("b", "")], |code| code.definitions("total").unwrap());
    assert_eq!(defining.iter().unique_by(|site| &site.path).count(), files.len());
}

#[test]
fn a_type_s_own_definition_is_found_among_many_namesakes() {
    let class =
        |name| (format!("{name}.php"), format!("<?php class {name} {{ function get() {{}} }}"));
    let files = (0..60).map(|n| format!("A{n}")).chain(["Zoo".to_owned()]).map(class).collect_vec();
    let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect_vec();
    assert_snapshot!(served(&files, &[(Kind::Definition, "Zoo::get")]), @r#"
    <lookup kind="definition" target="Zoo::get">
    "Zoo.php", lines 1 to 1 in Zoo
     1|<?php class Zoo { function get() {} }
    "#);
}

const SHOP: [(&str, &str); 6] = [
    (
        "shop/cart.go",
        "package shop\ntype Cart struct{}\nfunc (c Cart) Total() int {}\nfunc (c Cart) Add(n int) {}\n",
    ),
    ("shop/tax.go", "package shop\nfunc (c Cart) Tax() int { return c.Total() }\n"),
    ("shop/cart_test.go", "package shop\nfunc TestAdd(t *T) {\n  c.Add(1)\n}\n"),
    ("bill/bill.go", "package bill\nfunc (b Bill) Total() int {}\n"),
    (
        "bill/bill_test.go",
        "package bill\nfunc TestBill(t *T) {\n  shop.Cart{}.Total()\n}\nfunc TestOther(t *T) {}\n",
    ),
    ("lib.rs", "fn round() {}\nfn pay() { round() }\n#[test]\nfn rounds() { round() }\n"),
];

#[test]
fn tests_are_found_by_name_and_by_path() {
    let asked = ["Cart.Total", "round", "./shop/cart.go", "Tax"].map(|it| (Kind::Tests, it));
    assert_snapshot!(served(&SHOP, &asked), @r#"
    <lookup kind="tests" target="Cart.Total">
    "bill/bill_test.go", lines 2 to 4
     2|func TestBill(t *T) {
     3|  shop.Cart{}.Total()
     4|}
    <lookup kind="tests" target="round">
    "lib.rs", lines 4 to 4
     4|fn rounds() { round() }
    <lookup kind="tests" target="./shop/cart.go">
    "shop/cart_test.go", lines 2 to 4
     2|func TestAdd(t *T) {
     3|  c.Add(1)
     4|}
    "bill/bill_test.go", lines 2 to 4
     2|func TestBill(t *T) {
     3|  shop.Cart{}.Total()
     4|}
    <lookup kind="tests" target="Tax">
    Nothing found.
    "#);
}

#[test]
fn siblings_are_found_by_name_and_by_path() {
    let asked = ["Cart.Total", "shop/tax.go", "nothing"].map(|it| (Kind::Siblings, it));
    assert_snapshot!(served(&SHOP, &asked), @r#"
    <lookup kind="siblings" target="Cart.Total">
    Defined beside it:
    shop/cart.go:4-4 in Cart|func (c Cart) Add(n int)
    shop/tax.go:2-2 in Cart|func (c Cart) Tax() int
    Others of the same name:
    bill/bill.go:2-2 in Bill|func (b Bill) Total() int
    <lookup kind="siblings" target="shop/tax.go">
    Defined beside it:
    shop/tax.go:2-2 in Cart|func (c Cart) Tax() int
    Files beside it:
    shop/cart.go
    shop/cart_test.go
    <lookup kind="siblings" target="nothing">
    Nothing found.
    "#);
}

#[test]
fn the_diff_of_a_changed_file_can_be_looked_up() {
    let asked = [(Kind::Diff, "./README.md"), (Kind::Diff, "a.py")];
    assert_snapshot!(served(&[("a.py", "a = 1\n")], &asked), @r#"
    <lookup kind="diff" target="./README.md">
    +1|Call total.
    <lookup kind="diff" target="a.py">
    Nothing found.
    "#);
}
