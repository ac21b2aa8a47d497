//! How far a host has come in the play, and whether it may run the next task.

use std::collections::BTreeSet;

use churten_events::Tally;
use churten_value::Str;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum HostState {
    #[default]
    Running,
    /// It runs nothing until a `rescue` or an `always` takes it up.
    Failed,
    /// After `meta: end_role`, it skips to the end of the role. A failure that an `always` was holding still counts.
    LeavingRole { has_failed: bool },
    /// It runs nothing more in this play, not even a `rescue` or an `always`.
    Ended { has_failed: bool },
    /// It runs nothing more, unless `meta: clear_host_errors` brings it back.
    Unreachable,
}

impl HostState {
    pub fn is_running(self) -> bool {
        self == Self::Running
    }

    pub fn has_failed(self) -> bool {
        matches!(self, Self::Failed | Self::LeavingRole { has_failed: true } | Self::Ended { has_failed: true })
    }

    pub fn fail(self) -> Self {
        match self {
            Self::Running | Self::Failed => Self::Failed,
            Self::LeavingRole { .. } => Self::LeavingRole { has_failed: true },
            Self::Ended { .. } => Self::Ended { has_failed: true },
            Self::Unreachable => self,
        }
    }

    /// Another host's failure does not reach one whose play has ended.
    pub fn fail_for_another(self) -> Self {
        if matches!(self, Self::Ended { .. }) { self } else { self.fail() }
    }

    /// For a `rescue` or an `always`.
    pub fn take_up(self) -> Self {
        if self == Self::Failed { Self::Running } else { self }
    }

    pub fn end_play(self) -> Self {
        if self == Self::Unreachable { self } else { Self::Ended { has_failed: self.has_failed() } }
    }

    pub fn reach_end_of_role(self) -> Self {
        match self {
            Self::LeavingRole { has_failed: false } => Self::Running,
            Self::LeavingRole { has_failed: true } => Self::Failed,
            _ => self,
        }
    }

    /// `meta: clear_host_errors` does not take a host back to the task at which it stopped.
    pub fn clear_errors(self) -> Self {
        if self.has_failed() || self == Self::Unreachable { Self::Ended { has_failed: false } } else { self }
    }
}

#[derive(Default)]
pub(crate) struct HostProgress {
    pub state: HostState,
    pub tally: Tally,
    /// The roles in which it has run a task.
    pub roles_begun: BTreeSet<usize>,
    pub roles_completed: BTreeSet<usize>,
    /// Names that are looked up when handlers are flushed.
    pub notifications: Vec<Str>,
    pub handlers_due: BTreeSet<usize>,
    /// The first handler that a flush may run. As in Ansible, one that a failure cut short is resumed by the next.
    pub next_handler: usize,
}

impl HostProgress {
    /// Forgets all but the recap, and whether the host is lost.
    pub fn begin_play(&mut self, has_failed: bool) {
        let state = match self.state {
            HostState::Unreachable => HostState::Unreachable,
            _ if has_failed => HostState::Failed,
            _ => HostState::Running,
        };
        *self = Self { state, tally: self.tally, ..Self::default() };
    }
}
