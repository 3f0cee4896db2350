//! `serve` behind a real Gitea's webhook.

use testkit::gitea::{Gitea, Project};

use super::*;

#[test]
#[ignore = "needs Gitea"]
fn a_forks_pull_request_gets_a_comment_that_follows_pushes_commands_and_the_sweep() {
    let (gitea, scene) = (Gitea::connect(), ForgeFixture::new());
    let [owner, bot, stranger] = ["owner", "bot", "stranger"].map(|role| gitea.user(role));
    let project = Project::create(&owner, &scene.repo);
    let serve = || {
        let mut command = scene.command();
        Service::start(command.args(["--allow", &owner.login]).envs(bot.env()))
    };
    let service = serve();
    let hook = format!("{}/webhooks/gitea", service.url());
    project.add_webhook(&hook, &testkit::webhook_secret(), &["pull_request", "issue_comment"]);

    let fork = project.fork(&stranger);
    let pull = project.open_pull(&scene.repo, &fork, &stranger, "Add totals", "Invoices need one.");
    let awaits_comment = |words: &str| {
        let head = format!(r#""head":"{}""#, scene.repo.git(&["rev-parse", "HEAD"]));
        let ours = || {
            let ours = pull.comments().into_iter().filter(|it| it["user"]["login"] == *bot.login);
            ours.map(|it| it["body"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
        };
        eventually("the head has its comment", || ours().iter().any(|it| it.contains(&head)));
        assert!(matches!(&ours()[..], [body] if body.contains(words)), "{:#?}", ours());
    };
    awaits_comment("The total is wrong");

    scene.repo.commit("Go on", &[("key.py", &leak())]);
    pull.push(&scene.repo);
    awaits_comment("1 new");
    service.settle();

    let asked = scene.mood.asked.load(SeqCst);
    pull.comment(&gitea.user("visitor"), "/peerage review");
    eventually("a visitor is refused", || service.attempts("refused") == 1);
    assert_eq!(scene.mood.asked.load(SeqCst), asked);
    pull.comment(&owner, "/peerage review");
    eventually("it is read afresh", || scene.mood.asked.load(SeqCst) > asked);
    service.settle();

    drop(service);
    scene.repo.commit("Go on unheard", &[("count.py", "count = 1\n")]);
    pull.push(&scene.repo);
    pull.settle(&scene.repo);
    let service = serve();
    assert_eq!(service.logs("swept")["found"], 1);
    awaits_comment("Since the push of");
    service.settle();

    // Under its old name too, it would be reviewed and paid for twice.
    drop(service);
    scene.repo.commit("Go on elsewhere", &[("count.py", "count = 2\n")]);
    pull.push(&scene.repo);
    pull.settle(&scene.repo);
    project.api("PATCH", "", json!({ "name": "store" }));
    let service = serve();
    assert_eq!(service.logs("swept")["found"], 0);
    assert!(!service.log().contains("not swept"));
}

#[test]
#[ignore = "needs Gitea"]
fn open_ask_ignore_reply_and_push_a_fix() {
    let (gitea, scene) = (Gitea::connect(), ForgeFixture::new());
    let [owner, bot, stranger] = ["owner", "bot", "stranger"].map(|role| gitea.user(role));
    let (model, script) = crate::stage::puppet();
    let found = [
        finding("sum.py", "return a - b", json!({})),
        finding(
            "rate.py",
            "rate = 19",
            json!({ "title": "No unit", "body": "Percent?", "rule": "edge-case" }),
        ),
    ];
    *script.lock().unwrap() = json!({ "findings": found, "text": "It is so." });
    scene.repo.commit("Add a rate", &[("rate.py", "rate = 19\n")]);
    let project = Project::create(&owner, &scene.repo);
    let flags = format!("serve --inline --allow {} {}", owner.login, model_flags(&model));
    let service = Service::start(scene.repo.peerage(&flags).envs(bot.env()));
    let hook = format!("{}/webhooks/gitea", service.url());
    project.add_webhook(&hook, &testkit::webhook_secret(), &["pull_request", "issue_comment"]);
    let pull = project.open_pull(
        &scene.repo,
        &project.fork(&stranger),
        &stranger,
        "Add totals",
        "Invoices need one.",
    );
    let ours = || {
        let ours = pull.comments().into_iter().filter(|it| it["user"]["login"] == *bot.login);
        ours.map(|it| it["body"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let awaits = |words: &str| {
        eventually(words, || ours().iter().any(|it| it.contains(words)));
        service.settle();
    };
    awaits("2 required changes");
    let on = |path: &str| pull.code_comments().into_iter().find(|it| it["path"] == path).unwrap();

    let asked = pull.comment(&stranger, "/peerage ask Is it rounded?");
    awaits("It is so.");
    assert_eq!(project.get(&format!("/issues/comments/{asked}/reactions"))[0]["content"], "eyes");
    let on_line = crate::stage::visible(on("rate.py")["body"].as_str().unwrap());
    pull.comment(&owner, &format!("/peerage ignore {}", on_line.rsplit('`').nth(1).unwrap()));
    awaits("### Set Aside");
    pull.reply(&stranger, on("sum.py")["id"].as_u64().unwrap(), "It is meant.");
    awaits("This finding stands.");

    *script.lock().unwrap() = json!({});
    scene.repo.commit("Add", &[("sum.py", &SUM.replace('-', "+"))]);
    pull.push(&scene.repo);
    awaits("0 new, 1 fixed");
    let opening = |path| on(path)["body"].as_str().unwrap().lines().next().unwrap().to_owned();
    assert!(opening("sum.py").starts_with("This is fixed as of"), "{}", opening("sum.py"));
    assert!(opening("rate.py").starts_with("[Set aside]"), "{}", opening("rate.py"));
    assert_eq!(on("rate.py")["body"].as_str().unwrap().matches("[Set aside]").count(), 1);
    assert!(ours()[0].contains("Comment `/peerage help`"));
    let reviews = pull.reviews().into_iter().filter(|it| it["user"]["login"] == *bot.login);
    assert_eq!(reviews.map(|it| it["state"].clone()).collect::<Vec<_>>(), ["COMMENT"]);
    assert_eq!(ours().len(), 3);
}
