//! A private key that is given as text, in the ssh option `private_key`.

use base64::prelude::*;
use churten_value::{Error, Result};

const BEGIN: &str = "-----BEGIN OPENSSH PRIVATE KEY-----";
const END: &str = "-----END OPENSSH PRIVATE KEY-----";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PrivateKey {
    pub text: String,
    pub passphrase: Option<String>,
}

impl PrivateKey {
    /// No error quotes the key.
    pub(crate) fn decrypt(&self) -> Result<ssh_key::PrivateKey> {
        let Some((encoded, _)) = self.text.split_once(BEGIN).and_then(|(_, rest)| rest.split_once(END)) else {
            return Err(Error::failed(
                "The private_key is not a key in OpenSSH's format, to which `ssh-keygen -p` converts older ones.",
            ));
        };
        // YAML may have folded or indented the lines.
        let encoded: String = encoded.split_whitespace().collect();
        let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| Error::failed("The private_key is damaged."))?;
        let key = ssh_key::PrivateKey::from_bytes(&bytes)
            .map_err(|error| Error::failed(format!("The private_key cannot be read: {error}.")))?;
        if !key.is_encrypted() {
            return Ok(key);
        }
        let Some(passphrase) = &self.passphrase else {
            return Err(Error::failed("The private_key is encrypted, and there is no private_key_passphrase."));
        };
        key.decrypt(passphrase).map_err(|_| Error::failed("The private_key_passphrase does not open the private_key."))
    }
}
