//! What a repository asks of people and of branches.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::GitHub;
use crate::forge::Error;

const UNFIT_FOR_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub fn can_write(github: &GitHub, login: &str) -> Result<bool, Error> {
    let path =
        format!("/collaborators/{}/permission", utf8_percent_encode(login, UNFIT_FOR_A_PATH));
    let reply: Value = match github.fetch(&github.url(&path), login) {
        Err(Error::NotFound(_)) => return Ok(false),
        reply => reply?,
    };
    // Maintainers and custom roles are given as the plain level that they build on.
    Ok(matches!(reply["permission"].as_str(), Some("admin" | "write")))
}

/// The branch itself tells its protection to any reader, while `/protection` is for administrators.
pub fn required_checks(github: &GitHub, branch: &str) -> Result<Vec<String>, Error> {
    let name = utf8_percent_encode(branch, UNFIT_FOR_A_PATH);
    let about: Value = if_told(github.fetch(&github.url(&format!("/branches/{name}")), branch))?;
    let rules: Vec<Value> = if_told(github.list(&format!("/rules/branches/{name}"), branch))?;
    let protection = &about["protection"]["required_status_checks"];
    let protected =
        items(&protection["contexts"]).filter(|_| protection["enforcement_level"] != "off");
    let ruled = rules.iter().flat_map(|rule| items(&rule["parameters"]["required_status_checks"]));
    let names = protected.chain(ruled.map(|check| &check["context"])).filter_map(Value::as_str);
    Ok(names.map(str::to_owned).sorted().dedup().collect())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn if_told<T: Default>(reply: Result<T, Error>) -> Result<T, Error> {
    match reply {
        Err(Error::Forbidden(_) | Error::NotFound(_)) => Ok(T::default()),
        other => other,
    }
}
