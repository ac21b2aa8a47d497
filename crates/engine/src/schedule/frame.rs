//! One piece of work that is left to do, with the hosts that it is for.

use std::sync::Arc;

use super::includes::IncludeRequest;
use crate::host::{Host, Standing};
use crate::plan::{Items, Nodes};

pub(super) type Stack = Vec<Frame>;
pub(super) type Cohort = Arc<[Member]>;

#[derive(Clone)]
pub(super) struct Member {
    pub host: Arc<Host>,
    pub items: Items,
}

#[derive(Clone)]
pub(super) struct Frame {
    pub work: Work,
    pub members: Cohort,
    pub guard: Guard,
}

/// What stands around a frame's tasks.
#[derive(Clone, Copy, Default)]
pub(super) struct Guard {
    pub rescued: bool,
    pub always: bool,
    pub flushing: bool,
    /// Which run of a written block directly holds the tasks.
    pub block: Option<u64>,
    /// Whether the outermost block stands directly in the play or one of its roles, and has a `rescue`.
    pub outermost_has_rescue: Option<bool>,
}

#[derive(Clone)]
pub(super) enum Work {
    Steps {
        nodes: Nodes,
        next: usize,
    },
    /// For the members that have failed.
    Rescue(Nodes),
    /// For all the members.
    Always(Nodes),
    /// Gives the members back the failure that an `always` was holding.
    Restore,
    RoleEnd(usize),
    /// The handlers that are due, from this one on.
    Handlers {
        from: usize,
    },
    /// An include that has run, and whose files are yet to be entered.
    Include(Arc<IncludeRequest>),
    /// The members have had their turn under `churten_serial`.
    TurnEnd,
    /// The frames above take hosts together that Ansible would take in turn.
    Merged,
}

/// The members whose standing passes a test.
pub(super) fn those(members: &Cohort, test: impl Fn(&Standing) -> bool) -> Cohort {
    let passes = |member: &Member| test(&member.host.standing.lock());
    if members.iter().all(passes) {
        members.clone()
    } else {
        members.iter().filter(|member| passes(member)).cloned().collect()
    }
}

/// The same work for each of `count` parts of its hosts. `part` gives a host's, if it has one.
pub(super) fn split(frames: &[Frame], count: usize, part: impl Fn(&Host) -> Option<usize>) -> Vec<Stack> {
    let mut stacks = vec![Stack::new(); count];
    for frame in frames {
        let mut parts = vec![Vec::new(); count];
        for member in frame.members.iter() {
            part(&member.host)
                .and_then(|part| parts.get_mut(part))
                .into_iter()
                .for_each(|part| part.push(member.clone()));
        }
        for (stack, members) in stacks.iter_mut().zip(parts).filter(|(_, members)| !members.is_empty()) {
            stack.push(Frame { work: frame.work.clone(), members: members.into(), guard: frame.guard });
        }
    }
    stacks
}
