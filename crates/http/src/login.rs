//! Who is given the user's credentials, and when.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::address::Address;
use crate::error::{HttpError, Result};
use crate::request::Login;

pub(crate) fn basic_authorization(login: &Login) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", login.username, login.password)))
}

/// Ansible sends a forced login, and the task's own `Authorization` and `Cookie`, wherever a redirect leads. Here they
/// go on in the clear only to the host that the task itself addressed in the clear.
pub(crate) fn may_forward_credentials(first: &Address, next: &Address) -> bool {
    next.is_https() || (!first.is_https() && first.host() == next.host())
}

/// A login that waits to be asked for belongs to the host and port that the task named, under either scheme.
pub(crate) fn may_answer_challenge(first: &Address, challenger: &Address) -> bool {
    let is_same_port =
        if first.has_typed_port() { first.port() == challenger.port() } else { !challenger.has_typed_port() };
    first.host() == challenger.host() && is_same_port && may_forward_credentials(first, challenger)
}

/// Whether a `WWW-Authenticate` header asks for Basic authentication in the form that Python answers.
pub(crate) fn asks_for_basic(challenge: &str) -> Result<bool> {
    let challenge = challenge.to_ascii_lowercase();
    match challenge.split_whitespace().next() {
        Some("basic") => Ok(challenge.contains("realm=")),
        Some("digest") => Err(HttpError::Declined("Digest authentication".into())),
        Some(scheme) => Err(HttpError::Declined(format!("Authentication by '{scheme}'"))),
        None => Ok(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_stay_with_their_host_or_under_tls() {
        for (first, next, is_forwarded, is_answered) in [
            ("http://a/", "https://a/", true, true),
            ("http://a/", "https://a:8443/", true, false),
            ("https://a:443/", "https://A/x", true, true),
            ("https://a/", "http://a/", false, false),
            ("https://a/", "https://b/", true, false),
            ("http://a/", "http://b/", false, false),
        ] {
            let first = Address::parse(first).unwrap();
            let next = Address::parse(next).unwrap();
            assert_eq!(may_forward_credentials(&first, &next), is_forwarded, "{} to {}", first.text, next.text);
            assert_eq!(may_answer_challenge(&first, &next), is_answered, "{} to {}", first.text, next.text);
        }
    }
}
