//! Password hashes for `/etc/shadow`. Ansible hands a given salt to libxcrypt as raw material, so the salt in the hash
//! is an encoding of it. The same salt must give the same hash here, or every run would change the password.

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose::NO_PAD};
use churten_value::{Error, Result, Str, regex};

use crate::random::Random;

const ALPHABET: &str = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheme {
    Md5,
    Bcrypt,
    Sha256,
    Sha512,
}

#[derive(Default)]
pub(crate) struct Recipe {
    pub salt: Option<Str>,
    pub salt_size: Option<usize>,
    pub rounds: Option<usize>,
    pub ident: Option<Str>,
}

impl Scheme {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "md5" | "md5_crypt" => Ok(Self::Md5),
            "blowfish" | "bcrypt" => Ok(Self::Bcrypt),
            "sha256" | "sha256_crypt" => Ok(Self::Sha256),
            "sha512" | "sha512_crypt" => Ok(Self::Sha512),
            _ => Err(Error::declined(format!("The hash scheme '{name}'"))),
        }
    }

    fn salt_size(self) -> usize {
        match self {
            Self::Md5 => 8,
            Self::Bcrypt => 22,
            Self::Sha256 | Self::Sha512 => 16,
        }
    }

    pub fn new_salt(self) -> Result<String> {
        Random::system().text(ALPHABET, self.salt_size())
    }

    fn check_size(self, size: usize) -> Result<usize> {
        let most = self.salt_size();
        let is_exact = self == Self::Bcrypt;
        if size == most || !is_exact && (3..most).contains(&size) {
            return Ok(size);
        }
        let range = if is_exact { "" } else { "at least 3 and at most " };
        Err(Error::failed(format!("invalid salt size supplied ({size}), expected {range}{most}")))
    }

    fn material(self, recipe: &Recipe) -> Result<Vec<u8>> {
        let size = self.check_size(recipe.salt_size.filter(|size| *size > 0).unwrap_or(self.salt_size()))?;
        match recipe.salt.as_ref().filter(|salt| !salt.is_empty()) {
            Some(salt) if salt.chars().any(|c| !ALPHABET.contains(c)) => {
                Err(Error::failed("invalid characters in salt"))
            }
            Some(salt) => self.check_size(salt.len()).map(|_| salt.as_bytes().to_vec()),
            None => (0..size).map(|_| Ok(Random::system().below(256)? as u8)).collect(),
        }
    }

    pub fn hash(self, password: &str, recipe: &Recipe) -> Result<String> {
        let material = self.material(recipe)?;
        let rounds = recipe.rounds.filter(|rounds| *rounds > 0);
        let (own, usual_rounds) = match self {
            Self::Md5 => ("1", 0),
            Self::Bcrypt => ("2b", 12),
            Self::Sha256 => ("5", 535_000),
            Self::Sha512 => ("6", 656_000),
        };
        let ident = recipe.ident.as_deref().filter(|ident| !ident.is_empty()).unwrap_or(own);
        let setting = match (ident, rounds.unwrap_or(usual_rounds)) {
            ("1", 0) => format!("$1${}", encode_salt(&material, 2)),
            ("2a" | "2b" | "2y", cost @ 4..=31) if material.len() >= 16 => {
                let salt = GeneralPurpose::new(&base64::alphabet::BCRYPT, NO_PAD).encode(&material[..16]);
                format!("${ident}${cost:02}${salt}")
            }
            ("5" | "6", 0 | 5000) => format!("${ident}${}", encode_salt(&material, 4)),
            ("5" | "6", rounds) => {
                format!("${ident}$rounds={}${}", rounds.clamp(1000, 999_999_999), encode_salt(&material, 4))
            }
            (_, rounds) => {
                return Err(Error::failed(format!(
                    "A hash with the ident '{ident}' and {rounds} rounds cannot be made."
                )));
            }
        };
        if password.contains('\0') {
            return Err(Error::failed("A password cannot hold a NUL character."));
        }
        pwhash::unix::crypt(regex::encode(password), &setting)
            .map_err(|error| Error::failed(format!("Could not hash the secret: {error}")))
    }
}

/// Three bytes make four characters, lowest bits first. The last byte is never used.
fn encode_salt(material: &[u8], most_groups: usize) -> String {
    let usable = material.split_last().map_or(material, |(_, rest)| rest);
    let groups = usable.as_chunks::<3>().0.iter().take(most_groups);
    let numbers = groups.map(|&[low, middle, high]| u32::from_le_bytes([low, middle, high, 0]) as usize);
    numbers
        .flat_map(|number| [0, 6, 12, 18].map(|shift| char::from(ALPHABET.as_bytes()[number >> shift & 63])))
        .collect()
}
