//! The file that `log_path` names: what the screen shows, without colours and with Ansible's prefix.

use std::fs::File;
use std::io::{self, Write};

use churten_config::{Config, settings};
use churten_value::{Error, Result};

use crate::color::ColorRole;

pub(crate) struct Log {
    file: File,
    author: String,
    /// Messages up to this verbosity are logged even if they are not shown.
    pub verbosity: u8,
}

impl Log {
    pub fn open(config: &Config) -> Result<Option<Self>> {
        let Some(path) = config.text(settings::DEFAULT_LOG_PATH).filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let file = File::options().append(true).create(true).open(path);
        let file = file.map_err(|error| Error::failed(format!("The log file '{path}' is not writeable: {error}.")))?;
        let user = ["LOGNAME", "USER"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
        let verbosity = config.int(settings::LOG_VERBOSITY).and_then(|level| level.try_into().ok()).unwrap_or(0);
        Ok(Some(Self { file, author: format!("p={} u={user} n=ansible", std::process::id()), verbosity }))
    }

    /// One write an entry, so that runs which share the file do not mix their lines.
    pub fn write(&mut self, tone: ColorRole, text: &str) -> io::Result<()> {
        let text = text.trim_start_matches('\n');
        let level = match tone {
            _ if text.is_empty() => return Ok(()),
            ColorRole::Warning => "WARNING",
            ColorRole::Error if text.starts_with("[ERROR]") => "ERROR",
            _ => "INFO",
        };
        let now = jiff::ZonedDateTime::now().strftime("%F %T,%3f").to_string();
        self.file.write_all(format!("{now} {} {level}| {text}\n", self.author).as_bytes())
    }
}
