//! Filters that hash or encode the bytes of a value's text.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use churten_jinja::Depth::Deep;
use churten_jinja::{Arg, Args, encoding};
use churten_value::{Error, Result, Value, stray_bytes};
use sha2::Digest;

use super::filter::Filter;
use crate::Templar;
use crate::crypt::{HashParameters, Scheme};

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("b64encode", Deep, |_, input, args| to_base64(&input, args)).declining(),
    Filter::new("b64decode", Deep, |_, input, args| from_base64(&input, args)).declining(),
    Filter::new("hash", Deep, |_, input, args| {
        args.bind(["hashtype"]).and_then(|[name]| digest(&name.text_or("sha1")?, &input))
    })
    .declining(),
    Filter::new("checksum", Deep, |_, input, args| args.none().and_then(|()| digest("sha1", &input))),
    Filter::new("sha1", Deep, |_, input, args| args.none().and_then(|()| digest("sha1", &input))),
    Filter::new("md5", Deep, |_, input, args| args.none().and_then(|()| digest("md5", &input))),
    Filter::new("password_hash", Deep, |templar, input, args| password_hash(templar, &input, args)).declining(),
    Filter::new("to_uuid", Deep, |_, input, args| uuid(&input, args)),
];

fn bytes(value: &Value, encoding: &str) -> Result<Vec<u8>> {
    match value {
        Value::Bytes(bytes) => Ok(bytes.to_vec()),
        other => encoding::encode(&other.to_text(), encoding),
    }
}

fn to_base64(input: &Value, args: Args) -> Result<Value> {
    let [encoding, url_safe] = args.bind(["encoding", "urlsafe"])?;
    let alphabet = if url_safe.flag_or(false)? { URL_SAFE } else { STANDARD };
    Ok(alphabet.encode(bytes(input, &encoding.text_or("utf-8")?)?).into())
}

/// Python skips foreign characters and misplaced padding, and stops at padding that completes a group.
fn from_base64(input: &Value, args: Args) -> Result<Value> {
    let [encoding, url_safe] = args.bind(["encoding", "urlsafe"])?;
    let url_safe = url_safe.flag_or(false)?;
    let mut digits = Vec::new();
    let mut padding = 0;
    for byte in bytes(input, "utf-8")? {
        let digit = match byte {
            b'=' if digits.len() % 4 >= 2 => {
                padding += 1;
                if (digits.len() + padding) % 4 == 0 { break } else { continue }
            }
            b'-' if url_safe => b'+',
            b'_' if url_safe => b'/',
            _ if byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/') => byte,
            _ => continue,
        };
        digits.push(digit);
        padding = 0;
    }
    let config = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone);
    let data = GeneralPurpose::new(&base64::alphabet::STANDARD, config)
        .decode(&digits)
        .ok()
        .filter(|_| (digits.len() + padding) % 4 == 0);
    let data = data.ok_or_else(|| Error::failed("Incorrect padding: the input is not whole base64."))?;
    encoding::decode(&data, &encoding.text_or("utf-8")?).map(Value::from)
}

fn digest(name: &str, input: &Value) -> Result<Value> {
    let data = bytes(input, "utf-8")?;
    Ok(match &*name.to_ascii_lowercase().replace("sha-", "sha").replace('-', "_") {
        "md5" => hex::encode(md5::Md5::digest(data)),
        "sha1" => hex::encode(sha1::Sha1::digest(data)),
        "sha224" => hex::encode(sha2::Sha224::digest(data)),
        "sha256" => hex::encode(sha2::Sha256::digest(data)),
        "sha384" => hex::encode(sha2::Sha384::digest(data)),
        "sha512" => hex::encode(sha2::Sha512::digest(data)),
        "sha512_224" => hex::encode(sha2::Sha512_224::digest(data)),
        "sha512_256" => hex::encode(sha2::Sha512_256::digest(data)),
        "sha3_224" => hex::encode(sha3::Sha3_224::digest(data)),
        "sha3_256" => hex::encode(sha3::Sha3_256::digest(data)),
        "sha3_384" => hex::encode(sha3::Sha3_384::digest(data)),
        "sha3_512" => hex::encode(sha3::Sha3_512::digest(data)),
        "blake2b" => hex::encode(blake2::Blake2b512::digest(data)),
        "blake2s" => hex::encode(blake2::Blake2s256::digest(data)),
        _ => return Err(Error::declined(format!("The hash type '{name}'"))),
    }
    .into())
}

fn password_hash(templar: &Templar, input: &Value, args: Args) -> Result<Value> {
    let [scheme, salt, salt_size, rounds, ident] = args.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let recipe = HashParameters {
        salt: match salt.given() {
            Some(number @ Value::Int(_)) if templar.rules().salts_are_used_as_given => Some(number.to_text()),
            _ => salt.optional(Arg::text)?,
        },
        salt_size: salt_size.optional(|size| size.size_or(0))?,
        rounds: rounds.optional(|rounds| rounds.size_or(0))?,
        ident: ident.optional(Arg::text)?,
    };
    Scheme::named(&scheme.text_or("sha512")?)?.hash(templar, &input.to_text(), &recipe).map(Value::from)
}

/// A version 5 UUID, by default in Ansible's namespace.
fn uuid(input: &Value, args: Args) -> Result<Value> {
    let [namespace] = args.bind(["namespace"])?;
    let written = namespace.text_or("361e6d51-faec-444a-9079-341386da8e2e")?;
    let namespace = uuid::Uuid::parse_str(&written)
        .map_err(|error| Error::failed(format!("Invalid value '{written}' for 'namespace': {error}")))?;
    let hash = sha1::Sha1::digest([&namespace.as_bytes()[..], &stray_bytes::encode(&input.to_text())].concat());
    Ok(uuid::Builder::from_sha1_bytes(std::array::from_fn(|at| hash[at])).into_uuid().to_string().into())
}
