//! What a command has before its own work starts: settings, passwords, extra variables and the inventory.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use churten_builtins::{Runtime, Templar};
use churten_config::{Config, settings};
use churten_events::{Event, Sink};
use churten_inventory::{Context, Evaluator, Inventory};
use churten_playbook::PluginHost;
use churten_python::Python;
use churten_report::{Options, Report};
use churten_transport::SshAgent;
use churten_value::{Error, ErrorKind, Map, Notice, Notices, Result, Str, Value, path};
use churten_vault::{DuplicateKeys, Keyring, Loader, secrets};

use crate::callbacks::PythonCallbackSink;
use crate::followed_release::FollowedRelease;
use crate::passwords::{self, PasswordUse};
use crate::{cli, extra_vars, ssh_agent, terminal, version};

pub struct Session {
    /// The flags that override a setting are in it.
    pub config: Arc<Config>,
    pub loader: Arc<Loader>,
    pub runtime: Arc<Runtime>,
    pub python: Arc<Python>,
    /// With `--limit` applied.
    pub inventory: Inventory,
    pub extra_vars: Map,
    pub sink: Arc<Report>,
    /// The report and the callbacks in Python, once a run is about to start.
    pub python_callbacks: Option<Arc<PythonCallbackSink>>,
    pub verbosity: u8,
    pub connection_password: Option<String>,
    pub become_password: Option<String>,
    pub ssh_agent: Option<SshAgent>,
}

/// Reads the settings, lets the flags override them, and has the report follow them.
pub fn configure(alias: Option<&str>, report: &Report, flags: impl FnOnce(&mut Config)) -> Result<Config> {
    let mut config = Config::load(report)?;
    flags(&mut config);
    let followed = FollowedRelease::choose(&config, report)?;
    config.follow(followed.version.clone());
    report.configure(&config, verbosity(&config))?;
    if verbosity(&config) > 1 {
        report.emit(&Event::Message { verbosity: 2, host: None, text: &version::describe(alias, &config, &followed) });
    }
    let text = match config.file() {
        Some(file) => format!("Using {} as config file", file.display()),
        None => "No config file found; using defaults".into(),
    };
    report.emit(&Event::Message { verbosity: 1, host: None, text: &text });
    if verbosity(&config) > 0 {
        report.print_aside(&followed.sentence());
    }
    Ok(config)
}

fn verbosity(config: &Config) -> u8 {
    config.int(settings::DEFAULT_VERBOSITY).unwrap_or(0).clamp(0, u8::MAX.into()) as u8
}

impl Session {
    pub fn for_playbook(arguments: &cli::Playbook, alias: Option<&str>, report: &Arc<Report>) -> Result<Self> {
        let config = configure(alias, report, |config| arguments.apply(config))?;
        let session = Self::for_tasks(config, &arguments.running, Some(arguments), alias, report)?;
        session.targets("all")?;
        Ok(session)
    }

    pub fn for_adhoc(arguments: &cli::Adhoc, alias: Option<&str>, report: &Arc<Report>) -> Result<Self> {
        let config = configure(alias, report, |config| arguments.apply(config))?;
        Self::for_tasks(config, &arguments.running, None, alias, report)
    }

    pub fn for_inventory(arguments: &cli::Inventory, alias: Option<&str>, report: &Arc<Report>) -> Result<Self> {
        Self::open(configure(alias, report, |config| arguments.apply(config))?, &arguments.sources, &[], report)
    }

    fn for_tasks(
        mut config: Config,
        flags: &cli::Running,
        playbook: Option<&cli::Playbook>,
        alias: Option<&str>,
        report: &Arc<Report>,
    ) -> Result<Self> {
        passwords::register_listed(&config)?;
        let playbooks = playbook.map_or(&[][..], |playbook| &playbook.playbooks);
        if playbook.map_or(flags.list_hosts, cli::Playbook::only_lists) {
            return Self::open(config, &flags.sources, playbooks, report);
        }
        if flags.confirm && !(terminal::is_interactive() && io::stdout().is_terminal()) {
            let message = "--confirm needs a terminal, as both standard input and standard output.";
            return Err(
                Error::new(ErrorKind::Options, message).with_help("To only see the changes, use --check --diff.")
            );
        }
        let (connection_password, become_password) = passwords::for_hosts(&config, report)?;
        let ssh_agent = ssh_agent::start(&mut config)?;
        let session = Self::open(config, &flags.sources, playbooks, report)?;
        let takes_added = !playbooks.is_empty() || session.config.flag(settings::DEFAULT_LOAD_CALLBACK_PLUGINS);
        let mut flags_for_plugins = flags.for_plugins(&session.config, playbooks);
        flags_for_plugins.update(&playbook.map(cli::Playbook::for_plugins).unwrap_or_default());
        let python_callbacks = PythonCallbackSink::new(
            report,
            &session.python,
            secrets::mask_map(&flags_for_plugins),
            session.extra_vars.clone(),
            takes_added,
        );
        let watching = &flags.watching;
        let options = Options {
            verbosity: session.verbosity,
            check: flags.check,
            // What calls Ansible on a terminal often keeps the text, where a redrawn area would be noise.
            progress: watching.progress || (alias.is_none() && !watching.no_progress),
            live: watching.live,
            events: watching.events.clone(),
            trace: watching.trace.clone(),
            page: watching.report.clone(),
            python_callbacks: python_callbacks.load_named(&session.config)?,
        };
        report.begin_run(&session.config, &options)?;
        Ok(Self {
            connection_password,
            become_password,
            ssh_agent,
            python_callbacks: Some(python_callbacks),
            ..session
        })
    }

    /// The plugins beside the playbooks can read the inventory.
    pub fn open(config: Config, sources: &cli::Sources, playbooks: &[PathBuf], report: &Arc<Report>) -> Result<Self> {
        let keyring =
            passwords::keyring(&config, passwords::sources(&config, &sources.keys), PasswordUse::Reading, report)?;
        Self::open_with_keys(config, keyring, sources, playbooks, report)
    }

    pub fn open_with_keys(
        config: Config,
        keyring: Keyring,
        sources: &cli::Sources,
        playbooks: &[PathBuf],
        report: &Arc<Report>,
    ) -> Result<Self> {
        let duplicates = match config.text(settings::DUPLICATE_YAML_DICT_KEY) {
            Some("error") => DuplicateKeys::Error,
            Some("ignore") => DuplicateKeys::Ignore,
            _ => DuplicateKeys::Warn,
        };
        let config = Arc::new(config);
        let loader = Arc::new(Loader::new(keyring, duplicates, report.clone()));
        let python = Python::new(config.clone(), loader.clone(), report.clone());
        let beside = playbooks
            .iter()
            .filter(|file| file.is_file())
            .filter_map(|file| Some(path::absolute(file).parent()?.to_owned()));
        beside
            .chain(config.text(settings::PLAYBOOK_DIR).filter(|_| playbooks.is_empty()).map(PathBuf::from))
            .for_each(|folder| python.add_folder(&folder));
        python.check_folders()?;
        let runtime = Runtime::new(config.clone(), loader.clone(), Some(python.clone()));
        let extra_vars = extra_vars::read(&sources.extra_vars, &config, &loader)?;
        let context = Context {
            extra_vars: extra_vars.clone(),
            evaluator: Some(Arc::new(Expressions(runtime.clone()))),
            plugins: Some(python.clone()),
            cached: !sources.flush_cache,
            ..Context::new(config.clone(), loader.clone(), report.clone())
        };
        let mut inventory = Inventory::load(&config.list(settings::DEFAULT_HOST_LIST), context)?;
        if let Some(limit) = &sources.limit {
            inventory.set_limit(limit)?;
        }
        let sink = report.clone();
        let verbosity = verbosity(&config);
        Ok(Self {
            config,
            loader,
            runtime,
            python,
            inventory,
            extra_vars,
            sink,
            python_callbacks: None,
            verbosity,
            connection_password: None,
            become_password: None,
            ssh_agent: None,
        })
    }

    /// The hosts that the pattern and the limit leave. That there are none is an error, unless the inventory is empty.
    pub fn targets(&self, pattern: &str) -> Result<Vec<Str>> {
        let is_empty = self.inventory.hosts().is_empty();
        if is_empty
            && self.config.flag(settings::LOCALHOST_WARNING)
            && !matches!(pattern, "localhost" | "127.0.0.1" | "::1")
        {
            self.sink.notice(Notice::warning(
                "provided hosts list is empty, only localhost is available. \
                 Note that the implicit localhost does not match 'all'",
            ));
        }
        let mut hosts = self.inventory.select(pattern)?;
        hosts.retain(|host| self.inventory.in_limit(host));
        if hosts.is_empty() && !is_empty {
            return Err(Error::failed(
                "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.",
            ));
        }
        Ok(hosts)
    }
}

/// Lends the template engine to `constructed` inventories.
struct Expressions(Arc<Runtime>);

impl Expressions {
    fn with(&self, variables: &Map) -> Templar {
        Templar::new(&self.0, Arc::new(variables.clone()))
    }
}

impl Evaluator for Expressions {
    fn evaluate(&self, expression: &Str, variables: &Map) -> Result<Value> {
        self.with(variables).evaluate_as_template(expression)
    }

    fn condition(&self, condition: &Value, variables: &Map) -> Result<bool> {
        self.with(variables).condition(condition)
    }

    fn render(&self, value: &Value, variables: &Map) -> Result<Option<Value>> {
        self.with(variables).render(value)
    }
}
