//! How much text one change may bring into memory.

use super::{Text, Unread};
use crate::repo::git::MAX_FILE_BYTES;

pub const MAX_FILES: usize = 50_000;
pub const MAX_FILE_LINES: usize = 500_000;
/// These two count both sides of every file.
pub const MAX_BYTES: usize = 128 << 20;
pub const MAX_LINES: usize = 4_000_000;

#[derive(Default)]
pub struct SizeLimit {
    bytes: usize,
    lines: usize,
}

impl SizeLimit {
    /// Once one text has not fitted, no later one is read.
    pub fn check(&self) -> Result<(), Unread> {
        (self.bytes <= MAX_BYTES && self.lines <= MAX_LINES).then_some(()).ok_or(Unread::PastLimit)
    }

    pub fn take(&mut self, text: &Text) -> Result<(), Unread> {
        if text.raw().len() as u64 > MAX_FILE_BYTES || text.line_count() > MAX_FILE_LINES {
            return Err(Unread::TooLarge);
        }
        self.bytes += text.raw().len();
        self.lines += text.line_count();
        self.check()
    }
}
