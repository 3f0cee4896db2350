//! `peerage cache`.

use indicatif::DecimalBytes;
use serde_json::json;

use super::args::Format;
use super::{Environment, Error, Exit, output};
use crate::repo::cache::{Cache, KeepReason, OwnClone};
use crate::report::render;

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what is kept, and its size (the default)
    Show,
    /// Remove stored answers and idle clones; plans, journals and memory stay
    Clear,
}

pub fn run(flags: &Flags, format: Format, environment: &Environment) -> Result<Exit, Error> {
    let cache = environment.cache();
    if let Some(Action::Clear) = flags.action {
        let freed = cache.clear().map_err(|error| {
            let folder = cache.root().display();
            Error::failed(format!("cannot clear {folder} ({error}); check its permissions"))
        })?;
        output::note(&format!("Removed {}.", DecimalBytes(freed)));
    }
    output::result(&show(&cache, format)).map(|()| Exit::Done)
}

fn show(cache: &Cache, format: Format) -> String {
    let (entries, clones, caps) = (cache.entries(), cache.clones(), cache.caps());
    let stored: u64 = entries.iter().map(|entry| entry.bytes).sum();
    let cloned: u64 = clones.iter().map(|clone| clone.item.bytes).sum();
    let folder = cache.root().to_string_lossy();
    if format == Format::Json {
        let repositories: Vec<_> = clones.iter().map(clone_json).collect();
        return render::printable_json(&json!({
            "version": 1,
            "folder": folder,
            "store": { "bytes": stored, "cap": caps.store, "entries": entries.len() },
            "clones": { "bytes": cloned, "cap": caps.clones, "repositories": repositories },
        }));
    }
    let share = |bytes, cap| format!("{} of {}", DecimalBytes(bytes), DecimalBytes(cap));
    let clones: String = clones.iter().map(clone_line).collect();
    let text = format!(
        "The cache is in {folder}\n\nAnswers and pages: {}\nClones: {}\n{clones}",
        share(stored, caps.store),
        share(cloned, caps.clones),
    );
    render::printable(&text).into_owned()
}

fn clone_json(clone: &OwnClone) -> serde_json::Value {
    json!({
        "repository": clone.repository,
        "bytes": clone.item.bytes,
        "used": last_use(clone),
        "kept": clone.keep_reason().map(|keep_reason| if keep_reason == KeepReason::InUse { "in-use" } else { "has-work" }),
    })
}

fn clone_line(clone: &OwnClone) -> String {
    let keep_reason = match clone.keep_reason() {
        Some(KeepReason::InUse) => "; kept, as a command is using it",
        Some(KeepReason::HasWork) => "; kept, as it holds work of `resolve`",
        None => "",
    };
    let (name, size) = (&clone.repository, DecimalBytes(clone.item.bytes));
    format!("- {name}: {size}, last used {:.10}{keep_reason}\n", last_use(clone))
}

fn last_use(clone: &OwnClone) -> String {
    let (epoch, now) = (std::time::UNIX_EPOCH, std::time::SystemTime::now());
    // The formatter fails on a time before 1970 or after 9999.
    humantime::format_rfc3339_seconds(clone.item.used.min(now).max(epoch)).to_string()
}
