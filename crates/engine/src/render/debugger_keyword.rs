//! The `debugger` keyword.

use churten_builtins::Templar;
use churten_playbook::Keyword;
use churten_value::{Error, Result, Value};

use crate::inherit::TaskContext;

/// After which results the debugger stops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DebuggerKeyword {
    Always,
    Never,
    OnFailed,
    OnUnreachable,
    OnSkipped,
}

impl DebuggerKeyword {
    pub fn render(context: &TaskContext, templar: &Templar) -> Result<Option<Self>> {
        let Some(value) = context.keyword(Keyword::Debugger, templar)?.filter(Value::is_truthy) else {
            return Ok(None);
        };
        Ok(Some(match &*value.to_text() {
            "always" => Self::Always,
            "never" => Self::Never,
            "on_failed" => Self::OnFailed,
            "on_unreachable" => Self::OnUnreachable,
            "on_skipped" => Self::OnSkipped,
            other => {
                let message = format!(
                    "'{other}' is not a valid value for debugger. \
                     Must be one of always, never, on_failed, on_unreachable, on_skipped."
                );
                return Err(
                    Error::failed(message).at(context.written(Keyword::Debugger).next().and_then(Value::origin))
                );
            }
        }))
    }
}
