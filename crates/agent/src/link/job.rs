//! `async` tasks. A job is a process of its own that outlives the link, and leaves its result in a file that
//! Ansible's `async_status` can read too.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use churten_protocol::{Attachment, Background, Content, Foreign, Reply, Request, encode};
use churten_value::{Map, json, map};

use super::Line;
use crate::host::program::detach;
use crate::module_utils::{Call, Context, Outcome, Stop};
use crate::{modules, own_executable};

/// How long a job is watched in case its module declines the task, which Python can then take.
const DECLINES_WITHIN: Duration = Duration::from_millis(500);

pub(super) fn start(request: &Request, background: &Background, line: &Line<'_>) -> Outcome {
    modules::find(&request.module)?;
    let call = Call::new(request, line);
    let attachments = in_hand(&call)?;
    let folder = PathBuf::from(call.expand(&background.dir));
    std::fs::create_dir_all(&folder).context(|| format!("could not create directory: {}", folder.display()))?;
    let mut command = Command::new(own_executable().context(|| "The agent cannot find itself".into())?);
    detach(command.arg("job").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
    let mut child = command.spawn().context(|| "Could not start the job".into())?;

    let id = format!("j{}.{}", RandomState::new().hash_one(child.id()) % 1_000_000_000_000, child.id());
    let file = folder.join(&id).to_string_lossy().into_owned();
    let mut result = map! { "started" => true, "finished" => false, "ansible_job_id" => id };
    let job = Request {
        background: Some(Background { dir: file.clone(), ..*background }),
        stream: false,
        attachments,
        ..request.clone()
    };
    let input = child.stdin.take();
    let handed = record(Path::new(&file), &result)
        .and_then(|()| input.ok_or(io::ErrorKind::BrokenPipe)?.write_all(&encode(&job)?));
    let (sender, ended) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait().is_ok()).ok()).ok();
    handed.context(|| format!("Could not start the job in {}", folder.display()))?;
    if !matches!(&*request.module, "command" | "shell" | Foreign::MODULE) && ended.recv_timeout(DECLINES_WITHIN).is_ok()
    {
        let recorded = std::fs::read_to_string(&file).ok().and_then(|text| json::parse_answer(&text).ok());
        if let Some(reason) = recorded.as_ref().and_then(|recorded| recorded.as_map()?.get_str("declined")) {
            std::fs::remove_file(&file).ok();
            return Err(Stop::Declined(reason.into()));
        }
    }
    result.update(&map! { "results_file" => file, "changed" => true });
    Ok(result)
}

/// A job has no link, so all that it needs goes with it.
fn in_hand(call: &Call<'_>) -> Outcome<Vec<Attachment>> {
    let mut fetch = call.fetch(&(0..call.attachments.len()).collect::<Vec<_>>())?;
    let whole = |attachment: &Attachment| {
        let (mut bytes, mut attachment) = (Vec::new(), attachment.clone());
        if matches!(attachment.content, Content::Offered { .. }) {
            fetch.take(&attachment, &mut bytes, Path::new(&attachment.name))?;
            attachment.content = Content::Bytes(bytes.into());
        }
        Ok(attachment)
    };
    call.attachments.iter().map(whole).collect()
}

/// The job's own process. Its request names the result's file in place of the folder.
pub(crate) fn run() -> io::Result<()> {
    let mut request: Request = churten_protocol::read(&mut io::stdin().lock())?;
    let Background { limit, dir: file } = request.background.take().ok_or(io::ErrorKind::InvalidInput)?;
    let (sender, finished) = mpsc::channel();
    let module = std::thread::Builder::new()
        .spawn(move || sender.send(super::channel::dispatch(&request, &Line::detached(Some(limit)))).ok())?;
    let result = match finished.recv_timeout(limit.saturating_add(Duration::from_secs(1))) {
        Ok(Reply::Done(result)) => result,
        Ok(Reply::Declined(reason)) => map! { "failed" => true, "msg" => &reason, "declined" => &reason },
        _ => map! { "msg" => "Timeout exceeded", "failed" => true, "child_pid" => std::process::id() },
    };
    record(Path::new(&file), &result)?;
    // A package manager that has outrun the limit still needs its output read.
    module.join().ok();
    crate::python::dismiss_all();
    Ok(())
}

fn record(file: &Path, result: &Map) -> io::Result<()> {
    let text = json::to_string(&result.clone().into(), &json::Style::default()).map_err(io::Error::other)?;
    let mut staged = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    staged.write_all(text.as_bytes())?;
    staged.persist(file).map(drop).map_err(Into::into)
}
