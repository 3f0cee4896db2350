//! Reading a query: its variables, fragments and directives.

use apollo_compiler::ast::{
    self, Definition, DirectiveList, Document, Field, OperationDefinition, Selection,
};
use serde_json::{Map, Value, json};

pub struct Operation<'a> {
    pub definition: &'a OperationDefinition,
    document: &'a Document,
    variables: Map<String, Value>,
}

/// A key of the answer, its field, and all that is selected under that key.
type Asked<'a> = (&'a str, &'a Field, Vec<&'a Selection>);

impl<'a> Operation<'a> {
    pub fn new(document: &'a Document, name: Option<&str>, given: &Value) -> Result<Self, String> {
        let mut all = document.definitions.iter().filter_map(Definition::as_operation_definition);
        let definition = all.find(|it| name.is_none() || it.name.as_deref() == name);
        let definition = definition.ok_or("No such operation.")?;
        let mut operation = Self { definition, document, variables: Map::new() };
        for variable in &definition.variables {
            let value = match (given.get(variable.name.as_str()), &variable.default_value) {
                (None, Some(default)) => operation.value(default)?,
                (given, _) => given.cloned().unwrap_or_default(),
            };
            if value.is_null() && variable.ty.is_non_null() {
                return Err(format!("Variable ${} was given no value.", variable.name));
            }
            operation.variables.insert(variable.name.to_string(), value);
        }
        Ok(operation)
    }

    pub fn arguments(&self, field: &Field) -> Result<Value, String> {
        field.arguments.iter().map(|it| Ok((it.name.as_str(), self.value(&it.value)?))).collect()
    }

    fn value(&self, value: &ast::Value) -> Result<Value, String> {
        Ok(match value {
            ast::Value::Null => Value::Null,
            ast::Value::Enum(name) => json!(name.as_str()),
            ast::Value::String(text) => json!(text),
            ast::Value::Boolean(truth) => json!(truth),
            ast::Value::Int(number) => number.as_str().parse().unwrap(),
            ast::Value::Float(number) => number.as_str().parse().unwrap(),
            ast::Value::Variable(name) => {
                let value = self.variables.get(name.as_str());
                value.ok_or_else(|| format!("Variable ${name} is not declared."))?.clone()
            }
            ast::Value::List(items) => return items.iter().map(|item| self.value(item)).collect(),
            ast::Value::Object(fields) => {
                return fields
                    .iter()
                    .map(|(name, it)| Ok((name.as_str(), self.value(it)?)))
                    .collect();
            }
        })
    }

    fn includes(&self, directives: &DirectiveList) -> Result<bool, String> {
        let condition = |name| {
            let value = directives.get(name).and_then(|it| it.specified_argument_by_name("if"));
            value.map(|value| self.value(value)).transpose()
        };
        Ok(condition("include")? != Some(json!(false)) && condition("skip")? != Some(json!(true)))
    }

    /// The fields to answer with, for an object that `is_a` some types.
    pub fn fields(
        &self,
        selections: &[&'a Selection],
        is_a: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Asked<'a>>, String> {
        let mut asked = Vec::<Asked>::new();
        let mut pending: Vec<_> = selections.iter().copied().rev().collect();
        while let Some(selection) = pending.pop() {
            match selection {
                Selection::Field(field) if self.includes(&field.directives)? => {
                    let key = field.alias.as_ref().unwrap_or(&field.name).as_str();
                    match asked.iter_mut().find(|(other, ..)| *other == key) {
                        Some((_, _, inner)) => inner.extend(&field.selection_set),
                        None => asked.push((key, field, field.selection_set.iter().collect())),
                    }
                }
                Selection::InlineFragment(fragment)
                    if self.includes(&fragment.directives)?
                        && fragment.type_condition.as_deref().is_none_or(is_a) =>
                {
                    pending.extend(fragment.selection_set.iter().rev());
                }
                Selection::FragmentSpread(spread) if self.includes(&spread.directives)? => {
                    let (name, all) = (&spread.fragment_name, self.document.definitions.iter());
                    let mut fragments = all.filter_map(Definition::as_fragment_definition);
                    let fragment = fragments.find(|fragment| fragment.name == *name);
                    let fragment = fragment.ok_or_else(|| format!("{name} is not defined."))?;
                    if is_a(&fragment.type_condition) {
                        pending.extend(fragment.selection_set.iter().rev());
                    }
                }
                _ => {}
            }
        }
        Ok(asked)
    }

    /// The most nodes that the answer could hold, as GitHub counts them.
    pub fn nodes(&self, selections: &[&'a Selection]) -> Result<u64, String> {
        let count = |(_, field, inner): Asked<'a>| {
            let (arguments, below) = (self.arguments(field)?, self.nodes(&inner)?);
            let size = arguments["first"].as_u64().or(arguments["last"].as_u64());
            Ok(size.map_or(below, |size| size * (1 + below)))
        };
        self.fields(selections, &|_| true)?.into_iter().map(count).sum()
    }
}
