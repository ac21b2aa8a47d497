//! The options of the `ssh` connection.

use churten_config::{Key, settings, types};
use churten_playbook::Keyword;
use churten_transport::{PrivateKey, Ssh};
use churten_value::{Result, path, shell};
use churten_vault::secrets;

use super::options::{PluginOptions, address, whole_number};
use super::spec::NotNative;

pub(super) fn read(options: PluginOptions<'_>) -> Result<Ssh, NotNative> {
    let private_key = private_key(options)?;
    if options.filled_text(settings::SSH_PKCS11_PROVIDER)?.is_some() {
        return Err(NotNative::NeedsPython("The ssh option pkcs11_provider is not native".into()));
    }
    let password =
        options.filled_text(settings::SSH_PASSWORD)?.or_else(|| options.run().options.connection_password.clone());
    if let Some(password) = &password {
        secrets::register(password);
        if options.text(settings::SSH_PASSWORD_MECHANISM)?.as_deref() == Some("disable") {
            return Err(NotNative::NeedsPython("The ssh option password_mechanism=disable is not native".into()));
        }
    }
    let user = options.overridable(
        settings::SSH_REMOTE_USER,
        Some(Keyword::RemoteUser),
        Some(settings::DEFAULT_REMOTE_USER.any()),
    )?;
    let private_key_file =
        options.overridable(settings::SSH_PRIVATE_KEY_FILE, None, Some(settings::DEFAULT_PRIVATE_KEY_FILE.any()))?;
    let timeout = options.overridable(settings::SSH_TIMEOUT, None, Some(settings::DEFAULT_TIMEOUT.any()))?;
    let retries = options.filled_text(settings::SSH_RECONNECTION_RETRIES)?;
    Ok(Ssh {
        host: address(options.host_task, options.vars)?,
        port: whole_number("port", options.overridable(settings::SSH_PORT, Some(Keyword::Port), None)?)?,
        user: user.filter(|user| !user.is_empty()),
        private_key_file: private_key_file.filter(|file| !file.is_empty()).map(|file| path::expand_user(&file)),
        executable: options.filled_text(settings::SSH_SSH_EXECUTABLE)?.unwrap_or_else(|| "ssh".into()),
        timeout: whole_number("timeout", timeout.filter(|timeout| !timeout.is_empty()))?.unwrap_or_default(),
        host_key_checking: options.flag(settings::SSH_HOST_KEY_CHECKING)?,
        retries: whole_number("reconnection_retries", retries)?.unwrap_or_default(),
        control_path: options.filled_text(settings::SSH_CONTROL_PATH)?,
        control_path_dir: options.text(settings::SSH_CONTROL_PATH_DIR)?.unwrap_or_default(),
        agent_path: options.vars.target_variable(&["churten_agent_path"])?.map(|path| path.to_string()),
        ssh_args: words(options, settings::SSH_SSH_ARGS)?,
        extra_args: [words(options, settings::SSH_SSH_COMMON_ARGS)?, words(options, settings::SSH_SSH_EXTRA_ARGS)?]
            .concat(),
        verbosity: whole_number("verbosity", options.filled_text(settings::SSH_VERBOSITY)?)?.unwrap_or_default(),
        use_tty: options.flag(settings::SSH_USE_TTY)?,
        password_prompt: options.filled_text(settings::SSH_SSHPASS_PROMPT)?,
        password,
        private_key,
    })
}

fn private_key(options: PluginOptions<'_>) -> Result<Option<PrivateKey>> {
    let Some(text) = options.filled_text(settings::SSH_PRIVATE_KEY)? else { return Ok(None) };
    let passphrase = options.filled_text(settings::SSH_PRIVATE_KEY_PASSPHRASE)?;
    secrets::register(&text);
    if let Some(passphrase) = &passphrase {
        secrets::register(passphrase);
    }
    Ok(Some(PrivateKey { text, passphrase }))
}

fn words(options: PluginOptions<'_>, key: Key<types::Text>) -> Result<Vec<String>> {
    let name = key.any().setting.name.trim_start_matches("ssh.");
    shell::split(&options.text(key)?.unwrap_or_default()).map_err(|error| error.context(format!("Invalid {name}.")))
}
