//! Reads blobs and commits.

use std::io;

use itertools::Itertools;

use super::cat_file::ObjectReader;
use super::{Blob, Error, Git, Oid};
use crate::support::pool::lock;

impl Git {
    /// One blob for each name, which is an id or `COMMIT:PATH`. Links inside the tree are followed.
    pub fn blobs(&self, names: &[String]) -> Result<Vec<Blob>, Error> {
        self.each_blob(names).collect()
    }

    /// Like [`Self::blobs`], but they are read as they are asked for.
    pub fn each_blob(
        &self,
        names: &[String],
    ) -> impl Iterator<Item = Result<Blob, Error>> + use<'_> {
        // Requests are lines, so a name that holds a newline is replaced by one that is missing.
        let names = names.iter().map(|name| if name.contains(['\n', '\0']) { "?" } else { name });
        let names = names.map(str::to_owned).collect_vec();
        if self.is_partial && !names.is_empty() {
            // The reader never waits for the network. What this cannot fetch, it reports as missing.
            let fetch = self.call(["cat-file", "--batch-check", "--follow-symlinks"]);
            fetch.input(names.join("\n")).fetching().probe();
        }
        names.into_iter().map(|name| self.object("blob", &name))
    }

    /// The value of one header of a commit, as it is stored.
    pub(super) fn commit_header(&self, commit: &Oid, name: &str) -> Result<Option<String>, Error> {
        let bytes = self.object("commit", commit.as_str())?.into_bytes();
        let bytes =
            bytes.ok_or_else(|| Error::failed("cat-file", format!("cannot read {commit}")))?;
        let text = String::from_utf8_lossy(&bytes);
        let mut headers = text.lines().take_while(|line| !line.is_empty());
        Ok(headers.find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).map(str::to_owned))
    }

    /// The commit or the tree that `id` leads to, if this clone has it.
    pub(super) fn peeled(&self, id: &Oid, kind: &str) -> Result<Option<Oid>, Error> {
        self.with_reader(|reader| reader.id(&format!("{id}^{{{kind}}}")))
    }

    fn object(&self, kind: &str, name: &str) -> Result<Blob, Error> {
        self.with_reader(|reader| reader.read(kind, name))
    }

    fn with_reader<T>(
        &self,
        ask: impl FnOnce(&mut ObjectReader) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut kept = lock(&self.objects);
        let mut reader = match kept.take() {
            Some(reader) => reader,
            None => {
                let call = self.call(["cat-file", "--batch-command", "--follow-symlinks"]);
                ObjectReader::start(call.command).map_err(Error::Spawn)?
            }
        };
        match ask(&mut reader) {
            Ok(answer) => {
                *kept = Some(reader);
                Ok(answer)
            }
            Err(_) => Err(Error::from_stderr("cat-file", &reader.stop(), self.is_partial)),
        }
    }
}
