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
    pull.comment(&stranger, "/peerage review");
    eventually("the stranger is refused", || service.attempts("refused") == 1);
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
