//! The parts of a URL as Python finds them: nothing is normalised, and almost any text is one.

use std::net::Ipv6Addr;

use churten_value::{Error, Result};

pub(crate) struct Url {
    pub scheme: String,
    pub authority: String,
    pub path: String,
    pub query: String,
    pub fragment: String,
}

impl Url {
    pub fn split(text: &str) -> Result<Self> {
        let text = text.trim_start_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
        let is_scheme = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        };
        let (scheme, rest) = text.split_once(':').filter(|(name, _)| is_scheme(name)).unwrap_or(("", &text));
        let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) =
            rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        if authority.contains(['[', ']']) {
            let inside =
                authority.split_once('[').and_then(|(_, rest)| rest.split_once(']')).map_or("", |(inside, _)| inside);
            if !inside.starts_with('v') && inside.split('%').next().unwrap_or_default().parse::<Ipv6Addr>().is_err() {
                return Err(Error::failed("Invalid IPv6 URL"));
            }
        }
        let [authority, path, query, fragment] = [authority, path, query, fragment].map(str::to_owned);
        Ok(Self { scheme: scheme.to_ascii_lowercase(), authority, path, query, fragment })
    }

    /// The user's name and password.
    pub fn login(&self) -> (Option<&str>, Option<&str>) {
        let login = self.authority.rsplit_once('@').map(|(login, _)| login);
        login
            .and_then(|login| login.split_once(':'))
            .map_or((login, None), |(name, password)| (Some(name), Some(password)))
    }

    fn endpoint(&self) -> (&str, &str) {
        let endpoint = self.authority.rsplit('@').next().unwrap_or_default();
        match endpoint.split_once('[').and_then(|(_, rest)| rest.split_once(']')) {
            Some((host, rest)) => (host, rest.split_once(':').map_or("", |(_, port)| port)),
            None => endpoint.split_once(':').unwrap_or((endpoint, "")),
        }
    }

    pub fn host(&self) -> Option<String> {
        let host = self.endpoint().0;
        let (name, zone) = host.split_at(host.find('%').unwrap_or(host.len()));
        (!host.is_empty()).then(|| name.to_lowercase() + zone)
    }

    pub fn port(&self) -> Result<Option<u16>> {
        let port = self.endpoint().1;
        let number = port.parse().ok().filter(|_| !port.starts_with('+'));
        if port.is_empty() || number.is_some() {
            Ok(number)
        } else {
            Err(Error::failed(format!("The port '{port}' is not a number from 0 to 65535.")))
        }
    }
}
