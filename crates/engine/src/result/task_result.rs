//! All that a task leaves behind on one host. An executor makes it, and the strategy applies it to the play.

use std::sync::Arc;

use churten_events::{Outcome, Status};
use churten_value::{Map, Str, Value};

use crate::host::{Host, VariableChanges};
use crate::plan::IncludeTarget;

pub(crate) struct TaskResult {
    pub status: Status,
    pub changed: bool,
    /// `ignore_errors` or `ignore_unreachable` lets the host go on.
    pub is_ignored: bool,
    /// For `ansible_failed_result`.
    pub failed_result: Option<Map>,
    /// For `ansible_failed_task`: the keywords that a failed task had rendered.
    pub rendered_keywords: Map,
    /// What callbacks were told, for the debugger.
    pub reported: Option<Box<Outcome>>,
    pub registered: Option<Map>,
    /// For the host itself, or for the delegate that is given.
    pub changes: Vec<(Option<Arc<Host>>, VariableChanges)>,
    pub notify: Vec<Str>,
    /// Each item's `ansible_stats`.
    pub stats: Vec<Map>,
    pub includes: Vec<IncludeRequest>,
}

/// What one item of an include asks for.
#[derive(Clone)]
pub(crate) struct IncludeRequest {
    pub target: IncludeTarget,
    /// The loop's variables, and the item's label.
    pub item: Option<(Map, Value)>,
    /// The item's place in the loop, counting those that were skipped.
    pub position: usize,
}

impl TaskResult {
    pub fn new(status: Status) -> Self {
        Self {
            status,
            changed: status == Status::Changed,
            is_ignored: false,
            failed_result: None,
            rendered_keywords: Map::new(),
            reported: None,
            registered: None,
            changes: Vec::new(),
            notify: Vec::new(),
            stats: Vec::new(),
            includes: Vec::new(),
        }
    }
}
