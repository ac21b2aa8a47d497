//! The services that every part of a run shares.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use churten_builtins::Runtime;
use churten_config::{Config, settings};
use churten_events::{Event, Sink};
use churten_inventory::{FactCache, Inventory};
use churten_playbook::Project;
use churten_python::Python;
use churten_value::{Map, Notice, Result, Str};
use churten_vault::Loader;
use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock};

use super::disturbances::Disturbances;
use super::options::{Console, Options};
use super::stop_signal::StopSignal;
use super::workers::Workers;

pub(crate) struct RunContext {
    pub config: Arc<Config>,
    pub options: Options,
    pub loader: Arc<Loader>,
    pub runtime: Arc<Runtime>,
    pub python: Arc<Python>,
    pub project: Project,
    pub inventory: RwLock<Inventory>,
    pub fact_cache: Option<FactCache>,
    pub sink: Arc<dyn Sink>,
    pub console: Arc<dyn Console>,
    pub workers: Workers,
    pub stop: StopSignal,
    pub progress: RunProgress,
}

/// What a run remembers from one play to the next, apart from its hosts.
pub(crate) struct RunProgress {
    /// What `set_stats` has kept.
    pub custom_stats: Mutex<Map>,
    /// The task that the run has yet to start at.
    pub start_at_task: Mutex<Option<String>>,
    /// Whether `--step` still asks before each task.
    pub is_stepping: AtomicBool,
    /// Whether `--confirm` still asks before each change.
    pub is_confirming: AtomicBool,
    /// Whether the user has been told of an include that was merged.
    pub has_announced_merge: AtomicBool,
    /// Whether the user has been told of an include that could be merged.
    pub has_announced_turns: AtomicBool,
    /// Held while the debugger or `--confirm` has the terminal.
    pub terminal_turn: Mutex<()>,
    /// By title, the handlers that were notified and did not run, with their hosts.
    pub lost_handlers: Mutex<IndexMap<String, Vec<Str>>>,
    /// For `order: shuffle`, which a resumed run must repeat.
    pub host_order: Mutex<fastrand::Rng>,
    pub disturbances: Disturbances,
    next_id: AtomicU64,
}

impl RunProgress {
    pub fn new(options: &Options) -> Self {
        Self {
            custom_stats: Mutex::default(),
            start_at_task: Mutex::new(options.start_at_task.clone()),
            is_stepping: AtomicBool::new(options.step),
            is_confirming: AtomicBool::new(options.confirm),
            has_announced_merge: AtomicBool::new(false),
            has_announced_turns: AtomicBool::new(false),
            terminal_turn: Mutex::default(),
            lost_handlers: Mutex::default(),
            host_order: Mutex::default(),
            disturbances: Disturbances::default(),
            next_id: AtomicU64::new(1),
        }
    }
}

impl RunContext {
    /// A number that nothing else in the run has.
    pub fn new_id(&self) -> u64 {
        self.progress.next_id.fetch_add(1, Ordering::Relaxed)
    }

    pub fn emit(&self, event: &Event<'_>) {
        self.sink.emit(event);
    }

    pub fn notice(&self, notice: Notice) {
        self.emit(&Event::Notice(&notice));
    }

    /// A line for standard output, from `verbosity` up.
    pub fn say(&self, verbosity: u8, text: impl FnOnce() -> String) {
        if verbosity <= self.options.verbosity {
            self.emit(&Event::Message { verbosity, host: None, text: &text() });
        }
    }

    /// Waits, unless the run stops first.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        self.sink.flush();
        self.stop.sleep(duration)
    }

    pub fn forks(&self) -> usize {
        let forks = self.config.int(settings::DEFAULT_FORKS).and_then(|forks| usize::try_from(forks).ok());
        forks.unwrap_or(1).max(1)
    }

    pub fn merges_hashes(&self) -> bool {
        self.config.text(settings::DEFAULT_HASH_BEHAVIOUR) == Some("merge")
    }

    /// Lays `high` over `low`, as `hash_behaviour` says.
    pub fn combine(&self, low: &mut Map, high: &Map) {
        if self.merges_hashes() {
            *low = churten_builtins::combine(low, high, true);
        } else {
            low.update(high);
        }
    }

    /// What `--tags` asks for.
    pub fn wanted_tags(&self) -> Vec<String> {
        let tags = self.config.list(settings::TAGS_RUN);
        if tags.is_empty() { vec!["all".into()] } else { tags }
    }
}
