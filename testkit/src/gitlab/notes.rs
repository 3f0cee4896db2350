//! Notes, the discussions that they form, their emoji, and drafts.

use serde_json::{Value, json};

use super::call::{
    Answer, Call, bad_request, created, forbidden, invalid, no_record, not_found, ok,
};
use super::position::sha1;
use super::state::{Award, Remark, World};
use crate::http::Response;

const LONGEST: usize = 1_000_000;

/// Where a new note goes.
pub enum Place<'a> {
    Alone,
    /// At the start of a thread, which may have a position.
    Thread(Option<Value>),
    Reply(&'a str),
}

impl World {
    pub fn note_route(&mut self, call: &Call, iid: u64, route: &[&str]) -> Answer {
        let (mr, login) = (self.mr(iid), call.login()?);
        let note =
            |id: &str| mr.notes.iter().find(|it| it.id.to_string() == id).ok_or_else(no_record);
        let thread = |id: &str| match mr.thread(id).next() {
            Some(_) => Ok(self.discussion_json(mr, id)),
            None => Err(not_found("Discussion")),
        };
        match (call.method.as_str(), route) {
            ("GET", ["notes"]) => {
                let notes = mr.notes.iter().map(|note| self.note_json(mr, note));
                call.sorted_page(notes.collect(), &["created_at", "updated_at"])
            }
            ("GET", ["notes", id] | ["discussions", _, "notes", id]) => {
                ok(self.note_json(mr, note(id)?))
            }
            ("POST", ["notes"]) => self.post(call, iid, Place::Alone),
            ("PUT", ["notes", id] | ["discussions", _, "notes", id]) => {
                self.edit(call, iid, own(note(id)?, login)?)
            }
            ("DELETE", ["notes", id] | ["discussions", _, "notes", id]) => {
                let id = own(note(id)?, login)?;
                self.touch(iid).notes.retain(|note| note.id != id);
                Ok(Response::empty(204))
            }
            ("GET", ["notes", id, "award_emoji"]) => {
                let note = note(id)?;
                call.page(note.awards.iter().map(|award| self.award_json(note.id, award)))
            }
            ("POST", ["notes", id, "award_emoji"]) => self.award(call, iid, note(id)?.id),
            ("GET", ["discussions"]) => {
                call.page(mr.first_notes().map(|note| self.discussion_json(mr, &note.discussion)))
            }
            ("GET", ["discussions", id]) => ok(thread(id)?),
            ("POST", ["discussions"]) => {
                let given = Some(&call.params["position"]).filter(|it| !it.is_null());
                let position = given.map(|it| self.check_position(iid, it)).transpose()?;
                self.post(call, iid, Place::Thread(position))
            }
            ("PUT", ["discussions", id]) => {
                let wanted =
                    call.flag("resolved")?.ok_or_else(|| invalid("resolved is missing"))?;
                thread(id)?;
                self.resolve(iid, login, id, wanted)?;
                ok(self.discussion_json(self.mr(iid), id))
            }
            ("POST", ["discussions", id, "notes"]) => {
                if thread(id)?["notes"][0]["system"] == true {
                    return Err(bad_request("Discussion can not be replied to."));
                }
                self.post(call, iid, Place::Reply(id))
            }
            ("GET", ["draft_notes"]) => {
                let own = mr.drafts.iter().filter(|draft| draft.author == login);
                ok(own.map(|draft| self.draft_json(mr, draft)).collect())
            }
            ("POST", ["draft_notes", "bulk_publish"]) => {
                let own = self.touch(iid).drafts.extract_if(.., |draft| draft.author == login);
                for draft in own.collect::<Vec<_>>() {
                    let body = self.run_quick_actions(iid, login, &draft.body).0;
                    if !body.is_empty() {
                        self.add_note(iid, login, &body, Place::Thread(None));
                    }
                }
                Ok(Response::empty(204))
            }
            _ => Err(self.unknown()),
        }
    }

    fn post(&mut self, call: &Call, iid: u64, place: Place) -> Answer {
        let login = call.login()?;
        let (body, actions) = self.run_quick_actions(iid, login, checked_body(call)?);
        if body.is_empty() {
            return only_actions(&actions);
        }
        let is_thread = matches!(place, Place::Thread(_));
        let id = self.add_note(iid, login, &body, place);
        let (mr, note) = (self.mr(iid), self.note(iid, id));
        created(match is_thread {
            true => self.discussion_json(mr, &note.discussion),
            false => self.note_json(mr, note),
        })
    }

    fn edit(&mut self, call: &Call, iid: u64, id: u64) -> Answer {
        let (body, actions) = self.run_quick_actions(iid, call.login()?, checked_body(call)?);
        if body.is_empty() {
            self.touch(iid).notes.retain(|note| note.id != id);
            return only_actions(&actions);
        }
        if self.note(iid, id).body != body {
            self.touch_note(iid, id).body = body;
        }
        ok(self.note_json(self.mr(iid), self.note(iid, id)))
    }

    fn award(&mut self, call: &Call, iid: u64, note: u64) -> Answer {
        let (user, name) = (call.login()?.to_owned(), call.required("name")?);
        let name = match name {
            "+1" => "thumbsup",
            "-1" => "thumbsdown",
            other => other,
        };
        if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
            return Err(not_found("Award Emoji Name is not a valid emoji name"));
        }
        if self.note(iid, note).awards.iter().any(|it| it.user == user && it.name == name) {
            return Err(not_found("Award Emoji Name has already been taken"));
        }
        let award = Award { id: self.next_id(), name: name.into(), user, created_at: self.now() };
        self.touch_note(iid, note).awards.push(award.clone());
        created(self.award_json(note, &award))
    }

    pub fn note(&self, iid: u64, id: u64) -> &Remark {
        let note = self.mr(iid).notes.iter().find(|note| note.id == id);
        note.unwrap_or_else(|| panic!("there is no note {id}"))
    }

    /// For a change, which it dates. An emoji counts as one.
    fn touch_note(&mut self, iid: u64, id: u64) -> &mut Remark {
        let now = self.now();
        let note = self.touch(iid).notes.iter_mut().find(|note| note.id == id).unwrap();
        note.updated_at = now;
        note
    }

    pub fn add_note(&mut self, iid: u64, login: &str, body: &str, place: Place) -> u64 {
        let (id, now) = (self.next_id(), self.now());
        let mut note = Remark {
            id,
            author: self.user(login).login.clone(),
            body: body.to_owned(),
            discussion: sha1(&id.to_string()),
            created_at: now.clone(),
            updated_at: now,
            ..Remark::default()
        };
        let notes = &mut self.touch(iid).notes;
        match place {
            Place::Alone => {}
            Place::Thread(position) => {
                note.kind = Some(if position.is_some() { "DiffNote" } else { "DiscussionNote" });
                note.position = position;
            }
            Place::Reply(discussion) => {
                let first = notes.iter_mut().find(|it| it.discussion == discussion).unwrap();
                // A reply makes a thread of a lone comment, and leaves a resolved thread resolved.
                note.kind = Some(*first.kind.get_or_insert("DiscussionNote"));
                note.resolved = first.resolved.clone();
                note.position = first.position.clone();
                note.discussion = discussion.to_owned();
            }
        }
        notes.push(note);
        id
    }

    pub fn system_note(&mut self, iid: u64, login: &str, body: &str) {
        self.system_note_at(iid, login, body, Place::Alone);
    }

    pub fn system_note_at(&mut self, iid: u64, login: &str, body: &str, place: Place) {
        self.add_note(iid, login, body, place);
        self.touch(iid).notes.last_mut().unwrap().is_system = true;
    }

    pub fn resolve(&mut self, iid: u64, login: &str, thread: &str, wanted: bool) -> Answer<()> {
        let first = self.mr(iid).thread(thread).next().unwrap();
        if !first.is_resolvable() || !self.may_update(iid, login) {
            return Err(forbidden());
        }
        let resolved = (login.to_owned(), self.now());
        let notes = self.touch(iid).notes.iter_mut();
        for note in notes.filter(|it| it.discussion == thread && it.is_resolvable()) {
            note.resolved =
                wanted.then(|| note.resolved.take().unwrap_or_else(|| resolved.clone()));
        }
        if wanted && self.mr(iid).is_all_resolved() {
            self.system_note(iid, login, "resolved all threads");
        }
        Ok(())
    }
}

/// The note's id, if this person may change it.
fn own(note: &Remark, login: &str) -> Answer<u64> {
    if note.author == login && !note.is_system { Ok(note.id) } else { Err(forbidden()) }
}

/// A text of nothing but quick actions leaves no note.
fn only_actions(actions: &[String]) -> Answer {
    Ok(Response::json(202, &json!({"commands_changes": {}, "summary": actions})))
}

fn checked_body(call: &Call) -> Answer<&str> {
    let body = call.required("body")?;
    let refuse = |why: &str| Err(bad_request(&format!("Note {{:note=>[\"{why}\"]}}")));
    if body.trim().is_empty() {
        refuse("can't be blank")
    } else if body.chars().count() > LONGEST {
        refuse(&format!("is too long (maximum is {LONGEST} characters)"))
    } else {
        Ok(body)
    }
}
