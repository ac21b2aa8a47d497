//! A looped `set_fact` that adds to one list or mapping, as `names: "{{ names | default([]) + [item] }}"` does.
//! Rendering that as it is written copies the whole list for each item. Here only the addition is rendered, and the fact
//! grows in place.

use churten_builtins::{Growth, Kind};
use churten_playbook::Keyword;
use churten_value::{Result, Str, Value, check_extent, check_items, map};

use crate::plan::Builtin;
use crate::render::{HostTask, RenderedTask, TaskVars};
use crate::vars::{PossibleReads, Scope};

/// A shorter one costs less to copy than to treat specially.
const SHORTEST: usize = 64;

pub(super) struct GrowingFact {
    pub name: Str,
    growth: Growth,
    /// The task's template with an empty list or mapping in place of the fact.
    addition: Str,
}

impl GrowingFact {
    pub fn of(host_task: HostTask<'_>) -> Option<Self> {
        let (task, run) = (host_task.task, host_task.run());
        let written = &task.written;
        let is_simple = task.is(Builtin::SetFact)
            && written.source.is_some()
            && written.args.len() == 1
            && written.templated_args.is_none()
            && written.async_limit.is_none()
            && task.context.module_defaults.is_empty()
            && task.context.written(Keyword::DelegateFacts).next().is_none();
        // Older releases convert the whole result, and `--against` compares it.
        if !is_simple || run.config.rules().templates_give_text || run.config.compared_release().is_some() {
            return None;
        }
        let (name, template) = written.args.first()?;
        let (name, template) = (name.as_text()?, template.as_text().filter(|text| text.is_template())?);
        let parsed = run.runtime.template(template).ok().filter(|parsed| !parsed.mentions().mutates)?;
        let growth = parsed.growth_of(name)?;
        let is_native = |filter: &str| matches!(run.runtime.is_native(Kind::Filter, filter), Ok(Some(true)));
        // Only brackets and spaces come before the fact's name, unless there is a comment or a header.
        let is_first_word = template.trim_start_matches(['{', '-', '(', ' ', '\n']).starts_with(name.as_str());
        if !is_first_word || !["combine", "default", "d"].into_iter().all(is_native) {
            return None;
        }
        let empty = if growth == Growth::Append { " ([]) " } else { " ({}) " };
        Some(Self { name: name.clone(), growth, addition: template.derive(template.replacen(name.as_str(), empty, 1)) })
    }

    /// Whether the fact's name means what an earlier item set, and that is a long list or mapping with nothing to render.
    pub fn can_grow(&self, scope: &Scope) -> bool {
        let is_hidden_by_item = scope.item.as_ref().is_some_and(|item| item.contains_key(self.name.as_str()));
        let carried = scope.progress.as_ref().and_then(|progress| progress.carried(&self.name));
        match (self.growth, carried.filter(|_| !is_hidden_by_item)) {
            (Growth::Append, Some(Value::List(items))) => items.len() >= SHORTEST && items.is_plain(),
            (Growth::Combine, Some(Value::Map(entries))) => {
                entries.len() >= SHORTEST && entries.is_plain() && !self.may_remove_a_key(scope)
            }
            _ => false,
        }
    }

    /// An `omit` in the addition removes that key from the fact.
    fn may_remove_a_key(&self, scope: &Scope) -> bool {
        let mut reads = PossibleReads::default();
        reads.add_value(&Value::from(&self.addition), scope);
        reads.world || ["omit", "hostvars", "vars"].iter().any(|name| reads.variables.contains(*name))
    }

    /// As [`RenderedTask::complete`]. The fact changes last, so that the item's other templates see it as it was.
    pub fn complete(&self, rendered: &mut RenderedTask, host_task: HostTask<'_>, vars: &TaskVars) -> Result<()> {
        rendered.complete_with(host_task, map! { &self.name => &self.addition }, &vars.templar)?;
        let addition = rendered.args.remove(self.name.as_str()).unwrap_or_default();
        let grow = |fact: Value| match (fact, &addition) {
            (Value::List(items), Value::List(more)) => items.joined(more).into(),
            (Value::Map(entries), Value::Map(more)) => entries.joined(more).into(),
            (unchanged, _) => unchanged,
        };
        let whole = vars.scope.progress.as_ref().and_then(|progress| progress.change_carried(&self.name, grow));
        let whole = whole.unwrap_or_default();
        check_items(whole.as_list().map_or(0, |items| items.len()))?;
        check_extent(&whole)?;
        rendered.args.insert(&self.name, whole);
        Ok(())
    }
}
