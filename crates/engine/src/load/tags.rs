//! Narrows a plan to the tasks that `--tags`, `--skip-tags` and `--start-at-task` choose.

use std::collections::BTreeSet;
use std::sync::Arc;

use churten_config::settings;
use churten_playbook::as_items;
use churten_value::{Result, Value, glob};

use super::plan_loader::PlanLoader;
use crate::inherit::TaskContext;
use crate::plan::{Block, IncludedTasks, Node, Nodes, Task, tasks_in};

pub(crate) fn tags_of(context: &TaskContext, loader: &PlanLoader<'_>) -> Result<BTreeSet<String>> {
    Ok(rendered_tags(context, loader)?.iter().map(ToString::to_string).collect())
}

fn rendered_tags(context: &TaskContext, loader: &PlanLoader<'_>) -> Result<Vec<Value>> {
    let mut tags = Vec::new();
    for tag in &context.tags {
        let rendered = if tag.is_plain() { Some(tag.clone()) } else { loader.templar(context)?.render(tag)? };
        tags.extend(as_items(&rendered.unwrap_or_default()));
    }
    Ok(tags)
}

pub(crate) fn select_by_tags(nodes: &[Node], loader: &PlanLoader<'_>) -> Result<Nodes> {
    let wanted = loader.play.run.wanted_tags();
    let skipped = loader.play.run.config.list(settings::TAGS_SKIP);
    let mut keep = |task: &Task, _| {
        let tags = rendered_tags(&task.context, loader)?;
        Ok(if task.action.is_bare_include() {
            !is_skipped(&tags, &skipped)
        } else {
            is_chosen(&tags, &wanted, &skipped)
        })
    };
    retain(nodes, &mut keep, false, RepeatedBlocks::TaskByTask)
}

/// As in Ansible, `--tags 1` does not choose a tag that is the number 1. Unlike in Ansible, `--skip-tags 1` skips it.
fn is_chosen(tags: &[Value], wanted: &[String], skipped: &[String]) -> bool {
    let broadly = lists(wanted, "all") || lists(wanted, "tagged") && is_tagged(tags);
    let is_wanted = has(tags, "always") || broadly && !has(tags, "never") || names_any(wanted, tags);
    is_wanted && !is_skipped(tags, skipped)
}

fn is_skipped(tags: &[Value], skipped: &[String]) -> bool {
    if lists(skipped, "all") {
        return !has(tags, "always") || lists(skipped, "always");
    }
    names_any(skipped, tags)
        || tags.iter().any(|tag| lists(skipped, &tag.to_text()))
        || lists(skipped, "tagged") && is_tagged(tags)
}

fn has(tags: &[Value], name: &str) -> bool {
    tags.iter().any(|tag| tag.as_str() == Some(name))
}

fn is_tagged(tags: &[Value]) -> bool {
    tags.iter().any(|tag| tag.as_str() != Some("untagged"))
}

fn lists(choices: &[String], word: &str) -> bool {
    choices.iter().any(|choice| choice == word)
}

fn names_any(choices: &[String], tags: &[Value]) -> bool {
    choices.iter().any(|choice| has(tags, choice) || choice == "untagged" && tags.is_empty())
}

/// The plan from the first task of this name on, if it has one.
pub(crate) fn start_at(nodes: &[Node], pattern: &str) -> Result<Option<Nodes>> {
    let mut found = false;
    let mut keep = |task: &Task, in_rescue: bool| {
        let name = task.written.name.as_ref();
        let mut names = name.map(ToString::to_string).into_iter().chain([task.title(name)]);
        found = found || !in_rescue && names.any(|name| name == pattern || glob::matches(pattern, &name));
        Ok(found)
    };
    let nodes = retain(nodes, &mut keep, false, RepeatedBlocks::Whole)?;
    Ok(found.then_some(nodes))
}

/// How a block with a loop or retries is chosen. What is left out of it is left out of every item and attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RepeatedBlocks {
    TaskByTask,
    Whole,
}

fn retain(
    nodes: &[Node],
    keep: &mut dyn FnMut(&Task, bool) -> Result<bool>,
    in_rescue: bool,
    repeated: RepeatedBlocks,
) -> Result<Nodes> {
    let mut kept = Vec::with_capacity(nodes.len());
    for node in nodes {
        match node {
            Node::Task(task) if task.looped_block.is_some() && repeated == RepeatedBlocks::TaskByTask => {
                let Some(block) = &task.looped_block else { continue };
                let nodes = retain(&block.nodes, keep, in_rescue, repeated)?;
                if !tasks_in(&nodes).is_empty() {
                    let looped_block = Some(Arc::new(IncludedTasks { nodes, ..IncludedTasks::clone(block) }));
                    kept.push(Node::Task(Arc::new(Task { looped_block, ..task.duplicate() })));
                }
            }
            Node::Task(task) | Node::GatherFacts(task) if !keep(task, in_rescue)? => {}
            Node::Block(block) => match &block.retry {
                Some(task) if repeated == RepeatedBlocks::Whole => {
                    if keep(task, in_rescue)? {
                        kept.push(node.clone());
                    }
                }
                retry => kept.push(Node::Block(Arc::new(Block {
                    body: retain(&block.body, keep, in_rescue, repeated)?,
                    rescue: retain(&block.rescue, keep, true, repeated)?,
                    always: retain(&block.always, keep, in_rescue, repeated)?,
                    is_outermost: block.is_outermost,
                    retry: retry.clone(),
                }))),
            },
            Node::Role(role, nodes) => kept.push(Node::Role(role.clone(), retain(nodes, keep, in_rescue, repeated)?)),
            _ => kept.push(node.clone()),
        }
    }
    Ok(kept.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn special_tags() {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        for (tags, wanted, skipped, chosen) in [
            ("", "all", "", true),
            ("never", "all", "", false),
            ("never x", "x", "", true),
            ("always", "x", "", true),
            ("always", "all", "all", true),
            ("always", "all", "always", false),
            ("", "untagged", "", true),
            ("", "tagged", "", false),
            ("x", "all", "tagged", false),
            ("", "all", "untagged", false),
            ("1", "1", "", false),
            ("1", "all", "1", false),
            ("1", "tagged", "", true),
        ] {
            let own: Vec<_> =
                tags.split_whitespace().map(|tag| tag.parse::<i64>().map_or(tag.into(), Into::into)).collect();
            assert_eq!(super::is_chosen(&own, &words(wanted), &words(skipped)), chosen, "{tags}/{wanted}/{skipped}");
        }
    }
}
