//! Signing in to AWS, Azure and Google, with scripts in place of their tools.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use testkit::http::Server;

use super::*;

/// A run whose `aws`, `az` and `gcloud` note their arguments and then do as `script` says.
fn run(
    machine: &Machine,
    model: &str,
    server: &ScriptedModel,
    script: &str,
    more: &[(&str, &str)],
) -> Models {
    let folder = machine.0.path().to_str().unwrap();
    for tool in ["aws", "az", "gcloud"] {
        let path = machine.0.path().join(tool);
        fs::write(&path, format!("#!/bin/sh\necho {tool} \"$@\" >>{folder}/runs\n{script}\n"))
            .unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{folder}:/bin");
    let usual = [("PATH", &*path), ("AWS_REGION", "eu-west-1"), ("GOOGLE_CLOUD_PROJECT", "p")];
    machine.run(Options { env: env(&[&usual, more].concat()), ..served(model, server) })
}

fn runs(machine: &Machine) -> String {
    fs::read_to_string(machine.0.path().join("runs")).unwrap_or_default()
}

#[test]
fn a_clouds_own_tool_signs_in_once_for_many_calls() {
    let keys = r#"echo '{"Version": 1, "AccessKeyId": "id", "SecretAccessKey": "s", "SessionToken": "t"}'"#;
    for (model, script, command, authorization) in [
        ("azure/m", "echo sesame", "az account get-access-token", "Bearer sesame"),
        ("vertex/gemini", "echo sesame", "gcloud auth application-default", "Bearer sesame"),
        ("bedrock/m", keys, "aws configure export-credentials", "AWS4-HMAC-SHA256 Credential=id/"),
    ] {
        let (machine, server) = (Machine::new(), replying(Vec::new()));
        assert!(ask_many(&run(&machine, model, &server, script, &[]), 3).iter().all(Result::is_ok));
        assert!(
            server.calls().iter().all(|it| it.headers["authorization"].starts_with(authorization))
        );
        let runs = runs(&machine);
        assert!(runs.starts_with(command) && runs.lines().count() == 1, "{runs}");
    }
}

#[test]
fn a_failed_sign_in_sends_nothing_and_says_how_to_mend_it() {
    for (model, cure) in
        [("azure/m", "az login"), ("vertex/gemini", "gcloud auth"), ("bedrock/m", "aws sso login")]
    {
        let (machine, server) = (Machine::new(), replying(Vec::new()));
        let models = run(&machine, model, &server, "echo The login has expired. >&2; exit 1", &[]);
        for result in ask_many(&models, 3) {
            assert_fails(&result, "The login has expired.");
            assert_fails(&result, cure);
        }
        assert_eq!((server.calls().len(), runs(&machine).lines().count()), (0, 1));
        assert!(matches!(models.config.signed_in(), Err(ConfigError::MissingKey { .. })));
    }
}

#[test]
fn aws_keys_in_the_environment_sign_each_request_and_are_never_shown() {
    let token = "t7".repeat(10);
    let (machine, server) = (
        Machine::new(),
        replying(vec![Reply::status(403, &format!("bad signature over {token}"))]),
    );
    let keys = [
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "s"),
        ("AWS_SESSION_TOKEN", &token),
    ];
    let models = || run(&machine, "bedrock/us.maker.m-v1:0", &server, "exit 1", &keys);
    assert_fails(&ask(&models(), "task"), "bad signature over [REDACTED]");
    assert_eq!(ask(&models(), "task"), found());

    let headers = &server.calls()[1].headers;
    assert!(headers["authorization"].contains("/eu-west-1/bedrock/aws4_request"));
    assert_eq!((&headers["x-amz-security-token"], runs(&machine)), (&token, String::new()));
}

#[test]
fn a_service_accounts_key_needs_no_gcloud() {
    let google = Server::start(|request| {
        let mut form = url::form_urlencoded::parse(&request.body);
        let (_, assertion) = form.find(|(name, _)| name == "assertion").unwrap();
        let claims = BASE64_URL_SAFE_NO_PAD.decode(assertion.split('.').nth(1).unwrap()).unwrap();
        match serde_json::from_slice::<Value>(&claims).unwrap()["iss"] == "robot@example.com" {
            true => Response::json(200, &json!({ "access_token": "sesame", "expires_in": 3599 })),
            false => Response::json(400, &json!({ "error": "invalid_grant" })),
        }
    });
    let account = |email: &str, key: &str| json!({ "type": "service_account", "client_email": email, "private_key": key, "token_uri": google.url() });
    let key = testkit::github::private_key();
    for (file, outcome) in [
        (Some(account("robot@example.com", &key)), Ok("Bearer sesame")),
        (Some(json!({ "type": "external_account" })), Ok("Bearer from-gcloud")),
        (Some(account("gone@example.com", &key)), Err("invalid_grant")),
        (
            Some(account("robot@example.com", "")),
            Err("the key in GOOGLE_APPLICATION_CREDENTIALS is damaged"),
        ),
        (None, Err("the file in GOOGLE_APPLICATION_CREDENTIALS cannot be read")),
    ] {
        let (machine, server) = (Machine::new(), replying(Vec::new()));
        let path = machine.0.path().join("key.json");
        file.iter().for_each(|file| fs::write(&path, format!("\u{feff}{file:#}")).unwrap());
        let named = [("GOOGLE_APPLICATION_CREDENTIALS", path.to_str().unwrap())];
        let result =
            ask(&run(&machine, "vertex/gemini", &server, "echo from-gcloud", &named), "task");
        match outcome {
            Ok(authorization) => {
                assert_eq!(server.calls()[0].headers["authorization"], authorization)
            }
            Err(words) => assert_fails(&result, words),
        }
    }
}
