//! The list with which a run ends under `--against`. It goes to standard error, so the run's own output stays as it is.

use std::sync::Arc;

use churten_builtins::Runtime;
use churten_config::Config;
use churten_engine::describe_position;
use churten_report::Report;

use crate::session::Session;

pub struct DifferenceList {
    config: Arc<Config>,
    runtime: Arc<Runtime>,
    report: Arc<Report>,
}

impl DifferenceList {
    pub fn of(session: &Session) -> Self {
        Self { config: session.config.clone(), runtime: session.runtime.clone(), report: session.sink.clone() }
    }

    pub fn print(&self) {
        let Some(other) = self.config.compared_release() else { return };
        let own = self.config.ansible_version().release;
        let differences = self.runtime.differences();
        let mut text = match differences.len() {
            0 => format!("Every template and condition of this run gave the same value under {own} and {other}."),
            1 => format!("One place gave another value under {other} than under {own}."),
            count => format!("{count} places gave another value under {other} than under {own}."),
        };
        for difference in differences {
            text += &format!(
                "\n\n{}\n  {}\n  {}",
                describe_position(&difference.origin),
                difference.message,
                difference.mend
            );
        }
        self.report.print_aside(&text);
    }
}
