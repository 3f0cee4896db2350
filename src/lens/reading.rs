//! Has a model read the change through several lenses at once.

use std::collections::HashSet;

use itertools::Itertools;

use super::answer::{Answer, Assessment, WholeAnswer};
use super::{Assignment, Context, Halt, Lead, Lens, prompt};
use crate::ask::{self, Batch};
use crate::change::FileChange;
use crate::model::{Models, Unanswered};
use crate::outcome::Part;
use crate::redact::Redacted;
use crate::verify::Claim;

/// How often a prompt that overflows the model's window is halved.
const MAX_HALVINGS: usize = 5;

/// What one lens's model made of the change.
pub struct Reading {
    pub part: Part,
    pub claims: Vec<Claim>,
    pub praise: Vec<Redacted>,
    pub obstacles: Vec<Redacted>,
    pub assessment: Assessment,
    /// The files of which it read every batch.
    pub paths: HashSet<String>,
}

enum Question<'q, 'a> {
    /// `files` are those of the batch that the lens is to judge.
    Batch {
        batch: &'q Batch<'a>,
        files: Vec<&'a FileChange>,
        leads: &'q [Lead],
    },
    Whole(&'q str),
}

/// The answer to one question, or to a half of one.
struct Reply<'a> {
    files: Vec<&'a FileChange>,
    answer: Result<(Answer, Assessment), Unanswered>,
}

/// One reading for each of `lenses`. `progress` is told how many of how many questions are done.
pub fn read(
    context: &Context,
    lenses: &[&'static Lens],
    models: &Models,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Reading> {
    let assignments = models.each(lenses, |lens| lens.assignment(context));
    let files = context.change.diffs().map(|(file, _)| file);
    let files = files.filter(|file| file.role.is_handwritten()).collect_vec();
    let batches = ask::batches(&files, context.code, context.settings.thresholds.batch_tokens.0);

    // Lens by lens, so that every batch's first call, which warms its prefix, starts early.
    let questions = assignments.iter().enumerate().flat_map(|(lens, assignment)| {
        let questions = assignment.iter().flat_map(|assignment| questions(assignment, &batches));
        questions.map(move |question| (lens, question))
    });
    let questions = questions.collect_vec();
    let replies = models.each_with_progress(&questions, progress, |(lens, question)| {
        (*lens, put(context, lenses[*lens], models, question, MAX_HALVINGS))
    });

    let mut replies = replies.into_iter().into_group_map();
    let reading = |(index, assignment): (usize, &Result<_, Halt>)| match assignment {
        Ok(_) => gather(lenses[index], replies.remove(&index).into_iter().flatten().flatten()),
        Err(halt) => Reading::new(halt.into()),
    };
    assignments.iter().enumerate().map(reading).collect()
}

fn questions<'q, 'a>(
    assignment: &'q Assignment<'a>,
    batches: &'q [Batch<'a>],
) -> Vec<Question<'q, 'a>> {
    match assignment {
        Assignment::Whole(material) => vec![Question::Whole(material)],
        Assignment::Files { files, leads } => about_batches(batches, files, leads),
    }
}

/// A question for each batch that holds one of `assigned`.
fn about_batches<'q, 'a>(
    batches: &'q [Batch<'a>],
    assigned: &[&FileChange],
    leads: &'q [Lead],
) -> Vec<Question<'q, 'a>> {
    let assigned: HashSet<_> = assigned.iter().map(|file| &file.path).collect();
    let question = |batch: &'q Batch<'a>| {
        let files = batch.files().filter(|file| assigned.contains(&file.path)).collect_vec();
        (!files.is_empty()).then_some(Question::Batch { batch, files, leads })
    };
    batches.iter().filter_map(question).collect()
}

fn put<'a>(
    context: &Context,
    lens: &Lens,
    models: &Models,
    question: &Question<'_, 'a>,
    halvings_left: usize,
) -> Vec<Reply<'a>> {
    let again =
        |question: &Question<'_, 'a>| put(context, lens, models, question, halvings_left - 1);
    match *question {
        Question::Batch { batch, ref files, leads } => {
            let prompt = prompt::for_batch(context, lens, batch, files, leads);
            let answer = ask::with_lookups(models, lens.tier, context.code, &prompt);
            if matches!(answer, Err(Unanswered::TooLong))
                && let Some(halves) = batch.halves().filter(|_| halvings_left > 0)
            {
                return about_batches(&halves, files, leads).iter().flat_map(again).collect();
            }
            let answer = answer.map(|answer| (answer, Assessment::default()));
            vec![Reply { files: files.clone(), answer }]
        }
        Question::Whole(material) => {
            let prompt = prompt::for_whole(context, lens, material);
            match ask::with_lookups(models, lens.tier, context.code, &prompt) {
                Err(Unanswered::TooLong) if halvings_left > 0 && material.len() > 1_000 => {
                    let shorter = ask::clipped(material, material.len() / 2);
                    let mut replies = again(&Question::Whole(&shorter));
                    let note = format!(
                        "The {} lens saw only part of its material: the model's window is too small.",
                        lens.id
                    );
                    for (answer, _) in replies.iter_mut().flat_map(|reply| &mut reply.answer) {
                        answer.obstacles.push(note.as_str().into());
                    }
                    replies
                }
                answer => {
                    let answer = answer.map(|whole: WholeAnswer| (whole.answer, whole.assessment));
                    vec![Reply { files: Vec::new(), answer }]
                }
            }
        }
    }
}

fn gather<'a>(lens: &Lens, replies: impl Iterator<Item = Reply<'a>>) -> Reading {
    let mut reading = Reading::new(Part::Ran);
    let mut unread = Vec::new();
    for Reply { files, answer } in replies {
        let paths = files.into_iter().map(|file| file.path.clone());
        match answer {
            Ok((answer, assessment)) => {
                reading
                    .claims
                    .extend(answer.findings.into_iter().filter_map(|f| f.into_claim(lens)));
                reading.praise.extend(answer.praise);
                reading.obstacles.extend(answer.obstacles);
                reading.assessment = assessment;
                reading.paths.extend(paths);
            }
            Err(unanswered) => {
                unread.extend(paths);
                reading.part = match (reading.part, unanswered) {
                    (failed @ Part::Failed(_), _) => failed,
                    (_, Unanswered::Waiting) => Part::Waiting,
                    (_, failure) => Part::Failed(failure.to_string().into()),
                };
            }
        }
    }
    for path in &unread {
        reading.paths.remove(path);
    }
    reading
}

impl Reading {
    fn new(part: Part) -> Self {
        Self {
            part,
            claims: Vec::new(),
            praise: Vec::new(),
            obstacles: Vec::new(),
            assessment: Assessment::default(),
            paths: HashSet::new(),
        }
    }
}

impl From<&Halt> for Part {
    fn from(halt: &Halt) -> Self {
        match halt {
            Halt::Skip(reason) => Self::Skipped((*reason).into()),
            Halt::Git(error) => Self::Failed(error.to_string().into()),
        }
    }
}
