//! Catches a template that reads something which loop items still on their way could change.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use churten_value::{Error, Interruption, Result, Str};

#[derive(Clone)]
pub(crate) enum ReadBarrier {
    Open,
    /// Earlier items have not been answered.
    AheadOfTurn {
        was_hit: Arc<AtomicBool>,
        /// Whether those items run on the controller's own files.
        is_local: bool,
    },
    /// The whole task is rendered before its turn, for a probe.
    Probe {
        was_hit: Arc<AtomicBool>,
        /// The variables that the tasks before it may still change.
        pending: Arc<[Str]>,
    },
    /// The items run side by side, so none can read another's result.
    SideBySide,
}

impl ReadBarrier {
    pub fn ahead_of_turn(is_local: bool) -> Self {
        Self::AheadOfTurn { was_hit: Arc::default(), is_local }
    }

    pub fn for_probe(pending: Arc<[Str]>) -> Self {
        Self::Probe { was_hit: Arc::default(), pending }
    }

    pub fn is_for_probe(&self) -> bool {
        matches!(self, Self::Probe { .. })
    }

    /// Before a variable is read.
    pub fn read_variable(&self, name: &str) -> Result<()> {
        match self {
            Self::Probe { pending, .. } if pending.iter().any(|pending| pending == name) => self.read_world(),
            _ => Ok(()),
        }
    }

    /// Whether what was rendered must be thrown away, whatever became of the error.
    pub fn was_hit(&self) -> bool {
        matches!(self, Self::AheadOfTurn { was_hit, .. } | Self::Probe { was_hit, .. } if was_hit.load(Ordering::Relaxed))
    }

    /// Before a lookup, a file test or anything else that looks outside the variables.
    pub fn read_world(&self) -> Result<()> {
        let (Self::AheadOfTurn { was_hit, .. } | Self::Probe { was_hit, .. }) = self else { return Ok(()) };
        was_hit.store(true, Ordering::Relaxed);
        Err(Error::interrupted(Interruption::AheadOfTurn, "This item must wait for the earlier ones."))
    }

    /// Before a source file is looked for or read.
    pub fn read_file(&self) -> Result<()> {
        if matches!(self, Self::AheadOfTurn { is_local: true, .. }) { self.read_world() } else { Ok(()) }
    }

    /// Before the result of an earlier item is read.
    pub fn read_results(&self) -> Result<()> {
        if matches!(self, Self::SideBySide) {
            return Err(Error::interrupted(
                Interruption::ReadsOtherItems,
                "An item reads the results of the others, which run beside it.",
            )
            .with_help("Remove churten_loop_forks from this task, or read its results in a later one."));
        }
        self.read_world()
    }
}
