//! Password hashes for `/etc/shadow`. Ansible hands a given salt to libxcrypt as raw material, so the salt in the hash
//! is an encoding of it, where older releases use it as it is. The same salt must give the same hash here, or every run would change the password.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64ct::{Base64ShaCrypt, Encoding};
use churten_value::{Error, Result, Str, stray_bytes};

use crate::Templar;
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
pub(crate) struct HashParameters {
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

    fn material(self, recipe: &HashParameters) -> Result<Vec<u8>> {
        let size = self.check_size(recipe.salt_size.filter(|size| *size > 0).unwrap_or(self.salt_size()))?;
        match recipe.salt.as_ref().filter(|salt| !salt.is_empty()) {
            Some(salt) if salt.chars().any(|c| !ALPHABET.contains(c)) => {
                Err(Error::failed("invalid characters in salt"))
            }
            Some(salt) => self.check_size(salt.len()).map(|_| salt.as_bytes().to_vec()),
            None => (0..size).map(|_| Ok(Random::system().below(256)? as u8)).collect(),
        }
    }

    /// The hash that passlib makes, or the system's `crypt`.
    fn hash_with_given_salt(self, password: &[u8], recipe: &HashParameters, has_passlib: bool) -> Result<String> {
        let size = recipe.salt_size.filter(|size| *size > 0).unwrap_or(self.salt_size());
        let salt = match recipe.salt.as_ref().filter(|salt| !salt.is_empty()) {
            Some(salt) => salt.to_string(),
            None => Random::system().text(ALPHABET, size.min(self.salt_size() + 1))?,
        };
        if salt.chars().any(|c| !ALPHABET.contains(c)) {
            return Err(Error::failed("invalid characters in salt"));
        }
        if salt.len() > self.salt_size() || self == Self::Bcrypt && salt.len() != self.salt_size() {
            return Err(Error::failed(format!(
                "invalid salt size ({}), the limit is {}",
                salt.len(),
                self.salt_size()
            )));
        }
        let rounds = recipe.rounds.filter(|rounds| *rounds > 0);
        let (ident, usual_rounds) = self.ident_and_rounds();
        match self {
            Self::Md5 => Ok(String::from_utf8_lossy(&md5crypt::md5crypt(password, salt.as_bytes())).into_owned()),
            Self::Bcrypt => {
                let lenient = GeneralPurposeConfig::new()
                    .with_decode_allow_trailing_bits(true)
                    .with_decode_padding_mode(DecodePaddingMode::RequireNone);
                let material =
                    GeneralPurpose::new(&base64::alphabet::BCRYPT, lenient).decode(salt).map_err(cannot_hash)?;
                let ident = recipe.ident.as_deref().filter(|ident| !ident.is_empty()).unwrap_or(ident);
                bcrypt_hash(ident, password, &material, rounds.unwrap_or(usual_rounds))
            }
            _ if rounds.is_some_and(|rounds| rounds < 1000) => Err(cannot_hash("it takes at least 1000 rounds")),
            _ if has_passlib => sha_hash(ident, password, &salt, rounds.unwrap_or(usual_rounds)),
            _ => sha_hash(ident, password, &salt, rounds.filter(|rounds| *rounds != usual_rounds).unwrap_or(0)),
        }
    }

    fn ident_and_rounds(self) -> (&'static str, usize) {
        match self {
            Self::Md5 => ("1", 0),
            Self::Bcrypt => ("2b", 12),
            Self::Sha256 => ("5", 535_000),
            Self::Sha512 => ("6", 656_000),
        }
    }

    pub fn hash(self, templar: &Templar, password: &str, recipe: &HashParameters) -> Result<String> {
        if password.contains('\0') {
            return Err(Error::failed("A password cannot hold a NUL character."));
        }
        let password = stray_bytes::encode(password);
        if templar.rules().salts_are_used_as_given {
            let lacks_passlib = templar.runtime().plugins.as_ref().is_some_and(|plugins| plugins.lacks_passlib());
            return self.hash_with_given_salt(&password, recipe, !lacks_passlib);
        }
        let material = self.material(recipe)?;
        let rounds = recipe.rounds.filter(|rounds| *rounds > 0);
        let (own, usual_rounds) = self.ident_and_rounds();
        let ident = recipe.ident.as_deref().filter(|ident| !ident.is_empty()).unwrap_or(own);
        match (ident, rounds.unwrap_or(usual_rounds)) {
            ("1", 0) => {
                let hash = md5crypt::md5crypt(&password, encode_salt(&material, 2).as_bytes());
                Ok(String::from_utf8_lossy(&hash).into_owned())
            }
            ("5" | "6", rounds) => sha_hash(ident, &password, &encode_salt(&material, 4), rounds),
            (_, cost) => bcrypt_hash(ident, &password, &material, cost),
        }
    }
}

fn bcrypt_hash(ident: &str, password: &[u8], material: &[u8], cost: usize) -> Result<String> {
    let version = match ident {
        "2a" => Some(bcrypt::Version::TwoA),
        "2b" => Some(bcrypt::Version::TwoB),
        "2y" => Some(bcrypt::Version::TwoY),
        _ => None,
    };
    let (Some(version), 4..=31, Some(salt)) = (version, cost, material.first_chunk()) else {
        return Err(Error::failed(format!("A hash with the ident '{ident}' and {cost} rounds cannot be made.")));
    };
    Ok(bcrypt::hash_with_salt(password, cost as u32, *salt).map_err(cannot_hash)?.format_for_version(version))
}

fn cannot_hash(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("Could not hash the secret: {error}"))
}

/// The text is made here, since `sha_crypt` writes none for an empty salt, and never leaves the default rounds out.
fn sha_hash(ident: &str, password: &[u8], salt: &str, rounds: usize) -> Result<String> {
    const DEFAULT_ROUNDS: usize = 5000;
    let rounds = if rounds == 0 { DEFAULT_ROUNDS } else { rounds.clamp(1000, 999_999_999) };
    let parameters = sha_crypt::Params::new(rounds as u32).map_err(cannot_hash)?;
    let digest = match ident {
        "5" => sha_crypt::sha256_crypt(password, salt.as_bytes(), parameters).to_vec(),
        _ => sha_crypt::sha512_crypt(password, salt.as_bytes(), parameters).to_vec(),
    };
    // The format takes a byte from each third of the digest in turn, and rotates each such group by its number.
    let third = digest.len() / 3;
    let mut shuffled = Vec::new();
    for index in 0..third {
        let mut group = [digest[index + 2 * third], digest[index + third], digest[index]];
        if ident == "5" {
            group.rotate_left(index % 3);
        } else {
            group.rotate_right(index % 3);
        }
        shuffled.extend(group);
    }
    shuffled.extend(&digest[3 * third..]);
    let rounds = if rounds == DEFAULT_ROUNDS { String::new() } else { format!("rounds={rounds}$") };
    Ok(format!("${ident}${rounds}{salt}${}", Base64ShaCrypt::encode_string(&shuffled)))
}

/// Three bytes make four characters. The last byte is never used.
fn encode_salt(material: &[u8], most_groups: usize) -> String {
    let groups = (material.len().saturating_sub(1) / 3).min(most_groups);
    Base64ShaCrypt::encode_string(&material[..3 * groups])
}
