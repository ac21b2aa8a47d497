//! A templar over the project that the probes run in.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use churten_builtins::{Plugins, Runtime, Scope, Templar};
use churten_config::Config;
use churten_value::{Map, Notice, Result, Str, Value};
use churten_vault::{DuplicateKeys, Key, Keyring, Loader};

pub fn crate_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).canonicalize().unwrap()
}

pub struct Project {
    pub folder: PathBuf,
    variables: Map,
    pub notices: Mutex<Vec<Notice>>,
    pub observations: AtomicUsize,
}

impl Scope for Project {
    fn variable(&self, name: &str) -> Result<Option<Value>> {
        self.variables.variable(name)
    }

    fn variable_names(&self) -> Vec<Str> {
        self.variables.variable_names()
    }

    fn observe_world(&self) -> Result<()> {
        self.observations.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    fn notice(&self, notice: Notice) {
        self.notices.lock().unwrap().push(notice);
    }

    fn base_dir(&self) -> PathBuf {
        self.folder.clone()
    }
}

pub struct Bench {
    pub project: Arc<Project>,
    pub templar: Templar,
}

impl Bench {
    pub fn new() -> Self {
        Self::in_folder(&crate_path("tests/probes/project"))
    }

    /// The probes' variables, with another folder for files.
    pub fn in_folder(folder: &Path) -> Self {
        Self::with_plugins(folder, None)
    }

    pub fn with_config(config: Config) -> Self {
        Self::build(&crate_path("tests/probes/project"), config, None)
    }

    pub fn with_plugins(folder: &Path, plugins: Option<Arc<dyn Plugins>>) -> Self {
        Self::build(folder, Config::default(), plugins)
    }

    fn build(folder: &Path, config: Config, plugins: Option<Arc<dyn Plugins>>) -> Self {
        let keyring =
            Keyring { keys: vec![Key { id: "default".into(), password: b"probe-password".into() }], matching_id: None };
        let loader = Arc::new(Loader::new(keyring, DuplicateKeys::Error, Arc::new(|_| {})));
        let mut variables =
            loader.load(&crate_path("tests/probes/project/variables.yml")).unwrap().as_map().unwrap().clone();
        variables.insert("playbook_dir", folder);
        let project =
            Arc::new(Project { folder: folder.into(), variables, notices: Mutex::default(), observations: 0.into() });
        Self { templar: Templar::new(&Runtime::new(Arc::new(config), loader, plugins), project.clone()), project }
    }

    /// An expression, or a template if it starts with `~ `.
    pub fn run(&self, probe: &str) -> Result<Value> {
        match probe.strip_prefix("~ ") {
            Some(template) => self
                .templar
                .render(&Str::from(template.replace('⏎', "\n")).with_trust(true).into())
                .map(|value| value.unwrap_or_else(|| self.templar.omit_placeholder().into())),
            None => self.templar.evaluate(&Str::from(probe).with_trust(true)),
        }
    }

    #[track_caller]
    pub fn text(&self, probe: &str) -> String {
        self.run(probe).unwrap().to_string()
    }

    /// The message and the help.
    #[track_caller]
    pub fn failure(&self, probe: &str) -> String {
        let error = self.run(probe).unwrap_err();
        format!("{error} {}", error.chain().find_map(|link| link.help()).unwrap_or_default())
    }
}
