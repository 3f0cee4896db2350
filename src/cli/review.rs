//! Runs `review`.

use std::cell::Cell;

use super::args::{self, Format, id_and_text, line_and_text, some_text};
use super::estimate::Estimator;
use super::reviewer::Reviewer;
use super::session::{self, ModelSession, exit, exit_for_findings};
use super::target::{self, Located};
use super::terminal::Terminal;
use super::{Environment, Error, Exit, fix, output, remember};
use crate::commands::review::{self, Edit, Ending, Mode, Person, Review, Reviewed};
use crate::model::Attempt;
use crate::publish::Poster;
use crate::report::{Posting, ReviewerCorrection, render};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    change: args::ChangeFlags,
    /// Review again though nothing has changed, and ask the model afresh
    #[arg(long)]
    force: bool,
    /// Weigh the author's replies to the last review, instead of reading the code again
    #[arg(long, conflicts_with = "force")]
    since_last_review: bool,
    /// Weigh only the thread that holds this comment
    #[arg(long, value_name = "URL", requires = "since_last_review")]
    thread: Option<String>,
    /// Do not ask before reviewing a change that is over the size limit, or does not fit the budget
    #[arg(long)]
    keep_going: bool,
    /// Apply the exact fixes to the work tree, without asking
    #[arg(long, conflicts_with_all = ["post", "estimate"])]
    apply_fixes: bool,
    /// Post the saved plan that has this digest
    #[arg(long, value_name = "DIGEST", requires = "post", conflicts_with = "estimate", help_heading = POSTING)]
    approve: Option<String>,
    #[command(flatten, next_help_heading = POSTING)]
    edits: Edits,
    #[command(flatten, next_help_heading = POSTING)]
    remember: remember::RememberFlags,
}

impl Flags {
    pub fn lists_findings(&self) -> bool {
        !self.change.estimate && !self.since_last_review && self.approve.is_none()
    }
}

const POSTING: &str = "Posting";

#[derive(clap::Args)]
#[group(requires = "post")]
struct Edits {
    /// Post nothing about this finding, and let it block nothing; of a fixed one, leave its thread open
    #[arg(long, value_name = "ID")]
    drop: Vec<String>,
    /// Replace this finding's body, or its reply
    #[arg(long, value_name = "ID=TEXT", value_parser = id_and_text)]
    reword: Vec<(String, String)>,
    /// Make this finding optional
    #[arg(long, value_name = "ID")]
    downgrade: Vec<String>,
    /// Make this finding a required change
    #[arg(long, value_name = "ID")]
    raise: Vec<String>,
    /// Add a comment of your own to the review's body
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = some_text)]
    comment: Vec<String>,
    /// Add a comment of your own on a line of the diff
    #[arg(long, value_name = "PATH:LINE=TEXT", value_parser = line_and_text)]
    comment_on: Vec<((String, usize), String)>,
    /// Post this finding's body as it was before it was shortened
    #[arg(long, value_name = "ID")]
    untone: Vec<String>,
    /// Answer this question yourself, instead of posting it
    #[arg(long, value_name = "ID=TEXT", value_parser = id_and_text)]
    answer: Vec<(String, String)>,
    /// Give a thumbs-up instead of this finding's reply
    #[arg(long, value_name = "ID")]
    react: Vec<String>,
    /// Post the review as a plain COMMENT, with no verdict
    #[arg(long)]
    as_comment: bool,
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let located = target::locate(&flags.change, global, environment)?;
    let store = environment.state_store(&located.repository);
    let pull = located.pull.as_ref();
    let poster = pull
        .filter(|_| flags.change.post)
        .map(|pull| Poster { forge: &*pull.forge, store: &store });
    if let (Some(digest), Some(poster), Some(pull)) = (&flags.approve, poster, pull) {
        return post_approved(digest, pull.number, poster, flags, global, &located, environment);
    }
    if flags.since_last_review && pull.is_none() {
        return Err(Error::bad_input(
            "--since-last-review needs a pull request; name one by its number or address",
        ));
    }

    let mode = match (flags.force, flags.since_last_review) {
        (true, _) => Mode::Force,
        (_, true) => Mode::SinceLastReview(flags.thread.as_deref()),
        // Such a report without the findings would say that all are fixed.
        _ if global.format.is_for_scanners() => Mode::Force,
        _ => Mode::Usual,
    };
    let estimator = Estimator {
        flags: &flags.change,
        global,
        environment,
        located: &located,
        force: flags.force,
        run: &|subject, models| {
            let (models, person, poster) = (Some(models), None, None);
            Review { subject, models, person, poster, mode, edits: &[] }.run()?;
            Ok(())
        },
    };
    if flags.change.estimate {
        return estimator.print();
    }

    let config = environment.model(&global.model)?;
    let mut subject = session::subject(&flags.change, &located, environment)?;
    subject.is_gate = global.fail_on.is_some();
    subject.selection.is_from_scratch = flags.force;
    if !flags.keep_going {
        estimator.confirm(&subject, config.as_ref())?;
    }
    let answers = environment.answer_store(&located.repository);
    let session =
        ModelSession::new(config.as_ref(), answers, subject.change.label.full(), flags.force);
    let terminal = Terminal::attached();
    let reviewer = terminal.map(|terminal| Reviewer {
        terminal,
        environment,
        keep_going: flags.keep_going,
        show_dropped: flags.change.show_dropped,
        has_seen_report: Cell::new(false),
    });
    let review = Review {
        subject: &subject,
        models: session.models.as_ref(),
        person: reviewer.as_ref().map(|reviewer| reviewer as &dyn Person),
        poster,
        mode,
        edits: &flags.edits.list(),
    };
    let Reviewed { mut report, signals, ending } = review.run().inspect_err(|_| {
        output::usage(session.models.as_ref());
    })?;
    review
        .edits
        .iter()
        .filter(|_| report.plan.is_some())
        .for_each(|edit| output::note(&edit.confirmation()));
    let has_seen_report = reviewer.is_some_and(|reviewer| reviewer.has_seen_report.get());
    if ending != Ending::AwaitsApproval {
        session.finish(&mut report);
    }

    match (global.format, has_seen_report) {
        (Format::Text, true) if !report.ledger.is_empty() => {
            output::result(&render::posting::ledger(&report.ledger))?
        }
        (Format::Text, true) if ending == Ending::Declined => {}
        _ => output::report(&report, global.format, flags.change.show_dropped)?,
    }
    match (ending, &report.plan) {
        (Ending::AwaitsApproval, Some(plan)) => output::note(&format!(
            "Nothing has been posted. To post exactly this, run the same command with --approve {}",
            plan.digest()
        )),
        (Ending::Declined, Some(_)) => output::note("Nothing was posted."),
        (Ending::Declined, None) => {
            output::note("Stopped. Split the change, or run again with --keep-going.")
        }
        _ if poster.is_none() => {
            fix::offer(&report.findings, &subject.change, flags.apply_fixes, terminal)?
        }
        _ => offer_to_remember(&signals, &report.ledger, flags, &located)?,
    }
    Ok(match exit(&report, global.fail_on) {
        Exit::Done | Exit::Findings if ending == Ending::AwaitsApproval => Exit::ActionNeeded,
        exit => exit,
    })
}

fn post_approved(
    digest: &str,
    number: u64,
    poster: Poster,
    flags: &Flags,
    global: &args::Global,
    located: &Located,
    environment: &Environment,
) -> Result<Exit, Error> {
    let (saved, ledger) = review::approve(digest, &flags.edits.list(), number, poster)?;
    output::result(&match global.format {
        Format::Json => render::json_once_posted(saved.report, &ledger),
        _ => render::posting::ledger(&ledger),
    })?;
    // A forced review stays unfinished while it awaits approval, so that edits do not ask afresh.
    Attempt::begin(
        environment.answer_store(&located.repository),
        &saved.plan.pull.to_string(),
        false,
    )
    .finish();
    offer_to_remember(&saved.signals, &ledger, flags, located)?;
    if !saved.is_complete {
        output::note("The review that was posted is incomplete, and says so.");
    }
    let fails_gate = saved.has_unseen_code && global.fail_on.is_some();
    if fails_gate {
        output::note(
            "--fail-on passes no code that is unread. The review's obstacles name it, and say what to do.",
        );
    }
    Ok(match !saved.is_complete || fails_gate || ledger.iter().any(Posting::has_failed) {
        true => Exit::Failed,
        false => exit_for_findings(saved.classes.into_iter(), global.fail_on),
    })
}

fn offer_to_remember(
    signals: &[ReviewerCorrection],
    ledger: &[Posting],
    flags: &Flags,
    located: &Located,
) -> Result<(), Error> {
    if ledger.is_empty() || ledger.iter().any(Posting::has_failed) {
        return Ok(());
    }
    remember::offer(signals, &flags.remember, Terminal::attached(), &located.memory_folder)
}

impl Edits {
    fn list(&self) -> Vec<Edit> {
        let by_id =
            |ids: &[String], edit: fn(String) -> Edit| ids.iter().cloned().map(edit).collect();
        let with_text = |pairs: &[(String, String)], edit: fn(String, _) -> Edit| {
            pairs.iter().map(|(id, text)| edit(id.clone(), text.as_str().into())).collect()
        };
        let on_line = |(line, text): &(_, String)| {
            Edit::Comment(Some(Clone::clone(line)), text.as_str().into())
        };
        let edits: [Vec<Edit>; 10] = [
            by_id(&self.untone, Edit::Untone),
            with_text(&self.reword, Edit::Reword),
            by_id(&self.downgrade, Edit::Downgrade),
            by_id(&self.raise, Edit::Raise),
            self.comment.iter().map(|text| Edit::Comment(None, text.as_str().into())).collect(),
            self.comment_on.iter().map(on_line).collect(),
            by_id(&self.react, Edit::React),
            with_text(&self.answer, Edit::Answer),
            by_id(&self.drop, Edit::Drop),
            Vec::from_iter(self.as_comment.then_some(Edit::AsComment)),
        ];
        edits.concat()
    }
}
