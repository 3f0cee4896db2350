use std::sync::{Barrier, mpsc};

use testkit::http::{Response, closed_url};

use super::*;

/// Gives each reply in turn, and good answers after them.
fn replying(replies: Vec<Reply>) -> ScriptedModel {
    ScriptedModel::start(move |call| replies.get(call.index).cloned().unwrap_or(Reply::text(FOUND)))
}

#[test]
fn every_wire_carries_the_key_and_schema_and_notices_bad_endings() {
    for (model, variable, header, value) in [
        ("anthropic/a", "ANTHROPIC_API_KEY", "x-api-key", "k"),
        ("openai/a", "OPENAI_API_KEY", "authorization", "Bearer k"),
        ("gemini/a", "GEMINI_API_KEY", "x-goog-api-key", "k"),
        ("ollama/a", "OLLAMA_API_KEY", "authorization", "Bearer k"),
    ] {
        let empty = r#"{"notes": []}"#;
        let server = replying(vec![Reply::overflow(), Reply::cut_off(empty), Reply::refusal()]);
        let env = [(variable.into(), "k\n".into())].into();
        let machine = Machine::new();
        let models = machine.run(Options { env, ..served(model, &server) });
        assert_eq!(ask(&models, "long"), Err(Unanswered::TooLong));
        assert_eq!(ask(&models, "task"), found(), "{model}");

        let calls = server.calls();
        assert_eq!((&*calls[1].model, &*calls[1].headers[header]), ("a", value));
        assert_eq!(calls[1].schema, schema_of::<Notes>());
        assert_eq!(calls[1].empty(), json!({ "notes": [] }));
        assert!(calls[1].prompt.starts_with("the change\n\ntask"));
        assert!(calls[2].prompt.contains("it was cut off"));
        let usage = models.usage();
        assert_eq!((usage.requests, usage.output_tokens, usage.estimated), (4, 9, false));
    }
}

#[test]
fn anthropic_marks_the_prefix_and_counts_cached_tokens_as_input() {
    let body = json!({
        "content": [{ "type": "thinking", "thinking": "hm" }, { "type": "text", "text": FOUND }],
        "usage": { "input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300 },
    });
    let (machine, server) =
        (Machine::new(), replying(vec![Reply::Http(Response::json(200, &body))]));
    let models = machine.run(served("anthropic/a", &server));
    assert_eq!(ask(&models, "task"), found());
    assert_eq!((models.usage().input_tokens, models.usage().cached_tokens), (321, 300));
    let blocks = json!([
        { "type": "text", "text": "the change", "cache_control": { "type": "ephemeral" } },
        { "type": "text", "text": "task" },
    ]);
    assert_eq!(server.calls()[0].body["messages"][0]["content"], blocks);
}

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
fn an_answer_that_was_cut_off_gets_more_room() {
    for (model, limit) in [("anthropic/a", "/max_tokens"), ("ollama/a", "/options/num_ctx")] {
        let server = replying(vec![Reply::cut_off("")]);
        assert_eq!(ask(&Machine::new().run(served(model, &server)), "task"), found());
        let limit_of = |try_: usize| server.calls()[try_].body.pointer(limit).unwrap().as_u64();
        assert_eq!(limit_of(1), limit_of(0).map(|first| 2 * first), "{model}");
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
