//! The actions that `meta` takes.

use churten_value::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MetaAction {
    ClearFacts,
    ClearHostErrors,
    EndBatch,
    EndHost,
    EndPlay,
    EndRole,
    FlushHandlers,
    Noop,
    RefreshInventory,
    ResetConnection,
}

/// In the order of the enum.
const NAMES: [(MetaAction, &str); 10] = [
    (MetaAction::ClearFacts, "clear_facts"),
    (MetaAction::ClearHostErrors, "clear_host_errors"),
    (MetaAction::EndBatch, "end_batch"),
    (MetaAction::EndHost, "end_host"),
    (MetaAction::EndPlay, "end_play"),
    (MetaAction::EndRole, "end_role"),
    (MetaAction::FlushHandlers, "flush_handlers"),
    (MetaAction::Noop, "noop"),
    (MetaAction::RefreshInventory, "refresh_inventory"),
    (MetaAction::ResetConnection, "reset_connection"),
];

impl MetaAction {
    /// As in Ansible, the name is never templated.
    pub(super) fn named(name: &str) -> Result<Self> {
        match NAMES.iter().find(|(_, known)| *known == name) {
            Some((action, _)) => Ok(*action),
            None => Err(Error::failed(format!("invalid meta action requested: {name}"))
                .suggesting(name, NAMES.map(|(_, known)| known))),
        }
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Whether the first host to reach it decides for the whole play.
    pub fn is_play_wide(self) -> bool {
        !matches!(self, Self::Noop | Self::ResetConnection | Self::EndHost | Self::FlushHandlers | Self::EndRole)
    }

    /// Whether Ansible ignores its `when`.
    pub fn is_unconditional(self) -> bool {
        matches!(self, Self::Noop | Self::RefreshInventory | Self::ResetConnection)
    }
}
