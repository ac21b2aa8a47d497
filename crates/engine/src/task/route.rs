//! Works out, from variables, keywords and settings, which link an item uses and as whom it runs.

use std::sync::LazyLock;
use std::time::Duration;

use churten_playbook::{Keyword, as_items};
use churten_transport::{Become, Ssh, Target};
use churten_value::{Error, Result, Value, path, shell};
use churten_vault::secrets;

use super::Call;
use crate::Run;
use crate::plan::flag;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    pub target: Target,
    pub become_: Option<Become>,
}

const NOT_UNIX: [&str; 7] = ["winrm", "psrp", "network_cli", "netconf", "httpapi", "grpc", "persistent"];

/// Whether a variable says how a host is reached.
pub(crate) fn is_route_variable(name: &str) -> bool {
    let general = ["ansible_connection", "ansible_become", "ansible_become_method", "ansible_shell_executable"];
    let is_link = |setting: &str| {
        ["ssh.", "local.", "sudo.", "su.", "doas.", "sh."].iter().any(|plugin| setting.starts_with(plugin))
    };
    general.contains(&name)
        || churten_config::settings().any(|setting| is_link(setting.name) && setting.vars.contains(&name))
}

/// The last of some variables that the host on which the task acts has.
fn variable(call: &Call<'_>, names: &[&str]) -> Result<Option<Value>> {
    let scope = call.target_scope();
    for name in names.iter().rev() {
        let value = match scope.defined(name)? {
            Some(written) if !written.is_plain() => {
                let explain = |error: Error| error.context(format!("Error processing the variable '{name}'."));
                scope.templar().render(&written).map_err(explain)?
            }
            plain => plain,
        };
        if let Some(value) = value.filter(|value| !value.is_none()) {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

pub(super) fn setting(call: &Call<'_>, name: &str) -> Result<Value> {
    // Ansible honours this variable, though its table of settings does not list it.
    let names =
        if name == "DEFAULT_SYSLOG_FACILITY" { &["ansible_syslog_facility"] } else { churten_config::variables(name) };
    Ok(variable(call, names)?.unwrap_or_else(|| call.run().config.get(name)))
}

/// A plugin's option: from a variable, a keyword, the command line's `general` setting, or the plugin's own.
fn option(call: &Call<'_>, name: &str, keyword: Option<Keyword>, general: &str) -> Result<Option<String>> {
    let config = &call.run().config;
    let mut value = variable(call, churten_config::variables(name))?;
    if let (None, Some(keyword)) = (&value, keyword) {
        value = call.job.task.place.keyword(keyword, &call.templar)?;
    }
    let value = value.unwrap_or_else(|| {
        let from_flag = !general.is_empty() && matches!(config.source(general), churten_config::Source::CommandLine);
        config.get(if from_flag || !config.has(name) { general } else { name })
    });
    Ok(Some(value).filter(|value| !value.is_none()).map(|value| value.to_string()))
}

pub(super) fn connection(call: &Call<'_>) -> Result<String> {
    let name = match variable(call, &["ansible_connection"])? {
        Some(name) => Some(name),
        None => call.job.task.place.keyword(Keyword::Connection, &call.templar)?,
    };
    let name = name.unwrap_or_else(|| call.run().config.get("DEFAULT_TRANSPORT")).to_string();
    Ok(name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.").to_owned())
}

fn address(call: &Call<'_>) -> Result<String> {
    let name = call.delegate().unwrap_or(call.job.host).name.as_str();
    Ok(variable(call, churten_config::variables("ssh.host"))?
        .map_or_else(|| name.into(), |address| address.to_string()))
}

/// An error of the kind `Unsupported` says why only Python can reach the host.
pub(super) fn find(call: &Call<'_>) -> Result<Route> {
    static OWN_NAME: LazyLock<Option<String>> =
        LazyLock::new(|| Some(nix::unistd::User::from_uid(nix::unistd::getuid()).ok()??.name));
    if let Some(shell) =
        variable(call, &["ansible_shell_type"])?.filter(|shell| matches!(shell.as_str(), Some("powershell" | "cmd")))
    {
        return Err(Error::failed(format!("Windows hosts are not supported (ansible_shell_type is '{shell}').")));
    }
    if let Some(shell) = shell_executable(call)?.filter(|shell| shell.contains(char::is_whitespace)) {
        return Err(Error::unsupported(format!(
            "An ansible_shell_executable with arguments ('{shell}') is not native"
        )));
    }
    let target = target(call)?;
    let login = if let Target::Ssh(ssh) = &target { &ssh.user } else { &*OWN_NAME };
    let is_needed = |to: &Become| login.as_ref() != Some(&to.user) || call.run().config.flag("BECOME_ALLOW_SAME_USER");
    let route = Route { become_: escalation(call, &target)?.filter(is_needed), target };
    match call.run().agentless.read().get(&route) {
        Some(reason) => Err(Error::unsupported(reason.clone())),
        None => Ok(route),
    }
}

/// The link, whoever the task becomes. An error of the kind `Unsupported` says why only Python can make it.
pub(super) fn target(call: &Call<'_>) -> Result<Target> {
    Ok(if is_local(call.run(), &connection(call)?)? { Target::Local } else { Target::Ssh(ssh(call)?) })
}

/// The shell that the `shell` module uses in place of `/bin/sh`.
pub(super) fn shell_executable(call: &Call<'_>) -> Result<Option<String>> {
    let shell = match variable(call, &["ansible_shell_executable"])? {
        Some(shell) => shell,
        None => call.run().config.get("DEFAULT_EXECUTABLE"),
    };
    Ok(if shell.is_truthy() && shell.as_str() != Some("/bin/sh") { Some(shell.to_string()) } else { None })
}

/// Tells the two native connections apart. An error of the kind `Unsupported` names one that Python can make.
pub(crate) fn is_local(run: &Run, connection: &str) -> Result<bool> {
    match connection.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.") {
        own if run.python.replaces(own) => {
            Err(Error::unsupported(format!("The project has its own connection plugin '{own}'")))
        }
        "local" => Ok(true),
        "ssh" | "smart" | "paramiko" | "paramiko_ssh" => Ok(false),
        other if NOT_UNIX.contains(&other.rsplit('.').next().unwrap_or(other)) => Err(Error::failed(format!(
            "The connection '{other}' is not supported: it is for Windows or network devices."
        ))),
        other => Err(Error::unsupported(format!("The connection plugin '{other}' is not native"))),
    }
}

/// The short name of a native become method.
pub(crate) fn become_plugin<'a>(run: &Run, method: &'a str) -> Result<&'a str> {
    let prefixes = ["ansible.builtin.", "ansible.legacy.", "community.general."];
    let plugin = prefixes.iter().find_map(|prefix| method.strip_prefix(prefix)).unwrap_or(method);
    let is_native = ["sudo", "su", "doas"].contains(&plugin) && !run.python.replaces(method);
    is_native.then_some(plugin).ok_or_else(|| Error::unsupported(format!("The become method '{method}' is not native")))
}

fn ssh(call: &Call<'_>) -> Result<Ssh> {
    let text = |name, general| option(call, name, None, general).map(|text| text.filter(|text| !text.is_empty()));
    let words = |name| {
        let words = shell::split(&text(name, "")?.unwrap_or_default());
        words.map_err(|error| error.context(format!("Invalid {}.", name.trim_start_matches("ssh."))))
    };
    if text("ssh.private_key", "")?.is_some() {
        return Err(Error::failed("The ssh option private_key is not supported.")
            .with_help("Use private_key_file, or add the key to an SSH agent."));
    }
    if text("ssh.pkcs11_provider", "")?.is_some() {
        return Err(Error::unsupported("The ssh option pkcs11_provider is not native"));
    }
    let password = text("ssh.password", "")?.or_else(|| call.run().options.connection_password.clone());
    password.iter().for_each(|password| secrets::register(password));
    if password.is_some() && text("ssh.password_mechanism", "")?.as_deref() == Some("disable") {
        return Err(Error::unsupported("The ssh option password_mechanism=disable is not native"));
    }
    Ok(Ssh {
        host: address(call)?,
        port: whole("port", option(call, "ssh.port", Some(Keyword::Port), "")?)?,
        user: option(call, "ssh.remote_user", Some(Keyword::RemoteUser), "DEFAULT_REMOTE_USER")?
            .filter(|user| !user.is_empty()),
        private_key_file: text("ssh.private_key_file", "DEFAULT_PRIVATE_KEY_FILE")?
            .map(|file| path::expand_user(&file)),
        executable: text("ssh.ssh_executable", "")?.unwrap_or_else(|| "ssh".into()),
        timeout: whole("timeout", text("ssh.timeout", "DEFAULT_TIMEOUT")?)?.unwrap_or_default(),
        host_key_checking: flag("host_key_checking", &setting(call, "ssh.host_key_checking")?)?,
        retries: whole("reconnection_retries", text("ssh.reconnection_retries", "")?)?.unwrap_or_default(),
        control_path: text("ssh.control_path", "")?,
        control_path_dir: text("ssh.control_path_dir", "")?.unwrap_or_default(),
        agent_path: variable(call, &["churten_agent_path"])?.map(|path| path.to_string()),
        ssh_args: words("ssh.ssh_args")?,
        extra_args: [words("ssh.ssh_common_args")?, words("ssh.ssh_extra_args")?].concat(),
        verbosity: whole("verbosity", text("ssh.verbosity", "")?)?.unwrap_or_default(),
        use_tty: flag("use_tty", &setting(call, "ssh.use_tty")?)?,
        password_prompt: text("ssh.sshpass_prompt", "")?,
        password,
    })
}

fn whole<T: std::str::FromStr>(name: &str, text: Option<String>) -> Result<Option<T>> {
    let invalid =
        |text: &str| Error::failed(format!("The connection's {name} must be a whole number in range, not '{text}'."));
    text.map(|text| text.trim().parse().map_err(|_| invalid(&text))).transpose()
}

fn escalation(call: &Call<'_>, target: &Target) -> Result<Option<Become>> {
    let (place, config) = (&call.job.task.place, &call.run().config);
    let wanted = match variable(call, &["ansible_become"])? {
        Some(wanted) => flag("ansible_become", &wanted)?,
        None => place.flag(Keyword::Become, &call.templar)?.unwrap_or_else(|| config.flag("DEFAULT_BECOME")),
    };
    if !wanted {
        return Ok(None);
    }
    let method = match variable(call, &["ansible_become_method"])?.filter(Value::is_truthy) {
        Some(method) => method,
        None => {
            place.keyword(Keyword::BecomeMethod, &call.templar)?.unwrap_or_else(|| config.get("DEFAULT_BECOME_METHOD"))
        }
    };
    let method = method.to_string();
    let plugin = become_plugin(call.run(), &method)?;
    let read = |name: &str, keyword, general| option(call, &format!("{plugin}.{name}"), keyword, general);
    let password = match variable(call, churten_config::variables(&format!("{plugin}.become_pass")))? {
        Some(password) => Some(password.to_string()),
        None => call.run().options.become_password.clone().or(read("become_pass", None, "")?),
    };
    password.iter().for_each(|password| secrets::register(password));
    if *target == Target::Local && !flag("become_strip_preamble", &setting(call, "local.become_strip_preamble")?)? {
        return Err(Error::unsupported("The local option become_strip_preamble=false is not native"));
    }
    let directory = if plugin == "sudo" { read("sudo_chdir", None, "")? } else { None };
    let prompts =
        if plugin == "sudo" { Vec::new() } else { words_of(&setting(call, &format!("{plugin}.prompt_l10n"))?) };
    Ok(Some(Become {
        directory: directory.filter(|directory| !directory.is_empty()),
        prompts,
        timeout: become_timeout(call, target)?,
        user: read("become_user", Some(Keyword::BecomeUser), "DEFAULT_BECOME_USER")?.unwrap_or_else(|| "root".into()),
        executable: read("become_exe", Some(Keyword::BecomeExe), "")?,
        flags: read("become_flags", Some(Keyword::BecomeFlags), "")?,
        method: plugin.into(),
        password,
    }))
}

/// A list option, which a variable may give as text with commas.
fn words_of(value: &Value) -> Vec<String> {
    let words: Vec<String> = match value.as_str() {
        Some(text) => text.split(',').map(|word| word.trim().to_owned()).collect(),
        None => as_items(value).iter().map(Value::to_string).collect(),
    };
    words.into_iter().filter(|word| !word.is_empty()).collect()
}

fn become_timeout(call: &Call<'_>, target: &Target) -> Result<Duration> {
    if let Target::Ssh(ssh) = target {
        return Ok(ssh.timeout() + Duration::from_secs(2));
    }
    let seconds: Option<i32> =
        whole("become_success_timeout", option(call, "local.become_success_timeout", None, "")?)?;
    Ok(Duration::from_secs(seconds.filter(|seconds| *seconds > 0).unwrap_or(10).unsigned_abs().into()))
}

/// What follows the arrow in `[host -> delegate(address)]`.
pub(super) fn delegate_label(call: &Call<'_>, acted: bool) -> Option<String> {
    if call.delegate().is_none() {
        // One that could not be worked out is shown as it was written.
        let written = call.job.task.place.written(Keyword::DelegateTo).next().filter(|written| !written.is_plain());
        return written.filter(|_| !acted && call.delegate_failed).map(Value::to_string);
    }
    let name = &call.delegate().filter(|delegate| delegate.name != call.job.host.name)?.name;
    let address = address(call)
        .ok()
        .filter(|address| acted && *name != address.as_str() && connection(call).is_ok_and(|kind| kind != "local"));
    Some(address.map_or_else(|| name.to_string(), |address| format!("{name}({address})")))
}
