//! One request as its module sees it. The environment belongs to the call, never to the agent's process.

use std::cell::RefCell;
use std::io::Write;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use churten_protocol::{Attachment, Content, Request};
use churten_release::Rules;
use churten_value::{Map, path};
use jiff::tz::TimeZone;
use sha1::{Digest, Sha1};

use super::{Context, ModuleResult, fail};
use crate::host::search_path::which;
use crate::host::time_zone;
use crate::link::RequestLink;

pub(crate) struct ModuleCall<'a> {
    pub request: &'a Request,
    pub(crate) request_link: &'a RequestLink<'a>,
    warnings: RefCell<Vec<String>>,
    pub(crate) secrets: RefCell<Vec<String>>,
    /// The checked arguments with their defaults, if the request asks for them.
    pub(crate) invocation: RefCell<Option<Map>>,
}

impl Deref for ModuleCall<'_> {
    type Target = Request;

    fn deref(&self) -> &Request {
        self.request
    }
}

impl<'a> ModuleCall<'a> {
    pub(crate) fn new(request: &'a Request, request_link: &'a RequestLink<'a>) -> Self {
        Self {
            request,
            request_link,
            warnings: RefCell::default(),
            secrets: RefCell::default(),
            invocation: RefCell::default(),
        }
    }

    /// Those of the release of ansible-core that the run follows.
    pub(crate) fn rules(&self) -> &'static Rules {
        self.release.rules()
    }

    /// Goes on with other arguments.
    pub(crate) fn with_arguments(&self, args: Map, run: impl FnOnce(&ModuleCall<'_>) -> ModuleResult) -> ModuleResult {
        self.within(Request { args, ..self.request.clone() }, run)
    }

    pub(crate) fn within(&self, request: Request, run: impl FnOnce(&ModuleCall<'_>) -> ModuleResult) -> ModuleResult {
        let inner = ModuleCall::new(&request, self.request_link);
        let outcome = run(&inner);
        self.warnings.borrow_mut().extend(inner.take_warnings());
        self.secrets.borrow_mut().extend(inner.secrets.take());
        if let Some(invocation) = inner.invocation.take() {
            self.invocation.replace(Some(invocation));
        }
        outcome
    }

    pub(crate) fn warn(&self, warning: impl Into<String>) {
        let mut warnings = self.warnings.borrow_mut();
        let warning = warning.into();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// An error once the task is cancelled or out of time.
    pub(crate) fn check(&self) -> ModuleResult<()> {
        self.request_link.check()
    }

    pub(crate) fn sleep(&self, time: Duration) -> ModuleResult<()> {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()) {
            self.check()?;
            std::thread::sleep(left.min(Duration::from_millis(100)));
        }
        Ok(())
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        let own = self.environment.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        let is_name = !name.is_empty() && !name.contains(['=', '\0']);
        own.or_else(|| is_name.then(|| std::env::var_os(name))?.map(|value| value.to_string_lossy().into_owned()))
    }

    pub(crate) fn time_zone(&self) -> TimeZone {
        time_zone::read(self.variable("TZ").as_deref(), |path| path.into())
    }

    /// Expands variables and a leading `~`, as an argument of type `path` has them expanded.
    pub(crate) fn expand(&self, text: &str) -> String {
        let text = path::expand_variables(text, &|name| self.variable(name));
        match (text.strip_prefix('~'), self.variable("HOME")) {
            (Some(""), Some(home)) => home,
            (Some(rest), Some(home)) if rest.starts_with('/') => format!("{}{rest}", home.trim_end_matches('/')),
            _ => path::expand_user(&text),
        }
    }

    /// Looks on the task's `PATH`, then in the administrator's folders.
    pub(crate) fn which(&self, name: &str) -> Option<PathBuf> {
        which(&self.variable("PATH").unwrap_or_default(), name)
    }

    pub(crate) fn require(&self, name: &str) -> ModuleResult<PathBuf> {
        self.which(name).ok_or_else(|| {
            let paths = self.variable("PATH").unwrap_or_default();
            fail(format!(
                "Failed to find required executable \"{name}\" in paths: {paths}:/sbin:/usr/sbin:/usr/local/sbin"
            ))
        })
    }

    /// Starts to fetch these attachments, in one round trip at most. They must then be taken in the same order.
    pub(crate) fn fetch(&self, places: &[usize]) -> ModuleResult<AttachmentReader<'_>> {
        let is_offered = |place: &&usize| {
            matches!(self.attachments.get(**place), Some(Attachment { content: Content::Offered { .. }, .. }))
        };
        let offered: Vec<_> = places.iter().filter(is_offered).map(|place| *place as u32).collect();
        Ok(AttachmentReader(if offered.is_empty() { None } else { Some(self.request_link.want(offered)?) }))
    }
}

pub(crate) struct AttachmentReader<'a>(Option<crate::link::Download<'a>>);

impl AttachmentReader<'_> {
    /// Writes the next attachment's content to the file at `path`.
    pub(crate) fn take(&mut self, attachment: &Attachment, file: &mut impl Write, path: &Path) -> ModuleResult<()> {
        match (&attachment.content, &mut self.0) {
            (Content::Bytes(bytes), _) => file.write_all(bytes).cannot("write", path),
            (Content::Offered { checksum, .. }, Some(download)) => {
                let mut hash = Sha1::new();
                while let Some(bytes) = download.chunk()? {
                    hash.update(&bytes);
                    file.write_all(&bytes).cannot("write", path)?;
                }
                let is_whole = hex::encode(hash.finalize()) == *checksum;
                if is_whole {
                    Ok(())
                } else {
                    Err(fail(format!("The source '{}' changed while it was being sent.", attachment.name)))
                }
            }
            _ => Err(fail(format!("The source '{}' is not a file.", attachment.name))),
        }
    }
}
