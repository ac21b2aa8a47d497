//! One item's way to its host. Choosing it opens nothing: the link is made for the first request.

use std::time::Duration;

use churten_events::Event;
use churten_protocol::{Reply, Request};
use churten_transport::{Channel, LinkError, Target};
use churten_value::{Error, Level, Notice, Result};

use super::choice;
use super::connections::Connections;
use super::options::PluginOptions;
use super::spec::{ConnectionSpec, NotNative};
use crate::render::{HostTask, TaskVars};

pub(crate) struct HostConnection<'a> {
    connections: &'a Connections,
    host_task: HostTask<'a>,
    /// An invalid one fails only an action that goes on to use it.
    spec: Result<ConnectionSpec, NotNative>,
}

impl<'a> HostConnection<'a> {
    pub fn choose(connections: &'a Connections, host_task: HostTask<'a>, vars: &TaskVars) -> Self {
        let spec = choice::choose(PluginOptions { host_task, vars }).and_then(|spec| {
            match connections.agentless.read().get(&spec) {
                Some(reason) => Err(NotNative::NeedsPython(reason.clone())),
                None => Ok(spec),
            }
        });
        Self { connections, host_task, spec }
    }

    /// Why the host is reached through Ansible's own plugins, if it is.
    pub fn why_python(&self) -> Option<&str> {
        if let Err(NotNative::NeedsPython(reason)) = &self.spec { Some(reason) } else { None }
    }

    pub fn native_spec(&self) -> Option<&ConnectionSpec> {
        self.spec.as_ref().ok()
    }

    pub fn spec(&self) -> Result<&ConnectionSpec> {
        match &self.spec {
            Ok(spec) => Ok(spec),
            Err(NotNative::NeedsPython(reason)) => Err(Error::failed(reason.clone())),
            Err(NotNative::Invalid(error)) => Err(error.clone()),
        }
    }

    pub fn open(&self, spec: &ConnectionSpec) -> Result<Channel, LinkError> {
        self.host_task.run().sink.flush();
        self.connections.links.channel(&spec.target, spec.become_.as_ref())
    }

    /// Waits for the next reply, and passes on what a command prints meanwhile.
    pub fn receive(&self, channel: &mut Channel) -> Result<Reply, LinkError> {
        let run = self.host_task.run();
        let task = self.host_task.shown;
        let host = self.host_task.host.name.as_str();
        run.sink.flush();
        channel.receive(&mut |stderr, text| run.emit(&Event::Output { task, host, stderr, text }))
    }

    /// Sends one request and waits for its reply.
    pub fn exchange(&self, spec: &ConnectionSpec, request: Request) -> Result<Reply, LinkError> {
        let mut channel = self.open(spec)?;
        channel.send(request)?;
        self.receive(&mut channel)
    }

    /// Runs a command with no agent.
    pub fn run_raw(
        &self,
        spec: &ConnectionSpec,
        command: &str,
        executable: Option<&str>,
        timeout: Option<Duration>,
    ) -> Result<Reply, LinkError> {
        self.host_task.run().sink.flush();
        self.connections.links.raw(&spec.target, spec.become_.as_ref(), command, executable, timeout)
    }

    /// Makes the next request log in afresh.
    pub fn reset(&self, target: &Target) {
        self.connections.links.reset(target);
    }

    /// Resets the host's link, whoever the task becomes. True if Ansible's plugin may have a connection to reset too.
    pub fn reset_for_all_users(&self, vars: &TaskVars) -> Result<bool> {
        match choice::choose_target(PluginOptions { host_task: self.host_task, vars }) {
            Ok(target) => {
                self.reset(&target);
                let is_agentless = self.connections.agentless.read().keys().any(|spec| spec.target == target);
                Ok(is_agentless || self.why_python().is_some())
            }
            Err(NotNative::NeedsPython(_)) => Ok(true),
            Err(NotNative::Invalid(error)) => Err(error),
        }
    }

    /// Sends the later tasks of this host and user straight to Python.
    pub fn note_agentless(&self, host_name: &str, reason: &str) -> Result<()> {
        if self.connections.agentless.write().insert(self.spec()?.clone(), reason.into()).is_none() {
            let message = format!("The tasks of {host_name} run through Python, which is slower. {reason}");
            self.host_task.run().notice(Notice::new(Level::Info, message));
        }
        Ok(())
    }
}
