//! Sends a module's request, and takes the body of the response. Sending may decline, so it comes before any change.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::Path;

use churten_http::{Caller, HttpError, HttpRequest, HttpResponse, mask_url, url_path};

use super::resolver;
use crate::module_utils::{Context, ModuleCall, ModuleResult, decline, fail};

/// For keys and responses that are held in memory.
const LARGEST_DOCUMENT: usize = 100 << 20;

impl Caller for ModuleCall<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        ModuleCall::variable(self, name)
    }

    fn is_cancelled(&self) -> bool {
        self.check().is_err()
    }

    fn resolve(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        resolver::addresses(self, host, port)
    }
}

/// The inner error is the message for a server that gave no response.
pub(crate) fn send<'a>(
    call: &'a ModuleCall<'_>,
    request: &HttpRequest,
) -> ModuleResult<Result<HttpResponse<'a>, String>> {
    let sent = churten_http::send(call, request);
    call.check()?;
    match sent {
        Ok(response) => Ok(Ok(response)),
        Err(HttpError::NoResponse(message)) => Ok(Err(message)),
        Err(HttpError::Invalid(message)) => Err(fail(message).with("status", -1).with("url", mask_url(&request.url))),
        Err(HttpError::Declined(what)) => Err(decline(what)),
    }
}

pub(crate) fn save_body(
    call: &ModuleCall<'_>,
    response: &mut HttpResponse<'_>,
    to: &mut impl Write,
) -> ModuleResult<()> {
    let copied = response.body().and_then(|mut body| io::copy(&mut body, to));
    call.check()?;
    copied.map(drop).context(|| format!("Failed to download {}", response.url))
}

pub(crate) fn read_body(call: &ModuleCall<'_>, response: &mut HttpResponse<'_>) -> ModuleResult<Vec<u8>> {
    let bytes = response.bytes(LARGEST_DOCUMENT);
    call.check()?;
    bytes.context(|| format!("Failed to download {}", response.url))
}

/// The last part of a URL's path, not decoded.
pub(crate) fn file_name(url: &str) -> &str {
    match url_path(url).rsplit('/').next() {
        None | Some("" | "." | "..") => "index.html",
        Some(name) => name,
    }
}

/// The name in `Content-Disposition`, less any folders.
pub(crate) fn suggested_name(response: &HttpResponse<'_>) -> Option<String> {
    let suggested = response.header_parameter("content-disposition", "filename")?;
    Some(Path::new(&suggested).file_name()?.to_string_lossy().into_owned())
}

fn open<'a>(call: &'a ModuleCall<'_>, url: &str, validate_certs: bool) -> ModuleResult<HttpResponse<'a>> {
    let failed = |why: String| fail(format!("Failed to download {}: {why}", mask_url(url)));
    let mut request = HttpRequest::get(url);
    request.tls.validate_certs = validate_certs;
    let response = send(call, &request)?.map_err(failed)?;
    match response.status {
        200 => Ok(response),
        status => Err(failed(format!("HTTP Error {status}: {}", response.reason))),
    }
}

pub(crate) fn download(
    call: &ModuleCall<'_>,
    url: &str,
    validate_certs: bool,
    to: &mut impl Write,
) -> ModuleResult<()> {
    save_body(call, &mut open(call, url, validate_certs)?, to)
}

pub(crate) fn document(call: &ModuleCall<'_>, url: &str, validate_certs: bool) -> ModuleResult<Vec<u8>> {
    read_body(call, &mut open(call, url, validate_certs)?)
}
