//! Finds an interpreter with ansible-core, and starts the parent process in it.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use base64::prelude::*;
use churten_config::{AnyKey, settings};
use churten_events::Event;
use churten_release::Release;
use churten_value::{Error, Map, Result, Value, json, map};
use parking_lot::Mutex;

use crate::Python;
use crate::parent::ParentProcess;

macro_rules! sources {
    ($($name:literal)*) => {
        [$((concat!("churten_helper.", $name), include_str!(concat!("../helper/churten_helper/", $name, ".py")))),*]
    };
}

const SOURCES: &[(&str, &str)] = &sources!("actions" "cache" "callbacks" "core" "inventory" "line" "link" "modules" "parent" "persistent" "preload" "releases" "secrets" "stand_ins" "step" "templates" "trust" "values" "worker");

/// The flags that plugins can see, with the settings that they override.
const FLAGS: [(&str, AnyKey); 8] = [
    ("private_key_file", settings::DEFAULT_PRIVATE_KEY_FILE.any()),
    ("remote_user", settings::DEFAULT_REMOTE_USER.any()),
    ("user", settings::DEFAULT_REMOTE_USER.any()),
    ("timeout", settings::DEFAULT_TIMEOUT.any()),
    ("ssh_common_args", settings::SSH_SSH_COMMON_ARGS.any()),
    ("ssh_extra_args", settings::SSH_SSH_EXTRA_ARGS.any()),
    ("become_user", settings::DEFAULT_BECOME_USER.any()),
    ("diff", settings::DIFF_ALWAYS.any()),
];

impl Python {
    pub(crate) fn parent(&self) -> Result<Arc<ParentProcess>> {
        self.parent.lock().get_or_insert_with(|| self.start_first()).clone()
    }

    fn start_first(&self) -> Result<Arc<ParentProcess>> {
        self.sink.flush();
        let mut reasons = Vec::new();
        for candidate in self.candidates() {
            match self.start(&candidate.path) {
                Ok(parent) => return Ok(Arc::new(parent)),
                Err(reason) => reasons.push(format!("{} will not do ({reason})", candidate.path.display())),
            }
        }
        let reason = match self.config.text(settings::CHURTEN_PYTHON) {
            Some("none") => "CHURTEN_PYTHON is 'none'".into(),
            _ if reasons.is_empty() => "no python3 was found".into(),
            _ => reasons.join("; "),
        };
        let advice =
            "Install it with `pipx install ansible-core`, and if need be name its interpreter in CHURTEN_PYTHON.";
        Err(Error::unsupported(format!("It needs Python with ansible-core, but {reason}. {advice}")))
    }

    fn start(&self, interpreter: &Path) -> io::Result<ParentProcess> {
        let (mut ours, theirs) = UnixStream::pair()?;
        let mut output = tempfile::tempfile()?;
        let mut command = Command::new(interpreter);
        command.args(["-c", include_str!("../helper/boot.py")]).process_group(0);
        command.envs(self.config.file().map(|file| ("ANSIBLE_CONFIG", file)));
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(output.try_clone()?);
        let mut child = command.spawn()?;
        drop(command);
        let greeting = json::to_string(&self.greeting().into(), &json::Style::default()).map_err(io::Error::other)?;
        let mut answer = String::new();
        // A process that died at once is explained by what it printed.
        let _ = writeln!(ours, "{greeting}").and_then(|()| BufReader::new(&ours).read_line(&mut answer));
        let answer = json::parse(&answer).ok().and_then(|answer| answer.as_map().cloned()).unwrap_or_default();
        if let Some(version) = answer.get_str("version") {
            let text = format!("Python plugins run in {}, with ansible-core {version}.", interpreter.display());
            self.sink.emit(&Event::Message { verbosity: 1, host: None, text: &text });
            return Ok(ParentProcess { socket: Mutex::new(ours), prepared: Mutex::default() });
        }
        drop(ours);
        child.wait()?;
        let mut printed = String::new();
        output.rewind().and_then(|()| output.read_to_string(&mut printed))?;
        let usual = if answer.is_set("missing") {
            "it has no ansible-core"
        } else {
            printed.lines().last().unwrap_or("it did not start")
        };
        Err(io::Error::other(answer.get_str("error").unwrap_or(usual)))
    }

    fn greeting(&self) -> Map {
        let config = &self.config;
        let is_flag = |setting: AnyKey| matches!(config.source(setting), churten_config::Source::CommandLine);
        let mut flags: Map = FLAGS
            .into_iter()
            .filter(|(_, setting)| is_flag(*setting))
            .map(|(flag, setting)| (flag, config.get(setting)))
            .collect();
        flags.insert("verbosity", config.int(settings::DEFAULT_VERBOSITY).unwrap_or(0));
        let keys =
            self.loader.keyring().keys.iter().map(|key| vec![key.id.clone(), BASE64_STANDARD.encode(&key.password)]);
        map! {
            "sources" => SOURCES.iter().copied().chain([("churten_helper", "")]).collect::<Map>(),
            "flags" => flags,
            "oldest_release" => Release::OLDEST.to_string(),
            "templates_give_text" => config.rules().templates_give_text,
            "omit_placeholder" => config.rules().omit_is_text.then(|| churten_builtins::omit_placeholder().as_str()),
            "module_path" => if is_flag(settings::DEFAULT_MODULE_PATH.any()) { config.list(settings::DEFAULT_MODULE_PATH) } else { Vec::new() },
            "vault" => keys.collect::<Value>(),
        }
    }
}
