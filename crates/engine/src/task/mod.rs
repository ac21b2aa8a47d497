//! Runs one task for one host: its items, their tries, and the one result that they fold into.
//! It changes nothing in the play. The scheduler does that, from the `Ending`.

mod arguments;
mod attempts;
mod background;
mod call;
mod items;
mod ledger;
mod pipeline;
mod route;
mod side_by_side;
mod verdict;

use std::sync::Arc;

use churten_events::{Event, Status};
use churten_value::{Error, ErrorKind, Map, Result, Str, Value};

pub(crate) use call::Call;
pub(crate) use route::{Route, become_plugin, is_local, is_route_variable};
pub(crate) use verdict::{Verdict, untrusted};

use crate::host::{Changes, Host};
use crate::plan::{Items, Target, Task};
use crate::run::Run;
use crate::scope::{Scope, TaskProgress, View};
use crate::stage::Stage;
use ledger::Ledger;

pub(crate) struct Job<'a> {
    pub stage: &'a Arc<Stage>,
    pub task: &'a Arc<Task>,
    pub shown: &'a Arc<churten_events::Task>,
    pub host: &'a Arc<Host>,
    pub items: &'a Items,
    /// The process in which its Python plugins run.
    pub session: churten_python::Session,
}

/// All that a task leaves behind on one host.
pub(crate) struct Ending {
    pub status: Status,
    pub changed: bool,
    pub ignored: bool,
    /// Kept only for a failure, which a `rescue` may read.
    pub result: Option<Map>,
    /// The failure is Churten's own.
    pub is_fault: bool,
    /// The keywords that a failed task had rendered.
    pub rendered: Option<Map>,
    pub registered: Option<Map>,
    /// For the host itself, or for the delegate that is given.
    pub changes: Vec<(Option<Arc<Host>>, Changes)>,
    pub notify: Vec<Str>,
    /// Each item's `ansible_stats`.
    pub stats: Vec<Map>,
    pub included: Vec<Included>,
}

impl Ending {
    fn new(status: Status) -> Self {
        Self {
            status,
            changed: false,
            ignored: false,
            result: None,
            is_fault: false,
            rendered: None,
            registered: None,
            changes: Vec::new(),
            notify: Vec::new(),
            stats: Vec::new(),
            included: Vec::new(),
        }
    }
}

/// What one item of an include asks for.
#[derive(Clone)]
pub(crate) struct Included {
    pub target: Target,
    /// The loop's variables, and the item's label.
    pub item: Option<(Map, Value)>,
    /// The item's place in the loop, counting those that were skipped.
    pub position: usize,
}

impl Job<'_> {
    pub fn run(&self) -> &Run {
        &self.stage.run
    }

    pub fn scope(&self) -> Result<Scope> {
        let view =
            View { host: Some(self.host), place: Some(&self.task.place), items: self.items.clone(), exports: None };
        let mut scope = Scope::new(self.stage, view)?;
        scope.progress = Some(TaskProgress::new(self.task));
        scope.sees_link = true;
        scope.action = Some(self.task.written.action.clone());
        Ok(scope)
    }

    /// Makes the host's next task log in afresh.
    pub fn reset_link(&self) -> Result<()> {
        let call = Call::bare(self, self.scope()?);
        let mut has_python_connection = call.why_unlinked().is_some();
        match route::target(&call) {
            Ok(target) => {
                self.run().links.reset(&target);
                has_python_connection |= self.run().agentless.read().keys().any(|route| route.target == target);
            }
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            Err(error) => return Err(error),
        }
        if has_python_connection { crate::actions::reset_unlinked(&call) } else { Ok(()) }
    }

    /// Reports a panic as the task's failure. It renders nothing, since that may be what panicked.
    pub fn end_with_fault(&self, fault: Error) -> Ending {
        let fault = if self.shown.no_log { Error::failed("Churten has met a fault of its own.") } else { fault };
        let verdict = Verdict::from_error(fault, self.task);
        self.run().emit(&Event::Done(&churten_events::Outcome {
            task: self.shown.clone(),
            host: self.host.name.clone(),
            delegate: None,
            status: Status::Failed,
            result: verdict.data,
            label: None,
            looped: false,
            ignored: false,
            always_shown: false,
            error: verdict.error,
            notices: Vec::new(),
        }));
        Ending { is_fault: true, ..Ending::new(Status::Failed) }
    }

    /// An error is one that ends the run, such as a broken file of variables.
    pub fn perform(&self) -> Result<Ending> {
        let _in_task = self.run().python.enter_task(&self.session);
        let scope = self.scope()?;
        self.run().emit(&Event::HostStart { task: self.shown, host: &self.host.name });
        let mut ledger = Ledger::new(self, &scope);
        let single = |loop_error: Option<Error>| {
            let (mut call, step) = Call::prepare(self, scope.clone(), loop_error);
            let verdict = attempts::finish(&mut call, step);
            (call, verdict)
        };
        let (call, verdict) = match items::Loop::resolve(self, &scope) {
            Ok(None) => single(None),
            // A false `when` excuses a loop over something undefined.
            Err(error) if error.kind() == ErrorKind::Undefined => single(Some(error)),
            Err(error) => {
                (Call::bare(self, scope.clone()), Verdict::from_error(error.with_kind(ErrorKind::Options), self.task))
            }
            Ok(Some(items)) if items.is_empty() => (Call::bare(self, scope.clone()), Verdict::no_items()),
            Ok(Some(items)) => {
                ledger.begin_loop();
                match side_by_side::width(self, &scope) {
                    Ok(1) => pipeline::run(self, &scope, &items, &mut ledger),
                    Ok(width) => side_by_side::run(self, &scope, &items, &mut ledger, width),
                    Err(error) => {
                        let (call, verdict) = (Call::bare(self, scope.clone()), Verdict::from_error(error, self.task));
                        return Ok(ledger.end_single(&call, verdict));
                    }
                }
                return Ok(ledger.end_loop());
            }
        };
        Ok(ledger.end_single(&call, verdict))
    }
}
