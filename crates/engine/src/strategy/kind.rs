//! The strategies, by name.

use churten_config::PluginName;
use churten_value::{Error, Level, Notice, Result, Value};

use crate::context::RunContext;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strategy {
    Linear,
    /// `linear`, with the task debugger enabled.
    Debug,
    Free,
    HostPinned,
}

impl Strategy {
    pub fn named(name: &Value, run: &RunContext) -> Result<Self> {
        let full_name = name.to_text();
        let short_name = PluginName::parse(&full_name).short;
        let without_mitogen =
            if short_name == "mitogen" { Some("linear") } else { short_name.strip_prefix("mitogen_") };
        if let Some(plain) = without_mitogen {
            let message = format!("The strategy '{full_name}' runs as '{plain}': Churten needs no Mitogen.");
            run.notice(Notice::new(Level::Info, message));
        }
        match without_mitogen.unwrap_or(PluginName::shortest(&full_name)) {
            "linear" => Ok(Self::Linear),
            "debug" => Ok(Self::Debug),
            "free" => Ok(Self::Free),
            "host_pinned" => Ok(Self::HostPinned),
            _ => Err(Error::unsupported(format!("Invalid play strategy specified: {full_name}"))
                .at(name.origin())
                .with_help("Churten runs 'linear', 'free', 'host_pinned' and 'debug', and no strategy plugin.")),
        }
    }

    /// Whether all hosts finish a task before any starts the next.
    pub fn is_lockstep(self) -> bool {
        matches!(self, Self::Linear | Self::Debug)
    }
}
