//! The proxy that the environment names for an address, by the rules of Python's `urllib`.

use crate::address::{Address, decode_login};
use crate::error::{HttpError, Result};
use crate::request::{Caller, Login};

pub(crate) struct Proxy {
    pub(crate) address: Address,
    pub(crate) login: Option<Login>,
}

impl Proxy {
    pub(crate) fn find(caller: &dyn Caller, destination: &Address) -> Result<Option<Self>> {
        let scheme = destination.url.scheme();
        let named = setting(caller, &format!("{scheme}_proxy"));
        if named.is_empty() || is_exempt(&setting(caller, "no_proxy"), destination) {
            return Ok(None);
        }
        let (proxy_scheme, rest) = named.trim().split_once("://").unwrap_or((scheme, named.trim()));
        if !proxy_scheme.eq_ignore_ascii_case("http") && !proxy_scheme.eq_ignore_ascii_case(scheme) {
            return Err(HttpError::Declined(format!("A proxy of the kind '{proxy_scheme}'")));
        }
        let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
        let login = decode_login(login);
        let has_login = !login.username.is_empty() && !login.password.is_empty();
        // Python speaks to the proxy in the clear, and takes the default port from the request's scheme.
        let address = Address::parse(&format!("{scheme}://{place}"))?;
        Ok(Some(Self { address, login: if has_login { Some(login) } else { None } }))
    }
}

/// The name in lower case wins, even if its value is empty.
fn setting(caller: &dyn Caller, name: &str) -> String {
    caller.variable(name).or_else(|| caller.variable(&name.to_uppercase())).unwrap_or_default()
}

/// A name stands for the names below it too. With a port, it counts only where the URL spells that port out.
fn is_exempt(no_proxy: &str, destination: &Address) -> bool {
    if no_proxy == "*" {
        return true;
    }
    let with_port = destination.authority.to_lowercase();
    let without_port = with_port.strip_suffix(&format!(":{}", destination.port())).unwrap_or(&with_port);
    no_proxy.to_lowercase().split(',').any(|entry| {
        let name = entry.trim().trim_start_matches('.');
        let is_covered = |host: &str| host == name || host.ends_with(&format!(".{name}"));
        !name.is_empty() && (is_covered(&with_port) || is_covered(without_port))
    })
}
