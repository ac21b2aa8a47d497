//! Loads the `include` of older releases, which decides for itself whether it is static or dynamic.

use std::sync::Arc;

use churten_value::{Error, Level, Notice, Result, map};

use super::plan_loader::PlanLoader;
use crate::inherit::TaskContext;
use crate::plan::Node;

impl PlanLoader<'_> {
    pub(super) fn add_bare_include(
        &mut self,
        written: &churten_playbook::Task,
        outer: &TaskContext,
        is_handler: bool,
        nodes: &mut Vec<Node>,
    ) -> Result<()> {
        let message = "'include' is gone from ansible-core 2.16 on. Use include_tasks or import_tasks instead.";
        self.play.run.notice(Notice::new(Level::Deprecation, message));
        let mut parameters = written.args.clone();
        let file = parameters.remove("_raw_params").or_else(|| parameters.remove("file")).unwrap_or_default();
        if parameters.is_set("apply") {
            return Err(Error::parse(format!("Invalid options for {}: apply", written.action)));
        }
        let is_static = file.is_plain() && written.source.is_none() && outer.depth == 0;
        // The other arguments rank with a block's variables, and so below `set_fact`, which an include's `vars` beat.
        let mut inherited = churten_playbook::Inherited::default();
        inherited.vars = parameters;
        let with_only_file = churten_playbook::Task { args: map! { "file" => file }, ..written.clone() };
        let task = self.load_task(&Arc::new(with_only_file), &outer.with(&inherited), is_handler)?;
        if is_static {
            nodes.extend_from_slice(&self.nested(|loader| loader.import_tasks(&task))?);
        } else {
            nodes.push(Node::Task(task));
        }
        Ok(())
    }
}
