//! Finds the looped includes whose hosts will go through together, where Ansible takes them in turn.

use churten_config::settings;
use churten_playbook::Loop;
use churten_value::{Map, Value};

use super::checker::Checker;
use super::reachability::{Reachability, ReachableTask};
use super::report::Concern;
use super::static_scope::StaticScope;
use crate::strategy::find_merge_blocker;

impl Checker<'_> {
    pub fn looped_include(&mut self, reachable: &ReachableTask, reachability: &Reachability) {
        let task = &reachable.task;
        let Some(Loop::List(source) | Loop::With { terms: source, .. }) = &task.written.source else { return };
        if !task.is_include() || task.is_block() || source.is_plain() || reachability.hosts.len() == 1 {
            return;
        }
        let view = |host| {
            StaticScope::new(&reachability.play, Some(host), Some(&task.context), &reachable.items, &reachability.set)
                .ok()
        };
        let items: Option<Vec<Vec<Map>>> = reachability.hosts.iter().map(|host| view(host)?.items(task)).collect();
        let items = items.filter(|items| !items.is_empty());
        let merging = |view: StaticScope| {
            let set = view.templar().variable("churten_merge_includes").ok().flatten();
            set.unwrap_or_else(|| self.run.config.get(settings::CHURTEN_MERGE_INCLUDES)).to_flag()
        };
        let settings: Vec<Option<bool>> = reachability.views(task, &reachable.items).map(merging).collect();
        let is_lifted = settings.iter().all(|setting| *setting == Some(true));
        let is_blocked = |included| {
            find_merge_blocker(included, &reachability.play, &reachable.items)
                .is_some_and(|blocker| !(blocker.is_liftable && is_lifted))
        };
        let is_unknown = reachable.is_open_ended && !is_lifted;
        if settings.contains(&Some(false))
            || is_unknown
            || reachable.included.iter().any(|included| is_blocked(included))
        {
            return;
        }
        let message = match &items {
            None => "If hosts have different items, they go through this include together. Ansible takes them in turn.",
            Some(items) => {
                let looping = || reachability.hosts.iter().zip(items).filter(|(_, own)| !own.is_empty());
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
