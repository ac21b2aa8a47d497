//! Loads a block that has a loop or retries. A looped block becomes an include whose tasks are already loaded.

use std::sync::Arc;

use churten_playbook::{Inherited, Keyword};
use churten_value::{Error, Result, Str, Value, map};

use super::plan_loader::PlanLoader;
use crate::inherit::{IncludeVars, TaskContext};
use crate::plan::{Action, Block, IncludedTasks, Node, Task};

/// The keywords of a looped block that hold for its loop too. The others may read what only its tasks set.
const LOOP_KEYWORDS: [Keyword; 4] = [Keyword::AnyErrorsFatal, Keyword::IgnoreErrors, Keyword::NoLog, Keyword::RunOnce];

impl PlanLoader<'_> {
    /// `repetition` is the block's own.
    pub(super) fn load_repeated_block(
        &mut self,
        written: &churten_playbook::Block,
        repetition: &churten_playbook::Task,
        outer: &TaskContext,
        of_handlers: bool,
    ) -> Result<Node> {
        if of_handlers {
            return Err(Error::parse("A block of handlers cannot have a loop or retries.")
                .at(&repetition.origin)
                .with_help("Move its tasks to a file, and give these keywords to a handler that includes the file."));
        }
        if repetition.source.is_none() {
            return self.load_retried_block(written, repetition, outer);
        }
        let mut keywords = Inherited::default();
        keywords.vars = written.keywords.vars.clone();
        keywords.when = written.keywords.when.clone();
        keywords.tags = written.keywords.tags.clone();
        for (keyword, value) in written.keywords.each().filter(|(keyword, _)| LOOP_KEYWORDS.contains(keyword)) {
            keywords.set(*keyword, value);
        }
        let of_loop = churten_playbook::Task { until: Vec::new(), retries: None, delay: None, ..repetition.clone() };
        let mut task = self.task_for_block(of_loop, outer.with(&keywords))?;
        let mut inside = outer.clone();
        inside.depth = task.included_depth();
        inside.include_vars.push(IncludeVars::Item(inside.depth));
        let tasks = IncludedTasks {
            id: self.play.run.new_id(),
            name: repetition.origin.as_ref().map_or_else(|| "block".into(), |origin| origin.to_string().into()),
            nodes: [self.load_item_of_block(written, repetition, &inside)?].into(),
            roles: Vec::new(),
            handlers: Vec::new(),
            depends_on_item: false,
        };
        task.included_context = Some(Arc::new(inside));
        task.looped_block = Some(Arc::new(tasks));
        self.check_lookup_of_loop(&task)?;
        Ok(Node::Task(Arc::new(task)))
    }

    /// What each item goes through. Its imports are read now, so the item is hidden from them.
    fn load_item_of_block(
        &mut self,
        written: &churten_playbook::Block,
        repetition: &churten_playbook::Task,
        inside: &TaskContext,
    ) -> Result<Node> {
        let mut unconditional = written.clone();
        unconditional.keywords.when.clear();
        let loop_variable = repetition.loop_control.loop_var.as_ref().map_or("item".into(), Value::to_text);
        let unknown = Str::from("{{ undef('The item of a block is not known when its imports are read') }}");
        let hiding =
            self.include_items.within(inside.depth, map! { loop_variable => unknown.with_trust(true) }, None, 0);
        let outer_items = std::mem::replace(&mut self.include_items, hiding);
        let node = self.load_retried_block(&unconditional, repetition, inside);
        self.include_items = outer_items;
        node
    }

    fn load_retried_block(
        &mut self,
        written: &churten_playbook::Block,
        repetition: &churten_playbook::Task,
        outer: &TaskContext,
    ) -> Result<Node> {
        let mut retry = None;
        if repetition.is_retried() {
            let of_retries =
                churten_playbook::Task { source: None, loop_control: Default::default(), ..repetition.clone() };
            retry = Some(Arc::new(self.task_for_block(of_retries, outer.with(&written.keywords))?));
        }
        Ok(Node::Block(Arc::new(Block { retry, ..self.load_block(written, outer, false)? })))
    }

    /// The task that stands for a block in events and in the recap.
    fn task_for_block(&self, written: churten_playbook::Task, mut context: TaskContext) -> Result<Task> {
        context.folder = written.origin.as_ref().and_then(|origin| origin.file.parent()).map(Arc::from);
        Ok(Task {
            id: self.play.run.new_id(),
            written: Arc::new(written),
            context: Arc::new(context),
            action: Action::resolve(&self.play.run, &"ansible.builtin.include_tasks".into(), &[])?,
            is_handler: false,
            included_context: None,
            looped_block: None,
            loaded: Default::default(),
        })
    }
}
