//! Finds what some expressions could read, through any chain of variables, without evaluating them.

use std::collections::HashSet;

use churten_value::{Str, Value};

use super::scope::Scope;

#[derive(Default)]
pub(crate) struct PossibleReads {
    /// A lookup or a file test.
    pub world: bool,
    pub variables: HashSet<Str>,
}

impl PossibleReads {
    /// Adds a condition or other bare expression.
    pub fn add_expression(&mut self, expression: &Str, scope: &Scope) {
        let mut pending = vec![expression.clone()];
        while let Some(text) = pending.pop() {
            let reads = scope.run().runtime.may_observe(&text);
            self.world |= reads.world;
            for name in reads.variables {
                // These lead to variables that cannot be named in advance.
                self.world |= ["hostvars", "vars", "ansible_delegated_vars"].contains(&name.as_str());
                if self.variables.insert(name.clone())
                    && let Some(value) = scope.in_layers(&name)
                {
                    templates_in(&value, &mut pending);
                }
            }
        }
    }

    pub fn add_value(&mut self, value: &Value, scope: &Scope) {
        let mut templates = Vec::new();
        templates_in(value, &mut templates);
        for template in &templates {
            self.add_expression(template, scope);
        }
    }
}

fn templates_in(value: &Value, found: &mut Vec<Str>) {
    match value {
        _ if value.is_plain() => {}
        Value::Str(text) => found.push(text.clone()),
        Value::List(items) | Value::Tuple(items) => items.iter().for_each(|item| templates_in(item, found)),
        Value::Map(entries) => entries.values().for_each(|entry| templates_in(entry, found)),
        _ => {}
    }
}
