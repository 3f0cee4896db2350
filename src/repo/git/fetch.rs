//! Remotes, and fetching from them so that only objects are left behind.

use std::process;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::{Call, Error, Git, Oid};

pub(super) const DEEPEN_STEPS: [&str; 3] = ["--deepen=256", "--deepen=2048", "--unshallow"];
const ONLY_OBJECTS: [&str; 7] = [
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    // Else the remote's own refspecs would move its remote-tracking branches.
    "--refmap=",
];

/// Where to fetch from.
pub struct Source<'a> {
    /// A remote's name, or a URL.
    pub remote: &'a str,
    /// `user:token`, which is sent to `token_url` and below, and nowhere else.
    pub credentials: &'a str,
    pub token_url: &'a str,
}

impl Git {
    /// Each remote's name with its address: as `insteadOf` rewrites it, then as it is written.
    pub fn remotes(&self) -> Vec<(String, String)> {
        let may_rewrite = self.setting_names.iter().any(|it| it.ends_with(".insteadof"));
        let addresses = |name: &str| {
            let rewritten =
                may_rewrite.then(|| self.call(["remote", "get-url", "--", name]).probe());
            let written = self.call(["config", "--get-all", &format!("remote.{name}.url")]).probe();
            let all = rewritten.iter().flatten().chain(&written).flat_map(|it| it.lines());
            all.unique().map(|address| (name.to_owned(), address.to_owned())).collect_vec()
        };
        self.remote_names().flat_map(addresses).collect()
    }

    pub(super) fn remote_names(&self) -> impl Iterator<Item = &str> {
        let keys = self.setting_names.iter();
        let names = keys.filter_map(|it| Some(it.strip_prefix("remote.")?.rsplit_once('.')?.0));
        names.sorted().dedup()
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.call(["config", "--get", key]).probe()
    }

    /// Where the user's settings have moved the hooks to.
    pub fn other_hooks_folder(&self) -> Option<String> {
        // The last value is our own, which switches them off.
        let values = self.call(["config", "--get-all", "core.hooksPath"]).probe()?;
        values.lines().rev().nth(1).map(str::to_owned)
    }

    /// Whether the commits are here, with enough history to tell where each parts from the next.
    pub fn has_history_of(&self, commits: &[&Oid]) -> bool {
        let is_whole = |(one, other): (&&Oid, &&Oid)| {
            // Where a shallow clone is cut off, a commit seems to have no parents.
            let cuts =
                self.call(["rev-list", "--max-parents=0", &format!("{one}...{other}"), "--"]);
            cuts.text().is_ok_and(|cuts| cuts.is_empty())
        };
        commits.iter().all(|commit| self.resolve(commit.as_str()).is_some())
            && (!self.is_shallow() || commits.iter().tuple_windows().all(is_whole))
    }

    /// Fetches the ref `head` and the commits `bases`, and returns what `head` now points to.
    ///
    /// With `keep_as`, refs of that name keep the commits, so that the next fetch is small.
    pub fn fetch(
        &self,
        source: &Source,
        head: &str,
        bases: &[&Oid],
        keep_as: Option<&str>,
    ) -> Result<Option<Oid>, Error> {
        let name = keep_as.map_or_else(|| format!("run-{}", process::id()), str::to_owned);
        let wanted = [head].into_iter().chain(bases.iter().map(|base| base.as_str()));
        let refs = (0..=bases.len()).map(|at| format!("refs/peerage/{name}-{at}")).collect_vec();
        let refspecs = wanted.zip(&refs).map(|(from, to)| format!("+{from}:{to}")).collect_vec();
        let fetch = |depth| {
            self.fetch_call(source, depth, &refspecs).bytes()?;
            Ok(refs.first().and_then(|head| self.resolve(head)))
        };
        let mut fetched = fetch(self.first_depth());
        for depth in DEEPEN_STEPS {
            let Ok(Some(head)) = &fetched else { break };
            if !self.is_shallow() || self.has_history_of(&[&[head], bases].concat()) {
                break;
            }
            fetched = fetch(Some(depth));
        }
        if keep_as.is_none() {
            let deletions: String = refs.iter().map(|name| format!("delete {name}\n")).collect();
            self.call(["update-ref", "--stdin"]).input(deletions).probe();
        }
        fetched
    }

    /// `--depth` can cut history off, so it is only for a clone that has none.
    fn first_depth(&self) -> Option<&'static str> {
        let count = || self.call(["rev-list", "--count", "--max-count=2", "--all"]).probe();
        self.is_shallow()
            .then(|| if count().as_deref() == Some("1") { "--depth=64" } else { "--deepen=64" })
    }

    pub(super) fn fetch_call(
        &self,
        source: &Source,
        depth: Option<&str>,
        refspecs: &[String],
    ) -> Call {
        let args = ONLY_OBJECTS.into_iter().chain(depth).chain(["--", source.remote]);
        self.call_at(source, "fetch", args.chain(refspecs.iter().map(String::as_str)))
    }

    /// Prepares a command that talks to `source`.
    pub fn call_at<'a>(
        &self,
        source: &Source,
        command: &str,
        args: impl IntoIterator<Item = &'a str>,
    ) -> Call {
        let scope = format!("http.{}", source.token_url);
        let start = [
            // An empty value drops earlier headers, such as the one that a checkout action leaves.
            format!("--config-env={scope}.extraHeader=PEERAGE_BLANK"),
            format!("--config-env={scope}.extraHeader=PEERAGE_HEADER"),
            format!("--config-env={scope}.followRedirects=PEERAGE_BLANK"),
            "--config-env=push.pushOption=PEERAGE_BLANK".to_owned(),
            command.to_owned(),
        ];
        let login = BASE64_STANDARD.encode(source.credentials);
        let call = self.call(start.into_iter().chain(args.into_iter().map(str::to_owned)));
        let mut call = call.env("PEERAGE_HEADER", format!("Authorization: Basic {login}")).online();
        call.name = command.to_owned();
        call
    }
}
