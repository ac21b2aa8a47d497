//! Decides which process takes a call. Ansible runs each task in a process of its own, so what a plugin keeps in a
//! Python global is gone after the task. A process that has loaded the user's plugins therefore ends with its task.

use std::cell::RefCell;
use std::sync::atomic::Ordering;

use churten_value::Result;

use crate::session::Session;
use crate::worker::Worker;
use crate::{CallError, Python};

thread_local! {
    static TASK_SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

/// Until this is dropped, the calls of its thread belong to one task on one host.
#[must_use]
pub struct TaskSessionGuard<'a> {
    python: &'a Python,
    outer: Option<Session>,
}

impl Drop for TaskSessionGuard<'_> {
    fn drop(&mut self) {
        TASK_SESSION.set(self.outer.take());
        self.python.tasks_ended.fetch_add(1, Ordering::Relaxed);
    }
}

impl Python {
    pub fn enter_task(&self, session: &Session) -> TaskSessionGuard<'_> {
        TaskSessionGuard { python: self, outer: TASK_SESSION.replace(Some(session.clone())) }
    }

    fn current_session(&self) -> Session {
        TASK_SESSION.with_borrow(Clone::clone).unwrap_or_else(|| self.outside_tasks.clone())
    }

    pub(crate) fn take_worker(&self, session: Option<&Session>) -> Result<Worker, CallError> {
        let own = session.cloned().unwrap_or_else(|| self.current_session()).0.lock().pop();
        let own = own.or_else(|| session.and_then(|_| self.fork_from_callbacks()));
        match own.or_else(|| self.idle.lock().pop()) {
            Some(worker) => Ok(worker),
            None => self.fork(None),
        }
    }

    /// As in Ansible, a plugin then finds what the callbacks have set up. `None` if there are none, or they have stopped.
    fn fork_from_callbacks(&self) -> Option<Worker> {
        Worker::fork(self.callback_parent.lock().as_ref()?, None).ok()
    }

    pub(crate) fn keep_worker(&self, worker: Worker, session: Option<&Session>) {
        match session {
            Some(session) => session.0.lock().push(worker),
            None if worker.has_template_plugins => self.current_session().0.lock().push(worker),
            None => self.idle.lock().push(worker),
        }
    }
}
