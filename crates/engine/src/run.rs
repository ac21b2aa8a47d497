//! What lasts for a whole run: the settings, the project, the hosts and the links to them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use churten_builtins::Runtime;
use churten_config::Config;
use churten_events::{Event, Sink};
use churten_inventory::{FactCache, Inventory};
use churten_playbook::Project;
use churten_python::Python;
use churten_transport::Links;
use churten_value::{Error, Map, Notice, Result, Str};
use churten_vault::Loader;
use parking_lot::{Condvar, Mutex, RwLock};

use crate::host::Host;
use crate::pool::Pool;

/// The person at the controller.
pub trait Console: Send + Sync {
    fn is_interactive(&self) -> bool;

    /// Shows a prompt and reads a line. `None` at the end of input, or once `limit` has passed.
    fn ask(&self, prompt: &str, private: bool, limit: Option<Duration>) -> Result<Option<String>>;
}

/// What the command line says that is no setting.
#[derive(Default)]
pub struct Options {
    pub extra_vars: Map,
    pub verbosity: u8,
    pub check: bool,
    pub step: bool,
    pub flush_cache: bool,
    /// Whether commands' output is passed on while they run.
    pub live: bool,
    pub start_at_task: Option<String>,
    pub connection_password: Option<String>,
    pub become_password: Option<String>,
}

pub struct Setup {
    pub config: Arc<Config>,
    pub loader: Arc<Loader>,
    pub runtime: Arc<Runtime>,
    pub python: Arc<Python>,
    pub inventory: Inventory,
    pub links: Links,
    pub sink: Arc<dyn Sink>,
    pub console: Arc<dyn Console>,
    pub options: Options,
}

/// The settings that every task reads.
pub(crate) struct Defaults {
    pub forks: usize,
    pub loop_window: usize,
    pub merge_hashes: bool,
    pub inject_facts: bool,
    pub any_errors_fatal: bool,
    pub no_log: bool,
    pub diff: bool,
    pub timeout: i64,
    pub native_modules: bool,
    pub python_modules: Vec<String>,
}

pub struct Run {
    pub(crate) config: Arc<Config>,
    pub(crate) defaults: Defaults,
    pub(crate) options: Options,
    pub(crate) loader: Arc<Loader>,
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) python: Arc<Python>,
    /// The hosts that cannot run our agent, each with the reason.
    pub(crate) agentless: RwLock<HashMap<crate::task::Route, String>>,
    pub(crate) project: Project,
    pub(crate) inventory: RwLock<Inventory>,
    pub(crate) fact_cache: Option<FactCache>,
    pub(crate) links: Links,
    pub(crate) sink: Arc<dyn Sink>,
    pub(crate) console: Arc<dyn Console>,
    pub(crate) pool: Pool,
    /// What `set_stats` has kept.
    pub(crate) custom_stats: Mutex<Map>,
    /// The task that the run has yet to start at.
    pub(crate) start_at: Mutex<Option<String>>,
    pub(crate) stepping: AtomicBool,
    pub(crate) merge_announced: AtomicBool,
    pub(crate) turns_announced: AtomicBool,
    hosts: RwLock<HashMap<Str, Arc<Host>>>,
    next_id: AtomicU64,
    interrupted: AtomicBool,
    /// An error that ends the run, found while tasks were running.
    fatal: Mutex<Option<Error>>,
    stopping: AtomicBool,
    stopped: Condvar,
}

impl Run {
    pub fn new(setup: Setup) -> Result<Arc<Self>> {
        let Setup { config, loader, runtime, python, inventory, links, sink, console, options } = setup;
        let count = |name| config.int(name).and_then(|count| usize::try_from(count).ok()).unwrap_or(1).max(1);
        let defaults = Defaults {
            forks: count("DEFAULT_FORKS"),
            loop_window: count("CHURTEN_LOOP_WINDOW"),
            merge_hashes: config.text("DEFAULT_HASH_BEHAVIOUR") == Some("merge"),
            inject_facts: config.flag("INJECT_FACTS_AS_VARS"),
            native_modules: config.flag("CHURTEN_NATIVE_MODULES"),
            python_modules: config.list("CHURTEN_PYTHON_MODULES"),
            any_errors_fatal: config.flag("ANY_ERRORS_FATAL"),
            no_log: config.flag("DEFAULT_NO_LOG"),
            diff: config.flag("DIFF_ALWAYS"),
            timeout: config.int("TASK_TIMEOUT").unwrap_or(0),
        };
        let hearer = sink.clone();
        let notices = Arc::new(move |notice: Notice| hearer.emit(&Event::Notice(&notice)));
        Ok(Arc::new(Self {
            project: Project::new(config.clone(), loader.clone(), notices, python.clone()),
            agentless: RwLock::default(),
            fact_cache: inventory.fact_cache()?,
            inventory: RwLock::new(inventory),
            pool: Pool::default(),
            custom_stats: Mutex::default(),
            start_at: Mutex::new(options.start_at_task.clone()),
            stepping: AtomicBool::new(options.step),
            merge_announced: AtomicBool::new(false),
            turns_announced: AtomicBool::new(false),
            hosts: RwLock::default(),
            next_id: AtomicU64::new(1),
            interrupted: AtomicBool::new(false),
            fatal: Mutex::default(),
            stopping: AtomicBool::new(false),
            stopped: Condvar::new(),
            config,
            defaults,
            options,
            loader,
            runtime,
            python,
            links,
            sink,
            console,
        }))
    }

    /// Starts nothing more, and ends the commands that are running. It may be called from any thread.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::SeqCst);
        self.stop(None);
        self.links.cancel();
        self.python.cancel();
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::SeqCst)
    }

    /// The task that `--start-at-task` named, if no play had it.
    pub fn missed_start(&self) -> Option<String> {
        self.start_at.lock().clone()
    }

    /// Ends every link.
    pub fn close(&self) {
        self.sink.flush();
        self.links.close();
        self.python.close();
    }

    /// Starts nothing more. What is running finishes.
    pub(crate) fn stop(&self, error: Option<Error>) {
        let mut fatal = self.fatal.lock();
        *fatal = fatal.take().or(error);
        self.stopping.store(true, Ordering::SeqCst);
        self.stopped.notify_all();
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    pub(crate) fn check_fatal(&self) -> Result<()> {
        self.fatal.lock().take().map_or(Ok(()), Err)
    }

    /// Waits, unless the run stops first.
    pub(crate) fn sleep(&self, duration: Duration) -> Result<()> {
        self.sink.flush();
        let deadline = Instant::now() + duration.min(Duration::from_secs(u32::MAX.into()));
        let mut guard = self.fatal.lock();
        while !self.is_stopping() {
            if self.stopped.wait_until(&mut guard, deadline).timed_out() {
                return Ok(());
            }
        }
        Err(Error::failed("The run was interrupted."))
    }

    pub(crate) fn id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    pub(crate) fn emit(&self, event: &Event<'_>) {
        self.sink.emit(event);
    }

    pub(crate) fn notice(&self, notice: Notice) {
        self.emit(&Event::Notice(&notice));
    }

    /// A line for standard output, from `verbosity` up.
    pub(crate) fn say(&self, verbosity: u8, text: impl FnOnce() -> String) {
        if verbosity <= self.options.verbosity {
            self.emit(&Event::Message { verbosity, host: None, text: &text() });
        }
    }

    /// The host of this name, which need not be in the inventory.
    pub(crate) fn host(&self, name: &str) -> Arc<Host> {
        if let Some(host) = self.hosts.read().get(name) {
            return host.clone();
        }
        self.hosts.write().entry(name.into()).or_insert_with_key(|name| Arc::new(Host::new(name.clone()))).clone()
    }

    /// Every host that has been in a play or been looked at.
    pub(crate) fn known_hosts(&self) -> Vec<Arc<Host>> {
        self.hosts.read().values().cloned().collect()
    }

    /// Lays `high` over `low`, as `hash_behaviour` says.
    pub(crate) fn combine(&self, low: &mut Map, high: &Map) {
        if self.defaults.merge_hashes {
            *low = churten_builtins::combine(low, high, true);
        } else {
            low.update(high);
        }
    }
}
