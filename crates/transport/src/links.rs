//! The links of a run: opened on first use, opened again when they have died, and closed early when there are more
//! hosts than descriptors.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use churten_protocol::{Reply, ToAgent};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::attachments::Checksums;
use crate::connect::{Connector, LOCAL_TIMEOUT};
use crate::link::Link;
use crate::{AgentImage, Become, Channel, LinkError, Target, lock, raw};

/// Three pipes, and both ends of a terminal if the login takes a password.
const DESCRIPTORS_PER_LINK: u64 = 5;

/// Held locked while its target connects, so that others wait for that link and for no other.
type Slot = Arc<Mutex<Option<Arc<LinkHandle>>>>;

/// A link that closes when its slot and all its channels have let go of it.
pub(crate) struct LinkHandle(pub(crate) Arc<Link>);

impl Drop for LinkHandle {
    fn drop(&mut self) {
        self.0.say_goodbye();
    }
}

pub struct Links(Arc<Pool>);

/// What a channel needs to find its target's link again.
pub(crate) struct Pool {
    pub(crate) connector: Connector,
    pub(crate) checksums: Checksums,
    slots: Mutex<HashMap<Target, Slot>>,
    /// In the order in which they were opened.
    open: Mutex<Vec<(Slot, Weak<LinkHandle>)>>,
    capacity: usize,
}

impl Links {
    pub fn new(agent: AgentImage) -> Self {
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.map_or(1 << 20, |most| most.min(1 << 20));
        let raised = limit.current.is_some_and(|current| current < wanted)
            && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).is_ok();
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(wanted);
        Self(Arc::new(Pool {
            connector: Connector::new(agent, limit.current.filter(|_| raised)),
            checksums: Checksums::default(),
            slots: Mutex::default(),
            open: Mutex::default(),
            capacity: (descriptors * 3 / 4 / DESCRIPTORS_PER_LINK).max(1) as usize,
        }))
    }

    /// Sets the folder that local tasks run in, which under Ansible is the playbook's.
    pub fn set_local_folder(&self, folder: &Path) {
        let folder = churten_value::path::absolute(folder);
        if lock(&self.0.connector.local_folder).replace(folder.clone()) != Some(folder) {
            self.reset(&Target::Local);
        }
    }

    /// Connects if need be. A change of user happens with the first request.
    pub fn channel(&self, target: &Target, become_: Option<&Become>) -> Result<Channel, LinkError> {
        Channel::open(self.0.clone(), target, become_)
    }

    /// Runs a command with no agent. `Done` has `rc`, `stdout` and `stderr`.
    pub fn raw(
        &self,
        target: &Target,
        become_: Option<&Become>,
        command: &str,
        executable: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Reply, LinkError> {
        raw::run(&self.0.connector, target, become_, command, executable, timeout)
    }

    /// Makes the target's next task log in afresh.
    pub fn reset(&self, target: &Target) {
        lock(&self.0.slot(target)).take();
        if let Target::Ssh(ssh) = target {
            ssh.stop_sharing();
        }
    }

    fn live(&self) -> Vec<Arc<LinkHandle>> {
        lock(&self.0.open).iter().filter_map(|(_, handle)| handle.upgrade()).collect()
    }

    /// Ends running commands and drops every queue, for good. Each waiting `receive` returns within about a second.
    pub fn cancel(&self) {
        self.0.connector.cancelled.get_or_init(Instant::now);
        for handle in self.live() {
            handle.0.send(&ToAgent::Cancel, &|_| true);
        }
    }

    /// Tells every agent to exit, without waiting for it.
    pub fn close(&self) {
        self.live().iter().for_each(|handle| handle.0.say_goodbye());
    }
}

impl Pool {
    fn slot(&self, target: &Target) -> Slot {
        let mut slots = lock(&self.slots);
        slots.get(target).cloned().unwrap_or_else(|| slots.entry(target.clone()).or_default().clone())
    }

    /// The target's link, which is opened if there is none that can still be used.
    pub(crate) fn link(&self, target: &Target) -> Result<Arc<LinkHandle>, LinkError> {
        let slot = self.slot(target);
        let mut held = lock(&slot);
        if let Some(handle) = held.take() {
            match target {
                // The next session shares the login that this one had, as each of Ansible's tasks does.
                _ if handle.0.is_stale() => {}
                Target::Ssh(ssh) if !handle.0.answers(&|| self.connector.is_cancelled()) => ssh.stop_sharing(),
                _ if handle.0.is_closed() => {}
                _ => return Ok(held.insert(handle).clone()),
            }
        }
        self.close_idle_links_if_too_many();
        let link = match target {
            Target::Local => Link::new(self.connector.local()?, LOCAL_TIMEOUT)?,
            Target::Ssh(ssh) => Link::new(self.connector.remote(ssh)?, ssh.timeout())?,
        };
        let handle = held.insert(Arc::new(LinkHandle(link))).clone();
        lock(&self.open).push((slot.clone(), Arc::downgrade(&handle)));
        Ok(handle)
    }

    /// Hosts take turns in a fixed order, so the newest idle link is the one that will be needed last.
    fn close_idle_links_if_too_many(&self) {
        let mut open = lock(&self.open);
        if open.len() >= self.capacity {
            open.retain(|(_, handle)| handle.strong_count() > 0);
        }
        while open.len() >= self.capacity {
            let evict = |(slot, _): &(Slot, _)| {
                slot.try_lock().is_ok_and(|mut held| held.take_if(|handle| Arc::strong_count(handle) == 1).is_some())
            };
            let Some(at) = open.iter().rposition(evict) else { return };
            open.remove(at);
        }
    }
}
