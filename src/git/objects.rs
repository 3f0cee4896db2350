//! Reads many objects with few processes.

use itertools::Itertools;

use super::{Error, Git};

/// Files above this size are listed and not read.
pub const MAX_FILE_BYTES: u64 = 8 << 20;
const BYTES_AT_ONCE: u64 = 2 * MAX_FILE_BYTES;

/// A blob's id and size, unless it is missing.
type Listed = Option<(String, u64)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blob {
    Bytes(Vec<u8>),
    TooLarge,
    Missing,
}

impl Blob {
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::TooLarge | Self::Missing => None,
        }
    }
}

impl Git {
    /// One blob for each name, which is an id or `COMMIT:PATH`. Links inside the tree are followed.
    pub fn blobs(&self, names: &[String]) -> Result<Vec<Blob>, Error> {
        self.each_blob(names)?.collect()
    }

    /// Like [`Self::blobs`], but they are read as they are asked for, some megabytes at a time.
    pub fn each_blob(
        &self,
        names: &[String],
    ) -> Result<impl Iterator<Item = Result<Blob, Error>> + use<'_>, Error> {
        let listing = if names.is_empty() { String::new() } else { self.describe(names)? };
        let mut lines = listing.lines();
        let listed: Vec<_> = names.iter().map(|_| next_blob(&mut lines)).collect();
        let groups = listed.into_iter().peekable().batching(|rest| {
            let mut bytes = 0;
            let fits = |entry: &Listed| {
                bytes += entry.as_ref().map_or(0, |(_, size)| MAX_FILE_BYTES.min(*size));
                bytes <= BYTES_AT_ONCE
            };
            Some(rest.peeking_take_while(fits).collect_vec()).filter(|group| !group.is_empty())
        });
        Ok(groups.map(|group| self.read_blobs(group)).flatten_ok())
    }

    fn read_blobs(&self, sizes: Vec<Listed>) -> Result<Vec<Blob>, Error> {
        let wanted = sizes.iter().flatten().filter(|(_, size)| *size <= MAX_FILE_BYTES);
        let request: String = wanted.map(|(id, _)| format!("{id}\n")).collect();
        let contents = match request.is_empty() {
            true => Vec::new(),
            false => self.call(["cat-file", "--batch="]).input(request).bytes()?,
        };

        // With an empty format, each object is a newline, its bytes and a newline.
        let mut rest = contents.as_slice();
        let mut take = |size: usize| {
            let (object, after) = rest.split_at_checked(size + 2)?;
            rest = after;
            Some(Blob::Bytes(object[1..=size].to_vec()))
        };
        let blob = |entry| match entry {
            Some((_, size)) if size > MAX_FILE_BYTES => Blob::TooLarge,
            Some((_, size)) => take(size as usize).unwrap_or(Blob::Missing),
            None => Blob::Missing,
        };
        Ok(sizes.into_iter().map(blob).collect())
    }

    fn describe(&self, names: &[String]) -> Result<String, Error> {
        // Requests are lines, so a name that holds a newline is replaced by one that is missing.
        let names = names.iter().map(|name| if name.contains('\n') { "?" } else { name });
        let request: String = names.map(|name| format!("{name}\n")).collect();
        let call =
            || self.call(["cat-file", "--batch-check", "--follow-symlinks"]).input(&*request);
        // A partial clone that cannot reach its remote dies; asked offline, it says what it lacks.
        call().fetching().text().or_else(|_| call().text())
    }
}

/// The id and size in the next answer of `cat-file --batch-check`, if it is about a blob.
fn next_blob<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Listed {
    let line = lines.next()?;
    if let Some(("symlink" | "dangling" | "loop" | "notdir", _)) = line.split_once(' ') {
        lines.next();
    }
    match line.split(' ').collect_tuple()? {
        (id, "blob", size) => Some((id.to_owned(), size.parse().ok()?)),
        _ => None,
    }
}
