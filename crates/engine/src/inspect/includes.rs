//! Finds the looped includes whose hosts will go through together, where Ansible takes them in turn.

use churten_playbook::Loop;
use churten_value::{Map, Value};

use super::foresight::Foresight;
use super::survey::{Concern, Surveyor};
use super::tour::{Stop, Tour};
use crate::schedule::caution_in;

impl Surveyor<'_> {
    pub fn looped_include(&mut self, stop: &Stop, tour: &Tour) {
        let task = &stop.task;
        let Some(Loop::List(source) | Loop::With { terms: source, .. }) = &task.written.source else { return };
        if !task.is_include() || source.is_plain() || tour.hosts.len() == 1 {
            return;
        }
        let view = |host| Foresight::new(&tour.stage, Some(host), Some(&task.place), &stop.items, &tour.set).ok();
        let items: Option<Vec<Vec<Map>>> = tour.hosts.iter().map(|host| view(host)?.items(task)).collect();
        let items = items.filter(|items| !items.is_empty());
        let merging = |view: Foresight| {
            let set = view.templar().variable("churten_merge_includes").ok().flatten();
            set.unwrap_or_else(|| self.run.config.get("CHURTEN_MERGE_INCLUDES")).to_flag()
        };
        let settings: Vec<Option<bool>> = tour.views(task, &stop.items).map(merging).collect();
        let is_lifted = settings.iter().all(|setting| *setting == Some(true));
        let is_cautious = |inclusion| {
            caution_in(inclusion, &tour.stage, &stop.items).is_some_and(|caution| !(caution.liftable && is_lifted))
        };
        let is_unknown = stop.is_open_ended && !is_lifted;
        if settings.contains(&Some(false)) || is_unknown || stop.included.iter().any(|inclusion| is_cautious(inclusion))
        {
            return;
        }
        let message = match &items {
            None => "If hosts have different items, they go through this include together. Ansible takes them in turn.",
            Some(items) => {
                let looping = || tour.hosts.iter().zip(items).filter(|(_, own)| !own.is_empty());
                let is_named =
                    |name: Value, own: &[Map]| own.iter().flat_map(|item| item.values()).all(|item| *item == name);
                let are_own_names = looping().all(|(host, own)| is_named((&host.name).into(), own));
                if looping().zip(looping().skip(1)).all(|((_, one), (_, next))| one == next)
                    || are_own_names && !is_lifted
                {
                    return;
                }
                "Hosts have different items, and go through this include together. Ansible takes them in turn."
            }
        };
        self.find(
            Concern::Difference,
            task.origin(),
            message.into(),
            Some("For Ansible's order, set churten_merge_includes to false."),
        );
    }
}
