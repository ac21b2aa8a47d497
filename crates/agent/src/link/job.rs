//! `async` tasks. A job is a process of its own that outlives the link, and leaves its result in a file that
//! Ansible's `async_status` can read too.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use churten_protocol::{AsyncSettings, Attachment, Content, Request, encode};
use churten_value::{Map, json, map};

use super::RequestLink;
use crate::executable::own_executable;
use crate::files::temporary;
use crate::host::program::{detach, null_device};
use crate::module_utils::{Context, ModuleCall, ModuleResult, decline};
use crate::{modules, python};

pub(super) fn start(request: &Request, background: &AsyncSettings, request_link: &RequestLink<'_>) -> ModuleResult {
    modules::find(&request.module)?;
    let call = ModuleCall::new(request, request_link);
    if background.python_interpreters.iter().any(|interpreter| python::is_installed(&call, interpreter)) {
        return Err(decline("Running it with async"));
    }
    let attachments = fetch_attachments(&call)?;
    let folder = PathBuf::from(call.expand(&background.dir));
    std::fs::create_dir_all(&folder).context(|| format!("could not create directory: {}", folder.display()))?;
    let mut command = Command::new(own_executable().context(|| "The agent cannot find itself".into())?);
    detach(command.arg("job").stdin(Stdio::piped()).stdout(null_device()).stderr(null_device()));
    let mut child = command.spawn().context(|| "Could not start the job".into())?;

    let id = format!("j{}.{}", RandomState::new().hash_one(child.id()) % 1_000_000_000_000, child.id());
    let file = folder.join(&id).to_string_lossy().into_owned();
    let mut result = map! { "started" => true, "finished" => false, "ansible_job_id" => id };
    let job = Request {
        background: Some(AsyncSettings { dir: file.clone(), ..background.clone() }),
        stream: false,
        attachments,
        ..request.clone()
    };
    let input = child.stdin.take();
    let handed = record(Path::new(&file), &result)
        .and_then(|()| input.ok_or(io::ErrorKind::BrokenPipe)?.write_all(&encode(&job)?));
    // The thread only keeps the job from becoming a zombie, so the job does not depend on it.
    std::thread::Builder::new().spawn(move || child.wait().ok()).ok();
    handed.context(|| format!("Could not start the job in {}", folder.display()))?;
    result.update(&map! { "results_file" => file, "changed" => true });
    Ok(result)
}

/// A job has no link, so all that it needs goes with it.
fn fetch_attachments(call: &ModuleCall<'_>) -> ModuleResult<Vec<Attachment>> {
    let mut fetch = call.fetch(&(0..call.attachments.len()).collect::<Vec<_>>())?;
    let whole = |attachment: &Attachment| {
        let mut bytes = Vec::new();
        let mut attachment = attachment.clone();
        if matches!(attachment.content, Content::Offered { .. }) {
            fetch.take(&attachment, &mut bytes, Path::new(&attachment.name))?;
            attachment.content = Content::Bytes(bytes.into());
        }
        Ok(attachment)
    };
    call.attachments.iter().map(whole).collect()
}

pub(crate) fn record(file: &Path, result: &Map) -> io::Result<()> {
    let text = json::to_string(&result.clone().into(), &json::Style::default()).map_err(io::Error::other)?;
    let mut staged = temporary::file_in(file.parent().unwrap_or(file))?;
    staged.write_all(text.as_bytes())?;
    staged.persist(file).map(drop).map_err(Into::into)
}
