//! Speaks to ansible-runner, and so to AWX, in place of its `awx_display` callback.
//! An event's data goes into a file; its text on the screen stands between two marks, of which the first names that file.

mod describe;

use std::env;
use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use churten_config::{Config, settings};
use churten_events::Event;
use churten_value::{Error, Map, Notice, Result, map};
use jiff::Timestamp;

use describe::{JobEvent, JobEventBuilder, time};

use crate::console::Console;
use crate::results;

/// The value of `stdout_callback` that ansible-runner sets.
pub(crate) const NAME: &str = "awx_display";

pub(crate) struct Runner {
    folder: PathBuf,
    describer: JobEventBuilder,
    /// The numbers by which AWX knows the job.
    job: Map,
    omits_data: bool,
    only_failures: bool,
    largest_result: usize,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|text| !text.is_empty())
}

fn is_adhoc() -> bool {
    variable("AD_HOC_COMMAND_ID").is_some()
}

/// The callback that makes the text.
pub(crate) fn inner_callback() -> String {
    let chosen = variable("ORIGINAL_STDOUT_CALLBACK").filter(|name| name != NAME);
    chosen.unwrap_or_else(|| if is_adhoc() { "minimal" } else { "default" }.into())
}

impl Runner {
    pub fn new(config: &Config) -> Result<Self> {
        let missing =
            || Error::failed(format!("The callback {NAME} needs AWX_ISOLATED_DATA_DIR, which ansible-runner sets."));
        let folder = Path::new(&env::var_os("AWX_ISOLATED_DATA_DIR").ok_or_else(missing)?).join("job_events");
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.map_err(|error| Error::failed(format!("Could not create {}: {error}.", folder.display())))?;
        let number = |name: &str| Some((name.to_lowercase(), variable(name)?.parse::<i64>().ok()?));
        let flag = |name| variable(name).is_some_and(|text| text.eq_ignore_ascii_case("true"));
        Ok(Self {
            folder,
            describer: JobEventBuilder::new(is_adhoc(), config.flag(settings::DISPLAY_ARGS_TO_STDOUT)),
            job: ["JOB_ID", "AD_HOC_COMMAND_ID", "PROJECT_UPDATE_ID"].into_iter().filter_map(number).collect(),
            omits_data: flag("RUNNER_OMIT_EVENTS"),
            only_failures: flag("RUNNER_ONLY_FAILED_EVENTS"),
            largest_result: variable("MAX_EVENT_RES").and_then(|text| text.parse().ok()).unwrap_or(700_000),
        })
    }

    /// Reports the event, with whatever `show` prints as its text.
    pub fn frame(&mut self, event: &Event<'_>, console: &mut Console, show: impl FnOnce(&mut Console)) {
        let Some(job_event) = self.describer.describe(event).filter(|_| console.is_worth_showing(event)) else {
            return show(console);
        };
        let opening = mark(&format!("{{\"uuid\": \"{}\"}}", job_event.uuid));
        let file = self.folder.join(format!("{}-partial.json", job_event.uuid));
        let text = results::to_json(&self.envelope(job_event).into(), None, false);
        // The runner reads the file only after the closing mark, so it cannot see half of it.
        let written = File::options().write(true).create(true).truncate(true).mode(0o600).open(file);
        if let Err(error) = written.and_then(|mut file| file.write_all(text.as_bytes())) {
            console
                .notice(&Notice::warning(format!("Could not write an event to {}: {error}.", self.folder.display())));
        }
        console.raw(&opening);
        show(console);
        console.raw(&mark("{}"));
    }

    fn envelope(&self, JobEvent { name, uuid, mut data }: JobEvent) -> Map {
        let mut envelope = map! { "event" => name, "uuid" => uuid.as_str(), "pid" => i64::from(std::process::id()), "created" => time(Timestamp::now()) };
        envelope.update(&self.job);
        let mut parents = ["task_uuid", "play_uuid", "playbook_uuid"].into_iter().filter_map(|key| data.get_str(key));
        if let Some(parent) = parents.find(|parent| *parent != uuid) {
            envelope.insert("parent_uuid", parent);
        }
        if let Some(level) = data.remove("verbosity") {
            envelope.insert("verbosity", level);
        }
        if data.get("res").is_some_and(|result| result.to_string().len() > self.largest_result) {
            data.insert("res", Map::new());
        }
        data.insert("uuid", uuid);
        let is_kept = !self.omits_data && (!self.only_failures || name.ends_with("_failed"));
        envelope.insert("event_data", if is_kept { data } else { Map::new() });
        envelope
    }
}

/// Text that a terminal would erase as soon as it is drawn.
fn mark(json: &str) -> String {
    let encoded = BASE64_STANDARD.encode(json);
    format!("\x1b[K{encoded}\x1b[{}D\x1b[K", encoded.len())
}
