//! The stand-in against what GitHub publishes. `.ci/github` fetches that, and runs these.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::{env, fs, thread};

use serde_json::{Value, json};
use testkit::github::REPOSITORY;

use crate::support::{Client, scene};

#[test]
#[ignore = "needs GitHub's OpenAPI description"]
fn recorded_exchanges_fit_the_openapi_description() {
    let description = description();
    let (mut validators, mut misfits) = (BTreeMap::new(), BTreeSet::new());
    for file in fs::read_dir(env::var_os("GITHUB_OPENAPI_REPLIES").unwrap()).unwrap() {
        let exchange = read(file.unwrap().path());
        let [method, path] = ["method", "path"].map(|key| exchange[key].as_str().unwrap());
        let status = exchange["status"].as_u64().unwrap();
        let operation = operation(&description, method, path).unwrap_or_default();
        let mut parts = vec![("reply", format!("{operation}/responses/{status}"))];
        if status < 300 && !exchange["request"].is_null() {
            parts.push(("request", format!("{operation}/requestBody")));
        }
        for (part, pointer) in parts {
            let schema = match content(&description, &pointer) {
                Some(_) if matches!(status, 204 | 302 | 304) => continue,
                None if status == 304 => continue,
                // Either shape of `errors` is seen on any operation, and most errors are not listed.
                _ if status == 422 => {
                    json!({ "anyOf": [named("validation-error"), named("validation-error-simple")] })
                }
                _ if status >= 400 => named("basic-error"),
                Some(content) => content["application/json"]["schema"].clone(),
                None => panic!("{method} {path} is not described as answering {status}"),
            };
            let validator = validators.entry(schema.to_string()).or_insert_with(|| {
                let schemas = &description["components"]["schemas"];
                let root = json!({ "allOf": [schema], "components": { "schemas": schemas } });
                jsonschema::draft4::new(&root).unwrap()
            });
            let errors = validator.iter_errors(&exchange[part]);
            misfits.extend(errors.map(|it| format!("{pointer} {}: {it}", it.instance_path())));
        }
    }
    assert!(validators.len() > 10, "too little was recorded");
    assert!(misfits.is_empty(), "{misfits:#?}");
}

fn read(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn named(schema: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{schema}") })
}

fn description() -> Value {
    let mut description = read(env::var_os("GITHUB_OPENAPI").unwrap());
    let schemas = &mut description["components"]["schemas"];
    // The description is wrong here: an outdated comment has a null line.
    schemas["pull-request-review-comment"]["properties"]["line"]["nullable"] = json!(true);
    // And here: an installation's account is a user or an enterprise, not both.
    schemas["installation"]["properties"]["account"] =
        json!({ "anyOf": [named("simple-user"), named("enterprise")] });
    spell_out_nullable(&mut description);
    description
}

/// Turns OpenAPI 3.0's `nullable` into JSON Schema.
fn spell_out_nullable(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(spell_out_nullable),
        Value::Array(items) => items.iter_mut().for_each(spell_out_nullable),
        _ => {}
    }
    if value["nullable"] == true {
        *value = json!({ "anyOf": [{ "type": "null" }, value.take()] });
    }
}

/// A pointer to the operation whose template fits the path with the fewest blanks.
fn operation(description: &Value, method: &str, path: &str) -> Option<String> {
    let fits = |template: &&String| {
        let mut pairs = template.split('/').zip(path.split('/'));
        template.matches('/').count() == path.matches('/').count()
            && pairs.all(|(expected, part)| expected == part || expected.starts_with('{'))
    };
    let templates = description["paths"].as_object()?.keys().filter(fits);
    let template = templates.min_by_key(|template| template.matches('{').count())?;
    Some(format!("/paths/{}/{method}", template.replace('/', "~1")))
}

/// Of a request body or a response, which may be a reference.
fn content<'a>(description: &'a Value, pointer: &str) -> Option<&'a Value> {
    let body = description.pointer(pointer)?;
    match body["$ref"].as_str() {
        Some(target) => content(description, target.trim_start_matches('#')),
        None => Some(&body["content"]),
    }
}

#[test]
#[ignore = "needs GitHub's GraphQL schema"]
#[should_panic(expected = "NEWEST")]
fn a_query_that_only_the_schema_refuses_fails_the_test() {
    let (github, ..) = scene();
    let client = Client::new(&github, &github.user("author"));
    client.ask("reviews(first: 1, states: [NEWEST]) { totalCount }");
}

#[test]
#[ignore = "needs gh"]
fn gh_reads_a_pull_with_its_comments_and_threads() {
    let (github, repo, pr) = scene();
    pr.comment("helper[bot]", "Welcome.");
    pr.thread("maintainer", "a.txt", 10, "Why?").reply("author", "Because.");
    for n in 0..100 {
        pr.comment("author", &n.to_string());
    }

    let socket = repo.scratch("socket");
    let (listener, address) = (UnixListener::bind(&socket).unwrap(), github.url());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let address = address.clone();
            thread::spawn(move || relay(stream, &address));
        }
    });
    let settings = format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display());
    testkit::write(&repo.home().join(".config/gh/config.yml"), settings);
    let token = github.user("maintainer");
    let gh = |args: &[&str]| -> Value {
        let mut gh = repo.command("gh");
        gh.env("GH_HOST", "github.localhost").env("GH_REPO", REPOSITORY).env("GH_TOKEN", &token);
        gh.env("GH_TELEMETRY", "false").env("GH_NO_UPDATE_NOTIFIER", "1");
        let output = gh.args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    };

    let pull = gh(&["pr", "view", "1", "--json", "title,author,headRefOid,comments,reviews"]);
    assert_eq!([&pull["title"], &pull["headRefOid"]], ["Change two lines", &pr.head()]);
    assert_eq!(pull["comments"][0]["author"]["login"], "helper");
    assert_eq!(pull["comments"][100]["body"], "99");
    assert_eq!(pull["reviews"][0]["state"], "COMMENTED");

    let comments = gh(&["api", "repos/{owner}/{repo}/pulls/1/comments"]);
    assert_eq!(comments[1]["in_reply_to_id"], comments[0]["id"]);
    let query = r#"query={ repository(owner: "acme", name: "widgets") { pullRequest(number: 1) {
        reviewThreads(first: 5) { nodes { line comments(first: 5) { nodes { body } } } } } } }"#;
    let threads = gh(&["api", "graphql", "-f", query, "--jq", ".data[][].reviewThreads.nodes"]);
    let said = json!([{ "body": "Why?" }, { "body": "Because." }]);
    assert_eq!(threads, json!([{ "line": 10, "comments": { "nodes": said } }]));
}

/// Passes one request on to the stand-in, changing github.com's path into an Enterprise Server's.
fn relay(mut client: UnixStream, url: &str) -> io::Result<()> {
    let mut server = TcpStream::connect(url.trim_start_matches("http://"))?;
    let (mut request, mut line) = (BufReader::new(client.try_clone()?), String::new());
    request.read_line(&mut line)?;
    let prefix = if line.contains(" /graphql ") { " /api/" } else { " /api/v3/" };
    server.write_all(line.replacen(" /", prefix, 1).as_bytes())?;
    let mut onward = server.try_clone()?;
    thread::spawn(move || io::copy(&mut request, &mut onward));
    io::copy(&mut server, &mut client)?;
    client.shutdown(Shutdown::Both)
}
