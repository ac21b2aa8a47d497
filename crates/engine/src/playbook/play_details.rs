//! What callbacks in Python may ask of a play: its keywords, its roles, its tasks and its variables.

use std::sync::Arc;

use churten_events::Outline;
use churten_playbook::{Step, as_items};
use churten_value::{Map, Result, map};

use super::loaded_play::{LoadedPlay, LoadedSteps};
use crate::inherit::{RoleExports, RoleInstance, TaskContext};
use crate::plan::{HandlerGroup, Node, Nodes, Task};
use crate::render::inherited_keywords;
use crate::strategy::describe_unreached;
use crate::vars::{PlayContext, Scope, Viewpoint};

pub(super) struct PlayDetails {
    play: Arc<PlayContext>,
    steps: [LoadedSteps; 3],
    handlers: Vec<HandlerGroup>,
    role_exports: Arc<RoleExports>,
}

impl PlayDetails {
    pub fn of(loaded: &LoadedPlay) -> Self {
        Self {
            play: loaded.play.clone(),
            steps: loaded.steps.clone(),
            handlers: loaded.handlers.clone(),
            role_exports: loaded.role_exports.clone(),
        }
    }

    /// As in Ansible, each run of tasks between two blocks is a block itself.
    fn blocks(&self, steps: &LoadedSteps) -> Vec<Outline> {
        let mut blocks = Vec::new();
        for run in steps.chunk_by(|a, b| matches!((&a.0, &b.0), (Step::Task(_), Step::Task(_)))) {
            let entries = run.iter().filter_map(|(step, nodes)| self.entry(step, nodes));
            if matches!(run, [(Step::Block(_), _)]) {
                blocks.extend(entries);
            } else {
                blocks.push(block_of(entries.collect()));
            }
        }
        blocks
    }

    /// The tasks that an import brings are a block.
    fn entry(&self, step: &Step, nodes: &Nodes) -> Option<Outline> {
        match (step, &nodes[..]) {
            (Step::Block(_), [node]) => self.outline(node),
            (Step::Task(written), [Node::Task(task)]) if Arc::ptr_eq(written, &task.written) => Some(self.task(task)),
            (_, []) => None,
            (_, imported) => Some(block_of(self.outlines(imported))),
        }
    }

    fn outlines(&self, nodes: &[Node]) -> Vec<Outline> {
        nodes.iter().filter_map(|node| self.outline(node)).collect()
    }

    fn outline(&self, node: &Node) -> Option<Outline> {
        match node {
            Node::Task(task) => match &task.looped_block {
                Some(block) => self.outline(block.nodes.first()?),
                None => Some(self.task(task)),
            },
            Node::Block(block) => Some(Outline::Block {
                body: self.outlines(&block.body),
                rescue: self.outlines(&block.rescue),
                always: self.outlines(&block.always),
            }),
            Node::Role(_, nodes) => Some(block_of(self.outlines(nodes))),
            Node::GatherFacts(_) | Node::FlushHandlers | Node::Noop => None,
        }
    }

    fn task(&self, task: &Arc<Task>) -> Outline {
        Outline::Task(Arc::new(describe_unreached(&self.play, task)))
    }
}

fn block_of(body: Vec<Outline>) -> Outline {
    Outline::Block { body, rescue: Vec::new(), always: Vec::new() }
}

impl churten_events::PlayDetails for PlayDetails {
    fn keywords(&self) -> Map {
        let written = &self.play.written;
        let mut keywords = inherited_keywords(&self.play.run, &TaskContext::default().with_outer(&written.keywords));
        keywords.update(&map! {
            "fact_path" => written.fact_path.clone(),
            "force_handlers" => written.force_handlers.clone(),
            "gather_facts" => written.gather_facts.clone(),
            "gather_subset" => written.gather_subset.clone(),
            "gather_timeout" => written.gather_timeout.clone(),
            "max_fail_percentage" => written.max_fail_percentage.clone(),
            "order" => written.order.clone(),
            "serial" => written.serial.as_ref().map(as_items),
            "strategy" => written.strategy.clone(),
            "vars" => self.play.vars.read().clone(),
        });
        keywords
    }

    fn sections(&self) -> Vec<(&'static str, Vec<Outline>)> {
        let [pre_tasks, tasks, post_tasks] = &self.steps;
        let handlers = self.handlers.iter().map(|group| block_of(group.iter().map(|task| self.task(task)).collect()));
        vec![
            ("pre_tasks", self.blocks(pre_tasks)),
            ("tasks", self.blocks(tasks)),
            ("post_tasks", self.blocks(post_tasks)),
            ("handlers", handlers.collect()),
        ]
    }

    fn roles(&self) -> Vec<Map> {
        let describe = |instance: &Arc<RoleInstance>| {
            let location = &instance.role.location;
            let mut vars = instance.vars.clone();
            vars.update(&instance.params);
            map! {
                "name" => &location.name, "collection" => location.collection.clone(), "path" => location.path.as_path(),
                "params" => instance.params.clone(), "defaults" => instance.defaults.clone(), "vars" => vars,
            }
        };
        self.role_exports.roles.iter().map(describe).collect()
    }

    fn variables(&self, host: Option<&str>) -> Result<Map> {
        let host = host.map(|name| self.play.hosts.named(name));
        Scope::new(&self.play, Viewpoint { host: host.as_ref(), ..Viewpoint::default() })?.all_variables()
    }
}
