//! Lines such as `/approve`, which GitLab takes out of a text and runs as its author.

use pulldown_cmark::{Event, Parser, Tag};

use super::state::World;

/// Any other word after a slash is only text.
const NAMES: &str = "approve assign assign_reviewer award cc clear_time_estimate clone close \
    copy_metadata create_pipeline done draft due duplicate estimate internal_note label labels lock \
    merge milestone move react ready reassign reassign_reviewer rebase relabel remove_estimate \
    remove_label remove_milestone remove_reviewer remove_time_spent reopen request_review reviewer \
    run_pipeline shrug spend spend_time spent submit_review subscribe tableflip target_branch title \
    todo unapprove unassign unassign_reviewer unlabel unlock unsubscribe";

impl World {
    /// The text that is left, and the actions.
    pub fn run_quick_actions(
        &mut self,
        iid: u64,
        login: &str,
        text: &str,
    ) -> (String, Vec<String>) {
        let (rest, actions) = extract(text);
        for action in &actions {
            // One that its author may not run is dropped without a word.
            match action.to_lowercase().as_str() {
                "/approve" => drop(self.approve(iid, login)),
                "/unapprove" => drop(self.unapprove(iid, login)),
                "/close" if self.may_update(iid, login) && self.mr(iid).state == "opened" => {
                    self.touch(iid).state = "closed";
                    self.system_note(iid, login, "closed");
                }
                _ => {}
            }
        }
        self.quick_actions.extend(actions.iter().cloned());
        (rest, actions)
    }
}

/// An action is a line of a paragraph that is in no other block, outside inline code.
fn extract(text: &str) -> (String, Vec<String>) {
    let text = text.replace('\r', "");
    let (mut depth, mut paragraphs) = (0, Vec::new());
    for (event, range) in Parser::new(&text).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                paragraphs.extend((depth == 0 && tag == Tag::Paragraph).then_some(range));
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let (mut start, mut rest, mut actions) = (0, String::new(), Vec::new());
    for line in text.split_inclusive('\n') {
        let is_live = paragraphs.iter().any(|range| {
            range.contains(&start) && !is_in_code(&text[range.clone()], start - range.start)
        });
        let name = line.trim_end().strip_prefix('/').and_then(|it| it.split(' ').next());
        let is_known = |name: &str| NAMES.split(' ').any(|it| it.eq_ignore_ascii_case(name));
        if is_live && name.is_some_and(is_known) {
            actions.push(line.trim_end().to_owned());
        } else {
            rest += line;
        }
        start += line.len();
    }
    (rest.trim_ascii_end().to_owned(), actions)
}

/// Unlike Markdown, GitLab pairs each backtick with the next that is not right after it.
fn is_in_code(paragraph: &str, at: usize) -> bool {
    let mut ticks = paragraph.match_indices('`').map(|(index, _)| index);
    while let Some(open) = ticks.next().filter(|open| *open < at) {
        if ticks.find(|close| *close > open + 1).is_some_and(|close| close > at) {
            return true;
        }
    }
    false
}
