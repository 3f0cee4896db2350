use proptest::prelude::*;

use super::*;
use crate::finding::Class::{Must, Optional, Question};
use crate::finding::Rule;

static BUG: Rule = Rule::model("bug", Must, "");
static SMELL: Rule = Rule::model("smell", Must, "");
static HABIT: Rule = Rule::model("habit", Must, "").of_kind(Kind::Convention);
static PROVEN: Rule = Rule::check("proven", Must, "");
static SECRET: Rule = Rule::model("secret", Must, "").of_kind(Kind::Secret);

const REVIEW: Policy =
    Policy { max_suggestions: usize::MAX, cut: 80, on_disagreement: Disagreement::Weaken };
const PANEL: Policy =
    Policy { max_suggestions: usize::MAX, cut: 80, on_disagreement: Disagreement::KeepDissent };
const NULL_USER: &str = "`user` may be null when the session has expired";

fn said(
    lens: &'static str,
    rule: &'static Rule,
    class: Class,
    confidence: u8,
    body: &str,
) -> Finding {
    Finding { lenses: [lens].into(), class, confidence, ..rule.finding("A title", body) }
        .at("a.rs", 10)
}

fn run(findings: impl IntoIterator<Item = Finding>, policy: Policy) -> Consolidated {
    consolidate(findings.into_iter().map(Ok).collect(), policy, |_| None)
}

#[test]
fn two_lenses_that_word_one_point_differently_are_merged() {
    let longer = "An expired session leaves `user` null, so reading its name crashes";
    let all = run(
        [said("bugs", &BUG, Must, 95, NULL_USER), said("craft", &SMELL, Must, 85, longer)],
        REVIEW,
    );
    let [kept] = all.findings.as_slice() else { panic!("{all:?}") };
    assert_eq!((kept.body.as_str(), kept.confidence, kept.lenses.len()), (longer, 95, 2));
    assert_eq!(all.dropped[0].reason, Reason::Duplicate(kept.id.clone()));
}

#[test]
fn a_weakness_that_a_check_and_a_model_both_cite_is_reported_once() {
    let kept = |class, confidence, citation| {
        let check = said("security", &PROVEN, Optional, 100, "Pasted in").citing("CWE-89 SQL");
        let model = said("security", &BUG, class, confidence, NULL_USER).citing(citation);
        run([check, model], REVIEW).findings.iter().map(|it| &it.rule.id).join(" ")
    };
    assert_eq!(kept(Must, 90, "CWE-89: injection"), "bug");
    assert_eq!(kept(Must, 50, "CWE-89"), "proven");
    assert_eq!(kept(Question, 90, "CWE-89"), "proven");
    assert_eq!(kept(Must, 90, "CWE-890"), "bug proven");
}

#[test]
fn different_points_on_one_line_both_stand() {
    let other = said("craft", &SMELL, Must, 90, "The query runs once for every row");
    assert_eq!(run([said("bugs", &BUG, Must, 90, NULL_USER), other], REVIEW).findings.len(), 2);
}

#[test]
fn a_second_bug_inside_the_lines_of_the_first_stands() {
    let wide = said("bugs", &BUG, Must, 90, "The loop never ends once the queue is drained");
    let wide = wide.spanning("a.rs", 5, 20, crate::finding::Side::New);
    assert_eq!(run([wide, said("bugs", &BUG, Must, 90, NULL_USER)], REVIEW).findings.len(), 2);
}

#[test]
fn a_remark_on_the_description_does_not_weaken_the_defect_that_it_mentions() {
    static UNSAID: Rule = Rule::accompaniment("unsaid", Optional, "");
    let views = [
        said("bugs", &BUG, Must, 90, NULL_USER),
        said("description", &UNSAID, Optional, 90, NULL_USER),
    ];
    assert_eq!(run(views, REVIEW).findings.iter().map(|f| f.class).collect_vec(), [Must, Optional]);
}

#[test]
fn review_weakens_on_disagreement_and_panel_keeps_the_dissent() {
    let outcome = |rule, confidence, policy| {
        let views = [
            said("bugs", rule, Must, 90, NULL_USER),
            said("craft", &SMELL, Question, confidence, NULL_USER),
        ];
        let kept = run(views, policy).findings.remove(0);
        (kept.class, kept.dissent.iter().map(|dissent| dissent.lens).collect_vec())
    };
    assert_eq!(outcome(&BUG, 90, REVIEW), (Question, vec!["bugs"]));
    assert_eq!(outcome(&BUG, 90, PANEL), (Must, vec!["craft"]));
    assert_eq!(outcome(&BUG, 40, REVIEW), (Must, vec![]));
    assert_eq!(outcome(&PROVEN, 90, REVIEW), (Must, vec!["craft"]));
    assert_eq!(outcome(&SECRET, 90, REVIEW), (Must, vec!["craft"]));
}

#[test]
fn one_fix_in_many_places_is_one_finding_at_the_first() {
    let at = |path, line, name: &str| {
        let finding = PROVEN.finding(format!("`{name}` is unchecked"), "It can fail.");
        finding.fixed_by(format!("Call `check({name})`.")).at(path, line)
    };
    let all = run([at("b.rs", 1, "y"), at("a.rs", 9, "z"), at("a.rs", 2, "x")], REVIEW);
    let [kept] = all.findings.as_slice() else { panic!("{all:?}") };
    assert_eq!(kept.anchor.as_ref().map(|a| (a.path.as_str(), a.line)), Some(("a.rs", 2)));
    assert_eq!(kept.locations.iter().map(|l| l.line).collect_vec(), [9, 1]);
    assert_eq!(kept.body.as_str(), "It can fail. The same goes for `z`, `y`.");

    let all = run((1..=30).map(|n| at("a.rs", n * 10, &format!("x{n}"))).collect_vec(), REVIEW);
    assert!(all.findings[0].body.ends_with("`x10`, `x11` and more."), "{all:?}");
    assert_eq!(all.findings[0].locations.len(), 29);
}

#[test]
fn prevalence_decides_a_convention_before_the_cut() {
    let class = |following| {
        let habit = vec![Ok(said("craft", &HABIT, Must, 70, ""))];
        let all = consolidate(habit, REVIEW, |_| Some(Prevalence { following, sampled: 10 }));
        all.findings.first().map(|finding| finding.class)
    };
    assert_eq!([8, 7, 5, 4].map(class), [Some(Must), Some(Optional), Some(Optional), None]);
}

#[test]
fn the_cut_is_at_80_and_spares_secrets() {
    let kept =
        |rule, confidence| run([said("a", rule, Must, confidence, "")], PANEL).findings.len();
    assert_eq!([kept(&BUG, 80), kept(&BUG, 79), kept(&SECRET, 10)], [1, 0, 1]);
}

fn any_finding() -> impl Strategy<Value = Finding> {
    use prop::sample::select;
    let what = (
        select(vec!["bugs", "craft", "security"]),
        select(vec![&BUG, &SMELL, &HABIT, &PROVEN, &SECRET]),
        select(vec![Must, Optional, Question]),
        60..=100_u8,
        select(vec![NULL_USER, "`user` may be null here", "The query runs once for every row"]),
    );
    let place = prop::option::of((select(vec!["a.rs", "b.rs"]), 1..8_usize));
    let fix = prop::option::of(select(vec!["Use `a`.", "Use `b`.", "Delete it."]));
    (what, place, fix).prop_map(|((lens, rule, class, confidence, body), place, fix)| {
        let finding = Finding {
            fix: fix.map(Into::into),
            anchor: None,
            ..said(lens, rule, class, confidence, body)
        };
        place.map_or(finding.clone(), |(path, line)| finding.at(path, line))
    })
}

fn probed(findings: Vec<Finding>, policy: Policy) -> Consolidated {
    consolidate(findings.into_iter().map(Ok).collect(), policy, |finding| {
        let line = finding.anchor.as_ref().filter(|_| finding.rule == HABIT)?.line;
        Some(Prevalence { following: line, sampled: 7 })
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_order_of_the_input_does_not_matter(
        (findings, shuffled) in prop::collection::vec(any_finding(), 0..14)
            .prop_flat_map(|findings| (Just(findings.clone()), Just(findings).prop_shuffle())),
        policy in prop::sample::select(vec![REVIEW, PANEL]),
    ) {
        prop_assert_eq!(probed(findings, policy), probed(shuffled, policy));
    }

    #[test]
    fn no_finding_vanishes_without_a_reason(
        findings in prop::collection::vec(any_finding(), 0..14),
        policy in prop::sample::select(vec![REVIEW, PANEL]),
    ) {
        let all = probed(findings.clone(), policy);
        let out = all.findings.iter().chain(all.dropped.iter().map(|d| &d.finding)).collect_vec();
        let places = |findings: Vec<&Finding>| {
            findings.into_iter().map(|f| (f.rule.id.clone(), f.anchor.clone())).sorted().collect_vec()
        };
        prop_assert_eq!(places(out.clone()), places(findings.iter().collect()));
        prop_assert!(out.iter().map(|finding| &finding.id).all_unique());
        for Dropped { finding, reason } in &all.dropped {
            match reason {
                Reason::Duplicate(id) | Reason::Grouped(id) => {
                    let kept = out.iter().find(|other| other.id == *id && other.id != finding.id);
                    prop_assert!(kept.is_some_and(|kept| kept.is_firm() || !finding.is_firm()));
                }
                _ => prop_assert!(!finding.is_firm()),
            }
        }
    }
}
