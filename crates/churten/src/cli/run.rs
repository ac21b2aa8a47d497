//! The flags of the two commands that run tasks: `playbook` and `adhoc`.

use std::path::PathBuf;

use churten_config::{Config, settings};
use churten_release::Release;
use churten_value::{Map, Value, map};
use clap::{Args, value_parser};

use super::groups::{Connection, Sources, located, set};

#[derive(Args)]
pub struct Playbook {
    /// The playbooks to run, in order
    #[arg(required = true, value_name = "PLAYBOOK")]
    pub playbooks: Vec<PathBuf>,

    /// Run only the tasks with one of these tags
    #[arg(short, long)]
    pub tags: Vec<String>,

    /// Leave out the tasks with one of these tags
    #[arg(long, value_name = "TAGS")]
    pub skip_tags: Vec<String>,

    /// Start at the first task with this name
    #[arg(long, value_name = "NAME")]
    pub start_at_task: Option<String>,

    /// Ask before each task
    #[arg(long)]
    pub step: bool,

    /// Record each finished task in this file, so that the run can be resumed
    #[arg(long, value_name = "FILE", conflicts_with = "step")]
    pub journal: Option<PathBuf>,

    /// Go on with the run that wrote this journal, from where each host stopped
    #[arg(long, value_name = "FILE", conflicts_with = "step")]
    pub resume: Option<PathBuf>,

    /// With --resume, run again without asking the tasks that were sent and never answered
    #[arg(long, requires = "resume")]
    pub rerun_unanswered: bool,

    /// Run notified handlers even on hosts that have failed
    #[arg(long)]
    pub force_handlers: bool,

    /// Load the playbooks and run nothing
    #[arg(long)]
    pub syntax_check: bool,

    /// List the tasks and run nothing
    #[arg(long)]
    pub list_tasks: bool,

    /// List the tags and run nothing
    #[arg(long)]
    pub list_tags: bool,

    #[command(flatten)]
    pub running: Running,
}

#[derive(Args)]
pub struct Adhoc {
    /// The hosts to run the task on
    pub pattern: String,

    /// The module to run [default: command]
    #[arg(short, long, value_name = "NAME")]
    pub module_name: Option<String>,

    /// The module's arguments: name=value words, or JSON
    #[arg(short = 'a', long = "args", value_name = "ARGS", allow_hyphen_values = true)]
    pub module_args: Option<String>,

    /// Run in the background, for at most this long
    #[arg(short = 'B', long, value_name = "SECONDS", default_value_t = 0)]
    pub background: u32,

    /// How often to ask after a background task; 0 for never [default: 15]
    #[arg(short = 'P', long, value_name = "SECONDS")]
    pub poll: Option<u32>,

    /// Fail the task after this long
    #[arg(long, value_name = "SECONDS")]
    pub task_timeout: Option<u32>,

    /// Show each host's result on one line
    #[arg(short, long)]
    pub one_line: bool,

    /// Write each host's result to a file in this folder
    #[arg(short, long, value_name = "DIR")]
    pub tree: Option<String>,

    /// Look for roles, group_vars and the like as if a playbook were in this folder
    #[arg(long, value_name = "DIR")]
    pub playbook_dir: Option<String>,

    #[command(flatten)]
    pub running: Running,
}

/// What both commands take.
#[derive(Args)]
pub struct Running {
    /// Change nothing, and report what would change
    #[arg(short = 'C', long)]
    pub check: bool,

    /// Show what each task would change, and ask before it runs
    #[arg(long)]
    pub confirm: bool,

    /// Show how files change
    #[arg(short = 'D', long)]
    pub diff: bool,

    /// How many hosts to work on at once [default: 5]
    #[arg(short, long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    pub forks: Option<u32>,

    /// Folders of modules, between colons, to search before the usual ones
    #[arg(short = 'M', long, value_name = "DIRS")]
    pub module_path: Vec<String>,

    /// List the hosts and run nothing
    #[arg(long)]
    pub list_hosts: bool,

    #[command(flatten)]
    pub sources: Sources,

    #[command(flatten)]
    pub connection: Connection,

    #[command(flatten)]
    pub watching: ProgressOptions,
}

/// Churten's own ways to follow a run.
#[derive(Args)]
#[command(next_help_heading = "Following a run")]
pub struct ProgressOptions {
    /// Show the output of command, shell and script while they run
    #[arg(long)]
    pub live: bool,

    /// Show the progress area on a terminal, even under the name of an Ansible command
    #[arg(long, overrides_with = "no_progress")]
    pub progress: bool,

    /// Show no progress area
    #[arg(long)]
    pub no_progress: bool,

    /// Write every event to this file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,

    /// Write a timeline for Perfetto to this file
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,

    /// Write the run to this file, as one HTML page
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Also evaluate each template under this release of ansible-core, and list the places that differ
    #[arg(long, value_name = "RELEASE", value_parser = super::groups::release)]
    pub against: Option<Release>,
}

impl Playbook {
    /// Whether it is asked only to list or check, so that no host is contacted.
    pub fn only_lists(&self) -> bool {
        self.syntax_check || self.list_tasks || self.list_tags || self.running.list_hosts
    }

    /// Its own flags, under the names that Python plugins know them by.
    pub fn for_plugins(&self) -> Map {
        map! {
            "listtags" => self.list_tags,
            "listtasks" => self.list_tasks,
            "start_at_task" => self.start_at_task.clone(),
            "step" => self.step,
            "syntax" => self.syntax_check,
        }
    }

    pub fn apply(&self, config: &mut Config) {
        self.running.apply(config);
        set(config, settings::DEFAULT_FORCE_HANDLERS, self.force_handlers.then_some(true));
        for (setting, given) in [(settings::TAGS_RUN, &self.tags), (settings::TAGS_SKIP, &self.skip_tags)] {
            let mut tags = config.list(setting);
            for tag in given.iter().flat_map(|tags| tags.split(',')).map(str::trim) {
                if !tags.iter().any(|known| known == tag) {
                    tags.push(tag.into());
                }
            }
            set(config, setting, (!given.is_empty()).then_some(tags));
        }
        let has_tags = !(config.list(settings::TAGS_RUN).is_empty() && config.list(settings::TAGS_SKIP).is_empty());
        set(config, settings::TAGS_RUN, (self.list_tags && !has_tags).then(|| vec!["never", "all"]));
    }
}

impl Adhoc {
    pub fn apply(&self, config: &mut Config) {
        self.running.apply(config);
        set(config, settings::DEFAULT_MODULE_NAME, self.module_name.clone());
        set(config, settings::DEFAULT_MODULE_ARGS, self.module_args.clone());
        set(config, settings::DEFAULT_POLL_INTERVAL, self.poll.map(i64::from));
        set(config, settings::TASK_TIMEOUT, self.task_timeout.map(i64::from));
        set(config, settings::PLAYBOOK_DIR, self.playbook_dir.as_deref().map(located).as_deref());
        let with_callbacks = config.flag(settings::DEFAULT_LOAD_CALLBACK_PLUGINS);
        let keeps_output = with_callbacks && config.text(settings::DEFAULT_STDOUT_CALLBACK) != Some("default");
        let output = if self.one_line { Some("oneline") } else { (!keeps_output).then_some("minimal") };
        set(config, settings::DEFAULT_STDOUT_CALLBACK, output);
        let mut added = if with_callbacks { config.list(settings::CALLBACKS_ENABLED) } else { Vec::new() };
        if self.tree.is_some() {
            added.push("tree".into());
        }
        config.set(settings::CALLBACKS_ENABLED, added.into());
        set(config, settings::TREE_DIRECTORY, self.tree.as_deref().map(located).as_deref());
    }
}

impl Running {
    /// The flags under the names that Python plugins know them by.
    pub fn for_plugins(&self, config: &Config, playbooks: &[PathBuf]) -> Map {
        let mut tags = config.list(settings::TAGS_RUN);
        if tags.is_empty() {
            tags.push("all".into());
        }
        let absolute_source = |source: &String| -> Value {
            if source.contains(',') { source.as_str().into() } else { located(source).as_path().into() }
        };
        let absolute_variables = |given: &String| match given.strip_prefix('@') {
            Some(file) => format!("@{}", located(file).display()),
            None => given.clone(),
        };
        let module_folders: Vec<Value> = self.module_folders().map(|folder| folder.as_path().into()).collect();
        map! {
            "extra_vars" => self.sources.extra_vars.iter().map(absolute_variables).collect::<Value>(),
            "listhosts" => self.list_hosts,
            "module_path" => if module_folders.is_empty() { None } else { Some(module_folders) },
            "version" => Value::None,
            "args" => playbooks.iter().map(PathBuf::as_path).collect::<Value>(),
            "check" => self.check,
            "diff" => config.flag(settings::DIFF_ALWAYS),
            "forks" => config.get(settings::DEFAULT_FORKS),
            "inventory" => config.list(settings::DEFAULT_HOST_LIST).iter().map(absolute_source).collect::<Value>(),
            "subset" => self.sources.limit.clone(),
            "tags" => tags,
            "skip_tags" => config.list(settings::TAGS_SKIP),
            "remote_user" => config.get(settings::DEFAULT_REMOTE_USER),
            "connection" => config.get(settings::DEFAULT_TRANSPORT),
            "ask_pass" => config.flag(settings::DEFAULT_ASK_PASS),
            "ask_vault_pass" => config.flag(settings::DEFAULT_ASK_VAULT_PASS),
            "become" => config.flag(settings::DEFAULT_BECOME),
            "become_ask_pass" => config.flag(settings::DEFAULT_BECOME_ASK_PASS),
            "become_method" => config.get(settings::DEFAULT_BECOME_METHOD),
            "become_password_file" => config.get(settings::BECOME_PASSWORD_FILE),
            "become_user" => self.connection.become_user.clone(),
            "connection_password_file" => config.get(settings::CONNECTION_PASSWORD_FILE),
            "flush_cache" => self.sources.flush_cache,
            "force_handlers" => config.flag(settings::DEFAULT_FORCE_HANDLERS),
            "private_key_file" => config.get(settings::DEFAULT_PRIVATE_KEY_FILE),
            "scp_extra_args" => self.connection.scp_extra_args.clone(),
            "sftp_extra_args" => self.connection.sftp_extra_args.clone(),
            "ssh_common_args" => self.connection.ssh_common_args.clone(),
            "ssh_extra_args" => self.connection.ssh_extra_args.clone(),
            "timeout" => self.connection.timeout,
            "vault_ids" => self.sources.keys.vault_ids.clone(),
            "vault_password_files" => self.sources.keys.vault_password_files.clone(),
        }
    }

    /// Those of the last `-M` come first.
    fn module_folders(&self) -> impl Iterator<Item = PathBuf> {
        let given = self.module_path.iter().rev().flat_map(|folders| folders.split(':'));
        given.filter(|folder| !folder.is_empty()).map(located)
    }

    fn apply(&self, config: &mut Config) {
        self.sources.apply(config);
        self.connection.apply(config);
        self.watching.against.into_iter().for_each(|release| config.compare_with(release));
        set(config, settings::DIFF_ALWAYS, self.diff.then_some(true));
        set(config, settings::DEFAULT_FORKS, self.forks.map(i64::from));
        if !self.module_path.is_empty() {
            let folders = self.module_folders().chain(config.paths(settings::DEFAULT_MODULE_PATH));
            config.set(settings::DEFAULT_MODULE_PATH, folders.map(|folder| Value::from(folder.as_path())).collect());
        }
    }
}
