//! Encrypts many short records under the vault passwords of a run, with the ciphers of the vault format.
//! The keys are derived once, where the vault format would derive them again for each record.

use churten_value::{Error, Result};
use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::keyring::Keyring;

const COUNTER_SIZE: usize = 16;
const SIGNATURE_SIZE: usize = 32;

pub struct RecordCipher {
    cipher_key: [u8; 32],
    signer: Hmac<Sha256>,
}

fn random<const SIZE: usize>() -> Result<[u8; SIZE]> {
    let mut bytes = [0; SIZE];
    getrandom::fill(&mut bytes).map_err(|error| Error::failed(format!("Could not make a salt: {error}.")))?;
    Ok(bytes)
}

impl RecordCipher {
    pub fn new_salt() -> Result<[u8; 32]> {
        random()
    }

    /// A record may hold what any of the passwords protects, so it takes them all to read one.
    pub fn new(keyring: &Keyring, salt: &[u8]) -> Result<Self> {
        let mut passwords: Vec<String> = keyring.keys.iter().map(|key| hex::encode(&key.password)).collect();
        passwords.sort();
        passwords.dedup();
        let mut keys = [0; 64];
        pbkdf2::pbkdf2_hmac::<Sha256>(passwords.join(",").as_bytes(), salt, 10_000, &mut keys);
        let mut cipher_key = [0; 32];
        cipher_key.copy_from_slice(&keys[..32]);
        let signer =
            Hmac::new_from_slice(&keys[32..]).map_err(|_| Error::failed("Could not derive the vault keys."))?;
        Ok(Self { cipher_key, signer })
    }

    /// A random counter, the encrypted record, and the signature of both.
    pub fn seal(&self, record: &[u8]) -> Result<Vec<u8>> {
        let counter = random::<COUNTER_SIZE>()?;
        let mut sealed = [&counter, record].concat();
        self.cipher(counter).apply_keystream(&mut sealed[COUNTER_SIZE..]);
        let signature = self.signer.clone().chain_update(&sealed).finalize().into_bytes();
        sealed.extend(signature);
        Ok(sealed)
    }

    /// `None` if the passwords are wrong or the record was altered.
    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (signed, signature) = sealed.split_last_chunk::<SIGNATURE_SIZE>()?;
        self.signer.clone().chain_update(signed).verify_slice(signature).ok()?;
        let (counter, body) = signed.split_first_chunk::<COUNTER_SIZE>()?;
        let mut record = body.to_vec();
        self.cipher(*counter).apply_keystream(&mut record);
        Some(record)
    }

    fn cipher(&self, counter: [u8; COUNTER_SIZE]) -> ctr::Ctr128BE<aes::Aes256> {
        ctr::Ctr128BE::new(&self.cipher_key.into(), &counter.into())
    }
}
