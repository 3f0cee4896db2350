//! A GraphQL executor that needs no schema: it projects a query over the JSON objects of [`graph`].

mod connection;
mod graph;
mod operation;

use apollo_compiler::ast::{Document, Field, Selection};
use serde_json::{Map, Value, json};

pub use graph::thread_id;

use super::account::Viewer;
use super::published;
use super::state::World;
use crate::http::Response;
use graph::Graph;
use operation::Operation;

const NODE_LIMIT: u64 = 500_000;

/// An entry of `errors`. Its field is null, and the rest of the answer stands.
struct Error {
    kind: &'static str,
    message: String,
}

/// Every field named `broken` fails.
pub fn answer(world: &mut World, viewer: &Viewer, body: &Value, broken: Option<&str>) -> Response {
    let reply = execute(Graph { world, viewer }, body, broken).unwrap_or_else(|mistake| {
        let reply = json!({ "errors": [{ "message": mistake }] });
        world.mistakes.push(format!("{mistake}\nin {body}"));
        reply
    });
    Response::json(200, &reply)
}

/// An `Err` is a query that no client should send.
fn execute(graph: Graph, body: &Value, broken: Option<&str>) -> Result<Value, String> {
    let query = body["query"].as_str().ok_or("A query attribute must be specified.")?;
    let name = body["operationName"].as_str();
    published::validate(query, name, &body["variables"])?;
    let document = Document::parse(query, "query.graphql").map_err(|it| it.errors.to_string())?;
    let operation = Operation::new(&document, name, &body["variables"])?;
    let selections: Vec<_> = operation.definition.selection_set.iter().collect();
    let nodes = operation.nodes(&selections)?;
    if nodes > NODE_LIMIT {
        let message =
            format!("This query requests up to {nodes} possible nodes, over {NODE_LIMIT}.");
        return Ok(
            json!({ "errors": [{ "type": "MAX_NODE_LIMIT_EXCEEDED", "message": message }] }),
        );
    }
    let root = json!({ "__typename": operation.definition.operation_type.default_type_name() });
    let mut run =
        Run { graph, operation: &operation, broken, path: Vec::new(), errors: Vec::new() };
    let mut reply = json!({ "data": run.project(&root, &selections)? });
    if !run.errors.is_empty() {
        reply["errors"] = run.errors.into();
    }
    Ok(reply)
}

struct Run<'a, 'w> {
    graph: Graph<'w>,
    operation: &'a Operation<'a>,
    broken: Option<&'a str>,
    path: Vec<Value>,
    errors: Vec<Value>,
}

impl<'a> Run<'a, '_> {
    fn project(&mut self, value: &Value, selections: &[&'a Selection]) -> Result<Value, String> {
        match value {
            Value::Array(items) => {
                let items = items.iter().enumerate();
                items.map(|(i, item)| self.at(i, |run| run.project(item, selections))).collect()
            }
            Value::Null => Ok(Value::Null),
            _ if value.is_object() == selections.is_empty() => {
                Err(format!("Objects need a selection and scalars take none: {}", json!(self.path)))
            }
            Value::Object(_) => {
                let fields = self.operation.fields(selections, &|kind| graph::is_a(value, kind))?;
                let mut object = Map::new();
                for (key, field, inner) in fields {
                    object.insert(key.into(), self.at(key, |run| run.field(value, field, &inner))?);
                }
                Ok(object.into())
            }
            scalar => Ok(scalar.clone()),
        }
    }

    fn at<T>(&mut self, step: impl Into<Value>, run: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step.into());
        let result = run(self);
        self.path.pop();
        result
    }

    fn field(
        &mut self,
        of: &Value,
        field: &Field,
        inner: &[&'a Selection],
    ) -> Result<Value, String> {
        let (name, arguments) = (field.name.as_str(), self.operation.arguments(field)?);
        let unknown = || format!("The stand-in has no field '{name}' on {}.", of["__typename"]);
        let value = match of.get(name) {
            _ if self.broken == Some(name) => {
                Err(Error { kind: "SERVICE_UNAVAILABLE", message: "Something went wrong.".into() })
            }
            Some(value) => Ok(value.clone()),
            None => self.graph.resolve(of, name, &arguments).ok_or_else(unknown)?,
        };
        let asked = self.operation.fields(inner, &|_| true)?;
        let asks_for = |name: &str| asked.iter().any(|(_, field, _)| field.name == name);
        let is_listed = asks_for("nodes") || asks_for("edges");
        let value = value.and_then(|value| match value {
            Value::Array(items) if is_listed || asks_for("totalCount") || asks_for("pageInfo") => {
                connection::page(name, &items, &arguments, is_listed)
            }
            other => Ok(other),
        });
        match value {
            Ok(value) => self.project(&value, inner),
            Err(Error { kind, message }) => {
                self.errors.push(json!({ "type": kind, "path": self.path, "message": message }));
                Ok(Value::Null)
            }
        }
    }
}
