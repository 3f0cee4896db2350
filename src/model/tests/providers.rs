//! What is sent to each provider, and what is made of its replies.

use testkit::{Api, Call};

use super::*;
use crate::model::http::provider::PROVIDERS;
use crate::support::settings::Reasoning;

/// A model on each route, with the variable for its key, and what it adds to the stand-in's address.
const ROUTES: [(&str, &str, &str); 14] = [
    ("anthropic/claude-sonnet-5-6", "ANTHROPIC_API_KEY", ""),
    ("anthropic/claude-haiku-4-5", "ANTHROPIC_AUTH_TOKEN", ""),
    ("openai/gpt-4o", "OPENAI_API_KEY", ""),
    ("openai/gpt-5.6", "OPENAI_API_KEY", ""),
    ("openai/gpt-5.6", "OPENAI_API_KEY", "/v1/responses"),
    ("openai/gpt-5.3-codex", "OPENAI_API_KEY", ""),
    ("gemini/gemini-3.8-flash", "GEMINI_API_KEY", ""),
    ("ollama/qwen3", "OLLAMA_API_KEY", ""),
    ("openrouter/anthropic/claude-sonnet-5.5", "OPENROUTER_API_KEY", ""),
    ("azure/reviews", "AZURE_OPENAI_API_KEY", ""),
    ("bedrock/global.anthropic.claude-sonnet-5-5", "AWS_BEARER_TOKEN_BEDROCK", ""),
    ("bedrock/us.amazon.nova-pro-v1:0", "AWS_BEARER_TOKEN_BEDROCK", ""),
    ("vertex/gemini-2.5-pro", "CLOUDSDK_AUTH_ACCESS_TOKEN", ""),
    ("vertex/claude-opus-5-5", "CLOUDSDK_AUTH_ACCESS_TOKEN", ""),
];

fn on_route((model, variable, path): (&str, &str, &str), server: &ScriptedModel) -> Options {
    let env = env(&[(variable, "k\n"), ("AWS_REGION", "eu-west-1"), ("GOOGLE_CLOUD_PROJECT", "p")]);
    Options { env, url: Some(server.url().replace("/v1", path)), ..options(model) }
}

/// The second turn of a conversation, as a route is sent it.
fn second_turn(options: impl Fn(&ScriptedModel) -> Options) -> Call {
    #[derive(Deserialize, JsonSchema)]
    struct Inquiry {
        lookups: Vec<String>,
    }

    let server = ScriptedModel::start(|call| Reply::json(call.empty()));
    let prompt = Prompt::new("the change", "task").continued("what was looked up".into());
    let answer = Machine::new().run(options(&server)).ask::<Inquiry>(Tier::Main, &prompt);
    assert!(answer.unwrap().lookups.is_empty());
    server.calls().remove(0)
}

#[test]
fn each_route_is_sent_its_own_form_of_a_conversation() {
    let requests = ROUTES.map(|route| {
        let Call { path, mut headers, body, schema, .. } = second_turn(|it| on_route(route, it));
        let usual =
            ["host", "accept", "accept-encoding", "user-agent", "content-length", "content-type"];
        headers.retain(|name, _| !usual.contains(&name.as_str()));
        let [plain, quoted] = [schema.to_string(), json!(schema.to_string()).to_string()];
        let body = body.to_string().replace(&plain, "SCHEMA").replace(&quoted, "\"SCHEMA\"");
        format!("{}\n{path}\n{headers:?}\n{body}\n", route.0)
    });
    insta::assert_snapshot!(requests.join("\n"));
}

#[test]
fn every_route_notices_how_a_reply_ends() {
    for route in ROUTES {
        let server = replying(vec![Reply::overflow(), Reply::cut_off(r#"{"notes": []}"#)]);
        let machine = Machine::new();
        let models = machine.run(on_route(route, &server));
        assert_eq!(ask(&models, "long"), Err(Unanswered::TooLong), "{route:?}");
        assert_eq!(ask(&models, "task"), found(), "{route:?}");

        let calls = server.calls();
        assert_eq!(calls[1].schema, schema_of::<Notes>());
        assert!(calls[1].prompt.starts_with("the change\n\ntask"));
        assert!(calls[2].prompt.contains("it was cut off"));
        let usage = models.usage();
        assert_eq!((usage.requests, usage.output_tokens, usage.estimated), (3, 9, false));
    }
}

#[test]
fn a_stream_that_breaks_off_is_never_an_answer() {
    for route in ROUTES {
        let server = ScriptedModel::start(|call| {
            let mut events = call.events(r#"{"notes": []}"#);
            let is_ending = |event: &Value| {
                let event = event.to_string();
                ["\"stop\"", "STOP", "end_turn", "response.completed"]
                    .iter()
                    .any(|it| event.contains(it))
            };
            events.truncate(events.iter().position(is_ending).unwrap());
            let Response::Whole { body, .. } = call.api.stream(&events) else { panic!() };
            let body = body.strip_suffix(b"data: [DONE]\n\n").unwrap_or(&body).to_vec();
            match call.index {
                0 => Reply::Http(Response::Whole { status: 200, headers: Vec::new(), body }),
                _ => Reply::text(FOUND),
            }
        });
        let machine = Machine::new();
        let models = machine.run(on_route(route, &server));
        assert_eq!(ask(&models, "task"), found(), "{route:?}");
        assert!(models.usage().estimated, "what broke off was paid for too");
    }
}

#[test]
fn a_refusal_is_named_and_fails_only_its_own_call() {
    for route in ROUTES.into_iter().filter(|route| !route.0.starts_with("ollama")) {
        let (machine, server) = (Machine::new(), replying(vec![Reply::refusal(); 3]));
        let models = machine.run(on_route(route, &server));
        for task in ["one", "two", "three"] {
            let refused = ask(&models, task);
            let category = match server.calls()[0].api {
                Api::Messages => "cyber",
                Api::Gemini => "SAFETY",
                Api::Converse => "content_filtered",
                _ => "content_filter",
            };
            assert_fails(&refused, &format!("refused the prompt ({category})"));
        }
        assert_eq!((ask(&models, "four"), server.calls().len()), (found(), 4));
    }
}

#[test]
fn a_refusal_in_words_is_not_taken_for_an_answer() {
    let words = r#"I cannot help with that. {"notes": []}"#;
    for route in [ROUTES[2], ROUTES[4]] {
        let server = ScriptedModel::start(move |call| {
            let events = json!(call.events(words)).to_string();
            let events = match call.api {
                Api::Responses => {
                    events.replace("output_text", "refusal").replace("\"text\":", "\"refusal\":")
                }
                _ => events.replace("\"content\":", "\"refusal\":"),
            };
            Reply::Http(call.api.stream(&serde_json::from_str::<Vec<_>>(&events).unwrap()))
        });
        let refused = ask(&Machine::new().run(on_route(route, &server)), "task");
        assert_fails(&refused, "refused the prompt (I cannot help");
    }
}

#[test]
fn an_error_amid_a_stream_is_told_by_its_own_words() {
    let message = "the account's spend limit is reached";
    let error = json!({ "code": 400, "message": message });
    for route in ROUTES {
        let error = error.clone();
        let server = ScriptedModel::start(move |call| {
            let mut events = call.events(FOUND);
            events.truncate(2);
            events.push(match call.api {
                Api::Messages => json!({ "type": "error", "error": { "type": "api_error", "message": message } }),
                Api::Responses => json!({ "type": "response.failed", "response": { "status": "failed", "error": error } }),
                Api::ChatCompletions if route.0.starts_with("openrouter") => {
                    json!({ "error": error, "choices": [{ "index": 0, "delta": {}, "finish_reason": "error" }] })
                }
                Api::ChatCompletions | Api::Gemini => json!({ "error": error }),
                Api::Ollama => json!({ "error": message }),
                Api::Converse => json!({ "validationException": { "message": message } }),
            });
            Reply::Http(call.api.stream(&events))
        });
        let failed = ask(&Machine::new().run(on_route(route, &server)), "task");
        assert_fails(&failed, &format!("{message}); check the account's billing"));
    }
}

#[test]
fn an_error_names_its_own_cure() {
    let error =
        |code: &str, message: &str| json!({ "error": { "code": code, "message": message } });
    let no_workspace = "This API key is not scoped to a workspace, so this request must include the anthropic-workspace-id header";
    let no_profile = "Invocation of model ID m with on-demand throughput isn’t supported.";
    let filtered = "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.";
    for (route, status, body, words) in [
        (0, 400, error("", no_workspace), "set ANTHROPIC_WORKSPACE_ID"),
        (1, 401, error("", "invalid token"), "check the key in ANTHROPIC_AUTH_TOKEN"),
        (
            2,
            404,
            error("", "This model is only supported in v1/responses"),
            "end --model-url in /responses",
        ),
        (7, 404, json!({ "error": "model 'qwen3' not found" }), "`ollama pull qwen3`"),
        (9, 404, error("DeploymentNotFound", "It does not exist."), "the name of your deployment"),
        (9, 400, error("content_filter", filtered), "refused the prompt"),
        (10, 400, json!({ "message": no_profile }), "name its inference profile"),
        (
            10,
            403,
            json!({ "Message": "Bearer Token has expired" }),
            "expired); check the key in AWS_BEARER",
        ),
        (10, 403, json!({ "message": "You don't have access to the model" }), "ask for access"),
    ] {
        let server = replying(vec![Reply::Http(Response::json(status, &body)); 2]);
        assert_fails(&ask(&Machine::new().run(on_route(ROUTES[route], &server)), "task"), words);
    }
}

#[test]
fn one_moderated_prompt_is_not_a_bad_key() {
    let message = "m requires moderation on P. Your input was flagged for \"violence\".";
    let metadata = json!({ "reasons": ["violence"], "flagged_input": "check the api key" });
    let body = json!({ "error": { "code": 403, "message": message, "metadata": metadata } });
    let (machine, server) =
        (Machine::new(), replying(vec![Reply::Http(Response::json(403, &body))]));
    let models = machine.run(on_route(ROUTES[8], &server));
    assert_fails(&ask(&models, "one"), "flagged for \"violence\"");
    assert_eq!((ask(&models, "two"), server.calls().len()), (found(), 2));
}

#[test]
fn a_prompt_that_gemini_blocks_is_sent_once() {
    for reason in ["PROHIBITED_CONTENT", "OTHER"] {
        let blocked = Api::Gemini.stream(&[json!({ "promptFeedback": { "blockReason": reason } })]);
        let server = replying(vec![Reply::Http(blocked)]);
        let refused = ask(&Machine::new().run(on_route(ROUTES[6], &server)), "task");
        assert_fails(&refused, "refused the prompt");
        assert_fails(&refused, reason);
    }
}

#[test]
fn an_ending_is_told_by_the_providers_own_word() {
    for (route, usual, word, told) in [
        (6, "STOP", "CONTINUATION", "it was cut off"),
        (6, "STOP", "RECITATION", "stopped it with `RECITATION`"),
        (0, "end_turn", "schema_enforcement_failed", "stopped it with `schema_enforcement_failed`"),
        (0, "end_turn", "model_context_window_exceeded", "does not fit the model's context"),
        (10, "end_turn", "guardrail_intervened", "refused the prompt (guardrail_intervened)"),
    ] {
        let server = altering(move |events| events.replace(usual, word));
        assert_fails(&ask(&Machine::new().run(on_route(ROUTES[route], &server)), "task"), told);
    }
}

#[test]
fn the_level_of_reasoning_is_given_in_each_models_terms_and_shapes_the_stored_answer() {
    for (route, field, low, high) in [
        (0, "/output_config/effort", json!("low"), json!("high")),
        (1, "/thinking/budget_tokens", json!(2048), json!(24_576)),
        (2, "/reasoning_effort", json!(null), json!(null)),
        (3, "/reasoning_effort", json!("low"), json!("high")),
        (4, "/reasoning/effort", json!("low"), json!("high")),
        (6, "/generationConfig/thinkingConfig/thinkingLevel", json!("low"), json!("high")),
        (7, "/think", json!("low"), json!("high")),
        (8, "/reasoning/effort", json!("low"), json!("high")),
        (10, "/outputConfig/effort", json!("low"), json!("high")),
        (12, "/generationConfig/thinkingConfig/thinkingBudget", json!(2048), json!(24_576)),
    ] {
        let (machine, server) = (Machine::new(), replying(Vec::new()));
        for reasoning in [Reasoning::Low, Reasoning::High, Reasoning::Low] {
            let models = machine.run(Options { reasoning, ..on_route(ROUTES[route], &server) });
            assert_eq!(ask(&models, "task"), found());
        }
        let calls = server.calls();
        let sent = calls.iter().map(|call| call.body.pointer(field).cloned().unwrap_or_default());
        assert_eq!(sent.collect::<Vec<_>>(), [low, high], "{field}");
    }
}

#[test]
fn a_question_that_ends_with_one_answer_pays_to_cache_only_its_shared_part() {
    let server = replying(vec![Reply::text("Looks fine.")]);
    assert_eq!(ask(&Machine::new().run(on_route(ROUTES[0], &server)), "task"), found());
    for call in server.calls() {
        let blocks = call.body["messages"][0]["content"].as_array().unwrap();
        let marked = blocks.iter().filter(|block| block.get("cache_control").is_some());
        assert_eq!(marked.map(|block| &block["text"]).collect::<Vec<_>>(), ["the change"]);
        assert_eq!(blocks[1]["text"], "task", "a retry leaves the earlier blocks as they were");
    }
}

#[test]
fn the_cost_is_the_providers_or_else_follows_from_the_users_price() {
    let anthropic = r#""input_tokens":100000,"cache_creation_input_tokens":200000,"cache_read_input_tokens":3000000"#;
    let cached = altering(move |events| events.replace("\"input_tokens\":4", anthropic));
    let charged =
        altering(|events| events.replace("\"total_tokens\"", "\"cost\":0.25,\"total_tokens\""));
    for (route, server, price, microdollars) in [
        // 100,000 at $2, 200,000 at $2.50, 3,000,000 at $0.20, and 5 at $10.
        (0, &cached, Some("2,10"), Some(1_300_050)),
        (0, &cached, Some("$2, $10, $0"), Some(700_050)),
        (0, &cached, None, None),
        (8, &charged, None, Some(250_000)),
        (8, &charged, Some("2,10"), Some(250_000)),
    ] {
        let (machine, price) = (Machine::new(), price.map(|price| price.parse().unwrap()));
        let models = machine.run(Options { price, ..on_route(ROUTES[route], server) });
        assert_eq!(ask(&models, "task"), found());
        assert_eq!(models.usage().microdollars, microdollars, "{price:?}");
    }
}

#[test]
fn a_cost_that_leaves_out_the_fast_model_is_not_given() {
    let (server, price) = (replying(Vec::new()), "2,10".parse().ok());
    for fast_price in [None, price] {
        let (machine, fast_model) = (Machine::new(), Some("openai/small".into()));
        let models =
            machine.run(Options { fast_model, price, fast_price, ..served("openai/a", &server) });
        for tier in [Tier::Main, Tier::Fast, Tier::Main] {
            assert_eq!(models.ask(tier, &Prompt::new("", "task")), found());
        }
        assert_eq!(models.usage().microdollars.is_some(), fast_price.is_some());
    }
}

#[test]
fn anthropic_is_told_the_workspace() {
    let env = env(&[("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")]);
    let call = second_turn(|server| Options { env: env.clone(), ..served("anthropic/a", server) });
    assert_eq!(call.headers["anthropic-workspace-id"], "wrkspc_1");
}

#[test]
fn no_providers_credential_reaches_a_gate() {
    let keys = PROVIDERS.iter().flat_map(|provider| provider.keys).map(|key| key.name);
    let of_clouds = [
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AWS_PROFILE",
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AZURE_CLIENT_SECRET",
        "AZURE_FEDERATED_TOKEN_FILE",
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_GHA_CREDS_PATH",
        "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE",
    ];
    let harmless = ["AWS_REGION", "GOOGLE_CLOUD_PROJECT"];
    let all = keys.chain(of_clouds).chain(harmless).map(|name| (name.to_owned(), String::new()));
    assert!(crate::support::shell::without_tokens(&all.collect()).keys().eq(harmless));
}

#[test]
fn an_address_follows_from_the_providers_usual_variables() {
    let arn = "bedrock/arn:aws:bedrock:us-east-1:1:application-inference-profile/x";
    let addresses = [
        ("anthropic/m", ""),
        ("anthropic/m", "ANTHROPIC_BASE_URL=https://gateway.invalid/anthropic/"),
        ("openai/gpt-4o", ""),
        ("openai/gpt-4o", "OPENAI_BASE_URL=http://localhost:8080"),
        ("openai/m", "OPENAI_BASE_URL=http://localhost:8080/v1/"),
        ("openai/m", "OPENAI_BASE_URL=http://localhost:8080/v1beta/openai"),
        ("openai/gemini-2.5-pro", "OPENAI_BASE_URL=http://localhost:8080"),
        ("openai/gpt-5.5-pro", "OPENAI_BASE_URL=http://localhost:8080"),
        ("openai/gpt-5.5-pro", "OPENAI_BASE_URL=http://localhost:8080/v1/chat/completions"),
        ("gemini/models/m", ""),
        ("ollama/m", ""),
        ("ollama/m", "OLLAMA_HOST=0.0.0.0"),
        ("ollama/m", "OLLAMA_HOST=:8080"),
        ("ollama/m", "OLLAMA_HOST=box.invalid:80"),
        ("ollama/m", "OLLAMA_HOST=https://box.invalid/v1"),
        ("openrouter/maker/m", ""),
        ("azure/m", "AZURE_OPENAI_ENDPOINT=https://x.openai.azure.com/"),
        ("azure/m", "AZURE_OPENAI_ENDPOINT=https://x.openai.azure.com/openai/v1/"),
        (
            "azure/m",
            "AZURE_OPENAI_ENDPOINT=https://x.openai.azure.com/openai/deployments/m/chat/completions?api-version=1",
        ),
        ("bedrock/us.m-v1:0", "AWS_DEFAULT_REGION=us-west-2"),
        (arn, "AWS_REGION=us-east-1"),
        ("vertex/gemini-m", "GOOGLE_CLOUD_PROJECT=p"),
        ("vertex/gemini-m", "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=eu"),
        ("vertex/claude-m@1", "ANTHROPIC_VERTEX_PROJECT_ID=p CLOUD_ML_REGION=us-east5"),
    ];
    let addresses = addresses.map(|(model, variables)| {
        let env =
            env(&variables.split(' ').filter_map(|it| it.split_once('=')).collect::<Vec<_>>());
        let config = Config::for_estimate(Some(Options { env, ..options(model) })).unwrap();
        let Route::Http(address) = config.route(Tier::Main) else { panic!() };
        let url = address.api.streaming_url(&address.url);
        format!("{}\n    {:?} at {url}", format!("{model} {variables}").trim_end(), address.api)
    });
    insta::assert_snapshot!(addresses.join("\n"));
}
