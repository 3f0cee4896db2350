//! The `host` route: tasks go into a folder, and whoever called us writes the answers beside them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::json;

use super::Unanswered;
use super::answer::{AnswerError, read_capped};
use super::call::ModelCall;
use super::meter::UsageMeter;
use crate::support::pool::lock;
use crate::support::problem::Problem;
use crate::support::redact::Redacted;
use crate::support::state::write_atomically;

pub struct Exchange {
    folder: PathBuf,
    due: Mutex<BTreeMap<PathBuf, Option<Redacted>>>,
}

impl Exchange {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), due: Mutex::default() }
    }

    pub fn due(&self) -> Vec<(PathBuf, Option<Redacted>)> {
        lock(&self.due).clone().into_iter().collect()
    }

    pub fn ask<T>(
        &self,
        id: &str,
        previous: Option<&str>,
        call: ModelCall,
        read: impl Fn(&str) -> Result<T, AnswerError>,
        meter: &UsageMeter,
    ) -> Result<T, Unanswered> {
        let prompt = call.text(false);
        let [task, answer] = ["task", "answer"].map(|k| self.folder.join(format!("{id}.{k}.json")));
        let error = match File::open(answer).and_then(read_capped) {
            Ok(Some(text)) => match read(&text) {
                Ok(answer) => {
                    meter.record(call.cost_to_the_host(&text));
                    return Ok(answer);
                }
                Err(error) => Some(error.to_string()),
            },
            Ok(None) => Some(AnswerError::Oversized.to_string()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => Some(format!("it could not be read: {error}")),
        };

        meter.reserve_for_host(&prompt, call.cost_to_the_host(""))?;
        let mut content = json!({ "prompt": prompt, "schema": call.schema });
        if let Some((previous, (newest, _))) = previous.zip(call.continuation()) {
            (content["continues"], content["new"]) = (previous.into(), newest.as_str().into());
        }
        write_atomically(&task, &format!("{content:#}\n")).map_err(|error| {
            let folder = self.folder.display();
            Unanswered::failed(Problem::new(
                format!("no task can be written in {folder} ({error})"),
                "name another folder with --exchange",
            ))
        })?;
        lock(&self.due).insert(task, error.map(Redacted::from));
        Err(Unanswered::Waiting)
    }
}
