//! `churten vault`: chooses the passwords, and carries out one action.
//! Every input is read and converted before any file is replaced, so a wrong password leaves all as it was.

mod editor;
mod files;
mod inline;
mod inline_edit;
mod layout;
mod strings;
mod usage;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use churten_config::{Config, settings};
use churten_report::Report;
use churten_value::{Error, Result};
use churten_vault::{Envelope, Key, Keyring, encrypt, is_encrypted};

use inline::InlineValues;
use inline_edit::InlineEdit;
use usage::wrong;

use crate::cli::{self, VaultAction};
use crate::passwords::{self, PasswordUse, Source};
use crate::session;

struct Vault<'a> {
    config: Config,
    report: &'a Report,
    flags: &'a cli::CommonOptions,
}

pub fn run(arguments: &cli::Vault, alias: Option<&str>, report: &Report) -> Result<u8> {
    let (flags, encrypting_id) = arguments.action.keys();
    if let Some(id) = flags.vault_ids.iter().find(|id| id.contains(';')) {
        return Err(wrong(format!("'{id}' is not a valid vault id. The character ';' is not allowed in vault ids")));
    }
    let config = session::configure(alias, report, |config| {
        cli::CommonOptions { verbosity: flags.verbosity.saturating_add(arguments.verbosity), ..flags.clone() }
            .apply(config);
        encrypting_id.into_iter().for_each(|id| config.set(settings::DEFAULT_VAULT_ENCRYPT_IDENTITY, id.into()));
    })?;
    // What follows writes to the streams itself.
    report.yield_terminal();
    Vault { config, report, flags }.carry_out(&arguments.action).map(|()| 0)
}

impl Vault<'_> {
    fn carry_out(&self, action: &VaultAction) -> Result<()> {
        match action {
            VaultAction::Encrypt { files, output, .. } => {
                let key = self.key_to_encrypt()?;
                self.convert(files, output.destination.as_deref(), "encrypt", |data| {
                    Ok(self.seal(data, &key)?.into())
                })?;
                self.confirm("Encryption successful");
            }
            VaultAction::Decrypt { files, output, .. } => {
                let keyring = self.keyring()?;
                self.convert(files, output.destination.as_deref(), "decrypt", |data| Ok(keyring.decrypt(data)?.0))?;
                self.confirm("Decryption successful");
            }
            VaultAction::Rekey { files, new_vault_password_file, new_vault_id, .. } => {
                let keyring = self.keyring()?;
                let key = self.key_to_rekey(new_vault_id.as_deref(), new_vault_password_file.as_deref())?;
                self.convert(files, None, "rekey", |data| Ok(self.rekey(data, &keyring, &key)?.into()))?;
                self.report.print_aside("Rekey successful");
            }
            VaultAction::View { files, .. } => {
                let keyring = self.keyring()?;
                for file in files {
                    let data =
                        self.plain_text(&files::read(file)?, &keyring).map_err(|error| failure("view", file, error))?;
                    self.report.yield_terminal();
                    editor::page(&data, &self.config)?;
                }
            }
            VaultAction::Edit { files, .. } => {
                let keyring = self.keyring()?;
                files
                    .iter()
                    .try_for_each(|file| self.edit(file, &keyring).map_err(|error| failure("edit", file, error)))?;
            }
            VaultAction::Create { file, skip_tty_check, .. } => self.create(file, *skip_tty_check)?,
            VaultAction::EncryptString { strings, output, .. } => {
                let key = self.key_to_encrypt()?;
                let text = strings::encrypt(strings, self.report, &|data| self.seal(data, &key))?;
                files::write(
                    output.destination.as_deref().unwrap_or(files::STREAM.as_ref()),
                    text.as_bytes(),
                    files::Mode::Private,
                )?;
                self.confirm("Encryption successful");
            }
        }
        Ok(())
    }

    fn gather(&self, mut sources: Vec<Source>, purpose: PasswordUse) -> Result<Keyring> {
        if sources.is_empty() {
            sources.push(Source::Asked);
        }
        passwords::keyring(&self.config, sources, purpose, self.report)
    }

    fn keyring(&self) -> Result<Keyring> {
        self.gather(passwords::sources(&self.config, self.flags), PasswordUse::Reading)
    }

    fn encrypting_id(&self) -> Option<&str> {
        self.config.text(settings::DEFAULT_VAULT_ENCRYPT_IDENTITY).filter(|id| !id.is_empty())
    }

    fn key_to_encrypt(&self) -> Result<Key> {
        self.choose(self.gather(passwords::sources(&self.config, self.flags), PasswordUse::Writing)?)
    }

    /// The new password is the one named on the command line; with none, that of the id to encrypt with, or typed.
    fn key_to_rekey(&self, id: Option<&str>, file: Option<&str>) -> Result<Key> {
        let mut sources = Vec::from_iter(id.map(Source::named).or(file.map(|file| Source::file(&self.config, file))));
        if self.encrypting_id().is_some() || (sources.is_empty() && !self.config.flag(settings::DEFAULT_ASK_VAULT_PASS))
        {
            let listed = self.config.list(settings::DEFAULT_VAULT_IDENTITY_LIST);
            sources.extend(listed.iter().filter(|_| self.encrypting_id().is_some()).map(|text| Source::named(text)));
            let usual = self.config.text(settings::DEFAULT_VAULT_PASSWORD_FILE).filter(|file| !file.is_empty());
            sources.extend(usual.map(|file| Source::file(&self.config, file)));
        }
        self.choose(self.gather(sources, PasswordUse::Writing)?)
    }

    fn choose(&self, Keyring { keys, .. }: Keyring) -> Result<Key> {
        let names: Vec<&str> = keys.iter().map(|key| key.id.as_str()).collect();
        let ids = names.join(",");
        let listed = names.into_iter().collect::<churten_value::Value>().repr();
        match (self.encrypting_id(), &keys[..]) {
            (None, [only]) => Ok(only.clone()),
            (None, _) => Err(wrong(format!(
                "The vault-ids {ids} are available to encrypt. Specify the vault-id to encrypt with --encrypt-vault-id"
            ))),
            (Some(id), _) => keys.into_iter().find(|key| key.id == id).ok_or_else(|| {
                Error::failed(format!(
                    "Did not find a match for --encrypt-vault-id={id} in the known vault-ids {listed}"
                ))
            }),
        }
    }

    fn seal(&self, data: &[u8], key: &Key) -> Result<String> {
        let salt = self.config.text(settings::VAULT_ENCRYPT_SALT).filter(|salt| !salt.is_empty());
        encrypt(data, &key.password, Some(&key.id), salt.map(str::as_bytes))
    }

    fn convert(
        &self,
        given: &[PathBuf],
        output: Option<&Path>,
        verb: &str,
        change: impl Fn(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        if output.is_some() && given.len() > 1 {
            return Err(wrong("At most one input file may be used with the --output option"));
        }
        if given.is_empty() && io::stdin().is_terminal() {
            let kind = if verb == "encrypt" { "plaintext" } else { "ciphertext" };
            self.report.print_aside(&format!("Reading {kind} input from stdin"));
        }
        let stream = [PathBuf::from(files::STREAM)];
        let given = if given.is_empty() { &stream } else { given };
        let changed = given.iter().map(|file| change(&files::read(file)?).map_err(|error| failure(verb, file, error)));
        let changed = changed.collect::<Result<Vec<_>>>()?;
        let mode = if verb == "rekey" { files::Mode::Kept } else { files::Mode::Private };
        given.iter().zip(changed).try_for_each(|(file, data)| files::write(output.unwrap_or(file), &data, mode))
    }

    fn plain_text(&self, data: &[u8], keyring: &Keyring) -> Result<Vec<u8>> {
        if is_encrypted(data) {
            return Ok(keyring.decrypt(data)?.0);
        }
        Ok(InlineValues::open(data, keyring, self.report)?.plain_text()?.into())
    }

    fn rekey(&self, data: &[u8], keyring: &Keyring, key: &Key) -> Result<String> {
        if is_encrypted(data) {
            return self.seal(&keyring.decrypt(data)?.0, key);
        }
        InlineValues::open(data, keyring, self.report)?.rekeyed(key, &|plain, key| self.seal(plain, key))
    }

    fn edit_values(&self, file: &Path, original: &[u8], keyring: &Keyring) -> Result<()> {
        let new_key = |values: &InlineValues| match values.only_key() {
            Some(key) if self.encrypting_id().is_none() => Ok(key.clone()),
            _ => self.choose(keyring.clone()),
        };
        let edit = InlineEdit {
            file,
            original,
            values: InlineValues::open(original, keyring, self.report)?,
            new_key: &new_key,
            seal: &|plain, key| self.seal(plain, key),
            config: &self.config,
            report: self.report,
        };
        edit.run()
    }

    /// The file keeps its id and password, and is left alone if nothing was changed.
    fn edit(&self, file: &Path, keyring: &Keyring) -> Result<()> {
        let text = files::read(file)?;
        if !is_encrypted(&text) {
            return self.edit_values(file, &text, keyring);
        }
        let (before, key) = keyring.decrypt(&text)?;
        let key = Key { id: Envelope::parse(&text)?.id.unwrap_or_default(), password: key.password.clone() };
        files::check_writable(file)?;
        let after = editor::edit(&before, file, &self.config)?;
        if after == before {
            Ok(())
        } else {
            files::write(file, self.seal(&after, &key)?.as_bytes(), files::Mode::Kept)
        }
    }

    fn create(&self, file: &Path, without_terminal: bool) -> Result<()> {
        if !without_terminal && !io::stdout().is_terminal() {
            return Err(wrong("not a tty, editor cannot be opened"));
        }
        if churten_value::path::status(file)?.is_some() {
            return Err(Error::failed(format!("{} exists, please use 'edit' instead", file.display())));
        }
        let key = self.key_to_encrypt()?;
        files::make_folder_for(file, self.report)?;
        files::check_writable(file)?;
        files::write(file, self.seal(&editor::edit(b"", file, &self.config)?, &key)?.as_bytes(), files::Mode::Private)
    }

    fn confirm(&self, text: &str) {
        if io::stdout().is_terminal() {
            self.report.print_aside(text);
        }
    }
}

fn failure(verb: &str, file: &Path, error: Error) -> Error {
    error.context(format!("Failed to {verb} '{}'.", file.display()))
}
