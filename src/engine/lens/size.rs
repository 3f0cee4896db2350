//! How to split a change that is over the size limit.

use super::{Assignment, Lens};
use crate::checks::size::{CHECK, measure};
use crate::checks::{Context, NotRun};
use crate::model::Tier;
use crate::repo::prompt::text;
use crate::report::{LensProperties, Size};

pub static LENS: Lens = Lens {
    id: "size",
    title: "Size",
    rules: &[],
    check: Some(&CHECK),
    assign,
    brief: include_str!("size.md"),
    is_investigated: false,
    tier: Tier::Fast,
    properties: LensProperties { judges_size: true, ..LensProperties::NONE },
};

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let size = measure(context);
    if size.passes() {
        return Err(NotRun::Skip("the change need not be split"));
    }
    let Size { source, threshold, .. } = size;
    Ok(Assignment::Whole(text![source, " source lines changed; the limit is ", threshold, "."]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::size::tests::{code, size};
    use crate::checks::testing::Case;
    use crate::report::Band;

    #[test]
    fn source_lines_alone_decide_the_band() {
        let bulk = code("t", 900);
        for (lines, band) in [
            (200, Band::Target),
            (201, Band::Acceptable),
            (400, Band::Acceptable),
            (401, Band::MustSplit),
        ] {
            let after =
                [("a.rs", &*code("f", lines)), ("tests/a.rs", &bulk), ("Cargo.lock", &bulk)];
            let case = Case::new(&[], &after);
            assert_eq!((size(&case).band, size(&case).total), (band, lines + 1800));
            assert_eq!(case.checked(&CHECK).contains("change-too-large"), band == Band::MustSplit);
            assert_eq!(case.assigned(&LENS).starts_with("skipped"), band != Band::MustSplit);
        }
    }
}
