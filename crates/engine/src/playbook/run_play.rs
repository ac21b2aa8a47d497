//! Runs one play: it finds its hosts, parts them into `serial` batches, and hands each batch to the strategy.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use churten_events::Event;
use churten_playbook::{Keyword, as_items};
use churten_value::{Notice, Result, Value};

use super::implicit_tasks::whole_plan;
use super::loaded_play::LoadedPlay;
use super::play_details::PlayDetails;
use super::vars_prompt;
use crate::executor::Executor;
use crate::host::{Host, HostState};
use crate::keywords::to_number;
use crate::strategy::{BatchEnd, BatchRules, Strategy, run_batch};
use crate::vars::{PlayContext, Scope, Viewpoint};

/// Ansible's exit statuses.
const HOSTS_FAILED: u8 = 2;
const HOSTS_UNREACHABLE: u8 = 4;

pub(super) struct PlayEnd {
    /// `None` if no host matched.
    pub exit_status: Option<u8>,
    pub ends_playbook: bool,
}

pub(super) fn run_play(loaded: &LoadedPlay, executor: &dyn Executor) -> Result<PlayEnd> {
    let play = &loaded.play;
    vars_prompt::ask_all(play, executor.journal())?;
    let patterns = loaded.patterns()?;
    let hosts: Vec<Arc<Host>> = loaded.host_names(&patterns)?.iter().map(|name| play.hosts.named(name)).collect();
    let rules = batch_rules(loaded)?;
    if let Some(journal) = executor.journal() {
        journal.begin_play(play, &hosts)?;
    }
    if hosts.is_empty() {
        announce(loaded, &patterns, rules.strategy, &[]);
        play.run.emit(&Event::NoHostsMatched);
    }
    warn_of_reserved_names(loaded, hosts.first());
    let failed_earlier = play.hosts.failed.lock().clone();
    for host in &hosts {
        host.progress.lock().begin_play(failed_earlier.contains(&host.name));
    }
    play.play_hosts.lock().begin_play(failed_earlier);
    let mut play_end = PlayEnd { exit_status: None, ends_playbook: false };
    for batch in serial_batches(loaded, &hosts)? {
        play.play_hosts.lock().begin_batch(&hosts, batch);
        *play.role_exports.write() = loaded.role_exports.clone();
        announce(loaded, &patterns, rules.strategy, batch);
        let count_lost = || batch.iter().filter(|host| play.hosts.is_lost(host)).count();
        let lost_before = count_lost();
        let batch_end = run_batch(play, batch, &whole_plan(loaded)?, rules, executor)?;
        play.run.python.close_connections_of_play();
        let failed = batch.iter().filter(|host| host.state().has_failed()).map(|host| host.name.clone());
        play.hosts.failed.lock().extend(failed);
        let is_aborted = batch_end == BatchEnd::Abort;
        play_end.exit_status = Some(if is_aborted { HOSTS_FAILED } else { exit_status(play) });
        play_end.ends_playbook = is_aborted || count_lost().saturating_sub(lost_before) == batch.len();
        if play_end.ends_playbook || batch_end == BatchEnd::NextPlay || play.run.stop.is_raised() {
            break;
        }
    }
    Ok(play_end)
}

/// One host's variables stand for those of all. If they cannot be read, its first task says why.
fn warn_of_reserved_names(loaded: &LoadedPlay, host: Option<&Arc<Host>>) {
    let run = &loaded.play.run;
    run.warn_of_reserved_tags(&loaded.play.written.keywords.tags);
    if let Ok(scope) = Scope::new(&loaded.play, Viewpoint { host, ..Viewpoint::default() }) {
        run.warn_of_reserved_variables(scope.defined_names());
    }
}

fn batch_rules(loaded: &LoadedPlay) -> Result<BatchRules<'_>> {
    let written = &loaded.play.written;
    let strategy = loaded.strategy()?;
    let mut max_fail_percentage = None;
    if let Some(most) = loaded.keyword("max_fail_percentage", written.max_fail_percentage.as_ref())? {
        max_fail_percentage = Some(to_number("max_fail_percentage", &most.to_string().trim_end_matches('%').into())?);
        if !strategy.is_lockstep() {
            let message = "Using max_fail_percentage with the free strategy is not supported.";
            loaded.play.run.notice(Notice::warning(message).at(&written.origin));
        }
    }
    Ok(BatchRules { strategy, max_fail_percentage, handlers: &loaded.handlers })
}

fn announce(loaded: &LoadedPlay, patterns: &[String], strategy: Strategy, hosts: &[Arc<Host>]) {
    let run = &loaded.play.run;
    let name = loaded.play.name.read().to_string();
    let id = run.new_id();
    loaded.play.batch_id.store(id, Ordering::Relaxed);
    run.emit(&Event::PlayStart(&churten_events::Play {
        id,
        name,
        pattern: patterns.join(","),
        origin: loaded.play.written.origin.clone(),
        check_mode: loaded.context.literal_flag(Keyword::CheckMode).unwrap_or(run.options.check),
        lockstep: strategy.is_lockstep(),
        hosts: hosts.iter().map(|host| host.name.clone()).collect(),
        details: Arc::new(PlayDetails::of(loaded)),
    }));
}

/// The last size in `serial` holds for all the later batches.
fn serial_batches<'h>(loaded: &LoadedPlay, hosts: &'h [Arc<Host>]) -> Result<Vec<&'h [Arc<Host>]>> {
    let serial = loaded.keyword("serial", loaded.play.written.serial.as_ref())?.unwrap_or_default();
    let sizes = as_items(&serial).iter().map(|size| batch_size(size, hosts.len())).collect::<Result<Vec<_>>>()?;
    let mut batches = Vec::new();
    let mut rest = hosts;
    while !rest.is_empty() {
        let size = sizes.get(batches.len()).or(sizes.last()).map_or(rest.len(), |size| rest.len().min(*size));
        batches.push(&rest[..size]);
        rest = &rest[size..];
    }
    Ok(batches)
}

fn batch_size(written: &Value, host_count: usize) -> Result<usize> {
    let size = match written.as_str().and_then(|text| text.strip_suffix('%')) {
        Some(percent) => ((to_number("serial", &percent.into())? / 100.0 * host_count as f64) as usize).max(1),
        None => to_number("serial", written)? as usize,
    };
    Ok(if size == 0 { host_count } else { size })
}

fn exit_status(play: &PlayContext) -> u8 {
    let of_host = |host: &Arc<Host>| match host.state() {
        HostState::Unreachable => HOSTS_UNREACHABLE,
        state if state.has_failed() => HOSTS_FAILED,
        _ => 0,
    };
    play.hosts.all().iter().map(of_host).max().unwrap_or(0)
}
