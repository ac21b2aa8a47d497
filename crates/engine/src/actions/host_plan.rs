//! The shapes that an action can have, and the ways in which one that needs the host can end without a result.

use churten_protocol::Request;
use churten_value::{Error, Result};

use super::context::ActionContext;
use crate::connection::HostConnection;
use crate::result::ActionResult;

/// It needs no connection, and so it is given none.
pub(crate) type ControllerAction = fn(&ActionContext<'_>) -> Result<ActionResult>;

pub(crate) type HostAction = fn(&ActionContext<'_>, &HostConnection<'_>) -> Result<ActionResult, ActionError>;

/// What an action needs of its host. Making a plan has no effect.
pub(crate) enum HostPlan {
    /// One request, which may be sent before an earlier item is answered.
    Request(Box<Request>),
    /// The action has failed with this message before it needed the host. `failed_when` may overrule that.
    Failure(String),
    /// Anything else.
    Conversation(HostAction),
}

/// The executor decides what follows from each.
pub(crate) enum ActionError {
    /// The task fails.
    Failed(Error),
    /// The native code does not cover this use, for the reason given, and has changed nothing.
    Declined(String),
    /// The host cannot run the agent, for the reason given.
    NoAgent(String),
}

impl From<Error> for ActionError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
