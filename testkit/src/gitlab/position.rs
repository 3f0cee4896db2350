//! Where on a diff a note is: checking a position, and moving it after a push.

use aws_lc_rs::digest;
use serde_json::{Value, json};

use super::call::{Answer, bad_request, invalid, number};
use super::notes::Place;
use super::state::{Version, World};
use crate::github::git::ChangedFile;
use crate::http::Response;

/// A line of a diff. Both sides are counted even where it is on only one, as its code needs.
#[derive(Clone, Copy)]
struct Line {
    sign: char,
    old: u64,
    new: u64,
}

impl Line {
    fn old_line(self) -> Option<u64> {
        (self.sign != '+').then_some(self.old)
    }

    fn new_line(self) -> Option<u64> {
        (self.sign != '-').then_some(self.new)
    }

    fn code(self, path: &str) -> String {
        format!("{}_{}_{}", sha1(path), self.old, self.new)
    }

    /// As an end of a `line_range`.
    fn end(self, path: &str) -> Value {
        json!({
            "line_code": self.code(path),
            "type": if self.sign == '+' { "new" } else { "old" },
            "old_line": self.old_line(),
            "new_line": self.new_line(),
        })
    }
}

pub fn sha1(text: &str) -> String {
    hex::encode(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes()))
}

pub fn off_the_diff() -> Response {
    bad_request(r#"Note {:line_code=>["can't be blank", "must be a valid line code"]}"#)
}

fn bad_position(why: &str) -> Response {
    bad_request(&format!("Note {{:position=>[\"{why}\"]}}"))
}

fn place(version: &Version, file: &ChangedFile, line: Option<Line>) -> Value {
    let mut position = json!({
        "base_sha": version.base,
        "start_sha": version.start,
        "head_sha": version.head,
        "old_path": file.old_path,
        "new_path": file.path,
        "position_type": if line.is_some() { "text" } else { "file" },
    });
    if let Some(line) = line {
        position["old_line"] = line.old_line().into();
        position["new_line"] = line.new_line().into();
        position["line_range"] = Value::Null;
    }
    position
}

fn is_on(position: &Value, version: &Version) -> bool {
    position["base_sha"] == version.base
        && position["start_sha"] == version.start
        && position["head_sha"] == version.head
}

impl World {
    /// The whole file, since GitLab unfolds a diff to reach an unchanged line.
    fn lines(&self, from: &str, to: &str, paths: [&str; 2]) -> Vec<Line> {
        let diff = self.git.ask(&["diff", "-M", "-U9999999", from, to, "--", paths[0], paths[1]]);
        let mut rows = diff.lines().skip_while(|row| !row.starts_with("@@"));
        let header = rows.next().unwrap_or_default();
        // The side on which the file is missing stays at 0.
        let mut old = u64::from(!header.contains(" -0,0 "));
        let mut new = u64::from(!header.contains(" +0,0 "));
        let signs = rows.filter_map(|row| row.chars().next()).filter(|sign| *sign != '\\');
        let line = |sign| {
            let line = Line { sign, old, new };
            old += u64::from(sign != '+');
            new += u64::from(sign != '-');
            line
        };
        signs.map(line).collect()
    }

    fn changed(&self, version: &Version, path: &str) -> Option<(ChangedFile, Vec<Line>)> {
        let files = self.git.files(&version.base, &version.head);
        let file = files.into_iter().find(|file| file.path == path)?;
        let lines = self.lines(&version.base, &version.head, [&file.old_path, &file.path]);
        Some((file, lines))
    }

    /// Of a line in the head.
    pub fn position_of(&self, iid: u64, path: &str, new_line: u64) -> Option<Value> {
        let version = self.mr(iid).version();
        let (file, lines) = self.changed(version, path)?;
        let line = lines.into_iter().find(|line| line.new_line() == Some(new_line))?;
        Some(place(version, &file, Some(line)))
    }

    /// The position as it is kept. One on an earlier version is accepted, and stays there.
    pub fn check_position(&self, iid: u64, given: &Value) -> Answer<Value> {
        let required = ["base_sha", "start_sha", "head_sha", "position_type"];
        if let Some(key) = required.into_iter().find(|key| given[*key].is_null()) {
            return Err(invalid(&format!("position[{key}] is missing")));
        }
        let kind = &given["position_type"];
        if kind != "text" && kind != "file" {
            return Err(invalid("position[position_type] does not have a valid value"));
        }
        let old = number(&given["old_line"], "position[old_line]")?;
        let new = number(&given["new_line"], "position[new_line]")?;
        let (Some(path), Some(old_path)) = (given["new_path"].as_str(), given["old_path"].as_str())
        else {
            return Err(bad_position("is incomplete"));
        };
        let version = self.mr(iid).versions.iter().find(|version| is_on(given, version));
        let version = version.ok_or_else(off_the_diff)?;
        let changed = self.changed(version, path).filter(|(file, _)| file.old_path == old_path);
        let (file, lines) = changed.ok_or_else(off_the_diff)?;
        if kind == "file" {
            return Ok(place(version, &file, None));
        }
        let at = lines.iter().position(|line| (line.old_line(), line.new_line()) == (old, new));
        let at = at.ok_or_else(off_the_diff)?;
        let mut position = place(version, &file, Some(lines[at]));
        if !given["line_range"].is_null() {
            position["line_range"] = check_range(&given["line_range"], path, &lines[..=at])?;
        }
        Ok(position)
    }

    /// Moves the notes of the version before to the latest, where their lines are still there.
    /// Each other thread keeps its position, and gains a system note.
    pub fn trace_positions(&mut self, iid: u64, old: &Version, pusher: &str) {
        let mr = self.mr(iid);
        let threads = mr.first_notes().filter_map(|note| {
            let position = note.position.as_ref().filter(|it| is_on(it, old))?;
            Some((note.discussion.clone(), self.trace(position, old, mr.version())))
        });
        let notice = format!("changed this line in version {} of the diff", mr.versions.len());
        for (thread, traced) in threads.collect::<Vec<_>>() {
            if traced.is_none() {
                self.system_note_at(iid, pusher, &notice, Place::Reply(&thread));
                continue;
            }
            for note in self.touch(iid).notes.iter_mut().filter(|it| it.discussion == thread) {
                note.position.clone_from(&traced);
            }
        }
    }

    fn trace(&self, position: &Value, old: &Version, new: &Version) -> Option<Value> {
        let path = position["new_path"].as_str()?;
        let (file, lines) = self.changed(new, path)?;
        if position["position_type"] == "file" {
            return Some(place(new, &file, None));
        }
        let follow = |at: &Value| {
            let found = match at["new_line"].as_u64() {
                Some(number) => {
                    let number = self.follow(&old.head, &new.head, path, number)?;
                    lines.iter().find(|line| line.new_line() == Some(number))
                }
                None => {
                    let number = at["old_line"].as_u64()?;
                    let number = self.follow(&old.base, &new.base, &file.old_path, number)?;
                    lines.iter().find(|line| line.sign == '-' && line.old == number)
                }
            };
            found.copied()
        };
        let mut moved = place(new, &file, Some(follow(position)?));
        let range = &position["line_range"];
        moved["line_range"] = match follow(&range["start"]).zip(follow(&range["end"])) {
            Some((start, end)) => json!({"start": start.end(path), "end": end.end(path)}),
            None => range.clone(),
        };
        Some(moved)
    }

    /// Where a line of one commit is in another, unless it was changed.
    fn follow(&self, from: &str, to: &str, path: &str, number: u64) -> Option<u64> {
        let lines = self.lines(from, to, [path, path]);
        if lines.is_empty() {
            return Some(number);
        }
        lines.iter().find(|line| line.old_line() == Some(number))?.new_line()
    }
}

/// GitLab checks only a range's shape, and then shows a wrong one wrongly. Here that is refused too.
/// `lines` ends with the line of the position.
fn check_range(range: &Value, path: &str, lines: &[Line]) -> Answer<Value> {
    let refusal = || bad_position("must be a valid json schema");
    let check = |name: &str, lines: &[Line]| {
        let given = &range[name];
        let line = lines.iter().find(|line| given["line_code"] == line.code(path));
        let right = line.ok_or_else(refusal)?.end(path);
        let mut kept = json!({"line_code": right["line_code"], "type": given["type"]});
        for side in ["old_line", "new_line"] {
            kept[side] =
                number(&given[side], &format!("position[line_range][{name}][{side}]"))?.into();
            if !kept[side].is_null() && kept[side] != right[side] {
                return Err(refusal());
            }
        }
        let is_unchanged = !right["old_line"].is_null() && !right["new_line"].is_null();
        let fits = given["type"] == right["type"] || is_unchanged && given["type"].is_null();
        if fits { Ok(kept) } else { Err(refusal()) }
    };
    Ok(json!({"start": check("start", lines)?, "end": check("end", &lines[lines.len() - 1..])?}))
}
