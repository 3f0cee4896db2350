//! The service behind GitLab's webhook.

use testkit::{Service, webhook_secret};

use super::*;

#[test]
fn it_reviews_answers_and_follows_a_fix() {
    let lab = Lab::new();
    *lab.script.lock().unwrap() = json!({ "findings": [bug(json!({}))], "text": "It is so." });
    let mut serve =
        lab.repo.peerage(&format!("serve --inline --allow acme {}", model_flags(&lab.model)));
    let service = Service::start(serve.envs(lab.gitlab.env(&lab.gitlab.user("project_1_bot_a1"))));
    let deliver = |event, token: &str, body: Value| {
        let headers = [("x-gitlab-event", event), ("x-gitlab-token", token)];
        let status = service.post("/webhooks/gitlab", &headers, body.to_string().as_bytes());
        service.settle();
        status
    };
    let changed = |action| deliver("Merge Request Hook", &webhook_secret(), lab.mr.event(action));
    let noted = |id| deliver("Note Hook", &webhook_secret(), lab.mr.note_event(id));

    for token in ["", "wrong"] {
        assert_eq!(deliver("Merge Request Hook", token, lab.mr.event("open")), 401);
    }
    let mut foreign = lab.mr.event("open");
    foreign["project"]["path_with_namespace"] = "acme-too/tools/widgets".into();
    assert_eq!(deliver("Merge Request Hook", &webhook_secret(), foreign), 403);
    assert_eq!([changed("approved"), changed("open")], [200, 202]);
    let finding = lab.notes_on("sum.py")[0].id;
    assert_eq!(noted(finding), 200);

    let asked = lab.mr.comment("reviewer", "/peerage ask Is it rounded?");
    assert_eq!([noted(asked), noted(asked)], [202, 202]);
    let [question, answer] = &lab.mr.notes()[3..] else { panic!("{:#?}", lab.mr.notes()) };
    assert!(
        question.emoji == ["eyes"] && answer.body.contains("It is so."),
        "{question:?} {answer:?}"
    );
    noted(lab.mr.reply("author", finding, "It is meant."));
    assert!(lab.notes_on("sum.py")[2].body.contains("This finding stands."));

    lab.model_finds(&[]);
    lab.push(&[("sum.py", &source("total = price + tax"))]);
    changed("update");
    assert!(lab.notes_on("sum.py")[0].is_resolved);
}

#[test]
fn the_sweep_finds_a_push_that_was_made_while_it_was_down() {
    let lab = Lab::new();
    let serve = || {
        let mut serve = lab.repo.peerage("serve --allow acme");
        Service::start(serve.envs(lab.gitlab.env(&lab.gitlab.user("bot"))))
    };
    let (service, secret) = (serve(), webhook_secret());
    let headers = [("x-gitlab-event", "Merge Request Hook"), ("x-gitlab-token", &secret)];
    service.post("/webhooks/gitlab", &headers, lab.mr.event("open").to_string().as_bytes());
    service.settle();
    drop(service);

    lab.push(&[("lost.py", "a = 1\n")]);
    let service = serve();
    assert_eq!(service.logs("swept")["found"], 1);
    service.settle();
    assert!(lab.mr.notes()[0].body.contains(&lab.mr.head()[..7]));
    drop(service);
    assert_eq!(serve().logs("swept")["found"], 0);
}
