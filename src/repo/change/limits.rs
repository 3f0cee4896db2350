//! How much of one change is read.

pub const MAX_COMMITS: usize = 1_000;
pub const MAX_FILES: usize = 50_000;
pub const MAX_FILE_LINES: usize = 500_000;
/// These two count both sides of every file.
pub const MAX_BYTES: usize = 128 << 20;
pub const MAX_LINES: usize = 4_000_000;
