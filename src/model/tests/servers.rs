//! Local servers and gateways, which keep to an API only more or less.

use std::thread;

use testkit::Api;

use super::*;

fn chunk(delta: Value, reason: Option<&str>) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] })
}

fn raw(body: &str) -> Reply {
    Reply::Http(Response::text(200, body))
}

fn asked_with(reply: Reply) -> (Result<Notes, Unanswered>, usize) {
    let server = ScriptedModel::start(move |_| reply.clone());
    (ask(&Machine::new().run(served("openai/a", &server)), "task"), server.calls().len())
}

#[test]
fn a_reply_is_read_however_it_is_framed() {
    let whole = json!({ "choices": [{ "message": { "content": FOUND } }] });
    let (said, ended) =
        (chunk(json!({ "content": FOUND }), None), chunk(json!({}), Some("eos_token")));
    for body in [
        format!("\n\n  {whole:#}\n"),
        format!("\u{feff}{whole}"),
        format!(": waiting\n\ndata: {said}\n\ndata: {ended}\n\ndata: [DONE]\n\n"),
        format!("\u{feff}data:{said}\r\n\r\ndata:{ended}"),
        format!("event: message\ndata: {said}\n\ndata: [DONE]\n"),
    ] {
        assert_eq!(asked_with(raw(&body)), (found(), 1), "{body}");
    }
}

#[test]
fn an_answer_that_a_server_takes_for_thought_counts_but_a_draft_does_not() {
    let thinking = |field: &str, thought: &str, reason| {
        Reply::Http(
            Api::ChatCompletions
                .stream(&[chunk(json!({ field: thought, "content": "" }), Some(reason))]),
        )
    };
    assert_eq!(asked_with(thinking("reasoning_content", FOUND, "stop")), (found(), 1));
    assert_eq!(asked_with(thinking("reasoning", FOUND, "stop")), (found(), 1));
    assert_fails(&asked_with(thinking("reasoning", FOUND, "length")).0, "cut off");
    assert_fails(
        &asked_with(thinking("reasoning", &format!("Maybe {FOUND}, but"), "stop")).0,
        "empty",
    );
}

#[test]
fn only_an_ordinary_end_makes_an_answer() {
    for (delta, reason, words) in [
        ("content", Some("timeout"), "stopped it with `timeout`"),
        ("content", Some("MAX_TOKENS"), "cut off"),
        ("content", Some("sensitive"), "refused the prompt (sensitive)"),
        ("content", Some("model_context_window_exceeded"), "does not fit"),
        ("reasoning_content", None, "empty"),
    ] {
        let stream = Api::ChatCompletions.stream(&[chunk(json!({ delta: FOUND }), reason)]);
        assert_fails(&asked_with(Reply::Http(stream)).0, words);
    }
}

#[test]
fn an_error_under_status_200_is_still_told() {
    let overflow = "This model's maximum context length is 8192 tokens.";
    let draft = chunk(json!({ "content": FOUND }), None);
    for body in [
        json!({ "error": overflow }).to_string(),
        json!({ "object": "error", "message": overflow, "code": 400 }).to_string(),
        format!("event: error\ndata: {}\n\n", json!({ "error": { "message": overflow } })),
        format!(": waiting\n\n{:#}\n", json!({ "error": { "message": overflow } })),
        overflow.to_owned(),
        json!({ "detail": overflow }).to_string(),
        format!("data: {draft}\n\nerror: {}\n\ndata: [DONE]\n\n", json!({ "message": overflow })),
        format!(
            "data: {draft}\n\ndata: {}\n\ndata: [DONE]\n\n",
            json!({ "object": "error", "message": overflow })
        ),
    ] {
        assert_eq!(asked_with(raw(&body)), (Err(Unanswered::TooLong), 1), "{body}");
    }
}

#[test]
fn what_a_server_refuses_is_left_out_for_the_rest_of_the_run() {
    for (model, field, status, message) in [
        (
            "openai/a",
            "reasoning_effort",
            400,
            "p does not support parameters: ['reasoning_effort']",
        ),
        ("ollama/a", "\"think\"", 400, "\"a\" does not support thinking"),
        ("anthropic/a", "effort", 400, "output_config.effort: Extra inputs are not permitted"),
        ("openai/a", "stream_options", 422, "stream_options: extra fields not permitted"),
        (
            "openai/o3",
            "\"stream\":true",
            400,
            "Your organization must be verified to stream this model.",
        ),
        (
            "openai/gpt-6",
            "prompt_cache",
            400,
            "prompt_cache_breakpoint is not supported on this model",
        ),
        (
            "bedrock/a",
            "cachePoint",
            403,
            "You invoked an unsupported model or your request did not allow prompt caching.",
        ),
        (
            "bedrock/claude-a",
            "textFormat",
            400,
            "output_config.format: Extra inputs are not permitted",
        ),
        ("openai/a", "reasoning_effort", 500, "Unexpected reasoning effort medium"),
        ("openai/a", "reasoning_effort", 400, "Invalid request parameters"),
        ("openai/a", "\"stream\":true", 501, "stream is not supported"),
        ("openai/gpt-5-codex", "\"input\"", 404, "Not Found"),
        ("openai/a", "response_format", 500, "Failed to parse the grammar"),
    ] {
        let server =
            ScriptedModel::start(move |call| match call.body.to_string().contains(field) {
                true => Reply::status(status, message),
                false => Reply::text(FOUND),
            });
        let env = env(&[("AWS_REGION", "eu-west-1"), ("AWS_BEARER_TOKEN_BEDROCK", "k")]);
        let machine = Machine::new();
        let models = machine.run(Options { env, ..served(model, &server) });
        assert_eq!([ask(&models, "one"), ask(&models, "two")], [found(), found()], "{field}");
        let calls = server.calls();
        assert_eq!(calls.len(), 3, "{field}");
        let is_about_the_schema = ["textFormat", "response_format"].contains(&field);
        assert_eq!(calls[2].schema.is_null(), is_about_the_schema, "{field}");
    }
}

#[test]
fn nothing_is_given_up_for_good_unless_that_has_helped() {
    let page = Reply::Http(Response::text(500, "<html itemtype=\"https://schema.org\">"));
    let named = Reply::status(400, "qwen-thinking cannot read this prompt");
    let blaming = Reply::status(400, "the schema and this prompt do not go together");
    let good = Reply::text(FOUND);
    let server = replying(vec![page, good, named, blaming.clone(), blaming]);
    let machine = Machine::new();
    let models = machine.run(served("openai/qwen-thinking", &server));
    let answered = ["one", "two", "three", "four"].map(|task| ask(&models, task).is_ok());
    assert_eq!(answered, [true, false, false, true]);
    let last = server.calls().remove(5);
    assert!(last.schema.is_object() && last.body["reasoning_effort"] == "medium");
}

#[test]
fn a_level_of_reasoning_that_is_refused_is_warned_of() {
    let (machine, server) = (Machine::new(), replying(vec![Reply::status(400, "unknown effort")]));
    let reasoning = crate::support::settings::Reasoning::High;
    let models = machine.run(Options { reasoning, ..served("openai/a", &server) });
    assert_eq!(ask(&models, "task"), found());
    assert!(models.warnings()[0].contains("refused --reasoning"));
}

#[test]
fn a_cut_that_the_window_causes_divides_the_change() {
    let refusal = Reply::status(400, "input length and `max_tokens` exceed context limit");
    let server = replying(vec![refusal, Reply::cut_off("")]);
    assert_eq!(
        ask(&Machine::new().run(served("anthropic/a", &server)), "task"),
        Err(Unanswered::TooLong)
    );

    let server = replying(vec![Reply::cut_off("word".repeat(13_000))]);
    let models = Machine::new().run(served("ollama/a", &server));
    assert_eq!(ask(&models, &"word".repeat(20_000)), Err(Unanswered::TooLong));
}

#[test]
fn an_error_that_blames_everything_ends_all_the_same() {
    let message =
        "reasoning_effort, response_format, stream_options, 'stream' or max_tokens is wrong";
    let (result, requests) = asked_with(Reply::status(400, message));
    assert_fails(&result, "or max_tokens is wrong");
    assert_eq!(requests, 5);
}

#[test]
fn a_limit_that_a_server_cannot_meet_is_lowered() {
    for (message, requests) in [
        ("max_tokens must be at most 16384", 5),
        (
            "The maximum context length is 20000 tokens. You requested more (9 in the messages, more in the completion).",
            8,
        ),
    ] {
        let server =
            ScriptedModel::start(move |call| match call.body["max_completion_tokens"].as_u64() {
                Some(16_385..) => Reply::status(400, message),
                _ => Reply::text(FOUND),
            });
        let machine = Machine::new();
        let models = machine.run(Options { budget: Some(100_000), ..served("openai/a", &server) });
        assert_eq!([ask(&models, "one"), ask(&models, "two")], [found(), found()]);
        assert_eq!(server.calls().len(), requests, "{message}");
    }
}

#[test]
fn ollama_gets_one_size_of_context_and_no_prompt_that_would_fill_it() {
    for (variables, size, long) in [
        (&[][..], 32_768, Err(Unanswered::TooLong)),
        (&[("OLLAMA_CONTEXT_LENGTH", "65536")], 65_536, found()),
    ] {
        let (machine, server) = (Machine::new(), replying(vec![Reply::cut_off("")]));
        let models = machine.run(Options { env: env(variables), ..served("ollama/a", &server) });
        assert_eq!(
            [ask(&models, "short"), ask(&models, &"word ".repeat(15_000))],
            [found(), found()]
        );
        assert_eq!(ask(&models, &"word ".repeat(25_000)), long);
        assert!(server.calls().iter().all(|call| call.body["options"]["num_ctx"] == size));
    }
}

#[test]
fn only_silence_counts_toward_the_timeout() {
    let timeout = Duration::from_secs(2);
    let event = |chunk: Value| format!("data: {chunk}\n\n").into_bytes();
    let thoughts = [event(chunk(json!({ "reasoning": "Hm." }), None)), b": waiting\n\n".to_vec()];
    let mut pieces: Vec<_> = thoughts.into_iter().cycle().take(30).collect();
    let stalling = Reply::Http(Response::Slow(pieces[..1].to_vec(), Duration::ZERO));
    pieces.extend([
        event(chunk(json!({ "content": FOUND }), Some("stop"))),
        b"data: [DONE]\n\n".to_vec(),
    ]);
    let server = replying(vec![Reply::Http(Response::Slow(pieces, timeout / 20)), stalling]);
    let machine = Machine::new();
    let models = machine.run(Options { timeout, ..served("openai/a", &server) });
    assert_eq!(ask(&models, "one"), found());
    assert_fails(&ask(&models, "two"), "it went silent); raise --model-timeout");
}

#[test]
fn time_in_a_servers_queue_does_not_count() {
    let (timeout, slot) = (Duration::from_secs(2), Mutex::new(()));
    let server = ScriptedModel::start(move |_| {
        let _busy = lock(&slot);
        thread::sleep(timeout / 8);
        Reply::text(FOUND)
    });
    let machine = Machine::new();
    let models = machine.run(Options { timeout, jobs: 16, ..served("ollama/a", &server) });
    assert!(ask_many(&models, 16).iter().all(Result::is_ok));
    assert_eq!(server.calls().len(), 16);
}

#[test]
fn the_watcher_hears_the_tokens_as_they_come() {
    #[derive(Clone, Default)]
    struct Log(Arc<Mutex<Vec<String>>>);

    impl Watcher for Log {
        fn working(&self, Progress { activity, tokens }: Progress) {
            lock(&self.0).push(format!("{activity}: {tokens}"));
        }

        fn idle(&self) {
            lock(&self.0).push("idle".into());
        }
    }

    let (machine, server, log) = (Machine::new(), replying(Vec::new()), Log::default());
    let models = machine.run(served("openai/a", &server)).with_watcher(log.clone());
    let prompt = Prompt::new("", "task").shown_as("Reading a.rs");
    for prompt in [&prompt, &prompt.continued("more".into()), &prompt] {
        assert_eq!(models.ask(Tier::Main, prompt), found());
    }
    lock(&log.0).dedup();
    let first = ["Reading a.rs: 54", "Reading a.rs: 57", "Reading a.rs: 59", "idle"];
    let second = [62, 65, 67].map(|tokens| format!("Reading a.rs (turn 2): {tokens}"));
    assert_eq!(*lock(&log.0), [&first.map(String::from)[..], &second, &["idle".into()]].concat());
}
