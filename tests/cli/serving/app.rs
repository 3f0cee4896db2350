//! Signing in as a GitHub App.

use testkit::github::APP;

use super::*;

fn serve_as_app(scene: &ForgeFixture, permissions: Value) -> Service {
    let mut command = scene.command();
    Service::start(command.env_remove("GH_TOKEN").envs(scene.github.install_app(permissions)))
}

#[test]
fn a_review_gets_a_token_for_its_repository_that_can_only_read_and_comment() {
    let scene = ForgeFixture::new();
    scene.github.make_private();
    let all = json!({ "contents": "write", "pull_requests": "write", "issues": "write", "checks": "write" });
    let service = serve_as_app(&scene, all);
    service.logs("swept");
    let for_reviews = || scene.github.grants().split_off(1);

    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("a.py"))));
    assert_eq!(scene.pull.comments()[0].author, APP);
    let [grant] = &for_reviews()[..] else { panic!("{:?}", for_reviews()) };
    assert_eq!(grant.repositories, json!(["widgets"]));
    let least = json!({ "contents": "read", "pull_requests": "write", "issues": "read" });
    assert_eq!(grant.permissions, least);

    scene.github.expire_grants();
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("b.py"))));
    assert_eq!(for_reviews().len(), 2);
    assert!(!service.log().contains("ghs_"));
}

#[test]
fn the_sweep_finds_a_repository_that_no_delivery_ever_came_for() {
    let scene = ForgeFixture::new();
    let least = json!({ "contents": "read", "pull_requests": "write" });
    assert_eq!(serve_as_app(&scene, least.clone()).logs("swept")["found"], 0);
    assert_eq!(scene.github.grants()[0].permissions, json!({ "pull_requests": "read" }));

    scene.pull.touch();
    let service = serve_as_app(&scene, least);
    assert_eq!(service.logs("swept")["found"], 1);
    service.settle();
    assert!(is_one_new_comment(&scene.github.take_writes()));
}

#[test]
fn a_key_that_is_another_apps_is_named_as_the_fault() {
    let scene = ForgeFixture::new();
    let [_, (name, key)] = scene.github.install_app(json!({}));
    testkit::write(&scene.repo.scratch("key.pem"), key);
    let mut command = scene.command();
    command.env("PEERAGE_APP_ID", "1").env(name, scene.repo.scratch("key.pem"));
    let service = Service::start(&mut command);
    assert_eq!(service.deliver(&scene.pull.event("opened")), 202);
    let failed = service.logs("failed, and will be tried again");
    assert!(failed["error"].as_str().unwrap().contains("check PEERAGE_APP_ID"));
}
