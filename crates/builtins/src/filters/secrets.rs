//! Filters that encrypt, decrypt and mask secrets.

use churten_jinja::Depth::{Deep, Vaulted};
use churten_jinja::{Arg, Args, resolve};
use churten_value::{Error, Result, Str, Value, stray_bytes};
use churten_vault::{Envelope, secrets};

use super::filter::Filter;
use crate::Templar;

pub(super) const FILTERS: &[Filter] = &[
    Filter::new("vault", Deep, encrypt),
    Filter::new("unvault", Vaulted, |_, input, args| decrypt(input, args)),
    Filter::new("register_secret", Deep, register),
    Filter::new("mask_secrets", Deep, |_, input, args| {
        let [placeholder] = args.bind(["mask_placeholder"])?;
        Ok(secrets::mask_with(&Arg::input(input).text()?, &placeholder.text_or(secrets::PLACEHOLDER)?).into())
    }),
];

/// Text that is masked from now on.
fn secret(arg: &Arg) -> Result<Str> {
    arg.text().inspect(|text| secrets::register(text))
}

fn encrypt(templar: &Templar, input: Value, args: Args) -> Result<Value> {
    let [password, salt, id, wrap] = args.bind(["secret", "salt", "vault_id", "wrap_object"])?;
    let password = secret(&password)?;
    let plain = secret(&Arg::input(input))?;
    let salt = salt.given().map(Value::to_text);
    let id = id.or("filter_default");
    let ciphertext = churten_vault::encrypt(
        &stray_bytes::encode(&plain),
        password.as_bytes(),
        id.as_str(),
        salt.as_deref().map(str::as_bytes),
    )?;
    if !wrap.flag_or(false)? {
        return Ok(ciphertext.into());
    }
    let ciphertext = Str::from(ciphertext);
    Ok(ciphertext.decrypted(if templar.rules().yaml_keeps_values_vaulted { &ciphertext } else { &plain }).into())
}

fn decrypt(input: Value, args: Args) -> Result<Value> {
    let [password, _] = args.try_map(resolve)?.bind(["secret", "vault_id"])?;
    let password = secret(&password)?;
    let text = input.ciphertext().map_or_else(|| Arg::input(input.clone()).text(), |text| Ok(text.into()))?;
    let plain = if churten_vault::is_encrypted(text.as_bytes()) {
        let data = Envelope::parse(text.as_bytes())?.open(password.as_bytes());
        stray_bytes::decode(
            &data.ok_or_else(|| Error::failed("Unable to decrypt: the secret is wrong, or the text was altered."))?,
        )
        .into()
    } else {
        text
    };
    secrets::register(&plain);
    Ok(plain.into())
}

fn register(templar: &Templar, input: Value, args: Args) -> Result<Value> {
    let [action] = args.bind(["validation_action"])?;
    let problem = match input.as_str() {
        None => "Secret must be a string",
        Some(text) if text.trim().is_empty() => "Secret must not be empty after trimming whitespace",
        Some(text) => {
            secrets::register(text);
            return Ok(input);
        }
    };
    match &*action.text_or("error")? {
        "error" => return Err(Error::failed(problem)),
        "warn" => templar.warn(problem),
        _ => {}
    }
    Ok(input)
}
