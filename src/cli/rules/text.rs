//! The list of rules, and the explanation of one.

use itertools::Itertools;
use serde_json::json;

use crate::engine::lens::{self, Lens};
use crate::finding::{Kind, Origin, Rule};
use crate::repo::code::TeamRules;
use crate::report::name_of;
use crate::report::render::terminal::page::{Page, paint};
use crate::report::render::terminal::{FAINT, LINK, PLAIN, STRONG, badge};
use crate::report::render::{inert, phrases, printable_json};

const OWN: &str = "This repository's own";

pub struct Catalogue<'a> {
    built_in: Vec<(&'static Lens, &'static Rule)>,
    /// The id of each of the team's rules, and its file.
    own: Vec<(&'a str, &'a str)>,
}

impl<'a> Catalogue<'a> {
    /// The rules that have the id `wanted`, or whose lens has it.
    pub fn of(team_rules: &'a TeamRules, wanted: Option<&str>) -> Self {
        let is_wanted = |ids: [&str; 2]| wanted.is_none_or(|wanted| ids.contains(&wanted));
        let built_in = lens::ALL.iter().flat_map(|&lens| lens.all_rules().map(move |r| (lens, r)));
        let own = team_rules.ids.iter().filter_map(|id| Some((&**id, team_rules.path_of(id)?)));
        let rules_lens = lens::ALL.iter().find(|lens| lens.properties.applies_project_rules);
        Self {
            built_in: built_in.filter(|(lens, rule)| is_wanted([lens.id, &rule.id])).collect(),
            own: own
                .filter(|(id, _)| rules_lens.is_some_and(|lens| is_wanted([lens.id, id])))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.built_in.is_empty() && self.own.is_empty()
    }

    pub fn terminal(&self, width: usize) -> String {
        let mut page = Page::new(width);
        if let ([(lens, rule)], []) = (&*self.built_in, &*self.own) {
            explain(&mut page, lens, rule);
            return page.into_text();
        }
        for (lens, rules) in self.by_lens() {
            page.heading(&format!("{} ({})", lens.title, lens.id));
            for (_, rule) in rules {
                let traits = format!("{}, {}", phrases::class(rule.class), found_by(rule));
                page.hang("  ", &format!("{} {}", paint(LINK, &rule.id), paint(FAINT, &traits)));
                page.hang("    ", &rule.summary);
            }
        }
        let own = self.own.iter().map(|(id, path)| format!("{id}, in {path}").into());
        page.list(OWN, &own.collect_vec());
        page.into_text().trim_start().to_owned()
    }

    pub fn markdown(&self) -> String {
        let row = |(_, rule): &(_, &Rule)| {
            let summary = rule.summary.replace('|', r"\|");
            format!(
                "| `{}` | {} | {} | {summary} |",
                rule.id,
                phrases::class(rule.class),
                found_by(rule)
            )
        };
        let table = |(lens, rules): (&Lens, &[_])| {
            let (title, id, rows) = (lens.title, lens.id, rules.iter().map(row).join("\n"));
            format!(
                "## {title} (`{id}`)\n\n| Rule | Class | Found by | Meaning |\n|---|---|---|---|\n{rows}"
            )
        };
        let line = |(id, path): &(&str, &str)| {
            format!("- {}, in {}", inert::code_span(id), inert::code_span(path))
        };
        let own = (!self.own.is_empty())
            .then(|| format!("## {OWN}\n\n{}", self.own.iter().map(line).join("\n")));
        self.by_lens().map(table).chain(own).join("\n\n")
    }

    pub fn json(&self) -> String {
        let rules = self.built_in.iter().map(|(lens, rule)| {
            json!({
                "id": rule.id,
                "lens": lens.id,
                "class": name_of(&rule.class),
                "origin": if rule.origin == Origin::Check { "check" } else { "model" },
                "summary": rule.summary,
            })
        });
        let own = self.own.iter().map(|(id, path)| json!({ "id": id, "path": path }));
        printable_json(
            &json!({ "version": 1, "rules": rules.collect_vec(), "own": own.collect_vec() }),
        )
    }

    fn by_lens(&self) -> impl Iterator<Item = (&Lens, &[(&'static Lens, &'static Rule)])> {
        self.built_in.chunk_by(|a, b| a.0.id == b.0.id).map(|rules| (rules[0].0, rules))
    }
}

fn found_by(rule: &Rule) -> &'static str {
    match (rule.origin, rule.is_opt_in) {
        (Origin::Check, _) => "a check",
        (Origin::Model, false) => "a model",
        (Origin::Model, true) => "a model, if switched on",
    }
}

fn explain(page: &mut Page, lens: &Lens, rule: &Rule) {
    let id = &rule.id;
    page.flush(&format!("{} {}", badge(rule.class), paint(STRONG, id)));
    page.prose(&rule.summary);
    page.gap();
    page.field(FAINT, "Lens", &format!("{} ({})", lens.title, lens.id));
    let weight = match (rule.origin, rule.kind) {
        (Origin::Check, _) => "It needs no model, and none can weaken it.",
        (_, Kind::Secret) => "It is never weakened or cut.",
        (_, Kind::Convention) => "In `review` it holds only as far as similar files follow it.",
        _ => "The model may choose a milder class, and never a stricter one.",
    };
    page.field(FAINT, "Found by", &format!("{}. {weight}", found_by(rule)));
    page.field(FAINT, "To silence it once", "put this in a comment on or above the line");
    page.code(PLAIN, &format!("peerage:ignore {id}"));
    page.field(FAINT, "Everywhere", "add this to .peerage.toml");
    page.code(PLAIN, "[ignore]");
    page.code(PLAIN, &format!("rules = [\"{id}\"]"));
}
