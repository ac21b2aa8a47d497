//! A run as its caller sees it: what it is made from, and how it is interrupted and ended.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use churten_builtins::Runtime;
use churten_config::Config;
use churten_events::{Event, Sink};
use churten_inventory::Inventory;
use churten_playbook::{Play, Project};
use churten_python::Python;
use churten_transport::Links;
use churten_value::{Notice, Result, Str};
use churten_vault::Loader;
use parking_lot::RwLock;

use crate::connection::Connections;
use crate::context::{Console, Options, RunContext, RunProgress, StopSignal, Workers, list_hosts};
use crate::host::Hosts;
use crate::journal::Journal;
use crate::vars::PlayContext;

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

pub struct Run {
    pub(crate) context: Arc<RunContext>,
    pub(crate) hosts: Arc<Hosts>,
    pub(crate) connections: Connections,
    pub(crate) journal: Option<Journal>,
    is_interrupted: AtomicBool,
}

impl Run {
    pub fn new(setup: Setup) -> Result<Arc<Self>> {
        let Setup { config, loader, runtime, python, inventory, links, sink, console, options } = setup;
        let notice_sink = sink.clone();
        let notices = Arc::new(move |notice: Notice| notice_sink.emit(&Event::Notice(&notice)));
        let context = RunContext {
            project: Project::new(config.clone(), loader.clone(), notices, python.clone()),
            fact_cache: inventory.fact_cache()?,
            inventory: RwLock::new(inventory),
            workers: Workers::default(),
            stop: StopSignal::default(),
            progress: RunProgress::new(&options),
            config,
            options,
            loader,
            runtime,
            python,
            sink,
            console,
        };
        let journal = context.options.journal.as_ref().map(|options| Journal::open(options, &context)).transpose()?;
        Ok(Arc::new(Self {
            journal,
            context: Arc::new(context),
            hosts: Arc::default(),
            connections: Connections::new(links),
            is_interrupted: AtomicBool::new(false),
        }))
    }

    /// Starts nothing more, and ends the commands that are running. It may be called from any thread.
    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Ordering::SeqCst);
        self.context.stop.raise(None);
        self.connections.links.cancel();
        self.context.python.cancel();
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }

    /// The task that `--start-at-task` named, if no play had it.
    pub fn missed_start(&self) -> Option<String> {
        self.context.progress.start_at_task.lock().clone()
    }

    /// Names the handlers that did not run, and closes the journal. `has_passed` says that nothing is left to resume.
    pub fn conclude(&self, has_passed: bool) -> Result<()> {
        let context = &self.context;
        for (title, hosts) in std::mem::take(&mut *context.progress.lost_handlers.lock()) {
            let hosts = list_hosts(hosts.iter().map(Str::as_str));
            context.notice(Notice::warning(format!("The handler '{title}' was notified and did not run on {hosts}.")));
        }
        self.journal.as_ref().map_or(Ok(()), |journal| journal.close(context, has_passed))
    }

    /// Ends every link.
    pub fn close(&self) {
        self.context.sink.flush();
        self.connections.links.close();
        self.context.python.close();
    }

    pub(crate) fn play_context(&self, play: Play, playbook_dir: &Path, collection: Option<Str>) -> Arc<PlayContext> {
        PlayContext::new(self.context.clone(), self.hosts.clone(), play, playbook_dir.into(), collection)
    }
}
