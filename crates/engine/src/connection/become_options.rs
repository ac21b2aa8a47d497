//! Whether a task becomes another user, and the options of the native become methods.

use std::time::Duration;

use churten_config::{Key, PluginName, settings, types};
use churten_playbook::{Keyword, as_items};
use churten_transport::{Become, Target};
use churten_value::{Result, Value};
use churten_vault::secrets;

use super::options::{PluginOptions, whole_number};
use super::spec::NotNative;
use crate::context::RunContext;
use crate::keywords::to_flag;

/// A native become method, and the settings that hold its options.
pub(crate) struct BecomeMethod {
    name: &'static str,
    user: Key<types::Text>,
    executable: Key<types::Text>,
    flags: Key<types::Text>,
    password: Key<types::Text>,
    directory: Option<Key<types::Text>>,
    prompts: Option<Key<types::List>>,
}

static METHODS: [BecomeMethod; 3] = [
    BecomeMethod {
        name: "sudo",
        user: settings::SUDO_BECOME_USER,
        executable: settings::SUDO_BECOME_EXE,
        flags: settings::SUDO_BECOME_FLAGS,
        password: settings::SUDO_BECOME_PASS,
        directory: Some(settings::SUDO_SUDO_CHDIR),
        prompts: None,
    },
    BecomeMethod {
        name: "su",
        user: settings::SU_BECOME_USER,
        executable: settings::SU_BECOME_EXE,
        flags: settings::SU_BECOME_FLAGS,
        password: settings::SU_BECOME_PASS,
        directory: None,
        prompts: Some(settings::SU_PROMPT_L10N),
    },
    BecomeMethod {
        name: "doas",
        user: settings::DOAS_BECOME_USER,
        executable: settings::DOAS_BECOME_EXE,
        flags: settings::DOAS_BECOME_FLAGS,
        password: settings::DOAS_BECOME_PASS,
        directory: None,
        prompts: Some(settings::DOAS_PROMPT_L10N),
    },
];

pub(crate) fn native_become_method(run: &RunContext, name: &str) -> Result<&'static BecomeMethod, NotNative> {
    let short_name = PluginName::parse(name).short_within(&["community.general"]);
    match METHODS.iter().find(|method| Some(method.name) == short_name) {
        Some(method) if !run.python.replaces(name) => Ok(method),
        _ => Err(NotNative::NeedsPython(format!("The become method '{name}' is not native"))),
    }
}

/// `None` if the task runs as the user who logs in.
pub(super) fn read(options: PluginOptions<'_>, target: &Target) -> Result<Option<Become>, NotNative> {
    if !is_wanted(options)? {
        return Ok(None);
    }
    let method = native_become_method(options.run(), &method_name(options)?)?;
    let password = match options.vars.target_variable(method.password.any().setting.vars)? {
        Some(password) => Some(password.to_string()),
        None => options.run().options.become_password.clone().or(options.text(method.password)?),
    };
    if let Some(password) = &password {
        secrets::register(password);
    }
    if *target == Target::Local && !options.flag(settings::LOCAL_BECOME_STRIP_PREAMBLE)? {
        return Err(NotNative::NeedsPython("The local option become_strip_preamble=false is not native".into()));
    }
    let user =
        options.overridable(method.user, Some(Keyword::BecomeUser), Some(settings::DEFAULT_BECOME_USER.any()))?;
    Ok(Some(Become {
        method: method.name.into(),
        user: user.unwrap_or_else(|| "root".into()),
        executable: options.overridable(method.executable, Some(Keyword::BecomeExe), None)?,
        flags: options.overridable(method.flags, Some(Keyword::BecomeFlags), None)?,
        directory: method.directory.map_or(Ok(None), |key| options.filled_text(key))?,
        prompts: words_of(&method.prompts.map_or(Ok(Value::None), |key| options.vars.setting(key))?),
        timeout: timeout(options, target)?,
        password,
    }))
}

fn is_wanted(options: PluginOptions<'_>) -> Result<bool> {
    if let Some(wanted) = options.vars.target_variable(&["ansible_become"])? {
        return to_flag("ansible_become", &wanted);
    }
    let keyword = options.host_task.task.context.flag(Keyword::Become, &options.vars.templar)?;
    Ok(keyword.unwrap_or_else(|| options.run().config.flag(settings::DEFAULT_BECOME)))
}

fn method_name(options: PluginOptions<'_>) -> Result<String> {
    let name = match options.vars.target_variable(&["ansible_become_method"])? {
        Some(name) if name.is_truthy() => Some(name),
        _ => options.keyword(Keyword::BecomeMethod)?,
    };
    Ok(name.unwrap_or_else(|| options.run().config.get(settings::DEFAULT_BECOME_METHOD)).to_string())
}

/// A list option, which a variable may give as text with commas.
fn words_of(value: &Value) -> Vec<String> {
    let words: Vec<String> = match value.as_str() {
        Some(text) => text.split(',').map(|word| word.trim().to_owned()).collect(),
        None => as_items(value).iter().map(Value::to_string).collect(),
    };
    words.into_iter().filter(|word| !word.is_empty()).collect()
}

fn timeout(options: PluginOptions<'_>, target: &Target) -> Result<Duration> {
    match target {
        Target::Ssh(ssh) => return Ok(ssh.timeout() + Duration::from_secs(2)),
        Target::Exec(exec) => return Ok(exec.timeout),
        Target::Local => {}
    }
    let seconds: Option<i32> =
        whole_number("become_success_timeout", options.text(settings::LOCAL_BECOME_SUCCESS_TIMEOUT)?)?;
    Ok(Duration::from_secs(seconds.filter(|seconds| *seconds > 0).unwrap_or(10).unsigned_abs().into()))
}
