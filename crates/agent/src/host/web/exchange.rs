//! One request with its redirects and its login, and the answer to it.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use churten_value::Map;
use ureq::http::{self, HeaderMap, StatusCode};

use super::{LARGEST_DOCUMENT, Options, file_name, shown};
use crate::module_utils::{Call, Context, Outcome, choices, decline, fail};

choices!(
    pub(crate) enum Redirects {
        Usual = "urllib2",
        All = "all",
        Never = "none",
        Safe = "safe",
    }
);

#[derive(Clone, Default)]
pub(crate) struct Question {
    pub(crate) url: String,
    pub(crate) method: String,
    pub(crate) body: Option<Vec<u8>>,
    pub(crate) content_type: Option<&'static str>,
    pub(crate) login: Option<(String, String)>,
    pub(crate) redirects: Redirects,
    /// Ask only for what is newer than this file.
    pub(crate) newer_than: Option<PathBuf>,
    /// Ask caches to stand aside, whatever `newer_than` says.
    pub(crate) is_forced: bool,
    pub(crate) authority: Option<PathBuf>,
    pub(crate) seconds: i64,
}

pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) url: String,
    pub(crate) headers: HeaderMap,
    pub(crate) cookies: Map,
    body: Option<Box<dyn Read + Send>>,
    patience: Duration,
}

fn origin(url: &str) -> &str {
    url.match_indices(['/', '?']).nth(2).map_or(url, |(end, _)| &url[..end])
}

fn join(base: &str, location: &str) -> String {
    let page = base.split(['?', '#']).next().unwrap_or(base);
    match location {
        _ if location.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic)) => {
            location.into()
        }
        _ if location.starts_with("//") => format!("{}:{location}", base.split(':').next().unwrap_or_default()),
        _ if location.starts_with('/') => format!("{}{location}", origin(base)),
        _ if location.starts_with('?') => format!("{page}{location}"),
        _ => {
            let mut folders: Vec<_> = page[origin(page).len()..].split('/').skip(1).collect();
            folders.pop();
            let mut rest = location.trim_start_matches("./");
            while let Some(below) = rest.strip_prefix("../") {
                (_, rest) = (folders.pop(), below);
            }
            format!("{}/{}", origin(base), [&folders[..], &[rest]].concat().join("/"))
        }
    }
}

impl Question {
    pub(crate) fn get(url: &str) -> Self {
        Self { url: url.into(), method: "GET".into(), seconds: 10, ..Self::default() }
    }

    fn patience(&self) -> Duration {
        Duration::from_secs(self.seconds.clamp(1, 1 << 30).unsigned_abs())
    }

    /// The inner error is a server that gave no answer.
    pub(crate) fn ask(mut self, call: &Call<'_>, options: &Options) -> Outcome<Result<Answer, String>> {
        let (scheme, rest) = self.url.split_once("://").unwrap_or_default();
        match scheme.to_lowercase().as_str() {
            "file" => return Ok(self.read_file(rest.strip_prefix("localhost").unwrap_or(rest))),
            "http" | "https" => {}
            "ftp" => return Err(decline("FTP")),
            _ => return Err(fail(format!("unknown url type: '{}'", shown(&self.url)))),
        }
        let in_url = origin(&self.url).get(scheme.len() + 3..).and_then(|place| place.rsplit_once('@'));
        let in_url = in_url
            .map(|(login, _)| login.split_once(':').unwrap_or((login, "")))
            .map(|(user, password)| (user.into(), password.into()));
        (self.login, self.url) = (self.login.or(in_url), shown(&self.url));
        if self.login.is_none() && options.use_netrc && is_in_netrc(call, &self.url) {
            return Err(decline("A login in .netrc"));
        }
        let (home, mut cookies, mut logs_in) = (origin(&self.url).to_owned(), Map::new(), options.force_basic_auth);
        for hop in 0..12 {
            call.check()?;
            let is_home = origin(&self.url) == home;
            let mut answer = match self.send(
                call,
                options,
                logs_in && (is_home || options.force_basic_auth),
                hop > 0,
                is_home.then_some(&cookies),
            )? {
                Ok(answer) => answer,
                // ureq tunnels everything, and many proxies allow that only for HTTPS.
                Err(ureq::Error::ConnectProxyFailed(_)) if self.url.starts_with("http:") && hop == 0 => {
                    return Err(decline("A proxy that does not tunnel HTTP"));
                }
                Err(error) => return Ok(Err(format!("Request failed: <urlopen error {error}>"))),
            };
            let set = answer
                .headers
                .get_all("set-cookie")
                .iter()
                .filter_map(|cookie| cookie.to_str().ok()?.split(';').next()?.split_once('='));
            cookies.update(&set.collect());
            answer.cookies = cookies.clone();
            let challenge = answer.header("www-authenticate").unwrap_or_default().to_lowercase();
            match answer.location().filter(|next| self.follows(answer.status) && next.starts_with("http")) {
                Some(next) => self.turn_to(next, answer.status),
                None if answer.status != 401 || self.login.is_none() || logs_in || !is_home => return Ok(Ok(answer)),
                None if challenge.contains("basic") => logs_in = true,
                None if challenge.contains("digest") => return Err(decline("Digest authentication")),
                None => return Ok(Ok(answer)),
            }
        }
        Ok(Err("Request failed: the server redirects without end".into()))
    }

    fn read_file(&self, path: &str) -> Result<Answer, String> {
        let file =
            std::fs::File::open(path).map_err(|error| format!("Request failed: <urlopen error {error}: '{path}'>"))?;
        let headers = file.metadata().iter().map(|about| (http::header::CONTENT_LENGTH, about.len().into())).collect();
        Ok(Answer {
            status: 200,
            url: self.url.clone(),
            headers,
            cookies: Map::new(),
            body: Some(Box::new(file)),
            patience: self.patience(),
        })
    }

    fn follows(&self, status: u16) -> bool {
        let is_safe = matches!(self.method.as_str(), "GET" | "HEAD");
        matches!(status, 301 | 302 | 303 | 307 | 308)
            && match self.redirects {
                Redirects::All => true,
                Redirects::Never => false,
                Redirects::Safe => is_safe,
                Redirects::Usual => is_safe || self.method == "POST" && status < 307,
            }
    }

    fn turn_to(&mut self, url: String, status: u16) {
        self.url = url.replace(' ', "%20");
        if status < 307 {
            (self.body, self.content_type) = (None, None);
        }
        if matches!((status, self.method.as_str()), (301, "POST") | (302 | 303, _)) && self.method != "HEAD" {
            self.method = "GET".into();
        }
    }

    fn send(
        &self,
        call: &Call<'_>,
        options: &Options,
        logs_in: bool,
        is_later: bool,
        cookies: Option<&Map>,
    ) -> Outcome<Result<Answer, ureq::Error>> {
        let age = self
            .newer_than
            .as_deref()
            .filter(|_| !self.is_forced)
            .and_then(|file| jiff::Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok());
        let basic = |(user, password): &(String, String)| {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        };
        let own = [
            ("authorization", self.login.as_ref().filter(|_| logs_in).map(basic)),
            ("cache-control", self.is_forced.then(|| "no-cache".into())),
            ("if-modified-since", age.map(|age| age.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string())),
            (
                "content-type",
                self.body.as_ref().map(|_| self.content_type.unwrap_or("application/x-www-form-urlencoded").into()),
            ),
            ("cookie", cookies.filter(|cookies| !cookies.is_empty()).map(cookie_line)),
        ];
        let mut headers: Map = own.into_iter().filter(|(_, value)| value.is_some()).collect();
        headers.update(&options.headers.iter().map(|(name, value)| (name.to_text().to_lowercase(), value)).collect());
        options
            .unredirected_headers
            .iter()
            .filter(|_| is_later)
            .for_each(|name| drop(headers.remove(&*name.to_lowercase())));
        let request =
            http::Request::builder().method(self.method.as_str()).uri(self.url.split('#').next().unwrap_or_default());
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(name.to_string(), value.to_string()));
        let agent = options.agent(call, &self.url, self.patience(), self.authority.as_deref())?;
        let invalid = || format!("The request to {} is not valid", self.url);
        let response = match self
            .body
            .as_deref()
            .or(matches!(self.method.as_str(), "POST" | "PUT" | "PATCH").then_some(&[][..]))
        {
            Some(body) => agent.run(request.body(body).context(invalid)?),
            None => agent.run(request.body(()).context(invalid)?),
        };
        Ok(response.map(|response| {
            let (head, body) = response.into_parts();
            let is_packed = options.decompress
                && self.method != "HEAD"
                && head.headers.get("content-encoding").is_some_and(|coding| coding == "gzip");
            let body: Box<dyn Read + Send> = if is_packed {
                Box::new(flate2::read::MultiGzDecoder::new(body.into_reader()))
            } else {
                Box::new(body.into_reader())
            };
            Answer {
                status: head.status.as_u16(),
                url: self.url.clone(),
                headers: head.headers,
                cookies: Map::new(),
                body: Some(body),
                patience: self.patience(),
            }
        }))
    }
}

fn is_in_netrc(call: &Call<'_>, url: &str) -> bool {
    let file =
        std::fs::read_to_string(call.variable("NETRC").unwrap_or_else(|| call.expand("~/.netrc"))).unwrap_or_default();
    let host = origin(url).rsplit('/').next().and_then(|place| place.split(':').next());
    file.split_whitespace().any(|word| Some(word) == host || word == "default")
}

fn cookie_line(cookies: &Map) -> String {
    cookies.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> Option<String> {
        let values: Vec<_> =
            self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        (!values.is_empty()).then(|| values.join(", "))
    }

    pub(crate) fn location(&self) -> Option<String> {
        self.header("location").map(|location| join(&self.url, &location))
    }

    pub(crate) fn cookie_line(&self) -> String {
        cookie_line(&self.cookies)
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn message(&self) -> String {
        let reason =
            StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason()).unwrap_or_default();
        if self.is_success() {
            format!("OK ({} bytes)", self.header("content-length").unwrap_or_else(|| "unknown".into()))
        } else {
            format!("HTTP Error {}: {reason}", self.status)
        }
    }

    /// The destination itself, or a file in it with the name that the server suggests, less any folders.
    pub(crate) fn place(&self, destination: &Path) -> PathBuf {
        let disposition = self.header("content-disposition").unwrap_or_default();
        let suggested = disposition.split(';').find_map(|part| part.trim().strip_prefix("filename="));
        let name = suggested
            .and_then(|name| Path::new(name.trim_matches('"')).file_name())
            .unwrap_or(file_name(&self.url).as_ref());
        if destination.is_dir() { destination.join(name) } else { destination.into() }
    }

    /// Reads on a thread of its own, so that a server that falls silent can be given up on.
    pub(crate) fn copy_to(&mut self, call: &Call<'_>, to: &mut impl Write, mut room: usize) -> Outcome<()> {
        let failed = || format!("Failed to download {}", self.url);
        let (Some(mut body), (sender, chunks)) = (self.body.take(), mpsc::sync_channel(16)) else { return Ok(()) };
        let read = move || loop {
            let mut chunk = vec![0; 64 << 10];
            let outcome = body.read(&mut chunk).map(|count| chunk[..count].to_vec());
            let is_last = !outcome.as_ref().is_ok_and(|chunk| !chunk.is_empty());
            if sender.send(outcome).is_err() || is_last {
                return;
            }
        };
        std::thread::Builder::new().spawn(read).context(failed)?;
        let mut last_heard = Instant::now();
        while last_heard.elapsed() < self.patience {
            call.check()?;
            let Ok(chunk) = chunks.recv_timeout(Duration::from_millis(100)) else { continue };
            let chunk = chunk.context(failed)?;
            room = room
                .checked_sub(chunk.len())
                .ok_or_else(|| fail(format!("{}: it is too large to hold in memory", failed())))?;
            if chunk.is_empty() {
                return Ok(());
            }
            to.write_all(&chunk).context(failed)?;
            last_heard = Instant::now();
        }
        Err(fail(format!("{}: The read operation timed out", failed())))
    }

    pub(crate) fn bytes(&mut self, call: &Call<'_>) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy_to(call, &mut bytes, LARGEST_DOCUMENT).map(|()| bytes)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_location_is_taken_from_the_page_that_gave_it() {
        let joined =
            ["c", "../../c", "/c", "//o/c", "?q", "ftp://o"].map(|location| super::join("http://h/a/b?x=/", location));
        assert_eq!(joined, ["http://h/a/c", "http://h/c", "http://h/c", "http://o/c", "http://h/a/b?q", "ftp://o"]);
    }
}
