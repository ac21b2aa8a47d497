//! One piece of work that is left to do, with the hosts that it is for.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use churten_value::Str;
use parking_lot::Mutex;

use crate::host::{Host, HostProgress};
use crate::inherit::IncludeItems;
use crate::plan::{Block, Nodes, Task};
use crate::render::FailureHandling;
use crate::result::IncludeRequest;

/// The last frame is done first.
pub(super) type Stack = Vec<Frame>;

pub(super) type Members = Arc<[Member]>;

#[derive(Clone)]
pub(super) struct Member {
    pub host: Arc<Host>,
    pub include_items: IncludeItems,
}

#[derive(Clone)]
pub(super) struct Frame {
    pub work: Work,
    pub members: Members,
    pub enclosing: Enclosing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BlockId(usize);

impl BlockId {
    pub fn of(block: &Block) -> Self {
        Self(std::ptr::from_ref(block).addr())
    }
}

/// What stands around a frame's tasks.
#[derive(Clone, Copy, Default)]
pub(super) struct Enclosing {
    /// A failure here leads to some block's `rescue`, or to another attempt.
    pub has_rescue: bool,
    /// A failure here leads to another attempt before any `rescue`, so it does not count.
    pub is_retried: bool,
    /// That attempt would also start the present flush again.
    pub is_flush_retried: bool,
    /// A failure here leads to some block's `always`.
    pub has_always: bool,
    pub is_flushing: bool,
    /// A failure here leads to the `always` of `block` itself.
    pub has_own_always: bool,
    pub is_in_rescue: bool,
    /// The tasks are within the `rescue` of the outermost block.
    pub is_in_outermost_rescue: bool,
    /// The written block that directly holds the tasks.
    pub block: Option<BlockId>,
    /// Whether the outermost block stands directly in the play or one of its roles, and has a `rescue`.
    pub outermost_has_rescue: Option<bool>,
}

impl Enclosing {
    pub fn failure_handling(self) -> FailureHandling {
        FailureHandling { is_retried: self.is_retried, has_rescue: self.has_rescue, is_in_rescue: self.is_in_rescue }
    }
}

#[derive(Clone)]
pub(super) enum Work {
    Nodes {
        nodes: Nodes,
        next: usize,
    },
    /// For the members that have failed.
    Rescue(Nodes),
    /// For all the members.
    Always(Nodes),
    /// Gives the members the failure that was held back, unless errors have been cleared since.
    HeldFailure {
        errors_cleared: u64,
    },
    EndOfRole {
        role_id: usize,
        name: churten_value::Str,
    },
    /// The handlers that are due, from this one on.
    Handlers {
        from: usize,
    },
    /// An include that has run, and whose files are yet to be entered.
    Include(Arc<PendingInclude>),
    /// The members have had their turn under `churten_serial`.
    EndOfTurn,
    /// The frames above take hosts together that Ansible would take in turn.
    Merged,
    /// The first attempt at some nodes, under the `until`, `retries` and `delay` of the task.
    Attempts(Arc<Task>, Nodes),
    EndOfAttempt(Arc<Attempt>),
    /// One item of a looped block.
    BlockItem(Arc<BlockLoop>, Nodes),
    EndOfBlockItem(Arc<BlockLoop>),
}

#[derive(Clone)]
pub(super) struct Attempt {
    pub task: Arc<Task>,
    pub nodes: Nodes,
    /// From 1.
    pub number: u64,
    /// By host.
    pub limits: Arc<HashMap<Str, AttemptLimits>>,
}

/// What is worked out for a host before its first attempt.
pub(super) struct AttemptLimits {
    pub retries: u64,
    pub delay: Duration,
    /// The host's count in the recap, if the block's `when` was false. While it stays the same, no task has run.
    pub ok_count_if_skipped: Option<u64>,
    pub roles_completed: BTreeSet<usize>,
    /// A host that has failed for good still runs the rest of the play, if a `rescue` has taken it up.
    pub had_failed_for_good: bool,
    /// Where the first attempt starts among the host's tasks in the journal.
    pub journal_position: usize,
}

pub(super) struct BlockLoop {
    pub task: Arc<Task>,
    /// For each host that has finished an item, whether `break_when` held.
    pub has_broken_off: Mutex<HashMap<Str, bool>>,
}

pub(super) struct PendingInclude {
    pub task: Arc<Task>,
    pub shown: Arc<churten_events::Task>,
    /// By host.
    pub requests: HashMap<Str, Vec<IncludeRequest>>,
}

impl Frame {
    pub fn new(work: Work, members: &Members, enclosing: Enclosing) -> Self {
        Self { work, members: members.clone(), enclosing }
    }
}

impl Work {
    pub fn start_of(nodes: &Nodes) -> Self {
        Self::Nodes { nodes: nodes.clone(), next: 0 }
    }
}

/// The stack with which some hosts start a play.
pub(super) fn first_stack(hosts: &[Arc<Host>], nodes: &Nodes) -> Stack {
    let members = hosts.iter().map(|host| Member { host: host.clone(), include_items: IncludeItems::default() });
    vec![Frame { work: Work::start_of(nodes), members: members.collect(), enclosing: Enclosing::default() }]
}

pub(super) fn members_where(members: &Members, test: impl Fn(&HostProgress) -> bool) -> Members {
    let passes = |member: &Member| test(&member.host.progress.lock());
    if members.iter().all(passes) {
        members.clone()
    } else {
        members.iter().filter(|member| passes(member)).cloned().collect()
    }
}

pub(super) fn running_members(members: &Members) -> Members {
    members_where(members, |progress| progress.state.is_running())
}

/// The same work for each of `count` parts of its hosts. `part_of` gives a host's part, if it has one.
pub(super) fn split(frames: &[Frame], count: usize, part_of: impl Fn(&Host) -> Option<usize>) -> Vec<Stack> {
    let mut stacks = vec![Stack::new(); count];
    for frame in frames {
        let mut parts = vec![Vec::new(); count];
        for member in frame.members.iter() {
            if let Some(part) = part_of(&member.host).and_then(|index| parts.get_mut(index)) {
                part.push(member.clone());
            }
        }
        for (stack, members) in stacks.iter_mut().zip(parts) {
            if !members.is_empty() {
                stack.push(Frame { work: frame.work.clone(), members: members.into(), enclosing: frame.enclosing });
            }
        }
    }
    stacks
}

/// The same frames, for only some of their hosts.
pub(super) fn narrow(frames: &[Frame], is_kept: impl Fn(&Host) -> bool) -> Stack {
    let kept = |frame: &Frame| frame.members.iter().filter(|member| is_kept(&member.host)).cloned().collect();
    frames.iter().map(|frame| Frame { members: kept(frame), ..frame.clone() }).collect()
}
