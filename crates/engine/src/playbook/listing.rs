//! What `--list-hosts`, `--list-tasks` and `--list-tags` show.

use std::collections::BTreeSet;

use churten_value::{Result, Value};

use super::loaded_play::LoadedPlay;
use super::loaded_playbook::Playbook;
use crate::load::{select_by_tags, tags_of};
use crate::plan::{Node, Task};

#[derive(Clone, Copy, Default)]
pub struct Listing {
    pub hosts: bool,
    pub tasks: bool,
    pub tags: bool,
}

impl Playbook {
    /// With nothing to list, it still checks each play's own keywords.
    pub fn list(&self, listing: Listing) -> Result<String> {
        let mut text = format!("\nplaybook: {}\n", self.path.display());
        for (index, loaded) in self.plays.iter().enumerate() {
            for prompt in &loaded.play.written.vars_prompt {
                loaded.play.vars.write().insert(&prompt.name, prompt.default.clone());
            }
            let patterns = loaded.patterns()?;
            loaded.strategy()?;
            if listing.hosts || listing.tasks || listing.tags {
                text += &list_play(loaded, index + 1, &patterns, listing)?;
            }
        }
        Ok(text)
    }
}

fn list_play(loaded: &LoadedPlay, number: usize, patterns: &[String], listing: Listing) -> Result<String> {
    let joined = |tags: &BTreeSet<String>, separator| tags.iter().cloned().collect::<Vec<_>>().join(separator);
    let loader = loaded.loader();
    let mut all_tags = tags_of(&loaded.context, &loader)?;
    let name = loaded.play.name.read().clone();
    let mut text = format!("\n  play #{number} ({}): {name}\tTAGS: [{}]\n", patterns.join(","), joined(&all_tags, ","));
    if listing.hosts {
        let hosts = loaded.host_names(patterns)?;
        text += &format!("    pattern: {}\n    hosts ({}):\n", Value::from(patterns.to_vec()), hosts.len());
        text.extend(hosts.iter().map(|host| format!("      {host}\n")));
    }
    if listing.tasks {
        text += "    tasks:\n";
    }
    for task in main_tasks(&select_by_tags(&loaded.sections.concat(), &loader)?) {
        let tags = tags_of(&task.context, &loader)?;
        if listing.tasks {
            let name = if task.written.name.is_some() { task.written_title() } else { task.written.action.to_string() };
            text += &format!("      {name}\tTAGS: [{}]\n", joined(&tags, ", "));
        }
        all_tags.extend(tags);
    }
    if listing.tags {
        text += &format!("      TASK TAGS: [{}]\n", joined(&all_tags, ", "));
    }
    Ok(text)
}

/// Ansible lists nothing from a `rescue` or an `always`.
fn main_tasks(nodes: &[Node]) -> Vec<&Task> {
    fn below(node: &Node) -> Vec<&Task> {
        match node {
            Node::Task(task) => {
                task.looped_block.as_ref().map_or_else(|| vec![&**task], |block| main_tasks(&block.nodes))
            }
            Node::Block(block) => main_tasks(&block.body),
            Node::Role(_, nodes) => main_tasks(nodes),
            _ => Vec::new(),
        }
    }
    nodes.iter().flat_map(below).collect()
}
