//! Deliveries that are refused, late, many or lost.

use std::io::{Read, Write as _};
use std::net::TcpStream;

use testkit::{signature, webhook_secret};

use super::*;

#[test]
fn only_a_signed_delivery_about_an_allowed_owner_becomes_a_job() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    let opened = scene.pull.event("opened");
    let body = opened.body.to_string().into_bytes();
    let post = |signature: &str, body: &[u8]| {
        let headers = [("x-github-event", "pull_request"), ("x-hub-signature-256", signature)];
        service.post("/webhooks/github", &headers, body)
    };
    let signed = signature(&webhook_secret(), &body);

    assert_eq!(post("", &body), 401);
    assert_eq!(post(&signature("another", &body), &body), 401);
    assert_eq!(post(&signed, &[&body[..], b" "].concat()), 401);
    assert_eq!(post(&signature(&webhook_secret(), b"{"), b"{"), 400);
    let as_gitea = [("x-gitea-event", "pull_request"), ("x-gitea-signature", &signed)];
    assert_eq!(service.post("/webhooks/gitea", &as_gitea, &body), 404);
    assert_eq!(service.deliver(&Delivery { event: "ping", ..opened.clone() }), 200);
    assert_eq!(service.deliver(&scene.pull.event("labeled")), 200);
    for name in ["stranger/widgets", "acme-corp/widgets", "acme/../widgets"] {
        let mut foreign = opened.clone();
        foreign.body["repository"]["full_name"] = name.into();
        assert_eq!(service.deliver(&foreign), 403, "{name}");
    }

    assert_eq!(service.metric(&["jobs{", "attempts_total"]), 0);
    assert_eq!(service.metric(&[r#"deliveries_total{outcome="unsigned"}"#]), 3);
    assert!(scene.github.requests().is_empty());
}

#[test]
fn a_request_that_is_too_large_or_never_ends_is_cut_off() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    let start = "POST /webhooks/github HTTP/1.1\r\nhost: here\r\n";
    let chunk = format!("200001\r\n{}", " ".repeat(0x200001));
    let open = [
        (format!("{start}content-length: 3000000\r\n\r\n"), "HTTP/1.1 413"),
        (format!("{start}transfer-encoding: chunked\r\n\r\n{chunk}"), "HTTP/1.1 413"),
        (format!("{start}content-length: 2\r\n\r\n{{"), "HTTP/1.1 408"),
        (start.to_owned(), ""),
    ]
    .map(|(sent, expected)| {
        let mut stream = TcpStream::connect(service.url().trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        (stream, expected)
    });
    assert_eq!(service.get("/healthz").0, 200);
    for (mut stream, expected) in open {
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert_eq!(answer.get(..12).unwrap_or_default(), expected);
    }
}

#[test]
fn a_burst_of_pushes_in_any_order_gives_one_review_of_the_newest_head() {
    let scene = ForgeFixture::new();
    // The one worker is kept busy, so that the burst may take as long as it likes.
    let service = Service::start(scene.command().env("PEERAGE_WORKERS", "1"));
    scene.begin_review(&service);
    let [first, second, last] = ["a.py", "b.py", "c.py"].map(|file| scene.push(file));
    [last, first, second].iter().for_each(|it| assert_eq!(service.deliver(it), 202));
    scene.mood.is_thinking.store(false, SeqCst);
    service.settle();
    assert!(is_one_new_comment(&scene.github.take_writes()));
    scene.comment();
    assert_eq!((scene.mood.asked.load(SeqCst), service.attempts("superseded")), (2, 2));
}

#[test]
fn a_pull_request_that_is_closed_or_a_draft_by_now_is_left_alone() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    let opened = scene.pull.event("opened");
    scene.pull.set_draft(true);
    assert_eq!(service.deliver(&scene.pull.event("synchronize")), 200);
    assert_eq!(scene.writes_after(&service, &opened), []);
    assert!(scene.model.calls().is_empty());

    scene.pull.set_draft(false);
    scene.begin_review(&service);
    scene.pull.close();
    scene.mood.is_thinking.store(false, SeqCst);
    service.settle();
    assert_eq!(scene.writes_after(&service, &opened), []);
    assert_eq!(service.attempts("not_ready"), 3);
}

#[test]
fn a_double_of_our_comment_is_deleted() {
    let scene = ForgeFixture::new();
    let (service, opened) = (scene.serve(), scene.pull.event("opened"));
    assert!(is_one_new_comment(&scene.writes_after(&service, &opened)));
    scene.pull.comment("peerage-bot", &scene.comment());
    assert!(matches!(scene.writes_after(&service, &opened)[..], [Write::CommentDeleted { .. }]));
    scene.comment();
}

#[test]
fn the_sweep_finds_a_push_that_was_made_while_the_service_was_down() {
    let scene = ForgeFixture::new();
    let open = |title| scene.github.open_pull(&scene.repo, "author", title, "It is needed.");
    let (_from_before_our_time, draft) = (open("Old"), open("Unready"));
    let service = scene.serve();
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    drop(service);

    scene.push("lost.py");
    draft.set_draft(true);
    [&scene.pull, &draft].into_iter().for_each(Pull::touch);
    let service = scene.serve();
    assert_eq!(service.logs("swept")["found"], 1);
    service.settle();
    assert!(is_one_edit(&scene.github.take_writes()));
    scene.comment();
    assert_eq!(scene.serve().logs("swept")["found"], 0);
}
