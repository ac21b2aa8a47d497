//! Keeps the handlers that were notified and did not run, which a second run of the playbook would not notify again.

use churten_value::Str;

use super::batch::Batch;

/// For a batch that has ended, in whatever way.
pub(super) fn note_all(batch: &Batch<'_>) {
    for host in batch.hosts {
        let progress = host.progress.lock();
        let mut due = progress.handlers_due.clone();
        let notifications = progress.notifications.clone();
        drop(progress);
        let mut handlers = batch.handlers.lock();
        for name in &notifications {
            due.extend(handlers.meaning(name, batch.play).iter());
        }
        for handler in due.into_iter().filter_map(|index| handlers.all.get(index)) {
            note(batch, handler.title(), &host.name);
        }
    }
}

pub(super) fn note(batch: &Batch<'_>, title: String, host: &Str) {
    batch.run().progress.lost_handlers.lock().entry(title).or_default().push(host.clone());
}
