//! Fills in the command line of a container's tool from the task's variables and the settings.

use std::path::Path;
use std::time::Duration;

use churten_config::{AnyKey, Key, settings, types};
use churten_playbook::Keyword;
use churten_transport::{CopyCommand, Exec};
use churten_value::{Error, Result, Value, shell};

use super::exec_tools::{ContainerName, Copying, ExecTool, Part};
use super::options::{PluginOptions, address, whole_number};
use super::spec::NotNative;

pub(super) fn read(options: PluginOptions<'_>, tool: &ExecTool) -> Result<Exec, NotNative> {
    for key in tool.not_native {
        if options.filled_text(*key)?.is_some_and(|value| Some(value.as_str()) != key.setting.default) {
            return Err(not_native(*key, ""));
        }
    }
    let container = container_name(options, &tool.container)?;
    let is_chroot = matches!(tool.container, ContainerName::Folder);
    if is_chroot {
        check_chroot(options, &container)?;
    }
    let user = if is_chroot { Some("root".to_owned()) } else { user(options, tool)? };
    let line = CommandLine { options, container: &container, user: user.as_deref() };
    let program = line.words(tool.program)?;
    let copy = match tool.copying {
        Copying::Tool(arguments, separator) => Some(CopyCommand {
            command: program.iter().cloned().chain(arguments.iter().map(|word| (*word).to_owned())).collect(),
            destination_prefix: format!("{container}{separator}"),
        }),
        Copying::Directly => Some(CopyCommand {
            command: ["install", "-m", "755"].map(String::from).to_vec(),
            destination_prefix: container.clone(),
        }),
        Copying::Impossible => None,
    };
    let shell = match tool.shell {
        Some(key) => options.filled_text(key)?,
        None => options.vars.shell_executable()?,
    };
    Ok(Exec {
        command: [program, line.words(tool.exec)?].concat(),
        shell: shell.unwrap_or_else(|| "/bin/sh".into()),
        splits_raw_commands: tool.splits_raw_commands,
        environment: tool.environment.map_or(Ok(Vec::new()), |key| entries(options, key))?,
        copy,
        signs_of_no_container: tool.signs_of_no_container,
        is_chroot,
        user,
        timeout: timeout(options, tool)?,
        agent_path: options.vars.target_variable(&["churten_agent_path"])?.map(|path| path.to_string()),
    })
}

fn not_native(key: AnyKey, when: &str) -> NotNative {
    NotNative::NeedsPython(format!("The connection's option {}{when} is not native", key.setting.name))
}

fn container_name(options: PluginOptions<'_>, source: &ContainerName) -> Result<String> {
    let own_name = || options.vars.delegate().unwrap_or(options.host_task.host).name.to_string();
    // The host's own name is a variable of each such option, so it beats the settings.
    let named = |key: Key<types::Text>| -> Result<String> {
        Ok(options.vars.target_variable(key.any().setting.vars)?.map_or_else(own_name, |name| name.to_string()))
    };
    let name = match *source {
        ContainerName::Named(key) => named(key)?,
        ContainerName::NamedOrAddress(key) => match options.filled_text(key)? {
            Some(name) => name,
            None => address(options.host_task, options.vars)?,
        },
        ContainerName::Instance { remote, name } => {
            let name = named(name)?;
            format!("{}:{}", options.text(remote)?.unwrap_or_default(), name.split('.').next().unwrap_or_default())
        }
        ContainerName::Address | ContainerName::Folder => address(options.host_task, options.vars)?,
    };
    refuse_option("container", &name)?;
    Ok(name)
}

fn refuse_option(what: &str, name: &str) -> Result<()> {
    if name.is_empty() || name.starts_with('-') {
        return Err(Error::failed(format!("The {what} name {name:?} is empty, or would be taken for an option.")));
    }
    Ok(())
}

fn check_chroot(options: PluginOptions<'_>, folder: &str) -> Result<()> {
    if !Path::new(folder).is_dir() {
        return Err(Error::failed(format!("{folder} is not a directory")));
    }
    if Path::new(folder).join("bin/sh").symlink_metadata().is_err() {
        return Err(Error::failed(format!("{folder} does not look like a chrootable dir (/bin/sh missing)")));
    }
    if !nix::unistd::geteuid().is_root() && !options.flag(settings::CHROOT_DISABLE_ROOT_CHECK)? {
        let error = Error::failed("The chroot connection requires running as root.");
        return Err(error.with_help("The option disable_root_check lifts this check."));
    }
    Ok(())
}

/// A tool with no option for it still has the play's user, which decides whether `become` has anything to do.
fn user(options: PluginOptions<'_>, tool: &ExecTool) -> Result<Option<String>> {
    let key = tool.user.unwrap_or(settings::SSH_REMOTE_USER);
    let mut user = options.overridable(key, Some(Keyword::RemoteUser), Some(settings::DEFAULT_REMOTE_USER.any()))?;
    if user.is_none() && tool.takes_ssh_user {
        user = options.text(settings::SSH_REMOTE_USER)?;
    }
    let user = user.filter(|user| !user.is_empty());
    user.iter().try_for_each(|user| refuse_option("user", user))?;
    Ok(user)
}

fn timeout(options: PluginOptions<'_>, tool: &ExecTool) -> Result<Duration> {
    let general = settings::DEFAULT_TIMEOUT;
    let text = options.overridable(tool.timeout.unwrap_or(general), None, Some(general.any()))?;
    let seconds: Option<u32> = whole_number("timeout", text)?;
    Ok(Duration::from_secs(seconds.filter(|seconds| *seconds > 0).unwrap_or(10).into()))
}

/// Ansible's plugins each treat a value that is not text in their own way.
fn entries(options: PluginOptions<'_>, key: Key<types::Text>) -> Result<Vec<(String, String)>, NotNative> {
    let given = options.vars.setting(key)?;
    if !given.is_truthy() {
        return Ok(Vec::new());
    }
    let texts = |(name, value): (&Value, &Value)| Some((name.as_str()?.to_owned(), value.as_str()?.to_owned()));
    let entries = given.as_map().and_then(|entries| entries.iter().map(texts).collect());
    entries.ok_or_else(|| not_native(key.any(), " with anything but a mapping of texts"))
}

struct CommandLine<'a> {
    options: PluginOptions<'a>,
    container: &'a str,
    user: Option<&'a str>,
}

impl CommandLine<'_> {
    fn words(&self, parts: &[Part]) -> Result<Vec<String>, NotNative> {
        let mut words = Vec::new();
        for part in parts {
            words.extend(self.words_of(part)?);
        }
        Ok(words)
    }

    fn words_of(&self, part: &Part) -> Result<Vec<String>, NotNative> {
        let flagged = |flag: &str, value: String| vec![flag.to_owned(), value];
        let words = match *part {
            Part::Word(word) => Some(vec![word.into()]),
            Part::Value(key) => Some(vec![self.text(key)?.unwrap_or_default()]),
            Part::Flag(flag, key) => self.text(key)?.map(|value| flagged(flag, value)),
            Part::Switch(flag, key) => self.options.flag(key)?.then(|| vec![flag.into()]),
            Part::Negated(flag, key) => {
                let is_on = self.text(key)?.map(|text| Value::from(text).to_flag().unwrap_or(false));
                is_on.map(|is_on| vec![format!("{flag}={}", !is_on)])
            }
            Part::FlagForEach(flag, key) => {
                let entries = entries(self.options, key)?;
                Some(entries.iter().flat_map(|(name, value)| flagged(flag, format!("{name}={value}"))).collect())
            }
            Part::SplitAtSpaces(key) => self.text(key)?.map(|text| text.split(' ').map(String::from).collect()),
            Part::SplitAsShellWords(key) => self.text(key)?.map(|text| shell::split(&text)).transpose()?,
            Part::User(flag) => self.user.map(|user| flagged(flag, user.into())),
            Part::SwitchUser(key) => match self.user {
                None | Some("root") => None,
                Some(user) => Some(vec![self.text(key)?.unwrap_or_default(), user.into(), "-c".into()]),
            },
            Part::Container => Some(vec![self.container.into()]),
        };
        Ok(words.unwrap_or_default())
    }

    /// A kubeconfig may be given as a mapping, which needs a file of its own.
    fn text(&self, key: Key<types::Text>) -> Result<Option<String>, NotNative> {
        match self.options.vars.setting(key)? {
            Value::Map(_) | Value::List(_) => Err(not_native(key.any(), " with a mapping or a list")),
            Value::None => Ok(None),
            value => Ok(Some(value.to_string()).filter(|text| !text.is_empty())),
        }
    }
}
