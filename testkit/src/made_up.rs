//! Plausible Python in any quantity, the same every time.

use std::ops::Range;

pub const FUNCTION_LINES: usize = 10;

/// Fifty modules to a folder, and twenty folders to a package.
pub fn path(module: usize) -> String {
    format!("shop/area{}/part{}/module{module}.py", module / 1000, module / 50 % 20)
}

/// A module that has the public functions with these numbers.
pub fn source(module: usize, functions: Range<usize>) -> String {
    let function = |number: usize| {
        let limit = (module * 31 + number * 17) % 997;
        format!(
            r#"def total_{module}_{number}(orders, rate):
    """Sums the orders above {limit}, with tax."""
    result = 0
    for order in orders:
        if order.price > {limit}:
            result += order.price * rate
    audit.record("total {number}", result)
    return round(result, 2)


"#
        )
    };
    format!("from shop import audit\n\n\n{}", String::from_iter(functions.map(function)))
}
