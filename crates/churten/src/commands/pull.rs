//! `churten pull`: updates a checkout with an ad hoc task, and then runs a playbook from it on this machine.
//! Each step is a new process, because the playbook runs with the checkout's own `ansible.cfg`.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use churten_config::settings;
use churten_report::Report;
use churten_value::{Error, ErrorKind, Map, Notice, Notices, Result, Value, json, map};

use crate::cli::{Pull, RepositoryModule, located};
use crate::session::configure;

pub fn run(arguments: &Pull, alias: Option<&str>, report: &Report) -> Result<u8> {
    let config = configure(alias, report, |_| {})?;
    let Some(url) = &arguments.url else {
        return Err(wrong_option("URL for repository not specified.").with_help("Give it with -U."));
    };
    let machine = MachineNames::find()?;
    let checkout = match &arguments.directory {
        Some(directory) if directory.is_empty() => return Err(wrong_option("The directory after -d is empty.")),
        Some(directory) => located(directory),
        None => Path::new(config.text(settings::ANSIBLE_HOME).unwrap_or_default()).join("pull").join(&machine.full),
    };
    if checkout.exists() && !checkout.is_dir() {
        return Err(wrong_option(format!("{} is not a valid or accessible directory.", checkout.display())));
    }
    if let Some(kind) = arguments.connection.kind.as_ref().filter(|kind| *kind != "local") {
        report.notice(Notice::warning(format!("'-c {kind}' has no effect: a pulled playbook runs on this machine.")));
    }
    let (module, module_arguments) = checkout_task(arguments, url, &checkout)?;

    report.print(&format!("Starting Ansible Pull at {}", jiff::ZonedDateTime::now().strftime("%F %T")));
    if let Some(limit) = arguments.sleep.filter(|limit| *limit > 0) {
        let seconds = fastrand::u64(..limit);
        report.print(&format!("Sleeping for {seconds} seconds..."));
        thread::sleep(Duration::from_secs(seconds));
    }
    report.yield_terminal();
    let (status, results) = run_task(&mut update_command(arguments, &machine, module, module_arguments)?)?;
    let is_changed = results.iter().any(|result| result.is_set("changed"));
    if status != 0 && !arguments.force {
        return Ok(status);
    } else if status != 0 {
        report.notice(Notice::warning("Unable to update repository. Continuing with (forced) run of playbook."));
    } else if arguments.only_if_changed && !is_changed {
        report.print("Repository has not changed, quitting.");
        return Ok(0);
    }

    let mut command = playbook_command(arguments, alias, &machine, &checkout, report)?;
    report.yield_terminal();
    let is_updated = status == 0;
    let status = status_of(&mut command)?;
    if arguments.purge && !is_updated {
        let message =
            format!("{} is not removed, because it may be no checkout of this repository.", checkout.display());
        report.notice(Notice::warning(message));
    } else if arguments.purge {
        fs::remove_dir_all(&checkout)
            .map_err(|error| Error::failed(format!("Failed to remove {}: {error}.", checkout.display())))?;
    }
    Ok(status)
}

fn wrong_option(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Options, message.into())
}

struct MachineNames {
    full: String,
    node: String,
}

impl MachineNames {
    /// They are the facts `fqdn` and `nodename`.
    fn find() -> Result<Self> {
        let mut command = own_command("adhoc")?;
        command.args(["all", "-i", "localhost,", "-c", "local", "-e", "ansible_become=false"]);
        command.args(["-m", "setup", "-a", "gather_subset=!all,!min,platform"]);
        // So few facts must not reach the user's cache, where they would pass for all of them.
        command.env("ANSIBLE_CACHE_PLUGIN", "memory").stdout(Stdio::null());
        let (_, results) = run_task(&mut command)?;
        let result = results.into_iter().next().unwrap_or_default();
        let fact = |name: &str| Some(result.get("ansible_facts")?.as_map()?.get_str(name)?.to_string());
        match (fact("ansible_fqdn"), fact("ansible_nodename")) {
            (Some(full), Some(node)) => Ok(Self { full, node }),
            _ => Err(Error::failed(format!("Could not learn this machine's name: {}", Value::from(result)))),
        }
    }

    /// A pattern for every name that an inventory may know this machine by.
    fn pattern(&self) -> String {
        let mut names = vec!["localhost"];
        for name in [&self.full, &self.node, first_label(&self.full), first_label(&self.node), "127.0.0.1"] {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names.join(",")
    }
}

fn first_label(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// The module that updates the checkout, and its arguments.
fn checkout_task(arguments: &Pull, url: &str, checkout: &Path) -> Result<(&'static str, Map)> {
    let (module, url_key, revision_key) = match arguments.module_name {
        RepositoryModule::Git => ("git", "repo", "version"),
        RepositoryModule::Subversion => ("subversion", "repo", "revision"),
        RepositoryModule::Hg => ("hg", "repo", "revision"),
        RepositoryModule::Bzr => ("bzr", "name", "version"),
    };
    let mut task = map! { url_key => url, "dest" => checkout };
    if let Some(revision) = &arguments.checkout {
        task.insert(revision_key, revision.as_str());
    }
    if arguments.clean {
        task.insert("force", true);
    }
    let git_switches = [
        (arguments.accept_host_key, "--accept-host-key", "accept_hostkey"),
        (arguments.verify_commit, "--verify-commit", "verify_commit"),
        (arguments.track_subs, "--track-subs", "track_submodules"),
    ];
    for (_, flag, key) in git_switches.into_iter().filter(|(is_given, ..)| *is_given) {
        if module != "git" {
            return Err(wrong_option(format!("{flag} works only with git, and not with {module}.")));
        }
        task.insert(key, true);
    }
    if let Some(key) = arguments.connection.private_key.as_deref().filter(|_| module == "git") {
        task.insert("key_file", located(key).as_path());
    }
    match arguments.module_name {
        RepositoryModule::Git if !arguments.full => task.insert("depth", 1),
        RepositoryModule::Subversion if !arguments.full => task.insert("export", true),
        _ => None,
    };
    Ok((module, task))
}

fn update_command(arguments: &Pull, machine: &MachineNames, module: &str, task: Map) -> Result<Command> {
    let mut command = own_command("adhoc")?;
    // One at a time, since the inventory may list this machine under two names.
    command.args(["all", "--forks=1", "--module-name", module]);
    let task: Map = task.iter().map(|(name, value)| (name, without_templates(value))).collect();
    command.arg(flag("args", json::to_string(&task.into(), &json::Style::default())?));
    command.arg(flag("limit", machine.pattern())).args(shared_flags(arguments));
    // The variables may be vaulted. A password file that comes with the repository is not there yet.
    let password_files = arguments.sources.keys.vault_password_files.iter().map(|file| located(file));
    command.args(password_files.filter(|file| file.exists()).map(|file| flag("vault-password-file", file)));
    let is_file = |id: &&String| Path::new(id.split_once('@').map_or(id.as_str(), |(_, source)| source)).is_file();
    command.args(arguments.sources.keys.vault_ids.iter().filter(is_file).map(|id| flag("vault-id", id)));
    // An inventory that comes with the repository is not there yet.
    let mut sources = arguments.sources.inventory.clone();
    sources.retain(|source| is_inventory_present(source, Path::new(".")));
    if sources.is_empty() {
        sources.push("localhost,".into());
    }
    command.args(sources.iter().map(|source| flag("inventory", source)));
    Ok(command)
}

/// A task's argument that renders to this very value.
fn without_templates(value: &Value) -> Value {
    value.as_str().map_or_else(|| value.clone(), |text| text.replace('{', "{{ '{' }}").into())
}

fn is_inventory_present(source: &str, folder: &Path) -> bool {
    source.contains(',') || folder.join(source).exists()
}

/// The flags that both steps get.
fn shared_flags(arguments: &Pull) -> Vec<OsString> {
    let mut flags = vec![flag("connection", "local")];
    flags.extend((0..arguments.sources.keys.verbosity).map(|_| "-v".into()));
    for given in &arguments.sources.extra_vars {
        flags.push(match given.strip_prefix('@') {
            Some(file) => flag("extra-vars", format!("@{}", located(file).display())),
            None => flag("extra-vars", given),
        });
    }
    flags
}

fn playbook_command(
    arguments: &Pull,
    alias: Option<&str>,
    machine: &MachineNames,
    checkout: &Path,
    report: &Report,
) -> Result<Command> {
    let Pull { sources, connection, .. } = arguments;
    let mut command = own_command("playbook")?;
    command.current_dir(checkout).args(choose_playbooks(arguments, machine, checkout)?).args(shared_flags(arguments));
    command.arg(flag("limit", sources.limit.clone().unwrap_or_else(|| machine.pattern())));
    for source in &sources.inventory {
        if is_inventory_present(source, checkout) {
            command.arg(flag("inventory", source));
        } else {
            report.notice(Notice::warning(format!(
                "The inventory '{source}' is not in the checkout, so it is left out."
            )));
        }
    }
    let switches = [
        ("--check", arguments.check),
        ("--diff", arguments.diff),
        ("--list-hosts", arguments.list_hosts),
        ("--flush-cache", sources.flush_cache),
        ("--ask-vault-password", sources.keys.ask_vault_password),
        ("--ask-pass", connection.ask_pass),
        ("--ask-become-pass", connection.ask_become_pass),
        ("--become", connection.escalate),
        ("--no-progress", alias.is_some()),
    ];
    command.args(switches.into_iter().filter(|(_, is_given)| *is_given).map(|(name, _)| name));
    let timeout = connection.timeout.map(|seconds| seconds.to_string());
    let texts: [(&str, &[String]); 10] = [
        ("tags", &arguments.tags),
        ("skip-tags", &arguments.skip_tags),
        ("module-path", &arguments.module_path),
        ("vault-id", &sources.keys.vault_ids),
        ("user", connection.user.as_slice()),
        ("timeout", timeout.as_slice()),
        ("ssh-common-args", connection.ssh_common_args.as_slice()),
        ("ssh-extra-args", connection.ssh_extra_args.as_slice()),
        ("become-method", connection.become_method.as_slice()),
        ("become-user", connection.become_user.as_slice()),
    ];
    for (name, values) in texts {
        command.args(values.iter().map(|value| flag(name, value)));
    }
    // These paths start at the folder that the user is in, and not at the checkout.
    let files: [(&str, &[String]); 3] = [
        ("vault-password-file", &sources.keys.vault_password_files),
        ("connection-password-file", connection.connection_password_file.as_slice()),
        ("become-password-file", connection.become_password_file.as_slice()),
    ];
    for (name, paths) in files {
        command.args(paths.iter().map(|path| flag(name, located(path))));
    }
    Ok(command)
}

fn choose_playbooks(arguments: &Pull, machine: &MachineNames, checkout: &Path) -> Result<Vec<PathBuf>> {
    let missing = |paths: &[&PathBuf]| {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        wrong_option(format!("Could not find a playbook to run. There is no {}.", paths.join(" and no ")))
    };
    if arguments.playbooks.is_empty() {
        let usual =
            [&machine.full, first_label(&machine.full), "local"].map(|name| checkout.join(format!("{name}.yml")));
        let found = usual.iter().find(|path| path.exists()).ok_or_else(|| missing(&usual.each_ref()))?;
        return Ok(vec![found.clone()]);
    }
    let named: Vec<PathBuf> = arguments.playbooks.iter().map(|name| checkout.join(name)).collect();
    let absent: Vec<&PathBuf> = named.iter().filter(|path| !path.exists()).collect();
    if absent.is_empty() { Ok(named) } else { Err(missing(&absent)) }
}

/// `--name=value`, in which form a value that starts with a hyphen is still a value.
fn flag(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

fn own_command(subcommand: &str) -> Result<Command> {
    let own =
        env::current_exe().map_err(|error| Error::failed(format!("Could not find this program's file: {error}.")))?;
    let mut command = Command::new(own);
    command.arg0("churten").arg(subcommand);
    Ok(command)
}

fn status_of(command: &mut Command) -> Result<u8> {
    let status = command.status().map_err(|error| Error::failed(format!("Could not start Churten again: {error}.")))?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
}

/// Runs an ad hoc command, and gives its status and the result of each host.
fn run_task(command: &mut Command) -> Result<(u8, Vec<Map>)> {
    let unreadable = |error| Error::failed(format!("Could not keep a task's result in a temporary folder: {error}."));
    let folder = tempfile::tempdir().map_err(unreadable)?;
    command.arg(flag("tree", folder.path())).arg("--no-progress").env("ANSIBLE_LOAD_CALLBACK_PLUGINS", "0");
    let status = status_of(command.env("ANSIBLE_CALLBACK_RESULT_FORMAT", "json"))?;
    let mut results = Vec::new();
    for entry in fs::read_dir(folder.path()).map_err(unreadable)? {
        let text = entry.and_then(|entry| fs::read_to_string(entry.path())).map_err(unreadable)?;
        results.extend(json::parse(&text)?.as_map().cloned());
    }
    Ok((status, results))
}
