//! The cookies that servers set during one request and its redirects.

use std::cmp::Reverse;

use cookie_store::{CookieStore, RawCookie};

use crate::address::Address;
use crate::head::Headers;

#[derive(Default)]
pub(crate) struct CookieJar(CookieStore);

impl CookieJar {
    /// Like Python, passes over a cookie that is malformed, or is meant for another site or a whole top-level domain.
    pub(crate) fn store(&mut self, sender: &Address, headers: &Headers) {
        let is_allowed = |cookie: &RawCookie<'_>| {
            cookie.domain().is_none_or(|domain| domain.contains('.') || domain.eq_ignore_ascii_case(&sender.host()))
        };
        let cookies = headers.all("set-cookie").flat_map(|line| RawCookie::parse(line.to_owned()));
        let cookies = cookies.filter(is_allowed).map(|mut cookie| {
            // Unlike a browser, Python sends a cookie that names no domain to the hosts below its sender too.
            if let (None, Some(host)) = (cookie.domain(), sender.url.domain())
                && host.contains('.')
            {
                cookie.set_domain(host.to_owned());
            }
            cookie
        });
        self.0.store_response_cookies(cookies, &sender.url);
    }

    pub(crate) fn header_for(&self, address: &Address) -> Option<String> {
        let mut cookies = self.0.matches(&address.url);
        // The store takes the loopback for secure, and Python does not.
        cookies.retain(|cookie| address.is_https() || cookie.secure() != Some(true));
        cookies.sort_by_key(|cookie| Reverse(cookie.path.len()));
        let pairs: Vec<_> = cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
        if pairs.is_empty() { None } else { Some(pairs.join("; ")) }
    }

    pub(crate) fn names_and_values(&self) -> Vec<(String, String)> {
        self.0.iter_unexpired().map(|cookie| (cookie.name().into(), cookie.value().into())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_goes_to_its_site_and_the_hosts_below() {
        let lines = ["own=1", "wide=1; Domain=test", "other=1; Domain=b.test", "tls=1; Secure"];
        let headers = Headers(lines.map(|line| ("Set-Cookie".into(), line.into())).into());
        let mut jar = CookieJar::default();
        jar.store(&Address::parse("https://a.test/").unwrap(), &headers);
        let sent_to = |url| jar.header_for(&Address::parse(url).unwrap());
        assert_eq!(sent_to("https://a.test/").as_deref(), Some("own=1; tls=1"));
        assert_eq!(sent_to("http://www.a.test/").as_deref(), Some("own=1"));
        assert_eq!(sent_to("http://b.test/"), None);
    }
}
