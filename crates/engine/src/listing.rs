//! What `--list-hosts`, `--list-tasks` and `--list-tags` show.

use std::collections::BTreeSet;
use std::fmt::Write;

use churten_value::{Result, Value};

use crate::plan::{self, Binder, Items, Node, Task};
use crate::playbook::Playbook;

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
        let joined = |tags: &BTreeSet<String>, gap| tags.iter().cloned().collect::<Vec<_>>().join(gap);
        for (index, play) in self.plays.iter().enumerate() {
            for prompt in &play.stage.play.vars_prompt {
                play.stage.vars.write().insert(&prompt.name, prompt.default.clone());
            }
            let (patterns, binder) = (play.patterns()?, Binder::new(&play.stage, Items::default()));
            play.strategy()?;
            if !(listing.hosts || listing.tasks || listing.tags) {
                continue;
            }
            let mut all_tags = plan::tags_of(&play.place, &binder)?;
            let name = play.stage.name.read().clone();
            let _ = writeln!(
                text,
                "\n  play #{} ({}): {name}\tTAGS: [{}]",
                index + 1,
                patterns.join(","),
                joined(&all_tags, ",")
            );
            if listing.hosts {
                let hosts = play.hosts(&patterns)?;
                let _ = writeln!(text, "    pattern: {}\n    hosts ({}):", Value::from(patterns), hosts.len());
                text.extend(hosts.iter().map(|host| format!("      {host}\n")));
            }
            text.push_str(if listing.tasks { "    tasks:\n" } else { "" });
            let nodes = plan::select(&play.sections.concat(), &binder)?;
            for task in main_tasks(&nodes) {
                let tags = plan::tags_of(&task.place, &binder)?;
                if listing.tasks {
                    let name = task
                        .written
                        .name
                        .as_ref()
                        .map_or_else(|| task.written.action.to_string(), |name| task.title(Some(name)));
                    let _ = writeln!(text, "      {name}\tTAGS: [{}]", joined(&tags, ", "));
                }
                all_tags.extend(tags);
            }
            if listing.tags {
                let _ = writeln!(text, "      TASK TAGS: [{}]", joined(&all_tags, ", "));
            }
        }
        Ok(text)
    }
}

/// Ansible lists nothing from a `rescue` or an `always`.
fn main_tasks(nodes: &[Node]) -> Vec<&Task> {
    fn below(node: &Node) -> Vec<&Task> {
        match node {
            Node::Task(task) => vec![task],
            Node::Block(block) => main_tasks(&block.body),
            Node::Role(_, nodes) => main_tasks(nodes),
            _ => Vec::new(),
        }
    }
    nodes.iter().flat_map(below).collect()
}
