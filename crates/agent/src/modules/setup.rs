//! `setup`: runs the chosen collectors side by side, and keeps the facts that the filter lets through.
//!
//! Declined: ALT, Slackware, Source Mage, OpenWrt, Mandriva, UnionTech, Deepin, Clear Linux, Cumulus and CoreOS;
//! s390 hardware.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use churten_value::{Map, glob, map};

use crate::facts::{self, COLLECTORS, Collector, Machine};
use crate::module_utils::{Context, ModuleCall, ModuleResult, arguments, default, fail, optional, text};
use crate::mutex::lock;

/// Enough for the few collectors that wait for a program or a name server. The others take less time than a thread's start.
const THREADS: usize = 4;

arguments! {
    struct Args {
        gather_subset: Vec<String> = default("all"),
        gather_timeout: i64 = default(10),
        filter: Vec<String> = optional(),
        fact_path: PathBuf = default("/etc/ansible/facts.d"),
    }
}

pub(super) fn run(call: &ModuleCall<'_>) -> ModuleResult {
    let mut args: Args = call.arguments()?;
    if args.gather_subset.is_empty() {
        args.gather_subset.push("all".into());
    }
    let mut machine = Machine::of(call);
    if args.gather_timeout > 0 {
        machine.patience = Duration::from_secs(args.gather_timeout.unsigned_abs());
    }
    machine.interpreter = facts::find_interpreter(call);
    let machine = Arc::new(machine);

    let started = start(choose(&args.gather_subset)?, &machine)?;
    let mut gathered = Map::new();
    for (collector, receiver) in started {
        let facts = if collector.name == facts::LOCAL {
            facts::local::gather(call, &args.fact_path)?
        } else {
            wait(call, collector, &receiver)?
        };
        let full_name = |name: &str| format!("{}{}", collector.prefix, name.replace('-', "_"));
        gathered.update(&facts.iter().map(|(name, value)| (full_name(&name.to_text()), value)).collect());
    }
    machine.take_warnings().into_iter().for_each(|warning| call.warn(warning));
    gathered.update(&map! { "gather_subset" => args.gather_subset, "module_setup" => true });

    let mut kept: Vec<_> = gathered.iter().filter(|(name, _)| is_wanted(&args.filter, &name.to_text())).collect();
    kept.sort_by(|one, other| one.0.key_order(other.0));
    let mut kept: Map = kept.into_iter().collect();
    if facts::is_interpreter_automatic(call)
        && let Some(path) = &machine.interpreter
    {
        kept.insert("discovered_interpreter_python", text(path));
    }
    Ok(map! { "ansible_facts" => kept })
}

/// Gives each collector with the place where its facts will arrive.
fn start(
    collectors: Vec<&'static Collector>,
    machine: &Arc<Machine>,
) -> ModuleResult<Vec<(&'static Collector, mpsc::Receiver<ModuleResult>)>> {
    let (mut waiting, mut started) = (VecDeque::new(), Vec::new());
    for collector in collectors {
        let (sender, receiver) = mpsc::channel();
        waiting.push_back((collector, sender));
        started.push((collector, receiver));
    }
    let waiting = Arc::new(Mutex::new(waiting));
    for _ in 0..THREADS {
        let (waiting, machine) = (waiting.clone(), machine.clone());
        let collect = move || {
            for (collector, sender) in std::iter::from_fn(|| lock(&waiting).pop_front()) {
                let _ = sender.send((collector.collect)(&machine));
            }
        };
        std::thread::Builder::new().spawn(collect).context(|| "Could not start gathering facts".into())?;
    }
    Ok(started)
}

fn wait(call: &ModuleCall<'_>, collector: &Collector, receiver: &mpsc::Receiver<ModuleResult>) -> ModuleResult {
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Ok(outcome) => return outcome,
            Err(mpsc::RecvTimeoutError::Timeout) => call.check()?,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                return Err(fail(format!("Gathering the '{}' facts failed.", collector.name)));
            }
        }
    }
}

fn is_wanted(filter: &[String], name: &str) -> bool {
    let matches = |pattern: &String| {
        let is_full = ["ansible_", "facter", "ohai"].iter().any(|prefix| pattern.starts_with(prefix));
        pattern.is_empty()
            || glob::matches(pattern, name)
            || !is_full && name.strip_prefix("ansible_").is_some_and(|short| glob::matches(pattern, short))
    };
    filter.is_empty() || filter.iter().any(matches)
}

/// Subsets are sets of names, and a collector runs if any of its names is left. So `!mounts` leaves `hardware` on,
/// and `!min` alone leaves on those minimal collectors that `all` also selects by an alias.
fn choose(subsets: &[String]) -> ModuleResult<Vec<&'static Collector>> {
    let names = |collector: &'static Collector| [collector.name].into_iter().chain(collector.aliases.iter().copied());
    let all: BTreeSet<_> = COLLECTORS.iter().flat_map(names).collect();
    let minimal: BTreeSet<_> =
        COLLECTORS.iter().filter(|collector| collector.is_minimal).map(|collector| collector.name).collect();
    let mut wanted = minimal.clone();
    let mut unwanted = BTreeSet::new();
    let mut named = BTreeSet::new();
    for subset in subsets {
        match (subset.as_str(), subset.strip_prefix('!')) {
            ("min", _) => {}
            ("all", _) => wanted.extend(&all),
            (_, Some("min")) => unwanted.extend(&minimal),
            (_, Some("all")) => unwanted.extend(all.difference(&minimal)),
            (_, Some(name)) => {
                unwanted.extend(COLLECTORS.iter().filter(|known| known.name == name).flat_map(names).chain([name]))
            }
            (name, None) if all.contains(name) => {
                named.insert(name);
            }
            (name, None) => {
                let allowed = all.into_iter().collect::<Vec<_>>().join(", ");
                return Err(fail(format!(
                    "Bad subset '{name}' given to Ansible. gather_subset options allowed: all, {allowed}"
                )));
            }
        }
    }
    named.extend(wanted.difference(&unwanted));
    let is_named = |collector: &'static Collector| names(collector).any(|name| named.contains(name));
    let brought: BTreeSet<_> =
        COLLECTORS.iter().filter(|collector| is_named(collector)).flat_map(|collector| collector.brings).collect();
    Ok(COLLECTORS.iter().filter(|collector| is_named(collector) || brought.contains(&collector.name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(subsets: &str) -> Vec<&'static str> {
        let subsets: Vec<_> = subsets.split(',').map(String::from).collect();
        choose(&subsets).unwrap().iter().map(|collector| collector.name).collect()
    }

    #[test]
    fn subsets_bring_what_they_need() {
        assert_eq!(chosen("!all,!min,mounts"), ["platform", "hardware"]);
        assert_eq!(chosen("!all,!min,pkg_mgr"), ["distribution", "pkg_mgr"]);
        assert_eq!(chosen("!all"), chosen("!hardware"));
        assert!(chosen("all,!mounts").contains(&"hardware") && !chosen("all,!hardware").contains(&"hardware"));
    }
}
