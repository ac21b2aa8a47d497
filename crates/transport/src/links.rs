//! The links of a run: opened on first use, opened again when they have died, and closed early when there are more
//! hosts than descriptors.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use churten_protocol::{Reply, ToAgent};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::attachments::Checksums;
use crate::connect::Connector;
use crate::mutex::lock;
use crate::pool::{LinkHandle, Pool};
use crate::{AgentImage, Become, Channel, LinkError, SshAgent, Target, raw};

/// Three pipes, and both ends of a terminal if the login takes a password.
const DESCRIPTORS_PER_LINK: u64 = 5;

/// macOS reports no hard limit, and yet may refuse a soft one above its `OPEN_MAX`.
const MOST_DESCRIPTORS: u64 = if cfg!(target_os = "macos") { 10240 } else { 1 << 20 };

pub struct Links(Arc<Pool>);

impl Links {
    pub fn new(agent: AgentImage, ssh_agent: Option<SshAgent>) -> Self {
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.map_or(MOST_DESCRIPTORS, |most| most.min(MOST_DESCRIPTORS));
        let raised = limit.current.is_some_and(|current| current < wanted)
            && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).is_ok();
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(wanted);
        Self(Arc::new(Pool {
            connector: Connector::new(agent, ssh_agent, limit.current.filter(|_| raised)),
            checksums: Checksums::default(),
            slots: Mutex::default(),
            open: Mutex::default(),
            chroots: Mutex::default(),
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
        self.prepare_for(target);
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
        self.prepare_for(target);
        raw::run(&self.0.connector, target, become_, command, executable, timeout)
    }

    /// A task on the controller may unmount a chroot's folder, whether it gets there locally or through SSH.
    fn prepare_for(&self, target: &Target) {
        if !matches!(target, Target::Exec(exec) if exec.is_chroot) {
            self.0.leave_chroots();
        }
    }

    /// Makes the target's next task log in afresh.
    pub fn reset(&self, target: &Target) {
        self.0.leave_chroots();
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

    /// Tells every agent to exit, and waits only for those in chroots.
    pub fn close(&self) {
        self.0.leave_chroots();
        self.live().iter().for_each(|handle| handle.0.say_goodbye());
        self.0.connector.ssh_agent.iter().for_each(SshAgent::close);
    }
}
