//! Chooses a task's connection by its name: a native one, Ansible's own plugin, or none.

use std::sync::LazyLock;

use churten_config::{PluginName, settings};
use churten_playbook::Keyword;
use churten_transport::Target;
use churten_value::{Result, Value};

use super::exec_tools::ExecTool;
use super::options::PluginOptions;
use super::spec::{ConnectionSpec, NotNative};
use super::{become_options, exec_options, ssh_options};
use crate::context::RunContext;
use crate::render::{HostTask, TaskVars};

pub(crate) enum NativeConnection {
    Local,
    Ssh,
    Exec(&'static ExecTool),
}

pub(crate) fn native_connection(run: &RunContext, name: &str) -> Result<NativeConnection, NotNative> {
    match PluginName::shortest(name) {
        own if run.python.replaces(own) => {
            Err(NotNative::NeedsPython(format!("The project has its own connection plugin '{own}'")))
        }
        "local" => Ok(NativeConnection::Local),
        "ssh" | "smart" | "paramiko" | "paramiko_ssh" => Ok(NativeConnection::Ssh),
        other => match ExecTool::named(other) {
            Some(tool) => Ok(NativeConnection::Exec(tool)),
            None => Err(NotNative::NeedsPython(format!("The connection plugin '{other}' is not native"))),
        },
    }
}

/// The plugin that the task's variables, keywords or settings name.
pub(crate) fn connection_name(host_task: HostTask<'_>, vars: &TaskVars) -> Result<String> {
    let name = match vars.target_variable(&["ansible_connection"])? {
        Some(name) => Some(name),
        None => host_task.task.context.keyword(Keyword::Connection, &vars.templar)?,
    };
    let name = name.unwrap_or_else(|| host_task.run().config.get(settings::DEFAULT_TRANSPORT)).to_text();
    Ok(PluginName::shortest(&name).to_owned())
}

/// Whether this value of `ansible_shell_type` means Windows.
pub(crate) fn is_windows_shell(shell: &Value) -> bool {
    matches!(PluginName::shortest(&shell.to_text()), "powershell" | "cmd")
}

pub(super) fn choose(options: PluginOptions<'_>) -> Result<ConnectionSpec, NotNative> {
    static OWN_NAME: LazyLock<Option<String>> =
        LazyLock::new(|| Some(nix::unistd::User::from_uid(nix::unistd::getuid()).ok()??.name));
    if let Some(shell) = options.vars.target_variable(&["ansible_shell_type"])?
        && is_windows_shell(&shell)
    {
        return Err(NotNative::NeedsPython(format!("The shell '{shell}' is not native")));
    }
    if let Some(shell) = options.vars.shell_executable()?
        && shell.contains(char::is_whitespace)
    {
        return Err(NotNative::NeedsPython(format!(
            "An ansible_shell_executable with arguments ('{shell}') is not native"
        )));
    }
    let target = choose_target(options)?;
    let login = match &target {
        Target::Local => &*OWN_NAME,
        Target::Ssh(ssh) => &ssh.user,
        Target::Exec(exec) => &exec.user,
    };
    let mut become_ = become_options::read(options, &target)?;
    if !options.run().config.flag(settings::BECOME_ALLOW_SAME_USER) {
        become_.take_if(|to| login.as_ref() == Some(&to.user));
    }
    Ok(ConnectionSpec { target, become_ })
}

/// The link, whoever the task becomes.
pub(super) fn choose_target(options: PluginOptions<'_>) -> Result<Target, NotNative> {
    match native_connection(options.run(), &connection_name(options.host_task, options.vars)?)? {
        NativeConnection::Local => Ok(Target::Local),
        NativeConnection::Ssh => Ok(Target::Ssh(ssh_options::read(options)?)),
        NativeConnection::Exec(tool) => Ok(Target::Exec(exec_options::read(options, tool)?)),
    }
}
