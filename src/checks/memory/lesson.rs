//! Writes the text of a new entry.

use itertools::Itertools;

use super::entry::{Effect, LearntFrom, VERSION};
use crate::finding::{Kind, Origin, Rule};
use crate::report::{Correction, ReviewerCorrection};
use crate::support::redact::Redacted;
use crate::support::state::digest;

const MAX_NAME_BYTES: usize = 60;
const MAX_SUMMARY_CHARS: usize = 120;

/// An entry that is yet to be saved.
#[derive(Clone, Debug)]
pub struct Lesson {
    pub name: String,
    pub rule: Redacted,
    pub why: Option<Redacted>,
    how: Option<Redacted>,
    about: Option<LearntFrom>,
}

impl Lesson {
    /// A rule in a person's own words. `None` if it has none.
    pub fn stated(rule: &str, why: Option<&str>) -> Option<Self> {
        let rule = Redacted::from(rule.trim());
        let name = slug(&rule);
        let why = why.map(str::trim).filter(|why| !why.is_empty()).map(Redacted::from);
        (!name.is_empty()).then_some(Self { name, rule, why, how: None, about: None })
    }

    /// What a correction of one of `rule`'s findings teaches. `None` for a secret, which is
    /// reported in full whatever became of the last one.
    pub fn learnt(signal: &ReviewerCorrection, rule: &Rule) -> Option<Self> {
        let ReviewerCorrection { title, path, correction, .. } = signal;
        let (id, is_check) = (&*rule.id, rule.origin == Origin::Check);
        let place = path.as_ref().map_or("the change as a whole".into(), |p| format!("`{p}`"));
        let these = match is_check {
            true => format!("`{id}` findings on {place}"),
            false => format!("`{id}` findings like “{title}”"),
        };
        let (effect, done, lesson) = match correction {
            Correction::Dropped => (Effect::Drop, "dropped", format!("Do not report {these}.")),
            Correction::Answered(answer) => {
                (Effect::Drop, "answered", format!("Do not raise {these}. The policy is: {answer}"))
            }
            Correction::Downgraded => {
                (Effect::Downgrade, "downgraded", format!("Treat {these} as optional."))
            }
            Correction::Reworded(_) => {
                (Effect::Reword, "reworded", format!("Word {these} as the reviewer did."))
            }
        };
        let how = match correction {
            Correction::Reworded(text) => {
                format!("Follow this tone and these terms:\n\n{}", quote(text))
            }
            _ if is_check => "peerage applies it to what this check finds there.".to_owned(),
            _ => format!(
                "It covers the same point in any file, and no other point. The finding said:\n\n{}",
                quote(&signal.body)
            ),
        };
        let topic = if is_check { path.as_deref().unwrap_or_default() } else { title };
        (rule.kind != Kind::Secret).then(|| Self {
            name: slug(&format!("{id} {topic}")),
            rule: lesson.into(),
            why: Some(format!("The reviewer {done} “{title}”, a finding on {place}.").into()),
            how: Some(how.into()),
            about: Some(LearntFrom {
                rule: id.to_owned(),
                path: path.clone(),
                effect: is_check.then_some(effect),
            }),
        })
    }

    pub(super) fn file_name(&self) -> String {
        format!("feedback_{}.md", self.name)
    }

    pub(super) fn index_line(&self) -> String {
        // A link in the summary would be taken for another entry.
        let summary = self.summary().replace(['[', ']', '<', '>'], "");
        format!("- [{}]({}) — {summary}", self.name, self.file_name())
    }

    pub(super) fn front_matter(&self) -> String {
        let string = |text: &str| serde_json::Value::from(text).to_string();
        let mut metadata = vec![("type", "feedback".to_owned()), ("version", VERSION.to_string())];
        if let Some(LearntFrom { rule, path, effect }) = &self.about {
            metadata.push(("rule", rule.clone()));
            metadata.extend(path.as_deref().map(|path| ("path", string(path))));
            metadata.extend(effect.map(|effect| ("effect", effect.name().to_owned())));
        }
        let metadata = metadata.iter().map(|(key, value)| format!("  {key}: {value}\n")).join("");
        let (name, description) = (&self.name, string(&self.summary()));
        format!("---\nname: {name}\ndescription: {description}\nmetadata:\n{metadata}---\n")
    }

    pub(super) fn body(&self) -> String {
        let why = self.why.iter().map(|why| format!("**Why:** {why}"));
        let how = self.how.iter().map(|how| format!("**How to apply:** {how}"));
        [self.rule.to_string()].into_iter().chain(why).chain(how).join("\n\n")
    }

    fn summary(&self) -> String {
        self.rule.split_whitespace().join(" ").chars().take(MAX_SUMMARY_CHARS).collect()
    }
}

fn quote(text: &str) -> String {
    text.trim().lines().map(|line| format!("> {line}")).join("\n")
}

/// Kebab case. One that has to be cut ends in a digest, so that it stays apart from its like.
fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let whole = text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).join("-");
    if whole.len() <= MAX_NAME_BYTES {
        return whole;
    }
    let start = &whole[..whole.floor_char_boundary(MAX_NAME_BYTES - 7)];
    format!("{}-{:.6}", start.rsplit_once('-').map_or(start, |(words, _)| words), digest(&[&whole]))
}
