//! What the conversation has settled: findings that were ignored by command, or withdrawn.

use itertools::Itertools;

use super::conversation::{self, GivenAnswer, Said};
use crate::feedback::{Trust, findings_in_threads};
use crate::finding::{Finding, FindingRecord, Kind, makes_the_point, position_of_id};
use crate::forge;
use crate::publish::live_comment;
use crate::repo::change::{Change, Comment, PullRequest, Thread};
use crate::report::marker::{Decision, Marker, PanelMarker, Settled, fingerprint};
use crate::report::{CommentCommand, Ground, Settlement};

/// One command or withdrawal.
pub struct Decided {
    pub settled: Settled,
    pub settlement: Settlement,
    /// What the command gave as an id.
    pub named: String,
    /// `None` if it names no finding, or one of which no record is left.
    pub record: Option<FindingRecord>,
}

/// The strongest first. `raised` are the findings of a review that has not been posted yet.
pub fn read(
    pull: &PullRequest,
    trust: &Trust,
    raised: &[FindingRecord],
) -> Result<Vec<Decided>, forge::Error> {
    let mut all = [ignored(pull, trust, raised)?, withdrawn(pull, trust)?].into_iter().concat();
    all.sort_by_key(|it| it.settlement.ground.clone());
    Ok(all)
}

fn ignored(
    pull: &PullRequest,
    trust: &Trust,
    raised: &[FindingRecord],
) -> Result<Vec<Decided>, forge::Error> {
    let live = live_comment(pull).map(|it| it.marker).unwrap_or_default();
    let answers = conversation::our_answers(pull);
    let mut all = Vec::new();
    for Said { comment, thread } in conversation::everything(pull) {
        let Some(person) = comment.author.as_ref().filter(|it| !trust.is_review_bot(it)) else {
            continue;
        };
        for command in CommentCommand::all_in(&comment.body) {
            let CommentCommand::Ignore { id: named, why } = command else { continue };
            let key = fingerprint(&[&comment.url, &named]);
            let earlier = live.settled.iter().find(|it| it.key == key);
            if earlier.is_none() && !trust.has_write_access(person)? {
                continue;
            }
            // One that we have turned down must not come to name a later finding.
            let raised = if answers.iter().any(|it| it.to == comment.url) { &[] } else { raised };
            let known = live.findings.iter().chain(raised).unique_by(|it| &it.id).collect_vec();
            let here = thread.and_then(|it| conversation::our_finding(pull, it));
            let (meant, why) = match here {
                Some(here) if here.id.starts_with(&named) => (Some(here), why),
                // In our thread an id is optional, so a word of the reason must not pass for one.
                Some(here) if !looks_like_an_id(&named) => {
                    (Some(here), format!("{named} {why}").trim().into())
                }
                _ => (
                    position_of_id(known.iter().map(|it| &it.id), &named)
                        .map(|at| known[at].clone()),
                    why,
                ),
            };
            let (finding, title) = meant.map(|it| (it.id, it.title)).unzip();
            let settled = Settled { key, finding, title: title.unwrap_or_default() };
            let settled = earlier.cloned().unwrap_or(settled);
            let (url, by) = (comment.url.clone(), person.login.clone());
            all.push(Decided {
                record: known
                    .into_iter()
                    .find(|it| settled.finding.as_ref() == Some(&it.id))
                    .cloned(),
                settled,
                settlement: Settlement { url, by, ground: Ground::Ignored(why) },
                named,
            });
        }
    }
    Ok(all)
}

fn looks_like_an_id(word: &str) -> bool {
    word.len() >= 6 && word.chars().all(|it| it.is_ascii_hexdigit() || it == '-')
}

fn withdrawn(pull: &PullRequest, trust: &Trust) -> Result<Vec<Decided>, forge::Error> {
    let rulings = conversation::everything(pull)
        .filter_map(|it| Some((it.comment, conversation::answer_in(it.comment)?)))
        .collect_vec();
    let decided = |(thread, record): (&Thread, FindingRecord)| {
        let settlement =
            by_panel(thread, &rulings).or_else(|| by_reviewer(thread, &record, pull))?;
        let key = fingerprint(&[&settlement.url, &record.id]);
        let settled =
            Settled { key, finding: Some(record.id.clone()), title: record.title.clone() };
        Some(Decided { settled, settlement, named: record.id.clone(), record: Some(record) })
    };
    Ok(findings_in_threads(pull, trust)?.into_iter().filter_map(decided).collect())
}

fn by_panel(thread: &Thread, answers: &[(&Comment, GivenAnswer)]) -> Option<Settlement> {
    let mut by_opener = answers.iter().filter(|(it, _)| it.author == thread.root.author);
    by_opener.find_map(|(comment, GivenAnswer { asker, ruling, .. })| {
        let ruling = ruling.as_ref().filter(|it| it.thread == thread.root.id)?;
        let ground = match (ruling.decision, ruling.has_write_access) {
            (Decision::Withdraw, true) => Ground::Withdrawn,
            (Decision::Withdraw, false) => Ground::WithdrawnOnAuthorsWord,
            (Decision::Stand | Decision::Explain, _) => return None,
        };
        Some(Settlement { url: comment.url.clone(), by: asker.clone(), ground })
    })
}

/// `review` withdraws by a reply, or by resolving its own thread without calling the finding fixed.
fn by_reviewer(thread: &Thread, record: &FindingRecord, pull: &PullRequest) -> Option<Settlement> {
    let opener = thread.root.author.as_ref();
    let opener =
        opener.filter(|_| Marker::read(&thread.root.body).is_some_and(|it| !it.is_panels()))?;
    let last_word = thread.replies.iter().rfind(|it| it.author.as_ref() == Some(opener));
    let reply = last_word.filter(|it| Marker::read(&it.body).is_some_and(|it| it.closes_thread()));
    let was_fixed = pull.reviews.iter().any(|review| {
        matches!(Marker::read(&review.body), Some(Marker::Review(it)) if it.fixed.contains(&record.id))
    });
    // An author who reviews their own change also resolves the threads that they mean to have fixed.
    let is_resolved = thread.is_resolved
        && thread.resolver.as_ref() == Some(opener)
        && !(was_fixed || thread.is_outdated || pull.is_author(&thread.resolver));
    let url = reply.or(is_resolved.then_some(&thread.root))?.url.clone();
    Some(Settlement { url, by: opener.login.clone(), ground: Ground::WithdrawnByReviewer })
}

impl Decided {
    /// It covers the point that the person saw, and no other about the same lines. No secret is covered.
    pub fn covers(&self, finding: &Finding, change: &Change) -> bool {
        let Some(id) = &self.settled.finding else { return false };
        // The same code in a second place gets the same id, with a number after it.
        let is_copy = finding.id.starts_with(&format!("{id}-"));
        let is_same_code = self.record.as_ref().is_some_and(|seen| {
            seen.is(finding, change)
                || seen.path.as_deref() == finding.path() && seen.quotes_the_same(finding)
        });
        let title = &self.settled.title;
        (finding.id == *id || is_same_code && !is_copy)
            && (finding.title == *title || makes_the_point(finding, title))
            && finding.rule.kind != Kind::Secret
    }

    /// For a finding of which only the record is left. `earlier` may have set it aside in other words.
    pub fn names(&self, record: &FindingRecord, earlier: Option<&PanelMarker>) -> bool {
        let was_set_aside = earlier.is_some_and(|it| it.set_aside.contains(&record.id));
        !record.leak
            && self.settled.finding.as_ref() == Some(&record.id)
            && (record.title == self.settled.title || was_set_aside)
    }
}
