//! Decides what to report. No I/O happens here.

use itertools::Itertools;

use super::changes::{ChangedDependency, ChangedManifest, ManifestChanges};
use super::manifest::{Dependency, Locking, Scope, Source};
use super::summary;
use super::trust::{Address, Trust};
use super::version::Pin;
use crate::checks::config_tree::ParseError;
use crate::finding::Class::{Must, Optional};
use crate::finding::{Finding, Location, Rule};
use crate::repo::change::{Purpose, file_name};

pub static UNTRUSTED: Rule =
    Rule::check("untrusted-source", Must, "Code is fetched from outside the trusted sources.");
pub static MISMATCH: Rule =
    Rule::check("lockfile-mismatch", Must, "A lockfile no longer satisfies its manifest.");
pub static BROKEN: Rule = Rule::check("broken-manifest", Must, "A manifest no longer parses.");
pub static DIRECT: Rule =
    Rule::check("git-dependency", Optional, "A dependency comes from git or a URL.");
pub static UNPINNED: Rule =
    Rule::check("unpinned-dependency", Optional, "A new dependency's version is left to float.");
pub static MAJOR_JUMP: Rule =
    Rule::check("major-version-jump", Optional, "A dependency moves to a new major version.");
pub static DOWNGRADE: Rule =
    Rule::check("dependency-downgrade", Optional, "A dependency goes down, and nothing says why.");

const WORDS_FOR_GOING_UP: [&str; 3] = ["bump", "upgrad", "updat"];
const WORDS_FOR_GOING_DOWN: [&str; 9] =
    ["downgrad", "revert", "roll back", "rollback", "back to", " lower", "relax", " pin ", " pinn"];

pub fn all(changes: &ManifestChanges, trust: &Trust, purpose: &Purpose) -> Vec<Finding> {
    let mut findings = changes.broken.iter().map(|(path, error)| broken(path, error)).collect_vec();
    let changed_dependencies = changes.changed_dependencies().collect_vec();
    for file in &changes.files {
        let indexes = untrusted_indexes(file, trust);
        for now in &file.new.dependencies {
            let Some(it) = changed_dependencies.iter().find(|it| std::ptr::eq(it.now, now)) else {
                findings.extend(mismatch(file, now));
                continue;
            };
            let here = |finding: Finding| finding.at(&file.path, file.line_of(now));
            let place = now.url().and_then(Address::of);
            if let Some(place) = place.as_ref().filter(|place| !trust.covers(place)) {
                findings.push(here(untrusted(&format!("`{}` comes", now.name), place)));
            } else if it.before.is_some() || indexes.is_empty() {
                // A new entry beside a new index most likely comes from it, and that says enough.
                let remark = || direct(it, place?);
                let remark = || remark().or_else(|| unpinned(it)).or_else(|| jump(it, purpose));
                findings.extend(mismatch(file, now).or_else(|| remark().map(here)));
                findings.extend(downgrade(it, purpose).map(here));
            }
        }
        findings.extend(indexes);
    }
    merged(findings)
}

/// One point made in several manifests, or one line that moves several entries, is said once.
fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        let is_same = |earlier: &&mut Finding| {
            earlier.rule == finding.rule
                && (earlier.title == finding.title
                    || (earlier.anchor == finding.anchor && finding.rule != MISMATCH))
        };
        match kept.iter_mut().find(is_same) {
            Some(earlier) => {
                let elsewhere = finding.anchor.filter(|it| earlier.anchor.as_ref() != Some(it));
                earlier
                    .locations
                    .extend(elsewhere.map(|it| Location { path: it.path, line: it.line }));
            }
            None => kept.push(finding),
        }
    }
    kept
}

fn broken(path: &str, error: &ParseError) -> Finding {
    BROKEN
        .finding(
            format!("`{path}` no longer parses"),
            format!("The parser stops here: {}.", error.message),
        )
        .at(path, error.line)
        .because("It parsed before this change, and every tool that reads it will now fail.")
        .fixed_by("Mend the syntax on this line or just before it.")
}

fn untrusted_indexes(file: &ChangedManifest, trust: &Trust) -> Vec<Finding> {
    let findings = file.new.indexes.iter().filter_map(|index| {
        let place = Address::of(&index.url).filter(|place| !trust.covers(place))?;
        Some(untrusted("Packages may now come", &place).at(&file.path, index.line))
    });
    findings.collect()
}

fn untrusted(subject: &str, place: &Address) -> Finding {
    let owner = place.owner();
    UNTRUSTED
        .finding(
            format!("{subject} from an untrusted source, `{owner}`"),
            format!(
                "`{place}` is not a default registry, nor a source that the project already uses \
                 or lists as trusted."
            ),
        )
        .because("Whoever controls that address can run code in the project's builds.")
        .fixed_by(format!(
            "Use a release from the registry, or have a maintainer add `{owner}` to \
             `dependencies.trusted_sources` in `.peerage.toml` on the default branch."
        ))
}

fn mismatch(file: &ChangedManifest, now: &Dependency) -> Option<Finding> {
    let locks = file.lock.as_ref().filter(|_| file.is_mismatched(now))?;
    let (name, lockfile, wanted) = (&now.name, &locks.path, summary::entry(now));
    let locked = locks.new.versions_of(name);
    let locked = crate::checks::short_code_list(locked.iter().rev(), 3);
    let found = match locked.as_str() {
        _ if locks.new.lacks_code_of(now) => {
            "a checksum only of its `go.mod`, not of its code".into()
        }
        "" => "no such package".into(),
        _ => format!("only {locked}"),
    };
    let finding = MISMATCH
        .finding(
            format!("`{lockfile}` does not satisfy {wanted}"),
            format!("`{}` asks for {wanted}, but the lockfile has {found}.", file.path),
        )
        .because("A locked install will fail, and any other will use a version nobody reviewed.")
        .fixed_by(format!("Run `{}` and commit the lockfile.", locks.kind.refresh));
    let line = file.line_of(now);
    let is_written = file.diff.is_some_and(|diff| diff.is_added(line));
    let dropped = locks.diff.filter(|_| !is_written).and_then(|diff| {
        diff.removed().find(|(_, text)| text.contains(name)).or(diff.removed().next())
    });
    Some(match dropped {
        Some((dropped, _)) => finding.at_removed(lockfile, dropped).also_at(&file.path, line),
        None => finding.at(&file.path, line),
    })
}

fn direct(it: &ChangedDependency, place: Address) -> Option<Finding> {
    let was_there = it.before.and_then(Dependency::url).and_then(Address::of);
    was_there.is_none_or(|before| before.owner() != place.owner()).then(|| {
        DIRECT
            .finding(
                format!("`{}` comes from git or a URL, not from a registry", it.now.name),
                format!(
                    "`{place}` is trusted, but what it serves can change or vanish, and advisory \
                     tools do not follow it."
                ),
            )
            .fixed_by("Use a published release if there is one, and otherwise name a commit.")
    })
}

/// A project that leaves its other versions as loose has made its choice.
fn unpinned(ChangedDependency { file, now, is_new, .. }: &ChangedDependency) -> Option<Finding> {
    let is_chosen = |it: &Dependency| {
        it.source == Source::Registry && it.locking != Locking::Never && it.scope != Scope::Override
    };
    if !is_new || !is_chosen(now) || now.pin == Pin::Exact {
        return None;
    }
    let had = |it: &&Dependency| file.old.dependencies.iter().any(|old| old.name == it.name);
    let others = file.new.dependencies.iter().filter(|it| it.name != now.name);
    let (precedents, whose) = match file.siblings.is_empty() {
        true => {
            (others.filter(|it| file.old.dependencies.is_empty() || had(it)).collect_vec(), "here")
        }
        false => (file.siblings.iter().collect(), "in files like this one"),
    };
    let pins = precedents.into_iter().filter(|it| is_chosen(it)).map(|it| it.pin).collect_vec();
    let exact = pins.iter().filter(|&&pin| pin == Pin::Exact).count();
    let as_loose = pins.iter().filter(|&&pin| pin >= now.pin).count();
    let stands_out = match now.pin {
        Pin::Open => 2 * as_loose <= pins.len(),
        _ => as_loose == 0 && exact > 0,
    };
    let reason = if exact >= 2 && 5 * exact >= 4 * pins.len() {
        format!("{exact} of the {} other entries {whose} are pinned exactly", pins.len())
    } else if file.lock.is_none() && stands_out {
        "no lockfile holds it".to_owned()
    } else {
        return None;
    };
    let finding = UNPINNED.finding(
        format!("`{}` is not pinned", now.name),
        format!("{} can resolve to other code tomorrow, and {reason}.", summary::entry(now)),
    );
    Some(finding.fixed_by("Name the exact version that was tested, or for an action its commit."))
}

fn jump(it: &ChangedDependency, purpose: &Purpose) -> Option<Finding> {
    let is_routine = match it.now.scope {
        Scope::Indirect => true,
        // A change that sets out to update its tools needs no telling that it did.
        Scope::Development => [&purpose.title, &purpose.description].iter().any(|text| {
            mentions(text, &WORDS_FOR_GOING_UP) || mentions(text, &[&short_name(it.now)])
        }),
        Scope::Runtime | Scope::Override => false,
    };
    (it.is_major_jump() && !is_routine).then(|| {
        MAJOR_JUMP
            .finding(
                format!("New major version: {}", summary::describe(it)),
                "A major release may change behaviour in ways that a build does not show.",
            )
            .fixed_by("Check the release notes for breaking changes that touch this project.")
    })
}

fn downgrade(it: &ChangedDependency, purpose: &Purpose) -> Option<Finding> {
    let is_silent = it.now.scope != Scope::Indirect && it.is_downgrade();
    (is_silent && !is_announced(it.now, purpose)).then(|| {
        DOWNGRADE
            .finding(
                format!("Downgrade: {}", summary::describe(it)),
                "Neither the title nor the description says so. A stale branch or a merge \
                 conflict often does this, and it gives up the later version's fixes.",
            )
            .fixed_by("Restore the version, or say in the description why it goes down.")
    })
}

/// A long description may revert or lower anything, so there the name must be on the same line.
fn is_announced(now: &Dependency, purpose: &Purpose) -> bool {
    let name = short_name(now);
    let version = now.requirement.trim_start_matches(|c: char| !c.is_ascii_digit());
    let says_so = |line: &str| mentions(line, &WORDS_FOR_GOING_DOWN);
    let is_target =
        |(to, word): (&str, &str)| to == "to" && word.trim_start_matches('v') == version;
    says_so(&purpose.title)
        || purpose.title.split(' ').tuple_windows().any(is_target)
        || mentions(&purpose.description, &["downgrad"])
        || purpose.description.lines().any(|line| mentions(line, &[&name]) && says_so(line))
}

fn short_name(dependency: &Dependency) -> String {
    file_name(&dependency.name).rsplit(':').next().unwrap_or_default().to_lowercase()
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = format!(" {}", text.to_lowercase());
    words.iter().any(|word| text.contains(word))
}
