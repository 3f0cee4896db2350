//! Reads discussions as threads.

use itertools::Itertools;

use super::read::Reading;
use super::text::Reach;
use super::{GitLab, diff, text, wire};
use crate::forge::Error;
use crate::forge::rest::{or_default, segment};
use crate::repo::change::{Comment, Side, Thread};
use crate::report::marker::Marker;
use crate::support::redact::{Redacted, redact_hunk};

/// A discussion quotes no code, and the diff of each version takes a request.
const MAX_QUOTED_VERSIONS: usize = 2;

impl GitLab {
    pub(super) fn read_thread(&self, pull: u64, id: &str) -> Result<Option<Thread>, Error> {
        let path = format!("/merge_requests/{pull}/discussions/{}", segment(id));
        let Some::<wire::Discussion>(discussion) = or_default(self.get(&path))? else {
            return Ok(None);
        };
        self.learn_roles(discussion.notes.iter().map(|it| it.author.id))?;
        Ok(self.threads(&self.reading(pull)?, &[discussion])?.pop())
    }

    pub(super) fn threads(
        &self,
        reading: &Reading,
        discussions: &[wire::Discussion],
    ) -> Result<Vec<Thread>, Error> {
        let roots = discussions.iter().filter_map(|it| it.notes.first());
        let open = roots.filter(|it| it.resolved != Some(true));
        let heads = open.filter_map(|it| Some(&it.position.as_ref()?.head_sha)).collect_vec();
        let quoted = reading.versions.iter().filter(|it| heads.contains(&&it.head_commit_sha));
        let quoted =
            quoted.unique_by(|it| &it.head_commit_sha).take(MAX_QUOTED_VERSIONS).collect_vec();
        let threads = discussions.iter().map(|it| self.thread_of(reading, it, &quoted));
        let threads: Vec<Thread> = threads.flatten_ok().try_collect()?;
        Ok(threads.into_iter().sorted_by_key(|it| it.root.id).collect())
    }

    fn thread_of(
        &self,
        reading @ Reading { number, request, .. }: &Reading,
        discussion: &wire::Discussion,
        quoted: &[&wire::Version],
    ) -> Result<Option<Thread>, Error> {
        let Some((root, replies)) = discussion.notes.split_first() else { return Ok(None) };
        let at = root.position.as_ref();
        // A suggestion says for itself which lines it replaces.
        let reach = text::first_suggestion(&root.body).or(at.map(marked_range)).unwrap_or_default();
        let comment = |note: &wire::Note| {
            let body = text::with_plain_suggestions(&note.body, reach).into();
            Ok::<_, Error>(Comment { body, ..self.comment(*number, note)? })
        };
        let is_resolved = root.resolved == Some(true);
        // The panel never reacts to its own findings, of which there may be many.
        let is_our_finding = self.is_viewer(&root.author)
            && Marker::read(&root.body).is_some_and(|it| it.is_panels());
        let has_our_thumbs_up =
            !is_resolved && !is_our_finding && self.has_thumbs_up(*number, root.id)?;
        let is_author = request.author.as_ref().is_some_and(|it| self.is_viewer(it));
        let thread = Thread {
            id: format!("{number}/{}", discussion.id),
            path: None,
            line: None,
            start_line: None,
            original_line: None,
            side: Side::New,
            hunk: Redacted::default(),
            is_outdated: false,
            is_resolved,
            resolver: root.resolved_by.as_ref().map(wire::User::account),
            can_resolve: is_author || self.project()?.can_push() != Some(false),
            root: Comment { has_our_thumbs_up, ..comment(root)? },
            replies: replies.iter().filter(|it| !it.system).map(comment).try_collect()?,
            gap: None,
        };
        let Some((at, path)) = at.and_then(|it| Some((it, it.path()?))) else {
            return Ok(Some(thread));
        };

        let (side, line) = (at.line.side(), at.line.on(at.line.side()));
        let (first, last) = (
            line.map(|it| it.saturating_sub(reach.above).max(1)),
            line.map(|it| it.saturating_add(reach.below)),
        );
        // GitLab moves a position to each new version for as long as its line is unchanged.
        let is_outdated = at.head_sha.as_deref() != Some(reading.head.as_str());
        let version = quoted.iter().find(|it| it.head_commit_sha == at.head_sha);
        let diffs = version.map(|it| or_default(self.diffs(*number, it.id))).transpose()?;
        let file = diffs.iter().flat_map(|it| it.iter()).find(|it| it.new_path == path).zip(last);
        let hunk = file.map(|(file, last)| diff::hunk_down_to(&file.diff, side, last));
        Ok(Some(Thread {
            path: Some(path.to_owned()),
            line: last.filter(|_| !is_outdated),
            start_line: first.filter(|_| !is_outdated && first < last),
            original_line: last,
            side,
            hunk: redact_hunk(&hunk.unwrap_or_default(), path),
            is_outdated,
            ..thread
        }))
    }

    fn has_thumbs_up(&self, pull: u64, note: u64) -> Result<bool, Error> {
        if let Some(known) = self.cached().has_our_thumbs_up.get(&note) {
            return Ok(*known);
        }
        let has = self.has_reacted(pull, note, wire::THUMBS_UP)?;
        self.cached().has_our_thumbs_up.insert(note, has);
        Ok(has)
    }
}

/// Only its length is used, since the range may not have been moved with the line.
fn marked_range(at: &wire::Position) -> Reach {
    let length = || {
        let (range, side) = (at.line_range.as_ref()?, at.line.side());
        range.end?.on(side)?.checked_sub(range.start?.on(side)?)
    };
    Reach { above: length().unwrap_or(0), below: 0 }
}
