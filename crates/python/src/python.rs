//! The state of the controller's Python helper: its parent process, its idle workers and what they have answered.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use churten_config::{Config, settings};
use churten_events::Sink;
use churten_value::{Result, Value};
use churten_vault::Loader;
use parking_lot::{Mutex, RwLock};

use crate::session::Session;
use crate::{folders, interpreter, package, parent, persistent_sockets, worker};

pub struct Python {
    pub(crate) config: Arc<Config>,
    pub(crate) loader: Arc<Loader>,
    pub(crate) sink: Arc<dyn Sink>,
    pub(crate) folders: folders::Folders,
    candidates: OnceLock<Vec<interpreter::Interpreter>>,
    pub(crate) parent: Mutex<Option<Result<Arc<parent::ParentProcess>>>>,
    /// The worker that keeps the callbacks, from which the user's action plugins get their processes.
    pub(crate) callback_parent: Mutex<Option<parent::ParentProcess>>,
    pub(crate) idle: Mutex<Vec<worker::Worker>>,
    /// For the templates that belong to no task, such as a play's `hosts`.
    pub(crate) outside_tasks: Session,
    /// Vars and cache plugins take turns in one process, so that they keep their state for the run.
    pub(crate) inventory_session: Mutex<Session>,
    /// Modules are packed in one process, which remembers what their `module_utils` import.
    pub(crate) packing_session: Session,
    pub(crate) tasks_ended: AtomicUsize,
    pub(crate) answers: RememberedResults,
    pub(crate) own_names: OwnNames,
    pub(crate) packages: package::Packages,
    /// Whether there are any, and for how many folders that was found out.
    pub(crate) vars_plugins: Mutex<Option<(usize, bool)>>,
    pub(crate) sockets: persistent_sockets::PersistentSockets,
    pub(crate) cancelled: AtomicBool,
}

impl churten_playbook::PluginHost for Python {
    fn add_folder(&self, folder: &Path) {
        self.folders.add(folder);
    }

    fn check_folders(&self) -> Result<()> {
        self.folders.check_readable()
    }

    fn collection_roots(&self) -> Vec<PathBuf> {
        let first = self.candidates().first().filter(|_| self.config.flag(settings::COLLECTIONS_SCAN_SYS_PATH));
        first.map(|candidate| candidate.package_folders.clone()).unwrap_or_default()
    }
}

impl Python {
    /// Starts nothing.
    pub fn new(config: Arc<Config>, loader: Arc<Loader>, sink: Arc<dyn Sink>) -> Arc<Self> {
        Arc::new(Self {
            folders: folders::Folders::new(&config),
            candidates: OnceLock::new(),
            parent: Mutex::default(),
            callback_parent: Mutex::default(),
            idle: Mutex::default(),
            outside_tasks: Session::default(),
            inventory_session: Mutex::default(),
            packing_session: Session::default(),
            tasks_ended: AtomicUsize::new(0),
            answers: Default::default(),
            own_names: Default::default(),
            packages: Default::default(),
            vars_plugins: Mutex::default(),
            sockets: Default::default(),
            cancelled: AtomicBool::new(false),
            config,
            loader,
            sink,
        })
    }

    /// Whether there seems to be an ansible-core, as far as can be told without starting it.
    pub fn seems_installed(&self) -> bool {
        self.candidates().iter().any(|candidate| candidate.is_promising)
    }

    /// Whether there is an ansible-core. To find out, it is started.
    pub fn is_available(&self) -> bool {
        self.parent().is_ok()
    }

    /// Whether the user has a connection or become plugin with this short name of a native one.
    pub fn replaces(&self, name: &str) -> bool {
        self.folders.replaces(name)
    }

    /// The interpreter that would be tried first.
    pub fn executable(&self) -> Option<&Path> {
        self.candidates().first().map(|candidate| candidate.path.as_path())
    }

    /// Ends every call that is in progress, and any later one.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Ends the helper's processes.
    pub fn close(&self) {
        self.close_all_connections();
        self.idle.lock().clear();
        self.outside_tasks.close();
        self.inventory_session.lock().close();
        self.packing_session.close();
        self.callback_parent.lock().take();
        self.parent.lock().take();
    }

    pub(crate) fn candidates(&self) -> &[interpreter::Interpreter] {
        self.candidates.get_or_init(|| interpreter::candidates(&self.config))
    }
}

/// Of the functions whose answer changes only when a folder is added.
pub(crate) type RememberedResults = Mutex<HashMap<(&'static str, Value, usize), Value>>;

/// For each kind and name, the answer and how many files of that kind there were when it was given.
pub(crate) type OwnNames = RwLock<[HashMap<String, (bool, usize)>; 3]>;
