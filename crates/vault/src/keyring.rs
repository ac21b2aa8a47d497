//! The vault passwords of a run, and the text that waits to be decrypted with them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use churten_value::{Error, Object, Result, Str, Value};

use crate::{Envelope, secrets};

/// A password and its vault id.
#[derive(Clone)]
pub struct Key {
    pub id: String,
    pub password: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Keyring {
    pub keys: Vec<Key>,
    /// When set, only keys with the text's own id are tried, and text without one has this id.
    pub matching_id: Option<String>,
}

impl Keyring {
    /// The data, and the key that opened it.
    pub fn decrypt(&self, text: &[u8]) -> Result<(Vec<u8>, &Key)> {
        let envelope = Envelope::parse(text)?;
        if self.keys.is_empty() {
            let help = "Give a password with --vault-password-file, --vault-id or --ask-vault-pass.";
            return Err(Error::failed("Attempting to decrypt but no vault secrets found.").with_help(help));
        }
        let id = envelope.id.as_ref().or(self.matching_id.as_ref());
        let (named, others): (Vec<_>, Vec<_>) = self.keys.iter().partition(|key| Some(&key.id) == id);
        let mut candidates = named.into_iter().chain(others.into_iter().filter(|_| self.matching_id.is_none()));
        candidates
            .find_map(|key| Some((envelope.open(&key.password)?, key)))
            .ok_or_else(|| Error::failed("Decryption failed (no vault secrets were found that could decrypt)."))
    }
}

/// A `!vault` value. It is decrypted on first use, so a run needs only the passwords of the values that it reads.
pub(crate) struct VaultedText {
    ciphertext: Str,
    keyring: Arc<Keyring>,
    plain: OnceLock<Result<Str>>,
}

impl VaultedText {
    pub fn value(ciphertext: Str, keyring: &Arc<Keyring>) -> Value {
        Value::object(Self { ciphertext, keyring: keyring.clone(), plain: OnceLock::new() })
    }

    fn decrypt(&self) -> Result<Str> {
        let (data, _) = self.keyring.decrypt(self.ciphertext.as_bytes())?;
        let text = String::from_utf8(data).map_err(|_| Error::failed("The vaulted value is not UTF-8 text."))?;
        secrets::register(&text);
        Ok(self.ciphertext.decrypted(&text))
    }
}

impl Object for VaultedText {
    fn type_name(&self) -> &'static str {
        "EncryptedString"
    }

    fn resolve(&self) -> Result<Option<Value>> {
        let plain = self.plain.get_or_init(|| {
            let unusable = |error: Error| error.context("Attempt to use undecryptable variable.");
            self.decrypt().map_err(|error| unusable(error.at(self.ciphertext.origin())))
        });
        Ok(Some(plain.clone()?.into()))
    }

    fn ciphertext(&self) -> Option<&str> {
        Some(&self.ciphertext)
    }

    fn equals(&self, other: &dyn Object) -> bool {
        other.ciphertext() == self.ciphertext()
    }
}

impl fmt::Debug for VaultedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Vaulted")
    }
}
