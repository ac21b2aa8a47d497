//! Vault formats 1.1 and 1.2: AES-256 in counter mode and HMAC-SHA256, with keys from PBKDF2, in hex twice over.

use churten_value::{Error, Result};
use ctr::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub(crate) const MARKER: &str = "$ANSIBLE_VAULT";
const BLOCK: usize = 16;

pub fn is_encrypted(data: &[u8]) -> bool {
    without_mark(data).starts_with(MARKER.as_bytes())
}

/// An editor may have put a byte order mark in front.
pub(crate) fn without_mark(data: &[u8]) -> &[u8] {
    data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(data)
}

/// Vault text for the data. An id other than `default` goes into the header; the salt is random unless given.
pub fn encrypt(data: &[u8], password: &[u8], id: Option<&str>, salt: Option<&[u8]>) -> Result<String> {
    if is_encrypted(data) {
        return Err(Error::failed("input is already encrypted"));
    }
    let mut text = match id {
        None | Some("" | "default") => format!("{MARKER};1.1;AES256\n"),
        Some(id) if id.contains([';', '\n', '\r']) => {
            return Err(Error::failed(format!("The vault id {id:?} holds a semicolon or a line end.")));
        }
        Some(id) => format!("{MARKER};1.2;AES256;{id}\n"),
    };
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| Error::failed(format!("Could not make a salt: {error}.")))?;
    let salt = salt.unwrap_or(&random);
    let (mut cipher, mut signer) = derive(password, salt)?;
    let padding = BLOCK - data.len() % BLOCK;
    let mut body = data.to_vec();
    body.resize(data.len() + padding, padding as u8);
    cipher.apply_keystream(&mut body);
    signer.update(&body);
    let parts = [hex::encode(salt), hex::encode(signer.finalize().into_bytes()), hex::encode(body)];
    for line in parts.join("\n").as_bytes().chunks(40) {
        text.extend([&hex::encode(line), "\n"]);
    }
    Ok(text)
}

/// Vault text, taken apart.
#[derive(Debug)]
pub struct Envelope {
    /// The vault id of format 1.2.
    pub id: Option<String>,
    salt: Vec<u8>,
    signature: Vec<u8>,
    body: Vec<u8>,
}

impl Envelope {
    pub fn parse(data: &[u8]) -> Result<Self> {
        if !is_encrypted(data) {
            return Err(Error::failed("Input is not vault encrypted data."));
        }
        let damaged = |what: &str| Error::failed(format!("Vault format error: {what}."));
        let text = String::from_utf8_lossy(data);
        let (header, rest) = text.split_once(['\n', '\r']).ok_or_else(|| {
            damaged("nothing follows the header line").with_help("In YAML, vault text is a block: `!vault |`.")
        })?;
        let fields: Vec<&str> = header.split(';').map(str::trim).collect();
        match fields.get(2) {
            Some(&"AES256") => {}
            Some(other) => return Err(damaged(&format!("the cipher '{other}' is unknown"))),
            None => return Err(damaged("the header names no cipher")),
        }
        let decode = |digits: &[u8]| hex::decode(digits).map_err(|_| damaged("the text is cut short or is not hex"));
        let inner = decode(rest.split_whitespace().collect::<String>().as_bytes())?;
        let mut parts = inner.splitn(3, |byte| *byte == b'\n');
        let mut next = || decode(parts.next().ok_or_else(|| damaged("the text is cut short"))?);
        Ok(Self { id: fields.get(3).map(|id| (*id).to_owned()), salt: next()?, signature: next()?, body: next()? })
    }

    /// The data, or `None` if the password is wrong or the text was altered.
    pub fn open(&self, password: &[u8]) -> Option<Vec<u8>> {
        let (mut cipher, mut signer) = derive(password, &self.salt).ok()?;
        signer.update(&self.body);
        signer.verify_slice(&self.signature).ok()?;
        let mut data = self.body.clone();
        cipher.apply_keystream(&mut data);
        let padding = usize::from(*data.last()?);
        if !(1..=BLOCK).contains(&padding) {
            return None;
        }
        data.truncate(data.len().checked_sub(padding)?);
        Some(data)
    }
}

fn derive(password: &[u8], salt: &[u8]) -> Result<(ctr::Ctr128BE<aes::Aes256>, Hmac<Sha256>)> {
    let mut keys = [0; 80];
    pbkdf2::pbkdf2_hmac::<Sha256>(password, salt, 10_000, &mut keys);
    let cipher = ctr::Ctr128BE::new_from_slices(&keys[..32], &keys[64..]).ok();
    cipher
        .zip(Hmac::new_from_slice(&keys[32..64]).ok())
        .ok_or_else(|| Error::failed("Could not derive the vault keys."))
}
