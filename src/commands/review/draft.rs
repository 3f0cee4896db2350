//! A review of a pull request before it is posted, and the reviewer's edits to it. Pure.

use std::collections::HashSet;

use itertools::Itertools;

use super::edit::{Edit, EditError, OwnComment, position};
use crate::feedback::history::EarlierFinding;
use crate::finding::{Class, Dropped, Finding, Reason, Wording};
use crate::repo::change::{Change, Comment, PullRequest, Thread};
use crate::report::marker::FindingRecord;
use crate::report::{Correction, Relation, Report, ReviewerCorrection, ThreadMatch};
use crate::support::redact::Redacted;

/// How many of a group's places a marker records, which keeps room for the text.
const MAX_RECORDS: usize = 100;

/// A finding, and where it belongs in the conversation.
#[derive(Clone, Debug)]
pub struct DraftFinding<'a> {
    pub finding: Finding,
    /// The findings that were grouped into it and have not been posted.
    pub members: Vec<Finding>,
    pub place: Place<'a>,
    /// Whether the reviewer has chosen its class just now.
    pub is_class_chosen: bool,
}

#[derive(Clone, Debug)]
pub enum Place<'a> {
    New,
    /// We have said this, and it is still open.
    AlreadyRaised(EarlierFinding<'a>),
    /// An open thread of ours makes the same point about other code. `members` are the new places.
    RaisedElsewhere(EarlierFinding<'a>, &'a Thread),
    /// Someone else has said it, and we may have something to add.
    RaisedByOthers(&'a Thread, Option<Redacted>),
    /// It stands in this comment of the panel's.
    RaisedByPanel(Box<Comment>),
}

impl<'a> DraftFinding<'a> {
    /// What it was when it was last posted.
    pub fn earlier(&self) -> Option<&EarlierFinding<'a>> {
        match &self.place {
            Place::AlreadyRaised(earlier) => Some(earlier),
            _ => None,
        }
    }

    /// The findings that a post about it stands for.
    pub fn unposted(&self) -> impl Iterator<Item = &Finding> {
        let is_only_members = matches!(self.place, Place::RaisedElsewhere(..));
        (!is_only_members).then_some(&self.finding).into_iter().chain(&self.members)
    }

    pub fn records(&self, change: &Change) -> Vec<FindingRecord> {
        let agrees_with = match &self.place {
            Place::RaisedByOthers(thread, _) => Some(thread.root.id),
            Place::RaisedByPanel(comment) => Some(comment.id),
            _ => None,
        };
        let (class, settled) = (self.finding.class, self.is_class_chosen);
        let record = |finding| FindingRecord {
            class,
            settled,
            agrees_with,
            ..FindingRecord::of(finding, change)
        };
        self.unposted().take(MAX_RECORDS).map(record).collect()
    }
}

#[derive(Default)]
pub struct Draft<'a> {
    pub items: Vec<DraftFinding<'a>>,
    pub dismissed: Vec<Dropped>,
    /// Earlier findings that are open, and that this review shows to be dealt with.
    pub fixed: Vec<EarlierFinding<'a>>,
    /// Those that it neither repeats nor shows to be dealt with.
    pub still_open: Vec<EarlierFinding<'a>>,
    /// Those whose threads a person closed, and which were dealt with, not dismissed.
    pub closed_and_fixed: Vec<EarlierFinding<'a>>,
    /// The ids of all the earlier findings that it repeats.
    pub repeated: HashSet<String>,
    /// What the reviewer took out just now: of `items`, and of `still_open`.
    pub dropped: Vec<DraftFinding<'a>>,
    pub dropped_earlier: Vec<EarlierFinding<'a>>,
    /// The ids of the findings whose body the reviewer wrote.
    pub reworded: HashSet<String>,
    pub own: Vec<OwnComment>,
    pub as_comment: bool,
    pub signals: Vec<ReviewerCorrection>,
}

impl Draft<'_> {
    pub fn apply(
        &mut self,
        edit: &Edit,
        change: &Change,
        pull: &PullRequest,
    ) -> Result<(), EditError> {
        let id = match edit {
            Edit::AsComment => {
                self.as_comment = true;
                return Ok(());
            }
            Edit::Comment(line, text) => {
                self.own.push(OwnComment::new(line.as_ref(), text, change, pull)?);
                return Ok(());
            }
            Edit::Drop(id) | Edit::Downgrade(id) | Edit::Untone(id) | Edit::React(id) => id,
            Edit::Raise(id) | Edit::Reword(id, _) | Edit::Answer(id, _) => id,
        };
        let earlier = self.fixed.iter().chain(&self.still_open).map(|earlier| &earlier.record.id);
        let index = position(self.items.iter().map(|item| &item.finding.id).chain(earlier), id)?;
        let unfit = |why| Err(EditError::ReplacementError(id.clone(), why));
        let Some(DraftFinding { finding, place, is_class_chosen, .. }) = self.items.get_mut(index)
        else {
            if !matches!(edit, Edit::Drop(_)) {
                return unfit("was not raised again, so it can only be dropped");
            }
            self.drop_earlier(index - self.items.len());
            return Ok(());
        };

        let before = finding.clone();
        let correction = match (edit, place) {
            (Edit::Drop(_), _) => Some(Correction::Dropped),
            (Edit::Answer(..), _) if finding.class != Class::Question => {
                return unfit("is not a question");
            }
            (Edit::Answer(_, answer), _) => Some(Correction::Answered(answer.clone())),
            (Edit::Downgrade(_), _) if finding.class == Class::Optional => {
                return unfit("is optional already");
            }
            (Edit::Downgrade(_), _) => {
                (finding.class, *is_class_chosen) = (Class::Optional, true);
                Some(Correction::Downgraded)
            }
            (Edit::Raise(_), _) if finding.class == Class::Must => {
                return unfit("is a required change already");
            }
            (Edit::Raise(_), place) => {
                (finding.class, *is_class_chosen) = (Class::Must, true);
                // A link or a thumbs-up would not say that it is required.
                if matches!(place, Place::RaisedByPanel(_) | Place::RaisedByOthers(..)) {
                    *place = Place::New;
                }
                None
            }
            (Edit::Reword(_, text), place) => {
                match place {
                    Place::New => {}
                    Place::RaisedByPanel(_) => *place = Place::New,
                    Place::RaisedByOthers(_, addition) => *addition = Some(text.clone()),
                    // The reply that says so would give the reason instead of the body.
                    Place::AlreadyRaised(earlier) if earlier.is_milder_than(finding) => {
                        finding.why = None
                    }
                    Place::AlreadyRaised(_) | Place::RaisedElsewhere(..) => {
                        return unfit("has been explained already, so its body is not posted");
                    }
                }
                finding.body = text.clone();
                self.reworded.insert(finding.id.clone());
                let is_slight = Wording::of(&before.body).is_like(&Wording::of(text));
                (!is_slight).then(|| Correction::Reworded(text.clone()))
            }
            (Edit::Untone(_), _) => {
                finding.body = finding.original_body.take().unwrap_or(before.body.clone());
                None
            }
            (Edit::React(_), Place::RaisedByOthers(_, addition)) => {
                *addition = None;
                None
            }
            (Edit::React(_) | Edit::AsComment | Edit::Comment(..), _) => {
                return unfit("is not a reply to someone else's thread");
            }
        };
        if matches!(correction, Some(Correction::Dropped | Correction::Answered(_))) {
            self.dropped.push(self.items.remove(index));
        }
        self.signals.extend(correction.map(|correction| ReviewerCorrection {
            path: before.path().map(str::to_owned),
            finding: before.id,
            rule: before.rule.id.to_string(),
            title: before.title,
            body: before.body,
            correction,
        }));
        Ok(())
    }

    /// `index` counts the fixed findings, then those that are still open.
    fn drop_earlier(&mut self, index: usize) {
        match index.checked_sub(self.fixed.len()) {
            None => self.still_open.push(self.fixed.remove(index)),
            Some(index) => self.dropped_earlier.push(self.still_open.remove(index)),
        }
    }

    /// `report`, with the findings as they now are.
    pub fn shown_in(&self, report: &Report) -> Report {
        let findings =
            self.items.iter().map(|item| item.finding.clone()).sorted_by_key(|f| f.class);
        let struck = |item: &DraftFinding| Dropped {
            finding: item.finding.clone(),
            reason: Reason::RemovedByReviewer,
        };
        let taken_out = self.dismissed.iter().cloned().chain(self.dropped.iter().map(struck));
        let dropped = taken_out.chain(report.dropped.iter().cloned()).collect();
        Report {
            findings: findings.collect(),
            dropped,
            still_open: self.still_open.iter().map(|it| it.record.clone()).collect(),
            threads: self.threads(),
            ..report.clone()
        }
    }

    fn threads(&self) -> Vec<ThreadMatch> {
        let url = |thread: &Thread| thread.root.url.clone();
        let said = self.items.iter().filter_map(|DraftFinding { finding, place, .. }| {
            let (relation, url, addition) = match place {
                Place::New => return None,
                Place::AlreadyRaised(it) if it.record.agrees_with.is_some() => {
                    (Relation::RaisedByOthers, it.thread.map(url), None)
                }
                Place::AlreadyRaised(it) => (Relation::AlreadyRaised, it.thread.map(url), None),
                Place::RaisedElsewhere(_, it) => (Relation::RaisedElsewhere, Some(url(it)), None),
                Place::RaisedByOthers(it, more) => {
                    (Relation::RaisedByOthers, Some(url(it)), more.clone())
                }
                Place::RaisedByPanel(it) => (Relation::AlreadyRaised, Some(it.url.clone()), None),
            };
            Some((&finding.id, &finding.title, relation, url, addition))
        });
        let fixed = self.fixed.iter();
        let fixed = fixed
            .map(|it| (&it.record.id, &it.record.title, Relation::Fixed, it.thread.map(url), None));
        let all = said.chain(fixed).map(|(id, title, relation, url, addition)| ThreadMatch {
            finding: id.clone(),
            title: title.clone(),
            relation,
            url,
            addition,
        });
        all.collect()
    }
}
