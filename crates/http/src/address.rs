//! URLs. The `url` crate reads the host and resolves relative paths, but the path and the query are kept as they were
//! typed, since a server may check a signature over their bytes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::{Host, Url};

use crate::error::{HttpError, Result};
use crate::request::Login;

/// The pieces of a URL, or of a relative reference, as they were typed.
pub(crate) struct Parts<'a> {
    pub(crate) scheme: Option<&'a str>,
    pub(crate) login: Option<&'a str>,
    /// The host with its port.
    pub(crate) authority: Option<&'a str>,
    pub(crate) path: &'a str,
    /// With its `?`.
    pub(crate) query: &'a str,
    /// With its `#`.
    fragment: &'a str,
}

fn split_before(text: &str, mark: char) -> (&str, &str) {
    text.split_at(text.find(mark).unwrap_or(text.len()))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
}

impl<'a> Parts<'a> {
    pub(crate) fn of(url: &'a str) -> Self {
        let (rest, fragment) = split_before(url, '#');
        let (rest, query) = split_before(rest, '?');
        let mut parts = Self { scheme: None, login: None, authority: None, path: rest, query, fragment };
        if let Some((scheme, rest)) = rest.split_once(':')
            && is_scheme(scheme)
        {
            parts.scheme = Some(scheme);
            parts.path = rest;
        }
        if let Some(rest) = parts.path.strip_prefix("//") {
            let (place, path) = split_before(rest, '/');
            parts.path = path;
            parts.authority = Some(place);
            if let Some((login, authority)) = place.rsplit_once('@') {
                parts.login = Some(login);
                parts.authority = Some(authority);
            }
        }
        parts
    }

    fn to_url(&self) -> String {
        let scheme = self.scheme.map_or(String::new(), |scheme| format!("{scheme}:"));
        let login = self.login.map_or(String::new(), |login| format!("{login}@"));
        let place = self.authority.map_or(String::new(), |authority| format!("//{login}{authority}"));
        format!("{scheme}{place}{}{}{}", self.path, self.query, self.fragment)
    }
}

/// The path of a URL, not decoded.
pub fn url_path(url: &str) -> &str {
    Parts::of(url.trim()).path
}

/// A URL with stars for its user and password.
pub fn mask_url(url: &str) -> String {
    let mut parts = Parts::of(url.trim());
    if let Some(login) = parts.login {
        parts.login = Some(if login.contains(':') { "****:****" } else { "****" });
        return parts.to_url();
    }
    // A password with a bare `/`, `?` or `#` ends the host early, and reads as a port that is no number.
    if let (Some(scheme), Some(authority)) = (parts.scheme, parts.authority)
        && authority.contains(':')
        && Url::parse(&format!("http://{authority}")).is_err()
        && let Some((_, rest)) = url.rsplit_once('@')
    {
        return format!("{scheme}://****:****@{rest}");
    }
    url.into()
}

/// The URL that a reference, such as a `Location`, means on the page at `base`.
pub fn join_url(base: &str, reference: &str) -> String {
    let base = Parts::of(base);
    let reference = Parts::of(reference);
    if reference.authority.is_some() || reference.scheme.is_some() {
        return Parts { scheme: reference.scheme.or(base.scheme), ..reference }.to_url();
    }
    if reference.path.is_empty() {
        let query = if reference.query.is_empty() { base.query } else { reference.query };
        return Parts { query, fragment: reference.fragment, ..base }.to_url();
    }
    let path = join_paths(base.path, reference.path);
    Parts { path: &path, query: reference.query, fragment: reference.fragment, ..base }.to_url()
}

/// The paths are escaped once more for the `url` crate, so that decoding its answer gives back the typed bytes.
fn join_paths(base: &str, relative: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.');
    let page = Url::parse(&format!("http://host{}", utf8_percent_encode(base, ESCAPED)));
    match page.and_then(|page| page.join(&utf8_percent_encode(relative, ESCAPED).to_string())) {
        Ok(joined) => decode_url(joined.path()),
        Err(_) => relative.into(),
    }
}

/// Undoes %-escapes.
pub fn decode_url(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Reads `user:password` as a URL holds it.
pub(crate) fn decode_login(login: &str) -> Login {
    let (username, password) = login.split_once(':').unwrap_or((login, ""));
    Login { username: decode_url(username), password: decode_url(password) }
}

/// Where one request goes.
#[derive(Clone)]
pub(crate) struct Address {
    /// The URL as it was typed, less its login.
    pub(crate) text: String,
    pub(crate) url: Url,
    /// The host and port as they were typed.
    pub(crate) authority: String,
    /// The path and query as they were typed.
    pub(crate) target: String,
}

impl Address {
    pub(crate) fn parse(typed: &str) -> Result<Self> {
        let parts = Parts { login: None, ..Parts::of(typed) };
        let shown = mask_url(typed);
        match parts.scheme.map(str::to_ascii_lowercase).as_deref() {
            Some("http" | "https") => {}
            Some("ftp") => return Err(HttpError::Declined("FTP".into())),
            Some("data") => return Err(HttpError::Declined("A data URL".into())),
            Some(other) => return Err(HttpError::not_sent(format!("unknown url type: {other}"))),
            None => return Err(HttpError::Invalid(format!("unknown url type: '{shown}'"))),
        }
        let authority = parts.authority.unwrap_or_default();
        let target = format!("{}{}", parts.path, parts.query);
        if authority.is_empty() {
            return Err(HttpError::not_sent("no host given"));
        }
        if authority.chars().chain(target.chars()).any(|letter| letter == ' ' || letter.is_ascii_control()) {
            return Err(HttpError::NoResponse(format!("URL can't contain control characters or spaces: {shown:?}")));
        }
        if !target.is_ascii() {
            return Err(HttpError::Invalid(format!("The URL '{shown}' must have %-escapes for what is not ASCII.")));
        }
        let text = parts.to_url();
        match Url::parse(&text) {
            Ok(url) if authority.is_ascii() && !authority.contains(['\\', '%']) => {
                Ok(Self { text, url, authority: authority.into(), target })
            }
            Err(url::ParseError::InvalidPort) => {
                Err(HttpError::NoResponse(format!("The port in '{shown}' is not valid.")))
            }
            _ => Err(HttpError::Declined(format!("The host name in '{shown}'"))),
        }
    }

    pub(crate) fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// An IPv6 address has no brackets here.
    pub(crate) fn host(&self) -> String {
        match self.url.host() {
            Some(Host::Ipv6(address)) => address.to_string(),
            _ => self.url.host_str().unwrap_or_default().into(),
        }
    }

    pub(crate) fn port(&self) -> u16 {
        self.url.port().unwrap_or(if self.is_https() { 443 } else { 80 })
    }

    pub(crate) fn has_typed_port(&self) -> bool {
        self.authority.ends_with(&format!(":{}", self.port()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_taken_from_the_page_that_gave_it() {
        let locations = ["c", "../../c", "/c", "//o/c", "?q", "ftp://o", "./{%2e}?a='>'"];
        assert_eq!(
            locations.map(|location| join_url("http://h/a/b?x=/", location)),
            [
                "http://h/a/c",
                "http://h/c",
                "http://h/c",
                "http://o/c",
                "http://h/a/b?q",
                "ftp://o",
                "http://h/a/{%2e}?a='>'"
            ]
        );
    }

    #[test]
    fn a_password_is_masked_even_where_it_breaks_the_url() {
        assert_eq!(mask_url("http://u:p@q@h/a"), "http://****:****@h/a");
        assert_eq!(mask_url("http://u:p/q@h/a"), "http://****:****@h/a");
        assert_eq!(mask_url("http://h:80?to=a@b"), "http://h:80?to=a@b");
    }
}
