//! Generates docs/reference, and what `peerage generate` prints.

use clap::{Arg, Command};
use itertools::Itertools;
use peerage::support::settings::{Settings, UserConfig};
use serde_json::{Value, json};
use testkit::Repo;
use testkit::docs::assert_current;

use crate::support::*;

#[track_caller]
fn publish(name: &str, source: &str, text: &str) {
    let notice =
        format!("<!-- Generated from {source} by `INSTA_UPDATE=always cargo test reference`. -->");
    assert_current(&format!("docs/reference/{name}.md"), &format!("{notice}\n\n{}\n", text.trim()));
}

fn cell(text: &str) -> String {
    text.split_whitespace().join(" ").replace('|', r"\|")
}

fn flag(arg: &Arg) -> String {
    let takes_value = arg.get_action().takes_values();
    let value = arg.get_value_names().filter(|_| takes_value).map(|names| names.iter().join(" "));
    let is_optional = arg.get_num_args().is_some_and(|range| range.min_values() == 0);
    let value = value.map(|value| if is_optional { format!("[{value}]") } else { value });
    let name =
        arg.get_long().map(|it| format!("--{it}")).or(arg.get_short().map(|it| format!("-{it}")));
    let name = name.into_iter().chain(value).join(" ");
    let help =
        arg.get_long_help().or(arg.get_help()).unwrap_or_else(|| panic!("{name} has no help"));
    let help = help.to_string().split("\n\n").map(|it| it.trim_end_matches('.')).join(". ");
    let quoted = |label: &str, values: Vec<String>| {
        (takes_value && !values.is_empty()).then(|| format!("{label} `{}`", values.join("`, `")))
    };
    let choices =
        arg.get_possible_values().into_iter().filter(|_| !arg.is_hide_possible_values_set());
    let more = [
        quoted("One of", choices.map(|it| it.get_name().to_owned()).collect()),
        quoted(
            "Default:",
            arg.get_default_values().iter().map(|it| it.display().to_string()).collect(),
        ),
        quoted("Variable:", arg.get_env().iter().map(|it| it.display().to_string()).collect()),
    ];
    format!(
        "| `{name}` | {} |\n",
        cell(&[help].into_iter().chain(more.into_iter().flatten()).join(". "))
    )
}

/// Each command with its full name, before clap has copied the common flags into it.
pub fn commands(name: &str, command: &Command) -> Vec<(String, Command)> {
    let below = command.get_subcommands();
    let below = below.flat_map(|each| commands(&format!("{name} {}", each.get_name()), each));
    [(name.to_owned(), command.clone())].into_iter().chain(below).collect()
}

#[test]
fn the_flags_are_current() {
    let section = |(name, command): (String, Command)| {
        let (operands, options): (Vec<_>, Vec<_>) =
            command.get_arguments().partition(|arg| arg.is_positional());
        let rows: String = operands.into_iter().chain(options).map(flag).collect();
        let table = (!rows.is_empty())
            .then(|| format!("| Argument | Meaning |\n|---|---|\n{}", rows.trim()));
        let after = command.get_after_help().map(|text| format!("```text\n{text}\n```"));
        let heading = format!("## `{name}`\n\n{}.", command.get_about().unwrap());
        [heading].into_iter().chain(table).chain(after).join("\n\n")
    };
    let sections =
        commands("peerage", &peerage::cli::command()).into_iter().map(section).join("\n\n");
    let intro = "# Flags\n\nThose under `peerage` itself may follow any command.";
    publish("flags", "the flags' definitions", &format!("{intro}\n\n{sections}"));
}

/// A row for each key of the table that `schema` describes, and of the tables in it.
fn keys(prefix: &str, schema: &Value) -> String {
    let row = |(name, key): (&String, &Value)| {
        if key.get("properties").is_some() {
            return keys(&format!("{prefix}{name}."), key);
        } else if key["items"].get("properties").is_some() {
            return keys(&format!("{prefix}{name}[]."), &key["items"]);
        }
        let is_required = schema["required"].as_array().is_some_and(|it| it.contains(&json!(name)));
        let default = match &key["default"] {
            _ if is_required => "required".to_owned(),
            Value::Null if key["type"] == "array" => "`[]`".to_owned(),
            Value::Null => "unset".to_owned(),
            value => format!("`{value}`"),
        };
        let meaning =
            key["description"].as_str().unwrap_or_else(|| panic!("{name} has no comment"));
        format!("| `{prefix}{name}` | {default} | {} |\n", cell(meaning))
    };
    schema["properties"].as_object().unwrap().iter().map(row).collect()
}

fn table<T: schemars::JsonSchema>() -> String {
    let settings =
        schemars::generate::SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    format!("| Key | Default | Meaning |\n|---|---|---|\n{}", keys("", &schema))
}

#[test]
fn the_settings_are_current() {
    let text = format!(
        "# Settings\n\n[Settings](../settings.md) has examples, and says where each file is read from.\n\n\
         ## `.peerage.toml`\n\n{}\n## Your own config file\n\n{}",
        table::<Settings>(),
        table::<UserConfig>()
    );
    publish("settings", "src/settings", &text);
}

#[test]
fn the_rules_are_current() {
    let rules = Repo::new().run("rules --format markdown").exits(0).stdout;
    let intro = "# Rules\n\n`peerage rules ID` explains one. A check needs no model. A model may give a milder class \
        than its rule's, and never a\nstricter one. [Lenses](../lenses.md) says how each works.";
    publish("rules", "src/checks and src/engine/lens", &format!("{intro}\n\n{rules}"));
}

#[test]
fn the_man_page_and_the_completions_hold_every_command() {
    let repo = Repo::new();
    let man = repo.run("generate man").exits(0).stdout;
    assert_eq!(man.matches(".TH ").count(), 1);
    for (name, _) in commands("peerage", &peerage::cli::command()).iter().skip(1) {
        assert!(man.contains(&format!(".SH \"{}\"\n", name.to_uppercase())), "{name}");
    }
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = repo.run(&format!("generate {shell}")).exits(0).stdout;
        assert!(script.contains("doctor") && script.contains("since-last-review"), "{shell}");
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_a_lens() {
    let repo = Repo::new();
    let script = repo.run("generate bash").exits(0).stdout
        + "COMP_WORDS=(peerage review --only sec) COMP_CWORD=3\n_peerage peerage sec --only\necho \"${COMPREPLY[@]}\"";
    let ran = Ran::with_input(&mut repo.command("bash"), script.as_bytes());
    assert_eq!(ran.exits(0).stdout, "secrets security\n");
}
