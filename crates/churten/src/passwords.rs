//! Gathers the passwords that flags and settings point to: the vault's, the login's and become's.
//! Wrappers wait for the prompts by their text, so each is exactly Ansible's.

use std::io::{self, Read};
use std::path::Path;

use churten_config::{Config, settings};
use churten_report::Report;
use churten_value::{Error, Notice, Notices, Result, Value, path, yaml};
use churten_vault::{Key, Keyring, password, secrets};

use crate::{cli, terminal};

/// Where a vault password comes from.
pub enum Source {
    /// `--ask-vault-pass`, whose prompt names no id.
    Asked,
    Prompt {
        id: Option<String>,
    },
    File {
        id: Option<String>,
        path: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PasswordUse {
    Reading,
    /// A password that is typed is typed twice.
    Writing,
}

impl Source {
    /// From `[ID@]SOURCE`.
    pub fn named(text: &str) -> Self {
        let (id, place) = text.split_once('@').map_or((None, text), |(id, place)| (Some(id), place));
        let id = id.filter(|id| !id.is_empty()).map(String::from);
        if place == "prompt" { Self::Prompt { id } } else { Self::File { id, path: place.into() } }
    }

    pub fn file(config: &Config, path: &str) -> Self {
        Self::File { id: Some(usual_id(config).into()), path: path.into() }
    }
}

fn usual_id(config: &Config) -> &str {
    config.text(settings::DEFAULT_VAULT_IDENTITY).unwrap_or("default")
}

/// In the order in which their passwords are tried.
pub fn sources(config: &Config, flags: &cli::CommonOptions) -> Vec<Source> {
    let listed = config.list(settings::DEFAULT_VAULT_IDENTITY_LIST);
    let named = listed.iter().chain(&flags.vault_ids).filter(|text| !text.is_empty()).map(|text| Source::named(text));
    let files =
        flags.vault_password_files.iter().map(String::as_str).chain(config.text(settings::DEFAULT_VAULT_PASSWORD_FILE));
    let files = files.filter(|path| !path.is_empty()).map(|path| Source::file(config, path));
    named.chain(files).chain(config.flag(settings::DEFAULT_ASK_VAULT_PASS).then_some(Source::Asked)).collect()
}

/// A file that gives no password is a warning as long as another source gives one.
pub fn keyring(config: &Config, sources: Vec<Source>, purpose: PasswordUse, report: &Report) -> Result<Keyring> {
    let usual = usual_id(config);
    let matching_id = config.flag(settings::DEFAULT_VAULT_ID_MATCH).then(|| usual.to_owned());
    let mut keyring = Keyring { keys: Vec::new(), matching_id };
    let mut failure = None;
    for source in sources {
        let (id, password) = match &source {
            Source::Asked => (None, type_vault_password(None, purpose, report)?),
            Source::Prompt { id } => {
                (id.as_deref(), type_vault_password(Some(id.as_deref().unwrap_or(usual)), purpose, report)?)
            }
            Source::File { id, path } => {
                match password::read(&path::absolute(Path::new(&path::expand(path))), id.as_deref(), &keyring) {
                    Ok(password) => (id.as_deref(), password),
                    Err(error) => {
                        let id = id.as_deref().unwrap_or(usual);
                        report.notice(Notice::warning(format!("Error getting vault password file ({id}): {error}")));
                        failure = Some(error);
                        continue;
                    }
                }
            }
        };
        keyring.keys.push(Key { id: id.unwrap_or(usual).into(), password });
    }
    failure.filter(|_| keyring.keys.is_empty()).map_or(Ok(keyring), Err)
}

fn type_vault_password(id: Option<&str>, purpose: PasswordUse, report: &Report) -> Result<Vec<u8>> {
    let ask = |prompt: String| {
        report.yield_terminal();
        let typed = terminal::ask(&prompt, true)?;
        let typed = typed.ok_or_else(|| Error::failed("The input ended before a vault password was given."))?;
        password::accept(typed.trim_ascii().as_bytes())
            .ok_or_else(|| Error::failed("Invalid vault password was provided: it is empty."))
    };
    let (first, second) = match (purpose, id) {
        (PasswordUse::Reading, None) => return ask("Vault password: ".into()),
        (PasswordUse::Reading, Some(id)) => return ask(format!("Vault password ({id}): ")),
        (PasswordUse::Writing, None) => ("New Vault password: ".into(), "Confirm New Vault password: ".into()),
        (PasswordUse::Writing, Some(id)) => {
            (format!("New vault password ({id}): "), format!("Confirm new vault password ({id}): "))
        }
    };
    let password = ask(first)?;
    if ask(second)? == password { Ok(password) } else { Err(Error::failed("Passwords do not match")) }
}

/// The login's password and become's.
pub fn for_hosts(config: &Config, report: &Report) -> Result<(Option<String>, Option<String>)> {
    let obtain = |asked, prompt: &str, file| -> Result<Option<String>> {
        if !config.flag(asked) {
            return config.text(file).filter(|file| !file.is_empty()).map(read_password).transpose();
        }
        report.yield_terminal();
        let typed = terminal::ask(prompt, true)?.filter(|typed| !typed.is_empty());
        Ok(typed.inspect(|typed| secrets::register(typed)))
    };
    let login = obtain(settings::DEFAULT_ASK_PASS, "SSH password: ", settings::CONNECTION_PASSWORD_FILE)?;
    let method =
        config.text(settings::DEFAULT_BECOME_METHOD).filter(|_| !config.flag(settings::AGNOSTIC_BECOME_PROMPT));
    let falls_back = config.flag(settings::DEFAULT_ASK_PASS) && config.flag(settings::DEFAULT_BECOME_ASK_PASS);
    let hint = if falls_back { "[defaults to SSH password]" } else { "" };
    let prompt = format!("{} password{hint}: ", method.unwrap_or("become").to_uppercase());
    let escalation = obtain(settings::DEFAULT_BECOME_ASK_PASS, &prompt, settings::BECOME_PASSWORD_FILE)?;
    Ok((login.clone(), escalation.or(login.filter(|_| falls_back))))
}

fn read_password(file: &str) -> Result<String> {
    let password = if file == "-" {
        let mut data = Vec::new();
        io::stdin()
            .read_to_end(&mut data)
            .map_err(|error| Error::failed(format!("Could not read a password: {error}.")))?;
        password::accept(&data).ok_or_else(|| Error::failed("Invalid password: standard input gave an empty one."))?
    } else {
        password::read(Path::new(file), None, &Keyring::default())?
    };
    String::from_utf8(password).map_err(|_| Error::failed(format!("The password in {file} is not UTF-8 text.")))
}

/// Masks what a wrapper lists as secret, in the files or from the scripts that `_ANSIBLE_SECRETS_INPUT_FILES` names.
pub fn register_listed(config: &Config) -> Result<()> {
    for file in config.paths(settings::SECRETS_INPUT_FILES) {
        // What is wrong is never quoted, since it may be the secret.
        let wrong = |what: &str| Error::failed(format!("Secrets input file '{}' {what}.", file.display()));
        let text = String::from_utf8(password::content(&file)?).map_err(|_| wrong("is not UTF-8 text"))?;
        let content = yaml::load(&text, &yaml::Source::default()).map_err(|_| wrong("is neither YAML nor JSON"))?;
        let content = content.as_map().ok_or_else(|| wrong("must contain a mapping"))?;
        if !matches!(content.get("version"), Some(Value::Int(1))) {
            return Err(wrong("has an unsupported version; supported versions are: 1"));
        }
        let listed =
            content.get("secrets").and_then(Value::as_list).ok_or_else(|| wrong("must contain a 'secrets' list"))?;
        for (index, secret) in listed.iter().enumerate() {
            secrets::register(
                secret.as_str().ok_or_else(|| wrong(&format!("entry secrets[{index}] must be a string")))?,
            );
        }
    }
    Ok(())
}
