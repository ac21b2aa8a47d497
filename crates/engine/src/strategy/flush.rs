//! Notifies handlers, and finds the next one to run in a flush.

use std::sync::Arc;

use churten_config::settings;
use churten_events::Event;
use churten_value::{Error, Notice, Result, Str};

use super::batch::Batch;
use super::frame::{Enclosing, Frame, Member, Members, Stack, Work, running_members};
use crate::host::Host;
use crate::plan::Task;

/// Outside a flush only the name is kept, since a later include may bring another handler of that name.
pub(super) fn notify(batch: &Batch<'_>, name: &Str, host: &Host, enclosing: Enclosing) -> Result<()> {
    if batch.handlers.lock().meaning(name, batch.play).is_empty() {
        return report_missing_handler(batch, name);
    }
    if enclosing.is_flushing {
        make_due(batch, name, host);
        return Ok(());
    }
    batch.run().say(2, || format!("Notification for handler {name} has been saved."));
    let notifications = &mut host.progress.lock().notifications;
    if !notifications.contains(name) {
        notifications.push(name.clone());
    }
    Ok(())
}

fn report_missing_handler(batch: &Batch<'_>, name: &Str) -> Result<()> {
    let message = format!(
        "The requested handler '{name}' was not found in either the main handlers list nor in the listening handlers list"
    );
    if !batch.run().config.flag(settings::ERROR_ON_MISSING_HANDLER) {
        batch.run().notice(Notice::warning(message));
        return Ok(());
    }
    let handlers = batch.handlers.lock();
    Err(Error::failed(message)
        .suggesting(name, handlers.all.iter().filter_map(|handler| handler.name.as_ref()?.as_str())))
}

fn make_due(batch: &Batch<'_>, name: &Str, host: &Host) {
    let mut handlers = batch.handlers.lock();
    for index in handlers.meaning(name, batch.play).iter() {
        if host.progress.lock().handlers_due.insert(*index) {
            let title = handlers.all[*index].title();
            batch.run().emit(&Event::Notified { handler: &title, host: &host.name });
        }
    }
}

pub(super) fn begin(batch: &Batch<'_>, members: &Members, enclosing: Enclosing, stack: &mut Stack) -> Result<()> {
    if enclosing.is_flushing {
        return Err(Error::failed("flush_handlers cannot be used as a handler"));
    }
    for member in members.iter() {
        let names = std::mem::take(&mut member.host.progress.lock().notifications);
        for name in &names {
            make_due(batch, name, &member.host);
        }
    }
    let inside = Enclosing { is_flushing: true, is_flush_retried: enclosing.is_retried, ..enclosing };
    stack.push(Frame::new(Work::Handlers { from: 0 }, members, inside));
    Ok(())
}

/// The first handler from `from` on that is due, with the hosts that it is due for. The rest of the flush is pushed back.
pub(super) fn next_handler(
    batch: &Batch<'_>,
    from: usize,
    members: &Members,
    enclosing: Enclosing,
    stack: &mut Stack,
) -> Option<(Arc<Task>, Members)> {
    let members = running_members(members);
    let first_due = |member: &Member| {
        let progress = member.host.progress.lock();
        progress.handlers_due.range(from.max(progress.next_handler)..).next().copied()
    };
    let Some(index) = members.iter().filter_map(first_due).min() else {
        for member in members.iter() {
            member.host.progress.lock().next_handler = 0;
        }
        return None;
    };
    let handlers = batch.handlers.lock();
    let handler = handlers.all.get(index)?;
    let mut due = Vec::new();
    for member in members.iter().filter(|member| first_due(member) == Some(index)) {
        let mut progress = member.host.progress.lock();
        progress.handlers_due.remove(&index);
        progress.next_handler = index + 1;
        due.push(Member { host: member.host.clone(), include_items: handler.include_items.clone() });
    }
    stack.push(Frame::new(Work::Handlers { from: index + 1 }, &members, enclosing));
    Some((handler.task.clone(), due.into()))
}
