//! `review`'s preview: findings by class, and a word from the lenses that judge design and habit.

use super::pieces::{self, bullets, join, section};
use crate::finding::Class;
use crate::report::render::gaps::{GapKind, is_not_applicable, lens_gaps, reason};
use crate::report::render::{Options, inert, phrases};
use crate::report::{LensSection, LensStatus, Report};

pub fn body(report: &Report, options: &Options) -> String {
    let of_class = |title: &str, class| {
        let title = format!("{title} ({})", report.of_class(class).count());
        section(&title, pieces::findings(report.of_class(class)))
    };
    let design =
        [("Tactical", LensSection::TacticalDesign), ("Strategic", LensSection::StrategicDesign)]
            .map(|(title, lens)| {
                let count = |class| report.findings_in(lens).filter(|it| it.class == class).count();
                let counts = phrases::CLASSES
                    .map(|class| format!("{} {}", count(class), phrases::class(class)));
                let any =
                    report.findings_in(lens).next().map(|_| format!(" ({})", counts.join(" / ")));
                match account(report, lens) {
                    text if text.is_empty() => text,
                    text => format!("#### {title}{}\n\n{text}", any.unwrap_or_default()),
                }
            });
    let command = report.model.is_none().then(|| {
        format!("To have a model read the logic:\n\n{}", inert::fenced("sh", &options.with_model))
    });
    join([
        section("Summary Table", pieces::summary_table(&report.findings)),
        section("The Change", pieces::facts(report)),
        section("PR Discipline", pieces::discipline(&report.discipline)),
        section("Positive Observations", pieces::remarks(&report.praise)),
        of_class("Required Changes", Class::Must),
        of_class("Suggestions", Class::Optional),
        of_class("Questions", Class::Question),
        if report.plan.is_none() { pieces::still_open(report) } else { String::new() },
        section("Existing Threads", bullets(phrases::threads(report).map(|it| inert::line(&it)))),
        section("DDD Assessment", join(design)),
        section("Project Rules Compliance", account(report, LensSection::ProjectRules)),
        section("Historical Context", account(report, LensSection::History)),
        pieces::caveats(report, options),
        section("Summary", join([pieces::counts(report, 0), pieces::verdict(report)])),
        pieces::usage(report),
        command.unwrap_or_default(),
    ])
}

/// What one lens found, and how far its silence can be trusted. Nothing, if it does not apply.
fn account(report: &Report, section: LensSection) -> String {
    let Some(lens) = report.lens_of(section) else {
        return "Did not run.".to_owned();
    };
    let found = bullets(report.findings_in(section).map(pieces::headline));
    let caveat = match (lens_gaps(lens).first(), reason(&lens.model)) {
        _ if is_not_applicable(lens) => String::new(),
        (Some((GapKind::Failed, why)), _) => format!("**Failed:** {}", inert::line(why)),
        (Some((_, why)), _) if lens.checks != LensStatus::Ran => {
            format!("Did not run: {}.", inert::line(why))
        }
        (_, Some(why)) => format!("Only its checks ran: {}.", inert::line(why)),
        (_, None) if found.is_empty() => "Nothing found.".to_owned(),
        (_, None) => String::new(),
    };
    join([found, caveat])
}
