//! The open links, shared by the channels that use them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use crate::attachments::Checksums;
use crate::connect::{Connector, LOCAL_TIMEOUT};
use crate::link::Link;
use crate::mutex::lock;
use crate::{LinkError, Target};

/// Held locked while its target connects, so that others wait for that link and for no other.
type Slot = Arc<Mutex<Option<Arc<LinkHandle>>>>;

/// A link that closes when its slot and all its channels have let go of it.
pub(crate) struct LinkHandle(pub(crate) Arc<Link>);

impl Drop for LinkHandle {
    fn drop(&mut self) {
        self.0.say_goodbye();
    }
}

/// What a channel needs to find its target's link again.
pub(crate) struct Pool {
    pub(crate) connector: Connector,
    pub(crate) checksums: Checksums,
    pub slots: Mutex<HashMap<Target, Slot>>,
    /// In the order in which they were opened.
    pub open: Mutex<Vec<(Slot, Weak<LinkHandle>)>>,
    /// The slots that have a link into a chroot.
    pub chroots: Mutex<Vec<Slot>>,
    pub capacity: usize,
}

impl Pool {
    pub(crate) fn slot(&self, target: &Target) -> Slot {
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
                Target::Ssh(ssh) if !handle.0.is_responsive(&|| self.connector.is_cancelled()) => ssh.stop_sharing(),
                Target::Exec(_) if !handle.0.is_responsive(&|| self.connector.is_cancelled()) => {}
                _ if handle.0.is_closed() => {}
                _ => return Ok(held.insert(handle).clone()),
            }
        }
        self.close_idle_links_if_too_many();
        let link = match target {
            Target::Local => Link::new(self.connector.local()?, LOCAL_TIMEOUT)?,
            Target::Ssh(ssh) => Link::new(self.connector.remote(ssh)?, ssh.timeout())?,
            Target::Exec(exec) => Link::new(self.connector.inside(exec)?, exec.timeout)?,
        };
        let handle = held.insert(Arc::new(LinkHandle(link))).clone();
        lock(&self.open).push((slot.clone(), Arc::downgrade(&handle)));
        drop(held);
        if matches!(target, Target::Exec(exec) if exec.is_chroot) {
            lock(&self.chroots).push(slot);
        }
        Ok(handle)
    }

    /// Ends the idle agents in chroots and waits for them, so that what follows can unmount or replace their folders.
    pub(crate) fn leave_chroots(&self) {
        let mut leaving = Vec::new();
        let mut chroots = lock(&self.chroots);
        chroots.retain(|slot| {
            let Ok(mut held) = slot.try_lock() else { return true };
            leaving.extend(held.take_if(|handle| Arc::strong_count(handle) == 1).map(|handle| handle.0.clone()));
            held.is_some()
        });
        leaving.iter().for_each(|link| link.wait_until_ended());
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
