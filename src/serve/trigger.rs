//! Whether an event that was delivered calls for a job. Pure.

use super::job::Trigger;
use crate::forge::webhook::{CommentAction, Occurrence};
use crate::report::CommentCommand;
use crate::report::marker::Marker;

pub fn of(occurrence: Occurrence) -> Option<Trigger> {
    match occurrence {
        Occurrence::Change { head } => {
            Some(Trigger::Change { head: head.map(|it| it.to_string()) })
        }
        Occurrence::Comment { action, id, author, body, may_be_reply } => {
            let is_command = !CommentCommand::all_in(&body).is_empty();
            let is_reply = may_be_reply && !Marker::read(&body).is_some_and(|it| it.is_panels());
            let asks = match action {
                CommentAction::Created => is_command || is_reply,
                // To delete an `ignore` undoes it.
                CommentAction::Deleted => is_command,
                CommentAction::Edited => false,
            };
            (asks && !author.is_bot())
                .then_some(Trigger::Command { login: author.login, comment: id })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::change::{Account, AccountKind};

    #[test]
    fn only_a_persons_new_command_or_reply_or_a_deleted_command_calls_for_a_job() {
        use AccountKind::{Bot, Person};
        use CommentAction::{Created, Deleted, Edited};
        for (action, kind, body, may_be_reply, asks) in [
            (Created, Person, "/peerage review", false, true),
            (Deleted, Person, "/peerage review", false, true),
            (Edited, Person, "/peerage review", true, false),
            (Created, Bot, "/peerage review", true, false),
            (Created, Person, "It is meant.", true, true),
            (Created, Person, "It is meant.", false, false),
            (Deleted, Person, "It is meant.", true, false),
        ] {
            let author = Account { login: "ann".into(), kind };
            let it = Occurrence::Comment { action, id: 9, author, body: body.into(), may_be_reply };
            let expected = Trigger::Command { login: "ann".into(), comment: 9 };
            assert_eq!(of(it), asks.then_some(expected), "{action:?} {kind:?} {body}");
        }
    }
}
