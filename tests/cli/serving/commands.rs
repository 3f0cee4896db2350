//! `/peerage review`, and the budget.

use super::*;
use crate::stage::outline;

fn command_by(scene: &ForgeFixture, login: &str) -> Delivery {
    scene.pull.comment_event(scene.pull.comment(login, "/peerage review"))
}

#[test]
fn someone_with_write_access_has_it_read_afresh_once_for_each_comment() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    scene.github.user("maintainer");
    let asked = || scene.mood.asked.load(SeqCst);
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    assert_eq!(service.deliver(&scene.pull.comment_event(scene.pull.comments()[0].id)), 200);

    scene.github.outsider("visitor");
    assert_eq!(scene.writes_after(&service, &command_by(&scene, "visitor")), []);
    assert_eq!((asked(), service.attempts("refused")), (1, 1));

    let command = command_by(&scene, "maintainer");
    for expected in [&["eyes", "edit"][..], &[]] {
        assert_eq!(outline(&scene.writes_after(&service, &command)), expected);
        assert_eq!(asked(), 2);
    }

    scene.pull.set_draft(true);
    scene.push("draft.py");
    let command = command_by(&scene, "maintainer");
    assert_eq!(outline(&scene.writes_after(&service, &command)), ["eyes", "edit"]);
    scene.comment();
}

#[test]
fn a_strangers_command_does_not_take_the_place_of_a_push() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    assert_eq!(service.deliver(&scene.pull.event("opened")), 202);
    scene.github.outsider("visitor");
    assert!(is_one_new_comment(&scene.writes_after(&service, &command_by(&scene, "visitor"))));
}

#[test]
fn a_command_is_acknowledged_while_a_review_is_under_way_and_a_reply_is_weighed() {
    let scene = ForgeFixture::new();
    let service = Service::start(scene.command().arg("--inline"));
    scene.begin_review(&service);
    let help = scene.pull.comment_event(scene.pull.comment("stranger", "/peerage help"));
    assert_eq!(service.deliver(&help), 202);
    eventually("it reacts", || outline(&scene.github.take_writes()) == ["eyes"]);
    scene.mood.is_thinking.store(false, SeqCst);
    service.settle();
    assert_eq!(outline(&scene.github.take_writes()), ["Comment with 1", "comment", "comment"]);

    let thread = scene.pull.threads().remove(0);
    let reply = scene.pull.reply_event(thread.reply("stranger", "It is meant."));
    for expected in [&["reply"][..], &[]] {
        assert_eq!(outline(&scene.writes_after(&service, &reply)), expected);
    }
    assert_eq!(service.deliver(&scene.pull.reply_event(thread.comments()[2].id)), 200);
    assert_eq!(service.attempts("answered"), 2);
}

#[test]
fn once_the_days_budget_is_spent_the_comment_says_so_and_the_checks_still_run() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    let (spent, calls) = (service.metric(&["tokens_total"]), scene.model.calls().len());
    drop(service);

    let service = Service::start(scene.command().env("PEERAGE_DAILY_BUDGET", spent.to_string()));
    scene.repo.write("key.py", leak());
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("count.py"))));
    assert_eq!((scene.model.calls().len(), service.attempts("over_budget")), (calls, 1));
    let comment = scene.comment();
    for words in ["incomplete", &format!("budget of {spent} tokens a day is spent"), "key.py"] {
        assert!(comment.to_lowercase().contains(words), "no {words:?} in {comment}");
    }
}

#[test]
fn a_review_that_passes_its_own_budget_is_not_tried_again() {
    let scene = ForgeFixture::new();
    let service = Service::start(scene.command().args(["--budget", "10"]));
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    assert_eq!((service.attempts("over_budget"), service.attempts("failed")), (1, 0));
}

#[test]
fn a_push_is_read_alone_with_a_new_database_and_a_command_has_everything_read() {
    let mut scene = ForgeFixture::new();
    let is_sum_shown = |scene: &ForgeFixture| {
        let asked = scene.model.calls().into_iter().rfind(|call| is_for(call, "bugs"));
        asked.unwrap().prompt.contains("return a - b")
    };
    assert!(is_one_new_comment(&scene.writes_after(&scene.serve(), &scene.pull.event("opened"))));
    let elsewhere = Repo::new();
    scene.database = new_database(&elsewhere);
    let service = scene.serve();
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("count.py"))));
    assert!(!is_sum_shown(&scene));
    scene.github.user("maintainer");
    scene.writes_after(&service, &command_by(&scene, "maintainer"));
    assert!(is_sum_shown(&scene));
}
