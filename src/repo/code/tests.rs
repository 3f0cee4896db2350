use insta::assert_snapshot;
use itertools::Itertools;
use testkit::Repo;

use super::*;
use crate::repo::change::Target;
use crate::repo::git::Git;

fn outlined(path: &str, source: &str) -> String {
    let outline = Outline::of(path, &Text::new(source)).unwrap();
    let line = |it: &Definition| {
        let flags = [(it.is_function, " fn"), (it.is_public, " public"), (it.is_test, " test")];
        let flags = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word).join("");
        format!("{:?} {}{flags}: {}", it.lines, it.full_name(), it.signature)
    };
    outline.definitions.iter().map(line).join("\n")
}

pub fn with_code<R>(
    before: &[(&str, &str)],
    after: &[(&str, &str)],
    run: impl FnOnce(&Code) -> R,
) -> R {
    let repo = Repo::with_change(before, after);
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
fn java_is_outlined() {
    let source = r#"package shop;
@Service
public class Cart<T> extends Base {
    public static final int MAX = 3, MIN = 1;
    private final Runnable hook = new Runnable() { public void run() {} };
    /** Sums up. */
    @Override @VisibleForTesting
    public <R> long total(@Named("n") int count) throws IOException { int local = 1; }
    Cart() {}
    public interface Listener { void added(Item item); private void help() {} }
    public enum State { OPEN }
    @ParameterizedTest void sums() {}
}
"#;
    assert_snapshot!(outlined("Cart.java", source), @"
    3..=13 Cart public: public class Cart<T> extends Base
    4..=4 Cart.MAX public: public static final int MAX
    4..=4 Cart.MIN public: public static final int MAX
    5..=5 Cart.hook: private final Runnable hook
    5..=5 hook.run fn: public void run()
    8..=8 Cart.total fn public: public <R> long total( int count) throws IOException
    9..=9 Cart.Cart fn: Cart()
    10..=10 Cart.Listener public: public interface Listener
    10..=10 Listener.added fn public: void added(Item item)
    10..=10 Listener.help fn: private void help()
    11..=11 Cart.State public: public enum State
    11..=11 State.OPEN public: OPEN
    12..=12 Cart.sums fn test: void sums()
    ");
}

#[test]
fn php_is_outlined() {
    let source = r#"<?php
namespace Shop;
#[Entity]
final class Cart implements Countable {
    public const MAX = 3;
    #[Pure]
    public static function of(array $items = []): self { return new class { function x() {} }; }
    function count(): int {} # legacy
    protected function load() {}
}
interface Priced { public function price(): int; }
function total(Cart $cart) {}
class Check extends \PHPUnit\Framework\TestCase { public function testSums() {} }
it('sums', function () {});
"#;
    assert_snapshot!(outlined("Cart.php", source), @r#"
    4..=10 Cart public: final class Cart implements Countable
    5..=5 Cart.MAX public: public const MAX
    7..=7 Cart.of fn public: public static function of(array $items = []): self
    7..=7 of.x fn: function x()
    8..=8 Cart.count fn public: function count(): int
    9..=9 Cart.load fn: protected function load()
    11..=11 Priced public: interface Priced
    11..=11 Priced.price fn public: public function price(): int
    12..=12 total fn public: function total(Cart $cart)
    13..=13 Check public test: class Check extends \PHPUnit\Framework\TestCase
    13..=13 Check.testSums fn public test: public function testSums()
    14..=14 'sums' fn: it('sums', function () {})
    "#);
}

#[test]
fn c_is_outlined() {
    let source = "#define MAX 3\n#define TWICE(x) ((x) * 2)\ntypedef struct cart { int (*free)(void); } cart;\n\
        static int count = 0;\nint (*hook)(int);\nstatic void grow(cart *c);\nconst char *\ncart_name(const cart *c /* kept */)\n\
        {\n  struct cart local;\n}\nint main(void) {}\n";
    assert_snapshot!(outlined("cart.c", source), @"
    1..=1 MAX: #define MAX
    2..=2 TWICE fn: #define TWICE(x)
    3..=3 cart: typedef struct cart
    4..=4 count: static int count
    5..=5 hook: int (*hook)(int)
    6..=6 grow fn: static void grow(cart *c)
    7..=11 cart_name fn public: const char * cart_name(const cart *c )
    12..=12 main fn: int main(void)
    ");
    let header = "#ifndef CART_H\n#define CART_H\nstruct cart;\nenum state { OPEN };\nint cart_size(struct cart *);\n#endif\n";
    assert_snapshot!(outlined("cart.h", header), @"
    4..=4 state public: enum state
    5..=5 cart_size fn public: int cart_size(struct cart *)
    ");
}

#[test]
fn cpp_is_outlined() {
    let header = r#"namespace shop {
template <typename T> class Cart : public Base {
  void grow();
public:
  explicit Cart(int n) : size_(n) { Lock held(mutex); }
  ~Cart();
  [[nodiscard]] const T &at(int i) const;
  bool operator<(const Cart &) const;
private:
  int size_;
  struct Slot { void clear(); };
};
class SHOP_API Till {
public:
  void open();
private:
  void count();
};
namespace detail { void helper(); }
}
"#;
    assert_snapshot!(outlined("cart.hpp", header), @"
    2..=12 Cart public: class Cart : public Base
    3..=3 Cart.grow fn: void grow()
    5..=5 Cart.Cart fn public: explicit Cart(int n)
    6..=6 Cart.~Cart fn public: ~Cart()
    7..=7 Cart.at fn public: const T &at(int i) const
    8..=8 Cart.operator< fn public: bool operator<(const Cart &) const
    11..=11 Cart.Slot: struct Slot
    11..=11 Slot.clear fn: void clear()
    13..=18 Till public: class SHOP_API Till
    15..=15 Till.open fn public: void open()
    17..=17 Till.count fn: void count()
    19..=19 helper fn: void helper()
    ");
    let source = "namespace { int local() {} }\ntemplate <class T> T *shop::Cart<T>::find(int i) {}\n\
        int total() {}\nTEST_F(CartTest, Sums) {}\n";
    assert_snapshot!(outlined("cart.cc", source), @"
    1..=1 local fn: int local()
    2..=2 Cart.find fn: T *shop::Cart<T>::find(int i)
    3..=3 total fn public: int total()
    4..=4 CartTest.Sums fn test: TEST_F(CartTest, Sums)
    ");
}

#[test]
fn c_sharp_is_outlined() {
    let source = r#"namespace Shop;
/// <summary>A cart.</summary>
[Serializable]
public sealed class Cart : IPriced {
    public const int Max = 3;
    public int Size { get; private set; } = 1;
    public Cart(int size) : base(size) {}
    [Obsolete("public")]
    internal async Task<int> TotalAsync<T>(T item) => await Sum(item);
    public static Cart operator +(Cart a, Cart b) { int Local() => 1; }
    [Fact] public void Sums() {}
}
public interface IPriced { decimal Price(); }
record Line(int Count);
"#;
    assert_snapshot!(outlined("Cart.cs", source), @"
    4..=12 Cart public: public sealed class Cart : IPriced
    5..=5 Cart.Max public: public const int Max
    6..=6 Cart.Size public: public int Size
    7..=7 Cart.Cart fn public: public Cart(int size)
    9..=9 Cart.TotalAsync fn: internal async Task<int> TotalAsync<T>(T item)
    10..=10 Cart.+ fn public: public static Cart operator +(Cart a, Cart b)
    10..=10 +.Local fn: int Local()
    11..=11 Cart.Sums fn public test: public void Sums()
    13..=13 IPriced public: public interface IPriced
    13..=13 IPriced.Price fn public: decimal Price()
    14..=14 Line: record Line(int Count)
    ");
}

#[test]
fn ruby_is_outlined() {
    let source = r#"module Shop
  class Cart < Base
    MAX = 3
    attr_reader :items, :owner
    def empty?; end
    def total(tax: 0) # gross
      1
    end
    class << self
      private
      def build; end
    end
    def later; end
    private :later
    private def inline; end
    def open; end
    private
    def load; end
    def self.of(items) = new(items)
  end
end
class Shop::Check < Minitest::Test
  test "sums" do
  end
end
"#;
    assert_snapshot!(outlined("cart.rb", source), @r#"
    1..=21 Shop public: module Shop
    2..=20 Shop.Cart public: class Cart < Base
    3..=3 Cart.MAX public: MAX
    4..=4 Cart.items public: attr_reader :items, :owner
    4..=4 Cart.owner public: attr_reader :items, :owner
    5..=5 Cart.empty? fn public: def empty?
    6..=8 Cart.total fn public: def total(tax: 0)
    11..=11 Cart.build fn: def build
    13..=13 Cart.later fn: def later
    15..=15 Cart.inline fn: def inline
    16..=16 Cart.open fn public: def open
    18..=18 Cart.load fn: def load
    19..=19 Cart.of fn public: def self.of(items)
    22..=25 Shop.Check public test: class Shop::Check < Minitest::Test
    23..=24 Check."sums" fn test: test "sums"
    "#);
}

#[test]
fn comments_are_told_from_strings() {
    for (path, source) in [
        ("A.java", "class A {\n  String a = \"// no\";\n  /* yes */\n}\n"),
        ("a.php", "<?php\n$a = '# no';\n# yes\n"),
        ("a.c", "\nchar *a = \" /* no */\";\n// yes\n"),
        ("a.cc", "auto a = R\"(\n// no)\";\n// yes\n"),
        ("A.cs", "var a = @\"\n// no\";\n/// yes\nclass A {}\n"),
        ("a.rb", "a = \"\n# no\"\n# yes\n"),
    ] {
        let lines = with_code(&[], &[(path, source)], |code| code.comments(path));
        assert_eq!(lines.into_keys().collect_vec(), [3], "{path}");
    }
}

#[test]
fn the_interface_differs_only_where_callers_can_tell() {
    let before = [
        ("A.java", "public class A { public void a(int n) {} public void b() {} void c() {} }"),
        ("a.h", "int open(int mode);\nint shut(void);\n"),
        ("a.rb", "class R\n  def a; end\n  def b; end\nend\n"),
    ];
    let after = [
        ("A.java", "public class A { public void a(long n) {} @Deprecated public void b() {} }"),
        ("a.h", "int open(int mode); // Opens.\nint flush(void);\n"),
        ("a.rb", "class R\n  def a; end\n  private\n  def b; end\nend\n"),
    ];
    let word = |it: &Difference| {
        let kind = match it {
            Difference::Added(_) => '+',
            Difference::Removed(_) => '-',
            Difference::Changed { .. } => '~',
        };
        format!("{kind}{}", it.symbol().definition.full_name())
    };
    let differences =
        with_code(&before, &after, |code| code.interface().iter().map(word).join(" "));
    assert_eq!(differences, "~A.a +flush -shut -R.b");
}

#[test]
fn only_source_files_without_a_grammar_are_said_to_be_read_as_text() {
    let said = |paths: &[&str]| {
        let files = paths.iter().map(|path| (*path, "x\n")).collect_vec();
        with_code(&[], &files, |code| read_as_text(code.change))
    };
    assert_eq!(said(&["a.rb", "a.md", "a.yml", "Dockerfile"]), None);
    let line = said(&["b.sh", "a.kt", "b.kt", "a.rb"]).unwrap();
    assert_eq!(line, "Read as text, not as syntax: .kt, .sh files.");
}
