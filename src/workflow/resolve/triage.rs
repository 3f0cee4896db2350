//! Turns open requests into items: fix, explain, already handled, defer or blocked.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::requests::{GATE, Request, is_copilot, theirs, thread_key};
use super::state::{Item, Stage, State};
use crate::ask::{clipped, quoted};
use crate::assess::{Assessor, Remark, Speaker, Verdict, Weighed};
use crate::change::{Account, Capability, Comment, PullRequest, Review, ReviewState, Thread};
use crate::code::Code;
use crate::finding::Wording;
use crate::fix::{GateRun, Halt, Suggestion, Task};
use crate::forge::Reader;
use crate::marker::Marker;
use crate::model::{Prompt, Tier};
use crate::outcome::{Advisory, Intent, name_of};
use crate::redact::Redacted;
use crate::state::digest;
use crate::workflow::Progress;
use crate::workflow::topic::topic;

/// How often one thread, or one piece of advice, may come back before it is going in circles.
const MAX_ROUNDS: usize = 2;
/// Mending one gate can break another, and no push would count those rounds.
const MAX_GATE_FIXES: usize = 5;
const MAX_FINDINGS_A_BODY: usize = 20;

pub struct Triage<'a> {
    pub pull: &'a PullRequest,
    pub state: &'a State,
    pub forge: &'a dyn Reader,
    /// The code at the pull request's head, whose lines the threads count.
    pub at_head: &'a Code<'a>,
    /// It sees our tip. `None` when no model is named.
    pub assessor: Option<Assessor<'a>>,
    pub has_agent: bool,
    pub can_write: &'a dyn Fn(&Account) -> Result<bool, Halt>,
    pub progress: &'a dyn Progress,
}

/// Whose word it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Voice {
    /// The user, the pull request's author, or someone with write access.
    Trusted,
    Copilot,
    Stranger,
}

/// Something that was said, on its way to being an item.
struct Point<'a> {
    item: Item,
    voice: Voice,
    thread: Option<&'a Thread>,
    said: Vec<(Speaker, String)>,
    /// Whether the user asked for it by name, so that it is a demand whatever its wording.
    is_ordered: bool,
    /// Set where no judgement is needed.
    settled: Option<Stage>,
}

#[derive(Deserialize, JsonSchema)]
struct Sorted {
    findings: Vec<Redacted>,
    advisories: Vec<Redacted>,
}

impl<'a> Triage<'a> {
    pub fn items(
        &self,
        requests: &[(String, Request<'a>)],
    ) -> Result<(Vec<Item>, Vec<Advisory>), Halt> {
        let mut advisories = Vec::new();
        // Every question is put before the first that waits ends the step, so the host gets them all at once.
        let points =
            requests.iter().map(|(key, request)| self.points(key, *request, &mut advisories));
        let (points, halts): (Vec<_>, Vec<_>) = points.partition_result();
        let mut points = points.into_iter().flatten().collect_vec();
        for point in points.iter_mut().filter(|point| point.settled.is_none()) {
            point.settled = self.circles(point).or_else(|| self.unweighed(point));
        }
        if let Some(assessor) = &self.assessor {
            let open = points.iter().filter(|point| point.settled.is_none()).collect_vec();
            let remarks = open.iter().map(|point| point.remark()).collect_vec();
            let weighed = assessor.weigh(&remarks, &|done, total| self.progress.asked(done, total));
            let stages: Vec<_> = open
                .iter()
                .zip(weighed)
                .map(|(point, weighed)| point.stage(weighed))
                .try_collect()?;
            let open = points.iter_mut().filter(|point| point.settled.is_none());
            open.zip(stages).for_each(|(point, stage)| point.settled = Some(stage));
        }
        if let Some(halt) = halts.into_iter().next() {
            return Err(halt);
        }
        let item = |point: Point| Some(Item { stage: point.settled?, ..point.item });
        Ok((points.into_iter().filter_map(item).collect(), advisories))
    }

    fn points(
        &self,
        key: &str,
        request: Request<'a>,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Vec<Point<'a>>, Halt> {
        Ok(match request {
            Request::Gate(run) => {
                vec![self.failure(
                    key,
                    format!("The gate `{}` fails", run.command),
                    &run.output,
                    Some(run),
                )]
            }
            Request::Check(check) => {
                let title = format!("The check `{}` fails", check.name);
                let mut point = self.failure(key, title, &self.forge.failure_log(check), None);
                point.item.url.clone_from(&check.url);
                vec![point]
            }
            Request::Added(text) => vec![Point {
                is_ordered: true,
                ..Point::new(key, 0, Voice::Trusted, text.to_string())
            }],
            Request::Thread(thread) => vec![self.in_thread(key, thread)?],
            Request::Body(review) => self.in_body(key, review, advisories)?,
        })
    }

    fn failure(&self, key: &str, title: String, log: &str, gate: Option<&GateRun>) -> Point<'a> {
        let mut point = Point::new(key, 0, Voice::Trusted, format!("{title}:\n\n{log}"));
        let is_gate_fix = |item: &&Item| {
            item.request.starts_with(GATE) && matches!(item.stage, Stage::Committed { .. })
        };
        let is_circling = self.state.items.iter().filter(is_gate_fix).count() >= MAX_GATE_FIXES;
        point.item.title = title.into();
        point.settled = Some(match gate {
    _ if self.assessor.is_none() && !self.has_agent => Stage::Blocked(format!("no model or agent was named to mend it\n{log}").into()),
    Some(_) if is_circling => Stage::Blocked(format!("{MAX_GATE_FIXES} fixes have not brought all gates to pass; mend it by hand\n{log}").into()),
    Some(run) => Stage::Queued(Task::for_gate(point.item.id.clone(), run)),
    None => Stage::Queued(Task { is_defect: true, is_log: true, ..point.task() }),
});
        point
    }

    fn in_thread(&self, key: &str, thread: &'a Thread) -> Result<Point<'a>, Halt> {
        let voices =
            theirs(self.pull, thread).map(|comment| Ok((comment, self.voice(&comment.author)?)));
        let voices: Vec<(&Comment, Voice)> = voices.try_collect::<_, _, Halt>()?;
        let first = voices.first().map_or(Voice::Stranger, |(_, voice)| *voice);
        // A stranger cannot steer a trusted thread by joining it.
        let is_heard = |comment: &&Comment| {
            first == Voice::Stranger
                || !voices
                    .iter()
                    .any(|(it, voice)| it.id == comment.id && *voice == Voice::Stranger)
        };
        let said = thread.comments().filter(is_heard).map(|comment| {
            let is_ours = Marker::ours(self.pull, &comment.author, &comment.body).is_some();
            let is_answer =
                comment.id != thread.root.id && (is_ours || self.pull.is_author(&comment.author));
            (
                if is_answer { Speaker::Author } else { Speaker::Reviewer },
                Marker::strip(&comment.body),
            )
        });
        let is_taken_up = voices.iter().any(|(_, voice)| *voice == Voice::Trusted);
        let voice = if is_taken_up && first == Voice::Copilot { Voice::Trusted } else { first };

        // So what is not heard makes no new item either.
        let heard = thread_key(thread, theirs(self.pull, thread).filter(is_heard));
        let mut point = Point::new(&heard, 0, voice, Marker::strip(&thread.root.body));
        point.item.request = key.to_owned();
        (point.thread, point.said) = (Some(thread), said.collect());
        point.item.url = Some(thread.root.url.clone());
        (point.item.thread, point.item.path) = (Some(thread.id.clone()), Some(thread.path.clone()));
        // After a suggestion, any further word from someone who counts may have overruled it.
        let last = voices
            .iter()
            .rfind(|(_, voice)| *voice != Voice::Stranger)
            .filter(|(_, voice)| *voice == Voice::Trusted);
        let text = self.at_head.read(&thread.path)?;
        let suggestion =
            last.zip(text).and_then(|((comment, _), text)| Suggestion::of(thread, comment, &text));
        // Where a comment is always on one line, a longer block does not say which it replaces.
        let suggestion =
            suggestion.filter(|it| self.pull.can(Capability::Range) || !it.has_several_lines());
        point.settled =
            suggestion.map(|it| Stage::Queued(Task { suggestion: Some(it), ..point.task() }));
        if is_taken_up && first == Voice::Stranger {
            let why = "it was opened by someone without write access, and is being discussed; resolve it, or say what to do with --add";
            point.settled.get_or_insert(Stage::Blocked(why.into()));
        }
        Ok(point)
    }

    fn in_body(
        &self,
        key: &str,
        review: &Review,
        advisories: &mut Vec<Advisory>,
    ) -> Result<Vec<Point<'a>>, Halt> {
        let body = Marker::strip(&review.body);
        let findings = match &self.assessor {
            None if review.state == ReviewState::Approved => {
                let text = format!("No model has read this approval: {}", topic(&body)).into();
                advisories.push(Advisory { url: review.url.clone(), text });
                Vec::new()
            }
            None => vec![body.into()],
            Some(assessor) => {
                let task =
                    format!("{}\n{}", include_str!("body.md"), quoted(&clipped(&body, 30_000)))
                        .into();
                let sorted: Sorted =
                    assessor.models.ask(Tier::Fast, &Prompt { task, ..Prompt::default() })?;
                advisories.extend(
                    sorted
                        .advisories
                        .into_iter()
                        .map(|text| Advisory { url: review.url.clone(), text }),
                );
                sorted.findings
            }
        };
        let voice = self.voice(&review.author)?;
        let point = |(nth, text): (usize, Redacted)| {
            let mut point = Point::new(key, nth, voice, text.to_string());
            point.item.url = Some(review.url.clone());
            let too_many = format!(
                "its review has over {MAX_FINDINGS_A_BODY} findings in its body; deal with this one by hand"
            );
            Point {
                settled: (nth >= MAX_FINDINGS_A_BODY).then(|| Stage::Blocked(too_many.into())),
                ..point
            }
        };
        Ok(findings.into_iter().enumerate().map(point).collect())
    }

    fn voice(&self, author: &Option<Account>) -> Result<Voice, Halt> {
        Ok(match author {
            _ if is_copilot(author) => Voice::Copilot,
            _ if self.pull.is_author(author) || self.pull.is_viewer(author) => Voice::Trusted,
            Some(account) if !account.is_bot() && (self.can_write)(account)? => Voice::Trusted,
            _ => Voice::Stranger,
        })
    }

    fn circles(&self, point: &Point) -> Option<Stage> {
        let (new, wording) = (&point.item, Wording::of(&point.item.title));
        let is_again = |old: &&Item| {
            let is_same_advice = new.is_advice
                && old.is_advice
                && old.path == new.path
                && wording.is_like(&Wording::of(&old.title));
            is_same_advice || new.thread.is_some() && old.thread == new.thread
        };
        let dealt_with = self.state.items.iter().filter(|old| matches!(old.stage, Stage::Done(_)));
        (point.voice != Voice::Trusted && dealt_with.filter(is_again).count() >= MAX_ROUNDS)
            .then(|| Stage::Blocked("this advice goes in circles: it has been dealt with twice and is back; settle it by hand".into()))
    }

    /// What becomes of a point when there is no model to weigh it.
    fn unweighed(&self, point: &Point) -> Option<Stage> {
        self.assessor.is_none().then(|| match point.voice {
            Voice::Trusted if self.has_agent => Stage::Queued(point.task()),
            _ => Stage::Blocked(
                "no model was named to weigh it; name one with --model, or deal with it by hand"
                    .into(),
            ),
        })
    }
}

impl Point<'_> {
    fn new(request: &str, nth: usize, voice: Voice, text: String) -> Self {
        let item = Item {
            id: digest(&[request, &nth.to_string()])[..8].to_owned(),
            request: request.to_owned(),
            title: topic(&text),
            url: None,
            thread: None,
            path: None,
            is_advice: voice == Voice::Copilot,
            is_resolved: false,
            stage: Stage::Removed,
        };
        Self {
            item,
            voice,
            thread: None,
            said: vec![(Speaker::Reviewer, text)],
            is_ordered: false,
            settled: None,
        }
    }

    fn remark(&self) -> Remark<'_> {
        Remark {
            id: &self.item.id,
            thread: self.thread,
            said: self.said.clone(),
            decision: None,
            is_recheck: false,
        }
    }

    fn task(&self) -> Task {
        Task {
            item: self.item.id.clone(),
            request: self.said.iter().map(|(_, text)| text).join("\n\n").into(),
            path: self.item.path.clone(),
            line: self.thread.and_then(|thread| thread.line.or(thread.original_line)),
            ..Task::default()
        }
    }

    fn stage(&self, weighed: Weighed) -> Result<Stage, Halt> {
        match weighed {
            Weighed::Sound(verdict) => Ok(self.judged(*verdict)),
            Weighed::Unanswered(unanswered) => Err(unanswered.into()),
            Weighed::Unsound(faults) => {
                let checks = faults.iter().map(|(check, _)| name_of(check)).unique().join(", ");
                Ok(Stage::Blocked(format!("the model's assessment failed verification ({checks}); deal with it by hand").into()))
            }
        }
    }

    /// A trusted person's demand is met or reported. Anything else is input, to be taken on its merits.
    fn judged(&self, Verdict { assessment, reply, .. }: Verdict) -> Stage {
        let is_required = self.voice == Voice::Trusted && (self.is_ordered || assessment.is_demand);
        let task = Task {
            plan: Some(assessment.action.clone()),
            is_defect: assessment.is_defect,
            ..self.task()
        };
        let blocked = |text: String| Stage::Blocked(text.into());
        match assessment.intent {
            _ if assessment.is_handled && !reply.is_empty() => Stage::Handled(reply),
            Intent::AskUser => {
                let question = assessment.question.unwrap_or_default();
                blocked(format!(
                    "it needs your decision: {question} Answer in the thread, or say what to do with --add"
                ))
            }
            Intent::PushBack if is_required => blocked(format!(
                "it is required, but looks wrong: {} Settle it with whoever asked",
                assessment.rationale
            )),
            Intent::Clarify if is_required => Stage::Queued(Task { plan: None, ..task }),
            Intent::Clarify | Intent::PushBack => Stage::Explaining(reply),
            Intent::Implement if self.voice == Voice::Stranger => blocked(format!(
                "it looks valid, but comes from someone without write access; to have it done, use --add: {}",
                assessment.action
            )),
            Intent::Implement if assessment.is_unrelated && !is_required => Stage::Deferring(task),
            Intent::Implement => Stage::Queued(task),
        }
    }
}
