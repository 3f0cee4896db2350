//! What a repository asks of its branches.

use itertools::Itertools;
use serde_json::Value;

use crate::forge::Error;
use crate::forge::rest::{RestClient, if_told, segment};

/// The branch itself tells its protection to any reader, while `/protection` is for administrators.
pub fn required_checks(rest: &RestClient, branch: &str) -> Result<Vec<String>, Error> {
    let name = segment(branch);
    let about: Value = if_told(rest.fetch(&format!("/branches/{name}"), branch))?;
    let rules: Vec<Value> = if_told(rest.list(&format!("/rules/branches/{name}"), branch))?;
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
