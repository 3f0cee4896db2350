//! Decides what becomes of each point: fix, explain, already handled, defer or blocked.

use itertools::Itertools;

use super::{Point, Triage};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::Task;
use crate::commands::resolve::requests::OpenRequest;
use crate::commands::resolve::result::Advisory;
use crate::commands::resolve::state::{Item, Stage};
use crate::feedback::{
    Assessed, AssessedComment, Assessment, Authority, Confidence, Evidence, Feedback, Intent,
    Place, Source, Warrant, follow_up,
};
use crate::finding::Wording;
use crate::repo::change::{Change, Side};
use crate::report::name_of;

/// How often one thread, or one piece of advice, may come back before it is going in circles.
const MAX_ROUNDS: usize = 2;

impl<'a> Triage<'a> {
    pub fn items(
        &self,
        requests: &[(String, OpenRequest<'a>)],
    ) -> Result<(Vec<Item>, Vec<Advisory>), StepError> {
        let mut advisories = Vec::new();
        // Errors are returned last, so that the host gets all of the questions at once.
        let points =
            requests.iter().map(|(key, request)| self.points(key, *request, &mut advisories));
        let (points, errors): (Vec<_>, Vec<_>) = points.partition_result();
        let mut points = points.into_iter().flatten().collect_vec();
        for point in points.iter_mut().filter(|point| point.stage.is_none()) {
            point.stage =
                self.blocked_if_repeated(point).or_else(|| self.stage_without_model(point));
        }
        if let Some(assessor) = &self.assessor {
            let open = points.iter().filter(|point| point.stage.is_none()).collect_vec();
            let remarks = open.iter().map(|point| point.remark()).collect_vec();
            let weighed = assessor.assess(&remarks);
            let stages: Vec<_> = open
                .iter()
                .zip(weighed)
                .map(|(point, weighed)| self.stage(point, weighed))
                .try_collect()?;
            let open = points.iter_mut().filter(|point| point.stage.is_none());
            open.zip(stages).for_each(|(point, stage)| point.stage = Some(stage));
        }
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let is_overruled =
            |point: &&Point| point.is_must() && matches!(point.stage, Some(Stage::Explaining(_)));
        let overruled = points.iter().filter(is_overruled);
        advisories.extend(overruled.filter_map(|point| {
            point.item.advisory("A review requires this, and the model disagreed")
        }));
        let item = |point: Point| Some(Item { stage: point.stage?, ..point.item });
        let items = points.into_iter().filter_map(item).collect_vec();
        let is_deferred_defect =
            |item: &&Item| matches!(&item.stage, Stage::Deferring(task) if task.is_defect);
        let warning =
            |item: &Item| item.advisory("A defect that is older than this change stays in it");
        advisories.extend(items.iter().filter(is_deferred_defect).filter_map(warning));
        Ok((items, advisories))
    }

    fn blocked_if_repeated(&self, point: &Point) -> Option<Stage> {
        let (new, wording) = (&point.item, Wording::of(&point.item.title));
        let is_again = |old: &&Item| {
            let is_same_advice = new.is_advice
                && old.is_advice
                && old.path == new.path
                && wording.is_like(&Wording::of(&old.title));
            is_same_advice || new.thread.is_some() && old.thread == new.thread
        };
        let dealt_with = self.state.items.iter().filter(|old| matches!(old.stage, Stage::Done(_)));
        (point.authority != Authority::Trusted && dealt_with.filter(is_again).count() >= MAX_ROUNDS)
            .then(|| Stage::Blocked("this advice goes in circles: it has been dealt with twice and is back; settle it by hand".into()))
    }

    /// What becomes of a point when there is no model to weigh it.
    fn stage_without_model(&self, point: &Point) -> Option<Stage> {
        self.assessor.is_none().then(|| match point.authority {
            Authority::Trusted if self.has_agent => Stage::Queued(point.task()),
            _ => Stage::Blocked(
                "no model was named to weigh it; name one with --model, or deal with it by hand"
                    .into(),
            ),
        })
    }

    fn stage(&self, point: &Point, weighed: Assessed) -> Result<Stage, StepError> {
        match weighed {
            Assessed::Passed(verdict) => Ok(self.stage_for_verdict(point, *verdict)),
            Assessed::Unanswered(unanswered) => Err(unanswered.into()),
            Assessed::Failed(faults) => {
                let checks = faults.iter().map(|(check, _)| name_of(check)).unique().join(", ");
                let why = format!(
                    "the model's assessment failed verification ({checks}); deal with it by hand"
                );
                Ok(Stage::Blocked(why.into()))
            }
        }
    }

    /// A trusted person's demand is met or reported. Anything else is input, to be taken on its merits.
    fn stage_for_verdict(
        &self,
        point: &Point,
        AssessedComment { assessment, reply, .. }: AssessedComment,
    ) -> Stage {
        let is_promised = point.answer.as_ref().is_some_and(|answer| answer.promises);
        let is_ordered = point.order.is_some() || is_promised;
        let is_required = match point.authority {
            Authority::Trusted => is_ordered || point.is_added || assessment.is_demand,
            Authority::Advisor => is_promised,
            Authority::Stranger => false,
        };
        let has_asked = (point.answer.as_ref())
            .is_some_and(|answer| follow_up::warrant(&answer.text) == Some(Warrant::Question));
        let task = Task {
            plan: (assessment.intent == Intent::Implement).then(|| assessment.action.clone()),
            is_defect: assessment.is_defect,
            ..point.task()
        };
        let blocked = |why: String| {
            Stage::Blocked(format!("{why} order a change with --add {}=TEXT", point.item.id).into())
        };
        match assessment.intent {
            _ if assessment.is_handled && !reply.is_empty() => Stage::Handled(reply),
            Intent::AskUser => {
                let question = assessment.question.unwrap_or_default();
                blocked(format!("it needs your decision: {question} Answer in the thread, or"))
            }
            Intent::PushBack if is_required && !is_ordered => blocked(format!(
                "it is required, but looks wrong: {} Settle it with whoever asked, or",
                assessment.rationale
            )),
            _ if is_required => Stage::Queued(task),
            _ if is_promised => blocked(
                "you have promised this to someone without write access, whose words change no code. To have it made,".into(),
            ),
            Intent::Clarify | Intent::PushBack if has_asked => {
                blocked("your reply asks the reviewer something. Wait for their answer, or".into())
            }
            Intent::Clarify | Intent::PushBack => Stage::Explaining(reply),
            Intent::Implement if point.authority == Authority::Stranger => blocked(format!(
                "it looks valid, but comes from someone without write access: {} If you agree,",
                assessment.action
            )),
            Intent::Implement if self.is_unrelated(point, &assessment) => Stage::Deferring(task),
            Intent::Implement => Stage::Queued(task),
        }
    }

    /// Deferring tells the reviewer that this change is not to blame, which takes more than a guess.
    fn is_unrelated(&self, point: &Point, assessment: &Assessment) -> bool {
        let adds = |change: &Change, path: &str, line| {
            change.file(path).and_then(|file| file.diff()).is_some_and(|diff| diff.is_added(line))
        };
        let is_on_the_change = |place: Place| {
            place.is_outdated
                || place.side == Side::Old
                || place.lines().any(|line| adds(self.at_head, place.path, line))
        };
        let cites_the_change = |evidence: &Evidence| match (&evidence.source, &self.assessor) {
            (Source::Code { path, line, is_removed }, Some(assessor)) => {
                *is_removed || adds(assessor.change, path, *line)
            }
            _ => false,
        };
        assessment.is_unrelated
            && assessment.confidence == Confidence::High
            && !point.is_must()
            && !point.source.and_then(Feedback::place).is_some_and(is_on_the_change)
            && !assessment.evidence.iter().any(cites_the_change)
    }
}
