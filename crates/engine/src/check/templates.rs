//! Parses each template and expression that a task could render, and notes the plugins and variables in it.

use churten_builtins::outline::Use;
use churten_builtins::{FileOptions, Kind};
use churten_playbook::{Keyword, Loop};
use churten_value::{Map, Origin, Str, Value};

use super::checker::Checker;
use super::reachability::{Reachability, ReachableTask};
use super::report::Concern;
use super::static_scope::{StaticScope, texts_in};
use crate::plan::{Builtin, Task};

/// The filters that turn text into the value that it spells.
const CONVERTERS: [&str; 3] = ["bool", "from_json", "from_yaml"];

/// Every condition that a task is under or has.
pub(super) fn conditions(task: &Task) -> Vec<Value> {
    let written = &task.written;
    let asserted = written.args.get("that").filter(|_| task.is(Builtin::Assert)).map(churten_playbook::as_items);
    let own = [&written.changed_when, &written.failed_when, &written.until, &written.loop_control.break_when];
    task.context.when.iter().chain(own.into_iter().flatten()).cloned().chain(asserted.unwrap_or_default()).collect()
}

/// Whether a condition is a template, which gives the expression or its value.
fn is_wrapped(condition: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|start| condition.starts_with(start)) && condition.ends_with('}')
}

impl Checker<'_> {
    pub fn templates_of(&mut self, reachable: &ReachableTask, reachability: &Reachability, view: &StaticScope) {
        let task = &reachable.task;
        let written = &reachable.task.written;
        let mut args = written.args.clone();
        let shown = if task.is(Builtin::Debug) { args.remove("var") } else { None };
        args.remove(if task.is(Builtin::Assert) { "that" } else { "argument_spec" });
        let terms = written.source.as_ref().map(|(Loop::List(terms) | Loop::With { terms, .. })| terms);
        let keywords =
            Keyword::all().flat_map(|keyword| task.context.written(keyword)).chain(&task.context.environment);
        let own =
            [&written.name, &written.templated_args, &written.loop_control.label, &written.retries, &written.delay];
        let whole = [args.into(), task.context.module_defaults.clone().into()];
        keywords.chain(own.into_iter().flatten()).chain(terms).chain(&whole).for_each(|value| self.value(value, view));
        if let Some(Loop::With { lookup, .. }) = &written.source {
            self.plugin(Kind::Lookup, lookup, lookup.origin());
        }
        let projections = written.register.iter().filter_map(|each| each.expression.as_ref());
        for text in conditions(task).iter().chain(&shown).filter_map(Value::as_text).chain(projections) {
            self.expression(&text.derive(text.trim()), text.origin().or(task.origin()), view);
        }
        if let Some(source) = written.args.get("src").filter(|_| task.is(Builtin::Template)) {
            self.sources(source, reachable, reachability, view);
        }
    }

    pub fn value(&mut self, value: &Value, view: &StaticScope) {
        for text in texts_in(value).into_iter().filter(|text| text.is_template()) {
            match self.run.runtime.template(text) {
                Ok(template) => self.uses(template.uses(), &|_| text.origin().cloned(), &FileOptions::default(), view),
                Err(error) => self.fail(Concern::Fault, &error.at(text.origin())),
            }
        }
    }

    fn expression(&mut self, text: &Str, origin: Option<&Origin>, view: &StaticScope) {
        match self.run.runtime.expression(text) {
            _ if text.is_empty() => {}
            Err(_) if self.run.config.rules().conditions_hold_templates && text.is_template() => {
                self.value(&text.into(), view);
            }
            _ if is_wrapped(text) => self.value(&text.into(), view),
            Ok(expression) => self.uses(expression.uses(), &|_| origin.cloned(), &FileOptions::default(), view),
            Err(error) => self.fail(Concern::Fault, &error.at(origin)),
        }
    }

    /// The files that a `template` task renders.
    fn sources(&mut self, source: &Value, reachable: &ReachableTask, reachability: &Reachability, view: &StaticScope) {
        let task = &reachable.task;
        let known: Map =
            task.written.args.iter().filter_map(|(name, value)| Some((name, view.value(value)?))).collect();
        let options = match FileOptions::from_args(&known) {
            Ok(options) => options,
            Err(error) => return self.fail(Concern::Fault, &error.at(task.origin())),
        };
        let (names, is_certain) = reachability.names(task, &reachable.items, source, "templates");
        if names.is_empty() && !is_certain {
            self.find(
                Concern::Unchecked,
                task.origin(),
                "Only a run can tell which template this renders.".into(),
                None,
            );
        }
        // A computed name that leads nowhere is usually a default that a condition guards, and a task may write a file.
        for name in names
            .iter()
            .filter(|name| !self.file(name, &options, view) && !name.starts_with(['/', '~']))
            .collect::<Vec<_>>()
        {
            if source.is_plain() {
                self.find(Concern::Fault, source.origin(), format!("The template '{name}' was not found."), None);
            }
        }
    }

    /// Whether there is such a file.
    fn file(&mut self, name: &str, options: &FileOptions, view: &StaticScope) -> bool {
        let templar = view.templar();
        let Some(path) = templar.find_file("templates", name).ok().filter(|path| path.is_file()) else { return false };
        if self.files.insert(churten_value::path::real(&path)) {
            match templar.parse_file(&path, options) {
                Ok(template) => self.uses(template.uses(), &|line| Some(Origin::new(&*path, line, 0)), options, view),
                Err(error) => self.fail(Concern::Fault, &error.at(&Origin::new(&*path, 0, 0))),
            }
        }
        true
    }

    fn uses(
        &mut self,
        uses: Vec<(Use, u32)>,
        at: &dyn Fn(u32) -> Option<Origin>,
        options: &FileOptions,
        view: &StaticScope,
    ) {
        for (used, line) in uses {
            match used {
                Use::Variable(name) => *self.raw_reads.entry(name).or_default() += 1,
                Use::Filter(name, input) => {
                    if let Some(input) =
                        input.filter(|_| CONVERTERS.contains(&name.trim_start_matches("ansible.builtin.")))
                    {
                        *self.raw_reads.entry(input).or_default() -= 1;
                    }
                    self.plugin(Kind::Filter, &name, at(line).as_ref());
                }
                Use::Test(name) => self.plugin(Kind::Test, &name, at(line).as_ref()),
                Use::Lookup(name) => self.plugin(Kind::Lookup, &name, at(line).as_ref()),
                Use::Template(name) => {
                    self.file(&name, options, view);
                }
            }
        }
    }
}
