//! Signs that a change alters what the code does.

use super::Context;
use crate::repo::change::Diff;

/// The added lines of code that do something: not imports, attributes or lone brackets.
pub fn added_logic(context: &Context, path: &str) -> Vec<usize> {
    const DECLARING: [&str; 8] =
        ["#[", "@", "import ", "from ", "use ", "pub use ", "using ", "#include"];
    let Some(diff) = context.change.file(path).and_then(|file| file.diff()) else {
        return Vec::new();
    };
    let is_logic = |line: &str| {
        // In Ruby, `@name = value` is an assignment.
        let is_declaring = DECLARING.iter().any(|start| line.trim_start().starts_with(start))
            && !line.split('(').next().is_some_and(|start| start.contains('='));
        line.contains(char::is_alphanumeric) && !is_declaring
    };
    let mut lines = context.code.added_code(path);
    lines.retain(|&number| diff.new.line(number).is_some_and(is_logic));
    lines
}

/// How many tests the diff removes, and how many it adds.
pub fn tests_removed_and_added(diff: &Diff) -> (usize, usize) {
    const STARTS: &str = "#[test]|#[tokio::test|def test|async def test|func Test|it(|test(|it \
                          |@Test|[Fact]|[Test]|public function test|TEST(|TEST_F(";
    let starts_test =
        |(_, line): &(usize, &str)| STARTS.split('|').any(|it| line.trim_start().starts_with(it));
    (diff.removed().filter(starts_test).count(), diff.added().filter(starts_test).count())
}
