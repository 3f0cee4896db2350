use std::sync::{Barrier, mpsc};

use testkit::http::closed_url;

use super::*;

#[test]
fn rubbish_fails_after_three_tries_and_is_not_stored() {
    let (machine, server) = (Machine::new(), replying(vec![Reply::text(r#"{"notes": 1}"#); 3]));
    assert_fails(&ask(&machine.run(served("openai/a", &server)), "task"), "expected a sequence");
    assert_eq!(ask(&machine.run(served("openai/a", &server)), "task"), found());
    assert_eq!(server.calls().len(), 4);
}

#[test]
fn the_schema_moves_into_the_prompt_where_the_field_is_refused_or_ignored() {
    let refusal = Reply::status(400, "response_format is not supported");
    for (first, field_is_kept) in [(refusal, false), (Reply::text("Looks fine."), true)] {
        let (machine, server) = (Machine::new(), replying(vec![first]));
        let models = machine.run(served("openai/a", &server));
        assert_eq!([ask(&models, "one"), ask(&models, "two")], [found(), found()]);
        let calls = server.calls();
        let schema = schema_of::<Notes>().to_string();
        assert!(calls.iter().map(|call| call.prompt.contains(&schema)).eq([false, true, true]));
        assert_eq!(calls[2].schema.is_object(), field_is_kept);
    }
}

#[test]
fn passing_trouble_is_retried() {
    let server = replying(vec![
        Reply::Http(Response::Dropped),
        Reply::busy(429, "0"),
        Reply::busy(529, "0"),
    ]);
    assert_eq!(ask(&Machine::new().run(served("openai/a", &server)), "task"), found());
}

#[test]
fn a_rate_limit_is_outwaited_for_as_long_as_other_calls_get_through() {
    let ((refused, when_refused), (passed, when_passed)) = (mpsc::channel(), mpsc::channel());
    let when_passed = Mutex::new(when_passed);
    let server = ScriptedModel::start(move |call| {
        let is_limited = call.prompt.ends_with("unlucky") && refused.send(()).is_ok();
        match is_limited && lock(&when_passed).recv().is_ok() {
            true => Reply::busy(429, "0"),
            false => Reply::text(FOUND),
        }
    });
    let machine = Machine::new();
    let models = machine.run(served("openai/a", &server));
    assert_eq!(ask(&models, "warm"), found());
    std::thread::scope(|scope| {
        let unlucky = scope.spawn(|| ask(&models, "unlucky"));
        for number in 0..8 {
            when_refused.recv_timeout(Duration::from_secs(60)).unwrap();
            assert_eq!(ask(&models, &format!("task {number}")), found());
            passed.send(()).unwrap();
        }
        drop(passed);
        assert_eq!(unlucky.join().unwrap(), found());
    });
}

#[test]
fn there_is_room_to_think_and_more_after_a_cut() {
    for (model, budget, field, limits) in [
        ("anthropic/claude-opus-5-5", None, "max_tokens", [Some(64_000), Some(128_000)]),
        (
            "anthropic/claude-opus-5-5",
            Some(DEFAULT_BUDGET),
            "max_tokens",
            [Some(64_000), Some(128_000)],
        ),
        ("anthropic/claude-opus-5-5", Some(100_000), "max_tokens", [Some(64_000), Some(99_000)]),
        ("anthropic/claude-haiku-4-5", None, "max_tokens", [Some(64_000); 2]),
        ("openai/a", Some(DEFAULT_BUDGET), "max_completion_tokens", [None; 2]),
        ("openai/a", Some(100_000), "max_completion_tokens", [Some(99_000); 2]),
        ("openai/gpt-4o", Some(100_000), "max_completion_tokens", [None; 2]),
    ] {
        let server = replying(vec![Reply::cut_off("")]);
        assert_eq!(
            ask(&Machine::new().run(Options { budget, ..served(model, &server) }), "task"),
            found()
        );
        let thousands =
            |try_: usize| Some(server.calls()[try_].body[field].as_u64()? / 1000 * 1000);
        assert_eq!([0, 1].map(thousands), limits, "{model} within {budget:?}");
    }
}

#[test]
fn a_broken_server_is_not_paid_for_by_every_call() {
    for (reply, words, requests) in [
        (Reply::status(401, "no"), "OPENAI_API_KEY", 1),
        (Reply::status(404, "no such model"), "the model's name", 1),
        (Reply::busy(429, "3600"), "run again in 1h", 1),
        (Reply::busy(500, "0"), "status 500", 8),
        (Reply::Http(Response::Endless), "over 4 MB", 2),
    ] {
        let (machine, server) = (Machine::new(), ScriptedModel::start(move |_| reply.clone()));
        let models = machine.run(Options { jobs: 1, ..served("openai/a", &server) });
        ask_many(&models, 20).iter().for_each(|result| assert_fails(result, words));
        assert_eq!(server.calls().len(), requests, "{words}");
    }
}

#[test]
fn a_silent_or_absent_server_is_given_up_on() {
    let silent = ScriptedModel::start(|_| Reply::Http(Response::Silent));
    for (url, words, requests) in [(silent.url(), "--model-timeout", 2), (closed_url(), "is up", 1)]
    {
        let (url, timeout) = (Some(url), Duration::from_millis(500));
        let machine = Machine::new();
        let models = machine.run(Options { url, timeout, jobs: 1, ..options("openai/a") });
        ask_many(&models, 20).iter().for_each(|result| assert_fails(result, words));
        assert_eq!(models.usage().requests, requests);
    }
}

#[test]
fn a_key_that_the_server_echoes_is_not_shown() {
    let key = "q7".repeat(6);
    let server = replying(vec![Reply::status(401, &format!("{key} is wrong"))]);
    let env = [("OPENAI_API_KEY".into(), key.clone())].into();
    let machine = Machine::new();
    let models = machine.run(Options { env, ..served("openai/a", &server) });
    assert_fails(&ask(&models, "task"), "[REDACTED] is wrong");
    assert!(!format!("{:?}", models.config).contains(&key));
}

#[test]
fn one_call_warms_a_prefix_and_the_rest_go_together() {
    let (events, rest) = (Arc::new(Mutex::new(Vec::new())), Barrier::new(3));
    let log = events.clone();
    let server = ScriptedModel::start(move |call| {
        lock(&log).push("in");
        match call.index {
            0 => std::thread::sleep(Duration::from_millis(100)),
            _ => drop(rest.wait()),
        }
        lock(&log).push("out");
        Reply::text(FOUND)
    });
    assert!(
        ask_many(&Machine::new().run(served("openai/a", &server)), 4).iter().all(Result::is_ok)
    );
    assert_eq!(*lock(&events), ["in", "out", "in", "in", "in", "out", "out", "out"]);
}
